"""A whole plot grid by simulation, where closed forms and lattices are out of reach.

Two estimators get a trial, and the better one the rest of the effort.
`WeightedRows` has no bias, and sees narrow ridges and far tails, but simulates what descends from an axis
once for each of its points. `WeightedHistogram` simulates everything once, and gives the measure of a
condition from the same draws. Where those are too sparse to tell, the rows fill in.

Effort is counted in draws, not by the clock, so the same query always gets the same answer.
"""

from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cdn_core.models.approximate import Approximate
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
_DEEP = 8  # open variables, past which even the rows' first draws would hold up a first picture
_DIVISION = 1.5  # by about this much a simulation of the condition raises the rows' error at equal effort

# By the number of axes. A conditional adds the error of its condition, which has none, to that of its grid.
_SHARES, _TOLERANCES = (1 / 2, 1, 1), (0.0075, 0.01, 0.02)
_REFINED_SHARES, _REFINED_TOLERANCES = (1 / 3, 1 / 3, 1), (0.002, 0.005, 0.0078)


class LogGrid(NamedTuple):
    """A log measure and its error. With a ``log_condition``, the error is that of their difference."""

    value: Array
    error: Array
    log_condition: Approximate | None = None


def simulate_grid(
    query: ReducedQuery,
    roles: Roles,
    shape: tuple[int, ...],
    steps: Mapping[str, float],
    share: float,
    given: Collection[str],
) -> LogGrid | None:
    """The log measure and its error on a grid of up to two axes; None if too few draws got weight.

    The arguments are those of `by_interpolation`, and the ``share`` of the usual effort. The caller will
    divide by the measure of the variables ``given``.
    """
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    lengths = (1, 1, *(shape[axis] for axis in axes))[-2:]
    roles = map_arrays(roles, lambda field: field.reshape((1, 1, *(field.shape[axis] for axis in axes))[-2:]))
    shapes = [role.shape for name, role in roles.items() if name in given and role.shape]
    peaks = Peaks(tuple(axis for axis in (0, 1) if any(own[axis] > 1 for own in shapes)))
    fixed = {name for name, role in roles.items() if not role.shape}
    conditional = bool(axes and fixed) and fixed == roles.keys() & given
    simulation = kept(
        lambda: (query.key(), peaks, conditional),
        lambda: _Simulation(query, roles, lengths, steps, peaks, conditional),
    )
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
    error = np.logaddexp(found[1] - found[0], 0)
    return LogGrid(found[0].reshape(shape), error.reshape(shape), simulation.log_condition)


class _Simulation:
    """Both estimators of one grid, as far as they apply, and the best answer so far.

    If the grid is ``conditional`` on all its other roles, an answer of the histogram has a `log_condition`.
    """

    def __init__(
        self,
        query: ReducedQuery,
        roles: Roles,
        lengths: tuple[int, ...],
        steps: Mapping[str, float],
        peaks: Peaks,
        conditional: bool,
    ) -> None:
        self._rows, self._peaks = WeightedRows(query, roles, lengths, steps, peaks), peaks
        self._freed = partial(freed, query, roles, steps)
        # The error of a trial, below which the rows need no rival.
        free = self._rows.binned and min(lengths) == 1 and not conditional
        self._enough = 1.0 if free else 0.015 if max(lengths) == 1 else 0.0
        self._conditional, self._deep = conditional, len(query.open) > _DEEP
        self.log_condition: Approximate | None = None
        self._budget, self._axes = -1.0, max(lengths) > 1
        self._best: Estimate | None = None

    @cached_property
    def _histogram(self) -> WeightedHistogram | None:
        # Few of its draws land at a rare condition.
        if self._peaks.given or not (free := self._freed()):
            return None
        query, cells = free
        work = sum(draw_work(query, query.roles, 1, None))
        return WeightedHistogram(query, cells, work, conditional=self._conditional)

    def run(self, budget: float, tolerance: float) -> Estimate | None:
        """The logs of the values and of their errors, once ``budget`` has been spent in all."""
        if budget > self._budget and self._peaks.share(self._best) > tolerance:
            found, log_condition = self._improved(budget, tolerance)
            if self._peaks.share(found) <= self._peaks.share(self._best):
                self._best, self.log_condition = found, log_condition
            self._budget = budget
        return self._best

    def _improved(self, budget: float, tolerance: float) -> tuple[Estimate | None, Approximate | None]:
        share = self._peaks.share
        rows, trial = self._rows, min(budget / 2, max(_TRIAL / (1 if self._axes else 4), budget / 50))
        suffices = self._enough and share(rows.run(trial, tolerance)) < self._enough
        if suffices or not (histogram := self._histogram):
            return rows.run(budget, tolerance), None
        if rows.least_work > 2 * trial or (self._deep and budget <= _TRIAL):
            counted = histogram.run(budget, tolerance)
            if share(counted) < _HOPELESS and budget < _BUDGET / 2:
                return counted, histogram.log_condition
        counted, held = histogram.run(trial, tolerance), rows.run(trial, tolerance)
        handicap = _DIVISION if self._conditional else 1.0
        quicker = (handicap * share(held)) ** 2 * rows.spent <= share(counted) ** 2 * histogram.spent
        if quicker or histogram.blurred:
            held = rows.run(budget - histogram.spent, tolerance)
        else:
            counted = histogram.run(budget - rows.spent, tolerance)
        if counted is None or (held and handicap * share(held) <= share(counted)):
            return held, None
        return _with_tails(counted, held) if held else counted, histogram.log_condition


def _with_tails(counted: Estimate, held: Estimate) -> Estimate:
    """The histogram's answer, but for the rows' where it cannot tell theirs from zero.

    Rows that contradict it anywhere have missed some of the mass, and so cannot speak for the tails.
    """
    if (counted[0] > np.logaddexp.reduce([*held, counted[1], counted[1]])).any():
        return counted
    tail = (counted[0] <= counted[1]) & (held[0] <= np.logaddexp(*counted)) & (held[1] <= counted[1].max())
    return np.where(tail, held[0], counted[0]), np.where(tail, held[1], counted[1])
