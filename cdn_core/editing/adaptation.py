"""Carry a marginal over to other parents or levels, keeping every parameter that still applies.

Marginals and copulas that imitate something which they cannot equal.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from cdn_core.factors.copulas.families import theta_from_tau
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models.mixed.defaults import default_probit, rounded, spread_of, table_fits, tabulated
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal, log_normal_pdf
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.types import Array

_PULL = 0.9  # a first parent's effect, in units of the noise; the k-th gets a k-th more than half as much
_OFF_CENTRE = 3.0  # standard deviations


@dataclass(frozen=True)
class Surroundings:
    """The levels of the ordinal variables, and a typical sample, on one side of an edit."""

    levels: Mapping[str, Sequence[str]]
    typical: Inputs

    def counts(self, names: Sequence[str]) -> list[int]:
        """Each one's number of levels, or 0 if it is continuous."""
        return [len(self.levels.get(name, ())) for name in names]


def adapted(marginal: Marginal, parents: tuple[str, ...], old: Surroundings, new: Surroundings) -> Marginal:
    """``marginal`` on these parents, some of which may be new or have new levels."""
    if set(parents) == set(marginal.parents) and all(old.levels.get(p) == new.levels.get(p) for p in parents):
        return marginal

    def line(weights: Sequence[float], noise: float) -> tuple[list[float], float]:
        return _carried_line(dict(zip(marginal.parents, weights, strict=True)), parents, noise, old, new)

    if isinstance(marginal, LinearGaussian):
        weights, shift = line(marginal.weights, marginal.scale)
        return LinearGaussian(parents, marginal.intercept + shift, weights, marginal.scale)
    if isinstance(marginal, Experts):
        means, shifts = zip(*(line(row, max(marginal.scales)) for row in marginal.weights), strict=True)
        gates, gate_shifts = zip(*(line(row, 0.0) for row in marginal.gate_weights), strict=True)
        starts, gate_starts = (
            np.add(marginal.intercepts, shifts),
            np.add(marginal.gate_intercepts, gate_shifts),
        )
        return Experts(parents, starts.tolist(), means, marginal.scales, gate_starts.tolist(), gates)
    if isinstance(marginal, OrderedProbit):
        weights, shift = line(marginal.weights, 1.0)
        return OrderedProbit(parents, marginal.levels, weights, [cut - shift for cut in marginal.cutpoints])
    assert isinstance(marginal, ProbabilityTable)
    if table_fits(new.counts(parents), len(marginal.levels)):
        return _carried_table(marginal, parents, old, new)
    if set(parents) == set(marginal.parents) and old.counts(parents) == new.counts(parents):
        return _carried_table(marginal, parents, old, new)  # a table given past the limit does not grow
    return adapted(nearest_probit(marginal), parents, old, new)


def with_own_levels(marginal: Marginal, levels: tuple[str, ...], around: Surroundings) -> Marginal:
    """An ordinal marginal with other levels. In a table, a level that stays keeps its probabilities."""
    if isinstance(marginal, ProbabilityTable):
        shrinks = len(levels) <= len(marginal.levels)
        if shrinks or table_fits(around.counts(marginal.parents), len(levels)):
            sources = _sources(marginal.levels, levels)
            pmf = marginal.probabilities[..., sources]
            pmf[..., sources < 0] = 1 / len(marginal.levels)
            pmf[pmf.sum(axis=-1) == 0] = 1.0
            total = pmf.sum(axis=-1, keepdims=True)
            return ProbabilityTable(
                marginal.parents, levels, pmf / np.where(np.isclose(total, 1, 0, 1e-13), 1, total)
            )
        marginal = nearest_probit(marginal)
    assert isinstance(marginal, OrderedProbit)
    if len(levels) == len(marginal.levels):
        return OrderedProbit(marginal.parents, levels, marginal.weights, marginal.cutpoints)
    old, cuts = marginal.levels, marginal.cutpoints
    if levels == tuple(level for level in old if level in levels):  # each that goes joins the one below
        kept = [cuts[old.index(level) - 1] for level in levels[1:]]
        return OrderedProbit(marginal.parents, levels, marginal.weights, kept)
    if levels[:-1] == old:  # the top level is split
        step = (cuts[-1] - cuts[0]) / (len(cuts) - 1) if len(cuts) > 1 else 1.0
        return OrderedProbit(marginal.parents, levels, marginal.weights, [*cuts, cuts[-1] + step])
    return default_probit(marginal.parents, levels, around.typical, marginal.weights)


def nearest_probit(table: ProbabilityTable) -> OrderedProbit:
    """The probit closest to a table, by least squares on the normal scores of its CDFs."""
    scores = special.ndtri(np.clip(table.probabilities.cumsum(axis=-1)[..., :-1], 1e-9, 1 - 1e-9))
    # The rows are a full grid, so the parents are orthogonal and each slope is its own regression.
    indices = np.indices(scores.shape)[:-1]
    weights = [-np.mean((index - index.mean()) * scores) / (index.var() or 1.0) for index in indices]
    middle = sum(weight * index.mean() for weight, index in zip(weights, indices, strict=True))
    cutpoints = scores.reshape(-1, scores.shape[-1]).mean(axis=0) + middle
    gap = 1e-3 * np.arange(len(cutpoints))
    return OrderedProbit(
        table.parents, table.levels, weights, (np.maximum.accumulate(cutpoints - gap) + gap).tolist()
    )


def _pull(place: int) -> float:
    return _PULL / (1 + 0.6 * place)


def _carried_line(
    weights: Mapping[str, float], parents: Sequence[str], noise: float, old: Surroundings, new: Surroundings
) -> tuple[list[float], float]:
    """Weights for ``parents``, and the change of intercept that keeps the variable about where it was."""
    carried, shift = [], 0.0
    for place, name in enumerate(parents):
        values = new.typical[name]
        if name not in weights:
            weight = rounded(noise * _pull(place) / spread_of(values))
            shift -= weight * _far_mean(values)
        elif old.counts([name]) == new.counts([name]):
            weight = weights[name]
        else:
            weight = rounded(weights[name] * spread_of(old.typical[name]) / spread_of(values))
            shift += round(weights[name] * old.typical[name].mean() - weight * values.mean(), 2)
        carried.append(weight)
    shift += sum(
        weight * _far_mean(old.typical[name]) for name, weight in weights.items() if name not in parents
    )
    return carried, shift


def _far_mean(values: Array) -> float:
    """The mean if it is so far from 0 that an unchanged intercept would throw the child off; else 0."""
    return float(values.mean()) if abs(values.mean()) > _OFF_CENTRE * spread_of(values) else 0.0


def _carried_table(
    table: ProbabilityTable, parents: tuple[str, ...], old: Surroundings, new: Surroundings
) -> ProbabilityTable:
    kept = [name for name in table.parents if name in parents]
    pmf = table.probabilities.mean(axis=tuple(i for i, name in enumerate(table.parents) if name not in kept))
    pmf = pmf.transpose(*(kept.index(name) for name in parents if name in kept), -1)
    for axis, name in enumerate(parents):
        count = len(new.levels[name])
        if name in kept:
            sources = _sources(old.levels[name], new.levels[name])
            average = pmf.mean(axis=axis, keepdims=True)
        else:
            sources = np.full(count, -1)
            pmf = average = np.expand_dims(pmf, axis)
        place = np.arange(count) - (count - 1) / 2
        shifts = _pull(axis) * place / place.std()
        rows = [
            pmf.take([source], axis) if source >= 0 else _tilted(average, shift)
            for source, shift in zip(sources, shifts, strict=True)
        ]
        pmf = np.concatenate(rows, axis)
    return ProbabilityTable(parents, table.levels, pmf)


def _tilted(pmf: Array, shift: float) -> Array:
    """Rows moved towards higher levels, as if their latent normal had risen by ``shift``."""
    cdf = special.ndtr(special.ndtri(np.minimum(pmf.cumsum(axis=-1)[..., :-1], 1)) - shift)
    return np.maximum(np.diff(cdf, prepend=0, append=1), 0)


def _sources(before: Sequence[str], after: Sequence[str]) -> Array:
    """Where each level came from: by its name, or by its place if it was renamed; -1 if it is new."""
    place = {level: index for index, level in enumerate(before)}
    renamed = {index for index, level in enumerate(before) if level not in after}
    return np.array(
        [place.get(level, index if index in renamed else -1) for index, level in enumerate(after)]
    )


ONE_SIGMA = special.ndtr([-1.0, 0.0, 1.0])
"""The shares at which an imitation's quantiles are matched."""

_PRIOR_ROWS = 5  # the probit's weight in each row of a table
_STRONGEST = 0.75  # Kendall's tau


def normal_through(quantiles: Array, power: float = 1.0) -> tuple[float, float]:
    """The mean and scale of the normal whose CDF to this power has about these `ONE_SIGMA` quantiles."""
    scores = special.ndtri(ONE_SIGMA ** (1 / power))
    scale = float((quantiles[2] - quantiles[0]) / (scores[2] - scores[0]))
    return float(quantiles[1] - scale * scores[1]), scale


def regression(name: str, parents: Sequence[str], sample: Mapping[str, Array]) -> LinearGaussian:
    """The least-squares line of ``name`` on ``parents`` in a sample."""
    design = np.column_stack([np.ones(len(sample[name])), *(sample[parent] for parent in parents)])
    line = np.linalg.lstsq(design, sample[name])[0]
    return LinearGaussian(tuple(parents), line[0], line[1:].tolist(), np.std(sample[name] - design @ line))


def marginal_like(
    name: str, parents: Sequence[str], levels: Mapping[str, Sequence[str]], sample: Mapping[str, Array]
) -> Marginal:
    """A simple marginal that imitates ``name`` given ``parents`` in a sample."""
    if name not in levels:
        return regression(name, parents, sample)
    probit = _probit_like(name, levels[name], parents, sample)
    sizes = [len(levels.get(parent, ())) for parent in parents]
    if not table_fits(sizes, len(levels[name])):
        return probit
    counts = _PRIOR_ROWS * tabulated(probit, sizes).probabilities
    np.add.at(counts, tuple(sample[column] for column in (*parents, name)), 1)
    return ProbabilityTable(probit.parents, probit.levels, counts / counts.sum(axis=-1, keepdims=True))


def _probit_like(
    name: str, levels: Sequence[str], parents: Sequence[str], sample: Mapping[str, Array]
) -> OrderedProbit:
    """A probit with about the levels' frequencies and their trend in the parents, by moments."""
    counts = np.bincount(sample[name], minlength=len(levels)) + 0.5
    edges = special.ndtri(np.cumsum([0, *counts]) / counts.sum())
    # The mean of the latent normal within each level, whose regression is the latent's own, shrunk.
    scores = -np.diff(np.exp(log_normal_pdf(edges))) * counts.sum() / counts
    shrinkage = counts @ scores**2 / counts.sum()
    design = np.column_stack([np.ones(len(sample[name])), *(sample[parent] for parent in parents)])
    slopes = np.linalg.lstsq(design, scores[sample[name]])[0][1:] / shrinkage
    trend = design[:, 1:] @ slopes
    noise = np.sqrt(max(1 - trend.var(), 0.05))
    cutpoints = (edges[1:-1] + trend.mean()) / noise
    return OrderedProbit(tuple(parents), tuple(levels), (slopes / noise).tolist(), cutpoints.tolist())


def frank_like(scope: Sequence[str], columns: Sequence[Array]) -> UnitCopula:
    """The Frank copula with about the mean rank correlation of these columns."""
    ranks = [np.searchsorted(np.sort(x), x) + np.searchsorted(np.sort(x), x, "right") for x in columns]
    varied = [rank for rank in ranks if np.ptp(rank)]
    spearman = np.corrcoef(varied)[np.triu_indices(len(varied), 1)].mean() if len(varied) > 1 else 0.0
    tau = 2 / np.pi * np.arcsin(np.clip(2 * np.sin(np.pi * spearman / 6), -1, 1))  # as for a Gaussian copula
    tau = np.clip(tau, -_STRONGEST if len(scope) == 2 else 0, _STRONGEST)
    return UnitCopula(scope, "frank", round(theta_from_tau("frank", tau), 2))


def frank_through(scope: Sequence[str], u: float, v: float, joint: float) -> UnitCopula | None:
    """The Frank copula with C(u, v) = ``joint``, if a moderate one has it."""

    def excess(theta: float) -> float:
        return float(np.exp(UnitCopula(scope, "frank", theta).log_partial(list(np.log([u, v])), ()))) - joint

    if not (0 < u < 1 and 0 < v < 1 and excess(-30) < 0 < excess(30)):
        return None
    return UnitCopula(scope, "frank", optimize.brentq(excess, -30, 30, xtol=1e-14))
