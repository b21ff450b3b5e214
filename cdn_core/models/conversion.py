"""Switch a model between the three kinds of graph, or marginalise its latent variables, and say what is lost.

A CDN and a mixed CDN on a bidirected graph are both products of copulas. A mixed CDN's marginals are chosen
freely and shared evenly among a variable's d copulas, as F ** (1 / d), while each factor of a CDN brings
its own. So a conversion is exact when the one can express the other's marginals.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from cdn_core.editing.kind_conversion import from_cdn, to_cdn
from cdn_core.editing.restructuring import projected, without_arrows
from cdn_core.errors import ModelError
from cdn_core.factors.factor import Family
from cdn_core.graphs.names import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import typical_sample
from cdn_core.models.mixed.mixed_cdn import MixedCDN

Kind: TypeAlias = Literal["cdn", "bidirected", "admg"]


@dataclass(frozen=True)
class Conversion:
    """The new model, and what it has lost in plain sentences. No losses means the same distribution."""

    model: CDN | MixedCDN
    losses: tuple[str, ...] = ()


def convert(model: CDN | MixedCDN, kind: Kind) -> Conversion:
    """The nearest model of this kind. Arrows, where they cannot stay, become bidirected edges.

    Examples
    --------
    >>> from cdn_core.factors.gaussian import Gaussian
    >>> convert(CDN([Gaussian(["X", "Y"], cov=[[1, 0.5], [0.5, 1]])]), "bidirected").losses
    ()
    """
    if kind not in ("cdn", "bidirected", "admg"):
        raise ModelError(f'The kind of model must be "cdn", "bidirected" or "admg", got {kind!r}.')
    if isinstance(model, CDN):
        return Conversion(model) if kind == "cdn" else _conversion(*from_cdn(model))
    mixed, losses = without_arrows(model) if kind != "admg" and model.graph.directed else (model, [])
    if kind != "cdn":
        return _conversion(mixed, losses)
    network, more = to_cdn(mixed)
    return _conversion(network, [*losses, *more])


def marginalised(model: CDN | MixedCDN) -> Conversion:
    """The model of the variables that are not marked latent, on the latent projection of its graph.

    It is exact for a CDN. A mixed model keeps its joint where its families can hold it, and else is fitted.
    """
    if not model.graph.latent:
        return Conversion(model)
    if isinstance(model, MixedCDN):
        return _conversion(*projected(model))
    kept, factors = model.graph.subgraph(model.graph.observed), {}
    for name, scope in kept.factors.items():
        factor = model.factors[name]
        if scope != tuple(factor.variables):
            if not isinstance(factor, Family):
                raise ModelError(
                    f"The factor {name} is not of a built-in family, so it cannot be cut down to "
                    f"{in_words(scope)}. Leave the latent variables out of queries instead."
                )
            factor = factor.with_variables(scope)
        factors[name] = factor
    ordinal = {name: levels for name, levels in model.ordinal.items() if name in kept.index}
    return Conversion(CDN(factors, kept.nodes, ordinal))


def cutpoints(ordinal: CDN | MixedCDN, continuous: CDN | MixedCDN, name: str) -> tuple[float, ...]:
    """Where the levels that ``name`` has in one model end, on the scale that it has in the other.

    A CDN has its own. For a mixed model they are quantiles of a typical sample, to about a hundredth.
    """
    if isinstance(ordinal, CDN):
        return ordinal.ordinal[name].cutpoints
    x = (typical_sample(continuous) if isinstance(continuous, MixedCDN) else continuous.sample(2048, 0))[name]
    counts = np.bincount(typical_sample(ordinal)[name], minlength=len(ordinal.levels[name]))
    digits = 1 - math.floor(math.log10(np.std(x) / 2))
    return tuple((np.quantile(x, counts.cumsum()[:-1] / counts.sum()).round(digits) + 0.0).tolist())


def _conversion(model: CDN | MixedCDN, losses: Iterable[str]) -> Conversion:
    return Conversion(model, tuple(map(str, losses)))
