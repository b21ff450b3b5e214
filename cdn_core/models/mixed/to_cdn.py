"""A mixed CDN without arrows as a CDN: each copula becomes a factor with normal marginals.

A variable in d factors then has the CDF Phi ** d. Cutpoints make that exact for an ordinal variable. For a
continuous one it is exact only if d is 1 and the variable was normal.
"""

import numpy as np
from scipy import special

from cdn_core.factors.copula import Copula
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.factor import Factor
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.phrases import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.copulas import median_correlations
from cdn_core.models.mixed.districts import degrees
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.matching import ONE_SIGMA, normal_through
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.ordinal import Ordinal

_FARTHEST = 8.0  # the cutpoint that stands for a level of no probability
_NARROWEST = 1e-9


def to_cdn(model: MixedCDN) -> tuple[CDN, list[str]]:
    """The nearest CDN, and what it loses."""
    counts = degrees(copula.variables for copula in model.copulas)
    normals = dict.fromkeys(model.variables, (0.0, 1.0))
    ordinal, reshaped, filled = {}, [], []
    for name, marginal in model.marginals.items():
        power = max(counts[name], 1)
        if name in model.levels:
            exact = special.ndtri_exp(marginal.log_cdf(np.arange(len(model.levels[name]) - 1), {}) / power)
            cutpoints, gaps = exact, _NARROWEST * np.arange(len(exact))
            if not (np.isfinite(exact).all() and (np.diff(exact) > 0).all()):
                cutpoints = np.clip(exact, -_FARTHEST, _FARTHEST) + gaps
                filled.append(name)
            ordinal[name] = Ordinal(model.levels[name], cutpoints)
        elif power == 1 and isinstance(marginal, LinearGaussian):
            normals[name] = marginal.intercept, marginal.scale
        else:
            normals[name] = normal_through(marginal.quantile(np.log(ONE_SIGMA), {}), power)
            reshaped.append(name)
    factors = [_factor(copula, [normals[name] for name in copula.variables]) for copula in model.copulas]
    alone = ((name, normal) for name, normal in normals.items() if not counts[name] and normal != (0, 1))
    factors += [Gaussian([name], mean, [[scale**2]]) for name, (mean, scale) in alone]
    losses = []
    if reshaped:
        losses.append(
            f"The distribution changes: the marginal of {in_words(reshaped)} keeps its median and spread, "
            "but takes its shape from normal factors."
        )
    if filled:
        losses.append(
            f"The distribution changes: the impossible levels of {in_words(filled)} become very rare."
        )
    return CDN(factors, model.variables, ordinal, model.graph.latent), losses


def _factor(copula: UnitCopula, normals: list[tuple[float, float]]) -> Factor:
    if copula.family == "gaussian":
        means, scales = zip(*normals, strict=True)
        return Gaussian(copula.variables, means, median_correlations(copula) * np.outer(scales, scales))
    marginals = [Distribution("norm", (), mean, scale) for mean, scale in normals]
    return Copula(copula.variables, copula.family, copula.theta, marginals)
