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
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cdn_core.errors import QueryError
from cdn_core.factors.roles import Role, Value
from cdn_core.graphs.graph import Graph
from cdn_core.models.approximate import Approximate, difference, exp
from cdn_core.models.events import (
    Event,
    EventReader,
    LogEvent,
    Points,
    as_numbers,
    at_level,
    batch_of,
    map_points,
    require_possible,
)
from cdn_core.models.inversion import invert
from cdn_core.models.ordinal import level_column
from cdn_core.types import Array, Seed


class Conditions(TypedDict, total=False):
    """The keywords that every query takes beside ``given``."""

    at_most: Points | None
    above: Points | None
    between: Points | None


class Model(ABC):
    """A joint distribution of continuous and ordinal variables.

    A subclass has ``variables``, ``levels`` (of the ordinal ones) and ``graph``, and supplies `log_event`
    and `draw`. It may override `restricted` and `draw_given` to be quicker.
    """

    if TYPE_CHECKING:  # subclasses are free to make these fields or properties

        @property
        def variables(self) -> tuple[str, ...]: ...
        @property
        def levels(self) -> Mapping[str, tuple[str, ...]]: ...
        @property
        def graph(self) -> Graph: ...

    @abstractmethod
    def log_event(self, event: Event) -> Array:
        """The log density, probability or hybrid of an event; ordinal variables are in level indices."""

    @abstractmethod
    def draw(self, n: int, rng: np.random.Generator) -> Mapping[str, Array]:
        """``n`` draws of every variable; ordinal variables are in level indices."""

    def logpdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The log density at ``x``. For ordinal variables it is the log mass, and for both the hybrid."""
        reader = self._reader()
        return self.log_conditional(reader.values(x, "x"), reader.conditions(given, **conditions))

    def pdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The density, mass or hybrid at ``x``."""
        return exp(self.logpdf(x, given, **conditions))

    def logcdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The log probability that each variable of ``x`` is at most its point."""
        reader = self._reader()
        return _at_most_zero(
            self.log_conditional(reader.bounds(x, "x"), reader.conditions(given, **conditions))
        )

    def cdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """The probability that each variable of ``x`` is at most its point."""
        return exp(self.logcdf(x, given, **conditions))

    def log_probability(
        self, rectangle: Points, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> Array:
        """The log of `probability`, which keeps its digits in the far tails."""
        reader = self._reader()
        event = reader.intervals(rectangle, "rectangle")
        return _at_most_zero(self.log_conditional(event, reader.conditions(given, **conditions)))

    def probability(
        self, rectangle: Points, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> Array:
        """The probability that each variable of ``rectangle`` lies in its ``(low, high]``."""
        return exp(self.log_probability(rectangle, given, **conditions))

    def quantile(
        self, name: str, q: ArrayLike, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> Array:
        """The least value of ``name`` whose CDF reaches ``q``; for an ordinal variable, a level as in samples."""
        reader = self._reader()
        reader.claim(name, "the quantile")
        condition, shares = reader.conditions(given, **conditions), as_numbers("q", q)
        if ((shares <= 0) | (shares >= 1)).any():
            raise QueryError(f"q must lie strictly between 0 and 1, got {q}.")
        batch_of({**condition, name: Value(shares)})
        log_event, levels = self.restricted([name], condition), self.levels.get(name)
        if condition:
            require_possible(log_event(condition), condition, self.levels)
        x = invert(log_event, name, shares, condition, len(levels) if levels else None)
        return (np.asarray(level_column(levels, x.ravel())).reshape(x.shape) if levels else x)[()]

    def sample(
        self, n: int, rng: Seed = None, given: Points | None = None, **conditions: Unpack[Conditions]
    ) -> pd.DataFrame:
        """``n`` independent draws of all the variables, given conditions at one point."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise QueryError(f"The number of samples must be a whole number, 0 or more; got {n!r}.")
        condition, generator = self._reader().conditions(given, **conditions), np.random.default_rng(rng)
        for name, role in condition.items():
            if any(x.size != 1 for x in role.arrays):
                raise QueryError(f"Samples are conditioned on one point, but {name} has shape {role.shape}.")
        if condition:
            condition = map_points(condition, lambda x: x.reshape(()))
            require_possible(self.log_event(condition), condition, self.levels)
        draws = self.draw_given(n, generator, condition) if condition else self.draw(n, generator)
        columns = {
            v: level_column(self.levels[v], draws[v]) if v in self.levels else draws[v]
            for v in self.variables
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(n))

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

    def _reader(self) -> EventReader:
        return EventReader(self.variables, self.levels)

    def _repr_svg_(self) -> Any:
        return self.graph._repr_svg_()


def _at_most_zero(logs: Array) -> Array:
    """A ratio of equal measures can round to just over 1."""
    clipped = np.minimum(logs, 0.0)
    return Approximate(clipped, logs.error) if isinstance(logs, Approximate) else clipped
