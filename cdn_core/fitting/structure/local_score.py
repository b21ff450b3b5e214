"""The score of one variable given a set of parents: a penalised log-likelihood ratio, in nats.

The variable's responses are regressed on *terms*, which are functions of its parents (`basis_expansion`),
chosen stepwise. A step needs only the functions' correlations, so its cost is free of the number of rows.

Each parent costs the extended BIC's ``log(n) / 2 + log(pairs)``, which keeps the expected number of edges in
noise small for any number of variables. With many rows it costs what a partial correlation of 0.08 gains, if
that is more, since then the regression's slight misfits would pass for edges. A term other than a straight
line costs extra. Where cells are blank the costs rise by the variance that filling them adds.

The noise need not be normal: its negentropy is added. Without that, a linear effect with skewed noise would
score best backwards, where the regression curves. Linear Gaussian graphs that are Markov equivalent tie.

Sets of variables are bit masks.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from cdn_core.fitting.structure.basis_expansion import Basis
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_CONTINUOUS_FLOOR, _DISCRETE_FLOOR = 1e-5, 1e-2  # added to a residual variance
_LINE_COST = 1.0  # the part of a parent's cost that its straight line bears
_LEAST_GAIN = 0.003  # a row
_PRODUCT_COST = 0.05  # a row
_BINS = 20
_NEVER = 1e15

Terms = frozenset[int]
"""Term ``j * F + f`` is function f in the regression of the child's response j."""


class Family(NamedTuple):
    """A variable's chosen terms and parents, and the other variables that it would take if it could."""

    score: float
    terms: Terms = frozenset()
    parents: int = 0
    wanted: int = 0


def members(mask: int) -> Iterator[int]:
    """The variables in a set, in ascending order."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def _inverse(matrix: Array) -> Array:
    """`numpy.linalg.inv`, whose checks cost more than inverting a small matrix."""
    return linalg.lapack.dgetri(*linalg.lapack.dgetrf(matrix)[:2])[0] if len(matrix) else matrix


class LocalScore:
    """Scores families on one table. ``permitted[u, v]`` says whether u may be a parent of v."""

    def __init__(self, basis: Basis, permitted: Array, most_parents: int) -> None:
        self.basis, self.most_parents = basis, most_parents
        count, self.rows = basis.filled.shape
        self.size = len(basis.functions)
        self.masks = [(1 << a | 1 << b) & ~(1 << count) for a, b in basis.owners.T.tolist()]
        self._term_masks = self.masks * max(map(len, basis.responses))
        self._smooth = sum(1 << u for u in np.flatnonzero(basis.smooth).tolist())
        bic = 0.5 * np.log(self.rows)
        self.parent_cost = float(max(bic + np.log(count * (count - 1) / 2 + 10), _LEAST_GAIN * self.rows))

        seen = basis.observed.astype(float)
        share = np.maximum(seen @ seen.T / self.rows, 1e-6)
        inflation = np.c_[1 / share + 1 - share, np.zeros(count)]
        self._entry_costs = (self.parent_cost - _LINE_COST) * inflation
        barred = np.c_[~permitted.T | np.eye(count, dtype=bool), np.zeros(count, dtype=bool)]
        self._opening_costs = np.where(barred, _NEVER, self._entry_costs)

        ordered = np.array([own.ordered or len(own.levels) == 2 for own in basis.types] + [True])
        discrete = np.array([own.discrete for own in basis.types] + [False])
        first, second = basis.owners
        inflation = inflation[:, basis.owners].max(axis=1)
        self.term_costs, self._inflated_costs = [], []
        for v, responses in enumerate(basis.responses):
            choices = np.log(np.where(second < count, count, np.bincount(first)[first]) * len(responses))
            curved = np.where(ordered[v] & ordered[first], max(bic, 0.15 * np.sqrt(self.rows)), _LINE_COST)
            costs = np.tile(curved + choices, (len(responses), 1))
            if discrete[v]:  # any table has slight interactions, which say nothing of direction
                costs[:, discrete[first] & discrete[second]] += _PRODUCT_COST * self.rows
            if ordered[v]:
                costs[0, [own[0] for u, own in enumerate(basis.responses) if ordered[u]]] = _LINE_COST
            self.term_costs.append(costs.ravel())
            self._inflated_costs.append((costs * inflation[v]).ravel())

        self._steps = cache(self._find_steps)
        self._entry_cost = lru_cache(8192)(self._find_entry_cost)
        self._adding_costs = lru_cache(2048)(self._find_adding_costs)
        self._regression = lru_cache(2048)(self._regress)
        self._negentropy = cache(self._find_negentropy)
        self.given = cache(self._given)

    def select(self, v: int, allowed: int, required: int = 0, start: Terms = frozenset()) -> Family:
        """The best family that stepwise selection from `start` finds, with parents among `allowed`."""
        checkpoint()
        masks, barred = self._term_masks, ~allowed
        terms = frozenset([t for t in start if not masks[t] & barred])
        terms |= {self.basis.responses[u][0] for u in members(required)}
        while True:
            score, parents, useful = self._steps(v, terms, required)
            wanted = 0
            for term in useful:
                if not masks[term] & barred:
                    terms ^= {term}
                    break
                wanted |= masks[term]
            else:
                return Family(score + self._noise_gain(v, terms), terms, parents, wanted & barred)

    def _given(self, v: int, parents: int) -> Family:
        """The family with exactly these parents."""
        return self.select(v, parents, parents)

    def strength(self, u: int, v: int, given: int) -> float:
        """The root of the share that u explains of what the others in `given` leave of v's variance."""
        fits = [
            sum(fit[0] for fit in self._regressions(v, self.given(v, parents).terms))
            for parents in (given | 1 << u, given & ~(1 << u))
        ]
        return float(np.sqrt(-np.expm1(-2 * max(fits[0] - fits[1], 0.0) / (self.rows - 2))))

    def plain_gain(self, u: int, v: int, given: int) -> float:
        """What a line in u gains for v beside every function of `given`: a cheap sign of dependence."""
        inputs = tuple(f for f, mask in enumerate(self.masks) if not mask & ~given)
        first, second = (self.basis.responses[w][0] for w in (u, v))
        return float(self._regression(second, inputs, _CONTINUOUS_FLOOR)[1][first])

    def by_response(self, v: int, terms: Terms) -> Iterator[tuple[int, tuple[int, ...], tuple[int, ...]]]:
        """Each response, the earlier responses that it is regressed on too, and its chosen functions."""
        responses = self.basis.responses[v]
        for j, response in enumerate(responses):
            chosen = sorted(
                [t % self.size for t in terms if t // self.size == j] if len(responses) > 1 else terms
            )
            yield response, tuple(responses[:j]), tuple(chosen)

    def residuals(self, response: int, inputs: tuple[int, ...]) -> Array:
        """What least squares on these functions leaves of a response."""
        correlation, functions, inside = self.basis.correlation, self.basis.functions, list(inputs)
        slopes = np.linalg.solve(correlation[inside][:, inside], correlation[inside, response])
        return functions[response] - slopes @ functions[inside]

    def _find_steps(self, v: int, terms: Terms, required: int) -> tuple[float, int, list[int]]:
        """The score, the parents, and the terms that it pays to add or drop, best first."""
        fits = self._regressions(v, terms)
        inside, parents, shared = sorted(terms), 0, 0
        masks = [self._term_masks[term] for term in inside]
        for mask in masks:
            shared |= parents & mask
            parents |= mask
        places = np.array(inside, dtype=np.intp)
        costs = self._inflated_costs[v][places]
        score = sum([fit[0] for fit in fits]) - sum(costs.tolist()) - self._entry_cost(v, parents)

        changes = fits[0][1] if len(fits) == 1 else np.concatenate([fit[1] for fit in fits])
        gains = changes - self._adding_costs(v, parents)
        gains[places] = changes[places] + costs + [self._entry_cost(v, mask & ~shared) for mask in masks]
        for u in members(required):
            gains[self.basis.responses[u][0]] = -_NEVER
        useful = (gains > 1e-4).nonzero()[0]
        return score, parents, useful[np.rint(-1e6 * gains[useful]).argsort(kind="stable")].tolist()

    def _find_entry_cost(self, v: int, parents: int) -> float:
        return float(self._entry_costs[v, list(members(parents))].sum())

    def _find_adding_costs(self, v: int, parents: int) -> Array:
        """What each term would cost beside these parents, with the parents that it would bring in."""
        owners, absent = self.basis.owners, np.ones(len(self._opening_costs[v]), dtype=bool)
        absent[[*members(parents), -1]] = False
        adding = (self._opening_costs[v] * absent)[owners].sum(axis=0)
        if (room := self.most_parents - parents.bit_count()) < 2:
            adding[absent[owners].sum(axis=0) > max(room, 0)] = _NEVER
        return (self._inflated_costs[v].reshape(-1, self.size) + adding).ravel()

    def _regressions(self, v: int, terms: Terms) -> list[tuple[float, Array]]:
        floor = _DISCRETE_FLOOR if self.basis.types[v].discrete else _CONTINUOUS_FLOOR
        return [self._regression(y, own + chosen, floor) for y, own, chosen in self.by_response(v, terms)]

    def _regress(self, response: int, inputs: tuple[int, ...], floor: float) -> tuple[float, Array]:
        """The log-likelihood, and its change if each function were added or dropped."""
        inside = np.array(inputs, dtype=int)
        rows = self.basis.correlation.take(inside, axis=0)
        precision = _inverse(rows.take(inside, axis=1))
        slopes = precision.dot(rows)
        variances = 1 - np.einsum("ij,ij->j", rows, slopes)
        unexplained = max(variances.item(response), 0.0)
        left = unexplained + floor
        explained = np.square(self.basis.correlation[response] - rows[:, response].dot(slopes))
        variances[variances <= 1e-4] = np.inf
        explained /= variances
        np.minimum(explained, unexplained, out=explained)
        explained[inside] = np.square(slopes[:, response]) / -precision.diagonal()
        if 3 * len(inside) > self.rows:  # too few rows for another term
            explained = np.minimum(explained, 0)
        half = 0.5 * (self.rows - 2)
        return -half * math.log(left), -half * np.log1p(explained / -left)

    def _noise_gain(self, v: int, terms: Terms) -> float:
        """The negentropy of the noise, less that left by the parents that have levels or ties.

        Those have no such gain of their own, so counting their effect would only turn their arrows round.
        """
        if not self.basis.smooth[v] or self.rows < 10 * _BINS:
            return 0.0
        inputs, response = tuple(sorted(terms)), self.basis.responses[v][0]
        rough = tuple(f for f in inputs if not self.masks[f] & self._smooth)
        return self._negentropy(response, inputs) - self._negentropy(response, rough)

    def _find_negentropy(self, response: int, inputs: tuple[int, ...]) -> float:
        """The log-likelihood ratio of bins of equal counts against a normal, less a nat for each bin.

        Repeated rows, as in a bootstrap, inflate the ratio, and so they raise its cost.
        """
        noise = np.sort(self.residuals(response, inputs))
        variance = noise @ noise / self.rows
        if variance < 10 * _CONTINUOUS_FLOOR:
            return 0.0
        ends = np.arange(_BINS + 1) * self.rows // _BINS
        shares = np.ones(_BINS + 1)
        shares[0], shares[1:-1] = 0, special.ndtr(noise[ends[1:-1]] / np.sqrt(variance))
        counts, masses = ends[1:] - ends[:-1], np.maximum(shares[1:] - shares[:-1], 1e-4)
        cost = _BINS * self.basis.repeats
        return max(float(counts @ np.log(counts / self.rows / masses)) - cost, 0.0)
