"""From a checked file to a document, with defaults for whatever a hand-written file leaves out."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from cdn_core.drawing.layout import place
from cdn_core.errors import CDNError, FormatError
from cdn_core.factors.catalogue import VARIANTS, default_factor
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.table import DEFAULT_LEVELS
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.formats.annotations import ANCESTRAL_TYPES
from cdn_core.formats.document import Document
from cdn_core.formats.limits import MAX_CELLS, MAX_EDGES, MAX_SCOPE, check_size
from cdn_core.formats.saved import schema
from cdn_core.formats.saved.saved_annotations import annotations_from
from cdn_core.formats.saved.writing import check_view
from cdn_core.graphs.claims import Claim, Condition, check_claim, parse_claim, with_named_levels
from cdn_core.graphs.effect_marks import EffectMarks
from cdn_core.graphs.graph import ADMG, Bipartite, FactorGraph, Graph
from cdn_core.graphs.kinds import graph_kind
from cdn_core.graphs.names import fresh_name, require_known
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import term_names, transformed
from cdn_core.models.ordinal import Ordinal, VariableType

_POTENTIAL_KEYS = ("name", "variables", "values", "position")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """Say which part of the file a fault is in."""
    try:
        yield
    except CDNError as error:
        raise FormatError(f"In the model file, {what}: {error}") from None


def document_from(file: schema.File, check_graph: Callable[[Graph], None] | None) -> Document:
    """The document that a file describes."""
    check_view(file.view)
    _refuse_parts_of_other_kinds(file)
    factors = _named_factors(file)
    with _reading("the graph"):
        graph = _graph(file, factors)
    if check_graph:
        check_graph(graph)
    model: CDN | MixedCDN | MarkovNetwork
    if isinstance(graph, ADMG):
        model = _mixed(file, graph)
    else:
        model = (_markov if graph.undirected else _cdn)(file, graph, factors)
    entries: dict[str, schema.Variable | schema.Factor] = {v.name: v for v in file.variables} | factors
    positions = {name: (at[0], at[1]) for name, entry in entries.items() if (at := entry.position)}
    with _reading("a claim"):
        claim, *pinned = (_claim(entry, model) for entry in (file.claim or schema.Claim(), *file.pinned))
    with _reading("the graph"):
        kept = annotations_from(file.annotations or schema.Annotations()).on(graph)
        effect = EffectMarks(**dict(file.effect or ()))
        return Document(
            file.kind,
            model,
            place(graph, positions),
            claim,
            tuple(pinned),
            file.view,
            file.title,
            effect,
            kept,
        )


def _refuse_parts_of_other_kinds(file: schema.File) -> None:
    kind = graph_kind(file.kind)
    keys = ("directed", "bidirected", "copulas") if kind.has_factors else ("factors",)
    foreign = [key for key in keys if getattr(file, key)]
    allowed = {"marginal": not kind.has_factors, "cutpoints": kind.factor_shape == "function"}
    for key in (key for key in allowed if not allowed[key]):
        foreign += [f"{key} on a variable" for each in file.variables if getattr(each, key) is not None]
    if "directed" not in kind.edges:
        foreign += [f"the selected variable {each.name}" for each in file.variables if each.selected]
    if kind.factor_shape == "function":
        foreign += [f"the unordered variable {each.name}" for each in file.variables if not each.ordered]
    if kind.undirected:
        given = (key for factor in file.factors for key in sorted(factor.model_fields_set))
        foreign += [f"{key} on a factor" for key in given if key not in _POTENTIAL_KEYS]
    if foreign:
        raise FormatError(f"A model file of kind {file.kind!r} cannot have {foreign[0]}.")


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise FormatError(f"The model file has {count} {what} named {name}; give each its own name.")


def _named_factors(file: schema.File) -> dict[str, schema.Factor]:
    given = [entry.name for entry in file.factors if entry.name]
    _refuse_repeats(given, "factors")
    taken = {
        *given,
        *(v.name for v in file.variables),
        *(v for entry in file.factors for v in entry.variables),
    }
    return {entry.name or fresh_name(f"φ{i}", taken): entry for i, entry in enumerate(file.factors, start=1)}


def _graph(file: schema.File, factors: Mapping[str, schema.Factor]) -> Graph:
    names = [variable.name for variable in file.variables]
    _refuse_repeats(names, "variables")
    latent = [variable.name for variable in file.variables if variable.latent]
    selected = [variable.name for variable in file.variables if variable.selected]
    ancestral = file.annotations is not None and file.annotations.type in ANCESTRAL_TYPES
    scopes = {name: entry.variables for name, entry in factors.items()}
    check_size("It", sum(map(len, scopes.values())), MAX_EDGES, "edges")
    kind = graph_kind(file.kind)
    graph = (
        (FactorGraph if kind.undirected else Bipartite)(names, scopes, latent)
        if kind.has_factors
        else ADMG(names, file.directed, file.bidirected, latent, selected, ancestral)
    )
    if names:  # once variables are listed, an unlisted name is a typing error
        require_known(graph.nodes, dict.fromkeys(names), FormatError)
    return graph


def _parameters(entry: schema.Factor | schema.Marginal, families: Mapping[str, type]) -> dict[str, Any]:
    """The parameters that an entry gives, all of which must be its family's."""
    if entry.family not in families:
        raise FormatError(f"the family must be one of {', '.join(families)}, got {entry.family!r}.")
    allowed = schema.saved_fields(families[entry.family])
    common = ("name", "variables", "parents", "family", "position", "codings", "support")
    given = {key: value for key, value in entry if value is not None and key not in common}
    for key in given:
        if key not in allowed:
            raise FormatError(f"the family {entry.family} has {', '.join(allowed)}, but no {key}.")
    return given


def _cdn(file: schema.File, graph: Bipartite, entries: Mapping[str, schema.Factor]) -> CDN:
    ordinal, factors = {}, {}
    for variable in file.variables:
        if variable.levels is not None or variable.cutpoints is not None:
            with _reading(f"the variable {variable.name}"):
                levels = len(variable.cutpoints or ()) + 1 if variable.levels is None else variable.levels
                ordinal[variable.name] = Ordinal(levels, variable.cutpoints)
    counts = {name: len(each.levels) for name, each in ordinal.items()}
    unwritten = (
        entry.variables for entry in entries.values() if entry.family == "table" and entry.pmf is None
    )
    cells = sum(math.prod(counts.get(name, DEFAULT_LEVELS) for name in scope) for scope in unwritten)
    check_size("The model", cells, MAX_CELLS, "cells in all its tables")
    for name, entry in entries.items():
        with _reading(f"the factor {name}"):
            factors[name] = _factor(entry, counts)
    with _reading("the model"):
        return CDN(factors, graph.nodes, ordinal, graph.latent)


def _markov(file: schema.File, graph: Bipartite, entries: Mapping[str, schema.Factor]) -> MarkovNetwork:
    """A variable without levels takes its tables' number of them, or two. A table without values is flat."""
    factors, counts = {}, dict.fromkeys(graph.nodes, 2)
    for name, entry in entries.items():
        if entry.values is not None:
            with _reading(f"the factor {name}"):
                factors[name] = Potential(entry.variables, entry.values)
            counts.update(zip(entry.variables, factors[name].shape, strict=False))
    variables, types = {variable.name: variable for variable in file.variables}, {}
    for name, count in counts.items():
        variable = variables.get(name) or schema.Variable(name=name)
        with _reading(f"the variable {name}"):
            levels = Ordinal(count if variable.levels is None else variable.levels).levels
        types[name] = VariableType(levels, variable.ordered)
    shapes = {name: [len(types[v].levels) for v in scope] for name, scope in graph.factors.items()}
    check_size("The model", sum(map(math.prod, shapes.values())), MAX_CELLS, "cells in all its tables")
    with _reading("the model"):
        for name in shapes.keys() - factors.keys():
            check_size(f"The factor {name}", len(shapes[name]), MAX_SCOPE, "variables")
            factors[name] = Potential(graph.factors[name], np.ones(shapes[name]))
        return MarkovNetwork({name: factors[name] for name in entries}, types, graph.latent)


def _factor(entry: schema.Factor, level_counts: Mapping[str, int]) -> Any:
    given = _parameters(entry, schema.FACTORS)
    if not given:
        return default_factor(entry.family, entry.variables, level_counts)
    variant = VARIANTS[entry.family]
    arguments = {key: _argument(value) for key, value in given.items()}
    return schema.FACTORS[entry.family](entry.variables, **variant.arguments, **arguments)


def _argument(value: Any) -> Any:
    """A saved parameter as its constructor takes it."""
    if isinstance(value, list) and value and isinstance(value[0], schema.Distribution):
        return [_distribution(entry) for entry in value]
    return _distribution(value) if isinstance(value, schema.Distribution) else value


def _distribution(entry: schema.Distribution) -> Distribution:
    given = {key: float(value) for key, value in (entry.model_extra or {}).items()}
    return Distribution.from_keywords(entry.dist, given)


def _mixed(file: schema.File, graph: ADMG) -> MixedCDN:
    marginals, copulas = {}, []
    for variable in file.variables:
        if variable.marginal or variable.levels is not None or not variable.ordered:
            with _reading(f"the variable {variable.name}"):
                marginals[variable.name] = _marginal(variable, graph)
    for number, entry in enumerate(file.copulas, start=1):
        with _reading(f"copula {number}"):
            copulas.append(UnitCopula(entry.variables, entry.family, entry.theta))
    with _reading("the model"):
        return MixedCDN(graph, marginals, copulas)


def _marginal(variable: schema.Variable, graph: ADMG) -> Marginal:
    entry = variable.marginal or schema.Marginal(family="ordered-probit" if variable.ordered else "table")
    given = _parameters(entry, schema.MARGINALS)
    parents = graph.parents(variable.name) if entry.parents is None else tuple(entry.parents)
    kind = schema.MARGINALS[entry.family]
    if kind.discrete != (variable.levels is not None):
        raise FormatError(f"the family {entry.family} {'needs' if kind.discrete else 'cannot have'} levels.")
    if not variable.ordered:
        if kind not in (ProbabilityTable, Softmax):
            raise FormatError(
                "an unordered variable needs levels, and a marginal of the family table or softmax."
            )
        given["ordered"] = False
    defaults: dict[str, Any] = {"intercept": 0.0, "scale": 1.0, "weights": 1.0}
    if variable.levels is not None:
        ordinal = Ordinal(variable.levels)
        given["levels"], defaults["cutpoints"] = ordinal.levels, ordinal.cutpoints
    codings = [Support(**dict(c)) if isinstance(c, schema.Support) else c for c in entry.codings or ()]
    if codings and (len(codings) != len(parents) or kind is ProbabilityTable):
        raise FormatError("codings must have one entry for each parent, and a table has none.")
    terms = term_names(parents, codings) if codings else parents
    if entry.intercepts:
        check_size("The mixture", len(entry.intercepts) * len(terms), MAX_EDGES, "weights")
        defaults.update(scales=1.0, gate_intercepts=0.0, gate_weights=0.0)
    for key in kind.saved_fields:
        if given.setdefault(key, defaults.get(key)) is None:
            raise FormatError(f"the family {entry.family} needs {key}.")
    support = Support(**dict(entry.support)) if entry.support else None
    return transformed(kind(parents=terms, **given), parents, codings, support)


def _claim(entry: schema.Claim, model: CDN | MixedCDN | MarkovNetwork) -> Claim:
    if entry.text is not None:
        if entry.a or entry.b or entry.conditions:
            raise FormatError("give either its text or its parts, not both.")
        return parse_claim(entry.text, model)
    claim = Claim(
        entry.a, entry.b, [Condition(each.name, each.kind, each.value) for each in entry.conditions]
    )
    check_claim(model, claim)
    with_named_levels(claim, model.levels)  # only to check them: the claim stays as it was saved
    return claim
