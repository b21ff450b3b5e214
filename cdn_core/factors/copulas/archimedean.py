"""Archimedean kernels: F = psi(s_1 + ... + s_d), with the coordinate c_i = -log s_i.

psi is the Laplace transform of a positive frailty V, so its derivatives alternate in sign and each
family writes their sizes as sums of positive terms. A partial by k variables is the k-th derivative
times their slopes. Dividing independent exponentials by one draw of V samples the s_i exactly
(the Marshall-Olkin construction).

=======  ====================================================  ===============  ===============
Family   psi(s)                                                theta            Frailty
=======  ====================================================  ===============  ===============
Clayton  (1 + s) ** (-1 / theta)                               above 0          gamma
Gumbel   exp(-s ** (1 / theta))                                at least 1       positive stable
Frank    -log(1 - z) / theta, z = (1 - exp(-theta)) exp(-s)    above 0          logarithmic
=======  ====================================================  ===============  ===============

Frank's k-th derivative has size z A(z) / (theta (1 - z) ** k), with A the Eulerian polynomial of order
k - 1. With a negative theta it has no frailty, and gives a copula for two variables only.
"""

import math
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from cdn_core.factors.kernel import CopulaKernel, Kernel, apply_slopes
from cdn_core.factors.logs import (
    LOG_EPSILON,
    log_add,
    log_minus_log,
    log_one_minus_exp,
    log_subtract,
    scaled,
    softplus,
)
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
        return self.log_closed_partials(c, slopes, ())

    def log_closed_partials(
        self, c: Sequence[Array], slopes: Mapping[int, Array], closed: Sequence[int]
    ) -> Array:
        log_s, axes = reduce(log_add, [-own for own in c]), [i for i in slopes if i not in closed]
        derivatives = np.array(self.log_derivatives(log_s, range(len(closed), len(slopes) + 1)))
        for i in closed:
            derivatives += slopes[i] - c[i]
        table = derivatives[np.bitwise_count(np.arange(1 << len(axes)))]
        return apply_slopes(table.reshape((2,) * len(axes) + log_s.shape), [slopes[i] - c[i] for i in axes])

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


class ClaytonKernel(Archimedean):
    """Dependence in the lower tail. With theta = 1 its coordinates are those of a sigmoid factor."""

    def coordinate(self, log_u: Array, log_v: Array) -> Array:
        return self.theta * log_u - log_one_minus_exp(np.log(self.theta) + log_minus_log(log_u, log_v))

    def log_slope(self, log_u: Array, log_v: Array, c: Array) -> Array:
        return np.log(self.theta) - log_u + softplus(c)

    def log_derivatives(self, log_s: Array, orders: range) -> list[Array]:
        power, log_base = 1 / self.theta, softplus(log_s)
        return [sum(np.log(power + j) for j in range(k)) - (power + k) * log_base for k in orders]

    def log_reach(self, log_s: Array, order: int) -> Array:
        return softplus(log_s) - np.log(1 / self.theta + order)

    def log_frailty(self, n: int, rng: np.random.Generator) -> Array:
        # A gamma draw of small shape underflows; Gamma(a) = Gamma(a + 1) U ** (1 / a) does not, in logs.
        return np.log(rng.standard_gamma(1 / self.theta + 1, n)) - self.theta * rng.standard_exponential(n)


class GumbelKernel(Archimedean):
    """Dependence in the upper tail."""

    def coordinate(self, log_u: Array, log_v: Array) -> Array:
        return -self.theta * log_minus_log(log_u, log_v)

    def log_slope(self, log_u: Array, log_v: Array, c: Array) -> Array:
        return np.log(self.theta) - log_u + c / self.theta

    def log_derivatives(self, log_s: Array, orders: range) -> list[Array]:
        # The k-th derivative has size psi(s) sum_j a[j] s ** (j alpha - k), with every a[j] >= 0.
        alpha, gap = 1 / self.theta, (self.theta - 1) / self.theta
        log_psi = -np.exp(alpha * log_s)
        derivatives, a = [log_psi] if 0 in orders else [], {0: 1.0}
        for k in range(1, orders.stop):
            a = {j: alpha * a.get(j - 1, 0) + (k - 1 - j + j * gap) * a.get(j, 0) for j in range(1, k + 1)}
            if k in orders:
                terms = (np.log(a[j]) - (k - j + j * gap) * log_s for j in a)
                derivatives.append(log_psi + reduce(log_add, terms))
        return derivatives

    def log_reach(self, log_s: Array, order: int) -> Array:
        return log_s - log_add(np.log(order), log_s / self.theta - np.log(self.theta))

    def log_drop(self, log_s: Array, log_end: Array) -> Array:
        start, end = log_s / self.theta, log_end / self.theta
        return log_one_minus_exp(log_subtract(end, start)) - np.exp(start)

    def log_frailty(self, n: int, rng: np.random.Generator) -> Array:
        # Kanter's representation of the stable law.
        angle, alpha = np.pi * (1 - rng.random(n)), 1 / self.theta
        ratio = np.sin((self.theta - 1) * alpha * angle) / rng.standard_exponential(n)
        return (
            np.log(np.sin(alpha * angle))
            - self.theta * np.log(np.sin(angle))
            + (self.theta - 1) * np.log(ratio)
        )


class IndependenceKernel(GumbelKernel):
    """psi(s) = exp(-s): theta = 1 here, and the limit theta = 0 of the Clayton and Frank families."""

    def log_derivatives(self, log_s: Array, orders: range) -> list[Array]:
        return [-np.exp(log_s)] * len(orders)

    def log_reach(self, log_s: Array, order: int) -> Array:
        return np.zeros_like(log_s)

    def log_frailty(self, n: int, rng: np.random.Generator) -> Array:
        return np.zeros(n)


def gumbel_kernel(theta: float) -> GumbelKernel:
    """The kernel for any theta >= 1."""
    return IndependenceKernel() if theta == 1 else GumbelKernel(theta)


@cache
def _eulerian(order: int) -> tuple[int, ...]:
    """The coefficients of the Eulerian polynomial."""
    if order <= 1:
        return (1,)
    last = (0, *_eulerian(order - 1), 0)
    return tuple((order - j) * last[j] + (j + 1) * last[j + 1] for j in range(order))


def _log_rise(theta: Array, log_u: Array | float) -> Array:
    """log(1 - exp(-|theta| u))."""
    return log_one_minus_exp(np.log(np.abs(theta)) + log_u)


class FrankKernel(Archimedean):
    """Positive dependence that is alike in both tails."""

    def coordinate(self, log_u: Array, log_v: Array) -> Array:
        whole = _log_rise(self.theta, 0.0)
        rest = _log_rise(self.theta, log_v) - whole - self.theta * np.exp(log_u)
        return -log_minus_log(_log_rise(self.theta, log_u) - whole, rest)

    def log_slope(self, log_u: Array, log_v: Array, c: Array) -> Array:
        return np.log(self.theta) - _log_rise(self.theta, log_u) - self.theta * np.exp(log_u) + c

    def log_derivatives(self, log_s: Array, orders: range) -> list[Array]:
        s, log_theta = np.exp(log_s), np.log(self.theta)
        log_z = _log_rise(self.theta, 0.0) - s
        log_rest = log_add(log_one_minus_exp(log_s), -self.theta - s)  # 1 - z, by positive terms
        derivatives = [np.minimum(log_minus_log(log_rest, log_z) - log_theta, 0.0)] if 0 in orders else []
        for k in range(max(orders.start, 1), orders.stop):
            polynomial = np.log(polyval(np.exp(log_z), np.array(_eulerian(k - 1), float))) if k > 2 else 0.0
            derivatives.append(log_z - k * log_rest + (polynomial - log_theta))
        return derivatives

    def log_reach(self, log_s: Array, order: int) -> Array:
        return np.minimum(log_add(log_s, -self.theta), 0.0) - np.log(order)

    def log_frailty(self, n: int, rng: np.random.Generator) -> Array:
        # V is geometric given a uniform U, with failure probability 1 - exp(-theta U).
        exponent = self.theta * (1 - rng.random(n))
        log_rate = log_minus_log(log_one_minus_exp(np.log(exponent)), -exponent)
        log_wait = np.log(rng.standard_exponential(n)) - log_rate
        return np.where(log_wait > -LOG_EPSILON, log_wait, np.log1p(np.floor(np.exp(log_wait))))


class NegativeFrankKernel(Archimedean):
    """Negative dependence between two variables: theta and z are negative."""

    def coordinate(self, log_u: Array, log_v: Array) -> Array:
        whole = _log_rise(self.theta, 0.0)
        share = _log_rise(self.theta, log_u) - whole + self.theta * np.exp(log_v)
        return -log_minus_log(share, _log_rise(self.theta, log_v) - whole)

    def log_slope(self, log_u: Array, log_v: Array, c: Array) -> Array:
        return np.log(-self.theta) - _log_rise(self.theta, log_u) + c

    def _log_size_of_z(self, log_s: Array) -> Array:
        return _log_rise(self.theta, 0.0) - self.theta - np.exp(log_s)

    def log_derivatives(self, log_s: Array, orders: range) -> list[Array]:
        log_z, log_theta = self._log_size_of_z(log_s), np.log(-self.theta)
        log_rest = softplus(log_z)
        log_psi = np.minimum(_log_softplus(log_z) - log_theta, 0.0)
        return [log_z - k * log_rest - log_theta if k else log_psi for k in orders]

    def log_reach(self, log_s: Array, order: int) -> Array:
        return np.zeros_like(log_s)

    def log_frailty(self, n: int, rng: np.random.Generator) -> Array:
        raise NotImplementedError("With a negative theta psi is not a Laplace transform.")

    def sample(self, arity: int, n: int, rng: np.random.Generator) -> Array:
        # Invert P(S2 > s2 | s1) = psi'(s1 + s2) / psi'(s1).
        u = 1 - rng.random(n)
        first = self.coordinate(np.log(u), np.log1p(-u))
        second = -np.log(softplus(rng.logistic(size=n) + softplus(self._log_size_of_z(-first))))
        return np.array([first, second])[:arity]

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        """The closed form: psi is nearly linear for a large |theta|, so its differences would cancel."""
        if len(low) == 1 or len(wrt) == 2:
            return super().log_box(low, high, wrt)
        log_z = self._log_size_of_z(log_add(-high[0], -high[1]))
        log_steps = log_subtract(-low, -high)
        steps, log_rises = np.exp(log_steps), log_one_minus_exp(log_steps)
        if wrt:
            [i] = wrt
            mass = log_z + log_rises[1 - i] - softplus(log_z) - softplus(log_z - steps[1 - i]) - high[i]
        else:
            ratio = log_z + log_rises.sum(axis=0) - softplus(log_z - steps).sum(axis=0)
            mass = _log_softplus(ratio)
        return mass - np.log(-self.theta)


def _log_softplus(a: Array) -> Array:
    """log(log(1 + exp(a)))."""
    return np.where(a < LOG_EPSILON, a, np.log(softplus(a)))
