"""Adapt a mixed CDN's marginals to other parents or levels, keeping every parameter that still applies.

One pass goes down the graph, parents first, and scales new weights against a typical sample, so the cost is
linear in the size of the model. A table that would grow past `MAX_TABLE_CELLS` cells, or get a continuous
parent, becomes the nearest ordered probit, or softmax if it has more than two unordered levels. An unordered
variable enters linear terms by level, and stays unordered unless it comes to need an order.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from types import MappingProxyType

import numpy as np
from scipy import linalg, special

from cdn_core.editing.default_tables import BINARY, default_conditional
from cdn_core.editing.moment_matching import nearest_probit, nearest_softmax
from cdn_core.errors import ModelError
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import require_known
from cdn_core.models.mixed.defaults import (
    centre_of,
    default_gaussian,
    default_probit,
    rounded,
    spread_of,
    table_fits,
    tabulated,
    typical_log_u,
)
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.simulation import values_from_log_u
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal, OrdinalMarginal, linear_term
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import (
    Coding,
    Transformed,
    base_of,
    codings_of,
    support_of,
    term_names,
    term_values,
    transformed,
    with_base,
)
from cdn_core.models.mixed.unordered import reads_index, with_unordered
from cdn_core.models.ordinal import Ordinal, VariableType, level_names, unordered_in
from cdn_core.types import Array

_EFFECT = 0.9  # of a new first parent, in units of the noise; later ones get less, so that none cancel
_OFF_CENTRE = 3.0  # standard deviations


@dataclass(frozen=True)
class _Context:
    """The levels of the ordinal variables, and a typical sample, on one side of an edit."""

    levels: Mapping[str, Sequence[str]]
    typical: Inputs
    unordered: Collection[str] = ()

    def coding(self, name: str, before: Coding) -> Coding:
        """How a parent enters a linear term now, given how it did."""
        levels = tuple(self.levels.get(name, ()))
        if not levels:
            return before if isinstance(before, Support) else None
        return levels if isinstance(before, tuple) or (name in self.unordered and len(levels) > 2) else None

    def counts(self, names: Sequence[str]) -> list[int]:
        """Each one's number of levels, or 0 if it is continuous."""
        return [len(self.levels.get(name, ())) for name in names]


class _TypicalSample(Mapping[str, Array]):
    """`MixedCDN.typical_sample` of marginals that may still be added to, drawn only if an edit reads it."""

    def __init__(
        self, marginals: Mapping[str, Marginal], names: Sequence[str], copulas: Sequence[UnitCopula]
    ) -> None:
        self._marginals, self._log_u = marginals, cache(lambda: typical_log_u(names, copulas))
        self._drawn: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._drawn:
            self._drawn = values_from_log_u(self._marginals, self._log_u(), self._drawn)
        return self._drawn[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._marginals)

    def __len__(self) -> int:
        return len(self._marginals)


def rebuilt(
    model: MixedCDN,
    graph: ADMG,
    copulas: Sequence[UnitCopula],
    replaced: Mapping[str, Marginal] = MappingProxyType({}),
    new_levels: Mapping[str, tuple[str, ...] | None] = MappingProxyType({}),
    binary: bool = False,
) -> MixedCDN:
    """The model on ``graph``, with each marginal that is not ``replaced`` adapted to its new parents.

    With ``binary``, new variables are binary, and ordinal tables are adapted as unordered ones always are:
    a default table becomes the default of its new shape, and any other is repeated for a new parent.
    """
    added = [name for name in graph.nodes if binary and name not in model.marginals]
    unordered = {*added, *unordered_in(model.types)}.difference(replaced)
    old = _Context(model.levels, _TypicalSample(model.network.marginals, model.variables, model.copulas))
    marginals: dict[str, Marginal] = {}
    levels: dict[str, Sequence[str]] = {}
    typical = _TypicalSample(marginals, graph.nodes, copulas)
    by_level = {name for name in unordered if name in graph.index and not graph.spouses(name)}
    new = _Context(levels, typical, by_level)  # filled in, parents first
    for name in graph.order:
        if name in replaced:
            marginal = replaced[name]
        elif name in model.marginals:
            marginal = _adapted(model.marginals[name], graph.parents(name), old, new, binary)
        elif binary:
            marginal = _new_binary(graph.parents(name), new)
        else:
            marginal = default_gaussian(graph.parents(name), typical)
        if name in new_levels:
            marginal = _relevelled(marginal, new_levels[name], new)
        if name in replaced and not marginal.variable_type.ordered and not graph.spouses(name):
            by_level.add(name)
        marginal = taking_levels(
            marginal, {p: levels[p] for p in marginal.parents if p in by_level and p in levels}
        )
        marginals[name] = marginal
        if marginal.discrete:
            levels[name] = marginal.variable_type.levels
    return MixedCDN(graph, with_unordered(graph, marginals, unordered), copulas)


def taking_levels(marginal: Marginal, levels: Mapping[str, Sequence[str]]) -> Marginal:
    """The same distribution, with these parents entering by level wherever they did by index."""
    before = codings_of(marginal)
    moved = {p: tuple(levels[p]) for p in before if len(levels.get(p, ())) > 2 and reads_index(marginal, p)}
    if not moved:
        return marginal
    base, codings = base_of(marginal), list({**before, **moved}.values())
    blocks = [
        np.arange(len(moved[name]))[None] if name in moved else np.eye(len(term_names([name], [coding])))
        for name, coding in before.items()
    ]
    matrix = linalg.block_diag(*blocks)
    slopes = {
        key: np.dot(getattr(base, key), matrix).tolist() for key in base.saved_fields if "weights" in key
    }
    base = replace(base, parents=term_names(marginal.parents, codings), **slopes)  # type: ignore[type-var]
    return transformed(base, marginal.parents, codings, support_of(marginal))


def as_softmax(marginal: Marginal, types: Mapping[str, VariableType], typical: Inputs) -> Marginal:
    """The softmax nearest to a discrete marginal. A table's parents enter it by level."""
    codings = list(codings_of(marginal).values())
    if isinstance(marginal, ProbabilityTable):
        codings = [own if len(own := types[name].levels) > 2 else None for name in marginal.parents]
    terms = term_values(marginal.parents, codings, typical)
    return transformed(nearest_softmax(marginal, list(terms), terms, typical), marginal.parents, codings)


def as_probit(marginal: Marginal, typical: Inputs) -> Marginal:
    """An ordered probit like a softmax: each term moves it as it moves the log odds along the levels."""
    base, terms = base_of(marginal), _terms(marginal, typical)
    assert isinstance(base, Softmax)
    place = np.arange(len(base.levels)) - (len(base.levels) - 1) / 2
    weights = place @ np.array(base.weights) / (place @ place) * place.std() * 1.1
    chances = np.exp(base.log_pmf(terms)).reshape(-1, len(place)).mean(axis=0) + 1e-6
    line = linear_term(base.parents, weights, terms)
    cuts = line.mean() + math.hypot(1, line.std()) * special.ndtri(chances.cumsum()[:-1] / chances.sum())
    return with_base(marginal, OrderedProbit(base.parents, base.levels, weights.tolist(), cuts.tolist()))


def _terms(marginal: Marginal, typical: Inputs) -> Inputs:
    return marginal.terms(typical) if isinstance(marginal, Transformed) else typical


def _adapted_terms(marginal: Transformed, parents: tuple[str, ...], old: _Context, new: _Context) -> Marginal:
    """Its base, adapted to the terms of the new parents. A moved or renamed level keeps its weight."""
    before = codings_of(marginal)
    codings = [new.coding(name, before[name]) if name in before else None for name in parents]
    renaming, fresh = dict[str, str](), list[str]()
    for name, coding in zip(parents, codings, strict=True):
        if isinstance(was := before.get(name), tuple) and isinstance(coding, tuple):
            olds = term_names([name], [was])
            for term, k in zip(term_names([name], [coding]), _sources(was, coding), strict=True):
                renaming |= {olds[k]: term} if k >= 0 else {}
                fresh += [term] if k < 0 else []
    base = marginal.base.renamed(renaming)
    old_terms = {renaming.get(term, term): x for term, x in marginal.terms(old.typical).items()}
    new_terms = term_values(parents, codings, new.typical)
    # A new level starts with no effect, since it may be too rare to scale a weight by.
    slopes = {
        key: np.concatenate(
            [(own := np.array(getattr(base, key))), np.zeros((*own.shape[:-1], len(fresh)))], -1
        )
        for key in base.saved_fields
        if "weights" in key
    }
    base = replace(base, parents=(*base.parents, *fresh), **{k: v.tolist() for k, v in slopes.items()})  # type: ignore[type-var]
    sides = _Context(old.levels, old_terms), _Context(new.levels, new_terms)
    return transformed(_adapted_lines(base, tuple(new_terms), *sides), parents, codings, marginal.support)


def _new_binary(parents: tuple[str, ...], context: _Context) -> Marginal:
    if table_fits(counts := context.counts(parents), 2):
        return ProbabilityTable(parents, BINARY.levels, default_conditional([*counts, 2]))
    return default_probit(parents, BINARY.levels, context.typical)


def _is_default(table: ProbabilityTable) -> bool:
    return np.allclose(table.probabilities, default_conditional(table.probabilities.shape), 0, 1e-12)


def with_many_levels(model: MixedCDN, levels: Mapping[str, int | Sequence[str] | None]) -> MixedCDN:
    """Give variables levels, by count or by name, or with None make them continuous."""
    require_known(levels, model.marginals, ModelError)

    def checked(name: str, own: int | Sequence[str] | None) -> tuple[str, ...] | None:
        """A variable that came with one level may have it renamed."""
        single = isinstance(own, list | tuple) and len(own) == len(model.types[name].levels) == 1
        return Ordinal(own or ()).levels if single else level_names(own)

    named = {name: checked(name, own) for name, own in levels.items()}
    changed = {name: own for name, own in named.items() if own != model.levels.get(name)}
    return rebuilt(model, model.graph, model.copulas, {}, changed) if changed else model


def _adapted(
    marginal: Marginal, parents: tuple[str, ...], old: _Context, new: _Context, binary: bool = False
) -> Marginal:
    """``marginal`` on these parents, some of which may be new or have new levels."""
    if set(parents) == set(marginal.parents) and all(old.levels.get(p) == new.levels.get(p) for p in parents):
        return marginal
    if isinstance(marginal, Transformed):
        return _adapted_terms(marginal, parents, old, new)
    if not isinstance(marginal, ProbabilityTable):
        return _adapted_lines(marginal, parents, old, new)
    same_size = set(parents) == set(marginal.parents) and old.counts(parents) == new.counts(parents)
    shrinks = 0 < math.prod(new.counts(parents)) <= math.prod(old.counts(marginal.parents))
    if shrinks or table_fits(new.counts(parents), len(marginal.levels)):  # one given past the limit stays
        repeat = binary or not marginal.ordered
        if repeat and not same_size and _is_default(marginal):
            pmf = default_conditional([*new.counts(parents), len(marginal.levels)])
            return ProbabilityTable(parents, marginal.levels, pmf)
        return _adapted_table(marginal, parents, old, new, repeat)
    if len(marginal.levels) == 1:
        raise ModelError("A variable of one level can have only a table. Give it a second level first.")
    if not marginal.ordered and len(marginal.levels) > 2:
        types = {name: VariableType(tuple(old.levels[name])) for name in marginal.parents}
        return _adapted(as_softmax(marginal, types, old.typical), parents, old, new)
    return _adapted(nearest_probit(marginal), parents, old, new)


def _adapted_lines(marginal: Marginal, parents: tuple[str, ...], old: _Context, new: _Context) -> Marginal:
    """A marginal with linear terms, on these parents."""

    def line(weights: Sequence[float], noise: float) -> tuple[list[float], float]:
        return _adapted_line(dict(zip(marginal.parents, weights, strict=True)), parents, noise, old, new)

    if isinstance(marginal, LinearGaussian):
        weights, shift = line(marginal.weights, marginal.scale)
        return LinearGaussian(parents, marginal.intercept + shift, weights, marginal.scale)
    if isinstance(marginal, Experts):
        means, shifts = zip(*(line(row, max(marginal.scales)) for row in marginal.weights), strict=True)
        gates, gate_shifts = zip(*(line(row, 0.0) for row in marginal.gate_weights), strict=True)
        starts = np.add(marginal.intercepts, shifts).tolist()
        gate_starts = np.add(marginal.gate_intercepts, gate_shifts).tolist()
        return Experts(parents, starts, means, marginal.scales, gate_starts, gates)
    if isinstance(marginal, Softmax):
        leanings = np.linspace(-1, 1, len(marginal.levels))
        rows, shifts = zip(*map(line, marginal.weights, leanings), strict=True)
        starts = np.add(marginal.intercepts, shifts).tolist()
        return Softmax(parents, marginal.levels, starts, rows, marginal.ordered)
    assert isinstance(marginal, OrderedProbit)
    weights, shift = line(marginal.weights, 1.0)
    return OrderedProbit(parents, marginal.levels, weights, [cut - shift for cut in marginal.cutpoints])


def _relevelled(current: Marginal, names: tuple[str, ...] | None, context: _Context) -> Marginal:
    """Between continuous and ordinal, each parent keeps its effect in units of the noise."""
    parents, typical = current.parents, context.typical
    if isinstance(current, Transformed):
        base = _relevelled(current.base, names, _Context({}, current.terms(typical)))
        if isinstance(base, ProbabilityTable):  # it has no parents
            return base
        return transformed(base, parents, current.codings)
    if isinstance(current, Softmax) and names is None:
        current = as_probit(current, typical)
    if names is None:
        if len(current.variable_type.levels) == 1:
            return default_gaussian(parents, typical)
        probit = nearest_probit(current) if isinstance(current, ProbabilityTable) else current
        assert isinstance(probit, OrderedProbit)
        scale = rounded(1 / math.hypot(1, np.std(linear_term(parents, probit.weights, typical))))
        weights = [rounded(scale * weight) for weight in probit.weights]
        return LinearGaussian(parents, 0.0 - centre_of(parents, weights, typical), weights, scale)
    if isinstance(current, OrdinalMarginal):
        return _with_own_levels(current, names, context)
    if isinstance(current, Experts):
        noise = math.hypot(max(current.scales), np.std(current.intercepts))
        effects = np.mean(current.weights, axis=0) / noise
    else:
        assert isinstance(current, LinearGaussian)
        effects = np.divide(current.weights, current.scale)
    probit, counts = default_probit(parents, names, typical, effects.tolist()), context.counts(parents)
    return tabulated(probit, counts) if table_fits(counts, len(names)) else probit


def _with_own_levels(marginal: Marginal, levels: tuple[str, ...], context: _Context) -> Marginal:
    """An ordinal marginal with other levels. In a table, a level that stays keeps its probabilities."""
    if isinstance(marginal, Softmax):
        lines = np.column_stack([marginal.intercepts, marginal.weights])
        lines = np.vstack([lines, lines.mean(axis=0)])[_sources(marginal.levels, levels)]
        return Softmax(
            marginal.parents, levels, lines[:, 0].tolist(), lines[:, 1:].tolist(), marginal.ordered
        )
    if isinstance(marginal, ProbabilityTable):
        shrinks = len(levels) <= len(marginal.levels)
        if shrinks or table_fits(context.counts(marginal.parents), len(levels)):
            if len(levels) != len(marginal.levels) and not marginal.ordered and _is_default(marginal):
                shape = [*context.counts(marginal.parents), len(levels)]
                return ProbabilityTable(marginal.parents, levels, default_conditional(shape))
            sources = _sources(marginal.levels, levels)
            pmf = marginal.probabilities[..., sources]
            pmf[..., sources < 0] = 1 / len(marginal.levels)
            pmf[pmf.sum(axis=-1) == 0] = 1.0
            total = pmf.sum(axis=-1, keepdims=True)
            pmf /= np.where(np.isclose(total, 1, 0, 1e-13), 1, total)
            return ProbabilityTable(marginal.parents, levels, pmf)
        marginal = nearest_probit(marginal)
    assert isinstance(marginal, OrderedProbit)
    old, cuts = marginal.levels, marginal.cutpoints
    if len(levels) == len(old):
        return OrderedProbit(marginal.parents, levels, marginal.weights, cuts)
    if levels == tuple(level for level in old if level in levels):  # each that goes joins the one below
        kept = [cuts[old.index(level) - 1] for level in levels[1:]]
        return OrderedProbit(marginal.parents, levels, marginal.weights, kept)
    if levels[:-1] == old:  # the top level is split
        return OrderedProbit(marginal.parents, levels, marginal.weights, [*cuts, cuts[-1] + mean_width(cuts)])
    return default_probit(marginal.parents, levels, context.typical, marginal.weights)


def mean_width(cutpoints: Sequence[float]) -> float:
    """The mean width of the levels that have two ends; 1 if there are none."""
    return (cutpoints[-1] - cutpoints[0]) / (len(cutpoints) - 1) if len(cutpoints) > 1 else 1.0


def _new_effect(place: int) -> float:
    return _EFFECT / (1 + 0.6 * place)


def _adapted_line(
    weights: Mapping[str, float], parents: Sequence[str], noise: float, old: _Context, new: _Context
) -> tuple[list[float], float]:
    """Weights for ``parents``, and the change of intercept that keeps the variable about where it was."""
    carried, shift = [], 0.0
    for place, name in enumerate(parents):
        values = new.typical[name]
        if name not in weights:
            weight = rounded(noise * _new_effect(place) / spread_of(values))
            shift -= weight * _far_mean(values)
        elif old.counts([name]) == new.counts([name]):
            weight = weights[name]
        else:
            weight = rounded(weights[name] * spread_of(old.typical[name]) / spread_of(values))
            shift += round(weights[name] * old.typical[name].mean() - weight * values.mean(), 2)
        carried.append(weight)
    shift += sum(
        weight * _far_mean(old.typical[name]) for name, weight in weights.items() if name not in parents
    )
    return carried, shift


def _far_mean(values: Array) -> float:
    """The mean if it is so far from 0 that an unchanged intercept would throw the child off; else 0."""
    return float(values.mean()) if abs(values.mean()) > _OFF_CENTRE * spread_of(values) else 0.0


def _adapted_table(
    table: ProbabilityTable, parents: tuple[str, ...], old: _Context, new: _Context, repeat: bool
) -> ProbabilityTable:
    """New rows are the mean of the old ones: as they are with ``repeat``, and else moved apart."""
    kept = [name for name in table.parents if name in parents]
    pmf = table.probabilities.mean(axis=tuple(i for i, name in enumerate(table.parents) if name not in kept))
    pmf = pmf.transpose(*(kept.index(name) for name in parents if name in kept), -1)
    for axis, name in enumerate(parents):
        count = len(new.levels[name])
        if name in kept:
            sources = _sources(old.levels[name], new.levels[name])
            average = pmf.mean(axis=axis, keepdims=True)
        else:
            sources = np.full(count, -1)
            pmf = average = np.expand_dims(pmf, axis)
        place = np.arange(count) - (count - 1) / 2
        shifts = _new_effect(axis) * place / (place.std() or 1.0)
        rows = [
            pmf.take([source], axis) if source >= 0 else average if repeat else _shifted(average, shift)
            for source, shift in zip(sources, shifts, strict=True)
        ]
        pmf = np.concatenate(rows, axis)
    return ProbabilityTable(parents, table.levels, pmf)


def _shifted(pmf: Array, shift: float) -> Array:
    """Rows moved towards higher levels, as if their latent normal had risen by ``shift``."""
    cdf = special.ndtr(special.ndtri(np.minimum(pmf.cumsum(axis=-1)[..., :-1], 1)) - shift)
    return np.maximum(np.diff(cdf, prepend=0, append=1), 0)


def _sources(before: Sequence[str], after: Sequence[str]) -> Array:
    """Where each level came from: by its name, or by its place if it was renamed; -1 if it is new."""
    place = {level: index for index, level in enumerate(before)}
    renamed = {index for index, level in enumerate(before) if level not in after}
    return np.array(
        [place.get(level, index if index in renamed else -1) for index, level in enumerate(after)]
    )
