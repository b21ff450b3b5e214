"""The kernel of Gaussian factors and Gaussian copulas: a standard normal vector.

A partial by some variables is their density times the conditional CDF of the rest (thesis, eq. 5.13).
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cdn_core.factors.kernel import CopulaKernel, Kernel, PlainPartials
from cdn_core.factors.normal.box import has_common_cause, log_box
from cdn_core.factors.normal.cdf import (
    LOG_ROOT_TWO_PI,
    MAX_PLACKETT,
    SharedNodes,
    log_cdf,
    log_cdf2,
    log_density,
    quantile,
)
from cdn_core.factors.normal.correlation import given_one
from cdn_core.factors.normal.pair_table import PairTables
from cdn_core.types import Array

_QUADRATURE_ERROR = 1e-8
_QUADRATURE_WORK, _SAMPLED_WORK = 3e3, 1e5  # for each variable of a CDF


def normal_kernel(corr: Array) -> "NormalKernel":
    """The kernel with this correlation matrix."""
    return _PairKernel(corr, float(corr[0, 1])) if len(corr) == 2 else NormalKernel(corr)


@dataclass(frozen=True, eq=False)
class NormalKernel(CopulaKernel):
    """Standard normal coordinates with the correlation matrix ``corr``."""

    corr: Array

    @cached_property
    def accuracy(self) -> float:
        if len(self.corr) <= 2:
            return 0.0
        if len(self.corr) == 3 or has_common_cause(self.corr):
            return _QUADRATURE_ERROR
        # An empirical bound: the quasi-random route loses accuracy as the matrix nears a singular one.
        return max(1e-3, 3e-4 / max(float(np.linalg.eigvalsh(self.corr)[0]), 1e-16) ** 0.5)

    def accuracy_given(self, closed: int) -> float:
        rest = len(self.corr) - closed
        return 0.0 if rest <= 2 else _QUADRATURE_ERROR if rest == 3 else self.accuracy

    def work_given(self, count: int) -> float:
        rest = len(self.corr) - count
        if rest <= 3:
            return 0.0
        sampled = rest > MAX_PLACKETT and self.accuracy > _QUADRATURE_ERROR
        return rest * (_SAMPLED_WORK if sampled else _QUADRATURE_WORK)

    @property
    def least_share(self) -> float:
        if self.accuracy <= _QUADRATURE_ERROR:
            return 1e-3
        return 1e-2 if len(self.corr) <= MAX_PLACKETT else 0.5

    @property
    def stack_key(self) -> Hashable:
        return self.corr.tobytes()

    def marginal(self, kept: tuple[int, ...]) -> Kernel:
        return normal_kernel(self.corr.take(kept, axis=0).take(kept, axis=1))

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        if len(c) == 1:
            below = log_cdf(c[0])
            return np.array([below, log_density(c[0]) + slopes[0]]) if slopes else below
        if not slopes:
            high = np.array(np.broadcast_arrays(*c))
            flat = high.reshape(len(c), -1)
            return log_box(np.full_like(flat, -np.inf), flat, self.corr).reshape(high.shape[1:])
        i, *later = slopes
        derivative = self.log_closed_partials(c, slopes, (i,))
        return np.array([self.log_partials(c, {j: slopes[j] for j in later}), derivative])

    def log_closed_partials(
        self, c: Sequence[Array], slopes: Mapping[int, Array], closed: Sequence[int]
    ) -> Array:
        if not closed:
            return self.log_partials(c, slopes)
        i = min(closed, key=lambda j: c[j].size)  # constants first, so that few steps span a grid
        density = _log_density(c[i], slopes[i])
        if len(c) == 1:
            return density
        shifts, deviations, rest = self._given(i)
        others = [j for j in range(len(c)) if j != i]
        given = [(c[j] - shift * c[i]) / sd for j, shift, sd in zip(others, shifts, deviations, strict=True)]
        given_slopes = {n: slopes[j] - np.log(deviations[n]) for n, j in enumerate(others) if j in slopes}
        still = [n for n, j in enumerate(others) if j in closed]
        return rest.log_closed_partials(given, given_slopes, still) + density

    def _given(self, i: int) -> tuple[Any, Any, "NormalKernel"]:
        """Given coordinate ``i``, the others' regression slopes, deviations and kernel."""
        shifts, deviations, rest = given_one(self.corr, i)
        return shifts, deviations, normal_kernel(rest)

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        ends, corr, density = np.array([low, high]), self.corr, np.zeros(low.shape[1])
        for i in reversed(wrt):
            shifts, deviations, corr = given_one(corr, i)
            density += log_density(ends[1, i]) - np.log(deviations[[j for j in wrt if j < i]]).sum()
            ends = (np.delete(ends, i, axis=1) - shifts[:, None] * ends[1, i]) / deviations[:, None]
        return density + log_box(ends[0], ends[1], corr)

    def sample(self, arity: int, n: int, rng: np.random.Generator) -> Array:
        return np.linalg.cholesky(self.corr) @ rng.standard_normal((arity, n))

    def coordinate(self, log_u: Array, log_v: Array) -> Array:
        return quantile(log_u, log_v)

    def log_slope(self, log_u: Array, log_v: Array, c: Array) -> Array:
        return -log_density(c)

    def log_uniform(self, c: Array) -> Array:
        return log_cdf(c)


def _log_density(z: Array, slope: Any) -> Array:
    """The normal's log density, by the chain rule."""
    density = np.square(z)
    density *= -0.5
    density += slope - LOG_ROOT_TWO_PI
    return density


_SINGLE = NormalKernel(np.ones((1, 1)))


@dataclass(frozen=True, eq=False)
class _PairKernel(NormalKernel):
    """Two coordinates, with correlation ``theta``. Most of the time of most queries is spent here."""

    theta: Any = 0.0

    plain = True

    @property
    def stack_key(self) -> Hashable:
        return _PairKernel

    def stacked(self, kernels: Sequence[Any], theta: Array) -> Kernel:
        return _PairKernel(self.corr, theta)

    @cached_property
    def _nodes(self) -> SharedNodes:
        return SharedNodes.of(self.theta)

    @cached_property
    def _deviation(self) -> Array:
        """That of either coordinate given the other."""
        return np.sqrt((1 - self.theta) * (1 + self.theta))

    @cached_property
    def _precision(self) -> Array:
        return 1 / self._deviation

    @cached_property
    def _log_deviation(self) -> Array:
        return np.log(self._deviation)

    def _given(self, i: int) -> tuple[Any, Any, NormalKernel]:
        return [self.theta], [self._deviation], _SINGLE

    def plain_partials(self, slopes: Sequence[Array], closed: int) -> PlainPartials:
        return PairTables(self._nodes, self._precision, slopes, closed > 0)

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        below = log_cdf2(c[0], c[1], self._nodes)
        if not slopes:
            return below
        table = np.empty((1 << len(slopes), *below.shape))
        table[0] = below
        for row, i in enumerate(reversed(list(slopes)), start=1):
            density = _log_density(c[i], slopes[i])
            other = c[1 - i] - self.theta * c[i]
            other *= self._precision
            np.add(log_cdf(other), density, out=table[row])
        if len(slopes) == 2:
            np.add(_log_density(other, slopes[1] - self._log_deviation), density, out=table[3])
        return table.reshape((2,) * len(slopes) + below.shape)
