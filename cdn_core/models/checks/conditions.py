"""A claim's conditions as an event of a model, with a typical value for each condition that has none."""

from dataclasses import replace

import numpy as np

from cdn_core.factors.roles import AtMost, Role, Value
from cdn_core.graphs.claims import Claim, Condition, check_claim, named_level
from cdn_core.models.events import at_level
from cdn_core.models.model import Model
from cdn_core.types import Array

_DRAWS = 512
_TYPICAL_SHARE = {"value": 0.7, "at_most": 0.5}  # a value off centre, where symmetry hides nothing


def with_typical_values(model: Model, claim: Claim) -> Claim:
    """Give a value to each condition that lacks one, and write ordinal values as level names.

    A continuous variable gets a round number near its middle. An ordinal one gets a level that is likely
    beside the other conditions, and if possible not an end of its scale, where a condition says more or less.
    """
    check_claim(model, claim)
    filled = {each.name: named_level(each, model.levels) for each in claim.conditions}
    missing = [each for each in filled.values() if each.value is None and each.kind != "at_min"]
    draws = typical_draws(model) if missing else {}
    for condition in missing:
        name = condition.name
        if name in model.levels:
            rows = _agreeing_rows(model, draws, list(filled.values()))
            value: float | str = model.levels[name][_typical_level(model, condition, draws[name][rows])]
        else:
            low, middle, high = np.quantile(draws[name], [0.25, _TYPICAL_SHARE[condition.kind], 0.75])
            value = round(float(middle), 1 - int(np.floor(np.log10(high - low or 1.0)))) + 0.0
        filled[name] = replace(condition, value=value)
    return Claim(claim.a, claim.b, filled.values())


def typical_draws(model: Model) -> dict[str, Array]:
    """A small seeded sample, with ordinal variables as level indices."""
    return dict(model.draw(_DRAWS, np.random.default_rng(0)))


def condition_event(model: Model, claim: Claim) -> dict[str, Role]:
    """The event of a claim that has been through `with_typical_values`."""
    return {each.name: role_at(model, each, np.array(_coordinate(model, each))) for each in claim.conditions}


def role_at(model: Model, condition: Condition, x: Array) -> Role:
    """The role of a condition's variable at the points ``x``; an ordinal one's are level indices."""
    if condition.kind == "at_most":
        return AtMost(x)
    return at_level(x) if condition.name in model.levels else Value(x)


def _coordinate(model: Model, condition: Condition) -> float:
    if isinstance(condition.value, str):
        return float(model.levels[condition.name].index(condition.value))
    return condition.value or 0.0


def _agreeing_rows(model: Model, draws: dict[str, Array], conditions: list[Condition]) -> Array:
    """The draws that meet as many as they can of the ordinal conditions that have a level already."""
    met = np.zeros(_DRAWS, dtype=int)
    for each in conditions:
        if each.name in model.levels and (each.value is not None or each.kind == "at_min"):
            compare = np.less_equal if each.kind == "at_most" else np.equal
            met += compare(draws[each.name], _coordinate(model, each))
    return met == met.max()


def _typical_level(model: Model, condition: Condition, seen: Array) -> int:
    counts = np.bincount(seen.astype(int), minlength=len(model.levels[condition.name]))
    if condition.kind == "value":
        return 1 + int(counts[1:].argmax()) if counts[1:].any() else 0
    inner = min(max(int(np.median(seen)), 1), len(counts) - 2)
    return max(inner, int(seen.min()))
