"""Starting values and allowed ranges for a CDN's factors, taken from the data so that units do not matter.

A variable in d factors has the CDF ``F = G_1 ... G_d``, so each factor starts with the margin ``F^(1/d)``,
matched at the quartiles. The ranges keep every scale above the variance floor and every dependence short of
a tie, which is where repeated values could make the likelihood unbounded. Both follow from the `kind` that
each parameter declares, and from its family's marginals.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cdn_core.factors.copulas.families import CopulaFactor
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.parameters import Parameter
from cdn_core.factors.table import Table
from cdn_core.fitting.data.dataset import Dataset, normal_scores
from cdn_core.fitting.marginals.ordinal_fit import PRIOR_COUNT
from cdn_core.fitting.parameters.copula_fit import MAX_TAU, dependence_range
from cdn_core.fitting.parameters.optimiser import Range
from cdn_core.types import Array

_QUARTILES = np.array([0.25, 0.75])
_REACH = 30.0  # locations and scales stay within this many standard deviations


@dataclass(frozen=True)
class Starts:
    """`data` is in the factors' coordinates, and `degrees` counts the factors on each variable."""

    data: Dataset
    degrees: Mapping[str, int]

    def started(self, factor: Factor) -> Factor:
        """The same family, with parameters that roughly suit the data."""
        if isinstance(factor, Table):
            return self._table(factor.variables)
        if not isinstance(factor, Family):
            return factor
        return factor.with_parameters([self._start(factor, parameter) for parameter in factor.parameters()])

    def range(self, factor: Family, parameter: Parameter) -> Range:
        """The values that the fit may give this parameter."""
        kind, names = parameter.kind, parameter.variables or factor.variables
        if kind == "probability":
            return Range(PRIOR_COUNT / (len(self.data) + 1), 0.999)
        if kind in ("dependence", "correlation"):
            return _dependence_range(factor, parameter)
        x = self._pooled(names)
        spread = float(x.std()) or 1.0
        least = max(np.sqrt(self.data.floor[name]) * self.data.spread[name] for name in names)
        if kind == "location":
            # Every margin must be positive at the least value, so a support must start below it.
            start, end = factor._standard_marginal(names[0]).frozen().support()
            gap = 0.1 * least if np.isinf(end) else 1e-5 * spread
            high = x.min() - gap if start == 0 else x.max() + _REACH * spread
            return Range(x.min() - _REACH * spread, high, unit=spread)
        if kind == "scale":
            return Range(least, _REACH * spread)
        if kind == "rate":
            return Range(1 / (_REACH * spread), 1 / least)
        return Range(-1e3, 1e3) if parameter.domain.low < 0 else Range(0.05, 1e3)

    def _start(self, factor: Family, parameter: Parameter) -> float:
        kind, names = parameter.kind, parameter.variables or factor.variables
        if kind in ("location", "scale", "rate"):
            location, scale = self._placed(factor._standard_marginal(names[0]).frozen(), names)
            return {"location": location, "scale": scale, "rate": 1 / scale}[kind]
        if kind == "correlation":
            return self._correlation(names) / (len(factor.variables) - 1)
        if kind == "dependence":
            tau = 2 / np.pi * np.arcsin(self._correlation(names))
            tau = tau if parameter.domain.low < 0 and len(names) == 2 else max(tau, 0.1)
            return factor._dependence_at(tau)
        return parameter.value

    def _placed(self, standard: Any, names: tuple[str, ...]) -> tuple[float, float]:
        """The location and scale that match the quartiles, with all the values inside the support."""
        x, degree = self._pooled(names), np.mean([self.degrees[name] for name in names])
        spread = float(x.std()) or 1.0
        ours, theirs = standard.ppf(_QUARTILES ** (1 / degree)), np.quantile(x, _QUARTILES)
        scale = max(np.ptp(theirs), 0.5 * spread) / np.ptp(ours)
        location = theirs.mean() - scale * ours.mean()
        low, high = standard.support()
        below, above = x.min() - 0.1 * spread, x.max() + 0.1 * spread
        if np.isfinite(high - low):  # the best ends lie just outside the data, where no step can follow them
            gap = max(np.ptp(x) / len(x), 1e-4 * spread)
            below, above = x.min() - gap, x.max() + gap
            scale = (above - below) / (high - low)
        return float(min(max(location, above - scale * high), below - scale * low)), float(scale)

    def _correlation(self, names: tuple[str, ...]) -> float:
        """The mean correlation of the normal scores, kept well inside its range."""
        rows = self.data.complete(names)
        if len(names) < 2 or len(rows) < 3:
            return 0.0
        scores = np.stack([normal_scores(x) for x in rows.values.values()])
        return float(
            np.clip((scores @ scores.T)[np.triu_indices(len(names), 1)].mean() / len(rows), -0.8, 0.8)
        )

    def _table(self, names: tuple[str, ...]) -> Table:
        """The smoothed frequencies, leaning low where a variable is the maximum of several factors."""
        rows = self.data.complete(names)
        counts = np.ones([len(self.data.levels[name]) for name in names])
        np.add.at(counts, tuple(x.astype(int) for x in rows.values.values()), 1)
        for axis, name in enumerate(names):
            margin = np.moveaxis(counts, axis, 0).reshape(counts.shape[axis], -1).sum(axis=1)
            wanted = np.diff((margin.cumsum() / margin.sum()) ** (1 / self.degrees[name]), prepend=0)
            counts = np.moveaxis(np.moveaxis(counts, axis, -1) * wanted / margin, -1, axis)
        return Table(names, counts / counts.sum())

    def _pooled(self, names: tuple[str, ...]) -> Array:
        x = np.concatenate([self.data.values[name] for name in names])
        return x[~np.isnan(x)]


def _dependence_range(factor: Family, parameter: Parameter) -> Range:
    signed = parameter.domain.low < 0
    if parameter.kind == "correlation":
        return dependence_range("gaussian", signed)
    if isinstance(factor, CopulaFactor):
        return dependence_range(factor.family, signed)
    low, high = sorted(factor._dependence_at(tau) for tau in (-MAX_TAU if signed else 1e-4, MAX_TAU))
    return Range(low, high)
