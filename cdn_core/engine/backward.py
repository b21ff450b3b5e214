"""The backward pass: how the answer depends on every entry of every table.

The answer is linear in each table, and the *adjoint* of an entry is its coefficient. Adjoints come from
the same products as the forward pass, transposed and in reverse, at about twice its cost. On a tree they
are the messages from the root to the leaves (thesis Tables 4.1 and 4.2). Nothing is divided, so zero
entries need no care.
"""

from collections.abc import Sequence

import numpy as np

from cdn_core.engine.run import evaluate
from cdn_core.engine.schedule import Plan
from cdn_core.errors import TooWideError
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_DRAWN_COST = 2 * 10**7
"""The costliest plan to draw terms from, which lists every term of a step in memory."""


def backward(plan: Plan, log_tables: Sequence[Array]) -> tuple[Array, list[Array]]:
    """Return the log coefficient, and its gradient by every entry of every log table.

    A gradient has its table's axes and then the full batch. Each is a probability distribution over the
    table's entries: the share of the answer that passes through each. Where the answer is zero, so are
    the gradients.

    Examples
    --------
    >>> from cdn_core.engine.plan import plan
    >>> _, (by_f, _) = backward(plan((("x",), ("x",))), [np.log([1.0, 3.0]), np.log([1.0, 1.0])])
    >>> by_f.round(9)
    array([0.25, 0.75])
    """
    joined = [slot for slot, scope in enumerate(plan.scopes) if scope]
    found = evaluate(plan, plan.steps + plan.backward_steps, log_tables, [*plan.roots, *(~s for s in joined)])
    roots = dict(zip(plan.roots, found, strict=False))
    value = np.asarray(sum(roots.values(), 0.0))
    possible = value > -np.inf
    root_of = {root: root for root in roots}
    for step in reversed(plan.steps):
        root_of[step.left] = root_of[step.right] = root_of[step.out]

    # Dividing by infinity where the answer is zero leaves gradients of zero there.
    divisors = {slot: np.where(possible, root, np.inf) for slot, root in roots.items()}
    gradients = [np.asarray(possible, dtype=float)] * len(log_tables)
    for slot, share in zip(joined, found[len(roots) :], strict=True):
        axes, table = len(plan.scopes[slot]), log_tables[slot]
        share = share.transpose(*np.argsort(plan.permutations[slot]), *range(axes, share.ndim))
        share += np.expand_dims(table, tuple(range(axes, axes + share.ndim - table.ndim)))
        share -= divisors[root_of[slot]]
        gradients[slot] = np.exp(share, out=share)
    return value, gradients


def draw_entries(plan: Plan, log_tables: Sequence[Array], n: int, rng: np.random.Generator) -> list[Array]:
    """Draw ``n`` terms of the answer at one point, each with its share as its probability.

    A term takes one entry from each table. Returns, per table, the entries taken: shape (axes, n).
    """
    if plan.cost > MAX_DRAWN_COST:
        raise TooWideError(
            f"These conditions have width {plan.width} and {plan.cost:.1e} terms, and sampling takes at most "
            f"{MAX_DRAWN_COST:.0e}. Leave some of them out, or make them 'at most'."
        )
    logs = [table.ravel() for table in evaluate(plan, plan.steps, log_tables, range(len(plan.slots)))]
    taken = dict.fromkeys(plan.roots, np.zeros(n, dtype=np.intp))
    for product, left, right, out in reversed(plan.steps):
        checkpoint()
        i, j, k = product.entries
        terms = logs[left][i] + logs[right][j]
        i, j, k, terms = (column[terms > -np.inf] for column in (i, j, k, terms))
        # The shares of one entry's terms add up to 1, so a uniform step from its first term stays inside it.
        ends = np.concatenate([[0.0], np.cumsum(np.exp(terms - logs[out][k]))])
        entry = taken.pop(out)
        first, last = np.searchsorted(k, entry), np.searchsorted(k, entry, side="right") - 1
        chosen = np.clip(np.searchsorted(ends, ends[first] + rng.random(n)) - 1, first, last)
        taken[left], taken[right] = i[chosen], j[chosen]
    shifts = (len(order) - 1 - np.argsort(np.array(order, dtype=np.intp)) for order in plan.permutations)
    return [taken[slot] >> shift[:, None] & 1 for slot, shift in enumerate(shifts)]
