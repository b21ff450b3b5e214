"""Least squares on functions of the conditioning variables, with as many functions as the rows call for.

Discrete conditions are held fixed exactly, by strata, while a stratum has three rows on average. Otherwise
they enter by level. A continuous one enters as itself, as its normal scores and as a cosine series whose
length grows as the cube root of the rows, and so does each response's linear predictor. Products of two
conditions enter if there are few.

`Sieve.grow` then adds whatever still predicts a response: higher cosines, jumps, and products of a term with
another function (forward selection, as in Friedman's MARS). All responses share one basis, so a term that
matters to either side of a claim is taken out of both. `Sieve.refine` adds radial functions, for shapes
that no few terms describe. The cost is O(n B^2) for B terms, and each of the two adds at most `MAX_TERMS`.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import spatial, stats

from cdn_core.fitting.data.dataset import normal_scores, orthonormal, standardised
from cdn_core.models.ordinal import VariableType
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_TERMS = 250
_MAX_COSINES, _MAX_PRODUCTS, _MAX_FACTORS = 160, 80, 48
_ROUNDS, _SHORTLIST = 12, 40
_ROWS_PER_STRATUM = 3


class Sieve:
    """An orthonormal basis within strata. Every array has a column for each row of the table.

    Attributes
    ----------
    strata
        Each row's stratum.
    exact
        Whether the strata alone hold every condition fixed.
    mains
        For each condition, its centred ranks or, if it is unordered, its centred indicators.
    points
        Unless it is exact, each row's conditions on comparable scales: shape (rows, coordinates).
    """

    def __init__(self, conditions: Sequence[Array], types: Sequence[VariableType], responses: Array) -> None:
        rows = responses.shape[1]
        discrete = [x for x, own in zip(conditions, types, strict=True) if own.discrete]
        axes = [x for x, own in zip(conditions, types, strict=True) if not own.discrete]
        self.strata = np.zeros(rows, dtype=int)
        for x in discrete:
            self.strata = np.unique(self.strata * (int(x.max()) + 1) + x.astype(int), return_inverse=True)[1]
        stratified = len(discrete) < 2 or _ROWS_PER_STRATUM * (self.strata.max() + 1) <= rows
        if not stratified:
            self.strata[:] = 0
        self._sizes = np.bincount(self.strata)
        self.exact = stratified and not axes
        self.basis = np.empty((0, rows))
        self.mains = [
            standardised(stats.rankdata(x)[None] if own.ordered else _indicators(x))
            for x, own in zip(conditions, types, strict=True)
        ]
        if not self.exact:
            spread = [own for own, kind in zip(self.mains, types, strict=True) if kind.discrete]
            self.points = np.vstack([*spread, *(standardised(_blend(x)[None]) for x in axes)]).T
            self._start(axes, discrete, stratified, responses)

    @property
    def freedom(self) -> Array:
        """One less each row's leverage. The sum is the residual degrees of freedom."""
        return np.maximum(1 - 1 / self._sizes[self.strata] - np.einsum("bn,bn->n", self.basis, self.basis), 0)

    def residuals(self, functions: Array) -> Array:
        """What the strata and the basis leave of each function."""
        checkpoint()
        means = np.stack([np.bincount(self.strata, row) / self._sizes for row in functions])
        centred = functions - means[:, self.strata]
        return centred - (centred @ self.basis.T) @ self.basis

    def grow(self, responses: Array) -> None:
        """Add terms until none that is on offer predicts any of the responses."""
        if self.exact:
            return
        tried = np.zeros((len(self._factors) + _MAX_FACTORS, len(self._atoms)), dtype=bool)
        factors = self._factors
        for _ in range(_ROUNDS):
            left = self.residuals(responses)
            left = standardised(left[left.std(axis=1) > 1e-7 * responses.std(axis=1)])
            if not len(left) or len(self.basis) >= self._budget:
                return
            gains = self._gains(left, factors)
            gains[tried[: len(factors)]] = 0
            best = np.argsort(-gains, axis=None)[:_SHORTLIST]
            i, j = np.unravel_index(best, gains.shape)
            tried[i, j] = True
            offered = np.vstack([factors[i] * self._atoms[j], *(_jump(left, own) for own in self._orders)])
            # Lower than a test would ask: a needless term costs one row, and a missing one is a bias.
            chosen = self._select(standardised(offered), left, max(6, 2 * np.log(gains.size) - 5))
            if not len(chosen):
                return
            factors = np.vstack([factors, chosen[:8]], dtype=np.float32)[: len(tried)]

    def refine(self, responses: Array) -> None:
        """Add Gaussian bumps on random rows, and curves of the responses' predictions; then grow again."""
        predictions = standardised((responses - self.residuals(responses))[:4]).round(9)
        free = self.freedom.sum()
        count = int(min(free / 8, 4 * np.sqrt(free), MAX_TERMS))
        points = np.unique(self.points, axis=0)
        if (count := min(count, len(points))) > 3:
            centres = np.random.default_rng(0).choice(points, count, replace=False)
            widths = np.sort(spatial.distance.cdist(centres, centres, "sqeuclidean"))[:, 3]
            self._add(
                np.exp(-spatial.distance.cdist(centres, self.points, "sqeuclidean") / (2 * widths[:, None]))
            )
            if free > 200:
                self._add(np.vstack([_series(x, 6) for x in predictions]))
        self._budget += count
        self.grow(responses)

    def _start(self, axes: list[Array], discrete: list[Array], stratified: bool, responses: Array) -> None:
        """Enter the terms that are always there, and prepare those that `grow` may choose from."""
        rows, empty = len(self.strata), self.basis
        levels = np.vstack([empty, *map(_indicators, discrete)])
        linear = np.vstack([empty, *axes])
        self._add(linear if stratified else np.vstack([linear, levels]))
        predictors = responses - self.residuals(responses) if len(self.mains) > 1 else empty
        self._add(np.vstack([empty, *map(normal_scores, axes)]))
        free = rows - len(self._sizes) - len(self.basis)
        self._budget = len(self.basis) + min(MAX_TERMS, free // 2)

        curved = [*axes, *standardised(predictors[:4]).round(9)]
        length = max(3, int(min(3 * rows ** (1 / 3), _MAX_COSINES / len(curved))))
        series = np.stack([_series(x, length) for x in curved], axis=1)
        always = int(min(rows ** (1 / 3) + 2, min(free / 5, MAX_TERMS / 4) / len(curved)))
        self._add(series[:always].reshape(-1, rows))

        self._orders = [np.stack([np.argsort(x), np.diff(np.sort(x), append=x.max()) > 0]) for x in axes]
        mains = [*standardised(linear)[:, None], *(standardised(_indicators(x)) for x in discrete)]
        count = sum(len(a) * len(b) for a, b in combinations(mains, 2))
        products = empty
        if count <= _MAX_PRODUCTS:
            products = np.vstack(
                [empty, *((a[:, None] * b).reshape(-1, rows) for a, b in combinations(mains, 2))]
            )
            self._add(products if count <= free / 6 else empty)
        simple = np.vstack([standardised(linear), *self.mains, levels])
        self._atoms = np.vstack([simple, series.reshape(-1, rows)], dtype=np.float32)
        low = series[1:4, : len(axes)].reshape(-1, rows) if len(self.mains) > 1 else empty
        first = np.vstack([simple, low])[:_MAX_FACTORS]
        self._factors = np.vstack([np.ones(rows), first, products], dtype=np.float32)

    def _add(self, functions: Array) -> None:
        if len(functions):
            left = self.residuals(standardised(functions))
            left = left[left.std(axis=1) > 1e-6]
            if len(left):  # twice, since once leaves errors that a nearly exact relation would show
                self.basis = np.vstack([self.basis, orthonormal(self.residuals(orthonormal(left)))])

    def _gains(self, left: Array, factors: Array) -> Array:
        """For each factor and atom, the largest squared score of their product against a residual."""
        gains = np.zeros((len(factors), len(self._atoms)), dtype=np.float32)
        for row in left.astype(np.float32):
            checkpoint()
            gains = np.maximum(gains, ((factors * row) @ self._atoms.T) ** 2)
        return gains / (factors**2 @ (self._atoms**2).T + 1e-6)

    def _select(self, offered: Array, left: Array, threshold: float) -> Array:
        """Add, and return, the functions that forward selection picks. It sweeps their Gram matrix."""
        count, rows = offered.shape
        both = np.vstack([self.residuals(offered), left])
        gram, chosen = both @ both.T / rows, list[int]()
        while len(self.basis) + len(chosen) < self._budget:
            sizes = np.diag(gram)
            shares = gram[:count, count:] ** 2 / np.outer(
                np.where(sizes[:count] > 1e-8, sizes[:count], np.inf), np.maximum(sizes[count:], 1e-12)
            )
            best = int(shares.max(axis=1).argmax())
            if shares[best].max() * (rows - len(self._sizes) - len(self.basis) - len(chosen)) < threshold:
                break
            chosen.append(best)
            gram = gram - np.outer(gram[best], gram[best]) / gram[best, best]
        self._add(offered[chosen])
        return offered[chosen]


def _indicators(x: Array) -> Array:
    """One for each level but the commonest, the commoner first."""
    levels, counts = np.unique(x, return_counts=True)
    return (x == levels[np.argsort(-counts, kind="stable")[1:], None]).astype(float)


def _blend(x: Array) -> Array:
    """A scale from 0 to 1, halfway between ranks and values, which resolves both the bulk and the tails."""
    checkpoint()
    return (stats.rankdata(x) / len(x) + (x - x.min()) / (np.ptp(x) or 1)) / 2


def _series(x: Array, length: int) -> Array:
    """A line, a parabola and cosines; last come the two cosines that resemble those."""
    u = _blend(x)
    waves = np.cos(np.pi * np.arange(1, length - 1)[:, None] * u)
    return standardised(np.vstack([u, (u - 0.5) ** 2, waves[2:], waves[:2]]))


def _jump(left: Array, axis: Array) -> Array:
    """The step in a variable that best predicts a residual; `axis` is its sort order, and where it rises."""
    order, rises = axis
    below = np.arange(1, len(order) + 1)
    gains = (np.cumsum(left[:, order], axis=1) ** 2).max(axis=0) / (below * (len(order) + 1 - below))
    step = np.zeros(len(order))
    step[order[: (gains * rises).argmax() + 1]] = rises.any()
    return step
