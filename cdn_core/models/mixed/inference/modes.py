"""A proposal for evidence that has several explanations, such as either sign of a parent.

A fitted normal settles on one mode, and then its weights look even, so nothing warns of the others. Widely
scattered draws therefore look for places whose weight under the proposals so far would be enormous. From
the heaviest, one more normal is fitted to such places, and is kept if they hold any mass to speak of.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from cdn_core.models.mixed.inference.cubature import FAR, normalised
from cdn_core.models.mixed.inference.noise_proposal import (
    PILOT_SIZE,
    LogWeight,
    NoiseProposal,
    adapted_proposal,
)
from cdn_core.types import Array

MAX_MODES = 6
_SCATTER = 3.0  # standard deviations
_ENORMOUS = 1e3  # times the mean weight
_LEAST_MASS = 1e-4
_GLANCE = 512  # draws


@dataclass(frozen=True, eq=False)
class Modes:
    """A proposal for each mode. They have equal shares of the draws."""

    proposals: tuple[NoiseProposal, ...]

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Noise (dimensions, n), and the log of its standard normal density over that of the mixture."""
        noise = np.hstack([one.draw(count, rng) for one, count in self._shares(n)])
        return noise, self.log_ratio(noise, n)

    def log_ratio(self, noise: Array, n: int) -> Array:
        """That of `draw`, for any noise."""
        parts = [math.log(count / n) - one.log_ratio(noise, count) for one, count in self._shares(n)]
        return -np.logaddexp.reduce(parts)

    def _shares(self, n: int) -> list[tuple[NoiseProposal, int]]:
        count = len(self.proposals)
        return [(one, len(range(i, n, count))) for i, one in enumerate(self.proposals[:n])]


def may_miss_a_mode(log_weight: LogWeight, centres: Array) -> Array:
    """A quick test, for noise that is only moved to each of the ``centres`` (dimensions, points).

    ``log_weight`` takes the noise before it is moved, and gives a row for each point.
    """
    rng = np.random.default_rng(4)
    noise = rng.standard_normal((len(centres), _GLANCE))
    near, scattered = np.split(log_weight(np.hstack([noise, _SCATTER * noise]), rng), 2, axis=-1)
    enormous = scattered.max(axis=-1) > normalised(near)[0] + math.log(_ENORMOUS / _GLANCE)
    return enormous | (np.square(centres).sum(axis=0) > FAR**2)


def modes_of(log_weight: LogWeight, dimensions: int, *, several: bool) -> tuple[Modes, float]:
    """Where the weight lies, and the share of the first mode's draws that counts."""
    first, share = adapted_proposal(log_weight, NoiseProposal.standard(dimensions))
    found = Modes((first,))
    while several and share and len(found.proposals) < MAX_MODES and (more := _missed(found, log_weight)):
        found = Modes((*found.proposals, more))
    return found, share


def _missed(found: Modes, log_weight: LogWeight) -> NoiseProposal | None:
    """A proposal for one more mode, if there is one."""
    rng, dimensions = np.random.default_rng([3, len(found.proposals)]), len(found.proposals[0].centre)

    def log_mass(modes: Modes, target: LogWeight) -> float:
        noise, log_ratio = modes.draw(PILOT_SIZE, rng)
        return float(normalised(log_ratio + target(noise, rng))[0]) - math.log(PILOT_SIZE)

    def unreached(noise: Array, rng: np.random.Generator) -> Array:
        logs = log_weight(noise, rng)
        excess = logs + found.log_ratio(noise, PILOT_SIZE) - total
        return np.where(excess > math.log(_ENORMOUS), logs, -np.inf)

    total, scattered = log_mass(found, log_weight), _SCATTER * rng.standard_normal((dimensions, PILOT_SIZE))
    heights = unreached(scattered, rng) - np.square(scattered).sum(axis=0) / 2
    if not np.isfinite(heights).any():
        return None
    start = replace(NoiseProposal.standard(dimensions), centre=scattered[:, [np.nanargmax(heights)]])
    more = adapted_proposal(unreached, start)[0]
    return more if log_mass(Modes((more,)), unreached) > total + math.log(_LEAST_MASS) else None
