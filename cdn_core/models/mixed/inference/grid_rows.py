"""A plot grid by likelihood weighting with the axes' variables held at its points, row by row.

Every point shares the same draws, so an ancestor is simulated once for the grid, and only what descends from
an axis is simulated once for each of its points. Rows go on doubling their draws while their error shows
against the grid's peak. The error is absolute, so a point far below its row's peak has a rough log.

If a variable of the grid is last and in no district, its density is a mixture of normals of a few fixed
scales. Each mean is split between its two nearest bins, and the bins are convolved with the normal density,
so that axis costs nothing. Otherwise the grid is thinned and interpolated.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from cdn_core.factors.normal.box import sobol_points
from cdn_core.factors.roles import Value
from cdn_core.models.mixed.district_terms import Roles, map_arrays
from cdn_core.models.mixed.experts import Experts, as_experts
from cdn_core.models.mixed.inference.cubature import (
    LATTICE_DIMENSIONS,
    RIDGE_NODES,
    SHIFTS,
    STANDARD_ERRORS,
    UNSEEN,
)
from cdn_core.models.mixed.inference.grid_errors import Estimate, Peaks
from cdn_core.models.mixed.inference.interpolation import CoarseGrid, continuous_axes
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.mixed.inference.ridges import unbounded
from cdn_core.models.mixed.inference.simulation import simulation_of
from cdn_core.models.mixed.marginal import Inputs, Marginal, log_normal_pdf
from cdn_core.models.mixed.transformed import base_of
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_FIRST_POINTS, _NET_POINTS, _TILE_POINTS = 16, 2**12, 512  # of the Sobol sequence; each has every shift
_TILE, _LARGE_TILE = 2**16, 2**18  # values at once; the larger spreads the shared work over more rows
_INTERVALS = 16
_HIDDEN_RIDGE = 2.4  # what nodes at the widest step can miss of a ridge, over what they see
_MIN_HEAVY_DRAWS = 5.0  # a row's sum at its peak, in units of its heaviest draw
_FLOOR = 1e-30  # in a row's unit
_MAX_LOG_WEIGHT = 30.0  # a weight further above its row's unit becomes the unit

_WIDTH = 0.125  # of a bin, in its expert's standard deviations
_MARGIN = 9.0  # standard deviations; a mean further from every point counts as this far
_MAX_BINS = 2**14
_MAX_BINNED_POINTS = 2**10


@dataclass(frozen=True, eq=False)
class Bins:
    """For each expert a run of bins, all side by side, and each bin's density at each point."""

    mixture: Experts
    starts: Array
    counts: Array
    kernel: Array

    bias = _WIDTH**2 / 12
    """The relative error that binning can leave at a peak."""

    @classmethod
    def along(cls, marginal: Marginal, points: Array) -> "Bins | None":
        """The bins for a continuous marginal at these points; None if there would be too many."""
        if not (mixture := as_experts(marginal)) or len(points) > _MAX_BINNED_POINTS:
            return None
        scales = np.array(mixture.scales)
        counts = np.ceil((np.ptp(points) / scales + 2 * _MARGIN) / _WIDTH) + 2
        if counts.sum() > _MAX_BINS:
            return None
        starts, counts = points.min() - _MARGIN * scales, counts.astype(int)
        kernels = []
        for start, count, scale in zip(starts, counts, scales, strict=True):
            centres = start + _WIDTH * scale * np.arange(count)[:, None]
            narrowed = scale * np.sqrt(1 - _WIDTH**2 / 6)  # splitting adds this much variance on average
            kernels.append(np.exp(np.maximum(log_normal_pdf((points - centres) / narrowed), -200)) / narrowed)
        return cls(mixture, starts, counts, np.vstack(kernels))

    @property
    def size(self) -> int:
        """How many bins there are."""
        return len(self.kernel)

    def add(self, sums: Array, weight: Array, inputs: Inputs) -> Array:
        """Add draws (rows, 1, n) to ``sums`` (rows, groups, bins); return each row's highest density."""
        rows, groups, _ = sums.shape
        group = np.arange(weight.size).reshape(weight.shape) // (weight.shape[-1] // groups)
        highest, first = np.zeros(rows), 0
        experts = zip(self.mixture.experts(inputs), self.starts, self.counts, strict=True)
        for (log_share, mean, scale), start, count in experts:
            place = np.clip((mean - start) / (_WIDTH * scale), 0, count - 2)
            below, mass = place.astype(np.intp), weight * np.exp(log_share)
            index, length = (group * count + below).ravel(), rows * groups * count
            upper = np.bincount(index, (mass * (place - below)).ravel(), length)
            binned = np.bincount(index, mass.ravel(), length) - upper
            binned[1:] += upper[:-1]
            sums[:, :, first : first + count] += binned.reshape(rows, groups, count)
            highest += mass.max(axis=(1, 2)) / (scale * np.sqrt(2 * np.pi))
            first += count
        return highest

    def convolved(self, sums: Array) -> Array:
        """The densities (rows, groups, points) that these bins stand for."""
        return (sums.reshape(-1, self.size) @ self.kernel).reshape(*sums.shape[:2], -1)


class WeightedRows:
    """The simulation of a grid of these ``lengths``; each field of ``roles`` has two dimensions, or none.

    ``steps`` holds the widest steps between the nodes of a thinned axis.
    """

    def __init__(
        self,
        query: ReducedQuery,
        roles: Roles,
        lengths: tuple[int, ...],
        steps: Mapping[str, float],
        peaks: Peaks,
    ) -> None:
        last = _last(query, roles)
        self._turned = last is not None and roles[last].shape[0] > 1
        if self._turned:
            roles, lengths, peaks = map_arrays(roles, np.transpose), lengths[::-1], peaks.turned
        self._peaks = peaks
        bins = Bins.along(query.marginals[last], roles[last].arrays[0].ravel()) if last else None
        self._query, self._lengths, self._last, self._bins = query, lengths, last if bins else None, bins
        self._roles = {name: role for name, role in roles.items() if name != self._last}
        self._axes = continuous_axes(self._roles, lengths, steps if min(lengths) > 1 else {})
        self._steps = {axis: step for axis, (_, step) in self._axes.items()}
        self._thin()

    @property
    def binned(self) -> bool:
        """Whether one axis costs nothing."""
        return self._bins is not None

    @property
    def spent(self) -> float:
        """The work so far, on the present nodes."""
        return self._sums.spent

    @property
    def least_work(self) -> float:
        """That of the first draws."""
        return (
            SHIFTS * _FIRST_POINTS * (self._sums.shared_work + len(self._sums.points) * self._sums.row_work)
        )

    def run(self, budget: float, tolerance: float) -> Estimate | None:
        """The log of each point's measure, and of its absolute error; None if some row got no weight."""
        while self._grid.nodes and 4 * self.least_work <= budget:
            if (trial := self._sums.run(0, tolerance)) is None:
                return None
            noise = self._peaks.share(trial) * math.sqrt(min(self.spent / budget, 1))
            misfits, allowed = self._misfits(*trial), max(tolerance / 3, noise)
            if np.max(sum(misfits.values())) < allowed:
                break
            coarse = (axis for axis, misfit in misfits.items() if not misfit.max() < allowed / 2)
            self._steps |= {axis: 0.99 * self._grid.step(axis) for axis in coarse}
            self._thin()
        if (found := self._sums.run(budget, 0.65 * tolerance if self._grid.nodes else tolerance)) is None:
            return None
        value, error = found
        if self._grid.nodes:
            shares = np.exp(error - self._peaks.of(value))
            value, shares = self._grid.filled(
                value, shares, np.sum([*self._misfits(*found).values()], axis=0)
            )
            error = np.log(np.maximum(shares, 1e-300)) + self._peaks.of(value)
        return (value.T, error.T) if self._turned else (value, error)

    def _misfits(self, value: Array, log_error: Array) -> dict[int, Array]:
        """A bound on the interpolation's error along each thinned axis, as a share of the peak.

        Halving a cubic's step quarters it, unless a ridge could lie between two nodes, which then see only
        its feet. What the nodes' own errors would explain is left out.
        """
        top, misfits = self._peaks.of(value), {}
        noise = np.exp(np.minimum(log_error - top, 1)) / 2
        for axis, halved in zip(self._grid.nodes, self._grid.halved(value), strict=True):
            gap = np.abs(np.exp(np.minimum(halved - top, 1)) - np.exp(value - top))
            unseen = _HIDDEN_RIDGE * (self._grid.step(axis) / self._axes[axis][1]) ** 2
            misfits[axis] = np.maximum(gap - noise, 0) * max(unseen, 1 / 4)
        return misfits

    def _thin(self) -> None:
        axes = {axis: (points, self._steps[axis]) for axis, (points, _) in self._axes.items()}
        self._grid = CoarseGrid.of(axes, 2 * _INTERVALS if self._bins else _INTERVALS, local=True)
        sizes = [len(self._grid.nodes.get(axis, range(n))) for axis, n in enumerate(self._lengths)]
        self._sums = _RunningSums(
            self._query, self._grid.thinned(self._roles), sizes, self._peaks, self._last, self._bins
        )


def _last(query: ReducedQuery, roles: Roles) -> str | None:
    """A continuous variable that has an axis to itself, no children and no district."""
    for name in reversed(list(query.marginals)):
        role = roles.get(name)
        if name in query.barren and isinstance(role, Value) and not query.marginals[name].discrete:
            axes = np.flatnonzero(np.array(role.shape) > 1)
            others = (other.shape for key, other in roles.items() if key != name and other.shape)
            if len(axes) == 1 and all(other[axes[0]] == 1 for other in others):
                return name
    return None


class _RunningSums:
    """The running sums for each row, shift and column, in units of one of the row's heavier weights."""

    def __init__(
        self,
        query: ReducedQuery,
        roles: Roles,
        sizes: Sequence[int],
        peaks: Peaks,
        last: str | None,
        bins: Bins | None,
    ) -> None:
        districts = [district for district in query.districts if last not in district.marginals]
        self.sampler = simulation_of(replace(query, districts=districts))
        self.roles, self.bins, self.columns = roles, bins, 1 if bins else sizes[1]
        self.picked, self.peaks = self.sampler.mixtures, peaks
        # In so few dimensions the inverse CDF repays its cost: the integrand has no jump between modes.
        if len(query.open) <= LATTICE_DIMENSIONS and not bins:
            self.picked = []
        self.sums = np.zeros((sizes[0], SHIFTS, sizes[1]))
        self.points, self.heaviest = np.zeros(sizes[0]), np.zeros(sizes[0])
        self.log_unit = np.full(sizes[0], -1e300)
        self.spent, self.needed = 0.0, RIDGE_NODES / self.sampler.width(unbounded(query))
        self.shared_work, self.row_work = draw_work(query, roles, self.columns, last)

    def run(self, budget: float, tolerance: float) -> Estimate | None:
        """The log of each point's measure, and of its absolute error. No budget makes it a trial."""
        if not self.spent:
            self._extend(np.arange(len(self.points)), 0, _FIRST_POINTS)
        while np.isfinite(self.sums).all() and self.heaviest.all():
            means = self.sums / self.points[:, None, None]
            mean = np.maximum(means.mean(axis=1), _FLOOR)
            error = STANDARD_ERRORS * means.std(axis=1, ddof=1) / math.sqrt(SHIFTS)
            error += self.bins.bias * mean if self.bins else 0.0
            error[self.points * SHIFTS * self.columns < self.needed] = np.inf  # no draw need have met a ridge
            with np.errstate(divide="ignore"):
                value, log_error = (np.log(part) + self.log_unit[:, None] for part in (mean, error))
            log_error = np.logaddexp(log_error, self._log_unseen(value))
            worst = np.exp(np.minimum((log_error - self.peaks.of(value)).max(axis=1), 700))
            if worst.max() <= tolerance:
                return value, log_error
            # Rows that have come equally far share their ancestors' draws.
            wanted = worst > max(tolerance, worst.max() / 2)
            done = int(self.points[wanted].min())
            rows, more = np.flatnonzero(wanted & (self.points == done)), min(done, _NET_POINTS)
            affordable = int(((budget - self.spent) / (SHIFTS * more) - self.shared_work) / self.row_work)
            if affordable < 1:
                return value, log_error
            self._extend(np.sort(rows[np.argsort(-worst[rows])[:affordable]]), done, done + more)
        return None

    def _log_unseen(self, value: Array) -> Array:
        """What each row's draws may all have missed.

        Evidence that is rare in a row can weigh far more than any draw there has. So a missed draw counts
        as the geometric mean of the row's heaviest and the grid's. A row that rests on a few draws has not
        found its mass at all, and there a missed draw counts as the grid's heaviest.
        """
        top = self.peaks.of(value).max(axis=1)
        own = np.log(self.heaviest) + self.log_unit - top
        found = self.sums.sum(axis=1).max(axis=1) >= _MIN_HEAVY_DRAWS * self.heaviest
        missed = np.where(found, (own + own.max()) / 2, own.max())
        return (top + missed + np.log(UNSEEN / SHIFTS / self.points))[:, None]

    def _extend(self, rows: Array, start: int, stop: int) -> None:
        """Add these points to these rows. After one Sobol net they come from another."""
        sampler, most = self.sampler, (_LARGE_TILE if self.shared_work > self.row_work else _TILE) // SHIFTS
        fitting = 2 ** int(math.log2(max(most / len(rows) / self.columns, _FIRST_POINTS)))
        size = min(stop - start, fitting, _TILE_POINTS)
        ends = np.cumsum([sampler.copula_dimensions, sampler.dimensions, len(self.picked)])
        dimensions, (net, skipped) = max(int(ends[-1]), 1), divmod(start, _NET_POINTS)
        uniform = sobol_points(dimensions, skipped + stop - start, SHIFTS, start=skipped, seed=[net][:net])
        sums = np.zeros((len(rows), SHIFTS, self.bins.size if self.bins else self.columns))
        step = max(most // (size * self.columns), 1)
        for first in range(0, stop - start, size):
            tile = uniform[:, :, first : first + size].reshape(len(uniform), -1)
            even, normal, picks, _ = np.split(tile, ends)
            noise, log_u = special.ndtri(normal), dict(zip(self.picked, np.log(picks), strict=True))
            log_u |= sampler.draw_coupled(tile.shape[1], np.random.default_rng(start + first), even)
            for top in range(0, len(rows), step):
                checkpoint()
                self._add(rows[top : top + step], sums[top : top + step], noise, log_u)
        self.sums[rows] += self.bins.convolved(sums) if self.bins else sums
        self.points[rows] = stop
        self.spent += SHIFTS * (stop - start) * (self.shared_work + rows.size * self.row_work)

    def _add(self, rows: Array, sums: Array, noise: Array, log_u: Mapping[str, Array]) -> None:
        roles = map_arrays(self.roles, lambda field: (field[rows] if len(field) > 1 else field)[..., None])
        values, log_weight = self.sampler.run(roles, noise, log_u)
        log_weight = np.broadcast_to(log_weight, (len(rows), self.columns, noise.shape[-1]))
        top = log_weight.max(axis=(1, 2))
        if (heavier := top > self.log_unit[rows] + _MAX_LOG_WEIGHT).any():
            moved = rows[heavier]
            ratio = np.exp(self.log_unit[moved] - top[heavier])
            sums[heavier] *= ratio[:, None, None]
            self.sums[moved] *= ratio[:, None, None]
            self.heaviest[moved] *= ratio
            self.log_unit[moved] = top[heavier]
        with np.errstate(over="ignore", invalid="ignore"):  # a density may have a pole
            weight = np.exp(log_weight - self.log_unit[rows, None, None])
            if self.bins:
                heaviest = self.bins.add(sums, weight, values)
            else:
                sums += weight.reshape(len(rows), self.columns, SHIFTS, -1).sum(axis=-1).transpose(0, 2, 1)
                heaviest = weight.max(axis=(1, 2))
        self.heaviest[rows] = np.maximum(self.heaviest[rows], heaviest)


def draw_work(query: ReducedQuery, roles: Roles, columns: int, last: str | None) -> tuple[float, float]:
    """What one draw costs the whole grid, and each row."""
    along: dict[str, set[int]] = {}  # the axes along which each variable's value varies
    work = dict.fromkeys([(), (0,), (1,), (0, 1)], 0.0)
    reach = {}
    for name, marginal in query.marginals.items():
        own = (
            {axis for axis, length in enumerate(roles[name].shape) if length > 1} if name in roles else set()
        )
        reach[name] = own.union(*(along[parent] for parent in marginal.parents if parent in along))
        along[name] = reach[name] if name in query.open else own
    for district in query.districts:
        coupled = len(district.marginals) > 1
        for name, marginal in district.marginals.items():
            base = base_of(marginal)
            cost = (
                20 + (15 * len(base.scales) if isinstance(base, Experts) else 0) + 30 * (base is not marginal)
            )
            inverted = isinstance(base, Experts) and name in query.open and (coupled or name in roles)
            axes = reach[name] | {0} if name == last else reach[name]
            work[tuple(sorted(axes))] += cost * (6 if inverted else 2 if coupled else 1)
        if coupled and not roles.keys().isdisjoint(district.marginals):
            whole = set().union(*(reach[name] for name in district.marginals))
            for copula in district.copulas:
                members = district.marginals.keys() & copula.variables
                ordinal = any(district.marginals[name].discrete for name in members)
                axes = set().union(*(reach[name] for name in members))
                work[tuple(sorted(axes))] += 25 * len(members) ** 2 * (3 if ordinal else 1)
                work[tuple(sorted(whole))] += 15
    shared = work[()] + columns * work[1,]
    # What is shared is repeated for each tile of rows.
    repeats = min(SHIFTS * _FIRST_POINTS * columns / _TILE, 1)
    return shared + 30 * len(query.open), work[0,] + columns * (10 + work[0, 1]) + repeats * shared
