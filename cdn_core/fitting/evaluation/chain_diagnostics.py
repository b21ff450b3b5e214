"""Convergence diagnostics for Markov chains: rank-normalised split R-hat and bulk effective sample size.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). Chains are the rows of
a (chains, draws) array.
"""

import numpy as np

from cdn_core.fitting.data.dataset import normal_scores
from cdn_core.types import Array


def r_hat(chains: Array) -> float:
    """The larger of the split R-hats of the ranks and of the folded ranks; near 1 when the chains agree."""
    ratios = []
    for draws in (chains, np.abs(chains - np.median(chains))):
        within, pooled = _variances(_split_scores(draws))
        ratios.append(np.sqrt(pooled / within) if within > 0 else np.inf)
    return float(max(ratios))


def effective_size(chains: Array) -> float:
    """How many independent draws would estimate the centre as well, by Geyer's initial monotone sequence."""
    halves = _split_scores(chains)
    within, pooled = _variances(halves)
    if within == 0:
        return 1.0
    length = halves.shape[1]
    spectrum = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length)) ** 2
    autocovariance = np.fft.irfft(spectrum)[:, :length].mean(axis=0) / (length - 1)
    correlation = 1 - (within - autocovariance) / pooled
    pairs = correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum() - 1
    return float(halves.size / max(time, 1 / np.log10(halves.size)))


def _split_scores(chains: Array) -> Array:
    half = chains.shape[1] // 2
    halves = np.vstack([chains[:, :half], chains[:, -half:]])
    return normal_scores(halves.ravel()).reshape(halves.shape)


def _variances(chains: Array) -> tuple[float, float]:
    """The mean variance within a chain, and the estimate that also counts the variance between them."""
    within, length = chains.var(axis=1, ddof=1).mean(), chains.shape[1]
    return within, within * (length - 1) / length + chains.mean(axis=1).var(ddof=1)
