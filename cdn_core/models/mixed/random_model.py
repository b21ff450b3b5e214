"""Random mixed CDNs that are generic: they have their graph's independences and, almost surely, no others.

Every effect is bounded away from zero and every probability from 0 and 1, so that the dependences which the
graph allows are large enough to measure.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG, Graph, graph_of
from cdn_core.graphs.names import require_known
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
from cdn_core.models.ordinal import level_names
from cdn_core.types import Array, Seed

Levels: TypeAlias = int | Sequence[str] | None


def random_model(graph: Graph, levels: Levels | Mapping[str, Levels] = None, rng: Seed = None) -> MixedCDN:
    """A generic mixed CDN on ``graph``.

    Parameters
    ----------
    graph
        An ADMG, which gets a copula on each bidirected edge, or a CDN's graph, with one for each factor.
    levels
        A number of levels, or their names, for all variables; or a mapping that gives them for some.
        The others are continuous.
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
    names = {name: level_names(wanted.get(name)) or () for name in graph.nodes}
    # A negative copula fades far faster than a positive one when its variables are shared with others.
    copulas = [UnitCopula(scope, theta=random.uniform(5, 9)) for scope in within_limit(graph.scopes)]
    log_u = typical_log_u(graph.nodes, copulas)
    marginals: dict[str, Marginal] = {}
    typical: dict[str, Array] = {}
    for name in graph.order:
        parents = graph.parents(name)
        weights = _random_weights(parents, typical, random)
        if names[name]:
            probit = default_probit(parents, names[name], typical, weights)
            marginals[name] = _random_ordinal(probit, [len(names[parent]) for parent in parents], random)
        else:
            intercept = random.uniform(-0.5, 0.5) - centre_of(parents, weights, typical)
            marginals[name] = LinearGaussian(parents, intercept, weights, random.uniform(0.6, 1.0))
        typical[name] = marginals[name].quantile(log_u[name], typical)
    return MixedCDN(ADMG(graph.nodes, graph.directed, graph.bidirected, graph.latent), marginals, copulas)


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
