"""Approximate a distribution by a marginal or a copula of a simple family.

Normals match quantiles or a regression, probits match normal scores, and Frank copulas match a rank
correlation or one cell. Each is a closed form or one least-squares solve, linear in the size of the sample.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import optimize, special

from cdn_core.factors.copulas.families import theta_from_tau
from cdn_core.factors.normal.cdf import log_density
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models.mixed.defaults import table_fits, tabulated
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.types import Array

ONE_SIGMA = special.ndtr([-1.0, 0.0, 1.0])
"""The probabilities at which quantiles are matched."""

_PRIOR_ROWS = 5  # the probit's weight in each row of a table
_MAX_TAU = 0.75


def normal_through(quantiles: Array, power: float = 1.0) -> tuple[float, float]:
    """The mean and scale of the normal whose CDF to this power has about these `ONE_SIGMA` quantiles."""
    scores = special.ndtri(ONE_SIGMA ** (1 / power))
    scale = float((quantiles[2] - quantiles[0]) / (scores[2] - scores[0]))
    return float(quantiles[1] - scale * scores[1]), scale


_LEAST_LOG_CHANCE = -12.0


def regression(name: str, parents: Sequence[str], sample: Mapping[str, Array]) -> LinearGaussian:
    """The least-squares line of ``name`` on ``parents`` in a sample."""
    design = _design(name, parents, sample)
    line = np.linalg.lstsq(design, sample[name])[0]
    scale = float(np.std(sample[name] - design @ line))
    return LinearGaussian(tuple(parents), line[0], line[1:].tolist(), scale)


def _design(name: str, parents: Sequence[str], sample: Mapping[str, Array]) -> Array:
    return np.column_stack([np.ones(len(sample[name])), *(sample[parent] for parent in parents)])


def marginal_like(
    name: str, parents: Sequence[str], levels: Mapping[str, Sequence[str]], sample: Mapping[str, Array]
) -> Marginal:
    """A simple marginal that approximates ``name`` given ``parents`` in a sample."""
    if name not in levels:
        return regression(name, parents, sample)
    if len(levels[name]) == 1 and all(parent in levels for parent in parents):
        return ProbabilityTable(parents, levels[name], np.ones([len(levels[v]) for v in (*parents, name)]))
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
    scores = -np.diff(np.exp(log_density(edges))) * counts.sum() / counts
    shrinkage = counts @ scores**2 / counts.sum()
    design = _design(name, parents, sample)
    slopes = np.linalg.lstsq(design, scores[sample[name]])[0][1:] / shrinkage
    trend = design[:, 1:] @ slopes
    noise = np.sqrt(max(1 - trend.var(), 0.05))
    cutpoints = (edges[1:-1] + trend.mean()) / noise
    return OrderedProbit(tuple(parents), tuple(levels), (slopes / noise).tolist(), cutpoints.tolist())


def nearest_softmax(marginal: Marginal, parents: Sequence[str], terms: Inputs, inputs: Inputs) -> Softmax:
    """The softmax on the terms ``parents`` whose log odds are closest to a marginal's, over some rows."""
    own = marginal.variable_type
    logs = np.maximum(marginal.log_pdf(np.arange(len(own.levels))[:, None], inputs), _LEAST_LOG_CHANCE)
    design = np.column_stack(np.broadcast_arrays(np.ones(logs.shape[1]), *(terms[name] for name in parents)))
    logs = np.broadcast_to(logs - logs.mean(axis=0), (len(logs), len(design)))
    lines = np.linalg.lstsq(design, logs.T, rcond=1e-9)[0].round(12) + 0.0
    return Softmax(tuple(parents), own.levels, lines[0].tolist(), lines[1:].T.tolist(), own.ordered)


def nearest_probit(table: ProbabilityTable) -> OrderedProbit:
    """The probit closest to a table, by least squares on the normal scores of its CDFs."""
    scores = special.ndtri(np.clip(table.probabilities.cumsum(axis=-1)[..., :-1], 1e-9, 1 - 1e-9))
    # The rows are a full grid, so the parents are orthogonal and each slope is its own regression.
    indices = np.indices(scores.shape)[:-1]
    weights = [-np.mean((index - index.mean()) * scores) / (index.var() or 1.0) for index in indices]
    middle = sum(weight * index.mean() for weight, index in zip(weights, indices, strict=True))
    cutpoints = scores.reshape(-1, scores.shape[-1]).mean(axis=0) + middle
    gap = 1e-3 * np.arange(len(cutpoints))
    rising = np.maximum.accumulate(cutpoints - gap) + gap
    return OrderedProbit(table.parents, table.levels, weights, rising.tolist())


def frank_like(scope: Sequence[str], columns: Sequence[Array]) -> UnitCopula:
    """The Frank copula with about the mean rank correlation of these columns."""
    ranks = [np.searchsorted(np.sort(x), x) + np.searchsorted(np.sort(x), x, "right") for x in columns]
    varied = [rank for rank in ranks if np.ptp(rank)]
    spearman = np.corrcoef(varied)[np.triu_indices(len(varied), 1)].mean() if len(varied) > 1 else 0.0
    tau = 2 / np.pi * np.arcsin(np.clip(2 * np.sin(np.pi * spearman / 6), -1, 1))  # as for a Gaussian copula
    tau = np.clip(tau, -_MAX_TAU if len(scope) == 2 else 0, _MAX_TAU)
    return UnitCopula(scope, "frank", round(theta_from_tau("frank", tau), 2))


def frank_through(scope: Sequence[str], u: float, v: float, joint: float) -> UnitCopula | None:
    """The Frank copula with C(u, v) = ``joint``, if a moderate one has it."""

    def excess(theta: float) -> float:
        return float(np.exp(UnitCopula(scope, "frank", theta).log_partial(list(np.log([u, v])), ()))) - joint

    if not (0 < u < 1 and 0 < v < 1 and excess(-30) < 0 < excess(30)):
        return None
    return UnitCopula(scope, "frank", optimize.brentq(excess, -30, 30, xtol=1e-14))
