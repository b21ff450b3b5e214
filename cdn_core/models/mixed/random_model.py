"""Random mixed CDNs that are generic: they have their graph's independences and, almost surely, no others.

Every effect is bounded away from zero and every probability from 0 and 1, so that the dependences which the
graph allows are large enough to measure.
"""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias, overload

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG, FactorGraph, Graph, graph_of
from cdn_core.graphs.names import require_known
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.copula_cover import within_limit
from cdn_core.models.mixed.defaults import (
    centre_of,
    default_probit,
    spread_of,
    table_fits,
    tabulated,
    typical_log_u,
)
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal, linear_term
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.ordinal import VariableType, level_names
from cdn_core.types import Array, Seed

Levels: TypeAlias = int | Sequence[str] | VariableType | None

_MAX_CELLS = 2**22


@overload
def random_model(  # type: ignore[overload-overlap]
    graph: FactorGraph, levels: Levels | Mapping[str, Levels] = None, rng: Seed = None
) -> MarkovNetwork: ...
@overload
def random_model(
    graph: Graph, levels: Levels | Mapping[str, Levels] = None, rng: Seed = None
) -> MixedCDN: ...
def random_model(
    graph: Graph, levels: Levels | Mapping[str, Levels] = None, rng: Seed = None
) -> MixedCDN | MarkovNetwork:
    """A generic mixed CDN on ``graph``, or a generic Markov network if that is a `FactorGraph`.

    Parameters
    ----------
    graph
        An ADMG, which gets a copula on each bidirected edge, or a CDN's graph, with one for each factor.
    levels
        A number of levels, their names or a `VariableType`, for all variables; or a mapping that gives them
        for some. The others are continuous or, in a factor graph, binary.
    rng
        A seed or a NumPy generator.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> model = cdn.random_model(cdn.parse_graph("dag { A -> B <-> C }"), levels=3, rng=0)
    >>> model.levels["C"]
    ('0', '1', '2')
    """
    graph, random = graph_of(graph), np.random.default_rng(rng)
    wanted = levels if isinstance(levels, Mapping) else dict.fromkeys(graph.nodes, levels)
    require_known(wanted, graph.index, ModelError)
    types = {name: _type(wanted.get(name)) for name in graph.nodes}
    if isinstance(graph, FactorGraph):
        return _random_network(
            graph, {v: own if own.discrete else _type(2) for v, own in types.items()}, random
        )
    names = {name: own.levels for name, own in types.items()}
    # A negative copula fades far faster than a positive one when its variables are shared with others.
    copulas = [UnitCopula(scope, theta=random.uniform(5, 9)) for scope in within_limit(graph.scopes)]
    log_u = typical_log_u(graph.nodes, copulas)
    marginals: dict[str, Marginal] = {}
    typical: dict[str, Array] = {}
    for name in graph.order:
        parents = graph.parents(name)
        weights = _random_weights(parents, typical, random)
        counts = [len(names[parent]) for parent in parents]
        if not types[name].ordered or len(names[name]) == 1:
            marginals[name] = _random_table(name, parents, counts, types[name], random)
        elif names[name]:
            probit = default_probit(parents, names[name], typical, weights)
            marginals[name] = _random_ordinal(probit, counts, random)
        else:
            intercept = random.uniform(-0.5, 0.5) - centre_of(parents, weights, typical)
            marginals[name] = LinearGaussian(parents, intercept, weights, random.uniform(0.6, 1.0))
        typical[name] = marginals[name].quantile(log_u[name], typical)
    admg = ADMG(graph.nodes, graph.directed, graph.bidirected, graph.latent, graph.selected, graph.ancestral)
    return MixedCDN(admg, marginals, copulas)


def _type(levels: Levels) -> VariableType:
    return levels if isinstance(levels, VariableType) else VariableType(level_names(levels) or ())


def _random_cells(name: str, shape: Sequence[int], random: np.random.Generator) -> Array:
    """Positive entries, in which each other variable has a plain effect on the last one."""
    if not 0 < math.prod(shape) <= _MAX_CELLS:
        raise ModelError(f"{name} needs a table, of at most {_MAX_CELLS:,} cells and on discrete variables.")
    *others, last = np.indices(shape, sparse=True)
    logs = random.uniform(-0.4, 0.4, shape)
    for other in others:
        logs += random.uniform(1, 1.6) * ((other + random.integers(shape[-1])) % shape[-1] == last)
    return np.exp(logs)


def _random_table(
    name: str, parents: Sequence[str], counts: Sequence[int], own: VariableType, random: np.random.Generator
) -> ProbabilityTable:
    cells = _random_cells(name, [*counts, len(own.levels)], random)
    return ProbabilityTable(parents, own.levels, cells / cells.sum(axis=-1, keepdims=True), own.ordered)


def _random_network(
    graph: FactorGraph, types: Mapping[str, VariableType], random: np.random.Generator
) -> MarkovNetwork:
    factors = {
        name: Potential(scope, _random_cells(name, [len(types[v].levels) for v in scope], random))
        for name, scope in graph.factors.items()
    }
    return MarkovNetwork(factors, types, graph.latent)


def _random_weights(parents: Sequence[str], typical: Inputs, random: np.random.Generator) -> list[float]:
    raw = [random.choice([-1, 1]) * random.uniform(0.6, 1) / spread_of(typical[name]) for name in parents]
    # Parents that nearly cancel must not be scaled up without bound.
    total = max(spread_of(linear_term(parents, raw, typical)), 0.6)
    return (np.array(raw) * random.uniform(0.7, 1.0) / total).tolist()


def _random_ordinal(probit: OrderedProbit, counts: Sequence[int], random: np.random.Generator) -> Marginal:
    if not table_fits(counts, len(probit.levels)):
        cutpoints = np.add(probit.cutpoints, random.uniform(-0.3, 0.3))
        return OrderedProbit(probit.parents, probit.levels, probit.weights, cutpoints.tolist())
    trend = tabulated(probit, counts).probabilities
    pmf = (trend + 0.1 / len(probit.levels)) * random.uniform(0.6, 1.4, trend.shape)
    return ProbabilityTable(probit.parents, probit.levels, pmf / pmf.sum(axis=-1, keepdims=True))
