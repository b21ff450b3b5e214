"""A cumulative distribution network: a joint CDF that is a product of CDFs (thesis Definition 3.1.1).

Its queries are those of `Model`. They are exact on any graph, at a cost that is linear in the number of
factors and exponential only in the width of the variables at a value or in an interval.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

import numpy as np

from cdn_core.display import counted
from cdn_core.errors import ModelError, TooWideError
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.roles import Role, has_axis
from cdn_core.factors.table import Table
from cdn_core.graphs.graph import Bipartite
from cdn_core.graphs.names import Names, as_names, fresh_name
from cdn_core.graphs.structure import reachable
from cdn_core.models.beliefs import Belief, Posteriors
from cdn_core.models.beliefs_cdn import cdn_posteriors
from cdn_core.models.events import Event, LogEvent, batch_of, require_possible, without
from cdn_core.models.interpolated_grids import on_grid
from cdn_core.models.latent_sampling import draw_maxima
from cdn_core.models.measure import Measure, log_conditional_cdfs, require_density, with_axes
from cdn_core.models.model import Model
from cdn_core.models.ordinal import CONTINUOUS, Ordinal, VariableType
from cdn_core.models.plot_measure import PlotMeasure
from cdn_core.types import Array

_MAX_KEPT_NORMALISERS = 16


@dataclass(frozen=True, init=False, eq=False, repr=False)
class CDN(Model):
    """The distribution whose CDF is the product of ``factors``.

    Parameters
    ----------
    factors
        A list, whose members are named φ1, φ2, ..., or a mapping from names.
    variables
        Variables to put first, in this order. One that has no factor is standard normal.
    ordinal
        The levels of ordinal variables. Those of a `Table` are 0, 1, ... unless they are named here.
    latent
        Variables marked as unobservable, which matters only to the graph.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> model = cdn.CDN([cdn.Sigmoid(["X", "Y"]), cdn.Sigmoid(["Y", "Z"])])
    >>> float(model.cdf({"X": 0}, at_most={"Y": 0}).round(4))
    0.6667
    """

    factors: Mapping[str, Factor]
    variables: tuple[str, ...]
    ordinal: Mapping[str, Ordinal]
    latent: frozenset[str]
    graph: Bipartite = field(init=False)

    def __init__(
        self,
        factors: Iterable[Factor] | Mapping[str, Factor] = (),
        variables: Names = (),
        ordinal: Mapping[str, Ordinal] = MappingProxyType({}),
        latent: Names = (),
    ) -> None:
        if not isinstance(factors, Iterable):
            raise ModelError(f"A CDN takes a list of factors, got {factors!r}.")
        listed = list(factors.values() if isinstance(factors, Mapping) else factors)
        for factor in listed:
            if not isinstance(factor, Family) and not isinstance(factor, Factor):
                raise ModelError(f"{factor!r} is not a factor: it needs variables, log_partial and sample.")
        names = as_names(
            [*as_names(variables), *(v for factor in listed for v in factor.variables)], ModelError
        )
        if not isinstance(factors, Mapping):
            taken = set(names)
            factors = {fresh_name(f"φ{i}", taken): factor for i, factor in enumerate(listed, 1)}
        graph = Bipartite(names, {name: factor.variables for name, factor in factors.items()}, latent)
        vars(self).update(
            factors=MappingProxyType(dict(factors)),
            variables=graph.nodes,
            ordinal=MappingProxyType(_ordinal_variables(names, factors, ordinal)),
            latent=graph.latent,
            graph=graph,
        )

    @cached_property
    def types(self) -> Mapping[str, VariableType]:
        """The type of each variable."""
        declared = {name: VariableType(ordinal.levels) for name, ordinal in self.ordinal.items()}
        return MappingProxyType(dict.fromkeys(self.variables, CONTINUOUS) | declared)

    @cached_property
    def all_factors(self) -> Mapping[str, Factor]:
        """`factors`, and a standard normal for each variable that has none."""
        covered = {name for factor in self.factors.values() for name in factor.variables}
        taken = {*self.variables, *self.factors}
        normals = {fresh_name(f"Φ({v})", taken): Gaussian([v]) for v in self.variables if v not in covered}
        return MappingProxyType({**self.factors, **normals})

    def renamed(self, mapping: Mapping[str, str]) -> "CDN":
        """The same model with the variables and factors in ``mapping`` renamed."""
        graph, factors = self.graph.renamed(mapping), []
        for name, factor in self.factors.items():
            if mapping.keys().isdisjoint(factor.variables):
                factors.append(factor)
            elif hasattr(factor, "renamed"):
                factors.append(factor.renamed(mapping))
            else:
                raise ModelError(
                    f"The factor {name} needs a method `renamed` for its variables to be renamed."
                )
        ordinal = {mapping.get(name, name): levels for name, levels in self.ordinal.items()}
        return CDN(dict(zip(graph.factors, factors, strict=True)), graph.nodes, ordinal, graph.latent)

    def _with_factors(self, changed: Mapping[str, Factor]) -> "CDN":
        """The model with some factors replaced. If only their numbers differ, it shares this one's graph."""
        factors = {**self.factors, **changed}
        if not all(_same_but_for_numbers(self.factors.get(name), new) for name, new in changed.items()):
            return CDN(factors, self.variables, self.ordinal, self.latent)
        model = object.__new__(CDN)
        kept = {name: getattr(self, name) for name in ("variables", "ordinal", "latent", "graph", "types")}
        vars(model).update(kept, factors=MappingProxyType(factors), factors_of=self.factors_of)
        return model

    def factor_roles(self, event: Event) -> tuple[dict[str, Role], dict[str, Role]]:
        """An event as `log_measure` takes it: on the continuous scale, and its ordinal part in levels."""
        if not self.ordinal:
            return dict(event), {}
        levels = {name: role for name, role in event.items() if name in self.ordinal}
        cut = {
            name: type(role)(*map(self.ordinal[name].upper_end, role.arrays)) for name, role in levels.items()
        }
        return {**event, **cut}, levels

    def log_event(self, event: Event) -> Array:
        """The log density, probability or hybrid of an event; ordinal variables are in level indices."""
        return self._log_measure(self._measure, event)

    def restricted(self, names: Collection[str], condition: Event, *, grid: bool = False) -> LogEvent:
        """`log_event` on just the factors that values and intervals link to ``names``: the rest cancel."""
        if grid and not condition:
            return self._on_grid(partial(self._log_measure, self._plot_measure), self._plot_measure, {})
        linked = self.linked(names, condition)
        if condition and (rest := [factor for key, factor in self.all_factors.items() if key not in linked]):
            # What cancels must not be 0/0; if it is too wide to check, the answer does not need it.
            require_density(rest, condition)
            with suppress(TooWideError):
                require_possible(self._log_measure(Measure(rest), condition), condition, self.levels)
        measure = (PlotMeasure if grid else Measure)(linked.values())

        def log_event(event: Event) -> Array:
            if event.keys() != condition.keys() or batch_of(event):
                return self._log_measure(measure, event)
            return self._log_normaliser(measure, linked, event)

        return self._on_grid(log_event, measure, condition) if grid else log_event

    def _on_grid(self, log_event: LogEvent, measure: Measure, condition: Event) -> LogEvent:
        discrete, given = frozenset(self.ordinal), frozenset(condition)
        return partial(on_grid, log_event, measure.factors, self.factor_roles, discrete, given)

    def _log_normaliser(self, measure: Measure, keys: Iterable[str], condition: Event) -> Array:
        """The measure of a condition at one point under the factors ``keys``. One plot needs it six times."""
        roles = ((name, type(role), *map(float, role.arrays)) for name, role in condition.items())
        kept, key = self._kept_normalisers, (frozenset(keys), tuple(roles))
        if (found := kept.get(key)) is None:
            if len(kept) >= _MAX_KEPT_NORMALISERS:
                kept.clear()
            found = self._log_measure(measure, condition)
            found.flags.writeable = False
            kept[key] = found
        return found

    def posteriors(self, condition: Event) -> Posteriors | None:
        """Exact beliefs, or None for an impossible condition."""
        with suppress(TooWideError):  # a belief that needs the part that is too wide will say so
            if not self._possible(condition):
                return None
        return cdn_posteriors(self, condition, self._kept_beliefs)

    def log_conditional_cdfs(self, event: Event) -> dict[str, Array]:
        """The logs of `conditional_cdfs`, all from one forward and one backward pass."""
        logs = log_conditional_cdfs(list(self.all_factors.values()), *self.factor_roles(with_axes(event)))
        for name in event:
            if (impossible := np.isnan(logs[name])).any():
                require_possible(np.where(impossible, -np.inf, 0.0), without(event, name), self.levels)
        return {name: logs[name] for name in event}

    def draw(self, n: int, rng: np.random.Generator) -> Mapping[str, Array]:
        """``n`` exact draws of every variable; ordinal variables are in level indices."""
        return self.draw_given(n, rng, {})

    def draw_given(self, n: int, rng: np.random.Generator, condition: Event) -> Mapping[str, Array]:
        """Exact draws given a possible condition at one point: each is a maximum of latent draws."""
        return draw_maxima(self.all_factors.values(), n, rng, *self.factor_roles(condition), self.ordinal)

    @cached_property
    def factors_of(self) -> dict[str, list[str]]:
        """The names of each variable's factors."""
        keys = defaultdict(list)
        for key, factor in self.all_factors.items():
            for name in factor.variables:
                keys[name].append(key)
        return keys

    @cached_property
    def _kept_beliefs(self) -> dict[Hashable, Belief]:
        return {}

    @cached_property
    def _kept_normalisers(self) -> dict[object, Array]:
        return {}

    def linked(self, names: Collection[str], condition: Event) -> dict[str, Factor]:
        """The factors of ``names``, and those that values and intervals link to them."""

        factors, keys = self.all_factors, self.factors_of

        def neighbours(name: str) -> list[str]:
            given = [v for key in keys[name] for v in factors[key].variables if v in condition]
            return [v for v in given if has_axis(condition[v])]

        return {key: factors[key] for name in reachable(names, neighbours) for key in keys[name]}

    @cached_property
    def _measure(self) -> Measure:
        return Measure(self.all_factors.values())

    @cached_property
    def _plot_measure(self) -> Measure:
        return PlotMeasure(self.all_factors.values())

    def _log_measure(self, measure: Measure, event: Event) -> Array:
        return measure(*self.factor_roles(event))

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return dict(self.factors), self.variables, dict(self.ordinal), self.latent

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CDN) and self._arguments == other._arguments

    def __hash__(self) -> int:
        return hash((self.variables, frozenset(self.factors)))

    def __getstate__(self) -> dict[str, Any]:
        # Fields and cached properties are rebuilt. What a subclass adds, such as a fit's report, is kept.
        rebuilt = {*(each.name for each in fields(CDN)), *dir(CDN)}
        extra = {key: value for key, value in vars(self).items() if key not in rebuilt}
        return {"_arguments": self._arguments} | extra

    def __setstate__(self, state: dict[str, Any]) -> None:
        CDN.__init__(self, *state.pop("_arguments"))
        vars(self).update(state)

    def __repr__(self) -> str:
        return (
            f"<CDN of {counted(len(self.variables), 'variable')} and {counted(len(self.factors), 'factor')}>"
        )


def _same_but_for_numbers(old: Factor | None, new: Factor) -> bool:
    if old is None or type(new) is not type(old) or new.variables != old.variables:
        return False
    return not (isinstance(old, Table) and isinstance(new, Table)) or old.shape == new.shape


def _ordinal_variables(
    names: Sequence[str], factors: Mapping[str, Factor], named: Mapping[str, Ordinal]
) -> dict[str, Ordinal]:
    """The variables that are ``named`` as ordinal or lie in a table, once their level counts agree."""
    found, known = dict(named), set(names)
    for name, ordinal in named.items():
        if name not in known:
            raise ModelError(f'Levels are given for "{name}", which is not a variable of the model.')
        if not isinstance(ordinal, Ordinal):
            raise ModelError(f"The levels of {name} must be an Ordinal, got {ordinal!r}.")
    for key, factor in factors.items():
        if isinstance(factor, Table):
            for name, count in zip(factor.variables, factor.shape, strict=True):
                if name not in found:
                    found[name] = Ordinal(count)
                if count != len(found[name].levels):
                    raise ModelError(
                        f"{name} has {len(found[name].levels)} levels, but {count} in the table {key}."
                    )
    return {name: found[name] for name in names if name in found}
