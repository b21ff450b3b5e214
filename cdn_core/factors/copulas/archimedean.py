"""Archimedean kernels: F = psi(s_1 + ... + s_d), with the coordinate c_i = -log s_i.

psi is the Laplace transform of a positive frailty V, so its derivatives alternate in sign and each
family writes their sizes as sums of positive terms. A partial by k variables is the k-th derivative
times their slopes. Dividing independent exponentials by one draw of V samples the s_i exactly
(the Marshall-Olkin construction).
"""

import math
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from cdn_core.factors.kernel import CopulaKernel, Kernel, apply_slopes
from cdn_core.factors.logs import log_add, log_subtract, scaled
from cdn_core.factors.quadrature import gauss_legendre
from cdn_core.types import Array

_NODES = gauss_legendre(11)[0]
_EVEN_POWERS = np.arange(0, _NODES.size, 2)
_FACTORIALS = np.array([math.factorial(power) for power in _EVEN_POWERS], dtype=float)
_MOMENTS_TO_WEIGHTS = np.linalg.inv(np.vander(2 * _NODES - 1, increasing=True))[_EVEN_POWERS]
_MAX_BOXES = 1 << 13


@dataclass(frozen=True, eq=False)
class Archimedean(CopulaKernel):
    """The part that the families share; each supplies its generator psi."""

    theta: Any = 1.0

    @abstractmethod
    def log_derivatives(self, log_s: Array, orders: range) -> list[Array]:
        """The log of the size of each of these derivatives of psi."""

    @abstractmethod
    def log_reach(self, log_s: Array, order: int) -> Array:
        """The log of a distance from s over which that derivative changes by a modest factor."""

    @abstractmethod
    def log_frailty(self, n: int, rng: np.random.Generator) -> Array:
        """The logs of ``n`` draws of V."""

    def log_drop(self, log_s: Array, log_end: Array) -> Array:
        """log(psi(s) - psi(end))."""
        return log_subtract(self.log_uniform(-log_s), self.log_uniform(-log_end))

    @property
    def stack_key(self) -> Hashable:
        return type(self)

    def stacked(self, kernels: Sequence[Any], theta: Array) -> Kernel:
        return replace(self, theta=theta)

    def log_uniform(self, c: Array) -> Array:
        return self.log_derivatives(-c, range(1))[0]

    def sample(self, arity: int, n: int, rng: np.random.Generator) -> Array:
        return self.log_frailty(n, rng) - np.log(rng.standard_exponential((arity, n)))

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        log_s = reduce(log_add, [-own for own in c])
        derivatives = np.array(self.log_derivatives(log_s, range(len(slopes) + 1)))
        table = derivatives[np.bitwise_count(np.arange(1 << len(slopes)))]
        table = table.reshape((2,) * len(slopes) + log_s.shape)
        return apply_slopes(table, [slope - c[i] for i, slope in slopes.items()])

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        spanned = (low > -np.inf).any(axis=1)
        log_steps = -np.sort(-log_subtract(-low[spanned], -high[spanned]), axis=0)
        difference = self._log_difference(reduce(log_add, -high), log_steps, len(wrt))
        return difference - high[list(wrt)].sum(axis=0)

    def _log_difference(self, log_s: Array, log_steps: Array, order: int) -> Array:
        """The size of a derivative of psi, differenced from s once by each step; the longest is first.

        Steps that are short together are integrated. Otherwise the longest is long enough to subtract.
        """
        if not len(log_steps):
            return self.log_derivatives(log_s, range(order, order + 1))[0]
        if log_s.size > _MAX_BOXES:
            halves = zip(np.array_split(log_s, 2), np.array_split(log_steps, 2, axis=1), strict=True)
            return np.concatenate([self._log_difference(*half, order) for half in halves])
        result = np.empty(log_s.size)
        log_span = reduce(log_add, log_steps)
        short = log_span < self.log_reach(log_s, order + len(log_steps)) + math.log(0.5)
        if short.any():
            result[short] = self._log_integral(log_s[short], log_steps[:, short], log_span[short], order)
        if not short.all():
            log_s, log_steps = log_s[~short], log_steps[:, ~short]
            log_end = log_add(log_s, log_steps[0])
            if order == 0 and len(log_steps) == 1:
                result[~short] = self.log_drop(log_s, log_end)
            else:
                both = self._log_difference(
                    np.concatenate([log_s, log_end]), np.tile(log_steps[1:], 2), order
                )
                result[~short] = log_subtract(*np.fmax(both, -np.inf).reshape(2, -1))
        return result

    def _log_integral(self, log_s: Array, log_steps: Array, log_span: Array, order: int) -> Array:
        """A k-fold difference is the steps' product times the mean k-th derivative at s + sum(U_i step_i)."""
        # The even moments of that sum of uniforms, from the product of their series sinh(y) / y.
        series = np.zeros((_EVEN_POWERS.size, log_s.size))
        series[0] = 1.0
        for share in np.exp(log_steps - log_span):
            own = share ** _EVEN_POWERS[:, None] / (_FACTORIALS * (_EVEN_POWERS + 1))[:, None]
            series = np.array([(series[: j + 1] * own[j::-1]).sum(axis=0) for j in range(len(series))])
        weights = (series.T * _FACTORIALS) @ _MOMENTS_TO_WEIGHTS

        order += len(log_steps)
        nodes = log_add(log_s[:, None], log_span[:, None] + np.log(_NODES))
        peak, values = scaled(self.log_derivatives(nodes, range(order, order + 1))[0])
        return peak + np.log((values * weights).sum(axis=1)) + log_steps.sum(axis=0)
