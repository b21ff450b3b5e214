"""Every belief of a CDN, exactly, with the work shared among its variables.

Values and intervals link factors into parts, and a variable's belief depends only on the parts that hold its
own factors. It is kept under their evidence, so no other evidence can move it or costs it anything.

The measure of a part is linear in each factor's table. So one backward pass gives every factor the weights
that turn its table into the whole part's measure, and a variable with one factor in each of its parts then
needs only those factors: the cost is linear in the model. A variable on a loop through the evidence has two
factors in one part, and runs the engine on all of it.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from cdn_core.engine.plan import plan
from cdn_core.engine.run import run
from cdn_core.factors.factor import Factor
from cdn_core.factors.roles import Value, has_axis
from cdn_core.models.approximate import Approximate, error_of
from cdn_core.models.beliefs import Belief
from cdn_core.models.beliefs_quadrature import belief_from, fixed_belief
from cdn_core.models.events import Event, LogEvent, batch_of
from cdn_core.models.measure import axes_of, event_tables, log_measure, log_measure_gradient, with_accuracy
from cdn_core.types import Array

if TYPE_CHECKING:
    from cdn_core.models.cdn import CDN

_FEW_FACTORS = 8  # for so few, the backward pass costs more than it saves
_KEPT_BELIEFS = 200  # beyond two for each variable


@dataclass(frozen=True, eq=False)
class _Part:
    """Linked factors, and the evidence on their variables."""

    model: "CDN"
    factors: Mapping[str, Factor]
    evidence: Event

    @classmethod
    def of(cls, model: "CDN", factors: Mapping[str, Factor], condition: Event) -> "_Part":
        names = (name for factor in factors.values() for name in factor.variables)
        return cls(model, factors, {name: condition[name] for name in names if name in condition})

    @cached_property
    def key(self) -> Hashable:
        return frozenset((name, type(role), *map(float, role.arrays)) for name, role in self.evidence.items())

    @cached_property
    def error(self) -> float:
        return float(error_of(with_accuracy(np.zeros(()), self.factors.values(), self.evidence)))

    @cached_property
    def log_weights(self) -> dict[str, Array]:
        """For each factor, the derivative of the log measure by each entry of its table."""
        factors, roles = list(self.factors.values()), self.model.factor_roles(self.evidence)
        shares, tables = log_measure_gradient(factors, *roles)[1], event_tables(factors, *roles)
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = (np.where(s > 0, np.log(s) - t, -np.inf) for s, t in zip(shares, tables, strict=True))
            return dict(zip(self.factors, logs, strict=True))


def cdn_posteriors(model: "CDN", condition: Event, kept: dict[Hashable, Belief]) -> dict[str, Belief]:
    """The beliefs given a possible condition at one point. ``kept`` holds earlier ones, and gets these."""
    if len(kept) > _KEPT_BELIEFS + 2 * len(model.variables):
        kept.clear()
    part_of: dict[str, _Part] = {}
    for name, role in condition.items():
        if has_axis(role) and model.factors_of[name][0] not in part_of:
            part = _Part.of(model, model.linked([name], condition), condition)
            part_of |= dict.fromkeys(part.factors, part)
    for key in model.all_factors.keys() - part_of.keys():
        part_of[key] = _Part.of(model, {key: model.all_factors[key]}, condition)

    found = {}
    for name, own in model.types.items():
        if (belief := fixed_belief(condition.get(name), own.levels)) is None:
            parts = {key: part_of[key] for key in model.factors_of[name]}
            label = name, *(part.key for part in parts.values())
            if (belief := kept.get(label)) is None:
                kept[label] = belief = _belief(model, name, parts, condition)
        found[name] = belief
    return found


def _belief(model: "CDN", name: str, parts: Mapping[str, _Part], condition: Event) -> Belief:
    """The belief of ``name``, given the part of each of its factors."""
    own = _Part.of(model, {key: model.all_factors[key] for key in parts}, condition)
    tied = (factor.variables for factor in own.factors.values() if getattr(factor, "tied", False))
    ties = [float(role.x) for scope in tied for v in scope if isinstance(role := condition.get(v), Value)]
    distinct = list(dict.fromkeys(parts.values()))
    large = sum(len(part.factors) for part in distinct) > len(parts) + _FEW_FACTORS
    log_event: LogEvent
    if large and len(distinct) == len(parts) and not has_axis(condition.get(name)):
        weights, error = (
            [part.log_weights[key] for key, part in parts.items()],
            sum(p.error for p in distinct),
        )
        log_event, evidence = partial(_log_weighted, own, name, weights, error), own.evidence
    else:
        whole = _Part.of(model, {key: f for part in distinct for key, f in part.factors.items()}, condition)
        log_event, evidence = partial(_log_whole, whole), whole.evidence
    return belief_from(log_event, name, model.types[name].levels, evidence, ties)


def _log_whole(part: _Part, event: Event) -> Array:
    return log_measure(part.factors.values(), *part.model.factor_roles(event), off_ties=True)


def _log_weighted(own: _Part, name: str, log_weights: Sequence[Array], error: float, event: Event) -> Array:
    """The log measure of the evidence with another role for ``name``, up to a constant."""
    factors, (roles, level_roles) = list(own.factors.values()), own.model.factor_roles(event)
    (scopes, intervals), axis = axes_of(factors, roles), (name,) * has_axis(roles.get(name))
    tables = []
    for scope, table, weights in zip(
        scopes, event_tables(factors, roles, level_roles), log_weights, strict=True
    ):
        turned = np.moveaxis(table, scope.index(name), len(scope) - 1) if axis else table
        terms = turned + weights.reshape(weights.shape + (1,) * (turned.ndim - weights.ndim))
        tables.append(np.logaddexp.reduce(terms.reshape(weights.size, *terms.shape[weights.ndim :]), axis=0))
    value = run(plan((axis,) * len(tables), intervals.intersection(axis)), tables) + np.zeros(batch_of(event))
    error += float(error_of(with_accuracy(np.zeros(()), factors, roles)))
    return Approximate(value, error) if error else value
