"""What a factor is: the small protocol for a user's family, and the base of the built-in ones.

A factor is the CDF of a random vector Y with one component for each of its variables (thesis, section 3.1).
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import networkx as nx
import numpy as np

from cdn_core.errors import ModelError, QueryError
from cdn_core.factors.entries import stacked_tables
from cdn_core.factors.kernel import Form
from cdn_core.factors.parameters import Domain, Parameter
from cdn_core.factors.roles import AtMost, Value
from cdn_core.types import Array, Seed


@runtime_checkable
class Factor(Protocol):
    """A CDF with its mixed partial derivatives and a sampler. Implement these three to add a family."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of its arguments."""

    def log_partial(self, x: Sequence[Array], wrt: tuple[int, ...]) -> Array:
        """The log of the CDF differentiated once by each of the arguments at the positions ``wrt``.

        ``x`` holds one float array for each variable, and they broadcast. An argument that is not
        in ``wrt`` may be +inf, which marginalises it. The empty ``wrt`` asks for the log CDF.
        """

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """``n`` independent draws, as an array of shape (arity, n)."""


class Family(ABC):
    """The base of the built-in factors: frozen dataclasses that can be edited and give whole tables."""

    variables: tuple[str, ...]

    max_arity: ClassVar[int] = 20
    """A table over all the variables has 2 ** arity entries at each point."""

    @property
    def tied(self) -> bool:
        """Whether it puts mass on a diagonal, so that its variables have no joint density."""
        return False

    @property
    def accuracy(self) -> float:
        """The relative error to expect in a table entry; 0 when it is exact to rounding."""
        return 0.0

    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """Its scalars. Each can move over its own domain whatever the others are."""

    def with_parameters(self, values: Sequence[float] | Array) -> Self:
        """The same factor with new values, in the order of `parameters`."""
        parameters = self.parameters()
        if len(values) != len(parameters):
            raise ModelError(f"{self._title}: expected {len(parameters)} parameters, got {len(values)}.")
        title = self._title
        pairs = zip(parameters, values, strict=True)
        return self._rebuilt([p.domain.check(value, f"{title}: {p.label}") for p, value in pairs])

    @abstractmethod
    def _rebuilt(self, values: list[float]) -> Self:
        """`with_parameters`, once the values are known to lie in their domains."""

    def renamed(self, mapping: Mapping[str, str]) -> Self:
        """The same factor with the variables in ``mapping`` renamed."""
        return self._replaced(variables=tuple(mapping.get(name, name) for name in self.variables))

    def with_variables(self, variables: Sequence[str]) -> Self:
        """The same family on other variables, keeping every parameter that still applies."""
        return self._replaced(variables=variables)

    @abstractmethod
    def _form(self) -> Form:
        """Build `form`."""

    @cached_property
    def form(self) -> Form:
        """The kernel and the maps by which it is computed."""
        return self._form()

    def sample(self, n: int, rng: Seed = None) -> Array:
        """``n`` exact independent draws, as an array of shape (arity, n)."""
        with np.errstate(all="ignore"):
            return self.form.sample(n, np.random.default_rng(rng))

    def log_partial(self, x: Sequence[Array], wrt: tuple[int, ...]) -> Array:
        """The log of the CDF differentiated once by each of the arguments at the positions ``wrt``."""
        if any(np.isnan(point).any() for point in x):
            raise QueryError(f"{self._title}: an argument is NaN.")
        roles = [Value(point) if i in wrt else AtMost(point) for i, point in enumerate(x)]
        with np.errstate(all="ignore"):
            return stacked_tables([self.form], [roles])[(0,) + (1,) * len(wrt)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "form"}

    @property
    def _title(self) -> str:
        return f"{type(self).__name__} factor on {', '.join(self.variables)}"

    def _replaced(self, **changes: Any) -> Self:
        return replace(self, **changes)  # type: ignore[type-var]

    def _set(self, **fields: Any) -> None:
        """Store checked fields while the frozen value is being built."""
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _set_variables(self, variables: Iterable[str]) -> None:
        kind = type(self).__name__
        if isinstance(variables, str | set | frozenset | Mapping | nx.Graph) or not isinstance(
            variables, Iterable
        ):
            raise ModelError(f"{kind} factor: variables must be a list of names, got {variables!r}.")
        names = tuple(variables)
        if not names or not all(isinstance(name, str) and name for name in names):
            raise ModelError(f"{kind} factor: variables must be one or more non-empty names, got {names!r}.")
        if len(names) > self.max_arity:
            raise ModelError(f"A {kind} factor takes at most {self.max_arity} variables, got {len(names)}.")
        self._set(variables=tuple(map(str, names)))
        if len(set(names)) < len(names):
            raise ModelError(f"{self._title}: {Counter(names).most_common(1)[0][0]} is listed twice.")

    def _carried(self, values: Sequence[Any], variables: Sequence[str], default: Any) -> tuple[Any, ...]:
        """One value for each of ``variables``: its old one if it has one."""
        old = dict(zip(self.variables, values, strict=True))
        return tuple(old.get(name, default) for name in variables)

    def _each(self, key: str, label: str, values: Sequence[float], domain: Domain) -> tuple[Parameter, ...]:
        """One parameter for each variable."""
        pairs = enumerate(zip(self.variables, values, strict=True))
        return tuple(Parameter(f"{key}.{i}", label, value, domain, (name,)) for i, (name, value) in pairs)
