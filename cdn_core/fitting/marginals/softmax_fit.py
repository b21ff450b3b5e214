"""An unordered variable given parents of any kind: a softmax, at its posterior mode.

Every level has its own weights under one normal prior, so no level is a reference and their order plays no
part. The score is Laplace's approximation to the Bayes factor against no parents, with the curvature within
each level only, plus the evidence of the table with no parents.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import optimize, special

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.marginals.ordinal_fit import PRIOR_COUNT, fit_table
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_WEIGHT_PRECISION = 1.0


@dataclass(frozen=True, eq=False)
class SoftmaxFit(Conditional):
    """A fitted softmax; `lines` has a row for each level, on the standardised design."""

    lines: Array

    def marginal(self, data: Dataset) -> Marginal:
        intercepts, weights = data.unstandardised(self.parents, self.lines)
        terms, levels, ordered = (
            data.terms(self.parents),
            data.levels[self.name],
            self.name not in data.unordered,
        )
        base = Softmax(terms, levels, intercepts.tolist(), weights.tolist(), ordered)
        return data.on_scales(base, self.name, self.parents)

    @property
    def size(self) -> int:
        return self.lines[1:].size

    def moved(self, step: Array, data: Dataset) -> Self:
        width = self.lines.shape[1]
        return replace(self, lines=self.lines + np.r_[np.zeros(width), step].reshape(-1, width))

    def residuals(self, data: Dataset) -> Array:
        seen = data.values[self.name] == np.arange(len(self.lines))[:, None]
        return (seen - special.softmax(self.lines @ data.design(self.parents), axis=0))[1:]


def fit_softmax(data: Dataset, name: str, parents: tuple[str, ...]) -> SoftmaxFit:
    """The posterior mode and its score."""
    design, count = data.design(parents), len(data.levels[name])
    # An imaginary row of average parents at each level keeps a level that was never seen possible.
    design = np.hstack([design, np.eye(len(design), 1)])
    seen = np.c_[data.values[name] == np.arange(count)[:, None], np.full(count, PRIOR_COUNT)]
    totals, precision = seen.sum(axis=0), np.r_[0.0, np.full(len(design) - 1, _WEIGHT_PRECISION)]

    def misfit(point: Array) -> tuple[float, Array]:
        checkpoint()
        lines = point.reshape(count, -1)
        logs = special.log_softmax(lines @ design, axis=0)
        slope = (np.exp(logs) * totals - seen) @ design.T + precision * lines
        return float(0.5 * (precision * lines**2).sum() - (seen * logs).sum()), slope.ravel()

    start = np.zeros((count, len(design)))
    start[:, 0] = np.log(seen.sum(axis=1) / seen.sum())
    found = optimize.minimize(misfit, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 500})
    lines = found.x.reshape(count, -1)
    chances, occam = special.softmax(lines @ design, axis=0), 0.0
    for own in chances * (1 - chances) * totals * count / (count - 1):
        information = (design * own) @ design.T + np.diag(precision + 1e-9)
        occam += np.linalg.slogdet(information)[1] - np.log(information[0, 0])
    occam = (occam - count * np.log(precision[1:]).sum()) * (count - 1) / count
    score = fit_table(data, name, ()).score + misfit(start.ravel())[0] - found.fun - 0.5 * occam
    return SoftmaxFit(name, parents, float(score), found.status != 1, lines)
