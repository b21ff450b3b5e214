"""Where a claim is evaluated: a value for each condition, and the points at which its two sides are bounded.

A condition without a value gets a typical one, from the model's seeded sample. Each variable of the two sides
gets *marks*: its levels, or about seven conditional quantiles. A *probe* bounds some of one side's variables
at their marks; a side has every such probe, or a seeded selection if that would be over a hundred.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from cdn_core.factors.roles import AtMost, Role, Value
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.models.events import Event, at_level, batch_of, map_points
from cdn_core.models.inversion import invert
from cdn_core.models.model import ROUGH_SIZE, Model
from cdn_core.models.ordinal import VariableType
from cdn_core.types import Array

_TYPICAL_SHARE = {"value": 0.7, "at_most": 0.5}  # a value off centre, where symmetry hides nothing
_SHARES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
_GRID_SHARES = ndtr(np.linspace(-2.4, 2.4, 13))
_WIDEST_STEP = 0.7
_MAX_LEVELS = 32
_MAX_PROBES = 100


def with_typical_values(model: Model, claim: Claim) -> Claim:
    """Give a value to each condition that lacks one, and write ordinal values as level names.

    A continuous variable gets a round number near its middle. An ordinal one gets a level that is likely
    beside the other conditions, and if possible not an end of its scale, where a condition says more or less.
    """
    filled = {each.name: named_level(each, model.levels) for each in claim.conditions}
    missing = [each for each in filled.values() if each.value is None and each.kind != "at_min"]
    draws = model.typical_sample(ROUGH_SIZE) if missing else {}
    for condition in missing:
        name = condition.name
        if model.types[name].discrete:
            rows = _agreeing_rows(model, draws, list(filled.values()))
            value: float | str = model.levels[name][_typical_level(model, condition, draws[name][rows])]
        else:
            low, middle, high = np.quantile(draws[name], [0.25, _TYPICAL_SHARE[condition.kind], 0.75])
            value = round(float(middle), 1 - int(np.floor(np.log10(high - low or 1.0)))) + 0.0
        filled[name] = replace(condition, value=value)
    return Claim(claim.a, claim.b, filled.values())


def condition_event(model: Model, claim: Claim) -> dict[str, Role]:
    """The event of a claim that has been through `with_typical_values`."""
    return {each.name: role_at(model, each, np.array(_coordinate(model, each))) for each in claim.conditions}


def role_at(model: Model, condition: Condition, x: Array) -> Role:
    """The role of a condition's variable at the points ``x``; an ordinal one's are level indices."""
    if condition.kind == "at_most":
        return AtMost(x)
    return at_level(x) if model.types[condition.name].discrete else Value(x)


def _coordinate(model: Model, condition: Condition) -> float:
    if isinstance(condition.value, str):
        return float(model.levels[condition.name].index(condition.value))
    return condition.value or 0.0


def _agreeing_rows(model: Model, draws: Mapping[str, Array], conditions: list[Condition]) -> Array:
    """The draws that meet as many as they can of the ordinal conditions that have a level already."""
    met = np.zeros(ROUGH_SIZE, dtype=int)
    for each in conditions:
        if model.types[each.name].discrete and (each.value is not None or each.kind == "at_min"):
            compare = np.less_equal if each.kind == "at_most" else np.equal
            met += compare(draws[each.name], _coordinate(model, each))
    return met == met.max()


def _typical_level(model: Model, condition: Condition, seen: Array) -> int:
    counts = np.bincount(seen.astype(int), minlength=len(model.levels[condition.name]))
    if condition.kind == "value":
        return 1 + int(counts[1:].argmax()) if counts[1:].any() else 0
    inner = min(max(int(np.median(seen)), 1), len(counts) - 2)
    return max(inner, int(seen.min()))


def marks_of(model: Model, claim: Claim, condition: Event) -> dict[str, Array]:
    """Where to probe each variable of the two sides: an array (marks, settings of the condition)."""
    count, marks = math.prod(batch_of(condition)), {}
    draws = (
        {} if all(model.types[v].discrete for v in claim.a + claim.b) else model.typical_sample(ROUGH_SIZE)
    )
    for name in claim.a + claim.b:
        if model.types[name].discrete:
            cuts = len(model.levels[name]) - 1
            points = np.linspace(0, cuts - 1, min(cuts, _MAX_LEVELS)).round()[:, None]
        else:
            points = _rough_quantiles(model, name, draws[name], condition)
        marks[name] = np.broadcast_to(points, (len(points), count))
    return marks


def _rough_quantiles(model: Model, name: str, draws: Array, condition: Event) -> Array:
    """Interpolate one query of the conditional CDF. Exact quantiles take five, and are only the fallback."""
    inner = np.quantile(draws, _GRID_SHARES)
    beyond = np.ptp(inner) * np.array([0.15, 0.4, 1.0])
    points = np.concatenate([inner[0] - beyond[::-1], inner, inner[-1] + beyond])
    cdf = np.exp(np.asarray(model.log_conditional({name: AtMost(points[:, None])}, condition)))
    probits = ndtri(np.clip(np.maximum.accumulate(cdf), 1e-9, 1 - 1e-9))
    marks = np.column_stack([np.interp(ndtri(_SHARES), column, points) for column in probits.T])
    # Each setting falls back by itself, so that a point of a curve has the gap that it has alone.
    fine = (
        (np.diff(cdf, axis=0).max(axis=0) <= _WIDEST_STEP) & (cdf[0] <= _SHARES[0]) & (cdf[-1] >= _SHARES[-1])
    )
    if not fine.all():
        rest = map_points(condition, lambda x: x[~fine] if x.size > 1 else x)
        marks[:, ~fine] = invert(model.restricted([name], rest), name, _SHARES[:, None], rest)
    return marks


class Probes:
    """The events at which one side of a claim is probed; each bounds some of its variables at their marks.

    ``single`` tells which of them bound just one variable, and ``exhaustive`` whether they are all the cells
    of an ordinal table. The first bounds nothing.
    """

    def __init__(
        self, names: tuple[str, ...], marks: Mapping[str, Array], types: Mapping[str, VariableType]
    ) -> None:
        self.choices, complete = _choices([len(marks[name]) for name in names])
        self.single = (self.choices > 0).sum(axis=1) == 1
        self._bounds = {name: np.pad(marks[name], ((1, 0), (0, 0)), constant_values=np.inf) for name in names}
        self.exhaustive = complete and all(len(marks[name]) + 1 == len(types[name].levels) for name in names)

    def __len__(self) -> int:
        return len(self.choices)

    def event(self, axis: int, rows: Array | slice = np.s_[:]) -> Event:
        """Some of the probes as one event, with an extra ``axis`` for those of the other side."""
        return {
            name: AtMost(np.expand_dims(bounds[chosen], axis))
            for (name, bounds), chosen in zip(self._bounds.items(), self.choices[rows].T, strict=True)
        }


def _choices(counts: list[int]) -> tuple[Array, bool]:
    """Rows of one mark for each variable, from 1 (0 leaves it free), and whether these are all there are."""
    if math.prod(count + 1 for count in counts) <= _MAX_PROBES:
        return np.array(list(product(*(range(count + 1) for count in counts)))), True
    rng, size = np.random.default_rng(0), len(counts)
    alone = [
        np.outer(np.ceil(count * np.array([0.25, 0.5, 0.75])), np.eye(size)[place])
        for place, count in enumerate(counts)
    ]
    # An event on all of many variables is too rare to show a gap, so a probe bounds about three of them.
    together = np.ceil(rng.random((_MAX_PROBES // 2, size)) * counts)
    together *= rng.random(together.shape) < 3 / size
    return np.unique(np.vstack([np.zeros(size), *alone, together]).astype(int), axis=0), False
