"""An ordinal variable given its parents: a table or an ordered probit (slides, "Parameter learning").

A table needs ordinal parents. Each of its rows has a Dirichlet prior centred on the variable's own
frequencies, with the strength that makes the data most likely. The table is the posterior mean, so no cell is
zero and an unseen combination of parents gets the overall frequencies. The score is the exact log marginal
likelihood. One pass over the rows.

An ordered probit takes parents of any kind, and is fitted by Newton's method. Its log posterior is concave in
the weights and cutpoints. A normal prior on the standardised weights keeps them finite when a parent
separates the levels. The score is Laplace's approximation to the Bayes factor against no parents, plus the
evidence of the table with no parents, so that it compares with a table's.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.models.mixed.defaults import table_fits
from cdn_core.models.mixed.marginal import Marginal, log_normal_mass, log_normal_pdf
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.progress import checkpoint
from cdn_core.types import Array

PRIOR_COUNT = 0.25
"""The imaginary rows at each level, which keep levels that were never seen possible."""

_STRENGTHS = np.array([0.5, 1.0, 2.0, 4.0, 8.0, 16.0])

_WEIGHT_PRECISION = 2.0
_MAX_STEPS = 50


@dataclass(frozen=True, eq=False)
class TableFit(Conditional):
    """A fitted table; `pmf` has one row for each combination of the parents' levels."""

    pmf: Array

    def marginal(self, data: Dataset) -> ProbabilityTable:
        shape = [len(data.levels[name]) for name in (*self.parents, self.name)]
        return ProbabilityTable(
            self.parents, data.levels[self.name], self.pmf.reshape(shape), self.name not in data.unordered
        )

    @property
    def size(self) -> int:
        return self.pmf[:, 1:].size

    def moved(self, step: Array, data: Dataset) -> Self:
        logits = np.log(self.pmf)
        logits[:, 1:] += step.reshape(len(logits), -1)
        return replace(self, pmf=special.softmax(logits, axis=1))

    def residuals(self, data: Dataset) -> Array:
        seen = data.values[self.name] == np.arange(self.pmf.shape[1])[:, None]
        return (seen - self.pmf[_cells(data, self.parents)].T)[1:]


def table_applies(data: Dataset, name: str, parents: tuple[str, ...]) -> bool:
    """Whether the parents are all ordinal and the table is small enough."""
    return table_fits([len(data.types[parent].levels) for parent in parents], len(data.levels[name]))


def fit_table(data: Dataset, name: str, parents: tuple[str, ...]) -> TableFit:
    """The posterior mean table and its evidence."""
    family = (*parents, name)
    counts = np.bincount(_cells(data, family), minlength=math.prod(len(data.levels[v]) for v in family))
    counts = counts.reshape(-1, len(data.levels[name]))
    overall = counts.sum(axis=0) + PRIOR_COUNT
    overall /= overall.sum()
    totals = counts.sum(axis=1)
    rows, levels = np.nonzero(counts)
    strengths = _STRENGTHS[:, None]
    evidence = _log_rising(strengths * overall[levels], counts[rows, levels])
    evidence -= _log_rising(strengths, totals[totals > 0])
    strength = _STRENGTHS[np.argmax(evidence)]
    pmf = (counts + strength * overall) / (totals[:, None] + strength) if parents else overall[None]
    return TableFit(name, parents, float(special.logsumexp(evidence) - np.log(len(evidence))), True, pmf)


def _log_rising(start: Array, steps: Array) -> Array:
    return (special.gammaln(start + steps) - special.gammaln(start)).sum(axis=-1)


def _cells(data: Dataset, names: tuple[str, ...]) -> Array:
    """Each row's combination of these variables' levels, as one index."""
    index = np.zeros(len(data))
    for name in names:
        index = index * len(data.levels[name]) + data.values[name]
    return index.astype(int)


@dataclass(frozen=True, eq=False)
class ProbitFit(Conditional):
    """A fitted ordered probit, on standardised parents."""

    weights: Array
    cutpoints: Array

    def marginal(self, data: Dataset) -> Marginal:
        shift, weights = data.unstandardised(self.parents, np.r_[0.0, self.weights])
        cutpoints = self.cutpoints - shift
        base = OrderedProbit(
            data.terms(self.parents), data.levels[self.name], weights.tolist(), cutpoints.tolist()
        )
        return data.on_scales(base, self.name, self.parents)

    @property
    def size(self) -> int:
        return len(self.weights) + len(self.cutpoints)

    def moved(self, step: Array, data: Dataset) -> Self:
        weights, first, gaps = np.split(step, [len(self.weights), len(self.weights) + 1])
        steps = np.r_[self.cutpoints[0] + first, np.diff(self.cutpoints) * np.exp(gaps)]
        return replace(self, weights=self.weights + weights, cutpoints=steps.cumsum())

    def residuals(self, data: Dataset) -> Array:
        edges = np.r_[-np.inf, self.cutpoints, np.inf]
        level, mean = data.values[self.name].astype(int), self.weights @ data.design(self.parents)[1:]
        _, lower, upper = _masses(edges[level] - mean, edges[level + 1] - mean)
        return (lower - upper)[None]


def fit_probit(data: Dataset, name: str, parents: tuple[str, ...]) -> ProbitFit:
    """The posterior mode and its score."""
    design = data.design(parents)[1:]
    count, width = len(data.levels[name]), len(design)
    # An imaginary row of average parents at each level keeps the cutpoints apart.
    level = np.r_[data.values[name].astype(int), np.arange(count)]
    row_weights = np.r_[np.ones(len(data)), np.full(count, PRIOR_COUNT)]
    inputs = np.hstack([design, np.zeros((width, count))])
    # The two ends of a row's interval of noise are linear in (weights, cutpoints).
    cuts = np.arange(count - 1)[:, None]
    to_low, to_high = np.vstack([-inputs, cuts == level - 1]), np.vstack([-inputs, cuts == level])
    open_low, open_high = np.where(level == 0, -np.inf, 0), np.where(level == count - 1, np.inf, 0)
    precision = np.r_[np.full(width, _WEIGHT_PRECISION), np.zeros(count - 1)]

    def evaluate(point: Array) -> tuple[float, Array, Array]:
        low, high = point @ to_low, point @ to_high
        log_mass, lower, upper = _masses(low + open_low, high + open_high)
        scores = to_high * upper - to_low * lower
        information = (scores * row_weights) @ scores.T + np.diag(precision)
        information += (to_high * (row_weights * high * upper)) @ to_high.T
        information -= (to_low * (row_weights * low * lower)) @ to_low.T
        value = float(log_mass @ row_weights - 0.5 * precision @ point**2)
        return value, scores @ row_weights - precision * point, information

    shares = np.bincount(level, row_weights).cumsum()
    point = np.r_[np.zeros(width), special.ndtri(shares[:-1] / shares[-1])]
    value, slope, information = evaluate(point)
    null_value, converged = value, False
    for _ in range(_MAX_STEPS):
        checkpoint()
        step = np.linalg.solve(information, slope)
        if converged := bool(step @ slope < 1e-7):
            break
        while np.any(np.diff((point + step)[width:]) <= 0) or (trial := evaluate(point + step))[0] < value:
            step /= 2
        point, (value, slope, information) = point + step, trial

    occam = np.linalg.slogdet(information)[1] - np.linalg.slogdet(information[width:, width:])[1]
    occam -= width * np.log(_WEIGHT_PRECISION)
    score = fit_table(data, name, ()).score + value - null_value - 0.5 * occam
    return ProbitFit(name, parents, score, converged, point[:width], point[width:])


def _masses(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """The log normal mass of each interval, and the densities at its two ends over that mass."""
    log_mass = log_normal_mass(low, high)
    return log_mass, np.exp(log_normal_pdf(low) - log_mass), np.exp(log_normal_pdf(high) - log_mass)
