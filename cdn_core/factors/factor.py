"""What a factor is: the protocol for a user's own factor, and the base class of the built-in families.

A factor is the CDF of a random vector Y with one component for each of its variables (thesis, section 3.1).
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import networkx as nx
import numpy as np

from cdn_core.display import counted
from cdn_core.errors import ModelError, QueryError
from cdn_core.factors.distribution import Distribution
from cdn_core.factors.formula_nodes import Formula
from cdn_core.factors.kernel import Form
from cdn_core.factors.normal.correlation import Matrix
from cdn_core.factors.parameters import Domain, Parameter, ParameterKind, checked_array, in_order
from cdn_core.types import Array, Seed


@runtime_checkable
class Factor(Protocol):
    """A CDF with its mixed partial derivatives and a sampler. Any object with these three is a factor.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> isinstance(cdn.Gaussian(["X", "Y"]), Factor)
    True
    """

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


class CopulaForm(NamedTuple):
    """A CDF as a copula with marginals: the arguments of `Copula` after its variables."""

    family: str
    theta: float | Matrix
    marginals: tuple[Distribution, ...]

    @property
    def locations_and_scales(self) -> Array:
        """Those of the marginals, in two rows."""
        return np.transpose([(marginal.loc, marginal.scale) for marginal in self.marginals])


class Variant(NamedTuple):
    """One entry of the menu of families: a class, and any constructor arguments that the key fixes."""

    key: str
    title: str
    kind: type["Family"]
    arguments: Mapping[str, Any]


class Family(ABC):
    """The base class of the built-in factors. Menus, switching, fitting and files read it and nothing else.

    A family is a frozen dataclass. Its fields are its constructor's arguments, ``variables`` first, and
    are what a model file saves. It declares:

    ==================================  ==================================================
    `key`, `title`                      its name in files, and in menus
    `parameters`                        its scalars, each with a domain and a kind
    `_build_form`                       how it is computed
    `_formula`                          how it is printed
    `copula_form`, `_from_copula_form`  how to switch from it, and to it
    `_dependence_at`                    how a fit starts a parameter of kind "dependence"
    ==================================  ==================================================
    """

    variables: tuple[str, ...]

    key: ClassVar[str] = ""
    title: ClassVar[str]
    max_arity: ClassVar[int] = 20
    """A table over all the variables has 2 ** arity entries at each point."""

    @property
    def tied(self) -> bool:
        """Whether it puts mass on a diagonal, so that its variables have no joint density."""
        return False

    @property
    def accuracy(self) -> float:
        """The relative error to expect in a table entry; 0 when it is exact to rounding."""
        return self._form.kernel.accuracy

    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """Its scalars. Each can move over its own domain whatever the others are."""

    def with_parameters(self, values: Sequence[float] | Array) -> Self:
        """The same factor with other parameter values.

        Parameters
        ----------
        values
            One for each of `parameters`, in that order.

        Examples
        --------
        >>> import cdn_core as cdn
        >>> cdn.Gumbel(["X", "Y"]).with_parameters([0, 2, 0.25])
        Gumbel(variables=('X', 'Y'), loc=0.0, scale=2.0, eta=0.25)
        """
        parameters, what = self.parameters(), self._description
        if len(values) != len(parameters):
            raise ModelError(f"{what}: expected {counted(len(parameters), 'parameter')}, got {len(values)}.")
        pairs = zip(parameters, values, strict=True)
        return self._rebuilt([p.domain.check(value, f"{what}: {p.label}") for p, value in pairs])

    def renamed(self, mapping: Mapping[str, str]) -> Self:
        """The same factor with the variables in ``mapping`` renamed."""
        return self._replaced(variables=tuple(mapping.get(name, name) for name in self.variables))

    def with_variables(self, variables: Sequence[str]) -> Self:
        """The same family on other variables, keeping every parameter that still applies."""
        return self._replaced(variables=variables)

    def copula_form(self) -> CopulaForm | None:
        """Exactly the same CDF as one of the four copulas with marginals, or None if it is no such thing.

        Examples
        --------
        >>> import cdn_core as cdn
        >>> family, theta, marginals = cdn.Sigmoid(["X", "Y"]).copula_form()
        >>> family, theta, marginals[0].name
        ('clayton', 1.0, 'logistic')
        """
        return None

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Exact independent draws, as an array of shape (arity, n).

        Parameters
        ----------
        n
            The number of draws.
        rng
            A seed or a NumPy generator.

        Examples
        --------
        >>> import cdn_core as cdn
        >>> cdn.Sigmoid(["X", "Y"]).sample(5, rng=0).shape
        (2, 5)
        """
        with np.errstate(all="ignore"):
            return self._form.sample(n, np.random.default_rng(rng))

    def log_partial(self, x: Sequence[Array], wrt: tuple[int, ...]) -> Array:
        """The log of the CDF, differentiated once by each of some arguments.

        Parameters
        ----------
        x
            One array for each variable. They broadcast, and +inf marginalises a variable.
        wrt
            The positions of the arguments to differentiate by; none for the log CDF.

        Examples
        --------
        >>> import cdn_core as cdn
        >>> float(np.exp(cdn.Sigmoid(["X"]).log_partial([0], (0,))).round(12))
        0.25
        """
        points = [np.asarray(point, dtype=float) for point in x]
        if any(np.isnan(point).any() for point in points):
            raise QueryError(f"{self._description}: an argument is NaN.")
        return self._form.log_partial(points, wrt)

    @abstractmethod
    def _build_form(self) -> Form:
        """The kernel and the maps by which it is computed."""

    @abstractmethod
    def _formula(self) -> list[Formula]:
        """Its CDF, and then any lines that explain the symbols."""

    def _rebuilt(self, values: list[float]) -> Self:
        """`with_parameters`, once the values are checked. By default each parameter's key is a field."""
        return self._replaced(**{p.key: value for p, value in zip(self.parameters(), values, strict=True)})

    @classmethod
    def _variants(cls) -> list[Variant]:
        """Its entries in the menu of families."""
        return [Variant(cls.key, cls.title, cls, {})]

    @property
    def _key(self) -> str:
        """The key of its own variant."""
        return self.key

    @classmethod
    def _default(cls, variables: Sequence[str], levels: Mapping[str, int], **arguments: Any) -> Self:
        """A factor whose variables are visibly dependent. ``levels`` counts those of the ordinal ones."""
        return cls(variables, **arguments)  # type: ignore[call-arg]

    def _nearest_copula_form(self) -> CopulaForm | None:
        """What switching and fitting take it for. With None, a switch gives the other family's default."""
        return self.copula_form()

    @classmethod
    def _from_copula_form(cls, variables: Sequence[str], form: CopulaForm) -> Self | None:
        """The factor with about these locations, scales and Kendall's tau; None to take the default."""
        return None

    def _standard_marginal(self, name: str) -> Distribution:
        """A variable's marginal when the factor's location is 0 and its scale 1, for starting a fit."""
        form = self._nearest_copula_form()
        marginal = form.marginals[self.variables.index(name)] if form else Distribution()
        return replace(marginal, loc=0.0, scale=1.0)

    def _dependence_at(self, tau: float) -> float:
        """The value of its parameter of kind "dependence" that gives this Kendall's tau."""
        raise NotImplementedError(f"{type(self).__name__} must say how its dependence follows from tau.")

    @cached_property
    def _form(self) -> Form:
        return self._build_form()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}  # the caches

    @property
    def _description(self) -> str:
        return f"{type(self).__name__} factor on {', '.join(self.variables)}"

    def _replaced(self, **changes: Any) -> Self:
        return replace(self, **changes)  # type: ignore[type-var]

    def _set(self, **fields: Any) -> None:
        """Store checked fields while the frozen value is being built."""
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _set_checked(self, **fields: tuple[Any, Domain]) -> None:
        """Store scalar fields, each given with its domain."""
        for name, (value, domain) in fields.items():
            object.__setattr__(self, name, domain.check(value, f"{self._description}: {name}"))

    def _set_each(self, **fields: tuple[Any, Domain]) -> None:
        """Store fields that hold a number for each variable, each given with its domain."""
        for name, (values, domain) in fields.items():
            ordered, what = in_order(values, self.variables), f"{self._description}: {name}"
            array = checked_array(ordered, (len(self.variables),), domain, what)
            object.__setattr__(self, name, tuple(array.tolist()))

    def _set_variables(self, variables: Iterable[str]) -> None:
        kind = type(self).__name__
        misread = isinstance(variables, str | set | frozenset | Mapping | nx.Graph)  # iterable, but no list
        if misread or not isinstance(variables, Iterable):
            raise ModelError(f"{kind} factor: variables must be a list of names, got {variables!r}.")
        names = tuple(variables)
        if not names or not all(isinstance(name, str) and name for name in names):
            raise ModelError(f"{kind} factor: variables must be one or more non-empty names, got {names!r}.")
        if len(names) > self.max_arity:
            raise ModelError(f"A {kind} factor takes at most {self.max_arity} variables, got {len(names)}.")
        self._set(variables=tuple(map(str, names)))
        if len(set(names)) < len(names):
            raise ModelError(f"{self._description}: {Counter(names).most_common(1)[0][0]} is listed twice.")

    def _carried(self, values: Sequence[Any], variables: Sequence[str], default: Any) -> tuple[Any, ...]:
        """One value for each of ``variables``: its old one if it has one."""
        old = dict(zip(self.variables, values, strict=True))
        return tuple(old.get(name, default) for name in variables)

    def _each(
        self, key: str, label: str, values: Sequence[float], domain: Domain, kind: ParameterKind
    ) -> tuple[Parameter, ...]:
        """One parameter for each variable."""
        pairs = enumerate(zip(self.variables, values, strict=True))
        return tuple(
            Parameter(f"{key}.{i}", label, value, domain, (name,), kind) for i, (name, value) in pairs
        )
