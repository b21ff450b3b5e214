"""Table entries of factors, the slow and obvious way.

Closed-form CDFs are written in mpmath and differenced at as many digits as the cancellation needs; a
derivative is a difference over a tiny step. Gaussian entries are integrated one variable at a time.

An entry is described by one item for each variable: ("=", x), ("<=", x) or ("in", low, high).
"""

import math
from itertools import product

import mpmath as mp
import numpy as np
from scipy import special, stats

from cdn_core.factors.copula import Copula
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.unit_copula import UnitCopula


def _student(y, df):
    if df == 2:
        return (1 + y / mp.sqrt(2 + y * y)) / 2
    tail = mp.betainc(mp.mpf(df) / 2, 0.5, 0, df / (df + y * y), regularized=True) / 2
    return tail if y < 0 else 1 - tail


STANDARD_CDFS = {
    "norm": mp.ncdf,
    "logistic": lambda y: 1 / (1 + mp.exp(-y)),
    "t": _student,
    "cauchy": lambda y: mp.atan(y) / mp.pi + 0.5,
    "laplace": lambda y: mp.exp(y) / 2 if y < 0 else 1 - mp.exp(-y) / 2,
    "gumbel_r": lambda y: mp.exp(-mp.exp(-y)),
    "expon": lambda y: -mp.expm1(-max(y, 0)),
    "uniform": lambda y: min(max(y, 0), 1),
    "lognorm": lambda y, s: mp.ncdf(mp.log(y) / s) if y > 0 else 0,
    "gamma": lambda y, a: mp.gammainc(a, 0, max(y, 0), regularized=True),
    "beta": lambda y, a, b: mp.betainc(a, b, 0, min(max(y, 0), 1), regularized=True),
}


def marginal_cdf(marginal, x):
    if x == mp.inf:
        return mp.mpf(1)
    return mp.mpf(STANDARD_CDFS[marginal.name]((x - marginal.loc) / marginal.scale, *marginal.shapes))


def copula_cdf(family, theta, us):
    theta = mp.mpf(theta)
    if min(us) == 0 or theta == 0:
        return mp.fprod(us)
    if family == "gumbel":
        return mp.exp(-(mp.fsum((-mp.log(u)) ** theta for u in us) ** (1 / theta)))
    if family == "clayton":
        return (mp.fsum(u**-theta - 1 for u in us) + 1) ** (-1 / theta)
    return -mp.log1p(mp.fprod(mp.expm1(-theta * u) for u in us) / mp.expm1(-theta) ** (len(us) - 1)) / theta


def cdf(factor, xs):
    """The CDF of a factor that has a closed form, at mpmath's current precision."""
    if min(xs) == -mp.inf:
        return mp.mpf(0)
    if isinstance(factor, Sigmoid):
        terms = zip(xs, factor.weights, factor.loc, strict=True)
        return 1 / (1 + mp.fsum(mp.exp(-w * (x - loc)) for x, w, loc in terms))
    if isinstance(factor, Gumbel):
        total = mp.fsum(mp.exp(-(x - factor.loc) / factor.scale / factor.eta) for x in xs)
        return mp.exp(-(total**factor.eta))
    if isinstance(factor, UnitCopula):
        return copula_cdf(factor.family, factor.theta, [mp.exp(min(x, 0)) for x in xs])
    assert isinstance(factor, Copula)
    return copula_cdf(factor.family, factor.theta, list(map(marginal_cdf, factor.marginals, xs)))


def log_entry(factor, items, log_size=0.0):
    """The log entry; ``log_size`` is roughly what it will be, and only sets the working precision."""
    extra = abs(factor.theta) if getattr(factor, "family", "") == "frank" else 0
    tiny = sum(-math.log10(abs(x)) for _, *xs in items for x in xs if 0 < abs(x) < 1)
    with mp.workdps(int(50 + 30 * len(items) + tiny + (abs(log_size) + extra) / 2)):
        corners = []
        for kind, *ends in items:
            x = mp.mpf(ends[-1])
            if kind == "=":
                step = (abs(x) or 1) * mp.mpf(10) ** -22
                corners.append([(x + step, 1 / (2 * step)), (x - step, -1 / (2 * step))])
            else:
                corners.append([(x, 1), (mp.mpf(ends[0]), -1)] if kind == "in" else [(x, 1)])
        total = mp.fsum(
            mp.fprod(weight for _, weight in corner) * cdf(factor, [x for x, _ in corner])
            for corner in product(*corners)
        )
        return float(mp.log(total)) if total > 0 else -math.inf


def log_normal_pair(h, k, rho):
    """log P(X <= h, Y <= k) by mpmath's quadrature, cut finely around the integrand's peak and edge."""
    with mp.workdps(25):
        deviation = mp.sqrt(1 - mp.mpf(rho) ** 2)
        grid = h - np.concatenate([[0], np.logspace(-9, 3, 20000)])
        logs = stats.norm.logpdf(grid) + special.log_ndtr((k - rho * grid) / float(deviation))
        kept = grid[np.convolve(logs > logs.max() - 50, [1, 1, 1], "same") > 0]
        edge = [k / rho + j * float(deviation) for j in (-8, -2, 0, 2, 8)] if rho else []
        cuts = sorted({*np.linspace(kept[-1], kept[0], 9), *(x for x in edge if kept[-1] < x < kept[0])})
        scale = mp.exp(-logs.max())
        integral = mp.quad(lambda x: scale * mp.npdf(x) * mp.ncdf((k - rho * x) / deviation), cuts)
        return float(mp.log(integral / scale))


def _log_normal_interval(low, high):
    low, high = np.minimum(low, -high), np.minimum(high, -low)
    top = special.log_ndtr(high)
    return top + np.log(-np.expm1(special.log_ndtr(low) - top))


def _log_normal_box(low, high, cov, panels):
    """Integrate out the first variable on a dense rule, over the range found by zooming in on its peak."""
    deviation = math.sqrt(cov[0, 0])
    if len(cov) == 1:
        return _log_normal_interval(low[0] / deviation, high[0] / deviation)
    slopes = cov[1:, 0] / cov[0, 0]

    def integrand(x):
        shift = np.multiply.outer(slopes, x)
        inner = low[1:, ..., None] - shift, high[1:, ..., None] - shift
        rest = cov[1:, 1:] - np.outer(slopes, cov[0, 1:])
        density = -((x / deviation) ** 2) / 2 - math.log(deviation * math.sqrt(2 * math.pi))
        return np.fmax(density + _log_normal_box(*inner, rest, panels), -np.inf)

    start = np.maximum(low[0], np.minimum(high[0], 0) - 300 * deviation)[..., None]
    end = np.minimum(high[0], np.maximum(low[0], 0) + 300 * deviation)[..., None]
    for _ in range(5):
        grid = start + (end - start) * np.linspace(0, 1, 33)
        logs = integrand(grid)
        kept, step = logs >= logs.max(axis=-1, keepdims=True) - 40, (end - start) / 32
        start = np.maximum(start, np.where(kept, grid, np.inf).min(axis=-1, keepdims=True) - step)
        end = np.minimum(end, np.where(kept, grid, -np.inf).max(axis=-1, keepdims=True) + step)
    nodes, weights = np.polynomial.legendre.leggauss(16)
    shares = (np.arange(panels)[:, None] + (nodes + 1) / 2).ravel() / panels
    logs = integrand(start + (end - start) * shares)
    return special.logsumexp(logs + np.log(np.tile(weights, panels) * (end - start) / 2 / panels), axis=-1)


def log_normal_entry(mean, cov, items, panels=40):
    """The log entry of a Gaussian factor, of whose variables at most three are not differentiated."""
    cov = np.array(cov)
    fixed = [i for i, item in enumerate(items) if item[0] == "="]
    free = [i for i in range(len(items)) if i not in fixed]
    high = np.array([item[-1] for item in items]) - mean
    low = np.array([item[1] if item[0] == "in" else -np.inf for item in items]) - mean
    own = cov[np.ix_(fixed, fixed)]
    density = -(high[fixed] @ np.linalg.solve(own, high[fixed]) + np.linalg.slogdet(2 * np.pi * own)[1]) / 2
    if not free:
        return density
    slopes = np.linalg.solve(own, cov[np.ix_(fixed, free)]).T
    shift, rest = slopes @ high[fixed], cov[np.ix_(free, free)] - slopes @ cov[np.ix_(fixed, free)]
    with np.errstate(all="ignore"):
        return density + float(_log_normal_box(low[free] - shift, high[free] - shift, rest, panels))


def log_one_factor_box(loadings, low, high):
    """log P(low < Z <= high) where Z_i and Z_j have the correlation loadings[i] * loadings[j]."""
    cause, step = np.linspace(-60, 60, 24001, retstep=True)
    shift, deviation = np.outer(cause, loadings), np.sqrt(1 - np.square(loadings))
    with np.errstate(all="ignore"):
        terms = _log_normal_interval((low - shift) / deviation, (high - shift) / deviation)
    return special.logsumexp(stats.norm.logpdf(cause) + np.fmax(terms, -np.inf).sum(axis=1)) + math.log(step)
