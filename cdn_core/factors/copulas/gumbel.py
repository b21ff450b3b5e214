"""The Gumbel copula: psi(s) = exp(-s ** (1 / theta)) for theta >= 1, with a positive stable frailty."""

from functools import reduce

import numpy as np

from cdn_core.factors.copulas.archimedean import Archimedean
from cdn_core.factors.logs import log_add, log_minus_log, log_one_minus_exp, log_subtract
from cdn_core.types import Array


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
