"""A plot grid from a weighted histogram: the axes' variables are drawn like any others, and counted.

A draw costs the same however many points the grid has, and lands where the mass is, since its noise comes
from a `NoiseProposal`. Levels and CDFs are sums of cells, and a grid with no axes is the mean weight.
A density is smoothed by a Gaussian kernel of order six.
Its bias is told by the fit of the next wider bandwidth, as if the difference all came from the narrowest
ridge that the parameters allow, and is at least twice what any narrower fit proves (Lepski's method).

A variable that nothing else reads needs no such smoothing. Most of its own normal noise is left out of the
draws and becomes the kernel, which has no bias and far less variance (Rao-Blackwellisation).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from cdn_core.factors.roles import AtMost, Role, Value
from cdn_core.models.approximate import Approximate
from cdn_core.models.mixed.district_terms import Roles
from cdn_core.models.mixed.experts import as_experts
from cdn_core.models.mixed.inference.cubature import UNSEEN
from cdn_core.models.mixed.inference.grid_errors import Estimate, Peaks
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.mixed.inference.ridges import WIDEST_STEP
from cdn_core.models.mixed.inference.simulation import simulation_of
from cdn_core.models.mixed.marginal import log_normal_pdf
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_CHUNK, _FIRST_CHUNK = 2**13, 2**11
_STANDARD_ERRORS = 3.0  # the normal 99% point is 2.58; the rest allows for skew
_MIN_EFFECTIVE_SIZE = 200
_BINS, _MARGIN = 256, 0.2  # a density's bins reach this share of the axis past each end
_BANDWIDTHS = 0.2 / np.sqrt(2) ** np.arange(10)  # as shares of the axis
_NARROWEST_RIDGE = 0.001  # likewise; the stated bias grows as a ridge gets narrower than the bandwidth
_MAX_POINTS = 2**9
_KERNEL_SHARE = 0.95  # of a variable's least scale; the rest keeps its draws smooth across a bin
_REACH, _BIN_WIDTH = 8.0, 0.25  # in deviations of such a kernel
_MAX_BINS = 2**9


@dataclass(frozen=True, eq=False)
class _Cells:
    """The cells of one axis, and the weights (bandwidths or 1, points, cells) that make values of them."""

    name: str | None
    edges: Array
    kernels: Array
    ridge: float = math.inf
    """The narrowest that the density can have, as a share of the axis."""

    @classmethod
    def of(cls, name: str, role: Role, discrete: bool, step: float) -> "_Cells | None":
        """The cells for the points of ``role``; None if no histogram can give them."""
        if not isinstance(role, Value | AtMost) or role.x.size > _MAX_POINTS:
            return None
        points = role.x.reshape(-1, 1)
        if isinstance(role, AtMost):
            edges = np.unique(points)
            return cls(name, edges, 1.0 * (np.append(edges, np.nan) <= points)[None])
        if discrete:
            edges = np.unique([points - 1, points])
            return cls(name, edges, 1.0 * (np.append(edges, np.nan) == points)[None])
        span = float(np.ptp(points))
        if step / WIDEST_STEP < _NARROWEST_RIDGE * span or not span:
            return None
        edges = points.min() + span * np.linspace(-_MARGIN, 1 + _MARGIN, _BINS + 1)
        widths = span * _BANDWIDTHS[:, None, None]
        t = np.clip(((edges[1:] + edges[:-1]) / 2 - points) / widths, -9, 9)
        kernels = np.exp(log_normal_pdf(t)) * (15 - t * t * (10 - t * t)) / (8 * widths)
        return cls(name, edges, np.pad(kernels, [(0, 0), (0, 0), (1, 1)]), step / WIDEST_STEP / span)

    @classmethod
    def of_noise(cls, name: str, points: Array, deviation: float) -> "_Cells | None":
        """The cells for the density of the draws plus a normal noise; None if there would be too many."""
        count = math.ceil((np.ptp(points) / deviation + 2 * _REACH) / _BIN_WIDTH)
        if count > _MAX_BINS or points.size > _MAX_POINTS:
            return None
        edges = points.min() + deviation * (_BIN_WIDTH * np.arange(count + 1) - _REACH)
        narrowed = deviation * math.sqrt(1 - _BIN_WIDTH**2 / 12)  # binning adds this variance (Sheppard)
        t = np.clip(((edges[1:] + edges[:-1]) / 2 - points.reshape(-1, 1)) / narrowed, -12, 12)
        return cls(name, edges, np.pad(np.exp(log_normal_pdf(t)) / narrowed, [(0, 0), (1, 1)])[None])


_NO_AXIS = _Cells(None, np.zeros(0), np.ones((1, 1, 1)))


def _lost_height(bandwidth: Array) -> Array:
    """The share of its height that smoothing takes from a normal ridge of width 1."""
    q = bandwidth**2 / (1 + bandwidth**2)
    return 1 - (1 + q / 2 + 3 * q**2 / 8) * np.sqrt(1 - q)


class WeightedHistogram:
    """The running sums of the weights, and of their squares, in each cell.

    ``query`` leaves the axes' variables open, and one draw of it costs ``work``. If ``conditional``, the
    errors are those of the values as shares of the total weight, which is the measure of the query's roles.
    It is ``blurred`` if most of its error is a bias of the narrowest bandwidth, which no draws can mend.
    """

    def __init__(
        self, query: ReducedQuery, axes: Sequence[_Cells], work: float, *, conditional: bool = False
    ) -> None:
        self._roles, self._axes, self._work, self._conditional = query.roles, axes, work, conditional
        self._sampler = simulation_of(query)
        self._proposal = self._sampler.proposal(query.roles)[0]
        self._sums = np.zeros((2, *(len(axis.edges) + 1 for axis in axes)))
        self._draws, self._log_unit = 0, -math.inf
        self._found: Estimate | None = None
        self.blurred = False

    @property
    def spent(self) -> float:
        """The work so far."""
        return self._draws * self._work

    @property
    def log_condition(self) -> Approximate | None:
        """The log of the mean weight, if the errors are relative to it."""
        total, squares = self._sums.sum(axis=(1, 2))
        if not self._conditional or not total:
            return None
        noise = _STANDARD_ERRORS * math.sqrt(max(squares - total**2 / self._draws, 0))
        return Approximate(math.log(total / self._draws) + self._log_unit, math.hypot(noise, UNSEEN) / total)

    def run(self, budget: float, tolerance: float) -> Estimate | None:
        """The log of each point's measure, and of its absolute error; None if too few draws have weight."""
        while not self._draws or self.spent + _FIRST_CHUNK * self._work < budget:
            rough = Peaks().share(self._found) / tolerance
            if rough <= 1:
                break
            wanted = 1.2 * self._draws * rough**2 if self._draws else 2**15
            stop = max(min(wanted, budget / self._work), self._draws + _FIRST_CHUNK)
            while self._draws < stop:
                self._add(min(_CHUNK, math.ceil(stop - self._draws)))
            self._found = self._estimate()
        return self._found

    def _add(self, n: int) -> None:
        checkpoint()
        rng = np.random.default_rng([1, self._draws])
        noise, log_ratio = self._proposal.draw(n, rng)
        values, log_weight = self._sampler.run_on_noise(self._roles, noise, rng)
        log_weight = log_weight + log_ratio
        self._draws += n
        if (top := max(log_weight.max(), self._log_unit)) == -math.inf:
            return
        self._sums *= np.exp((self._log_unit - top) * np.array([1, 2]))[:, None, None]
        self._log_unit, weight, cell = top, np.exp(log_weight - top), np.zeros(n, dtype=np.intp)
        for axis in self._axes:
            if axis.name is not None:
                cell = cell * (len(axis.edges) + 1) + np.searchsorted(axis.edges, values[axis.name])
        for sums, power in zip(self._sums, (weight, weight * weight), strict=True):
            sums += np.bincount(cell, power, sums.size).reshape(sums.shape)

    def _estimate(self) -> Estimate | None:
        sums, squares = self._sums
        if not sums.sum() ** 2 > _MIN_EFFECTIVE_SIZE * squares.sum():
            return None
        down, across = (axis.kernels for axis in self._axes)
        fits = down @ sums @ across.mT
        variance = np.square(down) @ squares @ np.square(across).mT
        if self._conditional:
            ratio = fits / sums.sum()
            variance += ratio * (ratio * squares.sum() - 2 * (down @ squares @ across.mT))
        else:
            variance -= np.square(fits) / self._draws
        # The heaviest weight is the unit.
        unseen = UNSEEN * down.max(axis=(1, 2), keepdims=True) * across.max(axis=(1, 2), keepdims=True)
        noise = np.hypot(_STANDARD_ERRORS * np.sqrt(np.maximum(variance, 0)), unseen)
        value, error = self._best(fits, noise) if len(fits) > 1 else (fits[0], noise[0])
        log_unit = self._log_unit - math.log(self._draws)
        return np.log(np.maximum(value, 1e-3 * error)) + log_unit, np.log(1.001 * error) + log_unit

    def _best(self, fits: Array, noise: Array) -> tuple[Array, Array]:
        """The fit with the least error, and that error."""
        lost = _lost_height(_BANDWIDTHS / min(axis.ridge for axis in self._axes))
        best = fits[0], np.full(fits[0].shape, np.inf)
        for k in range(2, len(fits) - 1):
            change, factor = np.abs(fits[k] - fits[k - 1]), max(lost[k] / (lost[k - 1] - lost[k]), 1 / 3)
            bias = np.maximum(factor * change - noise[k] / 4, 0)  # about that much of the difference is noise
            shown = (np.abs(fits[k + 1 :] - fits[k]) - 2 * noise[k + 1 :]).max(axis=0)
            near = [
                1 + 2 * int(_BANDWIDTHS[k] * axis.kernels.shape[1] / 2) * (len(axis.kernels) > 1)
                for axis in self._axes
            ]
            error = noise[k] + ndimage.maximum_filter(np.maximum(bias, 2 * shown), near)
            best = min(best, (fits[k], error), key=lambda fit: fit[1].max())
        self.blurred = bool(factor * (change - noise[k]).max() > best[1].max() / 2)
        return best


def freed(
    query: ReducedQuery, roles: Roles, steps: Mapping[str, float]
) -> tuple[ReducedQuery, list[_Cells]] | None:
    """The query with the variables of its two axes left open, and their cells; None if they have none.

    Every field of ``roles`` that is not a scalar has two dimensions.
    """
    axes = []
    for axis in range(2):
        names = [name for name, role in roles.items() if role.shape and role.shape[axis] > 1]
        if not names:
            axes.append(_NO_AXIS)
            continue
        name = names[0]
        if names[1:] or name not in query.marginals or min(roles[name].shape) > 1:
            return None
        role, discrete = roles[name], query.marginals[name].discrete
        cells = None
        if isinstance(role, Value) and name in query.barren and (own := as_experts(query.marginals[name])):
            deviation = _KERNEL_SHARE * min(own.scales)
            if cells := _Cells.of_noise(name, role.x, deviation):
                narrower = replace(own, scales=np.sqrt(np.square(own.scales) - deviation**2).tolist())
                query = query.with_marginal(name, narrower)
        if not (cells := cells or _Cells.of(name, role, discrete, steps.get(name, 0.0))):
            return None
        axes.append(cells)
    drawn = {*query.open, *(axis.name for axis in axes)}
    rest = {name: role for name, role in roles.items() if not role.shape}
    return replace(query, roles=rest, open=tuple(name for name in query.marginals if name in drawn)), axes
