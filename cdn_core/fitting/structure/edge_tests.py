"""Checks of a DAG's arrows on the rows themselves, using only the cells that were really seen.

The search's score assumes even noise and trusts filled-in blanks. So an arrow stays only if, on the rows that
hold its whole family, it earns its cost, and also passes a score test whose variance is estimated from those
rows. That test is not swayed by a few rows, such as the chance meeting of two rare levels. A continuous child
must need the arrow both on its own scale and as normal scores, since an effect that adds on one scale seems
to need further parents on the other.

Last, a parent is added where it plainly changes only the spread of a child, and a bidirected edge where the
limit on parents has left two noises correlated.
"""

from collections.abc import Sequence

import numpy as np

from cdn_core.fitting.data.dataset import MIN_ROWS, normal_scores, standardised
from cdn_core.fitting.structure.local_score import LocalScore, Terms, members
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_SPREAD_CORRELATION = 0.25  # a weaker effect on the spread is not worth an arrow


def confirmed_parents(score: LocalScore, v: int, terms: Terms, required: int) -> int:
    """The parents that are left once those that fail have been dropped, the weakest first."""
    while True:
        parents = required
        for term in terms:
            parents |= score.masks[term % score.size]
        margins = {u: _margin(score, v, terms, parents, u) for u in members(parents & ~required)}
        weakest = min(margins, key=margins.__getitem__, default=None)
        if weakest is None or margins[weakest] > 0:
            return parents
        terms = score.given(v, parents & ~(1 << weakest)).terms


def _margin(score: LocalScore, v: int, terms: Terms, parents: int, u: int) -> float:
    """By how many nats the parent u passes the harder of its tests."""
    checkpoint()
    basis = score.basis
    rows = np.flatnonzero(basis.observed[[v, *members(parents)]].all(axis=0))
    if len(rows) < len(terms) + MIN_ROWS:
        return -np.inf

    def seen(functions: list[int]) -> Array:
        return basis.functions[functions].take(rows, axis=1)

    own = [t for t in terms if score.masks[t % score.size] >> u & 1]
    cost = score.parent_cost - 1 + score.term_costs[v][own].sum()
    gain = robust = 0.0
    for response, earlier, chosen in score.by_response(v, terms):
        tested = [f for f in chosen if score.masks[f] >> u & 1]
        if tested:
            others = [*earlier, *(f for f in chosen if f not in tested)]
            left = _residuals(seen([response, *tested]), seen(others))
            found = _residual_gains(left[0], left[1:], len(others))
            gain, robust = gain + found[0], robust + found[1]
    margin = min(gain - cost, robust - min(0.5 * score.parent_cost, 0.1 * len(rows)))
    if margin > 0 and not basis.types[v].discrete and parents != 1 << u and len(rows) > 40 * len(terms):
        # On either scale, with every function of the other parents to take up what they can.
        inside = [f for f, mask in enumerate(score.masks) if not mask & ~(parents & ~(1 << u))]
        first = basis.responses[v][0]
        left = _residuals(seen([first, first + 1, *own]), seen(inside))
        least = min(_residual_gains(y, left[2:], len(inside))[0] for y in left[:2])
        margin = min(margin, least - 0.5 * score.parent_cost)
    return float(margin)


def _gains(y: Array, x: Array, z: Array) -> tuple[float, float]:
    """For x as a predictor of y given z: the log-likelihood ratio, and half the robust score statistic."""
    both = _residuals(np.vstack([y, x]), z)
    return _residual_gains(both[0], both[1:], len(z))


def _residual_gains(y: Array, x: Array, spent: int) -> tuple[float, float]:
    """`_gains` from what a regression on ``spent`` functions leaves of both."""
    moments, products, ridge = x @ y, x * y, 1e-9 * np.eye(len(x))
    explained = moments @ np.linalg.solve(x @ x.T + ridge, moments) / (y @ y + 1e-9)
    ratio = -0.5 * (len(y) - spent - len(x) - 2) * np.log1p(-min(explained, 1 - 1e-9))
    return ratio, 0.5 * moments @ np.linalg.solve(products @ products.T + ridge, moments)


def _residuals(rows: Array, on: Array) -> Array:
    design = np.vstack([np.ones(rows.shape[1]), on])
    gram = design @ design.T + 1e-8 * rows.shape[1] * np.eye(len(design))
    return rows - np.linalg.solve(gram, design @ rows.T).T @ design


def noise_dependence(score: LocalScore, parents: Sequence[int], among: int) -> list[tuple[int, int]]:
    """The pairs with an end in `among` whose noises are correlated, the most strongly first."""
    basis, noises = score.basis, []
    for v, own in enumerate(parents):
        response, _, inputs = next(score.by_response(v, score.given(v, own).terms))
        noises.append(score.residuals(response, inputs))
    correlation, found = standardised(np.array(noises)) @ standardised(np.array(noises)).T / score.rows, {}
    for u, v in np.argwhere(np.triu(score.rows * correlation**2, 1) > score.parent_cost).tolist():
        checkpoint()
        rows = basis.observed[[u, v, *members(parents[u] | parents[v])]].all(axis=0)
        if among & (1 << u | 1 << v) and rows.sum() > MIN_ROWS:
            gain, robust = _gains(noises[u][rows], noises[v][None, rows], np.empty((0, rows.sum())))
            if min(gain, 2 * robust) > score.parent_cost:
                found[u, v] = -gain
    return sorted(found, key=found.__getitem__)


def spread_parent(score: LocalScore, v: int, parents: int, candidates: int) -> tuple[int, float] | None:
    """The candidate that best predicts the size of a variable's noise, if plainly, and that correlation."""
    basis = score.basis
    rows = basis.observed[[v, *members(parents)]].all(axis=0)
    inside = [f for f, mask in enumerate(score.masks) if not mask & ~parents]
    if not (basis.smooth[v] and candidates) or rows.sum() < 5 * (len(inside) + MIN_ROWS):
        return None
    design = basis.functions[inside][:, rows]
    noise = _residuals(basis.scores[[v]][:, rows], design)[0]
    size = normal_scores(np.abs(noise))
    spread = np.zeros(len(rows))
    spread[rows] = standardised(_residuals(size[None], design)[0])
    correlations = np.abs(basis.functions @ spread) / rows.sum()
    correlations[[bool(mask & ~candidates or mask & (mask - 1)) for mask in score.masks]] = 0
    best = int(np.argmax(correlations))
    u = int(basis.owners[0, best])
    seen = basis.observed[u, rows]
    if correlations[best] < _SPREAD_CORRELATION or seen.sum() < 5 * (len(inside) + MIN_ROWS):
        return None
    gains = _gains(size[seen], basis.functions[[best]][:, rows][:, seen], design[:, seen])
    return (u, float(correlations[best])) if min(gains) > 1.5 * score.parent_cost else None
