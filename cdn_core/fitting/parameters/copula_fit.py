"""The second stage of fitting a mixed CDN: one district's copulas, with its marginals held fixed.

Each copula's family is chosen on the likelihood of its own pairs, which needs no elimination and which no
other copula's parameter affects. Those estimates are the pairwise composite fit; if the district is narrow
enough they are the start of the exact one.

On sparse ordinal data the likelihood often peaks at perfect dependence, which rules out pairs of levels that
the rows merely lack. So, as a weak prior, each pair with an ordinal variable sees one imaginary row, spread
evenly over its cells, in which every other variable is missing. It adds at most 25 weighted rows a pair.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import special

from cdn_core.factors.copulas.families import theta_from_tau
from cdn_core.factors.factor import Family
from cdn_core.factors.parameters import Parameter
from cdn_core.factors.roles import Interval, Role
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.parameters.likelihood import (
    Roles,
    can_evaluate,
    can_optimise,
    exact_blocks,
    log_likelihood,
    pairwise_blocks,
)
from cdn_core.fitting.parameters.optimiser import TOLERANCE, Convergence, Objective, Range, maximise, worst_of
from cdn_core.models.mixed.district_terms import copula_roles, degrees
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.types import Array

_MAX_PLACES = 5

MAX_TAU = 0.98
"""The strongest fitted dependence: there a Gaussian copula's residual variance meets the floor."""

Scope = tuple[str, ...]


def _with_imaginary_rows(roles: Roles, scopes: Iterable[Sequence[str]]) -> tuple[Roles, Array | None]:
    """The roles with the imaginary rows of these scopes' pairs, and all rows' weights if any were added."""
    pairs = [pair for scope in scopes for pair in combinations(scope, 2)]
    pairs = [pair for pair in pairs if any(isinstance(roles[name], Interval) for name in pair)]
    if not pairs:
        return roles, None
    fields = {name: [np.array(role.arrays)] for name, role in roles.items()}
    weights = [np.ones(roles[pairs[0][0]].shape)]
    for pair in pairs:
        grids = np.meshgrid(*(_spread_rows(roles[name]) for name in pair))
        rows, cells = dict(zip(pair, grids, strict=True)), grids[0].size
        for name, parts in fields.items():
            real = parts[0]
            parts.append(real[:, rows[name].ravel()] if name in pair else np.full((len(real), cells), np.nan))
        weights.append(np.full(cells, 1 / cells))
    longer = {name: type(roles[name])(*np.hstack(parts)) for name, parts in fields.items()}
    return longer, np.concatenate(weights)


def _spread_rows(role: Role) -> Array:
    """A few rows whose places in the marginal differ, from the lowest to the highest."""
    middles, rows = np.unique(np.exp(role.arrays).mean(axis=0), return_index=True)
    rows = rows[~np.isnan(middles)]
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MAX_PLACES)).round().astype(int)]


@dataclass(frozen=True)
class CopulaFit:
    """A district's copulas; `gain` is their log-likelihood over independence, or None if it is too wide."""

    copulas: tuple[UnitCopula, ...]
    gain: float | None
    outcome: Convergence = field(default_factory=Convergence)
    composite: bool = False


class Uniforms:
    """Some variables' places in their conditional marginals, row by row; NaN where a value is missing."""

    def __init__(self, marginals: Mapping[str, Marginal], data: Dataset) -> None:
        self.marginals, self.data = marginals, data
        self._known: dict[tuple[str, int], tuple[Role, float]] = {}

    def roles(self, scopes: Iterable[Sequence[str]]) -> dict[str, Role]:
        """The roles of these scopes' variables in copulas on them."""
        return {name: self._role(name, degree)[0] for name, degree in degrees(scopes).items()}

    def independent(self, scopes: Iterable[Sequence[str]]) -> float:
        """The log measure of those roles under independence copulas."""
        return sum(self._role(name, degree)[1] for name, degree in degrees(scopes).items())

    def scores(self, name: str) -> Array:
        """The standardised normal scores of the middle of each row's place; 0 where it is missing."""
        role = self._role(name, 1)[0]
        scores = np.clip(special.ndtri(np.exp(role.arrays).mean(axis=0)), -5, 5)
        return np.nan_to_num(scores - np.nanmean(scores)) / (np.nanstd(scores) or 1.0)

    def _role(self, name: str, degree: int) -> tuple[Role, float]:
        if (name, degree) not in self._known:
            marginal = self.marginals[name]
            family = (name, *marginal.parents)
            seen = self.data.observed(family)
            rows = {member: self.data.values[member][seen] for member in family}
            roles, log_rest = copula_roles({name: marginal}, [(name,)] * degree, rows)
            fields = np.full((len(roles[name].arrays), len(seen)), np.nan)
            fields[:, seen] = roles[name].arrays
            alone = float((marginal.log_pdf(rows[name], rows) - log_rest).sum())
            self._known[name, degree] = type(roles[name])(*fields), alone
        return self._known[name, degree]


def copula_range(copula: Family, parameter: Parameter) -> Range:
    """Kendall's tau stays within `MAX_TAU`."""
    assert isinstance(copula, UnitCopula)
    return dependence_range(copula.family, parameter.domain.low < 0)


@lru_cache(maxsize=8)
def dependence_range(family: str, signed: bool) -> Range:
    """The values of theta that a fit may take; `signed` allows negative dependence."""
    low, high = (theta_from_tau(family, tau) for tau in (-MAX_TAU if signed else 1e-4, MAX_TAU))
    return Range(low, high, unit=3.0 if family == "frank" and signed else 1.0)


def initial_copula(uniforms: Uniforms, scope: Scope, family: str, general: bool = True) -> UnitCopula:
    """A copula with about the normal scores' correlation; `general` lets each pair have its own."""
    scores = np.stack([uniforms.scores(name) for name in scope])
    correlation = 0.95 * scores @ scores.T / max(len(uniforms.data), (scores**2).sum(axis=1).max())
    np.fill_diagonal(correlation, 1.0)
    if family == "gaussian" and len(scope) > 2 and general:
        return UnitCopula(scope, family, correlation)
    pairs = correlation[np.triu_indices(len(scope), 1)]
    tau = 2 / np.pi * np.arcsin(pairs.mean()) if len(pairs) else 0.0
    signed = len(scope) == 2 and family in ("gaussian", "frank")
    return UnitCopula(scope, family, theta_from_tau(family, tau if signed else max(tau, 0.05)))


def best_copula(
    uniforms: Uniforms,
    copulas: Sequence[UnitCopula],
    index: int,
    families: Sequence[str] | None,
    tolerance: float = TOLERANCE,
) -> tuple[UnitCopula, float, Convergence]:
    """The best copula in one place by the BIC of its own pairs, and that score; None keeps its family."""
    own = copulas[index]
    scope = own.variables
    roles, weights = _with_imaginary_rows(uniforms.roles(c.variables for c in copulas), [scope])
    blocks = pairwise_blocks(copulas, roles, [scope], weights)
    general = families is not None or np.ndim(own.theta) == 2
    fits = []
    for family in families or [own.family]:
        trial = [*copulas[:index], initial_copula(uniforms, scope, family, general), *copulas[index + 1 :]]
        best, value, outcome = maximise(Objective(trial, blocks, [index], copula_range), tolerance)
        penalty = 0.5 * len(best[index].parameters()) * np.log(len(uniforms.data))
        fits.append((best[index], value - penalty, outcome))
    return max(fits, key=lambda fit: fit[1])


def pairwise_fit(
    uniforms: Uniforms, copulas: Sequence[UnitCopula], families: Sequence[str] | None
) -> tuple[CopulaFit, float]:
    """The composite fit, and its composite BIC score over independence."""
    fitted, outcomes = list(copulas), []
    for index, copula in enumerate(copulas):
        if len(copula.variables) > 1:
            fitted[index], _, outcome = best_copula(uniforms, fitted, index, families)
            outcomes.append(outcome)
    scopes = [copula.variables for copula in fitted]
    blocks = pairwise_blocks(fitted, uniforms.roles(scopes), scopes)
    free = [UnitCopula(scope, "gumbel", 1.0) for scope in scopes]
    gain = log_likelihood(fitted, blocks) - log_likelihood(free, blocks)
    penalty = 0.5 * sum(len(copula.parameters()) for copula in fitted) * np.log(len(uniforms.data))
    return CopulaFit(tuple(fitted), None, worst_of(outcomes), composite=True), gain - penalty


def exact_fit(
    uniforms: Uniforms,
    copulas: Sequence[UnitCopula],
    free: Sequence[int],
    tolerance: float = TOLERANCE,
) -> CopulaFit:
    """The best parameters of the `free` copulas, from their present ones. The gain is of real rows."""
    scopes = [copula.variables for copula in copulas]
    real = uniforms.roles(scopes)
    roles, weights = _with_imaginary_rows(real, [scopes[index] for index in free])
    blocks = exact_blocks(copulas, roles, weights)
    best, value, outcome = maximise(Objective(copulas, blocks, free, copula_range), tolerance)
    if weights is not None:
        value = log_likelihood(best, exact_blocks(copulas, real))
    return CopulaFit(tuple(best), value - uniforms.independent(scopes), outcome)


def final_copula_fit(uniforms: Uniforms, start: CopulaFit, composite: bool) -> CopulaFit:
    """The exact fit if it is wanted and affordable; else `start`, with its exact gain if that can be had."""
    copulas = start.copulas
    roles = uniforms.roles(copula.variables for copula in copulas)
    if not composite and can_optimise(copulas, roles):
        return exact_fit(uniforms, copulas, range(len(copulas)))
    if can_evaluate(copulas, roles):
        return replace(start, gain=exact_fit(uniforms, copulas, ()).gain)
    return start
