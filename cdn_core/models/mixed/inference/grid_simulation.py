"""A whole plot grid by simulation, where closed forms and lattices are out of reach.

Unless the rows have an axis for free, two estimators get a trial, and the better one the rest of the effort.
`WeightedRows` has no bias, and sees narrow ridges and far tails, but simulates what descends from an axis
once for each of its points. `WeightedHistogram` simulates everything once. Where its draws are too sparse
to tell, the rows fill in.

Effort is counted in draws, not by the clock, so the same query always gets the same answer.
"""

from collections.abc import Collection, Mapping
from functools import cached_property, partial

import numpy as np

from cdn_core.models.mixed.district_terms import Roles, map_arrays
from cdn_core.models.mixed.inference.grid_errors import Estimate, Peaks
from cdn_core.models.mixed.inference.grid_histogram import WeightedHistogram, freed
from cdn_core.models.mixed.inference.grid_rows import WeightedRows, draw_work
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.refinement import current_refinement, kept
from cdn_core.types import Array

_BUDGET = 8e8  # in about nanoseconds
_TRIAL = _BUDGET / 12
_HOPELESS = 0.5  # an error, as a share of the peak

# By the number of axes. A conditional adds the error of its condition, which has none, to that of its grid.
_SHARES, _TOLERANCES = (1 / 2, 1, 1), (0.0075, 0.01, 0.02)
_REFINED_SHARES, _REFINED_TOLERANCES = (1 / 3, 1 / 3, 1), (0.002, 0.005, 0.0078)


def simulate_grid(
    query: ReducedQuery,
    roles: Roles,
    shape: tuple[int, ...],
    steps: Mapping[str, float],
    share: float,
    given: Collection[str],
) -> tuple[Array, Array] | None:
    """The log measure and its error on a grid of up to two axes; None if too few draws got weight.

    The arguments are those of `by_interpolation`, and the ``share`` of the usual effort. The caller will
    divide by the measure of the variables ``given``.
    """
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    lengths = (1, 1, *(shape[axis] for axis in axes))[-2:]
    roles = map_arrays(roles, lambda field: field.reshape((1, 1, *(field.shape[axis] for axis in axes))[-2:]))
    shapes = [role.shape for name, role in roles.items() if name in given and role.shape]
    peaks = Peaks(tuple(axis for axis in (0, 1) if any(own[axis] > 1 for own in shapes)))
    simulation = kept(lambda: (query.key(), peaks), lambda: _Simulation(query, roles, lengths, steps, peaks))
    refinement = current_refinement()
    budget = (
        share
        * _BUDGET
        * (refinement.effort * _REFINED_SHARES[len(axes)] if refinement else _SHARES[len(axes)])
    )
    tolerance = (_REFINED_TOLERANCES if refinement else _TOLERANCES)[len(axes)]
    found = simulation.run(budget, tolerance)
    # One that has found nothing with the usual effort is left to the other routes.
    if refinement and peaks.share(found) > tolerance and (Peaks().share(found) < 1 or refinement.effort < 1):
        refinement.ask_again(simulation)
    if found is None:
        return None
    return found[0].reshape(shape), np.logaddexp(found[1] - found[0], 0).reshape(shape)


class _Simulation:
    """Both estimators of one grid, as far as they apply, and the best answer so far."""

    def __init__(
        self,
        query: ReducedQuery,
        roles: Roles,
        lengths: tuple[int, ...],
        steps: Mapping[str, float],
        peaks: Peaks,
    ) -> None:
        self._rows, self._peaks = WeightedRows(query, roles, lengths, steps, peaks), peaks
        self._freed = partial(freed, query, roles, steps)
        # The error of a trial, below which the rows need no rival.
        self._enough = 1.0 if self._rows.binned else 0.015 if max(lengths) == 1 else 0.0
        self._budget, self._axes = -1.0, max(lengths) > 1
        self._best: Estimate | None = None

    @cached_property
    def _histogram(self) -> WeightedHistogram | None:
        # Few of its draws land at a rare condition.
        if self._peaks.given or not (free := self._freed()):
            return None
        query, cells = free
        return WeightedHistogram(query, cells, sum(draw_work(query, query.roles, 1, None)))

    def run(self, budget: float, tolerance: float) -> Estimate | None:
        """The logs of the values and of their errors, once ``budget`` has been spent in all."""
        if budget > self._budget and self._peaks.share(self._best) > tolerance:
            self._best = min(self._improved(budget, tolerance), self._best, key=self._peaks.share)
            self._budget = budget
        return self._best

    def _improved(self, budget: float, tolerance: float) -> Estimate | None:
        share = self._peaks.share
        rows, trial = self._rows, min(budget / 2, max(_TRIAL / (1 if self._axes else 4), budget / 50))
        suffices = self._enough and share(rows.run(trial, tolerance)) < self._enough
        if suffices or not (histogram := self._histogram):
            return rows.run(budget, tolerance)
        if rows.least_work > 2 * trial:
            counted = histogram.run(budget, tolerance)
            if share(counted) < _HOPELESS and budget < _BUDGET / 2:
                return counted
        counted, held = histogram.run(trial, tolerance), rows.run(trial, tolerance)
        if share(held) ** 2 * rows.spent <= share(counted) ** 2 * histogram.spent:
            held = rows.run(budget - histogram.spent, tolerance)
        else:
            counted = histogram.run(budget - rows.spent, tolerance)
        if counted is None or held is None or share(held) <= share(counted):
            return held or counted
        return _with_tails(counted, held)


def _with_tails(counted: Estimate, held: Estimate) -> Estimate:
    """The histogram's answer, but for the rows' where it cannot tell theirs from zero."""
    tail = (counted[0] <= counted[1]) & (held[0] <= np.logaddexp(*counted)) & (held[1] <= counted[1].max())
    return np.where(tail, held[0], counted[0]), np.where(tail, held[1], counted[1])
