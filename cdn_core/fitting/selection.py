"""Choosing one variable's marginal: its family, its number of experts and its parents.

Stepwise selection by score. Candidate parents are ranked by how well they predict the current fit's
residuals, which costs far less than a fit, and only the most promising are fitted.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from cdn_core.fitting import experts
from cdn_core.fitting.conditional import Conditional
from cdn_core.fitting.dataset import Dataset, orthonormal
from cdn_core.fitting.experts import MOST_EXPERTS, ExpertsFit
from cdn_core.fitting.probit import fit_probit
from cdn_core.fitting.tables import fit_table, table_applies
from cdn_core.progress import Ticker
from cdn_core.types import Array

MOST_PARENTS = 10

_PATIENCE = 2  # candidate parents that may fail before the selection stops adding
_MOST_ROUNDS = 20


class Selector:
    """Fits marginals to one table with no missing values."""

    def __init__(
        self, data: Dataset, tick: Ticker, most_experts: int = MOST_EXPERTS, most_parents: int = MOST_PARENTS
    ) -> None:
        self.data, self.tick = data, tick
        self.most_experts, self.most_parents = most_experts, most_parents
        self._known: dict[tuple[str, frozenset[str], int], Conditional] = {}

    def simplest(self, name: str, parents: tuple[str, ...]) -> Conditional:
        """A linear Gaussian, or the better of a table and an ordered probit."""
        self.tick()
        if name not in self.data.levels:
            return experts.fit_linear(self.data, name, parents)
        fits: list[Conditional] = []
        if table_applies(self.data, name, parents):
            fits.append(fit_table(self.data, name, parents))
        if parents:
            fits.append(fit_probit(self.data, name, parents, self.tick))
        return best_of(fits)

    def on(self, fit: Conditional, parents: Iterable[str]) -> Conditional:
        """The same variable on other parents, with as many experts."""
        parents = tuple(parents)
        key = (fit.name, frozenset(parents), len(fit.mixture) if isinstance(fit, ExpertsFit) else 0)
        if key not in self._known:
            if isinstance(fit, ExpertsFit):
                self._known[key] = experts.refit(self.data, fit, parents, self.tick)
            else:
                self._known[key] = self.simplest(fit.name, parents)
        return self._known[key]

    def without(self, fit: Conditional, *parents: str) -> Conditional:
        """The same variable with these parents dropped."""
        return self.on(fit, (name for name in fit.parents if name not in parents))

    def resized(self, fit: Conditional) -> Conditional:
        """The number of experts that scores best on these parents."""
        for step in (self._shrunk, self._grown):
            start = fit
            while (trial := step(fit)).score > fit.score:
                fit = trial
            if fit is not start:
                break
        return fit

    def pruned(self, fit: Conditional, suspects: Iterable[str]) -> Conditional:
        """Drop each of these parents in turn if that raises the score."""
        for name in suspects:
            if name in fit.parents:
                fit = best_of([fit, self.without(fit, name)])
        return fit

    def select(self, fit: Conditional, allowed: Sequence[str]) -> Conditional:
        """Add parents from `allowed` and experts while that pays, then drop those that do not."""
        for _ in range(_MOST_ROUNDS):
            larger = best_of([fit, self._grown(fit)])
            wider = self.extended(larger, allowed)
            if wider is fit:
                break
            fit = wider
        fit = self.pruned(fit, fit.parents)
        while (trial := self._shrunk(fit)).score > fit.score:
            fit = trial
        return fit

    def extended(self, fit: Conditional, allowed: Sequence[str]) -> Conditional:
        """Add parents from `allowed`, the most promising first, until a few have failed."""
        failed: set[str] = set()
        while len(failed) < _PATIENCE and len(fit.parents) < self.most_parents:
            candidates = [name for name in allowed if name not in failed and name not in fit.parents]
            if not candidates:
                break
            promise = self._promise(fit, candidates)
            name = candidates[int(np.argmax(promise))]
            if isinstance(fit, ExpertsFit) and promise.max() < 0:
                break
            trial = self.on(fit, (*fit.parents, name))
            if trial.score <= fit.score and promise.max() > 3 * np.log(len(self.data)):
                trial = self._grown(trial)  # a clear effect that these experts cannot express
            if trial.score > fit.score:
                fit = trial
            else:
                failed.add(name)
        return fit

    def _promise(self, fit: Conditional, candidates: Sequence[str]) -> Array:
        """Roughly the score that each candidate would gain: a score test, less half the usual penalty."""
        data = self.data
        residuals, design = fit.residuals(data), orthonormal(data.design(fit.parents))
        residuals = orthonormal(residuals - residuals.mean(axis=1, keepdims=True))
        promise = np.empty(len(candidates))
        for index, name in enumerate(candidates):
            self.tick()
            features = data.features[name]
            features = features - (features @ design.T) @ design
            lengths = np.maximum((features**2).sum(axis=1), 1e-6)
            explained = ((features @ residuals.T) ** 2).sum(axis=1) / lengths
            gains = 0.5 * len(data) * explained - 0.25 * len(residuals) * np.log(len(data))
            promise[index] = gains.max()
        return promise

    def _grown(self, fit: Conditional) -> Conditional:
        if isinstance(fit, ExpertsFit) and experts.can_grow(self.data, fit, self.most_experts):
            return experts.grown(self.data, fit, self.tick)
        return fit

    def _shrunk(self, fit: Conditional) -> Conditional:
        if isinstance(fit, ExpertsFit) and len(fit.mixture) > 1:
            return experts.shrunk(self.data, fit, self.tick)
        return fit


def best_of(fits: Iterable[Conditional]) -> Conditional:
    """The fit with the highest score; the first, in a tie."""
    return max(fits, key=lambda fit: fit.score)
