"""Every query on a joint distribution, written once on top of the measure of an event.

A conditional is the ratio of two measures (thesis eq. 4.17). All queries take the same conditions:

===========  ===========================================================
``given``    variable = x
``at_most``  variable ≤ x
``above``    variable > x
``between``  low < variable ≤ high, from a pair; None is an open end
===========  ===========================================================

Points are mappings or DataFrames, and broadcast. A variable that a query leaves out is marginalised.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cdn_core.errors import QueryError
from cdn_core.factors.roles import AtMost, Role, Value
from cdn_core.graphs.graph import Graph
from cdn_core.models.approximate import Approximate, difference, error_of, exp, joined
from cdn_core.models.events import (
    MAX_CELLS,
    Event,
    EventReader,
    LogEvent,
    Points,
    as_numbers,
    at_level,
    batch_of,
    one_point,
    require_possible,
    without,
)
from cdn_core.models.inversion import invert
from cdn_core.models.ordinal import VariableType, level_column
from cdn_core.types import Array, Seed

TYPICAL_SIZE = 2048
ROUGH_SIZE = 512
"""The sizes of `Model.typical_sample`: for setting parameters, and for whatever follows a slider."""


class Conditions(TypedDict, total=False):
    """The keywords that every query takes beside ``given``."""

    at_most: Points | None
    above: Points | None
    between: Points | None


class Model(ABC):
    """A joint distribution of continuous and ordinal variables.

    A subclass has ``variables``, ``levels`` (of the ordinal ones) and ``graph``, and supplies `log_event`
    and `draw`. It may override `restricted`, `log_conditional_cdfs`, `inverse_cdf` and `draw_given`
    to be quicker.
    """

    if TYPE_CHECKING:  # subclasses are free to make these fields or properties

        @property
        def variables(self) -> tuple[str, ...]: ...
        @property
        def graph(self) -> Graph: ...

    @property
    @abstractmethod
    def types(self) -> Mapping[str, VariableType]:
        """The type of each variable."""

    @cached_property
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        """The levels of each discrete variable."""
        return MappingProxyType({name: own.levels for name, own in self.types.items() if own.discrete})

    @abstractmethod
    def log_event(self, event: Event) -> Array:
        """The log density, probability or hybrid of an event; ordinal variables are in level indices."""

    @abstractmethod
    def draw(self, n: int, rng: np.random.Generator) -> Mapping[str, Array]:
        """``n`` draws of every variable; ordinal variables are in level indices."""

    def logpdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The log density at ``x``. For ordinal variables it is the log mass, and for both the hybrid."""
        return self._ask(EventReader.values, x, given, conditions)

    def pdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The density, mass or hybrid at ``x``."""
        return exp(self.logpdf(x, given, **conditions))

    def logcdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The log probability that each variable of ``x`` is at most its point."""
        return _at_most_zero(self._ask(EventReader.bounds, x, given, conditions))

    def cdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The probability that each variable of ``x`` is at most its point."""
        return exp(self.logcdf(x, given, **conditions))

    def log_probability(
        self, rectangle: Points, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> Array:
        """The log of `probability`, which keeps its digits in the far tails."""
        return _at_most_zero(self._ask(EventReader.intervals, rectangle, given, conditions))

    def probability(
        self, rectangle: Points, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> Array:
        """The probability that each variable of ``rectangle`` lies in its ``(low, high]``."""
        return exp(self.log_probability(rectangle, given, **conditions))

    def quantile(
        self, name: str, q: ArrayLike, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> Array:
        """The least value of ``name`` whose CDF reaches ``q``; if it is ordinal, a level as in samples."""
        reader = self._reader()
        reader.claim(name, "the quantile")
        condition, shares = reader.conditions(given, **conditions), as_numbers("q", q)
        if ((shares <= 0) | (shares >= 1)).any():
            raise QueryError(f"q must lie strictly between 0 and 1, got {q!r}.")
        batch_of({**condition, name: Value(shares)})
        log_event, levels = self.restricted([name], condition), self.levels.get(name)
        if condition:
            require_possible(log_event(condition), condition, self.levels)
        x = self.inverse_cdf(log_event, name, shares, condition)
        return (np.asarray(level_column(levels, x.ravel())).reshape(x.shape) if levels else x)[()]

    def sample(
        self, n: int, rng: Seed = None, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> pd.DataFrame:
        """``n`` independent draws of all the variables, given conditions at one point."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise QueryError(f"The number of samples must be a whole number, 0 or more; got {n!r}.")
        condition = one_point(self._reader().conditions(given, **conditions))
        generator = np.random.default_rng(rng)
        if condition:
            require_possible(self.log_event(condition), condition, self.levels)
        draws = self.draw_given(n, generator, condition) if condition else self.draw(n, generator)
        columns = {
            v: level_column(self.levels[v], draws[v]) if v in self.levels else draws[v]
            for v in self.variables
        }
        frame = pd.DataFrame(columns, index=pd.RangeIndex(n))
        frame.attrs.update(getattr(draws, "attrs", {}))  # where a subclass says that its draws are inexact
        return frame

    def conditional_cdfs(self, x: Points) -> dict[str, Array]:
        """For each variable of ``x``, its CDF at its point given the values of all the others in ``x``."""
        event = self._reader().values(x, "the points")
        batch_of(event)
        return {name: exp(_at_most_zero(logs)) for name, logs in self.log_conditional_cdfs(event).items()}

    def log_conditional_cdfs(self, event: Event) -> dict[str, Array]:
        """The logs of `conditional_cdfs`, by one query for each variable."""
        return {
            name: self.log_conditional({name: AtMost(role.arrays[-1])}, without(event, name))
            for name, role in event.items()
        }

    def log_conditional(self, event: Event, condition: Event) -> Array:
        """The log measure of ``event`` given ``condition``, which is on other variables."""
        joint = {**event, **condition}
        batch_of(joint)
        if condition:
            log_event = self.restricted(event, condition)
            numerator, denominator = log_event(joint), log_event(condition)
            require_possible(denominator, condition, self.levels)
            logs = difference(numerator, denominator)
        else:
            logs = self.log_event(event)
        return logs if isinstance(logs, Approximate) else np.asarray(logs)[()]

    def restricted(self, names: Collection[str], condition: Event) -> LogEvent:
        """`log_event`, less any part that cancels from every conditional of ``names`` given ``condition``."""
        return self.log_event

    def inverse_cdf(self, log_event: LogEvent, name: str, q: Array, condition: Event) -> Array:
        """Quantiles or level indices under ``log_event``, with their error if the CDF has one."""
        if name in self.levels:
            return invert(log_event, name, q, condition, len(self.levels[name]))
        x = invert(log_event, name, q, condition)
        reached = log_event({**condition, name: AtMost(x)})
        if not isinstance(reached, Approximate):
            return x
        error = reached.error + error_of(log_event(condition))
        ends = (np.minimum(q * np.exp(side * error), 1) for side in (-1, 1))
        return Approximate(
            x, np.max([abs(invert(log_event, name, end, condition) - x) for end in ends], axis=0)
        )

    def draw_given(self, n: int, rng: np.random.Generator, condition: Event) -> Mapping[str, Array]:
        """Draw given a possible condition at one point, a variable at a time (thesis Example 4.3.2)."""
        event: dict[str, Role] = dict(condition)
        draws = {}
        for name in self.variables:
            role, levels = event.get(name), self.levels.get(name)
            if isinstance(role, Value):
                draws[name] = np.full(n, role.x)
                continue
            draws[name] = invert(
                self.log_event, name, 1 - rng.random(n), event, len(levels) if levels else None
            )
            event[name] = at_level(draws[name]) if levels else Value(draws[name])
        return draws

    def typical_sample(self, size: int = TYPICAL_SIZE) -> Mapping[str, Array]:
        """A seeded `draw`, from which default values, scales and plot ranges are chosen."""
        return self.draw(size, np.random.default_rng(0))

    def _ask(
        self,
        read: Callable[[EventReader, Points, str], Event],
        x: Points,
        given: Points | None,
        conditions: Conditions,
    ) -> Array:
        """Read one query and answer it. A large frame goes by rows, since reading it may copy it."""
        x = self._own_columns(x)
        if isinstance(x, pd.DataFrame) and x.size > MAX_CELLS and len(x) > 1:
            condition = self._reader().conditions(given, **conditions)
            if not batch_of(condition):
                rows = max(MAX_CELLS // x.shape[1], 1)
                parts = (x.iloc[start : start + rows] for start in range(0, len(x), rows))
                return joined([self._ask(read, part, given, conditions) for part in parts])
        reader = self._reader()
        return self.log_conditional(read(reader, x, "the points"), reader.conditions(given, **conditions))

    def _own_columns(self, x: Points) -> Points:
        """A table that holds every observed variable may hold other columns: none can be a misspelling."""
        if not isinstance(x, pd.DataFrame | pd.Series):
            return x
        labels, known = x.keys().tolist(), set(self.variables)
        if known.issuperset(labels) or not set(labels).issuperset(self.graph.observed):
            return x
        return x[[name for name in labels if name in known]]

    def _reader(self) -> EventReader:
        return EventReader(self.variables, self.levels)

    def _repr_svg_(self) -> Any:
        return self.graph._repr_svg_()


def _at_most_zero(logs: Array) -> Array:
    """A ratio of equal measures can round to just over 1."""
    clipped = np.minimum(logs, 0.0)
    return Approximate(clipped, logs.error) if isinstance(logs, Approximate) else clipped
