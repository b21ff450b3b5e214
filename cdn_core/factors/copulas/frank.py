"""The Frank copula: psi(s) = -log(1 - z) / theta, where z = (1 - exp(-theta)) exp(-s).

For k >= 1 the k-th derivative has size z A(z) / (theta (1 - z) ** k), with A the Eulerian polynomial
of order k - 1. The frailty is logarithmic. A negative theta gives a copula for two variables only.
"""

from functools import cache

import numpy as np
from numpy.polynomial.polynomial import polyval

from cdn_core.factors.copulas.archimedean import Archimedean
from cdn_core.factors.logs import (
    LOG_EPSILON,
    log_add,
    log_minus_log,
    log_one_minus_exp,
    log_subtract,
    softplus,
)
from cdn_core.types import Array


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
