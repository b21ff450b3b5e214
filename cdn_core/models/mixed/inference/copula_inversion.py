"""Draws from a copula as a smooth function of uniform numbers, which lets a Sobol net spread them evenly.

Each variable's CDF given those before it is inverted (Rosenblatt, 1952), where that has a closed form.
"""

import numpy as np
from scipy import special

from cdn_core.factors.logs import log_add, softplus
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.types import Array

_LEAST_THETA = 1e-3  # nearer to independence, the closed forms lose their digits


def invertible(copula: UnitCopula) -> bool:
    """Whether `inverted` serves."""
    if copula.family == "gaussian":
        return True
    if len(copula.variables) != 2 or copula.family == "gumbel":
        return False
    return bool((np.abs(copula.theta) if copula.family == "frank" else np.min(copula.theta)) > _LEAST_THETA)


def inverted(copula: UnitCopula, uniform: Array) -> Array:
    """The log u (variables, n) that independent ``uniform`` numbers of that shape stand for."""
    theta = np.asarray(copula.theta)
    if copula.family == "gaussian":
        root = np.linalg.cholesky(np.where(np.eye(len(uniform), dtype=bool), 1.0, theta))
        return special.log_ndtr(root @ special.ndtri(uniform))
    u, w = uniform
    log_u, log_w = np.log(uniform)
    if copula.family == "clayton":
        log_v = -softplus(np.log(np.expm1(-theta / (1 + theta) * log_w)) - theta * log_u) / theta
    else:
        rest = np.log1p(-w) - theta * u
        log_v = np.log(
            np.clip((log_add(log_w, rest) - log_add(log_w - theta, rest)) / theta, 1e-17, 1 - 1e-16)
        )
    return np.array([log_u, log_v])
