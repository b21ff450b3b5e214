"""Approximate a plot grid from a coarser one.

An integral at each of 128 x 128 points is wasted on a smooth surface. The log is computed on a few nodes and
interpolated between them. The same interpolation through every other node tells the error, and the nodes are
doubled until it is small or none are left out.

Integrals are interpolated by splines, which are exact for a Gaussian. Simulated values take Akima's rule,
which is local, so that a noisy tail does not disturb the bulk.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import ndimage
from scipy.interpolate import Akima1DInterpolator, make_interp_spline

from cdn_core.models.mixed.district_terms import Roles, map_arrays
from cdn_core.types import Array

Evaluate: TypeAlias = Callable[[Roles, bool], tuple[Array, Array]]
"""Gives a log and its error; the flag asks for a quick trial."""

_Axes: TypeAlias = Mapping[int, tuple[Array, float]]

_SMALL_BATCH = 1024
_FIRST_INTERVALS = 8
_TOLERANCE = 5e-3  # as a share of the surface's peak


@dataclass(frozen=True)
class CoarseGrid:
    """For each axis that is thinned, all its ``points`` and the places of the ``nodes`` among them."""

    points: Mapping[int, Array]
    nodes: Mapping[int, Array]
    local: bool

    @classmethod
    def of(cls, axes: _Axes, intervals: int, *, local: bool = False) -> "CoarseGrid":
        """At least so many ``intervals`` on each axis that is worth thinning; ``local`` is Akima's rule."""
        points = {axis: own for axis, (own, _) in axes.items()}
        nodes = {axis: _nodes(own, intervals, step) for axis, (own, step) in axes.items()}
        return cls(
            points,
            {axis: at for axis, at in nodes.items() if 4 < 2 * len(at) <= len(points[axis]) + 2},
            local,
        )

    def step(self, axis: int) -> float:
        """The longest between two nodes of a thinned axis."""
        return float(np.diff(self.points[axis][self.nodes[axis]]).max())

    def thinned(self, roles: Roles) -> Roles:
        """The roles at just the nodes."""

        def thin(field: Array) -> Array:
            for axis, chosen in self.nodes.items():
                field = field.take(chosen, axis) if field.shape[axis] > 1 else field
            return field

        return map_arrays(roles, thin)

    def halved(self, values: Array) -> Iterator[Array]:
        """For each axis, the values at the nodes as they are interpolated from every other one."""
        for axis, chosen in self.nodes.items():
            known = self.points[axis][chosen]
            yield self._interpolate(values.take(np.arange(0, len(known), 2), axis), known[::2], known, axis)

    def nearby_maximum(self, values: Array) -> Array:
        """The largest value at each node and its neighbours."""
        return ndimage.maximum_filter(values, size=3, axes=list(self.nodes))

    def filled(self, values: Array, error: Array, misfit: Array) -> tuple[Array, Array]:
        """The values and errors on the whole grid, from those at the nodes and the interpolation's there."""
        for axis, chosen in self.nodes.items():
            values = self._interpolate(values, self.points[axis][chosen], self.points[axis], axis)
        return values, self.corner_maximum(error + self.nearby_maximum(misfit))

    def corner_maximum(self, values: Array) -> Array:
        """At each point of the whole grid, the largest value at the nodes that enclose it."""
        for axis, chosen in self.nodes.items():
            cell = np.interp(np.arange(len(self.points[axis])), chosen, np.arange(len(chosen)))
            values = np.maximum(*(values.take(end(cell).astype(int), axis) for end in (np.floor, np.ceil)))
        return values

    def _interpolate(self, values: Array, known: Array, wanted: Array, axis: int) -> Array:
        if self.local:
            return Akima1DInterpolator(known, values, axis)(wanted)
        return make_interp_spline(known, values, k=3 if len(known) < 9 else 5, axis=axis)(wanted)


def by_interpolation(
    evaluate: Evaluate,
    roles: Roles,
    shape: tuple[int, ...],
    widest_steps: Mapping[str, float],
    noisy: bool,
    intervals: int = _FIRST_INTERVALS,
) -> tuple[Array, Array]:
    """``evaluate(roles)``, a log and its error, computed at fewer points if the grid is large.

    Every field that is not a scalar has an axis for each of ``shape``. ``widest_steps`` holds, for each
    continuous variable, the distance between nodes past which a narrow peak could go unseen. ``noisy`` says
    that a full evaluation is too dear to repeat, so the trials alone choose the nodes. The first has
    at least so many ``intervals`` on each axis.
    """
    axes = continuous_axes(roles, shape, widest_steps) if np.prod(shape) > _SMALL_BATCH else {}
    while (grid := CoarseGrid.of(axes, intervals)).nodes:
        coarse = grid.thinned(roles)
        value, error = evaluate(coarse, True)
        if not np.isfinite(value).all():
            break
        if _enough(grid, value, error):
            if (_influence(grid, value) * np.minimum(error, 1)).max() > _TOLERANCE:
                value, error = evaluate(coarse, False)
            if np.isfinite(value).all() and (noisy or _enough(grid, value, error)):
                return _filled(grid, value, error)
        intervals *= 2
    return evaluate(roles, False)


def continuous_axes(roles: Roles, shape: tuple[int, ...], widest_steps: Mapping[str, float]) -> _Axes:
    """The axes along which nothing changes but one continuous coordinate, with its rising points."""
    found = {}
    fields = [(name, field) for name, role in roles.items() for field in role.arrays if field.ndim]
    for axis, length in enumerate(shape):
        varying = [(name, field) for name, field in fields if field.shape[axis] > 1]
        if len(varying) != 1:
            continue
        name, field = varying[0]
        if name in widest_steps and field.size == length and np.isfinite(field).all():
            points = field.ravel() * np.sign(field.flat[-1] - field.flat[0])
            if (np.diff(points) > 0).all():
                found[axis] = points, widest_steps[name]
    return found


def _nodes(points: Array, intervals: int, widest_step: float) -> Array:
    """The places of at least ``intervals + 1`` evenly chosen points."""
    while intervals < len(points):
        chosen = np.linspace(0, len(points) - 1, intervals + 1).round().astype(int)
        if np.diff(points[chosen]).max() <= widest_step:
            return chosen
        intervals *= 2
    return np.arange(len(points))


def _filled(grid: CoarseGrid, value: Array, error: Array) -> tuple[Array, Array]:
    """The whole grid. A node known only to be tiny gives its neighbours its bound, not its log error."""
    misfit = _misfit(grid, value)
    logs, errors = grid.filled(value, error, misfit)
    highest = grid.corner_maximum(value + error + grid.nearby_maximum(misfit))
    return logs, np.minimum(errors, np.maximum(highest - logs, 0) + 1)


def _enough(grid: CoarseGrid, value: Array, error: Array) -> bool:
    """Whether the splines' error is small, or less than that of the nodes, which more nodes cannot mend."""
    noise = (np.exp(value - value.max()) * np.minimum(error, 1)).max()
    return (_influence(grid, value) * _misfit(grid, value)).max() <= max(_TOLERANCE, noise / 2)


def _influence(grid: CoarseGrid, value: Array) -> Array:
    """The height, as a share of the peak, up to which a wrong node spoils the spline around it."""
    return np.exp((value + 3 * grid.nearby_maximum(value)) / 4 - value.max())


def _misfit(grid: CoarseGrid, value: Array) -> Array:
    """A bound on the spline's error near each node: halving the step at least halves it, even at a kink."""
    return sum((np.abs(halved - value) / 2 for halved in grid.halved(value)), np.zeros(value.shape))
