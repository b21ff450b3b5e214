"""The Clayton copula: psi(s) = (1 + s) ** (-1 / theta) for theta > 0, with a gamma frailty."""

import numpy as np

from cdn_core.factors.copulas.archimedean import Archimedean
from cdn_core.factors.logs import log_minus_log, log_one_minus_exp, softplus
from cdn_core.types import Array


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
