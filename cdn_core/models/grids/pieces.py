"""The pieces of a model, each as a distribution of its own (thesis Figure 3.3).

A CDN's pieces are its factors. A mixed CDN's are its copulas, shown with standard normal marginals since
their densities on the unit square have poles, and its conditional marginals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cdn_core.factors.copula import Copula
from cdn_core.models.cdn import CDN
from cdn_core.models.grids.axis import Axis
from cdn_core.models.grids.grid import Grid, Scale
from cdn_core.models.mixed.districts import log_marginal
from cdn_core.models.mixed.model import MixedCDN


@dataclass(frozen=True)
class Piece:
    """A factor or copula as a ``model`` by itself, and the one or two variables over which to show it."""

    name: str
    kind: Literal["factor", "copula"]
    model: CDN
    shown: tuple[str, ...]


def pieces_of(model: CDN | MixedCDN, axes: Sequence[str]) -> list[Piece]:
    """The factors or copulas that hold any of ``axes``, those that hold all of them first.

    A variable of ``axes`` keeps its place, and any other place goes to another variable of the piece.

    Examples
    --------
    >>> from cdn_core import Gaussian
    >>> chain = CDN([Gaussian(["X", "Y"]), Gaussian(["Y", "Z"]), Gaussian(["Z", "W"])])
    >>> [(piece.name, piece.shown) for piece in pieces_of(chain, ["X", "Y"])]
    [('φ1', ('X', 'Y')), ('φ2', ('Z', 'Y'))]
    """
    wanted, pieces = set(axes), []
    if isinstance(model, CDN):
        for name, factor in model.all_factors.items():
            if wanted.intersection(factor.variables):
                ordinal = {v: model.ordinal[v] for v in factor.variables if v in model.ordinal}
                alone = CDN([factor], ordinal=ordinal)
                pieces.append(Piece(name, "factor", alone, _shown(factor.variables, axes)))
    else:
        for number, copula in enumerate(model.copulas, 1):
            if wanted.intersection(copula.variables):
                alone = CDN([Copula(copula.variables, copula.family, copula.theta)])
                pieces.append(Piece(f"C{number}", "copula", alone, _shown(copula.variables, axes)))
    return sorted(pieces, key=lambda piece: not wanted.issubset(piece.shown))


def marginal_variables(model: MixedCDN, name: str, axes: Sequence[str]) -> tuple[str, ...]:
    """Over what to show a conditional marginal: a parent if it has one, by preference an axis, and itself."""
    parents = sorted(model.marginals[name].parents, key=lambda parent: parent not in axes)
    return (*parents[:1], name)


def marginal_grid(model: MixedCDN, axes: Sequence[Axis], others: Mapping[str, float], scale: Scale) -> Grid:
    """The conditional marginal of the last axis given the first, with any further parents at ``others``."""
    *parents, child = axes
    marginal, role = model.marginals[child.name], child.role(len(parents))
    inputs = {name: np.array(others[name]) for name in marginal.parents} | {a.name: a.points for a in parents}
    logs = (
        marginal.log_cdf(role.arrays[-1], inputs) if scale == "cdf" else log_marginal(marginal, role, inputs)
    )
    logs = np.broadcast_to(logs, [len(axis.points) for axis in reversed(axes)])
    return Grid(tuple(axes), logs if scale == "log" else np.exp(logs), scale)


def _shown(scope: Sequence[str], axes: Sequence[str]) -> tuple[str, ...]:
    spare = (name for name in scope if name not in axes)
    places = (name if name in scope else next(spare, None) for name in axes)
    return tuple(name for name in places if name is not None)
