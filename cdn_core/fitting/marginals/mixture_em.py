"""Mixtures of linear experts with softmax gates, fitted by over-relaxed EM, on standardised arrays.

The density is ``sum_k softmax(G x)_k N(y; W_k x, s_k^2)`` (slides, "Parameter learning"). A step solves the
experts' weighted least squares and takes one Newton step for the gates; it is lengthened while that helps
and shortened when it does not. Slopes have normal priors, whose precisions (one for each expert and one for
the gates) follow MacKay's evidence updates, and no variance goes below a floor. The weighted Gram matrices
of a step are one product with the rows' stored outer products, so a step costs O(n K^2 P^2) in BLAS for n
rows, K experts and P parents. On thousands of rows, `Regression.coarse` takes such steps in single precision.

There are no random restarts: a mixture grows from one with an expert fewer (`splits`). The expert whose
errors look least normal is split by their size and by their sign; the one whose errors vary most with a
parent is split along that parent; and a point mass in the response gets an expert of its own, which the
variance floor keeps finite.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cdn_core.factors.normal.cdf import LOG_ROOT_TWO_PI
from cdn_core.progress import checkpoint
from cdn_core.types import Array

FIRST_PRECISION = 4.0
_INTERCEPT_PRECISION = 0.25
_SCALE_ROWS = 1.0  # each expert sees this many imaginary rows...
_SCALE_SHARE = 0.02  # ...with this share of the pooled residual variance
_UPDATE_EVERY = 4  # steps between updates of the precisions and of the gates' Hessian
# By a number's bytes: up to so many matrix-vector products beat a matrix product, which copies its operands.
_FEW_ROWS = {4: 15, 8: 4}
_BITS = 1 / np.log(2)  # in a nat; a power of 2 is quicker than one of e
_LEAST_SHARE_BITS = -50.0  # the product of two shares is a normal number, even in single precision
_COARSE_ROWS = range(2000, 20_000)  # fewer gain little by single precision, and more need all the digits


@dataclass(frozen=True, eq=False)
class Mixture:
    """K experts on P parents.

    Attributes
    ----------
    weights, gates
        Shape (K, 1 + P), intercepts first.
    log_scales, precisions
        Shape (K,); `precisions` are those of the priors on the experts' slopes.
    """

    weights: Array
    log_scales: Array
    gates: Array
    precisions: Array
    gate_precision: float = FIRST_PRECISION

    def __len__(self) -> int:
        return len(self.log_scales)

    @property
    def prior(self) -> "_Prior":
        """The precisions spelt out. The mixtures of successive steps share them."""
        return _prior(tuple(self.precisions.tolist()), self.gate_precision, self.gates.shape[1])

    def taken(self, experts: Array) -> "Mixture":
        """The mixture of the experts at these indices, which may repeat."""
        parts = (self.weights, self.log_scales, self.gates, self.precisions)
        weights, log_scales, gates, precisions = (part[experts] for part in parts)
        return Mixture(weights, log_scales, gates, precisions, self.gate_precision)


class _Prior(NamedTuple):
    """The precision of each weight, of each entry of a gate, and the first as diagonal matrices."""

    weights: Array
    gates: Array
    matrices: Array


@lru_cache(maxsize=16)
def _prior(precisions: tuple[float, ...], gate_precision: float, width: int) -> _Prior:
    weights, gates = np.empty((len(precisions), width)), np.full(width, gate_precision)
    weights.T[1:], weights.T[0] = precisions, _INTERCEPT_PRECISION
    gates[0] = min(gate_precision, _INTERCEPT_PRECISION)  # steep gates need large intercepts
    return _Prior(weights, gates, weights[..., None] * np.eye(width))


@dataclass(eq=False)
class Expectation:
    """Each expert's prior and posterior share in each row, of shape (K, n); and `Regression._moments`."""

    gating: Array
    shares: Array
    log_likelihood: float
    moments: Array | None = None


class Regression:
    """One response on one design matrix (1 + P, n), with the least variance that an expert may have."""

    def __init__(self, y: Array, design: Array, floor: float, precision: type = float) -> None:
        self._rows: Array = np.vstack([design, y], dtype=precision)
        self.design, self.y, self.floor = self._rows[:-1], self._rows[-1], floor
        self.pooled = np.linalg.lstsq(design @ design.T, design @ y, rcond=1e-12)[0]
        self.variance = max(float(np.mean((y - self.pooled @ design) ** 2)), floor)
        self._last: tuple[Mixture, Expectation] | None = None

    @cached_property
    def coarse(self) -> "Regression":
        """It with its rows in single precision, where that pays: to find a fit, but not to score it."""
        if len(self.y) not in _COARSE_ROWS:
            return self
        return Regression(self.y, self.design, self.floor, np.float32)

    @cached_property
    def common_values(self) -> Array:
        """The responses that repeat far more than the rest, the commonest first."""
        values, counts = np.unique(self.y, return_counts=True)
        heavy = np.flatnonzero(counts >= max(0.02 * counts.sum(), 5 * np.median(counts)))
        return values[heavy[np.argsort(-counts[heavy], kind="stable")]]

    def single(self) -> Mixture:
        """Least squares: the mixture of one expert."""
        weights, log_scales = self.pooled[None], np.array([0.5 * np.log(self.variance)])
        precision = len(self.pooled) / (self.pooled @ self.pooled + 1 / FIRST_PRECISION)
        return Mixture(weights, log_scales, np.zeros_like(weights), np.array([precision]))

    def expect(self, mixture: Mixture) -> Expectation:
        """The E step. The last is kept, since a fit is scored as soon as it ends."""
        if self._last is None or self._last[0] is not mixture:
            self._last = mixture, _expect(mixture, self._rows)
        return self._last[1]

    def run_em(
        self, start: Mixture, shares: Array | None, tolerance: float, steps: int
    ) -> tuple[Mixture, bool]:
        """Run EM from the experts' shares of each row, until two steps in a row gain under `tolerance`.

        The weights of `start` serve only to find its own shares, if none are given. Returns the mixture, and
        whether it converged within `steps`.
        """
        moments = self._moments(self.expect(start)) if shares is None else _sums(self._products, shares)
        mixture = self._experts(start, moments)
        state = self.expect(mixture)
        stride, small_gains = 1.0, 0
        for step in range(steps):
            checkpoint()
            if step % _UPDATE_EVERY == 0 or stride < 1:
                covariance = np.linalg.inv(self._gate_information(mixture, state))
                if step:
                    mixture = self._with_new_precisions(mixture, state, covariance)
                value = state.log_likelihood + self._log_prior(mixture)
            moments = self._moments(state)
            slope = moments[:, : len(self.design)] - _sums(self.design, state.gating)
            slope -= mixture.prior.gates * mixture.gates
            gates = mixture.gates + (covariance @ slope.ravel()).reshape(slope.shape)
            target = self._experts(mixture, moments)
            while True:
                trial = self._towards(mixture, target, gates, stride)
                trial_state = self.expect(trial)
                gain = trial_state.log_likelihood + self._log_prior(trial) - value
                if gain >= 0:
                    break
                if stride < 1e-3:
                    return mixture, True
                stride = 1.0 if stride > 1 else stride / 4
            mixture, state, value = trial, trial_state, value + gain
            stride = min(stride * 1.6, 10.0)
            small_gains = small_gains + 1 if gain < tolerance else 0
            if small_gains >= 2 and step >= _UPDATE_EVERY:
                return mixture, True
        return mixture, False

    def evidence(self, mixture: Mixture) -> float:
        """Laplace's approximation to the log marginal likelihood, with the curvature of the M step."""
        checkpoint()
        state = self.expect(mixture)
        grams = self._grams(state)
        ridge = self._ridge(mixture)
        occam = np.linalg.slogdet(grams + ridge)[1].sum() - np.linalg.slogdet(ridge)[1].sum()
        occam += np.linalg.slogdet(self._gate_information(mixture, state))[1]
        occam -= len(mixture) * np.log(mixture.prior.gates).sum()
        occam += np.log1p(2 * grams[:, 0, 0] / _INTERCEPT_PRECISION).sum()  # the log scales
        return state.log_likelihood - 0.5 * float(self._prior_distance(mixture) + occam)

    def widened(self, mixture: Mixture) -> Mixture:
        """Scales for new rows: a fit's own errors understate them, most of all in small experts."""
        grams = self._grams(self.expect(mixture))
        spent = np.trace(np.linalg.solve(grams + self._ridge(mixture), grams), axis1=1, axis2=2)
        rows = grams[:, 0, 0] + _SCALE_ROWS
        factor = (rows + spent) / np.maximum(rows - spent, 1.0)
        factor[mixture.log_scales <= 0.5 * np.log(self.floor) + 1e-9] = 1.0
        return replace(mixture, log_scales=mixture.log_scales + 0.5 * np.log(factor))

    @cached_property
    def _products(self) -> Array:
        """Each row's distinct products x_i x_j, of which the first are x itself; then y x, and y^2."""
        rows, columns, _ = _triangle(len(self.design))
        return np.vstack([self.design[rows] * self.design[columns], self.design * self.y, self.y**2])

    def _moments(self, state: Expectation) -> Array:
        """Each expert's sums of `_products`, weighted by its shares."""
        if state.moments is None:
            state.moments = _sums(self._products, state.shares)
        return state.moments

    def _grams(self, state: Expectation) -> Array:
        return self._moments(state)[:, _triangle(len(self.design))[2]]

    def _ridge(self, mixture: Mixture) -> Array:
        """Each expert's prior precision matrix times its variance."""
        return mixture.prior.matrices * np.exp(2 * mixture.log_scales)[:, None, None]

    def _experts(self, mixture: Mixture, moments: Array) -> Mixture:
        """The M step for the weights and then the scales, from each expert's weighted sums of `_products`."""
        rows, _, places = _triangle(len(self.design))
        grams, cross = moments[:, places], moments[:, len(rows) : -1, None]
        weights = np.linalg.solve(grams + self._ridge(mixture), cross)
        squares = moments[:, -1] + ((grams @ weights - 2 * cross) * weights).sum(axis=(1, 2))
        variances = (squares + _SCALE_ROWS * _SCALE_SHARE * self.variance) / (grams[:, 0, 0] + _SCALE_ROWS)
        log_scales = 0.5 * np.log(np.maximum(variances, self.floor))
        return Mixture(weights[..., 0], log_scales, mixture.gates, mixture.precisions, mixture.gate_precision)

    def _gate_information(self, mixture: Mixture, state: Expectation) -> Array:
        """The negative Hessian of the gates' log posterior."""
        count, gating, (rows, _, places) = len(mixture), state.gating, _triangle(len(self.design))
        # Only pairs of experts need the rows, since g (1 - g) is the sum of g's products with the others.
        first, second, _ = _triangle(count - 1)
        pairs = np.empty((len(first), len(self.y)), gating.dtype)
        for k in range(count - 1):
            start = k * (2 * count - k - 1) // 2
            np.multiply(gating[k], gating[k + 1 :], out=pairs[start : start + count - 1 - k])
        sums = np.zeros((count, count, len(rows)))
        sums[first, second + 1] = sums[second + 1, first] = -_sums(self._products[: len(rows)], pairs)
        own = -sums.sum(axis=1)
        own[:, places.diagonal()] += mixture.prior.gates
        sums.reshape(count * count, -1)[:: count + 1] = own
        return sums[:, :, places].transpose(0, 2, 1, 3).reshape(mixture.gates.size, -1)

    def _with_new_precisions(self, mixture: Mixture, state: Expectation, gate_covariance: Array) -> Mixture:
        """MacKay's update: a precision is the number of well-determined slopes over their sum of squares."""
        if len(self.design) == 1:
            return mixture
        ridge = self._ridge(mixture)
        unknown = np.diagonal(np.linalg.solve(self._grams(state) + ridge, ridge), axis1=1, axis2=2)
        known, squares = (1 - unknown[:, 1:]).sum(axis=1), (mixture.weights[:, 1:] ** 2).sum(axis=1)
        gate_unknown = mixture.gate_precision * np.diag(gate_covariance).reshape(mixture.gates.shape)
        gate_known, gate_squares = (1 - gate_unknown[:, 1:]).sum(), (mixture.gates[:, 1:] ** 2).sum()
        return replace(
            mixture,
            precisions=np.clip(known / (squares + 1e-12), 0.05, 10 / self.floor),
            gate_precision=float(np.clip(gate_known / (gate_squares + 1e-12), 0.05, 100)),
        )

    def _prior_distance(self, mixture: Mixture) -> float:
        prior, weights, gates = mixture.prior, mixture.weights, mixture.gates
        return float(np.vdot(prior.weights * weights, weights) + np.vdot(prior.gates * gates, gates))

    def _log_prior(self, mixture: Mixture) -> float:
        least = _SCALE_SHARE * self.variance
        scales = sum(least * math.exp(-2 * s) + 2 * s for s in mixture.log_scales.tolist())
        return -0.5 * (self._prior_distance(mixture) + _SCALE_ROWS * scales)

    def _towards(self, start: Mixture, target: Mixture, gates: Array, stride: float) -> Mixture:
        log_scales = start.log_scales + stride * (target.log_scales - start.log_scales)
        return Mixture(
            start.weights + stride * (target.weights - start.weights),
            np.maximum(log_scales, 0.5 * math.log(self.floor)),
            start.gates + stride * (gates - start.gates),
            start.precisions,
            start.gate_precision,
        )


def expect(mixture: Mixture, y: Array, design: Array) -> Expectation:
    """The E step."""
    return _expect(mixture, np.vstack([design, y]))


def _expect(mixture: Mixture, rows: Array) -> Expectation:
    """`expect` on the design above the response. It takes two softmaxes as one, in bits."""
    count, units = len(mixture), math.sqrt(_BITS / 2) * np.exp(-mixture.log_scales)
    forms = np.zeros((2 * count, len(rows)), rows.dtype)
    forms[:count, :-1], forms[:count, -1] = mixture.weights * units[:, None], -units
    forms[count:, :-1] = _BITS * mixture.gates
    both = (forms @ rows).reshape(2, count, -1)
    shares, gating = both
    np.subtract(gating, np.square(shares, out=shares), out=shares)
    shares -= (_BITS * mixture.log_scales).astype(rows.dtype)[:, None]
    tops = both.max(axis=1)
    both -= tops[:, None]
    # Subnormal numbers would slow every later product. NumPy's maximum is faster with a row than a number.
    np.maximum(both, np.full(rows.shape[1], _LEAST_SHARE_BITS, rows.dtype), out=both)
    totals = np.ones(count, rows.dtype) @ np.exp2(both, out=both)
    inverses = 1 / totals
    both *= inverses[:, None]
    bits = (np.log2(totals[0] * inverses[1]) + tops[0] - tops[1]).sum(dtype=float)
    return Expectation(gating, shares, float(bits / _BITS - rows.shape[1] * LOG_ROOT_TWO_PI))


def errors(mixture: Mixture, y: Array, design: Array) -> Array:
    """Each expert's standardised error in each row."""
    return (y - mixture.weights @ design) * np.exp(-mixture.log_scales)[:, None]


def _sums(values: Array, row_weights: Array) -> Array:
    """``row_weights @ values.T``, in the way that BLAS does fastest."""
    row_weights = row_weights.astype(values.dtype, copy=False)
    if len(row_weights) <= _FEW_ROWS[values.itemsize]:
        return (values @ row_weights[:, :, None])[:, :, 0].astype(float, copy=False)
    return (values @ row_weights.T).T.astype(float, copy=False)


@lru_cache(maxsize=64)
def _triangle(size: int) -> tuple[Array, Array, Array]:
    """The upper triangle's rows and columns, and each entry's place in it."""
    rows, columns = np.triu_indices(size)
    places = np.empty((size, size), dtype=int)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


def splits(regression: Regression, mixture: Mixture) -> Iterator[tuple[Mixture, Array]]:
    """Each start, with its experts' shares of each row."""
    state = regression.expect(mixture)
    for expert, side in _cuts(regression, mixture, state):
        moved = state.shares[expert] * np.where(side, 0.95, 0.05)
        shares = np.vstack([state.shares, moved])
        shares[expert] -= moved
        grown = mixture.taken(np.r_[: len(mixture), expert])
        grown.gates[[expert, -1], 0] -= np.log(2)
        grown.precisions[[expert, -1]] = min(grown.precisions[-1], FIRST_PRECISION)
        yield replace(grown, gate_precision=min(grown.gate_precision, FIRST_PRECISION)), shares
    if (tied := _point_mass(regression, mixture, state)) is not None:
        expert = int(np.argmax(state.shares @ tied))
        grown = mixture.taken(np.r_[: len(mixture), expert])
        grown.gates[-1, 0] += np.log(tied.sum() / state.shares[expert].sum())
        grown.log_scales[-1], grown.precisions[-1] = 0.5 * np.log(regression.floor), 1 / regression.floor
        yield grown, np.vstack([state.shares * ~tied, tied])


def _cuts(regression: Regression, mixture: Mixture, state: Expectation) -> list[tuple[int, Array]]:
    """Experts to split, each with a mask of the rows that go to its twin."""
    z, shares = np.clip(errors(mixture, regression.y, regression.design), -4, 4), state.shares
    mass, square = shares.sum(axis=1) + 1, z * z
    skew = (shares * z * (square - 3)).sum(axis=1) ** 2 / 6
    kurtosis = (shares * (square * (square - 6) + 3)).sum(axis=1) ** 2 / 24
    splittable = (shares * square).sum(axis=1) > 0.5 * mass  # an expert on a point mass has no errors
    worst = int(np.argmax(splittable * (skew + kurtosis) / mass))
    cuts = [(worst, square[worst] > 0.5), (worst, z[worst] > 0)]
    if len(regression.design) > 1:
        parents = np.clip(regression.design[1:], -3, 3)
        trend = ((shares * (square - 1)) @ parents.T) ** 2 + ((shares * z) @ (parents**2).T) ** 2
        expert, parent = np.unravel_index(np.argmax(trend * (splittable / mass)[:, None]), trend.shape)
        cuts.append((int(expert), parents[parent] > shares[expert] @ parents[parent] / mass[expert]))
    return cuts


def _point_mass(regression: Regression, mixture: Mixture, state: Expectation) -> Array | None:
    """The rows of the commonest value that stands out from the rest and has no narrow expert yet."""
    narrow = np.exp(2 * mixture.log_scales) < 2 * regression.floor
    for value in regression.common_values:
        tied = regression.y == value
        if state.shares[narrow][:, tied].sum() < 0.5 * tied.sum():
            return tied
    return None
