"""The `Editor` of a Markov network.

A factor keeps its numbers through every edit: they are repeated along a new variable, and averaged over one
that goes. Only a table that is still the default is replaced, by the default of its new shape.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cdn_core.editing.change_report import Conversion
from cdn_core.editing.default_tables import BINARY, check_cells, default_potential
from cdn_core.editing.factor_graph_conversion import summed_out, to_dag
from cdn_core.editing.mixed_editor import MixedEditor, rounded_quantiles
from cdn_core.errors import ModelError
from cdn_core.graphs.graph import Bipartite
from cdn_core.graphs.kinds import GraphKind
from cdn_core.graphs.names import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.models.ordinal import Ordinal, VariableType, level_names
from cdn_core.types import Array


@dataclass(frozen=True)
class MarkovEditor:
    """Its parts are the factors, by name."""

    model: MarkovNetwork

    def on_graph(self, graph: Bipartite, binary: bool = True) -> MarkovNetwork:
        """New variables are always binary."""
        types = {name: self.model.types.get(name, BINARY) for name in graph.nodes}
        factors = {name: self._on_scope(name, scope, types) for name, scope in graph.factors.items()}
        return MarkovNetwork(factors, types, graph.latent)

    def converted(self, kind: GraphKind) -> Conversion[CDN | MixedCDN | MarkovNetwork]:
        if kind.undirected:
            return Conversion(self.model)
        return MixedEditor(to_dag(self.model)).converted(kind)

    def marginalised(self) -> Conversion[MarkovNetwork]:
        """Exact."""
        latent = [name for name in self.model.variables if name in self.model.graph.latent]
        return Conversion(summed_out(self.model, latent))

    def parts(self) -> Mapping[str, Potential]:
        return self.model.factors

    def with_parts(self, parts: Mapping[str, Potential]) -> MarkovNetwork:
        return self._with(parts, {})

    def with_family(self, keys: Collection[str], family: str) -> MarkovNetwork:
        if family != "table":
            raise ModelError(f"Every factor of a factor graph is a table, so none can be {family!r}.")
        return self.model

    def forced_families(self, edited: MarkovNetwork) -> dict[str, tuple[str, str]]:
        return {}

    def with_ordinal(self, names: Sequence[str], count: int) -> MarkovNetwork:
        """No variable is continuous."""
        return self.model

    def with_continuous(self, names: Sequence[str]) -> MarkovNetwork:
        if names:
            raise ModelError(f"A factor graph holds tables, so {in_words(names)} cannot be continuous.")
        return self.model

    def with_order(self, names: Sequence[str], ordered: bool) -> MarkovNetwork:
        return self._with({}, {name: replace(self.model.types[name], ordered=ordered) for name in names})

    def with_level_added(self, name: str, level: str) -> MarkovNetwork:
        """It gets the mean of the other levels' entries."""
        old = self.model.levels[name]
        level_names([*old, level])  # refuses too many
        return self._with_levels(
            name, [*old, level], np.vstack([np.eye(len(old)), [1 / len(old)] * len(old)])
        )

    def with_level_removed(self, name: str, index: int) -> MarkovNetwork:
        old = self.model.levels[name]
        if len(old) <= 2:
            raise ModelError(f"{name} needs at least two levels.")
        return self._with_levels(name, old[:index] + old[index + 1 :], np.delete(np.eye(len(old)), index, 0))

    def with_level_renamed(self, name: str, index: int, level: str) -> MarkovNetwork:
        old = self.model.levels[name]
        return self._with_levels(name, [*old[:index], level, *old[index + 1 :]], np.eye(len(old)))

    def with_levels_ordered(self, name: str, levels: Sequence[str]) -> MarkovNetwork:
        old = self.model.levels[name]
        return self._with_levels(name, levels, np.eye(len(old))[[old.index(level) for level in levels]])

    def cutpoints(self, name: str, continuous: Model) -> tuple[float, ...]:
        """Each level stands for an equal share of the scale."""
        count = len(self.model.levels[name])
        return rounded_quantiles(continuous.typical_sample()[name], np.arange(1, count) / count)

    def _with(self, factors: Mapping[str, Potential], types: Mapping[str, VariableType]) -> MarkovNetwork:
        model = self.model
        return MarkovNetwork({**model.factors, **factors}, {**model.types, **types}, model.graph.latent)

    def _on_scope(self, name: str, scope: tuple[str, ...], types: Mapping[str, VariableType]) -> Potential:
        old, shape = self.model.factors.get(name), [len(types[variable].levels) for variable in scope]
        if old is not None and old.variables == scope:
            return old
        check_cells(f"The table of {name}", shape, old.values.size if old else 0)
        if old is None or _is_default(old) or set(scope).isdisjoint(old.variables):
            return Potential(scope, default_potential(shape))
        kept = [variable for variable in old.variables if variable in scope]
        values = old.values.mean(axis=tuple(i for i, v in enumerate(old.variables) if v not in scope))
        cells = dict(zip(scope, np.indices(shape), strict=True))
        return Potential(scope, values[tuple(cells[variable] for variable in kept)])

    def _with_levels(self, name: str, levels: Sequence[str], weights: Array) -> MarkovNetwork:
        """A new level's entries are those of the old levels, summed with ``weights[new, old]``."""
        factors = {}
        for key, old in self.model.factors.items():
            if name in old.variables:
                axis = old.variables.index(name)
                values = np.moveaxis(np.tensordot(weights, old.values, (1, axis)), 0, axis)
                check_cells(f"The table of {key}", values.shape, old.values.size)
                fresh = values.shape != old.values.shape and _is_default(old)
                factors[key] = Potential(old.variables, default_potential(values.shape) if fresh else values)
        return self._with(factors, {name: replace(self.model.types[name], levels=Ordinal(levels).levels)})


def _is_default(factor: Potential) -> bool:
    return np.array_equal(factor.values, default_potential(factor.values.shape))
