"""The sum of many weighted normal densities of a few scales, at many points, in time linear in both.

Each mean is split between its two nearest bins, and the bins are convolved with the normal density.
"""

from dataclasses import dataclass

import numpy as np

from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal, log_normal_pdf
from cdn_core.types import Array

_WIDTH = 0.25  # of a bin, in its expert's standard deviations
_MARGIN = 9.0  # standard deviations; a mean further from every point counts as this far
_MOST_BINS = 2**13
_MOST_POINTS = 2**10


@dataclass(frozen=True, eq=False)
class Bins:
    """For each expert a run of bins, all side by side, and each bin's density at each point."""

    mixture: Experts
    starts: Array
    counts: Array
    kernel: Array

    bias = _WIDTH**2 / 12
    """The relative error that binning can leave at a peak."""

    @classmethod
    def along(cls, marginal: Marginal, points: Array) -> "Bins | None":
        """The bins for a continuous marginal at these points; None if there would be too many."""
        if isinstance(marginal, LinearGaussian):
            line = [marginal.intercept], [marginal.weights], [marginal.scale]
            marginal = Experts(marginal.parents, *line, [0.0], [[0.0] * len(marginal.parents)])
        if not isinstance(marginal, Experts) or len(points) > _MOST_POINTS:
            return None
        scales = np.array(marginal.scales)
        counts = np.ceil((np.ptp(points) / scales + 2 * _MARGIN) / _WIDTH) + 2
        if counts.sum() > _MOST_BINS:
            return None
        starts, counts = points.min() - _MARGIN * scales, counts.astype(int)
        kernels = []
        for start, count, scale in zip(starts, counts, scales, strict=True):
            centres = start + _WIDTH * scale * np.arange(count)[:, None]
            narrowed = scale * np.sqrt(1 - _WIDTH**2 / 6)  # splitting adds this much variance on average
            kernels.append(np.exp(np.maximum(log_normal_pdf((points - centres) / narrowed), -200)) / narrowed)
        return cls(marginal, starts, counts, np.vstack(kernels))

    @property
    def size(self) -> int:
        """How many bins there are."""
        return len(self.kernel)

    def add(self, sums: Array, weight: Array, inputs: Inputs) -> Array:
        """Add draws (rows, 1, n) to ``sums`` (rows, groups, bins); return each row's highest density."""
        rows, groups, _ = sums.shape
        group = np.arange(weight.size).reshape(weight.shape) // (weight.shape[-1] // groups)
        highest, first = np.zeros(rows), 0
        experts = zip(self.mixture.experts(inputs), self.starts, self.counts, strict=True)
        for (log_share, mean, scale), start, count in experts:
            place = np.clip((mean - start) / (_WIDTH * scale), 0, count - 2)
            below, mass = place.astype(np.intp), weight * np.exp(log_share)
            index, length = (group * count + below).ravel(), rows * groups * count
            upper = np.bincount(index, (mass * (place - below)).ravel(), length)
            binned = np.bincount(index, mass.ravel(), length) - upper
            binned[1:] += upper[:-1]
            sums[:, :, first : first + count] += binned.reshape(rows, groups, count)
            highest += mass.max(axis=(1, 2)) / (scale * np.sqrt(2 * np.pi))
            first += count
        return highest

    def convolved(self, sums: Array) -> Array:
        """The densities (rows, groups, points) that these bins stand for."""
        return (sums.reshape(-1, self.size) @ self.kernel).reshape(*sums.shape[:2], -1)
