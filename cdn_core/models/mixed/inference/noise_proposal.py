"""A normal distribution of a simulation's noise, moved and narrowed to where the weight lies.

Sharp or surprising evidence would leave a few draws with all the weight. So pilot runs fit the mean and the
covariance of the weighted noise (the cross-entropy method, with tempering). Such a proposal can lose another
explanation of the evidence, so some draws are not narrowed and some not even moved, and every draw is
weighted by the mixture of the three (defensive importance sampling). `modes.py` seeks those further out.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cdn_core.models.mixed.inference.cubature import effective_size, normalised
from cdn_core.progress import checkpoint
from cdn_core.types import Array

LogWeight: TypeAlias = Callable[[Array, np.random.Generator], Array]

PILOT_SIZE, _MAX_PILOTS = 2**11, 30
_PATIENCE = 3  # pilots in a row that bring no gain
_GOOD, _TEMPERED = 0.7, 0.2  # effective sizes, as shares of a pilot
_WIDENING = 1.3  # of a variance: a proposal must be wider than its target
_DEFENSIVE_EVERY = 12  # of so many draws, one is left as it is and one is only moved


@dataclass(frozen=True, eq=False)
class NoiseProposal:
    """Noise about ``centre``, with ``scales`` along some orthonormal ``directions`` and 1 across them."""

    centre: Array
    directions: Array
    scales: Array

    @classmethod
    def standard(cls, dimensions: int) -> "NoiseProposal":
        """The noise as it is."""
        return cls(np.zeros((dimensions, 1)), np.zeros((dimensions, 0)), np.zeros((0, 1)))

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Noise of shape (dimensions, n)."""
        z = rng.standard_normal((len(self.centre), n))
        if not (self.centre.any() or self.scales.size):
            return z
        kinds = _kinds(n)
        noise = z + self.directions @ ((self.scales - 1) * (self.directions.T @ z) * (kinds == 2))
        noise += self.centre * (kinds > 0)
        return noise

    def log_ratio(self, noise: Array, n: int) -> Array:
        """The log of the standard normal density over that of ``n`` draws of this proposal."""
        along = self.directions.T @ noise - self.directions.T @ self.centre
        moved = self.centre[:, 0] @ noise - np.square(self.centre).sum() / 2
        narrowed = moved + (np.square(along) * (1 - self.scales**-2) / 2 - np.log(self.scales)).sum(axis=0)
        logs = np.array([np.zeros_like(moved), moved, narrowed])
        top = logs.max(axis=0)
        return -top - np.log(np.bincount(_kinds(n), minlength=3) / n @ np.exp(logs - top))

    def refitted(self, noise: Array, log_weights: Array) -> "NoiseProposal":
        """The proposal that these of its draws suggest."""
        root = np.eye(len(noise)) + (self.directions * (self.scales.T - 1)) @ self.directions.T
        step, change = fitted_noise(np.linalg.solve(root, noise - self.centre), log_weights)
        centre = self.centre + root @ step[:, None]
        if change is None:
            return NoiseProposal(centre, self.directions, self.scales)
        directions, scales, _ = np.linalg.svd(root @ change)
        changed = np.abs(np.log(scales)) > 0.05
        return NoiseProposal(centre, directions[:, changed], scales[changed, None])


def _kinds(n: int) -> Array:
    """For each draw, 0 if it is left as it is, 1 if it is only moved, and 2 if it is narrowed too."""
    return np.minimum(np.arange(n) % _DEFENSIVE_EVERY, 2)


def adapted_proposal(log_weight: LogWeight, start: NoiseProposal) -> tuple[NoiseProposal, float]:
    """The best proposal that pilots lead to, and its effective size as a share of its draws."""
    best = proposal = start
    best_share, idle = 0.0, 0
    for turn in range(_MAX_PILOTS):
        checkpoint()
        rng = np.random.default_rng([2, turn])
        noise = proposal.draw(PILOT_SIZE, rng)
        log_weights = proposal.log_ratio(noise, PILOT_SIZE) + log_weight(noise, rng)
        share = float(effective_size(normalised(log_weights)[1])) / PILOT_SIZE
        # While a few draws have all the weight, the effective size cannot tell progress.
        blind = best_share * PILOT_SIZE < 20
        idle = 0 if blind or share > 1.2 * best_share else idle + 1
        if blind or share > best_share:
            best, best_share = proposal, share
        if share > _GOOD or not share or idle >= _PATIENCE:
            break
        proposal = proposal.refitted(noise, log_weights)
    return best, best_share


def fitted_noise(z: Array, log_weights: Array) -> tuple[Array, Array | None]:
    """The weighted mean of z and a root of its covariance, less whatever sampling noise would explain."""
    enough = _TEMPERED * np.isfinite(log_weights).sum()
    while (size := float(effective_size(shares := normalised(log_weights)[1]))) < enough:
        log_weights = log_weights / 1.5
    mean = z @ shares
    noise = len(z) / size
    step = mean * max(1 - noise / max(mean @ mean, 1e-12), 0)
    if noise > 0.5:
        return step, None
    centred = z - mean[:, None]
    variances, directions = np.linalg.eigh((centred * shares) @ centred.T)
    # Noise alone spreads the eigenvalues between these edges (Marchenko and Pastur).
    narrow = _WIDENING * variances < (1 - math.sqrt(noise)) ** 2
    wide = variances > 2 * _WIDENING * (1 + math.sqrt(noise)) ** 2
    if not (narrow | wide).any():
        return step, None
    scales = np.sqrt(np.where(narrow, _WIDENING * np.maximum(variances, 1e-4), np.where(wide, variances, 1)))
    return step, (directions * scales) @ directions.T
