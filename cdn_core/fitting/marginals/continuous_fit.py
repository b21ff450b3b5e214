"""A continuous variable given its parents: a linear Gaussian or a mixture of experts.

Its score is the evidence less a cost for each parent and expert. The number of experts changes one at a time.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.marginals.mixture_em import Mixture, Regression, errors, expect, splits
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.types import Array

MAX_EXPERTS = 8

# The prior against each further parent and expert, in nats.
_PARENT_COST = 4.0
_EXPERT_COST = 1.0

# EM stops when a step gains less than this many nats for each row.
_ROUGH = 1e-4
_FINE = 3e-6
_TRIAL_STEPS = 6


@dataclass(frozen=True, eq=False)
class ExpertsFit(Conditional):
    """A fitted mixture of experts."""

    mixture: Mixture

    def marginal(self, data: Dataset) -> Marginal:
        if len(self.mixture) > 1:
            return self.experts(data)
        one = self._on_terms(data)
        line = LinearGaussian(one.parents, one.intercepts[0], one.weights[0], one.scales[0])
        return data.on_scales(line, self.name, self.parents)

    def experts(self, data: Dataset) -> Marginal:
        """It as a mixture, even of only one expert."""
        return data.on_scales(self._on_terms(data), self.name, self.parents)

    def _on_terms(self, data: Dataset) -> Experts:
        centre, spread = data.centre[self.name], data.spread[self.name]
        intercepts, weights = data.unstandardised(self.parents, self.mixture.weights * spread)
        gates = data.unstandardised(self.parents, self.mixture.gates)
        scales = np.exp(self.mixture.log_scales) * spread
        arrays = (intercepts + centre, weights, scales, *gates)
        return Experts(data.terms(self.parents), *(array.tolist() for array in arrays))

    @property
    def size(self) -> int:
        count, width = self.mixture.weights.shape
        return count * (width + 1) + (count - 1) * width

    def moved(self, step: Array, data: Dataset) -> Self:
        old = self.mixture
        weights, log_scales, gates = np.split(step, np.cumsum([old.weights.size, len(old)]))
        # Only differences between gates matter, so the first stays.
        mixture = replace(
            old,
            weights=old.weights + weights.reshape(old.weights.shape) * np.exp(old.log_scales)[:, None],
            log_scales=old.log_scales + log_scales,
            gates=old.gates + np.r_[np.zeros(old.gates.shape[1]), gates].reshape(old.gates.shape),
        )
        return replace(self, mixture=mixture)

    def least_step(self, data: Dataset) -> Array:
        least, first = super().least_step(data), self.mixture.weights.size
        least[first : first + len(self.mixture)] = (
            0.5 * np.log(data.floor[self.name]) - self.mixture.log_scales
        )
        return least

    def residuals(self, data: Dataset) -> Array:
        y, design = data.responses[self.name], data.design(self.parents)
        z = errors(self.mixture, y, design)
        if len(self.mixture) == 1:
            return np.vstack([z, np.abs(z)])
        state = expect(self.mixture, y, design)
        return np.vstack([state.shares * z, (state.shares - state.gating)[1:]])


def fit_linear(data: Dataset, name: str, parents: tuple[str, ...]) -> ExpertsFit:
    """Least squares, with the variance floored."""
    regression = _regression(data, name, parents)
    return _scored(data, regression, name, parents, regression.single(), True)


def refit(data: Dataset, start: ExpertsFit, parents: tuple[str, ...]) -> ExpertsFit:
    """The same experts on other parents."""
    if len(start.mixture) == 1:
        return fit_linear(data, start.name, parents)
    ends = np.cumsum([1, *(len(data.block(name)) for name in start.parents)])
    first, *blocks = np.split(start.mixture.gates, ends[:-1], axis=1)
    old, count = dict(zip(start.parents, blocks, strict=True)), len(start.mixture)
    gates = np.hstack(
        [first, *(old[v] if v in old else np.zeros((count, len(data.block(v)))) for v in parents)]
    )
    shares = expect(start.mixture, data.responses[start.name], data.design(start.parents)).shares
    regression = _regression(data, start.name, parents)
    result = regression.run_em(replace(start.mixture, gates=gates), shares, _ROUGH * len(data), 40)
    return _scored(data, regression, start.name, parents, *result)


def run_to_convergence(data: Dataset, start: ExpertsFit) -> ExpertsFit:
    """The same experts and parents, run to convergence and made ready for new rows."""
    if len(start.mixture) == 1:
        return fit_linear(data, start.name, start.parents)
    regression = _regression(data, start.name, start.parents)
    mixture, converged = regression.run_em(start.mixture, None, _FINE * len(data), 1000)
    return _scored(data, regression, start.name, start.parents, regression.widened(mixture), converged)


def with_extra_expert(data: Dataset, start: ExpertsFit) -> ExpertsFit:
    """One more expert: each way to split runs a few steps, and the best goes on."""
    return _split(data, _regression(data, start.name, start.parents), start)


def with_more_experts(data: Dataset, fit: ExpertsFit, most_experts: int) -> ExpertsFit:
    """One more expert at a time, for as long as the score rises."""
    regression = _regression(data, fit.name, fit.parents)
    while can_grow(data, fit, most_experts) and (trial := _split(data, regression, fit)).score > fit.score:
        fit = trial
    return fit


def _split(data: Dataset, regression: Regression, start: ExpertsFit) -> ExpertsFit:
    coarse = regression.coarse
    trials = (coarse.run_em(*split, 0.0, _TRIAL_STEPS)[0] for split in splits(regression, start.mixture))
    result = coarse.run_em(max(trials, key=coarse.evidence), None, _ROUGH * len(data), 40)
    return _scored(data, regression, start.name, start.parents, *result)


def without_weakest_expert(data: Dataset, start: ExpertsFit) -> ExpertsFit:
    """One expert fewer: without the one that is missed least."""
    regression, everyone = _regression(data, start.name, start.parents), np.arange(len(start.mixture))
    rests = (start.mixture.taken(np.delete(everyone, k)) for k in everyone)
    best = max(rests, key=lambda rest: regression.expect(rest).log_likelihood)
    return refit(data, replace(start, mixture=best), start.parents)


def can_grow(data: Dataset, fit: ExpertsFit, most_experts: int) -> bool:
    """Whether another expert is allowed, and would leave a few rows for each weight."""
    count = len(fit.mixture)
    return count < most_experts and 4 * (count + 1) * (fit.mixture.weights.shape[1] + 1) < len(data)


def _regression(data: Dataset, name: str, parents: tuple[str, ...]) -> Regression:
    return Regression(data.responses[name], data.design(parents), data.floor[name])


def _scored(
    data: Dataset,
    regression: Regression,
    name: str,
    parents: tuple[str, ...],
    mixture: Mixture,
    converged: bool,
) -> ExpertsFit:
    score = regression.evidence(mixture) - _PARENT_COST * len(parents) - _EXPERT_COST * len(mixture)
    return ExpertsFit(name, parents, score + data.log_jacobian(name), converged, mixture)
