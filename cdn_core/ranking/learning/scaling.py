"""Putting features on one scale, so that neither the L1 constraint nor a kernel depends on their units.

Every scaling ends by standardising. Before that, ``"within-groups"`` stretches each feature to [0, 1] in each
group (thesis, eq. 5.36), and ``"quantiles"`` replaces it by its normal score, which tames long tails.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from cdn_core.types import Array

SCALINGS = ("standard", "within-groups", "quantiles")

_SHARES = (np.arange(200) + 0.5) / 200


@dataclass(frozen=True, eq=False)
class Scaling:
    """A map of features, fitted to training rows. ``quantiles`` has a row for each feature, if it is used."""

    kind: str
    quantiles: Array
    centre: Array
    stretch: Array

    def __call__(self, features: Array, groups: Array) -> Array:
        if self.kind == "within-groups":
            features = _to_unit_range(features, groups)
        elif self.kind == "quantiles":
            features = np.column_stack(list(map(_normal_scores, features.T, self.quantiles)))
        return (features - self.centre) * self.stretch


def fit_scaling(features: Array, groups: Array, kind: str) -> Scaling:
    """The scaling that gives each feature mean 0 and variance 1. A constant feature becomes 0."""
    quantiles = np.empty(0)
    if kind == "quantiles":
        quantiles = np.sort(features, axis=0)[(_SHARES * len(features)).astype(int)].T
    partial = Scaling(kind, quantiles, np.zeros(1), np.ones(1))
    values = partial(features, groups)
    spread = values.std(axis=0)
    varies = (np.ptp(values, axis=0) > 0) & (spread > 0)
    return replace(partial, centre=values.mean(axis=0), stretch=varies / np.where(varies, spread, 1))


def _normal_scores(values: Array, quantiles: Array) -> Array:
    knots, knot, counts = np.unique(quantiles, return_inverse=True, return_counts=True)
    return np.interp(values, knots, np.bincount(knot, ndtri(_SHARES)) / counts)


def _to_unit_range(features: Array, groups: Array) -> Array:
    order = np.argsort(groups, kind="stable")
    _, starts, groups = np.unique(groups[order], return_index=True, return_inverse=True)
    ordered = features[order]
    low = np.minimum.reduceat(ordered, starts)
    span = np.maximum.reduceat(ordered, starts) - low
    scaled = np.empty_like(features)
    scaled[order] = (ordered - low[groups]) / np.where(span > 0, span, 1)[groups]
    return scaled
