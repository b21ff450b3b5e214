"""The numbers behind every plot of a model: a density, log density or CDF along one axis or over two.

The engine broadcasts a row against a column, so only the factors on both variables are evaluated at every
point. Marginals are queries of their own, not sums over the grid, so they are right whatever it cuts off.

The same grids show a stochastic order (two CDFs, or for sets their difference over a plane) and the pieces of
a model (thesis Figure 3.3). A CDN's pieces are its factors. A mixed CDN's are its conditional marginals and
its copulas, which get standard normal marginals since their densities on the unit square have poles.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from cdn_core.drawing.plot_windows import Window, window_of_density, windows_of
from cdn_core.errors import SingularError
from cdn_core.factors.copula import Copula
from cdn_core.factors.roles import AtMost
from cdn_core.models.approximate import Approximate, difference, error_of, exp, two_sided
from cdn_core.models.axis import Axis
from cdn_core.models.cdn import CDN
from cdn_core.models.checks.gap import ROUNDING
from cdn_core.models.events import Event, require_possible
from cdn_core.models.measure import NEGLIGIBLE_ERROR
from cdn_core.models.mixed.district_terms import log_marginal
from cdn_core.models.mixed.inference.conditional_sampling import conditional_draws
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.transformed import support_of
from cdn_core.models.model import Model
from cdn_core.models.ordering import Ordering
from cdn_core.models.working.network import tied_variables
from cdn_core.types import Array

Scale = Literal["pdf", "log", "cdf"]

_LOG_DEPTH = 16.0
"""How far below its peak a log density is worth showing."""
_SPIKE = 4.0  # times the highest value outside the top cells
_TOP_CELLS = 0.004
_MAX_DRAFT_MISS = 0.01
_MAX_DRAFT_RIPPLE = 0.05  # of a marginal's peak


@dataclass(frozen=True, eq=False)
class Grid:
    """Values on ``axes``. With two, rows follow the second and columns the first.

    Attributes
    ----------
    scale
        What the values are. Variables with no joint density have "cdf" whatever was asked for.
    error
        The largest absolute error; for a log density, among the values within 5 of the peak.
    singular
        Why a density was not given, if it was not.
    unknown
        The share of the values whose error has no finite estimate, and so is not in ``error``.
    heaps
        The values on its axes that have a probability of their own, which a density leaves out.
    """

    axes: tuple[Axis, ...]
    values: Array
    scale: Scale
    error: float = 0.0
    singular: str = ""
    unknown: float = 0.0
    heaps: tuple[tuple[str, float], ...] = ()

    @cached_property
    def range(self) -> tuple[float, float]:
        """The values worth telling apart. A pole of the density, or a far tail of its log, is left out."""
        finite = self.values[np.isfinite(self.values)]
        if self.scale == "cdf" or not finite.size:
            return 0.0, 1.0
        peak = float(finite.max())
        if self.scale == "log":
            low = max(float(finite.min()), peak - _LOG_DEPTH)
            return low - 0.1 * (peak - low or 1.0), peak
        if all(axis.levels for axis in self.axes):
            return 0.0, peak or 1.0
        rank = finite.size - 2 - int(_TOP_CELLS * finite.size)
        if np.count_nonzero(finite < peak / _SPIKE) <= rank:  # as for most plots, which need no sorting
            return 0.0, peak or 1.0
        below_top = float(np.partition(finite, rank)[rank])
        # Cells that hold nearly all there is are a narrow peak, not a pole, and must not be cut.
        return 0.0, (min(peak, _SPIKE * below_top) if below_top > peak / 100 else peak) or 1.0


def tabulate(model: Model, axes: Sequence[Axis], condition: Event, scale: Scale = "pdf") -> Grid:
    """Evaluate ``model`` on one or two axes. Variables on neither and not in ``condition`` are marginalised.

    Examples
    --------
    >>> from cdn_core import CDN, Minimum
    >>> axes = [Axis(name, np.linspace(-1, 1, 3)) for name in "XY"]
    >>> grid = tabulate(CDN([Minimum(["X", "Y"])]), axes, {})
    >>> grid.scale, grid.values.shape
    ('cdf', (3, 3))
    """

    def logs_on(at_most: bool) -> Array:
        event = {axis.name: axis.role(i, at_most) for i, axis in enumerate(axes)}
        return model.log_conditional(event, condition, grid=True)

    try:
        logs, singular = logs_on(scale == "cdf"), ""
    except SingularError as error:
        logs, scale, singular = logs_on(True), "cdf", str(error)
    return _beside_heaps(model, _grid(axes, logs, scale, singular), len(axes))


def conditional_grid(
    model: Model, axis: Axis, given: Sequence[Axis], condition: Event, scale: Scale = "pdf"
) -> Grid:
    """The distribution along ``axis`` at every point of the ``given`` axes; NaN where one cannot occur.

    The last dimension follows ``axis``, the one before it the first of ``given``, and so on.

    Examples
    --------
    >>> from cdn_core import CDN, Table
    >>> a, b = (Axis.of_levels(name, ("0", "1")) for name in "AB")
    >>> conditional_grid(CDN([Table(["A", "B"], [[0.3, 0.1], [0.1, 0.5]])]), a, [b], {}).values.round(2)
    array([[0.75, 0.25],
           [0.17, 0.83]])
    """
    known = {**condition, **{each.name: each.role(i) for i, each in enumerate(given, 1)}}
    if condition:
        require_possible(model.log_event(condition), condition, model.levels)
    # Terms that cancel are left out, unless one of them may be what makes a point impossible.
    names = [axis.name, *(each.name for each in given if each.levels)]
    log_event = model.restricted(names, {v: role for v, role in known.items() if v not in names}, grid=True)
    below, singular = log_event(known), ""
    try:
        above = log_event({**known, axis.name: axis.role(0, scale == "cdf")})
    except SingularError as error:
        above, scale, singular = log_event({**known, axis.name: axis.role(0, True)}), "cdf", str(error)
    with np.errstate(invalid="ignore"):
        logs = difference(above, below)
    impossible = ~np.isfinite(np.asarray(below))
    logs = Approximate(np.where(impossible, np.nan, logs), np.where(impossible, 0.0, error_of(logs)))
    return _beside_heaps(model, _grid([axis, *given], logs, scale, singular), 1)


def _beside_heaps(model: Model, grid: Grid, count: int) -> Grid:
    """A density along the first ``count`` axes, without the probabilities of any heaps on them."""
    mixed = getattr(model, "rest", model)
    if grid.scale == "cdf" or not isinstance(mixed, MixedCDN):
        return grid
    values, heaps = grid.values, []
    for place, axis in enumerate(grid.axes[:count]):
        if axis.name in mixed.marginals and (support := support_of(mixed.marginals[axis.name])):
            heaps += [(axis.name, end) for end in support.heaps]
            on_heap = np.isin(axis.points, support.heaps).reshape(-1, *[1] * place)
            values = np.where(on_heap, -np.inf if grid.scale == "log" else 0.0, values)
    return replace(grid, values=values, heaps=tuple(heaps))


def _grid(axes: Sequence[Axis], logs: Array, scale: Scale, singular: str) -> Grid:
    found = two_sided(logs) if scale == "log" else exp(logs)
    values = np.asarray(found)
    if not isinstance(found, Approximate):
        return Grid(tuple(axes), values, scale, singular=singular)
    errors = np.where(np.isnan(values), 0.0, error_of(found))
    known = np.isfinite(errors)
    relevant = known & (values >= np.fmax.reduce(values, axis=None) - 5) if scale == "log" else known
    return Grid(
        tuple(axes), values, scale, float(errors.max(initial=0, where=relevant)), singular, 1 - known.mean()
    )


def is_singular(model: Model) -> bool:
    """Whether a factor ties variables together, so that all of them at once have no density."""
    return isinstance(model, CDN) and bool(tied_variables(model))


def margins_of(model: Model, grid: Grid, condition: Event, known: Sequence[Grid] = ()) -> list[Grid]:
    """The marginal along each axis, which may be ``known``: a CDF if the grid holds one, else a density."""
    scale: Scale = "cdf" if grid.scale == "cdf" else "pdf"

    def along(axis: Axis) -> Grid:
        for each in known:
            [own] = each.axes
            if (own.name, each.scale) == (axis.name, scale) and np.array_equal(own.points, axis.points):
                return each
        return tabulate(model, [axis], condition, scale)

    return [along(axis) for axis in grid.axes]


def summed_margins(grid: Grid) -> list[Grid]:
    """Rough marginal densities, for a draft: the sums over a grid that holds and resolves the mass.

    Examples
    --------
    >>> from cdn_core import CDN, Gaussian
    >>> axes = [Axis(name, np.linspace(-3.2, 3.2, 65)) for name in "XY"]
    >>> float(summed_margins(tabulate(CDN([Gaussian(["X", "Y"])]), axes, {}))[0].values[32].round(2))
    0.4
    """
    if grid.scale == "cdf" or len(grid.axes) != 2 or any(axis.levels for axis in grid.axes):
        return []  # a bar has its number on it
    density = np.exp(grid.values) if grid.scale == "log" else grid.values
    (x, y), (dx, dy) = grid.axes, (axis.points[1] - axis.points[0] for axis in grid.axes)
    along_x, along_y = density.sum(axis=0) * dy, density.sum(axis=1) * dx
    if not abs(along_x.sum() * dx - 1) < _MAX_DRAFT_MISS:
        return []
    # Across a ridge that is thinner than a cell, the odd and the even cells have different sums.
    for lines, sums in (density, along_x / dy), (density.T, along_y / dx):
        if np.abs(2 * lines[::2].sum(axis=0) - sums).max() > _MAX_DRAFT_RIPPLE * sums.max():
            return []
    return [Grid((x,), along_x, "pdf"), Grid((y,), along_y, "pdf")]


def windows_and_margins(
    model: Model, names: Sequence[str], condition: Event, before: Mapping[str, Window], size: int
) -> tuple[dict[str, Window], list[Grid]]:
    """`windows_of`, and some marginal densities on the axes of ``size`` points that there were ``before``.

    After a small change, one query gives both: the density on the earlier axis, continued to twice its
    length. Where that misses some mass, or is not exact and quick, the window is sought as usual.
    """
    windows, margins = {}, []
    for name in names:
        last = before.get(name)
        if not last or last.heavy_tailed or last.levels or not _has_exact_density(model, name, condition):
            continue
        axis, room = last.axis(name, size), size // 2
        first, second = axis.points[:2]
        longer = Axis(name, first + (second - first) * np.arange(-room, size + room))
        longer.points[room:-room] = axis.points
        grid = tabulate(model, [longer], condition)
        if not grid.singular and (window := window_of_density(longer, grid.values)):
            windows[name] = window
            margins.append(replace(grid, axes=(axis,), values=grid.values[room:-room]))
    if rest := [name for name in names if name not in windows]:
        windows |= windows_of(model, rest, condition, before)
    return {name: windows[name] for name in names}, margins


def _has_exact_density(model: Model, name: str, condition: Event) -> bool:
    if not isinstance(model, CDN) or model.types[name].discrete:
        return False
    factors = model.linked([name], condition).values()
    return all(getattr(factor, "accuracy", 0.0) <= NEGLIGIBLE_ERROR for factor in factors)


def empirical(axis: Axis, draws: Array, scale: Scale, bins: int = 32) -> tuple[Array, Array]:
    """The edges and heights of a sample's histogram over ``axis``, or of its CDF, on the same scale.

    Examples
    --------
    >>> empirical(Axis("A", np.arange(2), ("no", "yes")), np.array([0, 1, 1, 1]), "pdf")[1]
    array([0.25, 0.75])
    """
    count = len(axis.points) if axis.levels or scale == "cdf" else bins
    edges = np.linspace(*axis.span, count + 1)
    if scale == "cdf":
        return edges, np.searchsorted(np.sort(draws), axis.points, side="right") / len(draws)
    heights = np.histogram(draws, edges)[0] / len(draws) / np.diff(edges)
    with np.errstate(divide="ignore"):
        return edges, np.log(heights) if scale == "log" else heights


def shared_windows(model: Model, ordering: Ordering, condition: Event) -> list[Window]:
    """A window for each pair of compared variables, stretched to the crossing if that is near."""
    own = windows_of(model, list(dict.fromkeys(ordering.a + ordering.b)), condition)
    windows = [own[a].joined(own[b]) for a, b in zip(ordering.a, ordering.b, strict=True)]
    for place, t in enumerate(ordering.crossing or ()):
        window = windows[place]
        width = window.high - window.low
        if window.low - width / 2 < t < window.high + width / 2:
            windows[place] = window.around(t)
    return windows


def compared_cdfs(
    model: Model, ordering: Ordering, thresholds: Sequence[Array], condition: Event
) -> tuple[Array, Array]:
    """The CDFs of the two sets at the same thresholds, one array of them for each pair."""
    first, second = (
        exp(
            model.log_conditional(
                dict(zip(names, map(AtMost, thresholds), strict=True)), condition, grid=True
            )
        )
        for names in (ordering.a, ordering.b)
    )
    return first, second


def cdf_difference(model: Model, ordering: Ordering, x: Axis, y: Axis, condition: Event) -> Array:
    """F_a - F_b over the first two thresholds, and 0 where that is within its error or rounding.

    Any other thresholds are at the crossing, or else unbounded.

    Examples
    --------
    >>> from cdn_core import CDN, Gaussian
    >>> from cdn_core.models.ordering import stochastic_order
    >>> model = CDN([Gaussian(["A", "B"]), Gaussian(["C", "D"], mean=1)])
    >>> axis = Axis("t", np.linspace(-2, 2, 5))
    >>> bool(cdf_difference(model, stochastic_order(model, ["A", "B"], ["C", "D"]), axis, axis, {}).min() > 0)
    True
    """
    rest = (ordering.crossing or (np.inf,) * len(ordering.a))[2:]
    first, second = compared_cdfs(
        model, ordering, [x.points, y.points[:, None], *map(np.array, rest)], condition
    )
    gaps = difference(first, second)
    beyond = np.abs(gaps) > error_of(gaps) + ROUNDING * np.maximum(first, second)
    return Approximate(np.where(beyond, gaps, 0.0), error_of(gaps))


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
    """The conditional marginal of the last axis given the others, with any further parents at ``others``."""
    *parents, child = axes
    marginal, role = model.marginals[child.name], child.role(len(parents), scale == "cdf")
    inputs = {axis.name: axis.points.reshape((-1,) + (1,) * i) for i, axis in enumerate(parents)}
    inputs |= {name: np.array(others[name]) for name in marginal.parents if name not in inputs}
    logs = np.broadcast_to(
        log_marginal(marginal, role, inputs), [len(axis.points) for axis in reversed(axes)]
    )
    return Grid(tuple(axes), logs if scale == "log" else np.exp(logs), scale)


def _shown(scope: Sequence[str], axes: Sequence[str]) -> tuple[str, ...]:
    spare = (name for name in scope if name not in axes)
    places = (name if name in scope else next(spare, None) for name in axes)
    return tuple(name for name in places if name is not None)


def seeded_draws(model: Model, names: Collection[str], count: int, condition: Event) -> Mapping[str, Array]:
    """Draws of at least the variables ``names``, given a possible condition; ordinal ones as level indices.

    The seed is fixed, so that points laid over a plot move smoothly with a parameter.

    Examples
    --------
    >>> from cdn_core import CDN, Gaussian
    >>> here, there = (seeded_draws(CDN([Gaussian(["X"], mean=m)]), ["X"], 3, {})["X"] for m in (0, 1))
    >>> (there - here).round(9)
    array([1., 1., 1.])
    """
    rng = np.random.default_rng(0)
    if not condition:
        return model.draw(count, rng)
    if not isinstance(model, MixedCDN):
        return model.draw_given(count, rng, condition)
    # Each further variable of a district would cost an inversion of its conditional CDF.
    ancestors = model.network.reduce(condition, names).marginals
    return conditional_draws(replace(model.network, marginals=ancestors), count, rng, condition)
