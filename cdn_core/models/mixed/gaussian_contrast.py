"""Where a CDN and the Gaussian model of the same graph part ways.

On A <-> B <-> C both make A and C independent. Only the CDN keeps them so given that B is at most a value,
which is why Theorem 3.2.7 of the thesis is false and CDNs are a strict subset of bidirected models.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cdn_core.factors.gaussian import Gaussian
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.covariance_graph import CovarianceGraph
from cdn_core.models.model import Model


@dataclass(frozen=True)
class Contrast:
    """For each model, P(both ends low | middle low) and the product of the ends' own such probabilities.

    "Low" is at most the variable's median in that model.
    """

    ends: tuple[str, str]
    middle: str
    own: tuple[float, float]
    gaussian: tuple[float, float]


def contrast(model: Model, gaussian: CovarianceGraph) -> Contrast | None:
    """Compare the two on the most correlated A <-> B <-> C without A <-> C, if the graph has one."""
    graph, covariance = gaussian.graph, np.array(gaussian.covariance)
    sizes = np.abs(covariance) / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    paths = [
        [graph.index[name] for name in (one, other, middle)]
        for middle in graph.nodes
        for one, other in combinations(sorted(graph.spouses(middle), key=graph.index.__getitem__), 2)
        if other not in graph.spouses(one)
    ]
    if not paths:
        return None
    rows = max(paths, key=lambda path: sizes[path[2], path[:2]].prod())
    one, other, middle = names = [graph.nodes[row] for row in rows]
    normal = CDN([Gaussian(names, cov=covariance[np.ix_(rows, rows)])])

    def sides(of: Model) -> tuple[float, float]:
        median = {name: of.quantile(name, 0.5) for name in names}
        both, first, second = (
            float(of.cdf({name: median[name] for name in ends}, at_most={middle: median[middle]}))
            for ends in ([one, other], [one], [other])
        )
        return both, first * second

    return Contrast((one, other), middle, sides(model), sides(normal))
