"""Log densities of fresh batches of 2,000 points, on chains and trees of Gaussian pair factors."""

import networkx as nx
import numpy as np

import cdn_core as cdn
from benchmarks.reporting import seconds

POINTS = 2000
SHAPES = {
    "chain of 10": nx.path_graph(10),
    "chain of 100": nx.path_graph(100),
    "tree of 63": nx.balanced_tree(2, 5),
    "random tree of 40": nx.random_labeled_tree(40, seed=0),
}


def network(shape: nx.Graph) -> cdn.CDN:
    correlations = np.random.default_rng(0).uniform(-0.8, 0.8, len(shape.edges))
    pairs = zip(shape.edges, correlations, strict=True)
    return cdn.CDN([cdn.Gaussian([f"X{a}", f"X{b}"], cov=[[1, r], [r, 1]]) for (a, b), r in pairs])


def measure() -> dict[str, float]:
    figures = {}
    for name, shape in SHAPES.items():
        model = network(shape)
        times = [seconds(model.logpdf, model.sample(POINTS, rng=seed), runs=1) for seed in range(25)]
        figures[f"Batch log densities, {name}, µs a point"] = 1e6 * min(times) / POINTS
    return figures
