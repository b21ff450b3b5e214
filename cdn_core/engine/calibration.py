"""Every marginal and exact samples, from the inward pass of sum-product.

That pass leaves each clique with the conditional distribution of its own variables given its separator, and
the joint distribution is the product of those. Marginals and samples then flow outwards from the roots. They
are probabilities, so they need no logs.

New evidence changes only the conditionals between it and the root. They are reweighted without logs too,
unless that would underflow; then the inward pass is run again.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from cdn_core.engine.junction_tree import ROOT, JunctionTree, Scope
from cdn_core.engine.projection import Projection, projection
from cdn_core.engine.sum_product import Masks, clique_inputs, collect
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_TINY = np.finfo(float).smallest_subnormal
_LEAST_WEIGHT = 1e-290  # it can still be divided by any clique's number of cells


class _Projections:
    """The sums and products that a tree's runs need, worked out once."""

    def __init__(self, tree: JunctionTree) -> None:
        self.tree = tree
        self.starts = np.array([0, *accumulate(tree.sizes.values())])
        self.slices = dict(zip(tree.sizes, (slice(*ends) for ends in pairwise(self.starts)), strict=True))
        self.counts = np.diff(self.starts)

    def _between(self, source: Scope, target: Scope) -> Projection:
        return projection(self.tree.shape(source), tuple(name in target for name in source))

    @cached_property
    def to_separator(self) -> dict[int, Projection]:
        """By clique, from its parent to its separator."""
        tree = self.tree
        return {a: self._between(tree.cliques[b], tree.separators[a]) for a, b in tree.edges}

    @cached_property
    def to_variable(self) -> dict[str, Projection]:
        """By variable, from its holder."""
        return {v: self._between(self.tree.cliques[place], (v,)) for v, place in self.tree.holders.items()}

    @cached_property
    def outward(self) -> list[tuple[int, list[tuple[int, Projection]], list[tuple[int, int]]]]:
        """From the roots outwards: a clique, its sums, and where those go.

        A sum reads the smallest earlier one that will do, or number 0, the clique itself. The places that
        they go to number the cliques, for their separators, and then the variables.
        """
        tree, steps = self.tree, []
        numbers = {name: number for number, name in enumerate(tree.sizes, len(tree.cliques))}
        for place, clique in enumerate(tree.cliques):
            checkpoint()
            own = clique[: len(clique) - len(tree.separators[place])]
            wanted = [(tree.separators[child], child) for child in tree.children[place]]
            wanted += [((name,), numbers[name]) for name in own]
            scopes = dict.fromkeys([clique, *(scope for scope, _ in wanted)])
            if len(own) > 2:
                scopes |= dict.fromkeys([own[: len(own) // 2], own[len(own) // 2 :]])
            cells = {scope: math.prod(tree.shape(scope)) for scope in scopes}
            made, sums = {clique: 0}, []
            for scope in sorted(scopes, key=len, reverse=True)[1:]:
                source = min(filter(set(scope).issubset, made), key=cells.__getitem__)
                sums.append((made[source], self._between(source, scope)))
                made[scope] = len(made)
            steps.append((place, sums, [(made[scope], target) for scope, target in wanted]))
        return steps[::-1]


@dataclass(frozen=True, eq=False)
class Calibration:
    """The distribution that is proportional to a product of tables. It means nothing if that is all zero.

    Attributes
    ----------
    conditionals
        For each clique, a column of probabilities for each cell of its separator.
    lossless
        Whether no conditional has underflowed, so that evidence can revive none that looks like zero.
    """

    tree: JunctionTree
    log_tables: Sequence[Array]
    conditionals: Sequence[Array]
    log_normaliser: float
    lossless: bool
    _projections: _Projections

    def given(self, masks: Masks) -> "Calibration":
        """The same tables with this evidence. Call it on a calibration that has none."""
        if self.lossless:
            try:
                with np.errstate(under="raise"):
                    return self._reweighted(masks)
            except FloatingPointError:
                pass
        return replace(calibrate(self.tree, self.log_tables, masks), _projections=self._projections)

    def _reweighted(self, masks: Masks) -> "Calibration":
        tree, conditionals, log_total = self.tree, list(self.conditionals), self.log_normaliser
        likelihoods: dict[int, list[tuple[Projection, Array]]] = defaultdict(list)
        for name, mask in masks.items():
            likelihoods[tree.holders[name]].append((self._projections.to_variable[name], mask))
        for place, parent in enumerate(tree.parents):
            if place not in likelihoods:
                continue
            checkpoint()
            table: Array = conditionals[place].ravel()
            for spread, likelihood in likelihoods.pop(place):
                table = spread.multiply(table, likelihood)
            table = table.reshape(conditionals[place].shape)
            message = np.add.reduce(table)
            table /= np.maximum(message, _TINY)
            conditionals[place] = table
            if parent != ROOT:
                likelihoods[parent].append((self._projections.to_separator[place], message))
            else:
                log_total += math.log(message[0]) if message[0] else -math.inf
        return Calibration(tree, self.log_tables, conditionals, log_total, False, self._projections)

    def marginals(self) -> dict[str, list[float]]:
        """The probability of each level of each variable."""
        plan, count = self._projections, len(self.conditionals)
        if not count:
            return {}
        found = [np.ones(1)] * (count + len(plan.slices))
        for place, sums, targets in plan.outward:
            checkpoint()
            tables = [(self.conditionals[place] * found[place]).ravel()]
            for source, onto in sums:
                tables.append(onto.sum(tables[source]))
            for source, target in targets:
                found[target] = tables[source]
        flat = np.concatenate(found[count:])
        # Rounding must not leave a certain level at 0.9999999999999999.
        values = (flat / np.add.reduceat(flat, plan.starts[:-1]).repeat(plan.counts)).tolist()
        return {name: values[own] for name, own in plan.slices.items()}

    def sample(self, n: int, rng: np.random.Generator) -> dict[str, Array]:
        """``n`` exact draws of each variable's level."""
        tree, drawn = self.tree, dict[str, Array]()
        for clique, separator, table in reversed(
            list(zip(tree.cliques, tree.separators, self.conditionals, strict=True))
        ):
            checkpoint()
            column = np.zeros(n, dtype=np.intp)
            for name in separator:
                column = column * tree.sizes[name] + drawn[name]
            # With the columns end to end, one search inverts the CDF of each draw's own column.
            cdf = np.concatenate([[0.0], table.T.cumsum()])
            start = column * len(table)
            low, high = cdf[start], cdf[start + len(table)]
            point = np.minimum(low + rng.random(n) * (high - low), np.nextafter(high, 0))
            row = cdf.searchsorted(point, side="right") - 1 - start
            for name in reversed(clique[: len(clique) - len(separator)]):
                row, drawn[name] = np.divmod(row, tree.sizes[name])
        return drawn


def calibrate(tree: JunctionTree, log_tables: Sequence[Array], masks: Masks | None = None) -> Calibration:
    """Run the inward pass on tables without a batch. Only a run without ``masks`` is ready for evidence.

    >>> from cdn_core.engine.junction_tree import junction_tree
    >>> prior = calibrate(junction_tree(["AB"], {"A": 2, "B": 2}), [np.log([[1, 1], [1, 4]])])
    >>> np.round(prior.given({"B": np.array([0, 1])}).marginals()["A"], 9)
    array([0.2, 0.8])
    """
    inputs = clique_inputs(tree, [table[..., None] for table in log_tables], masks or {})
    conditionals, lossless = [], masks is None
    for logs, weights, totals, _ in collect(tree, inputs):
        lossless = lossless and np.count_nonzero(weights > _LEAST_WEIGHT) == np.count_nonzero(logs > -np.inf)
        weights /= np.maximum(totals, 1)
        conditionals.append(np.ascontiguousarray(weights[..., 0]))
    log_total = math.fsum(term.item() for term in inputs[ROOT])
    return Calibration(tree, log_tables, conditionals, log_total, bool(lossless), _Projections(tree))
