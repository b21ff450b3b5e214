"""The gap at each pair of probes, counted in weighted samples of a mixed CDN.

One sample serves every pair, and the errors of F(a, b), F(a) and F(b) largely cancel, whereas those of
separate integrals add up. Samples are added until the gap is told well enough. Effort is counted in draws,
not by the clock, so the same claim always gets the same answer.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cdn_core.models.checks.probe_points import Probes
from cdn_core.models.events import Event
from cdn_core.models.mixed.inference.cubature import UNSEEN
from cdn_core.models.model import Model
from cdn_core.models.weighted_samples import sample_work, settings_at, weighted_samples
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_SAMPLE_SIZE, _LEAST_SAMPLE_SIZE = 2**14, 2**12
_LEAST_SAMPLES, _MOST_SAMPLES = 8, 256
_WORK = 1.5e9  # in about nanoseconds; a curve has this times the root of its number of points
_PROBE_WORK = 5
_STANDARD_ERRORS = 4.5  # for the largest of many pairs
_FINE, _FINE_ON_A_CURVE = 0.004, 0.008  # errors that suffice
_FINE_SHARE = 0.03  # of the gap, which does too


class Differences(NamedTuple):
    """4 |F(a, b) - F(a) F(b)| at each pair of probes, and its error."""

    values: Array
    errors: Array


@dataclass
class _Tally:
    """The sums over some samples of the shares of the draws that meet each pair, and of their squares."""

    shares: Array
    squares: Array
    heaviest: float = 0.0
    samples: int = 0

    def add(self, a: Array, b: Array, shares: Array) -> None:
        """Count a sample, of which ``a`` and ``b`` tell whether each probe holds for each draw."""
        weighted, met = a * shares, b.T.astype(float)
        joint, squares = weighted @ met, (weighted * shares) @ met
        self.shares += joint + squares - joint * squares[0, 0]  # less the bias of a ratio of sums
        self.squares += squares
        self.heaviest, self.samples = max(self.heaviest, shares.max()), self.samples + 1

    def differences(self) -> Differences:
        """The estimates, with the errors of the delta method."""
        joint, both = self.shares / self.samples, self.squares
        p, q, first, second = joint[:, :1], joint[:1], both[:, :1], both[:1]
        covariance = joint - p * q
        cells = {
            (1, 1): both,
            (1, 0): first - both,
            (0, 1): second - both,
            (0, 0): both[0, 0] - first - second + both,
        }
        variance = sum(mass * ((i - p) * (j - q) - covariance) ** 2 for (i, j), mass in cells.items())
        # Too few draws meet a rare pair of probes for its own variance to tell, so all take the largest.
        noise = _STANDARD_ERRORS * math.sqrt(max(np.max(variance), 0))
        error = 4 * math.hypot(noise, UNSEEN * self.heaviest) / self.samples
        return Differences(4 * np.abs(covariance), np.full_like(joint, error))

    def within(self, error: float) -> bool:
        """Whether the error is at most this, or is small beside the gap."""
        values, errors = self.differences()
        return bool(errors.max() <= max(error, _FINE_SHARE * values.max()))


def sampled_differences(
    model: Model, a: Probes, b: Probes, condition: Event, places: Sequence[int], points: int
) -> dict[int, Differences]:
    """Those at some settings of a condition, out of so many ``points``; none where no sample serves."""
    names, some = a.names + b.names, settings_at(condition, places)
    size, fine = max(_SAMPLE_SIZE // points, _LEAST_SAMPLE_SIZE), _FINE if points == 1 else _FINE_ON_A_CURVE
    work = sample_work(model, names, some) + len(places) * _PROBE_WORK * (len(a) + len(b))
    budget = _WORK * len(places) / math.sqrt(points)
    most = int(np.clip(budget / (size * work), _LEAST_SAMPLES, _MOST_SAMPLES))
    tallies = {place: _Tally(*np.zeros((2, len(a), len(b)))) for place in places}
    seeds = range(1, most + 1)  # 0 chose the marks
    for seed, samples in zip(seeds, weighted_samples(model, names, some, size, seeds), strict=True):
        for place, sample in zip(places, samples, strict=True):
            checkpoint()
            if sample and place in tallies:
                draws, shares = sample
                tallies[place].add(a.met_by(draws, place), b.met_by(draws, place), shares)
            else:
                tallies.pop(place, None)
        if not tallies or (seed >= _LEAST_SAMPLES and all(each.within(fine) for each in tallies.values())):
            break
    return {place: tally.differences() for place, tally in tallies.items()}
