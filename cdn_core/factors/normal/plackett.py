"""The normal CDF of three to five variables by Plackett's reduction.

One variable's correlations with the others grow from 0 to their values. Along that path the CDF's
derivative by each correlation is a bivariate density times a CDF of two variables fewer, so d variables
cost d - 1 one-dimensional integrals of those. Negative correlations subtract, so the sum of the terms'
sizes is returned too: the caller trusts the result only where it is a fair share of that.
"""

import numpy as np

from cdn_core.factors.normal.cdf import log_cdf, log_cdf2, log_cdf2_anywhere, node_count
from cdn_core.factors.quadrature import gauss_legendre
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_VARIABLES = 5

_BLOCK_VALUES = 1 << 14


def plackett_cdf(h: Array, corr: Array, careful: bool = False) -> tuple[Array, Array]:
    """P(Z <= h) for finite ``h`` of shape (d, n), and the sum of the sizes of its terms.

    ``careful`` doubles the nodes, which extends the reach from probabilities of 1e-7 to 1e-30.
    """
    # The path is singular at 1 / (the pivot's multiple correlation), so that is made as far as can be.
    precision = np.diag(np.linalg.inv(corr))
    pivot = int(precision.argmin())
    others = [i for i in range(len(corr)) if i != pivot]
    if len(others) > 2:
        value, size = plackett_cdf(h[others], corr[np.ix_(others, others)], careful)
    else:
        route = log_cdf2_anywhere if careful else log_cdf2
        rho = np.full(h.shape[1] if careful else 1, corr[others[0], others[1]])
        value = size = np.exp(route(h[others[0]], h[others[1]], rho))
    marginal = np.exp(log_cdf(h[pivot]))
    value, size = value * marginal, size * marginal

    multiple = np.sqrt(np.clip(1 - 1 / precision[pivot], 1e-30, 1 - 1e-15))
    end = np.arctanh(multiple)
    nodes, weights = gauss_legendre(int(node_count(end) + 1) * (2 if careful else 1))
    shares = np.tanh(end * nodes) / multiple
    weights = weights * end / multiple / np.cosh(end * nodes) ** 2
    for partner in others:
        if corr[pivot, partner]:
            order = [pivot, partner, *(i for i in others if i != partner)]
            term, term_size = _path_integral(h[order], corr[np.ix_(order, order)], shares, weights, careful)
            value += corr[pivot, partner] * term
            size += abs(corr[pivot, partner]) * term_size
    return value, size


def _path_integral(h: Array, corr: Array, shares: Array, weights: Array, careful: bool) -> Array:
    """Integrate the derivative by the correlation of variables 0 and 1, as row 0 takes these shares.

    The result has two rows: the integral, and the integral of the sizes of its own terms.
    """
    path = np.repeat(corr[None], shares.size, axis=0)
    path[:, 0, 1:] *= shares[:, None]
    path[:, 1:, 0] *= shares[:, None]
    rho = path[:, 0, 1]
    slopes = np.linalg.solve(path[:, :2, :2], path[:, :2, 2:]).transpose(0, 2, 1)
    cov = path[:, 2:, 2:] - slopes @ path[:, :2, 2:]
    deviations = np.sqrt(np.maximum(np.diagonal(cov, axis1=1, axis2=2), 1e-30))[:, :, None]
    rest = np.clip(cov / deviations / deviations.transpose(0, 2, 1), -1 + 1e-15, 1 - 1e-15)
    identity = np.broadcast_to(np.eye(len(corr) - 2), cov.shape)
    to_limits = (np.concatenate([-slopes, identity], axis=2) / deviations).reshape(-1, len(corr))
    exponents = np.stack([-0.25 / (1 + rho), -0.25 / (1 - rho)], axis=1)
    weights = weights / (2 * np.pi * np.sqrt((1 - rho) * (1 + rho)))

    result = np.empty((2, h.shape[1]))
    step = _BLOCK_VALUES // (shares.size if len(corr) < MAX_VARIABLES else 4)
    for first in range(0, h.shape[1], step):
        checkpoint()
        block = h[:, first : first + step]
        limits = (to_limits @ block).reshape(shares.size, -1, block.shape[1])
        logs = exponents @ np.array([block[0] + block[1], block[0] - block[1]]) ** 2
        if len(corr) == MAX_VARIABLES:
            inner = np.array([plackett_cdf(z, c, careful) for z, c in zip(limits, rest, strict=True)])
            result[:, first : first + step] = weights @ (np.exp(logs) * inner.transpose(1, 0, 2))
            continue
        logs += (
            log_cdf(limits[:, 0]) if len(corr) == 3 else log_cdf2(limits[:, 0], limits[:, 1], rest[:, 0, 1])
        )
        result[:, first : first + step] = weights @ np.exp(logs, out=logs)
    return result
