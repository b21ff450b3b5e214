"""Approximate a plot grid from a coarser one.

An integral at each of 128 x 128 points is wasted on a smooth surface. The log is computed on every eighth row
and column and filled in by cubic splines, which are exact for a Gaussian. Splines through half of those nodes
tell the error, and the nodes are doubled until it is small or none are left out.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline

from cdn_core.models.mixed.districts import Roles, mapped
from cdn_core.types import Array

Evaluate: TypeAlias = Callable[[Roles], tuple[Array, Array]]

_SMALL_BATCH = 1024
_TOLERANCE = 2e-3  # as a share of the surface's peak


def by_interpolation(
    evaluate: Evaluate, roles: Roles, shape: tuple[int, ...], widest_steps: Mapping[str, float]
) -> tuple[Array, Array]:
    """``evaluate(roles)``, a log and its error, computed at fewer points if the batch is a large grid.

    Every field that is not a scalar has an axis for each of ``shape``. ``widest_steps`` holds, for each
    continuous variable, the distance between nodes past which a narrow peak could go unseen.
    """
    axes = _plot_axes(roles, shape, widest_steps) if np.prod(shape) > _SMALL_BATCH else {}
    intervals = 16
    while True:
        nodes = {axis: _nodes(points, intervals, step) for axis, (points, step) in axes.items()}
        nodes = {axis: chosen for axis, chosen in nodes.items() if 2 * len(chosen) <= shape[axis] + 2}
        if not nodes:
            return evaluate(roles)
        value, error = evaluate(_thinned(roles, nodes))
        if not np.isfinite(value).all():
            return evaluate(roles)
        places = {axis: axes[axis][0][chosen] for axis, chosen in nodes.items()}
        misfit = sum((_misfit(value, at, axis) for axis, at in places.items()), np.zeros(()))
        height = np.exp(value - value.max())
        # Nodes that are themselves uncertain cannot be improved on by adding more of them.
        if (height * misfit).max() <= max(_TOLERANCE, (height * np.minimum(error, 1)).max()):
            break
        intervals *= 2
    error = ndimage.maximum_filter(error + misfit, size=3, axes=list(nodes))
    for axis, chosen in nodes.items():
        value = _spline(value, places[axis], axes[axis][0], axis)
        nearest = np.interp(np.arange(shape[axis]), chosen, np.arange(len(chosen))).round().astype(int)
        error = error.take(nearest, axis)
    return value, error


def _plot_axes(
    roles: Roles, shape: tuple[int, ...], widest_steps: Mapping[str, float]
) -> dict[int, tuple[Array, float]]:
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


def _thinned(roles: Roles, nodes: Mapping[int, Array]) -> Roles:
    def thin(field: Array) -> Array:
        for axis, chosen in nodes.items():
            field = field.take(chosen, axis) if field.shape[axis] > 1 else field
        return field

    return mapped(roles, thin)


def _spline(values: Array, known: Array, wanted: Array, axis: int) -> Array:
    return make_interp_spline(known, values, k=3, axis=axis)(wanted)


def _misfit(values: Array, places: Array, axis: int) -> Array:
    """A bound on the spline's error near each node: halving the step at least halves it, even at a kink."""
    halved = values.take(np.arange(0, len(places), 2), axis)
    return np.abs(_spline(halved, places[::2], places, axis) - values) / 2
