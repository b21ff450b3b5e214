"""Answer a query piece by piece: integrate the open continuous variables, then sum the ordinal ones.

Districts that share an open continuous variable form one piece. A piece becomes a table over the open ordinal
variables that it touches, and those are eliminated. The answer is exact unless some piece needs cubature.

A table has an axis for each variable of its scope, then one for the points. The junction tree sums them,
at a cost that is exponential only in its width.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from cdn_core.engine.junction_tree import junction_tree
from cdn_core.engine.sum_product import log_normaliser
from cdn_core.factors.roles import Value
from cdn_core.models.mixed.district_terms import (
    DistrictTerm,
    Roles,
    connected_groups,
    ends,
    level_mask,
    map_arrays,
)
from cdn_core.models.mixed.inference.cubature import (
    LATTICE_DIMENSIONS,
    least_nodes,
    log_expectation,
)
from cdn_core.models.mixed.inference.gaussian_integral import GaussianIntegral
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.mixed.inference.ridges import unbounded
from cdn_core.models.mixed.inference.simulation import LikelihoodWeighting
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.types import Array

_MAX_GAUSSIANS = 2000  # the closed form is dense linear algebra
_CHUNK = 2**21  # cells
_MAX_POINTS = 2**14  # more at once would leave the processor's cache
_CELLS_PER_NODE = 8  # a node of an integral costs about as much as this many cells of a table


@dataclass(frozen=True)
class _Piece:
    districts: Sequence[DistrictTerm]
    axes: Mapping[str, int]
    integral: GaussianIntegral | LikelihoodWeighting | None

    @property
    def cells(self) -> int:
        return math.prod(self.axes.values())

    @property
    def dimensions(self) -> int:
        return self.integral.dimensions if self.integral else 0

    def log_table(self, roles: Roles, effort: float, sharp: Collection[str]) -> tuple[Array, Array]:
        """Its log table and the error of that, for roles whose fields are flat."""
        names = {name for district in self.districts for name in district.scope}
        levels = np.indices([*self.axes.values(), 1], sparse=True)
        here = {name: roles[name] for name in names & roles.keys()}
        here |= {name: Value(level) for name, level in zip(self.axes, levels[:-1], strict=True)}
        shape = np.broadcast_shapes((1,), *(role.shape for role in here.values()))
        if self.integral is None:
            return np.broadcast_to(self.districts[0].log_term(here), shape), np.zeros(())
        log_f = self.integral.bind(map_arrays(here, lambda field: np.broadcast_to(field, shape).ravel()))
        width = self.integral.width(sharp)
        value, error = log_expectation(log_f, self.dimensions, math.prod(shape), effort, width)
        return value.reshape(shape), error.reshape(shape)


class Summation:
    """The plan for a query, made from its structure alone.

    Attributes
    ----------
    dimensions
        Those of its largest numerical integral; 0 if the answer is exact.
    cost
        The least work for one point, in nodes of an integral.
    tree
        The plan for summing the open discrete variables.
    gaussian
        Whether every open continuous variable has a normal proposal in closed form.
    """

    def __init__(self, query: ReducedQuery) -> None:
        counts = {name: len(query.marginals[name].variable_type.levels) for name in query.open}
        self._sizes = {name: count for name, count in counts.items() if count}
        hidden = counts.keys() - self._sizes.keys()
        groups = connected_groups(query.districts, lambda district: hidden.intersection(district.scope))
        turn = {name: place for place, name in enumerate(query.open)}
        self._pieces = [self._piece(query, group, turn) for group in groups]
        self._sharp = unbounded(query)
        self._ranged = [name for name in self._sizes if name in query.roles]
        scopes = [*(tuple(piece.axes) for piece in self._pieces), *((name,) for name in self._ranged)]
        self.tree = junction_tree(scopes, self._sizes)
        self._cells = self.tree.cells + sum(piece.cells * len(piece.districts) for piece in self._pieces)
        numerical = [piece for piece in self._pieces if piece.dimensions]
        self._integrals = sum(piece.cells for piece in numerical)
        self.dimensions = max((piece.dimensions for piece in numerical), default=0)
        self.cost = self._cells // _CELLS_PER_NODE + sum(
            p.cells * least_nodes(p.dimensions) for p in numerical
        )
        self.gaussian = not any(isinstance(piece.integral, LikelihoodWeighting) for piece in self._pieces)

    def run(self, roles: Roles, count: int, effort: float) -> tuple[Array, Array]:
        """The log and its error at ``count`` flat points, with ``effort`` nodes for each."""
        value, error = np.empty(count), np.zeros(count)
        size = int(np.clip(_CHUNK // max(self._cells, 1), 1, _MAX_POINTS))
        for start in range(0, count, size):
            part = slice(start, start + size)
            here = map_arrays(roles, itemgetter(part))
            tables = [
                piece.log_table(here, effort / max(self._integrals, 1), self._sharp) for piece in self._pieces
            ]
            masks = [self._mask(name, here) for name in self._ranged]
            value[part] = log_normaliser(self.tree, [table for table, _ in tables] + masks)
            if self.dimensions:
                error[part] = self._error(tables, masks, value[part])
        return value, error

    def _error(self, tables: Sequence[tuple[Array, Array]], masks: list[Array], value: Array) -> Array:
        """How far the log rises when every entry is at the top of its error."""
        huge = 1e100  # stands for an unknown error without making inf - inf
        highest = [table + np.minimum(error, huge) for table, error in tables]
        rise = log_normaliser(self.tree, highest + masks) - np.where(value > -np.inf, value, 0)
        return np.where(rise > huge / 2, np.inf, np.maximum(rise, 0))

    def _mask(self, name: str, roles: Roles) -> Array:
        return np.where(level_mask(self._sizes[name], *ends(roles[name])), 0.0, -np.inf)

    def _piece(
        self, query: ReducedQuery, districts: Sequence[DistrictTerm], turn: Mapping[str, int]
    ) -> _Piece:
        names = {name for district in districts for name in district.scope}
        unfixed = sorted(names & turn.keys(), key=turn.__getitem__)
        axes = {name: self._sizes[name] for name in unfixed if name in self._sizes}
        hidden = tuple(name for name in unfixed if name not in axes)
        if not hidden:
            return _Piece(districts, axes, None)
        ranged = {name for name in names & query.roles.keys() if not isinstance(query.roles[name], Value)}
        linear = all(isinstance(query.marginals[name], LinearGaussian) for name in hidden)
        if linear and len(hidden) <= _MAX_GAUSSIANS:
            return _Piece(districts, axes, GaussianIntegral(districts, hidden, ranged))
        return _Piece(
            districts,
            axes,
            LikelihoodWeighting(districts, hidden, ranged, smooth=len(hidden) <= LATTICE_DIMENSIONS),
        )
