"""A test of conditional independence that needs no normality: covariances of residual rank features.

Each side is described by low-order polynomials of its ranks, so the test sees monotone, U-shaped and
variance effects. The features are regressed on the conditioning variables: exactly, by strata, for ordinal
ones, and on splines and random Fourier features for continuous ones. Under independence every product of two
residuals has mean zero (the generalised covariance measure), also when weighted by a conditioning variable,
which shows effects that change sign. The means are referred to a chi-square distribution under two estimates
of their covariance, and the smaller statistic counts: the sandwich estimate fails for rare levels, and the
pooled one when variances depend on the conditions. The cost is O(n B^2) for B basis functions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from cdn_core.fitting.data.dataset import Dataset, normal_scores, orthonormal
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MIN_FREE_ROWS = 10


_MAX_WAVES = 120


@dataclass(frozen=True)
class Dependence:
    """The evidence against independence; `effect` is the largest partial correlation of two features."""

    effect: float
    statistic: float
    degrees: int
    p_value: float


def residual_test(
    data: Dataset, a: Sequence[str], b: Sequence[str], given: Sequence[str]
) -> Dependence | None:
    """Test on rows with no missing values; None if the conditions leave too little variation."""
    rows = len(data)
    if rows <= MIN_FREE_ROWS:
        return None
    ordinal = [data.values[name] for name in given if data.types[name].discrete]
    strata = np.unique(np.column_stack([np.zeros(rows), *ordinal]), axis=0, return_inverse=True)[1].ravel()
    sizes = np.bincount(strata)

    def centred(features: Array) -> Array:
        return features - np.stack([np.bincount(strata, row) / sizes for row in features])[:, strata]

    basis = np.empty((0, rows))
    if len(ordinal) < len(given):
        basis = orthonormal(centred(_basis(data, [*a, *b], given, rows - len(sizes))))
    freedom = 1 - 1 / sizes[strata] - (basis**2).sum(axis=0)  # one less each row's leverage
    if freedom.sum() < MIN_FREE_ROWS:
        return None

    def residuals(names: Sequence[str]) -> Array:
        checkpoint()
        features = centred(np.vstack([_features(data, name) for name in names]))
        features -= (features @ basis.T) @ basis
        lengths = np.linalg.norm(features, axis=1)
        return features[lengths > 1e-6] / lengths[lengths > 1e-6, None]

    left, right = residuals(a), residuals(b)
    if not (len(left) and len(right)):
        return None
    # Moment m is the sum over the rows of left[i[m]] * right[j[m]] * weights[k[m]].
    weights = np.vstack([np.ones(rows), *(_ranks(data.values[name]) for name in given)])
    pairs = [(i, j, 0) for i in range(len(left)) for j in range(len(right))]
    i, j, k = np.array(pairs + [(0, 0, k) for k in range(1, len(weights))]).T
    products = left[i] * right[j] * weights[k]
    sandwich = (products / np.maximum(freedom, 1e-6)) @ products.T
    pooled = (left @ left.T)[np.ix_(i, i)] * (right @ right.T)[np.ix_(j, j)] / freedom.sum() ** 2
    pooled *= ((weights * freedom) @ weights.T)[np.ix_(k, k)]
    moments = products.sum(axis=1)
    statistic = min(moments @ np.linalg.pinv(v, 1e-9, hermitian=True) @ moments for v in (sandwich, pooled))
    degrees = int(np.linalg.matrix_rank(pooled, rtol=1e-9, hermitian=True))
    sizes_of_moments = np.abs(moments) / np.sqrt(np.maximum((weights**2).mean(axis=1), 1e-12))[k]
    effect = min(float(sizes_of_moments.max()), 1.0)
    return Dependence(effect, float(statistic), degrees, float(stats.chi2.sf(statistic, degrees)))


def _ranks(x: Array) -> Array:
    """Mid-ranks on a scale from -1 to 1."""
    return 2 * stats.rankdata(x) / (len(x) + 1) - 1


def _features(data: Dataset, name: str) -> Array:
    """Orthonormal polynomials of the ranks: two, or up to three for an ordinal variable."""
    x = data.values[name]
    degree = min(3 if data.types[name].discrete else 2, len(np.unique(x)) - 1)
    if not degree:
        return np.zeros((1, len(x)))
    return np.linalg.qr(np.vander(_ranks(x), degree + 1, increasing=True))[0].T[1:]


def _basis(data: Dataset, tested: Sequence[str], given: Sequence[str], free_rows: int) -> Array:
    """Functions of the conditioning variables, the most useful first, as many as the rows can bear."""
    scores = np.stack([normal_scores(data.values[name]) for name in given])
    linear = np.vstack([scores, *(np.clip(data.standard[name], -5, 5) for name in given)])
    # What a linear regression predicts for each tested variable is the direction that matters most.
    span = orthonormal(linear - linear.mean(axis=1, keepdims=True))
    indices = [
        normal_scores(((span @ np.clip(data.standard[name], -5, 5)) @ span).round(9)) for name in tested
    ]
    curves = np.vstack([*indices, scores])
    knots = stats.norm.ppf(np.linspace(0, 1, int(np.clip(len(data) ** (1 / 3), 3, 12)) + 2)[1:-1])
    hinges = np.maximum(curves[:, None] - knots[:, None], 0).reshape(-1, len(data))
    rng = np.random.default_rng(0)  # the waves are part of the test's definition, not a source of chance
    count = min(_MAX_WAVES, 30 * (len(given) - 1))
    frequencies = rng.normal(size=(count, len(given))) * 1.2 / np.sqrt(len(given))
    waves = np.cos(frequencies @ scores + rng.uniform(0, 2 * np.pi, (count, 1)))
    return np.vstack([linear, *indices, hinges, waves])[: max(len(linear), free_rows // 5)]
