"""The `Editor` of a mixed CDN.

A variable's levels belong to its marginal, so an edit of levels or of the graph adapts the marginals below it
(`adaptation`). Marginalising and reversing arrows must keep the joint, so they restate terms (`refitting`).
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cdn_core.editing.adaptation import with_many_levels
from cdn_core.editing.change_report import Conversion
from cdn_core.editing.family_switching import with_copula_family
from cdn_core.editing.kind_conversion import to_cdn, without_arrows
from cdn_core.editing.refitting import refitted
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.kinds import GraphKind
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import default_marginal, on_graph, with_levels
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model


@dataclass(frozen=True)
class MixedEditor:
    """Its parts are the marginals, by their variables' names, and the copulas, by index."""

    model: MixedCDN

    def on_graph(self, graph: ADMG) -> MixedCDN:
        return on_graph(self.model, graph)

    def converted(self, kind: GraphKind) -> Conversion[CDN | MixedCDN]:
        loses_arrows = self.model.graph.directed and "directed" not in kind.edges
        mixed = without_arrows(self.model) if loses_arrows else Conversion(self.model)
        if not kind.has_factors:
            return mixed
        plain = to_cdn(mixed.model)
        return Conversion(plain.model, mixed.losses + plain.losses)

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
        """Quantiles of a typical sample, to about a hundredth."""
        values = continuous.typical_sample()[name]
        counts = np.bincount(self.model.typical_sample()[name], minlength=len(self.model.levels[name]))
        cuts = np.quantile(values, counts.cumsum()[:-1] / counts.sum())
        digits = 1 - math.floor(math.log10(np.std(values) / 2))
        return tuple((cuts.round(digits) + 0.0).tolist())

    def cover(self) -> str:
        """The word "cliques" if any copula joins three or more variables, else "edges"."""
        return "cliques" if any(len(copula.variables) > 2 for copula in self.model.copulas) else "edges"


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
