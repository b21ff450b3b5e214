"""The picture of an effect: what doing gives, what seeing gives, and what adjusting for a set gives.

The three are computed apart and never from the graph's verdict, so that their agreement is a check of it.
Doing puts x into the equations of the exposures' children or, for the direct effect, of the outcomes alone.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from cdn_core.display import Block, Displayed, Rows
from cdn_core.errors import QueryError, SingularError
from cdn_core.factors.roles import AtMost, Value
from cdn_core.graphs.adjustment import CausalQuery, EffectKind, causal_query
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.names import Names, as_names, in_words, type_in_words
from cdn_core.models.approximate import Approximate, difference, error_of, rounded_up
from cdn_core.models.axis import Axis
from cdn_core.models.checks.evidence import coordinate_of, evidence_of
from cdn_core.models.events import Event, EventReader, Points, one_point
from cdn_core.models.mixed.defaults import spread_of
from cdn_core.models.mixed.inference.standardisation import Point, Standardised, standardised
from cdn_core.models.mixed.intervention import with_parents_set
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.transformed import support_of
from cdn_core.models.model import ROUGH_SIZE
from cdn_core.types import Array

CurveName: TypeAlias = Literal["do", "given", "adjusted"]

_X_SHARES, _X_POINTS = (0.025, 0.975), 7
_HIGH = 0.9
_Y_POINTS, _Y_CELLS = 201, 41  # for exact densities, and for simulated ones
_DENSITY_POWER, _MEAN_POWER = 13, 10


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """One distribution of the outcome. A number that is not exact is `Approximate`.

    Attributes
    ----------
    pdf, mean
        Its density or mass on the ``y_axis``, and its mean, at the chosen values of the exposures.
    means
        Its mean at each point of the ``x_axis``; NaN where it is undefined or cannot be simulated.
    """

    pdf: Array
    mean: Array
    means: Array


@dataclass(frozen=True, eq=False, repr=False)
class EffectCurves(Displayed):
    """What `effect_curves` returns.

    Attributes
    ----------
    curves
        "do" is p(y | do(x)), "given" is p(y | x), and "adjusted" is Σ_z p(y | x, z) p(z), if a set is given.
    faults
        Why a curve is missing, or lacks some of its means.
    x_axis, y_axis
        The points of the exposure that varies, and of the outcome that is drawn.
    y_span
        A range of the outcome that holds the curves at every point of the ``x_axis``.
    at, selection
        The number, or the level's index, of each exposure, and the value or bound of each selected variable.
    level
        The level whose probability stands for the mean. If there is none, a level counts as its index.
    """

    curves: Mapping[CurveName, EffectCurve]
    faults: Mapping[CurveName, str]
    x_axis: Axis
    y_axis: Axis
    y_span: tuple[float, float]
    at: Point
    selection: Point
    level: str | None

    @property
    def approximate(self) -> bool:
        """Whether any of the distributions was simulated."""
        return any(error_of(curve.pdf).max() > 1e-9 for curve in self.curves.values())

    def bias(self, name: CurveName) -> Array:
        """How far a curve's ``mean`` lies above that under do."""
        return difference(self.curves[name].mean, self.curves["do"].mean)

    def _blocks(self) -> list[Block]:
        at = ", ".join(f"{name} = {x:g}" for name, x in self.at.items())
        of = f"mean of {self.y_axis.name}" if self.level is None else f"P({self.y_axis.name} = {self.level})"
        rows = [
            (name, float(each.mean), rounded_up(float(error_of(each.mean))))
            for name, each in self.curves.items()
        ]
        return [
            f"At {at} (a level counts as its index). explorer.plot_effect draws the curves.",
            Rows(["curve", of, "error"], rows, len(rows)),
            *(f"{name}: {fault}" for name, fault in self.faults.items()),
        ]


@dataclass(frozen=True)
class _Comparison:
    model: MixedCDN
    query: CausalQuery
    outcome: str
    given: tuple[str, ...]
    selection: tuple[tuple[str, float], ...]
    bounded: frozenset[str]
    level: str | None

    @property
    def names(self) -> tuple[CurveName, ...]:
        return ("do", "given", "adjusted") if self.given else ("do", "given")

    @property
    def scores(self) -> Array | None:
        levels = self.model.types[self.outcome].levels
        if self.level is not None:
            return np.eye(len(levels))[levels.index(self.level)]
        return np.arange(len(levels), dtype=float) if levels else None

    def distribution(self, name: CurveName, x: Point, power: int) -> Standardised:
        network, query = self.model.network, self.query
        if name != "do":
            z = self.given if name == "adjusted" else ()
            roles = {v: (AtMost if v in self.bounded else Value)(np.array(s)) for v, s in self.selection}
            return standardised(network, self.outcome, x, z, roles, power)
        heads = query.y if query.effect == "direct" else [v for one in x for v in query.graph.children(one)]
        cut = {head: with_parents_set(network.marginals[head], x) for head in heads}
        done = replace(network, marginals={**network.marginals, **cut})
        return standardised(done, self.outcome, {}, (), {}, power)


def effect_curves(
    model: MixedCDN,
    x: Names,
    y: Names,
    given: Names = (),
    effect: EffectKind = "total",
    *,
    at: Points | None = None,
    at_most: Points | None = None,
    exposure: str | None = None,
    outcome: str | None = None,
    level: str | None = None,
) -> EffectCurves:
    """Compare p(y | do(x)) with p(y | x) and with the estimate that adjusting for a set gives.

    If the graph has selected variables, the last two are those of the selected sample, and the first is
    that of the whole population. Discrete and jointly normal models are exact; others are simulated.

    Parameters
    ----------
    model
        A model on a DAG or an ADMG.
    x, y
        The exposures and the outcomes; a bare string is one name.
    given
        The variables to adjust for.
    effect
        "total", or "direct" to set the exposures only in the outcomes' own equations.
    at
        A number or a level for any exposure or selected variable. By default an exposure is at its last
        level or near its 90% quantile, and a selected variable at its typical value.
    at_most
        An upper bound for any selected variable, if that is how the sample was selected.
    exposure, outcome
        The exposure that varies along the curves of means, and the outcome to draw; by default the first.
    level
        A level of the outcome, whose probability is then drawn as the mean. By default that is the last
        level of a binary or unordered outcome, and any other has its mean level index.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> marginals = {
    ...     "X": cdn.LinearGaussian(["Z"], weights=[1]),
    ...     "Y": cdn.LinearGaussian(["X", "Z"], weights=[1, 2]),
    ... }
    >>> model = cdn.MixedCDN(cdn.parse_graph("dag { X <- Z -> Y; X -> Y }"), marginals)
    >>> found = cdn.effect_curves(model, "X", "Y", given="Z", at={"X": 1})
    >>> {name: round(float(curve.mean), 6) for name, curve in found.curves.items()}
    {'do': 1.0, 'given': 2.0, 'adjusted': 1.0}
    """
    given = as_names(given, QueryError)
    query = causal_query(model, x, y, effect, given)
    if not isinstance(model, MixedCDN):
        raise QueryError(f"The curves of an effect need a mixed CDN, got {type_in_words(model)}.")
    exposure, outcome = _one_of(query.x, exposure, "exposure"), _one_of(query.y, outcome, "outcome")
    own = model.types[outcome]
    if level is not None and not own.discrete:
        raise QueryError(f"{outcome} is continuous, so it has no level {level!r}.")
    if level is not None:
        _one_of(own.levels, level, f"level of {outcome}")
    elif len(own.levels) == 2 or not own.ordered:
        level = own.levels[-1]
    selected = tuple(name for name in model.variables if name in model.graph.selected)
    reader = EventReader.of(model)
    values = {} if at is None else reader.values(at, "at")
    bounds = {} if at_most is None else reader.bounds(at_most, "at_most")
    for name in bounds.keys() - selected:
        raise QueryError(f"{name} is not selected, so it takes no bound here.")
    point = _point(model, query.x + selected, {**values, **bounds})
    selection = {name: point.pop(name) for name in selected}
    averaged = tuple(name for name in given if name not in selection)
    comparison = _Comparison(
        model, query, outcome, averaged, tuple(selection.items()), frozenset(bounds), level
    )

    others = tuple((name, value) for name, value in point.items() if name != exposure)
    x_axis, means, spans, gaps = _means(comparison, exposure, others)
    found, faults = _distributions(comparison, point, _DENSITY_POWER)
    if not found:
        raise QueryError(faults["do"])
    low, high = _joined([each.span for each in found.values()])
    if own.discrete:
        y_axis = Axis.of_levels(outcome, own.levels)
    elif _is_count(model, outcome):
        y_axis = _count_axis(outcome, low, high, _Y_CELLS, centred=True)
    else:
        simulated = any(each.simulated for each in found.values())
        y_axis = Axis.between(outcome, low, high, _Y_CELLS if simulated else _Y_POINTS)
    curves = {
        name: EffectCurve(each.pdf(y_axis), each.mean(comparison.scores), means[name])
        for name, each in found.items()
    }
    y_span = _joined([*spans, (low, high)])
    return EffectCurves(curves, {**gaps, **faults}, x_axis, y_axis, y_span, point, selection, level)


def _one_of(names: tuple[str, ...], chosen: str | None, what: str) -> str:
    if chosen is not None and chosen not in names:
        raise QueryError(f"The {what} to draw must be one of {in_words(names)}; got {chosen!r}.")
    return names[0] if chosen is None else chosen


def _point(model: MixedCDN, names: tuple[str, ...], event: Event) -> dict[str, float]:
    chosen = {name: float(role.arrays[-1]) for name, role in one_point(event).items()}
    for name, value in chosen.items():
        if name not in names:
            raise QueryError(f"{name} is neither an exposure nor selected, so it takes no value here.")
        if not np.isfinite(value):
            raise QueryError(f"{name} needs a finite value, got {value}.")
    typical = {each.name: coordinate_of(model, each) for each in evidence_of(model, Claim()).conditions}
    for name in (name for name in names if name not in chosen and name not in typical):
        draws = model.typical_sample(ROUGH_SIZE)[name]
        if name in model.levels:
            typical[name] = float(draws.max())
        else:  # well off centre, since at the centre even a biased line may cross the true one
            typical[name] = round(
                float(np.quantile(draws, _HIGH)), -math.floor(math.log10(spread_of(draws) / 3))
            )
    point = typical | chosen  # seeing rounds a count, so doing must too
    return {v: float(math.ceil(point[v] - 0.5)) if _is_count(model, v) else point[v] for v in names}


def _is_count(model: MixedCDN, name: str) -> bool:
    support = support_of(model.marginals[name])
    return bool(support and support.whole)


def _count_axis(name: str, low: float, high: float, most: int, centred: bool) -> Axis:
    """Whole numbers at equal steps or, if ``centred``, the middles of cells that each hold as many."""
    first, width = math.floor(low), max(math.ceil(high) - math.floor(low), 1)
    step = math.ceil(width / (most - 1))
    steps, start = math.ceil(width / step), first + centred * (step - 1) / 2
    return Axis.between(name, start, start + step * steps, steps + 1)


def _distributions(
    comparison: _Comparison, x: Point, power: int
) -> tuple[dict[CurveName, Standardised], dict[CurveName, str]]:
    found, faults = {}, {}
    for name in comparison.names:
        try:
            found[name] = comparison.distribution(name, x, power)
        except (QueryError, SingularError) as error:
            faults[name] = str(error)
    return found, faults


@lru_cache(maxsize=8)
def _means(
    comparison: _Comparison, exposure: str, others: tuple[tuple[str, float], ...]
) -> tuple[Axis, dict[CurveName, Array], list[tuple[float, float]], dict[CurveName, str]]:
    """The exposure's axis, each curve's means on it, their ranges and faults. Moving x changes none."""
    model = comparison.model
    if levels := model.levels.get(exposure):
        axis = Axis.of_levels(exposure, levels)
    else:
        low, high = np.quantile(model.typical_sample(ROUGH_SIZE)[exposure], _X_SHARES)
        axis = Axis.between(exposure, low, high, _X_POINTS)
        if _is_count(model, exposure):
            axis = _count_axis(exposure, low, high, _X_POINTS, centred=False)
    table = {name: np.full((2, len(axis.points)), np.nan) for name in comparison.names}
    spans, faults = [], dict[CurveName, str]()
    for place, value in enumerate(axis.points.tolist()):
        found, missing = _distributions(comparison, {**dict(others), exposure: value}, _MEAN_POWER)
        faults |= missing
        for name, each in found.items():
            mean = each.mean(comparison.scores)
            table[name][:, place] = float(mean), float(error_of(mean))
            spans.append(each.span)
    means = {}
    for name, both in table.items():
        both.flags.writeable = False  # every later call shares them
        means[name] = Approximate(both[0], np.nan_to_num(both[1])) if (both[1] > 0).any() else both[0]
    return axis, means, spans, faults


def _joined(spans: list[tuple[float, float]]) -> tuple[float, float]:
    return min(low for low, _ in spans), max(high for _, high in spans)
