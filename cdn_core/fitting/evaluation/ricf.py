"""Maximum likelihood for a Gaussian ADMG, by residual iterative conditional fitting.

The model is ``X = B X + e`` with ``e ~ N(0, Omega)``, where B is zero off the arrows and Omega off the
bidirected edges (slides, "The Gaussian bi-directed case"). Each step regresses one variable on its parents
and on its spouses' whitened residuals (Drton, Eichler and Richardson's RICF), which never lowers the
likelihood. It needs only the covariance matrix; a sweep costs O(p d^3) for districts of d variables.
"""

import numpy as np

from cdn_core.graphs.graph import ADMG
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_SWEEPS = 1000


def ricf(graph: ADMG, covariance: Array, floors: Array) -> tuple[Array, Array, bool]:
    """B, Omega and whether they converged. Rows follow `graph.nodes`; `floors` are the least variances."""
    identity = np.eye(len(graph.nodes))
    weights, noise = np.zeros_like(identity), np.diag(np.diag(covariance))
    district_of = {name: district for district in graph.districts for name in district}
    for _ in range(_MAX_SWEEPS):
        before = np.stack([weights, noise])
        for v, name in enumerate(graph.nodes):
            checkpoint()
            parents = [graph.index[parent] for parent in graph.parents(name)]
            others = [graph.index[other] for other in district_of[name] if other != name]
            places = [others.index(graph.index[spouse]) for spouse in graph.spouses(name)]
            spouses = [others[place] for place in places]
            precision = np.linalg.inv(noise[np.ix_(others, others)])[places]
            # Each regressor is a linear function of X: one row of this matrix.
            regressors = np.vstack([identity[parents], precision @ (identity - weights)[others]])
            moments = regressors @ covariance[v]
            solution = np.linalg.lstsq(regressors @ covariance @ regressors.T, moments, rcond=1e-12)[0]
            weights[v, parents], shared = np.split(solution, [len(parents)])
            noise[v, spouses] = noise[spouses, v] = shared
            own = max(covariance[v, v] - solution @ moments, floors[v])
            noise[v, v] = own + shared @ precision[:, places] @ shared
        if np.abs(np.stack([weights, noise]) - before).max() < 1e-8:
            return weights, noise, True
    return weights, noise, False
