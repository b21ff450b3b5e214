"""Fitting a plain CDN: maximum likelihood for its factors, one connected component at a time.

A component that is too wide for exact gradients is fitted by the pairwise composite likelihood. An ordinal
variable on continuous families gets the cutpoints at which its fitted margin has the observed frequencies.

A parameter that all the factors share, such as the one scale of a graphical Gumbel, is one coordinate.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from cdn_core.errors import DataError, ModelError, SingularError
from cdn_core.factors.catalogue import default_factor, default_family
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.roles import Interval, Role, Value
from cdn_core.factors.table import Table
from cdn_core.fitting.columns import Column, listed
from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.data.missing_values import Rows
from cdn_core.fitting.fitted import FittedCDN, Report, with_report
from cdn_core.fitting.marginals.ordinal_fit import PRIOR_COUNT
from cdn_core.fitting.parameters.likelihood import (
    can_evaluate,
    can_optimise,
    exact_blocks,
    log_likelihood,
    pairwise_blocks,
)
from cdn_core.fitting.parameters.optimiser import Convergence, Objective, ascend, worst_of
from cdn_core.fitting.parameters.starting_values import Starts
from cdn_core.graphs.graph import Bipartite
from cdn_core.graphs.names import fresh_name
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.district_terms import connected_groups, degrees
from cdn_core.models.ordinal import Ordinal
from cdn_core.progress import stage
from cdn_core.types import Array, Progress

MAX_FACTOR_CELLS = 1024
MAX_PARAMETERS = 3000
_CUTPOINT_ROUNDS = 2
_TOLERANCE = 3e-3


def _equalised(factors: Sequence[Factor], shared: Sequence[str]) -> list[Factor]:
    """The factors, with the parameters of each shared key at their median."""
    parameters = [p for factor in factors if isinstance(factor, Family) for p in factor.parameters()]
    common = {}
    for key in shared:
        own = [p for p in parameters if p.key == key]
        if len({p.domain for p in own}) != 1:
            keys = dict.fromkeys(p.key for p in parameters)
            raise ModelError(f"To be shared, {key!r} must be a key with one domain among {listed(keys)}.")
        common[key] = float(np.median([p.value for p in own]))
    return [
        factor.with_parameters([common.get(p.key, p.value) for p in factor.parameters()])
        if common and isinstance(factor, Family)
        else factor
        for factor in factors
    ]


class Shared:
    """An objective on `_equalised` factors, with one coordinate for all the parameters of each shared key."""

    def __init__(self, objective: Objective, shared: Sequence[str]) -> None:
        self.objective = objective
        spaces = objective.spaces.values()
        keys = [p.key for space in spaces for p in space.parameters]
        units = np.concatenate([np.empty(0), *(space.units for space in spaces)])
        leaders = [keys.index(key) if key in shared else place for place, key in enumerate(keys)]
        # The objective's coordinate k is ratios[k] times our coordinate groups[k].
        distinct, self.groups = np.unique(np.array(leaders, dtype=int), return_inverse=True)
        self.ratios = units[leaders] / units
        self.bounds = np.tile([-np.inf, np.inf], (len(distinct), 1))
        np.maximum.at(self.bounds[:, 0], self.groups, objective.bounds[:, 0] / self.ratios)
        np.minimum.at(self.bounds[:, 1], self.groups, objective.bounds[:, 1] / self.ratios)

    def factors_at(self, point: Array) -> list[Factor]:
        """All the factors at this point."""
        return self.objective.factors_at(self.ratios * point[self.groups])

    def value(self, point: Array) -> float:
        return self.objective.value(self.ratios * point[self.groups])

    def slopes(self, point: Array) -> tuple[Array, Array]:
        gradient, information = self.objective.slopes(self.ratios * point[self.groups])
        return self._gathered(gradient), self._gathered(self._gathered(information).T)

    def _gathered(self, array: Array) -> Array:
        """The chain rule along the first axis."""
        total = np.zeros((len(self.bounds), *array.shape[1:]))
        np.add.at(total, self.groups, (array.T * self.ratios).T)
        return total


def default_factors(graph: Bipartite, data: Dataset) -> dict[str, Factor]:
    """Tables in a component of ordinal variables if they are all small enough; else the default family."""
    factors: dict[str, Factor] = {}
    scopes = list(graph.factors.items())
    counts = {name: len(levels) for name, levels in data.levels.items()}
    for component in connected_groups(scopes, lambda item: item[1]):
        sizes = [math.prod(counts.get(name, 0) for name in scope) for _, scope in component]
        tabular = min(sizes) > 0 and max(sizes) <= MAX_FACTOR_CELLS
        for label, scope in component:
            factors[label] = default_factor(Table.key if tabular else default_family(scope), scope, counts)
    return {label: factors[label] for label, _ in scopes}


def fit_cdn(
    like: Mapping[str, Factor],
    rows: Rows,
    columns: Sequence[Column],
    composite: bool,
    shared: Sequence[str],
    progress: Progress,
) -> FittedCDN:
    """Fit factors of these families. A variable that is in none gets one of its own."""
    data, notes = rows.data, list(rows.notes)
    _check_families(like, data)
    factors = dict(like)
    if bare := [name for name in data.names if not any(name in f.variables for f in like.values())]:
        taken = {*like, *data.names}
        own = {fresh_name(f"φ{k}", taken): (name,) for k, name in enumerate(bare, len(like) + 1)}
        factors |= default_factors(Bipartite(bare, own), data)
        notes.append(f"A factor of its own was added for {listed(bare)}.")
    if fixed := [label for label, factor in factors.items() if not isinstance(factor, Family)]:
        notes.append(f"Factor {listed(fixed)} declares no parameters, so it stays as it is.")

    components = (
        [list(factors)] if shared else connected_groups(list(factors), lambda label: factors[label].variables)
    )
    cutpoints, values, outcomes, wide = dict[str, Array](), [], [], []
    for place, members in enumerate(components):
        part = stage(progress, place / len(components), (place + 1) / len(components))
        component = _Component([factors[label] for label in members], data, shared)
        is_composite = composite or not can_optimise(component.factors, component.roles())
        outcomes.append(component.fit(is_composite, part))
        values.append(component.log_likelihood())
        factors |= dict(zip(members, component.factors, strict=True))
        cutpoints |= {v: cuts for v, cuts in component.cutpoints.items() if v in component.on_scale}
        wide += members[:1] if is_composite else []

    method = "Factors were fitted by maximum likelihood."
    if wide:
        method += f" The component of {listed(wide)} used the pairwise composite likelihood."
    if cutpoints:
        method += " Cutpoints were set from the frequencies of the levels."
    keys = [p.key for factor in factors.values() if isinstance(factor, Family) for p in factor.parameters()]
    count = sum(key not in shared for key in keys) + len(set(shared))
    count -= sum(isinstance(factor, Table) for factor in factors.values())  # each table sums to 1
    if count > len(data):
        notes.append("There are more parameters than rows, so the fit may do badly on new rows.")
    outcome = worst_of(outcomes)
    report = Report(
        method,
        outcome.converged,
        outcome.reason,
        log_likelihood=None if None in values else sum(value or 0.0 for value in values),
        parameters=count + sum(max(len(cuts) - 2, 0) for cuts in cutpoints.values()),
        rows_used=len(data),
        rows_dropped=rows.dropped,
        rows_partial=rows.partial,
        columns=tuple(columns),
        notes=tuple(notes),
    )
    ordinal = {
        name: Ordinal(levels, cutpoints[name].tolist() if name in cutpoints else None)
        for name, levels in data.levels.items()
    }
    return with_report(FittedCDN(factors, data.names, ordinal), report)


class _Component:
    """Connected factors, and the cutpoints of the ordinal variables that hang on them."""

    def __init__(self, factors: list[Factor], data: Dataset, shared: Sequence[str]) -> None:
        self.shared = shared
        counts = degrees(factor.variables for factor in factors)
        self.data = Dataset({name: data.values[name] for name in counts}, data.levels)
        tabled = {name for factor in factors if isinstance(factor, Table) for name in factor.variables}
        self.shares = {
            name: self._shares(name) for name in counts if data.types[name].discrete and name not in tabled
        }
        self.cutpoints = {name: special.ndtri(shares) for name, shares in self.shares.items()}
        # Where a table is involved, the continuous scale is that of the level indices.
        self.cutpoints |= {name: np.arange(len(data.levels[name]) - 1) + 0.5 for name in tabled}
        self.on_scale = {name for f in factors if not isinstance(f, Table) for name in f.variables}
        middles = {}
        for name, shares in self.shares.items():
            ends = np.r_[0, shares, 1]
            scores = special.ndtri((ends[:-1] + ends[1:]) / 2)
            middles[name] = np.interp(data.values[name], np.arange(len(scores)), scores)
        self.starts = Starts(replace(self.data, values={**self.data.values, **middles}), counts)
        self.factors = _equalised([self.starts.started(factor) for factor in factors], shared)

    def roles(self) -> dict[str, Role]:
        """Each variable's role in each row, in the factors' coordinates."""
        roles: dict[str, Role] = {}
        for name, x in self.data.values.items():
            if name in self.cutpoints:
                edges = np.r_[-np.inf, self.cutpoints[name], np.inf, np.nan, np.nan]
                level = np.nan_to_num(x, nan=-2).astype(int)
                roles[name] = Interval(edges[level], edges[level + 1])
            else:
                roles[name] = Value(x)
        return roles

    def fit(self, composite: bool, progress: Progress) -> Convergence:
        """Move the factors, and the cutpoints, to their best values."""
        scopes = [factor.variables for factor in self.factors]
        for round_ in range(_CUTPOINT_ROUNDS if self.shares else 1):
            if round_:
                latent = CDN(factor for factor in self.factors if not isinstance(factor, Table))
                self.cutpoints |= {
                    v: np.asarray(latent.quantile(v, shares)) for v, shares in self.shares.items()
                }
            roles = self.roles()
            if composite:
                blocks = pairwise_blocks(self.factors, roles, scopes)
            else:
                blocks = exact_blocks(self.factors, roles)
            objective = Objective(self.factors, blocks, range(len(scopes)), self.starts.range)
            if len(objective.bounds) > MAX_PARAMETERS:
                raise DataError(
                    f"The factors connected to {scopes[0][0]!r} have {len(objective.bounds):,} parameters; "
                    f"at most {MAX_PARAMETERS:,} can be fitted together."
                )
            function = Shared(objective, self.shared)
            point, _, outcome = ascend(function, _TOLERANCE, progress)
            self.factors = function.factors_at(point)
        return outcome

    def log_likelihood(self) -> float | None:
        """The exact log-likelihood, unless the component is too wide."""
        roles = self.roles()
        if not can_evaluate(self.factors, roles):
            return None
        return log_likelihood(self.factors, exact_blocks(self.factors, roles))

    def _shares(self, name: str) -> Array:
        """The share of the rows at or below each level but the last."""
        x = self.data.values[name]
        counts = np.bincount(x[~np.isnan(x)].astype(int), minlength=len(self.data.levels[name])) + PRIOR_COUNT
        return counts.cumsum()[:-1] / counts.sum()


def _check_families(factors: Mapping[str, Factor], data: Dataset) -> None:
    for label, factor in factors.items():
        continuous = [name for name in factor.variables if not data.types[name].discrete]
        if isinstance(factor, Table) and continuous:
            raise DataError(
                f"Factor {label} is a table, but {listed(continuous)} is continuous in the data. "
                "Make the column ordinal, or choose another family."
            )
        cells = math.prod(len(data.types[name].levels) for name in factor.variables)
        if isinstance(factor, Table) and cells > MAX_FACTOR_CELLS:
            raise DataError(f"Factor {label} is a table of over {MAX_FACTOR_CELLS:,} cells, too many to fit.")
        if getattr(factor, "tied", False) and len(continuous) > 1:
            raise SingularError(
                f"Factor {label} ties {listed(continuous)}, so they have no density and no likelihood. "
                "A Gumbel factor with a small eta comes close, and can be fitted."
            )
