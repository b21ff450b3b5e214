"""Move a mixed CDN onto a graph that may not hold it: without arrows, with some reversed, or projected."""

from collections.abc import Collection
from dataclasses import replace

from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.phrases import in_words
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.mixed.changes import changed_independences, largest_change
from cdn_core.models.mixed.editing import typical_sample
from cdn_core.models.mixed.matching import frank_like, marginal_like
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.mixed.refitting import refitted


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
    return _moved(_restricted(model, model.graph.ancestors(graph.nodes)), graph)


def with_arrows_reversed(model: MixedCDN, arrows: Collection[tuple[str, str]]) -> tuple[MixedCDN, list[str]]:
    """The model with these arrows turned round, and what that loses: nothing if Bayes' rule can do it."""
    directed = tuple(arrow[::-1] if arrow in arrows else arrow for arrow in model.graph.directed)
    return _moved(model, replace(model.graph, directed=directed))


def _moved(model: MixedCDN, graph: ADMG) -> tuple[MixedCDN, list[str]]:
    moved, touched, inexact = refitted(model, graph)
    change = largest_change(model, moved, inexact) if inexact else ""
    losses = [f"The distribution changes to the closest fit found. {change}"] if change else []
    return moved, [*losses, *changed_independences(model, moved, touched)]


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
