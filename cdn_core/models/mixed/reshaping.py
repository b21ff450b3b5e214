"""Move a mixed CDN onto a graph that may not hold it: one without arrows, or its latent projection."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.phrases import in_words
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.mixed.copulas import MAX_CLIQUE, carried_copulas, gaussian_district, rough_correlations
from cdn_core.models.mixed.districts import districts_of
from cdn_core.models.mixed.editing import typical_sample
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.matching import frank_like, marginal_like
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.types import Array


def without_arrows(model: MixedCDN) -> tuple[MixedCDN, list[str]]:
    """The model with each arrow turned into a bidirected edge of about its strength, and what that loses."""
    old, sample = model.graph, typical_sample(model)
    graph = ADMG(old.nodes, (), [*old.bidirected, *old.directed], old.latent)
    marginals = dict(model.marginals)
    for name in filter(old.parents, old.nodes):
        marginals[name] = marginal_like(name, (), model.levels, sample)
    added = graph.bidirected[len(old.bidirected) :]
    copulas = [*model.copulas, *(frank_like(edge, [sample[name] for name in edge]) for edge in added)]
    arrows = in_words([f"{tail} → {head}" for tail, head in old.directed])
    return MixedCDN(graph, marginals, copulas), [
        f"Each arrow ({arrows}) gives way to a bidirected edge, which can change the independences.",
        "The distribution changes: a variable with parents keeps only about its overall marginal.",
    ]


def projected(model: MixedCDN) -> tuple[MixedCDN, list[str]]:
    """The model on the latent projection of its graph, and what that loses."""
    graph = latent_projection(model.graph)
    model = _restricted(model, model.graph.ancestors(graph.nodes))
    if not model.graph.latent:
        return MixedCDN(graph, model.marginals, model.copulas), []
    if exact := _gaussian_projection(model, graph):
        return exact, []
    sample, marginals = typical_sample(model), {name: model.marginals[name] for name in graph.nodes}
    orphans = [name for name in graph.nodes if not model.graph.latent.isdisjoint(model.graph.parents(name))]
    for name in orphans:
        marginals[name] = marginal_like(name, graph.parents(name), model.levels, sample)
    # A copula joins noises, and a refitted marginal has a new noise that holds the latent variables' share.
    carried = carried_copulas(model.copulas, model.graph.subgraph(graph.nodes))
    kept = [copula for copula in carried if set(orphans).isdisjoint(copula.variables)]
    covered = {frozenset(pair) for copula in kept for pair in combinations(copula.variables, 2)}
    added = [edge for edge in graph.bidirected if frozenset(edge) not in covered]
    copulas = [frank_like(edge, [_residual(marginals[v], sample[v], sample) for v in edge]) for edge in added]
    loss = (
        f"The distribution changes: what {in_words(sorted(model.graph.latent))} did "
        f"to {in_words(orphans)} is only imitated. The independences among the other variables stay."
    )
    return MixedCDN(graph, marginals, [*kept, *copulas]), [loss]


def _restricted(model: MixedCDN, names: frozenset[str]) -> MixedCDN:
    """The exact marginal of an ancestral set.

    A copula that is left with one variable stays if that has others, since it still counts in d(v).
    """
    graph = model.graph.subgraph(names)
    scopes = ([name for name in copula.variables if name in names] for copula in model.copulas)
    copulas = [
        copula if len(scope) == len(copula.variables) else copula.with_variables(scope)
        for copula, scope in zip(model.copulas, scopes, strict=True)
        if scope and graph.spouses(scope[0])
    ]
    return MixedCDN(graph, {name: model.marginals[name] for name in graph.nodes}, copulas)


def _gaussian_projection(model: MixedCDN, graph: ADMG) -> MixedCDN | None:
    """Substitute the latent variables' equations, if all that they touch is normal and forms cliques."""
    latent = model.graph.latent
    touched = latent.union(*map(model.graph.children, latent))
    districts = [
        d for d in districts_of(model.marginals, model.copulas) if not touched.isdisjoint(d.marginals)
    ]
    members = {name for district in districts for name in district.marginals}
    lines = {
        v: one
        for v, one in model.network.marginals.items()
        if v in members and isinstance(one, LinearGaussian)
    }
    groups = [group for group in graph.districts if len(group) > 1 and not members.isdisjoint(group)]
    cliques = all(len(graph.spouses(v)) == len(group) - 1 < MAX_CLIQUE for group in groups for v in group)
    if len(lines) < len(members) or not all(map(gaussian_district, districts)) or not cliques:
        return None
    place = {name: index for index, name in enumerate(lines)}
    noise = np.zeros((len(place), len(place)))
    for district in districts:
        rows = [place[name] for name in district.marginals]
        noise[np.ix_(rows, rows)] = rough_correlations(district, list(district.marginals), exact=True)
    slopes, loadings = _substituted(lines, model.graph)
    covariance = loadings @ noise @ loadings.T
    scales = np.sqrt(covariance.diagonal())
    marginals = {name: model.marginals[name] for name in graph.nodes}
    for name in lines.keys() - latent:
        row, parents = slopes[place[name]], graph.parents(name)
        weights = [row[model.graph.index[parent]] for parent in parents]
        marginals[name] = LinearGaussian(parents, row[-1], weights, scales[place[name]])
    copulas = [copula for copula in model.copulas if members.isdisjoint(copula.variables)]
    for group in groups:
        matrix = (covariance / np.outer(scales, scales))[np.ix_(*[[place[name] for name in group]] * 2)]
        copulas.append(UnitCopula(group, "gaussian", matrix[0, 1] if len(group) == 2 else matrix))
    return MixedCDN(graph, marginals, copulas)


def _substituted(lines: Mapping[str, LinearGaussian], graph: ADMG) -> tuple[Array, Array]:
    """Each line in terms of the observed variables and then 1, and in terms of the lines' noises."""
    slopes, loadings = np.zeros((len(lines), len(graph.nodes) + 1)), np.zeros((len(lines), len(lines)))
    place = {name: index for index, name in enumerate(lines)}
    for row, line in enumerate(lines.values()):
        slopes[row, -1], loadings[row, row] = line.intercept, line.scale
        for parent, weight in zip(line.parents, line.weights, strict=True):
            if parent in graph.latent:
                slopes[row] += weight * slopes[place[parent]]
                loadings[row] += weight * loadings[place[parent]]
            else:
                slopes[row, graph.index[parent]] += weight
    return slopes, loadings


def _residual(marginal: Marginal, x: Array, sample: Mapping[str, Array]) -> Array:
    """Each value's u under a marginal; for an ordinal value, the middle of its interval."""
    below = x - 1 if np.issubdtype(x.dtype, np.integer) else x
    return (np.exp(marginal.log_cdf(below, sample)) + np.exp(marginal.log_cdf(x, sample))) / 2
