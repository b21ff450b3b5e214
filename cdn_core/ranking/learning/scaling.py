"""Putting features on one scale, so that neither the L1 constraint nor a kernel depends on their units."""

from dataclasses import dataclass

import numpy as np

from cdn_core.types import Array


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises each feature, after stretching it to [0, 1] in each group (thesis, eq. 5.36) if asked."""

    within_groups: bool
    centre: Array
    stretch: Array

    def __call__(self, features: Array, groups: Array) -> Array:
        return (
            (_to_unit_range(features, groups) if self.within_groups else features) - self.centre
        ) * self.stretch


def fit_scaling(features: Array, groups: Array, within_groups: bool) -> Scaling:
    """The scaling that gives each feature mean 0 and variance 1. A constant feature becomes 0."""
    values = _to_unit_range(features, groups) if within_groups else features
    spread = values.std(axis=0)
    varies = (np.ptp(values, axis=0) > 0) & (spread > 0)
    return Scaling(within_groups, values.mean(axis=0), varies / np.where(varies, spread, 1))


def _to_unit_range(features: Array, groups: Array) -> Array:
    order = np.argsort(groups, kind="stable")
    _, starts, groups = np.unique(groups[order], return_index=True, return_inverse=True)
    ordered = features[order]
    low = np.minimum.reduceat(ordered, starts)
    span = np.maximum.reduceat(ordered, starts) - low
    scaled = np.empty_like(features)
    scaled[order] = (ordered - low[groups]) / np.where(span > 0, span, 1)[groups]
    return scaled
