"""Approximate a plot grid from a coarser one.

An integral at each of 128 x 128 points is wasted on a smooth surface. The log is computed on 9 x 9 nodes
and filled in by splines, which are exact for a Gaussian. Splines through half of those nodes
tell the error, and the nodes are doubled until it is small or none are left out.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline

from cdn_core.models.mixed.district_terms import Roles, mapped
from cdn_core.types import Array

Evaluate: TypeAlias = Callable[[Roles, bool], tuple[Array, Array]]
"""Gives a log and its error; the flag asks for a quick trial."""

_Axes: TypeAlias = Mapping[int, tuple[Array, float]]

_SMALL_BATCH = 1024
_FIRST_INTERVALS = 8
_TOLERANCE = 5e-3  # as a share of the surface's peak


def by_interpolation(
    evaluate: Evaluate, roles: Roles, shape: tuple[int, ...], widest_steps: Mapping[str, float], noisy: bool
) -> tuple[Array, Array]:
    """``evaluate(roles)``, a log and its error, computed at fewer points if the batch is a large grid.

    Every field that is not a scalar has an axis for each of ``shape``. ``widest_steps`` holds, for each
    continuous variable, the distance between nodes past which a narrow peak could go unseen. ``noisy`` says
    that a full evaluation is too dear to repeat, so the trials alone choose the nodes.
    """
    axes = plot_axes(roles, shape, widest_steps) if np.prod(shape) > _SMALL_BATCH else {}
    intervals = _FIRST_INTERVALS
    while nodes := all_nodes(axes, intervals):
        coarse, places = thinned(roles, nodes), {axis: axes[axis][0][at] for axis, at in nodes.items()}
        value, error = evaluate(coarse, True)
        if not np.isfinite(value).all():
            break
        if _enough(value, error, places):
            if (_influence(value, places) * np.minimum(error, 1)).max() > _TOLERANCE:
                value, error = evaluate(coarse, False)
            if np.isfinite(value).all() and (noisy or _enough(value, error, places)):
                return _filled(value, error, axes, nodes)
        intervals *= 2
    return evaluate(roles, False)


def _enough(value: Array, error: Array, places: Mapping[int, Array]) -> bool:
    """Whether the splines' error is small, or less than that of the nodes, which more nodes cannot mend."""
    noise = (np.exp(value - value.max()) * np.minimum(error, 1)).max()
    return (_influence(value, places) * _misfit(value, places)).max() <= max(_TOLERANCE, noise / 2)


def _influence(value: Array, places: Mapping[int, Array]) -> Array:
    """The height, as a share of the peak, up to which a wrong node spoils the spline around it."""
    return np.exp((value + 3 * ndimage.maximum_filter(value, size=3, axes=list(places))) / 4 - value.max())


def _filled(value: Array, error: Array, axes: _Axes, nodes: Mapping[int, Array]) -> tuple[Array, Array]:
    """The values and errors on the whole grid, from those at the nodes."""
    places = {axis: axes[axis][0][chosen] for axis, chosen in nodes.items()}
    error = error + ndimage.maximum_filter(_misfit(value, places), size=3, axes=list(nodes))
    for axis, chosen in nodes.items():
        value = _spline(value, places[axis], axes[axis][0], axis)
        cell = np.interp(np.arange(len(axes[axis][0])), chosen, np.arange(len(chosen)))
        error = np.maximum(*(error.take(end(cell).astype(int), axis) for end in (np.floor, np.ceil)))
    return value, error


def plot_axes(roles: Roles, shape: tuple[int, ...], widest_steps: Mapping[str, float]) -> _Axes:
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


def all_nodes(axes: _Axes, intervals: int) -> dict[int, Array]:
    """The nodes of each axis that is worth thinning, which one of just two points is not."""
    nodes = {axis: _nodes(points, intervals, step) for axis, (points, step) in axes.items()}
    return {axis: chosen for axis, chosen in nodes.items() if 4 < 2 * len(chosen) <= len(axes[axis][0]) + 2}


def _nodes(points: Array, intervals: int, widest_step: float) -> Array:
    """The places of at least ``intervals + 1`` evenly chosen points."""
    while intervals < len(points):
        chosen = np.linspace(0, len(points) - 1, intervals + 1).round().astype(int)
        if np.diff(points[chosen]).max() <= widest_step:
            return chosen
        intervals *= 2
    return np.arange(len(points))


def thinned(roles: Roles, nodes: Mapping[int, Array]) -> Roles:
    """The roles at just these nodes of each axis."""

    def thin(field: Array) -> Array:
        for axis, chosen in nodes.items():
            field = field.take(chosen, axis) if field.shape[axis] > 1 else field
        return field

    return mapped(roles, thin)


def _spline(values: Array, known: Array, wanted: Array, axis: int) -> Array:
    return make_interp_spline(known, values, k=3 if len(known) < 9 else 5, axis=axis)(wanted)


def _misfit(values: Array, places: Mapping[int, Array]) -> Array:
    """A bound on the spline's error near each node: halving the step at least halves it, even at a kink."""
    total = np.zeros(values.shape)
    for axis, known in places.items():
        halved = values.take(np.arange(0, len(known), 2), axis)
        total += np.abs(_spline(halved, known[::2], known, axis) - values) / 2
    return total
