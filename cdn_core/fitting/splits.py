"""Starting points for a mixture with one more expert, so that fitting needs no random restarts.

The expert whose errors look least normal is split by their size and by their sign; the one whose errors vary
most with a parent is split along that parent; and a point mass in the response gets an expert of its own,
which the variance floor keeps finite.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cdn_core.fitting.mixture import FIRST_PRECISION, Expectation, Mixture, Regression
from cdn_core.types import Array


def splits(regression: Regression, mixture: Mixture) -> Iterator[tuple[Mixture, Array]]:
    """Each start, with its experts' shares of each row."""
    state = regression.expect(mixture)
    for expert, side in _cuts(regression, state):
        moved = state.shares[expert] * np.where(side, 0.95, 0.05)
        shares = np.vstack([state.shares, moved])
        shares[expert] -= moved
        grown = mixture.taken(np.r_[: len(mixture), expert])
        grown.gates[[expert, -1], 0] -= np.log(2)
        grown.precisions[[expert, -1]] = min(grown.precisions[-1], FIRST_PRECISION)
        yield replace(grown, gate_precision=min(grown.gate_precision, FIRST_PRECISION)), shares
    if (tied := _point_mass(regression, mixture, state)) is not None:
        expert = int(np.argmax(state.shares @ tied))
        grown = mixture.taken(np.r_[: len(mixture), expert])
        grown.gates[-1, 0] += np.log(tied.sum() / state.shares[expert].sum())
        grown.log_scales[-1], grown.precisions[-1] = 0.5 * np.log(regression.floor), 1 / regression.floor
        yield grown, np.vstack([state.shares * ~tied, tied])


def _cuts(regression: Regression, state: Expectation) -> list[tuple[int, Array]]:
    """Experts to split, each with a mask of the rows that go to its twin."""
    z, shares = np.clip(state.errors, -4, 4), state.shares
    mass, square = shares.sum(axis=1) + 1, z * z
    skew = (shares * z * (square - 3)).sum(axis=1) ** 2 / 6
    kurtosis = (shares * (square * (square - 6) + 3)).sum(axis=1) ** 2 / 24
    splittable = (shares * square).sum(axis=1) > 0.5 * mass  # an expert on a point mass has no errors
    worst = int(np.argmax(splittable * (skew + kurtosis) / mass))
    cuts = [(worst, square[worst] > 0.5), (worst, z[worst] > 0)]
    if len(regression.design) > 1:
        parents = np.clip(regression.design[1:], -3, 3)
        trend = ((shares * (square - 1)) @ parents.T) ** 2 + ((shares * z) @ (parents**2).T) ** 2
        expert, parent = np.unravel_index(np.argmax(trend * (splittable / mass)[:, None]), trend.shape)
        cuts.append((int(expert), parents[parent] > shares[expert] @ parents[parent] / mass[expert]))
    return cuts


def _point_mass(regression: Regression, mixture: Mixture, state: Expectation) -> Array | None:
    """The rows of the commonest value that stands out from the rest and has no narrow expert yet."""
    values, counts = np.unique(regression.y, return_counts=True)
    heavy = np.flatnonzero(counts >= max(0.02 * counts.sum(), 5 * np.median(counts)))
    narrow = np.exp(2 * mixture.log_scales) < 2 * regression.floor
    for value in values[heavy[np.argsort(-counts[heavy], kind="stable")]]:
        tied = regression.y == value
        if state.shares[narrow][:, tied].sum() < 0.5 * tied.sum():
            return tied
    return None
