"""Edits of a mixed CDN. Each returns a new model, and keeps every parameter that still applies.

An edit that would grow a table past `MAX_TABLE_CELLS` cells, or give it a continuous parent,
turns it into the nearest ordered probit.
"""

import math
from collections.abc import Mapping, Sequence, Sized
from numbers import Integral
from types import MappingProxyType

import numpy as np

from cdn_core.editing.adaptation import Surroundings, adapted, nearest_probit, regression, with_own_levels
from cdn_core.errors import ModelError
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import require_known
from cdn_core.models.mixed.copula_cover import carried_copulas, recovered
from cdn_core.models.mixed.defaults import (
    centre_of,
    default_experts,
    default_gaussian,
    default_probit,
    rounded,
    table_fits,
    tabulated,
    typical_log_u,
)
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.simulation import inverted
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Marginal, OrdinalMarginal, levels_of, linear_term
from cdn_core.models.mixed.mixed_cdn import MixedCDN, check_marginal
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.ordinal import Ordinal
from cdn_core.types import Array

MAX_LEVELS = 500

MARGINALS = {
    "linear-gaussian": "Linear Gaussian",
    "experts": "Mixture of experts",
    "table": "Probability table",
    "probit": "Ordered probit",
}
_KEYS = dict(zip((LinearGaussian, Experts, ProbabilityTable, OrderedProbit), MARGINALS, strict=True))


def on_graph(model: MixedCDN, graph: ADMG) -> MixedCDN:
    """The same model on an edited graph. Variables are matched by name, so rename with ``model.renamed``.

    Examples
    --------
    >>> model = MixedCDN(ADMG(["X", "Y"]))
    >>> on_graph(model, ADMG(directed=[("X", "Y")])).marginals["Y"]
    LinearGaussian(parents=('X',), intercept=0.0, weights=(0.9,), scale=1.0)
    """
    return _rebuilt(model, graph, carried_copulas(model.copulas, graph), {})


def with_marginal(model: MixedCDN, name: str, marginal: Marginal) -> MixedCDN:
    """The model with this marginal for ``name``. If that changes its levels, its children follow."""
    require_known([name], model.marginals, ModelError)
    check_marginal(name, marginal, model.graph, model.marginals)
    if levels_of(marginal) != model.levels.get(name):
        return _rebuilt(model, model.graph, model.copulas, {name: marginal})
    return MixedCDN(model.graph, {**model.marginals, name: marginal}, model.copulas)


def with_levels(model: MixedCDN, name: str, levels: int | Sequence[str] | None) -> MixedCDN:
    """Make ``name`` ordinal with these levels (a count means "0", "1", ...), or continuous with None.

    In tables, its own and its children's, a level keeps its probabilities when it is moved or renamed.
    Linear terms see only a level's index.
    """
    return with_many_levels(model, {name: levels})


def with_many_levels(model: MixedCDN, levels: Mapping[str, int | Sequence[str] | None]) -> MixedCDN:
    """`with_levels` for several variables, in one pass over the graph."""
    require_known(levels, model.marginals, ModelError)
    named = {name: level_names(own) for name, own in levels.items()}
    changed = {name: own for name, own in named.items() if own != model.levels.get(name)}
    return _rebuilt(model, model.graph, model.copulas, {}, changed) if changed else model


def _relevelled(current: Marginal, names: tuple[str, ...] | None, around: Surroundings) -> Marginal:
    """Between continuous and ordinal, each parent keeps its effect in units of the noise."""
    parents, typical = current.parents, around.typical
    if names is None:
        probit = nearest_probit(current) if isinstance(current, ProbabilityTable) else current
        assert isinstance(probit, OrderedProbit)
        scale = rounded(1 / math.hypot(1, np.std(linear_term(parents, probit.weights, typical))))
        weights = [rounded(scale * weight) for weight in probit.weights]
        return LinearGaussian(parents, 0.0 - centre_of(parents, weights, typical), weights, scale)
    if isinstance(current, OrdinalMarginal):
        return with_own_levels(current, names, around)
    if isinstance(current, Experts):
        noise = math.hypot(max(current.scales), np.std(current.intercepts))
        effects = np.mean(current.weights, axis=0) / noise
    else:
        assert isinstance(current, LinearGaussian)
        effects = np.divide(current.weights, current.scale)
    probit, counts = default_probit(parents, names, typical, effects.tolist()), around.counts(parents)
    return tabulated(probit, counts) if table_fits(counts, len(names)) else probit


def level_names(levels: int | Sequence[str] | None) -> tuple[str, ...] | None:
    """Checked names of levels, from names or from a count."""
    if levels is None:
        return None
    count = int(levels) if isinstance(levels, Integral) else len(levels) if isinstance(levels, Sized) else 0
    if not 2 <= count <= MAX_LEVELS:
        raise ModelError(f"An ordinal variable needs from 2 to {MAX_LEVELS} levels, got {count or levels!r}.")
    return Ordinal(levels).levels


def kind_of(marginal: Marginal) -> str:
    """Its key in `MARGINALS`."""
    return _KEYS[type(marginal)]


def marginal_kinds(model: MixedCDN, name: str) -> tuple[str, ...]:
    """The keys of the `MARGINALS` that ``name`` can have with its present levels and parents."""
    require_known([name], model.marginals, ModelError)
    if name not in model.levels:
        return ("linear-gaussian", "experts")
    current = model.marginals[name]
    counts = Surroundings(model.levels, {}).counts(current.parents)
    tabular = isinstance(current, ProbabilityTable) or table_fits(counts, len(model.levels[name]))
    return ("table", "probit") if tabular else ("probit",)


def default_marginal(model: MixedCDN, name: str, key: str) -> Marginal:
    """A marginal of this kind for ``name``, like its present one; that one itself if it is of this kind."""
    kinds = marginal_kinds(model, name)
    if key not in kinds:
        raise ModelError(f"{name} can have the marginal {' or '.join(map(repr, kinds))}, not {key!r}.")
    current = model.marginals[name]
    if key == kind_of(current):
        return current
    if isinstance(current, ProbabilityTable):
        return nearest_probit(current)
    around = _surroundings(model)
    if isinstance(current, OrderedProbit):
        return tabulated(current, around.counts(current.parents))
    if isinstance(current, LinearGaussian):
        return default_experts(current, around.typical)
    return regression(name, current.parents, around.typical)


def with_copula(model: MixedCDN, index: int, copula: UnitCopula) -> MixedCDN:
    """The model with ``copula`` in the place of ``model.copulas[index]``."""
    if not 0 <= index < len(model.copulas):
        raise ModelError(f"The model has {len(model.copulas)} copulas, so there is none numbered {index}.")
    return MixedCDN(
        model.graph, model.marginals, [*model.copulas[:index], copula, *model.copulas[index + 1 :]]
    )


def cover_of(model: MixedCDN) -> str:
    """ "cliques" if any copula joins three or more variables, else "edges"."""
    return "cliques" if any(len(copula.variables) > 2 for copula in model.copulas) else "edges"


def with_cover(model: MixedCDN, cover: str) -> MixedCDN:
    """The model with one copula for each bidirected edge ("edges") or each maximal clique ("cliques")."""
    return MixedCDN(model.graph, model.marginals, recovered(model.copulas, model.graph, cover))


def typical_sample(model: MixedCDN) -> dict[str, Array]:
    """A fixed, evenly spread sample of every variable, against which edits are scaled."""
    return inverted(model.network.marginals, typical_log_u(model.graph.nodes, model.copulas), {})


def _surroundings(model: MixedCDN) -> Surroundings:
    return Surroundings(model.levels, typical_sample(model))


def _rebuilt(
    model: MixedCDN,
    graph: ADMG,
    copulas: Sequence[UnitCopula],
    replaced: Mapping[str, Marginal],
    new_levels: Mapping[str, tuple[str, ...] | None] = MappingProxyType({}),
) -> MixedCDN:
    """Go down the new graph, fitting each old marginal to its parents as they now are."""
    old, log_u = _surroundings(model), typical_log_u(graph.nodes, copulas)
    marginals: dict[str, Marginal] = {}
    levels: dict[str, Sequence[str]] = {}
    typical: dict[str, Array] = {}
    for name in graph.order:
        if name in replaced:
            marginal = replaced[name]
        elif name in model.marginals:
            marginal = adapted(model.marginals[name], graph.parents(name), old, Surroundings(levels, typical))
        else:
            marginal = default_gaussian(graph.parents(name), typical)
        if name in new_levels:
            marginal = _relevelled(marginal, new_levels[name], Surroundings(levels, typical))
        marginals[name], typical[name] = marginal, marginal.quantile(log_u[name], typical)
        if isinstance(marginal, OrdinalMarginal):
            levels[name] = marginal.levels
    return MixedCDN(graph, marginals, copulas)
