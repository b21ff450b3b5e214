"""Correlation matrices: checking, conditioning, resizing, and parameters that are free of each other.

A matrix is described by the correlation of each pair given all the variables before the pair's first
(a canonical vine). Any values in (-1, 1) make a valid matrix, so no slider position is ever invalid.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.parameters import CORRELATION, Parameter
from cdn_core.types import Array

Matrix: TypeAlias = tuple[tuple[float, ...], ...]

MAX_ARITY = 10
"""The most variables of a Gaussian factor or copula."""

_ALMOST_ONE = 1 - 2.0**-53


def as_matrix(array: Array) -> Matrix:
    """The immutable copy of a square array."""
    return tuple(map(tuple, array.tolist()))


def standardised(cov: Array) -> tuple[Array, Array]:
    """The standard deviations and the correlation matrix of a covariance matrix."""
    deviations = np.sqrt(cov.diagonal())
    corr = cov / deviations[:, None] / deviations
    corr = np.minimum(np.maximum((corr + corr.T) / 2, -_ALMOST_ONE), _ALMOST_ONE)
    np.fill_diagonal(corr, 1.0)
    return deviations, corr


def checked_covariance(cov: Array, what: str) -> Array:
    """``cov`` made exactly symmetric, or a `ModelError` if it is not symmetric and positive definite."""
    if (np.diag(cov) <= 0).any():
        raise ModelError(f"{what} must have a positive diagonal, got {np.diag(cov).tolist()}.")
    deviations = np.sqrt(np.diag(cov))
    corr = cov / deviations[:, None] / deviations
    if np.abs(corr - corr.T).max() > 1e-9:
        raise ModelError(f"{what} must be symmetric, got {cov.tolist()}.")
    if np.linalg.eigvalsh(corr)[0] < 1e-14:
        raise ModelError(
            f"{what} must be positive definite (no variable a linear function of the others, and every "
            f"correlation strictly between -1 and 1), got {cov.tolist()}."
        )
    return cov / 2 + cov.T / 2


def full_matrix(rho: float | Matrix, arity: int) -> Array:
    """The correlation matrix, from one correlation for all pairs or from a matrix of them."""
    return np.where(np.eye(arity, dtype=bool), 1.0, rho)


def given_one(corr: Array, i: int) -> tuple[Array, Array, Array]:
    """Condition on variable ``i``: the others' regression slopes, deviations and correlation matrix."""
    others = np.arange(len(corr)) != i
    slopes = corr[i, others]
    cov = corr[others][:, others] - np.outer(slopes, slopes)
    np.fill_diagonal(cov, (1 - slopes) * (1 + slopes))
    return slopes, *standardised(cov)


def correlation_parameters(corr: Array, variables: Sequence[str]) -> tuple[Parameter, ...]:
    """One parameter for each pair of variables."""
    parameters = []
    for i, first in enumerate(variables[:-1]):
        label = f"correlation given {', '.join(variables[:i])}" if i else "correlation"
        corr = given_one(corr, 0)[2] if i else corr
        for j, value in enumerate(corr[0, 1:].tolist(), start=i + 1):
            key, pair = f"correlation.{i}.{j}", (first, variables[j])
            parameters.append(Parameter(key, label, value, CORRELATION, pair, "correlation"))
    return tuple(parameters)


def correlation_from(values: Sequence[float], arity: int) -> Array:
    """The matrix whose `correlation_parameters` have these values."""
    root, unexplained = np.zeros((arity, arity)), np.ones(arity)
    for (i, j), value in zip(combinations(range(arity), 2), values, strict=True):
        root[j, i] = value * np.sqrt(unexplained[j])
        unexplained[j] *= (1 - value) * (1 + value)
    np.fill_diagonal(root, np.sqrt(unexplained))
    corr = root @ root.T
    np.fill_diagonal(corr, 1.0)
    return corr


def resized(corr: Array, old: Sequence[str], new: Sequence[str]) -> Array:
    """The matrix on the variables ``new``. Kept pairs stay; a newcomer leans on the mean of the rest."""
    order = [name for name in new if name in old]
    kept = [old.index(name) for name in order]
    corr = corr[np.ix_(kept, kept)]
    for name in new:
        if name not in order:
            # With correlations of 1/2 so far this gives 1/2 again, and it is valid whatever they are.
            column = corr.sum(axis=1) / (len(order) + 1)
            corr = np.block([[corr, column[:, None]], [column, 1.0]])
            order.append(name)
    positions = [order.index(name) for name in new]
    return corr[np.ix_(positions, positions)]
