"""Graphical Gumbel distributions (thesis Theorem 3.4.3).

Each factor is one latent Gumbel scalar, and each variable is the maximum of the scalars that it touches.
The factors are then G(min x), which is singular; a positive eta softens the minimum and gives a density.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import ModelError
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.minimum import Minimum
from cdn_core.graphs.graph import ADMG, Bipartite, FactorGraph
from cdn_core.graphs.names import type_in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.model import Model


def graphical_gumbel(
    scopes: Bipartite | Mapping[str, Sequence[str]] | Iterable[Sequence[str]],
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    eta: ArrayLike = 0.0,
) -> CDN:
    """Return the CDN with a Gumbel factor on each scope.

    Parameters
    ----------
    scopes
        The variables of each factor: as a list, by the factors' names, or as a CDN's graph.
    loc, scale, eta
        One number for all the factors, or one for each. An eta of 0 is the exact minimum.

    Examples
    --------
    X is the maximum of two standard Gumbel scalars:

    >>> import cdn_core as cdn
    >>> float(cdn.graphical_gumbel([["X", "Y"], ["X", "Z"]]).logcdf({"X": 0}))
    -2.0
    """
    if isinstance(scopes, ADMG | FactorGraph | Model):
        raise ModelError(
            f"graphical_gumbel takes the factors' variables or a CDN's graph, got {type_in_words(scopes)}."
        )
    if isinstance(scopes, Bipartite):
        return CDN(
            graphical_gumbel(scopes.factors, loc, scale, eta).factors, scopes.nodes, latent=scopes.latent
        )
    listed = list(scopes.values() if isinstance(scopes, Mapping) else scopes)
    columns = []
    for name, given in (("loc", loc), ("scale", scale), ("eta", eta)):
        if np.shape(given) not in ((), (len(listed),)):
            raise ModelError(f"{name} must be one number, or one for each of the {len(listed)} factors.")
        columns.append(np.broadcast_to(given, len(listed)).tolist())
    factors = [
        Minimum(scope, centre, width) if softness == 0 else Gumbel(scope, centre, width, softness)
        for scope, centre, width, softness in zip(listed, *columns, strict=True)
    ]
    return CDN(dict(zip(scopes, factors, strict=True)) if isinstance(scopes, Mapping) else factors)
