"""The `Editor` of a mixed CDN.

A variable's levels belong to its marginal, so an edit of levels or of the graph adapts the marginals below it
(`adaptation`). Marginalising and reversing arrows must keep the joint, so they restate terms (`refitting`).
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cdn_core.editing.adaptation import as_softmax, rebuilt, taking_levels, with_many_levels
from cdn_core.editing.change_report import Conversion, imposed_orders
from cdn_core.editing.family_switching import with_copula_family
from cdn_core.editing.kind_conversion import as_factor_graph, to_cdn, without_arrows, without_bidirected_edges
from cdn_core.editing.refitting import refitted
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.kinds import GraphKind
from cdn_core.graphs.names import in_words
from cdn_core.graphs.projection import latent_projection
from cdn_core.graphs.sample_selection import selected_in_order
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.copula_cover import carried_copulas
from cdn_core.models.mixed.editing import default_marginal, marginal_kinds, with_levels
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.unordered import with_order, with_unordered
from cdn_core.models.model import Model
from cdn_core.models.ordinal import unordered_in
from cdn_core.types import Array


@dataclass(frozen=True)
class MixedEditor:
    """Its parts are the marginals, by their variables' names, and the copulas, by index."""

    model: MixedCDN

    def on_graph(self, graph: ADMG, binary: bool = False) -> MixedCDN:
        return rebuilt(self.model, graph, carried_copulas(self.model.copulas, graph), binary=binary)

    def converted(self, kind: GraphKind) -> Conversion[CDN | MixedCDN | MarkovNetwork]:
        model, graph = self.model, self.model.graph
        if graph.selected and "directed" not in kind.edges:
            whole = MixedEditor(replace(model, graph=graph.without_selection())).converted(kind)
            loss = (
                f"The selection on {in_words(selected_in_order(graph))} goes, since {kind.noun} has none: "
                "verdicts will be about the whole population."
            )
            return Conversion(whole.model, (loss, *whole.losses))
        if kind.undirected:
            return as_factor_graph(
                model, self.with_ordinal([v for v in model.variables if v not in model.levels], 2)
            )
        mixed = Conversion(model)
        if model.graph.directed and "directed" not in kind.edges:
            mixed = without_arrows(model)
        elif model.graph.bidirected and kind.edges == ("directed",):
            mixed = without_bidirected_edges(model)
        last = to_cdn(mixed.model) if kind.has_factors else Conversion(mixed.model)
        return Conversion(last.model, (*mixed.losses, *last.losses, *imposed_orders(model, last.model)))

    def marginalised(self) -> Conversion[MixedCDN]:
        graph = latent_projection(self.model.graph)
        return refitted(_ancestral_marginal(self.model, self.model.graph.ancestors(graph.nodes)), graph)

    def with_arrows_reversed(self, arrows: Collection[tuple[str, str]]) -> Conversion[MixedCDN]:
        """The model with these arrows turned round. It loses nothing if Bayes' rule can do it."""
        directed = tuple(arrow[::-1] if arrow in arrows else arrow for arrow in self.model.graph.directed)
        return refitted(self.model, replace(self.model.graph, directed=directed))

    def parts(self) -> Mapping[Any, Any]:
        return {**self.model.marginals, **dict(enumerate(self.model.copulas))}

    def with_parts(self, parts: Mapping[Any, Any]) -> MixedCDN:
        marginals = {name: parts.get(name, old) for name, old in self.model.marginals.items()}
        copulas = [parts.get(index, old) for index, old in enumerate(self.model.copulas)]
        marginals = with_unordered(self.model.graph, marginals, unordered_in(self.model.types))
        return MixedCDN(self.model.graph, marginals, copulas)

    def with_family(self, keys: Collection[str | int], family: str) -> MixedCDN:
        def switched(key: str | int) -> Any:
            if isinstance(key, str):
                return default_marginal(self.model, key, family)
            return with_copula_family(self.model.copulas[key], family)

        return self.with_parts({key: switched(key) for key in keys})

    def forced_families(self, edited: MixedCDN) -> dict[str, tuple[str, str]]:
        """A variable that gains or loses its levels does so by choice."""
        return {
            name: (old.title, new.title)
            for name, old in self.model.marginals.items()
            if (new := edited.marginals.get(name, old)).key != old.key
            and self.model.types[name].discrete == edited.types[name].discrete
        }

    def with_ordinal(self, names: Sequence[str], count: int) -> MixedCDN:
        return with_many_levels(self.model, dict.fromkeys(names, count))

    def with_continuous(self, names: Sequence[str]) -> MixedCDN:
        return with_many_levels(self.model, dict.fromkeys(names))

    def with_order(self, names: Sequence[str], ordered: bool) -> MixedCDN:
        """An ordered probit becomes a table, or else a softmax. Linear terms then take it by level."""
        model, marginals = self.model, dict(self.model.marginals)
        for name in (name for name in names if model.types[name].ordered != ordered):
            kinds, own = marginal_kinds(model, name), model.marginals[name]
            if own.key == "probit":
                sample = model.typical_sample()
                own = (
                    default_marginal(model, name, "table")
                    if "table" in kinds
                    else as_softmax(own, model.types, sample)
                )
            marginals[name] = with_order(own, ordered)
        if not ordered:
            levels = {name: model.levels[name] for name in names}
            marginals = {name: taking_levels(own, levels) for name, own in marginals.items()}
        return MixedCDN(model.graph, marginals, model.copulas)

    def with_level_added(self, name: str, level: str) -> MixedCDN:
        return with_levels(self.model, name, [*self.model.levels[name], level])

    def with_level_removed(self, name: str, index: int) -> MixedCDN:
        old = self.model.levels[name]
        return with_levels(self.model, name, old[:index] + old[index + 1 :])

    def with_level_renamed(self, name: str, index: int, level: str) -> MixedCDN:
        old = self.model.levels[name]
        return with_levels(self.model, name, [*old[:index], level, *old[index + 1 :]])

    def with_levels_ordered(self, name: str, levels: Sequence[str]) -> MixedCDN:
        return with_levels(self.model, name, levels)

    def cutpoints(self, name: str, continuous: Model) -> tuple[float, ...]:
        counts = np.bincount(self.model.typical_sample()[name], minlength=len(self.model.levels[name]))
        return rounded_quantiles(continuous.typical_sample()[name], counts.cumsum()[:-1] / counts.sum())

    def cover(self) -> str:
        """The word "cliques" if any copula joins three or more variables, else "edges"."""
        return "cliques" if any(len(copula.variables) > 2 for copula in self.model.copulas) else "edges"


def rounded_quantiles(values: Array, shares: Array) -> tuple[float, ...]:
    """Quantiles of a sample, to about a hundredth of its spread."""
    digits = 1 - math.floor(math.log10(np.std(values) / 2))
    return tuple((np.quantile(values, shares).round(digits) + 0.0).tolist())


def _ancestral_marginal(model: MixedCDN, names: frozenset[str]) -> MixedCDN:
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
