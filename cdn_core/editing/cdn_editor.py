"""The `Editor` of a CDN.

A variable's levels are cuts of its continuous scale, so giving, adding or removing levels moves cutpoints and
leaves the factors alone. Only tables hold masses of their own, which are split, merged or permuted to match.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cdn_core.editing.adaptation import mean_width
from cdn_core.editing.change_report import Conversion
from cdn_core.editing.family_switching import with_family, with_scope
from cdn_core.editing.kind_conversion import as_factor_graph, family_title, from_cdn
from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import MAX_TABLE_CELLS, default_factor, default_family
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.table import DEFAULT_LEVELS, Table
from cdn_core.graphs.graph import Bipartite
from cdn_core.graphs.kinds import GraphKind
from cdn_core.graphs.names import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.models.ordinal import Ordinal, level_names
from cdn_core.types import Array

_MAX_TABULATED = 3
"""The cells of a factor with more variables are slow to compute, so it is replaced by the default table."""


@dataclass(frozen=True)
class CDNEditor:
    """Its parts are the factors, by name."""

    model: CDN

    def on_graph(self, graph: Bipartite, binary: bool = False) -> CDN:
        """New variables are always continuous."""
        counts = {name: len(levels) for name, levels in self.model.levels.items()}

        def factor_on(name: str, scope: tuple[str, ...]) -> Factor:
            old = self.model.factors.get(name)
            if old is not None and old.variables == scope:
                return old
            if isinstance(old, Family):
                return with_scope(old, scope, counts)
            return default_factor(default_family(scope, counts), scope, counts)

        factors = {name: factor_on(name, scope) for name, scope in graph.factors.items()}
        ordinal = {name: levels for name, levels in self.model.ordinal.items() if name in graph.index}
        return CDN(factors, graph.nodes, ordinal, graph.latent)

    def converted(self, kind: GraphKind) -> Conversion[CDN | MixedCDN | MarkovNetwork]:
        model = self.model
        if kind.undirected:
            return as_factor_graph(
                model, self.with_ordinal([v for v in model.variables if v not in model.levels], 2)
            )
        if kind.has_factors:
            return Conversion(model)
        mixed = from_cdn(model)
        last = MixedEditor(mixed.model).converted(kind)
        return Conversion(last.model, mixed.losses + last.losses)

    def marginalised(self) -> Conversion[CDN]:
        """Exact: each factor is replaced by its own marginal."""
        graph = self.model.graph.subgraph(self.model.graph.observed)
        for name, scope in graph.factors.items():
            factor = self.model.factors[name]
            if scope != tuple(factor.variables) and not isinstance(factor, Family):
                raise ModelError(
                    f"The factor {name} is not of a built-in family, so it cannot be cut down to "
                    f"{in_words(scope)}. Leave the latent variables out of queries instead."
                )
        return Conversion(self.on_graph(graph))

    def parts(self) -> Mapping[str, Factor]:
        return self.model.factors

    def with_parts(self, parts: Mapping[str, Factor]) -> CDN:
        return self.model._with_factors(parts)

    def with_family(self, keys: Collection[str], family: str) -> CDN:
        """A table makes its variables ordinal, and holds the masses that the factor gave to their levels."""
        model = self.model
        for name in keys:
            factor = model.factors[name]
            assert isinstance(factor, Family)
            if family == "table" and not isinstance(factor, Table):
                scope = factor.variables
                _check_table_fits(name, (len(model.types[v].levels) or DEFAULT_LEVELS for v in scope))
                model = CDNEditor(model).with_ordinal(
                    [v for v in scope if not model.types[v].discrete], DEFAULT_LEVELS
                )
                factor = _tabulated(factor, model.ordinal)
            model = CDNEditor(model).with_parts({name: with_family(factor, family)})
        return model

    def forced_families(self, edited: CDN) -> dict[str, tuple[str, str]]:
        """A table comes only by choice."""
        return {
            name: (family_title(old), family_title(new))
            for name, old in self.model.factors.items()
            if family_title(new := edited.factors.get(name, old)) != family_title(old)
            and not isinstance(new, Table)
        }

    def with_ordinal(self, names: Sequence[str], count: int) -> CDN:
        ordinal = dict(self.model.ordinal)
        for name in names:
            # The middles of the levels, between the cuts, tell how many digits a cut deserves.
            points = np.asarray(self.model.quantile(name, np.arange(1, 2 * count) / (2 * count)))
            digits = 2 - math.floor(math.log10(np.diff(points).min() or 1.0))
            ordinal[name] = Ordinal(count, points[1::2].round(digits) + 0.0)
        return replace(self.model, ordinal=ordinal)

    def with_continuous(self, names: Sequence[str]) -> CDN:
        """Their tables cannot stay, and become default factors."""
        scopes = {key: table.variables for key, table in self._tables_on(*names).items()}
        defaults = {key: default_factor(default_family(scope), scope) for key, scope in scopes.items()}
        ordinal = {other: levels for other, levels in self.model.ordinal.items() if other not in names}
        return replace(self.model, factors={**self.model.factors, **defaults}, ordinal=ordinal)

    def with_order(self, names: Sequence[str], ordered: bool) -> CDN:
        if names and not ordered:
            raise ModelError(f"A CDN is a product of CDFs, so {in_words(names)} cannot be unordered.")
        return self.model

    def with_level_added(self, name: str, level: str) -> CDN:
        """The top level is split in two."""
        old = self.model.ordinal[name]
        levels, count, cuts = [*old.levels, level], len(old.levels), old.cutpoints
        level_names(levels)  # refuses too many
        for key, table in self._tables_on(name).items():
            _check_table_fits(key, [table.pmf.size // count, count + 1])
        shares = np.eye(count + 1, count)
        shares[-2:, -1] = 0.5
        top = max(cuts, default=0) + mean_width(cuts)
        return self._with_levels(name, Ordinal(levels, [*cuts, top]), shares)

    def with_level_removed(self, name: str, index: int) -> CDN:
        """It is merged into the level below; the lowest goes into the one above."""
        old = self.model.ordinal[name]
        if len(old.levels) <= 2:
            raise ModelError(f"{name} needs at least two levels.")
        merged = max(index - 1, 0)
        shares = np.delete(np.eye(len(old.levels)), index, axis=0)
        shares[merged, index] = 1.0
        levels = old.levels[:index] + old.levels[index + 1 :]
        return self._with_levels(name, Ordinal(levels, np.delete(old.cutpoints, merged)), shares)

    def with_level_renamed(self, name: str, index: int, level: str) -> CDN:
        old = self.model.ordinal[name]
        new = Ordinal([*old.levels[:index], level, *old.levels[index + 1 :]], old.cutpoints)
        return replace(self.model, ordinal={**self.model.ordinal, name: new})

    def with_levels_ordered(self, name: str, levels: Sequence[str]) -> CDN:
        """The cutpoints stay."""
        old = self.model.ordinal[name]
        shares = np.eye(len(levels))[[old.levels.index(level) for level in levels]]
        return self._with_levels(name, Ordinal(levels, old.cutpoints), shares)

    def cutpoints(self, name: str, continuous: Model) -> tuple[float, ...]:
        return self.model.ordinal[name].cutpoints

    def with_cutpoint(self, name: str, index: int, value: float) -> CDN:
        """Move the upper end of one level."""
        old = self.model.ordinal[name]
        new = Ordinal(old.levels, [*old.cutpoints[:index], value, *old.cutpoints[index + 1 :]])
        return replace(self.model, ordinal={**self.model.ordinal, name: new})

    def reads_cutpoints(self, name: str) -> bool:
        """Whether an ordinal variable has a factor that is not a table."""
        return any(name in f.variables and not isinstance(f, Table) for f in self.model.all_factors.values())

    def _tables_on(self, *names: str) -> dict[str, Table]:
        tables = {key: factor for key, factor in self.model.factors.items() if isinstance(factor, Table)}
        return {key: table for key, table in tables.items() if any(v in names for v in table.variables)}

    def _with_levels(self, name: str, ordinal: Ordinal, shares: Array) -> CDN:
        """``shares[new, old]`` is the part of an old level's mass that goes to a new one."""
        factors = dict(self.model.factors)
        for key, table in self._tables_on(name).items():
            axis = table.variables.index(name)
            pmf = np.moveaxis(np.tensordot(shares, table.pmf, (1, axis)), 0, axis)
            factors[key] = Table(table.variables, np.minimum(pmf, 1.0))
        return replace(self.model, factors=factors, ordinal={**self.model.ordinal, name: ordinal})


def _tabulated(factor: Family, ordinal: Mapping[str, Ordinal]) -> Family:
    """The table of the masses that ``factor`` gives to its variables' levels."""
    own = {name: Ordinal(len(ordinal[name].levels), ordinal[name].cutpoints) for name in factor.variables}
    counts = {name: len(levels.levels) for name, levels in own.items()}
    if len(counts) > _MAX_TABULATED:
        return default_factor("table", factor.variables, counts)
    cells = dict(zip(counts, np.indices(tuple(counts.values()), sparse=True), strict=True))
    masses = np.asarray(CDN([factor], ordinal=own).pdf(cells))
    return Table(factor.variables, masses / masses.sum())


def _check_table_fits(name: str, counts: Iterable[int]) -> None:
    if (cells := math.prod(counts)) > MAX_TABLE_CELLS:
        raise ModelError(
            f"As a table, {name} would have {cells:,} cells, and an edit makes at most {MAX_TABLE_CELLS:,}. "
            "Use fewer levels or arguments, or another family."
        )
