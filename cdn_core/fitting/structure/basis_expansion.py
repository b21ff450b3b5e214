"""The table as the graph search reads it: a few functions of each variable, and their correlations.

A continuous variable gives its value, some curves of it and cosines of its rank; an ordinal one gives
polynomials of its level; an unordered one gives an indicator for each level. Products of two variables are
added where they seem to predict a third. A very skewed or heavy-tailed variable is read as its normal scores.

Wild cells count as blank. Blanks are filled by draws from a Gaussian copula (stochastic EM), so every row is
used. The draws only propose edges: `edge_tests` confirms each one on the cells that were really seen.

For n rows and F functions, about eleven a variable, the correlations cost O(n F^2).
"""

import numpy as np
from scipy import special

from cdn_core.fitting.data.dataset import Dataset, normal_scores, row_keys, standardised
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_NEAR_NORMAL = 0.9  # the least correlation with its normal scores at which a variable keeps its own scale
_MAX_DEGREE = 4
_MAX_ORDINAL_RESPONSES, _MAX_UNORDERED_RESPONSES = 2, 8
_PRODUCTS_PER_VARIABLE = 6
_IMPUTATION_SWEEPS = 40
_RIDGE = 1e-9


class Basis:
    """Standardised functions of the variables, which are numbered as in `names`.

    Attributes
    ----------
    names
        The variables, in an order that does not depend on that of the columns.
    filled, observed, scores
        Shape (p, n): the values with no blanks, which of them are real, and their normal scores.
    functions, correlation
        Shapes (F, n) and (F, F).
    owners
        Shape (2, F): each function's variables. The second is p unless the function is a product.
    responses
        For each variable, the functions that stand for it as a child. The first is its main function.
    smooth
        Whether each variable is continuous and has few ties.
    repeats
        How many rows equal a row, on average, itself included.
    """

    def __init__(self, data: Dataset) -> None:
        values = {v: x if data.types[v].discrete else _without_wild(x) for v, x in data.values.items()}
        scores = np.stack([_normal_scores(x) for x in values.values()])
        strength = dict(zip(values, ((scores @ scores.T) ** 2).sum(axis=1) / len(data) ** 2, strict=True))
        self.names = tuple(sorted(values, key=lambda name: (-round(strength[name], 9), name)))
        self.types = [data.types[name] for name in self.names]
        raw = np.stack([values[name] for name in self.names])
        self.observed = ~np.isnan(raw)
        self.filled = raw if self.observed.all() else _imputed(raw)
        self.scores = np.stack([_normal_scores(x) for x in self.filled])

        blocks, self.responses, smooth = list[Array](), list[range](), []
        for x, score, own in zip(self.filled, self.scores, self.types, strict=True):
            checkpoint()
            if not own.discrete:
                block, count = _curves(x, score), 1
            elif own.ordered or len(own.levels) == 2:
                block, count = _polynomials(x), _MAX_ORDINAL_RESPONSES
            else:
                block = _indicators(x)
                count = min(max(len(block) - 1, 1), _MAX_UNORDERED_RESPONSES)
            first = sum(map(len, blocks))
            self.responses.append(range(first, first + min(count, len(block))))
            blocks.append(standardised(block))
            ties = np.unique(x, return_counts=True)[1].max()
            smooth.append(not own.discrete and ties <= max(0.02 * len(x), 8))
        self.smooth = np.array(smooth)
        copies = np.unique(row_keys(self.filled.T), return_counts=True)[1]
        self.repeats = float(copies @ copies / len(data))

        main = np.stack([block[0] for block in blocks])
        pairs = _promising_products(main)
        single = np.repeat(np.arange(len(main)), list(map(len, blocks)))
        self.owners = np.hstack([np.stack([single, np.full_like(single, len(main))]), pairs])
        self.functions = np.vstack([*blocks, standardised(main[pairs[0]] * main[pairs[1]])])
        self.correlation = np.empty((len(self.functions),) * 2)
        for start in range(0, len(self.functions), 200):
            checkpoint()
            self.correlation[start : start + 200] = self.functions[start : start + 200] @ self.functions.T
        self.correlation /= len(data)
        np.fill_diagonal(self.correlation, 1 + _RIDGE)


def _without_wild(x: Array) -> Array:
    low, high = np.nanquantile(x, [0.02, 0.98])
    width = 1.5 * (high - low) or np.inf
    return np.where((x < low - width) | (x > high + width), np.nan, x)


def _normal_scores(x: Array) -> Array:
    """The standardised normal quantiles of the mid-ranks, and 0 for a blank."""
    checkpoint()
    seen, scores = ~np.isnan(x), np.zeros(len(x))
    if seen.any():
        scores[seen] = standardised(normal_scores(x[seen]))
    return scores


def _imputed(raw: Array) -> Array:
    """Each blank as one of its column's values, by Gibbs sampling of the normal scores."""
    rng, blank = np.random.default_rng(0), np.isnan(raw)
    scores = np.stack([_normal_scores(x) for x in raw])
    scores[blank] = rng.normal(size=blank.sum())
    count, rows = raw.shape
    gappy = np.flatnonzero(blank.any(axis=1))
    for _ in range(_IMPUTATION_SWEEPS):
        # The ridge matters only if there are few rows for each variable.
        precision = np.linalg.inv(scores @ scores.T / rows + ((count / rows) ** 2 + 1e-4) * np.eye(count))
        for v in gappy:
            checkpoint()
            mean = (scores[v] - precision[v] @ scores / precision[v, v])[blank[v]]
            scores[v, blank[v]] = mean + rng.normal(size=len(mean)) / np.sqrt(precision[v, v])
    filled = raw.copy()
    for v in gappy:
        shares = special.ndtr(scores[v, blank[v]])
        seen = raw[v, ~blank[v]]
        filled[v, blank[v]] = np.quantile(seen, shares, method="inverted_cdf") if len(seen) else 0.0
    return filled


def _curves(x: Array, score: Array) -> Array:
    own = standardised(x)
    z, other = (own, score) if own @ score > _NEAR_NORMAL * len(x) else (score, own)
    cosines = np.cos(np.pi * np.arange(2, 7)[:, None] * special.ndtr(score))
    return np.vstack([z, other, z**2, z**2 * z, np.abs(z), np.tanh(1.5 * z), cosines])


def _polynomials(x: Array) -> Array:
    degree = min(len(np.unique(x)) - 1, _MAX_DEGREE)
    powers = np.vander(standardised(x), degree + 1, increasing=True)
    return np.linalg.qr(powers)[0].T[1:] if degree else np.zeros((1, len(x)))


def _indicators(x: Array) -> Array:
    """The commonest level first."""
    levels, counts = np.unique(x, return_counts=True)
    return (x == levels[np.argsort(-counts, kind="stable"), None]).astype(float)


def _promising_products(main: Array) -> Array:
    """Shape (2, m): the pairs whose product best predicts what a linear model leaves of a third variable."""
    count, rows = main.shape
    residuals = standardised(np.linalg.solve(main @ main.T / rows + 1e-3 * np.eye(count), main))
    strength = np.zeros((count, count))
    for a in range(count - 1):
        checkpoint()
        products = main[a] * main[a + 1 :]
        found = (products @ residuals.T) ** 2 / ((products**2).sum(axis=1, keepdims=True) + 1e-9)
        found[:, a] = found[np.arange(len(found)), np.arange(a + 1, count)] = 0
        strength[a, a + 1 :] = found.max(axis=1)
    best = np.argsort(-strength, axis=None, kind="stable")[: _PRODUCTS_PER_VARIABLE * count]
    return np.array(np.unravel_index(best[strength.flat[best] > np.log(rows)], strength.shape))
