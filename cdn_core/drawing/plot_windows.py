"""What to plot when the user has not said: which variables, over what range, and at what point.

A window runs from the 0.2% to the 99.8% quantile, unless heavy tails would squeeze the body of the
distribution into a few cells. For a CDN the quantiles come from its CDF, in about three small queries. For a
mixed CDN they come from one seeded weighted sample, since its CDFs may need integrals.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cdn_core.errors import QueryError
from cdn_core.factors.factor import Factor, Family
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.graphs.structure import reachable
from cdn_core.models.axis import Axis
from cdn_core.models.cdn import CDN
from cdn_core.models.events import Event, require_possible
from cdn_core.models.interpolated_grids import require_plottable
from cdn_core.models.inversion import invert
from cdn_core.models.mixed.inference.routes import may_be_impossible
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import ROUGH_SIZE, Model
from cdn_core.models.weighted_samples import sampled_quantiles
from cdn_core.types import Array

_SHARES = np.array([0.002, 0.05, 0.25, 0.5, 0.75, 0.95, 0.998])
_PROBIT_STEP = 0.1  # interpolating across this moves a quantile by far less than a plot can show
_MAX_MISSED_MASS = 2e-4  # a tenth of the least share
_MAX_QUARTILE_RANGES = 10
_PADDING = 0.04
_LEAST_FILL = 0.4
_LOOSE = 0.1
_LOWEST_WEIGHT = 0.1  # a lowest level is a poor example: whatever is read at the level below is 0
_FINEST = 1e-11  # the narrowest window, as a share of its distance from zero


@dataclass(frozen=True)
class Window:
    """A range of one variable.

    ``body`` is the part that has to stay in view: about its middle 90%. A ``loose`` window was kept from an
    earlier model, and is visibly not the one that this model would get.
    """

    low: float
    high: float
    middle: float
    body: tuple[float, float]
    heavy_tailed: bool = False
    levels: tuple[str, ...] | None = field(default=None, repr=False)
    loose: bool = False

    def axis(self, name: str, size: int) -> Axis:
        """``size`` points across the window, or all the levels."""
        if self.levels:
            return Axis.of_levels(name, self.levels)
        return Axis.between(name, self.low, self.high, size)

    @property
    def surroundings(self) -> tuple[float, float]:
        """The range, doubled about its centre."""
        room = (self.high - self.low) / 2
        return self.low - room, self.high + room

    def around(self, x: float) -> "Window":
        """The window, widened if need be to keep ``x`` in view."""
        room = _PADDING * (max(self.high, x) - min(self.low, x))
        return self.joined(Window(x - room, x + room, x, (x, x)))

    def _including(self, low: float, high: float) -> "Window":
        return self if self.levels else replace(self, low=min(self.low, low), high=max(self.high, high))

    def joined(self, other: "Window") -> "Window":
        """The least window that shows both."""
        body = min(self.body[0], other.body[0]), max(self.body[1], other.body[1])
        return replace(self._including(other.low, other.high), body=body)

    def steadied(self, before: "Window | None") -> "Window":
        """Stay with the range ``before`` while it still suits, so that a change of the model can be seen.

        Examples
        --------
        >>> before = Window(-3, 3, 0, (-1.6, 1.6))
        >>> Window(-2, 4, 1, (-0.6, 2.6)).steadied(before).high
        3
        >>> Window(-1, 5, 2, (0.4, 3.6)).steadied(before).high
        5
        """
        if before is None or self.levels != before.levels:
            return self
        kept = replace(self, low=before.low, high=before.high, middle=before.middle)
        if self.body[0] < kept.low or self.body[1] > kept.high:
            kept = kept._including(self.low, self.high)
        width = self.high - self.low
        if width < _LEAST_FILL * (kept.high - kept.low):
            return self
        return replace(kept, loose=max(abs(kept.low - self.low), abs(kept.high - self.high)) > _LOOSE * width)


def windows_of(
    model: Model, names: Sequence[str], condition: Event, near: Mapping[str, Window] | None = None
) -> dict[str, Window]:
    """The window of each variable given a condition at one point. Those ``near`` them shorten the search.

    Examples
    --------
    >>> from cdn_core import CDN, Gaussian
    >>> window = windows_of(CDN([Gaussian(["X"], mean=10)]), ["X"], {})["X"]
    >>> round(window.low, 1), window.middle, round(window.high, 1)
    (6.9, 10.0, 13.1)
    """
    continuous = [name for name in names if not model.types[name].discrete]
    if condition and continuous:
        if isinstance(model, CDN):  # before the ranges, which would take seconds themselves
            require_plottable(list(model.linked(continuous, condition).values()), continuous[:2], condition)
        if not isinstance(model, MixedCDN) or may_be_impossible(model.network, condition):
            log_condition = model.restricted(continuous, condition, grid=True)(condition)
            require_possible(log_condition, condition, model.levels)
    quantiles = sampled_quantiles(model, continuous, _SHARES, condition)
    for name in continuous:
        if name not in quantiles:
            log_event = model.restricted([name], condition, grid=isinstance(model, CDN))
            span = near[name].surroundings if near and name in near else None
            roughly = partial(invert, step=_PROBIT_STEP, near=span)
            find = model.inverse_cdf if isinstance(model, MixedCDN) else roughly
            quantiles[name] = np.asarray(find(log_event, name, _SHARES, condition))
    return {
        name: _around(name, quantiles[name]) if name in quantiles else _all_levels(model.levels[name])
        for name in names
    }


def window_of_density(axis: Axis, density: Array) -> Window | None:
    """The window of a density that is given along an axis; None unless its points hold all of the mass."""
    step = axis.points[1] - axis.points[0]
    cdf = density.cumsum() * step
    if not abs(cdf[-1] - 1) < _MAX_MISSED_MASS:
        return None
    return _around(axis.name, np.interp(_SHARES, cdf, axis.points) + step / 2)


def sampled_windows(model: Model, names: Sequence[str]) -> dict[str, Window]:
    """Rough windows of many variables, from one small sample. An ordinal variable's middle is its mode."""
    draws = model.typical_sample(ROUGH_SIZE)
    return {
        name: _all_levels(model.levels[name], np.bincount(draws[name].astype(int)).argmax())
        if model.types[name].discrete
        else _around(name, _sample_quantiles(draws[name]))
        for name in names
    }


def same_marginals(old: Model, new: Model, names: Sequence[str]) -> bool:
    """Whether an edit is known to leave each of these variables' own distribution, and so its window, alone.

    Examples
    --------
    >>> from cdn_core import Gaussian
    >>> old, new = (CDN([Gaussian(["X", "Y"], mean=[x, 0])]) for x in (0, 1))
    >>> same_marginals(old, new, ["X"]), same_marginals(old, new, ["Y"])
    (False, True)
    """
    if not (isinstance(old, CDN) and isinstance(new, CDN) and old.ordinal == new.ordinal):
        return old is new

    def same(key: str, name: str) -> bool:
        before, after = old.all_factors[key], new.all_factors[key]
        return before is after or _own_form(before, name) == _own_form(after, name)

    return all(
        old.factors_of.get(name) == new.factors_of[name] and all(same(k, name) for k in new.factors_of[name])
        for name in names
    )


def _own_form(factor: Factor, name: str) -> object:
    """What settles a factor's marginal CDF of one variable."""
    if not isinstance(factor, Family):
        return object()
    form = factor._form.marginal((factor.variables.index(name),))
    return form.shape_key, *form.loc, *form.scale


def typical_point(model: Model) -> tuple[dict[str, float], dict[str, Window]]:
    """Round values near the medians and likely level indices, with each variable's usual range.

    The levels all come from one draw, since the commonest level of each may be impossible together.
    """
    windows = sampled_windows(model, model.variables)
    point = {name: window.middle for name, window in windows.items()}
    if model.levels:
        draws = model.typical_sample(ROUGH_SIZE)
        levels = {name: draws[name].astype(int) for name in model.levels}
        weights = [np.bincount(seen)[seen] * np.where(seen, 1, _LOWEST_WEIGHT) for seen in levels.values()]
        row = np.log(weights).sum(axis=0).argmax()
        point |= {name: float(seen[row]) for name, seen in levels.items()}
    return point, windows


def _sample_quantiles(draws: Array) -> Array:
    """What `np.quantile` gives at `_SHARES`, in a fifth of its time."""
    return np.interp(_SHARES * (len(draws) - 1), np.arange(len(draws)), np.sort(draws))


def _all_levels(levels: tuple[str, ...], middle: int | np.integer = 0) -> Window:
    top = len(levels) - 1.0
    return Window(0.0, top, float(middle), (0.0, top), levels=levels)


def _around(name: str, quantiles: Array) -> Window:
    lowest, low, lower, middle, upper, high, highest = quantiles.tolist()
    if not max(abs(lower), abs(upper)) < 1e30:
        raise QueryError(f"{name} takes values past 1e30, which cannot be plotted. Give it a smaller scale.")
    reach = _MAX_QUARTILE_RANGES * (upper - lower or 1.0)
    start = max(lowest, low - (high - low) / 2, lower - reach)
    end = min(highest, high + (high - low) / 2, upper + reach)
    heavy = highest - lowest > 1.5 * (end - start)
    padding = max(_PADDING * (end - start), _FINEST * abs(middle)) or 1.0
    digits = 1 - math.floor(math.log10(padding / _PADDING / 2))
    body = max(low, start), min(high, end)
    return Window(start - padding, end + padding, round(middle, digits) + 0.0, body, heavy)


def plot_order(graph: Graph, first: Sequence[str] = ()) -> list[str]:
    """All the variables: ``first``, then outwards along the edges from them, with latent ones last.

    Without ``first`` it starts from the pair of adjacent observed variables that is nearest the roots, since
    ancestors have to be integrated out.

    Examples
    --------
    >>> plot_order(ADMG(["A", "U", "D", "C", "B"], [("U", "B"), ("B", "C"), ("C", "D")], latent=["U"]))
    ['B', 'C', 'D', 'A', 'U']
    """
    depth = dict.fromkeys(graph.nodes, 0)
    if isinstance(graph, ADMG):
        for name in graph.order:
            depth[name] = max((depth[parent] + 1 for parent in graph.parents(name)), default=0)
    pairs = [pair for pair in (*graph.bidirected, *graph.directed) if graph.latent.isdisjoint(pair)]
    pairs.sort(key=lambda pair: max(depth[name] for name in pair))
    neighbours = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)

    reached = reachable(first or (pairs[0] if pairs else ()), neighbours.__getitem__)
    rest = (name for name in graph.nodes if name not in reached)
    return [*reached, *sorted(rest, key=graph.latent.__contains__)]
