"""The district factorisation (slides, steps 1 to 3): the joint is a product of one term for each district.

A term is a kernel: the district's distribution when its outside parents are set, which need not be the same
as when they are observed. So is a marginal, and "given the parents" is meant in that sense here.

With u_v = F_v(x_v | parents) and d(v) copulas on v, a district is the CDN of its copulas in the coordinates
t_v = log(u_v) / d(v). A continuous value is a value of t_v, times a Jacobian, and an ordinal value is an
interval of t_v. That holds whether or not a district is barren, so the slides' starred copies are not needed.
A term costs one run of the engine.

Far in an upper tail log u underflows. Those points are redone in the coordinate s_v = -log(-t_v), where the
same copulas have standard Gumbel marginals.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cdn_core.factors.logs import log_minus_log
from cdn_core.factors.roles import AtMost, Interval, Role, Value
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models.events import map_points
from cdn_core.models.measure import log_measure
from cdn_core.models.mixed.marginal import NEAREST_ONE, Inputs, Marginal
from cdn_core.models.mixed.transformed import Transformed, has_masses, support_of
from cdn_core.types import Array

Roles: TypeAlias = Mapping[str, Role]
"""Roles of the variables themselves. In this package a `Value` of an ordinal variable is one level."""

T = TypeVar("T")
_SLIVER = 1e-6  # its relative width; a density is off by about the square of that


@dataclass(frozen=True)
class DistrictTerm:
    """Some variables' marginals, and every copula on any of them."""

    marginals: Mapping[str, Marginal]
    copulas: tuple[UnitCopula, ...]

    @cached_property
    def scope(self) -> tuple[str, ...]:
        """The members and their parents."""
        parents = (parent for marginal in self.marginals.values() for parent in marginal.parents)
        return tuple(dict.fromkeys([*self.marginals, *parents]))

    @cached_property
    def degrees(self) -> Counter[str]:
        """d(v) for each member."""
        return degrees(copula.variables for copula in self.copulas)

    @property
    def varies_in_far_tail(self) -> bool:
        """Whether its copulas still change where log u underflows. Frank's and Clayton's do not."""
        return any(copula.family in ("gaussian", "gumbel") for copula in self.copulas)

    def log_term(self, roles: Roles, members: Iterable[str] | None = None) -> Array:
        """The log density-mass of ``members`` (by default all) given their parents, which need a `Value`."""
        inputs = {name: role.x for name in self.scope if isinstance(role := roles.get(name), Value)}
        names = list(self.marginals if members is None else members)
        if len(names) == 1:
            return log_marginal(self.marginals[names[0]], roles[names[0]], inputs)
        own = {name: roles[name] for name in names}
        unit_roles, log_jacobian = self.unit_roles(own, inputs)
        term = log_jacobian + log_measure(self.copulas, unit_roles)
        far = self.underflows(own, unit_roles)
        if far.any():
            term, far = np.array(term), np.broadcast_to(far, np.shape(term))

            def at_far(field: Array) -> Array:
                return np.broadcast_to(field, far.shape)[far]

            term[far] = self._far_term(map_points(own, at_far), {v: at_far(x) for v, x in inputs.items()})
        return term

    def underflows(self, roles: Roles, unit_roles: Roles) -> Array:
        """Where some member's role has an end so high that `unit_roles` could not tell it from the top."""
        far = np.array(False)
        for name, role in roles.items():
            if support_of(self.marginals[name]):  # its u is 1 at a finite bound
                continue
            levels = self.marginals[name].variable_type.levels
            top, own = (len(levels) - 1, ends(role)) if levels else (np.inf, role.arrays)
            for end, t in zip(reversed(own), reversed(unit_roles[name].arrays), strict=False):
                if (at_one := t >= NEAREST_ONE / self.degrees[name]).any():
                    far = far | (at_one & (end < top))
        return far

    def _far_term(self, roles: Roles, inputs: Inputs) -> Array:
        """`log_term` in Gumbel coordinates."""
        from scipy import stats  # slow to import, and seldom needed

        from cdn_core.factors.copula import Copula

        found = {v: _far_role(self.marginals[v], role, inputs, self.degrees[v]) for v, role in roles.items()}
        copulas = [
            Copula(one.variables, one.family, one.theta, [stats.gumbel_r()] * len(one.variables))
            for one in self.copulas
        ]
        log_jacobian = sum(log for _, log in found.values())
        return log_jacobian + log_measure(copulas, {name: role for name, (role, _) in found.items()})

    def unit_roles(self, roles: Roles, inputs: Inputs) -> tuple[dict[str, Role], Array]:
        """Some members' roles in the copulas' coordinates, and the log of the Jacobian."""
        found = {v: _unit_role(self.marginals[v], role, inputs, self.degrees[v]) for v, role in roles.items()}
        log_jacobian = sum((log for _, log in found.values()), np.zeros(()))
        return {v: role for v, (role, _) in found.items()}, log_jacobian


def degrees(scopes: Iterable[Sequence[str]]) -> Counter[str]:
    """d(v): how many of the copulas' scopes hold each variable."""
    return Counter(name for scope in scopes for name in scope)


def connected_groups(items: Sequence[T], keys: Callable[[T], Iterable[str]]) -> list[list[T]]:
    """Group the items that share a key, directly or through other items."""
    groups = DisjointSet(range(len(items)))
    first: dict[str, int] = {}
    for place, item in enumerate(items):
        for key in keys(item):
            groups.merge(place, first.setdefault(key, place))
    return [[items[place] for place in sorted(group)] for group in groups.subsets()]


def districts_of(marginals: Mapping[str, Marginal], copulas: Sequence[UnitCopula]) -> list[DistrictTerm]:
    """The districts that the variables in ``marginals`` form once all others are marginalised."""
    on: dict[str, dict[str, UnitCopula]] = {name: {} for name in marginals}
    for number, copula in enumerate(copulas):
        for name in on.keys() & copula.variables:
            on[name][str(number)] = copula
    found = []
    for members in connected_groups(list(marginals), on.__getitem__):
        touching = {key: copula for name in members for key, copula in on[name].items()}
        found.append(DistrictTerm({name: marginals[name] for name in members}, tuple(touching.values())))
    return found


def ends(role: Role) -> tuple[Array, Array]:
    """The range (low, high] of a role; a `Value` is taken as an ordinal level."""
    if isinstance(role, Interval):
        return role.low, role.high
    return (role.x - 1 if isinstance(role, Value) else np.array(-np.inf)), role.x


def level_mask(count: int, low: Array | float, high: Array | float) -> Array:
    """Whether each of ``count`` levels, down the rows, lies in each of some flat ranges (low, high]."""
    level = np.arange(count)[:, None]
    return (low < level) & (level <= high)


def map_arrays(roles: Roles, change: Callable[[Array], Array]) -> dict[str, Role]:
    """The same roles with ``change`` applied to each field that is not a scalar."""
    return map_points(roles, lambda field: change(field) if field.ndim else field)


def log_marginal(marginal: Marginal, role: Role, inputs: Inputs) -> Array:
    """The log density or probability of one variable's role given its parents."""
    if isinstance(role, Interval):
        return marginal.log_mass(role.low, role.high, inputs)
    return (marginal.log_pdf if isinstance(role, Value) else marginal.log_cdf)(role.x, inputs)


def copula_roles(
    marginals: Mapping[str, Marginal], scopes: Iterable[Sequence[str]], rows: Inputs
) -> tuple[dict[str, Role], Array]:
    """Split the joint log density of complete rows into the copulas' share and the rest.

    Parameters
    ----------
    marginals
        Those of the variables to account for.
    scopes
        The variables of each copula.
    rows
        A column for each of the variables and their parents; ordinal ones hold level indices.

    Returns
    -------
    roles, log_rest
        For any copulas on these scopes, the log density is ``log_measure(copulas, roles) + log_rest``.
    """
    counts = degrees(scopes)
    roles, log_rest = {}, np.zeros(())
    for name, marginal in marginals.items():
        if counts[name]:
            roles[name], share = _unit_role(marginal, Value(rows[name]), rows, counts[name])
        else:
            share = marginal.log_pdf(np.asarray(rows[name]), rows)
        log_rest = log_rest + share
    return roles, log_rest


def _far_role(marginal: Marginal, role: Role, inputs: Inputs, degree: int) -> tuple[Role, Array]:
    """The role of s = -log(-log(u) / degree), and the log of ds/dx if that is a value."""

    def coordinate(x: Array) -> Array:
        log_u, log_v = marginal.log_cdf(x, inputs), marginal.log_mass(x, np.inf, inputs)
        with np.errstate(all="ignore"):
            return np.log(degree) - log_minus_log(log_u, log_v)

    if isinstance(role, AtMost):
        return AtMost(coordinate(role.x)), np.zeros(())
    if isinstance(role, Interval) or marginal.discrete:
        return Interval(*map(coordinate, ends(role))), np.zeros(())
    s = coordinate(role.x)
    return Value(s), marginal.log_pdf(role.x, inputs) - marginal.log_cdf(role.x, inputs) + s - np.log(degree)


def _value_or_mass(marginal: Transformed, x: Array, inputs: Inputs, degree: int) -> tuple[Role, Array]:
    """One role for all points: a value with a probability is its interval of t, and any other a sliver."""
    low, high = marginal.log_u_range(x, inputs)
    high, low = np.maximum(high, -1e12), np.minimum(low, NEAREST_ONE)
    middle = np.minimum(high, NEAREST_ONE)
    half = _SLIVER * np.maximum(np.minimum(-middle, 1.0), -1e-6 * middle)
    narrow = ~(high - low > half)
    low, high = np.where(narrow, middle - half, low), np.where(narrow, middle + half, high)
    log_width = high + np.log(-np.expm1(low - high))
    return Interval(low / degree, high / degree), marginal.log_pdf(x, inputs) - log_width


def _unit_role(marginal: Marginal, role: Role, inputs: Inputs, degree: int) -> tuple[Role, Array]:
    """The role of t = log(u) / degree, and the log of dt/dx if that is a value."""
    if isinstance(role, AtMost):
        return AtMost(marginal.log_cdf(role.x, inputs) / degree), np.zeros(())
    if isinstance(role, Value) and isinstance(marginal, Transformed) and has_masses(marginal):
        return _value_or_mass(marginal, role.x, inputs, degree)
    if isinstance(role, Value) and not marginal.discrete:
        log_u = np.clip(marginal.log_cdf(role.x, inputs), -1e300, NEAREST_ONE)
        return Value(log_u / degree), marginal.log_pdf(role.x, inputs) - log_u - np.log(degree)
    low, high = (marginal.log_cdf(end, inputs) for end in ends(role))
    beyond, log_shortfall = low > NEAREST_ONE, np.zeros(())
    if beyond.any():
        # Past the reach of log u, a range takes the last sliver that log u can tell, scaled to its own mass.
        log_shortfall = np.where(beyond, marginal.log_mass(*ends(role), inputs) - np.log(-NEAREST_ONE), 0.0)
        low, high = np.minimum(low, NEAREST_ONE), np.where(beyond, 0.0, high)
    return Interval(low / degree, high / degree), log_shortfall
