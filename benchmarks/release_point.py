"""The log density at one fresh point, on small networks of Gaussian pair factors."""

import networkx as nx

from benchmarks.release_batch import network
from benchmarks.reporting import seconds

SHAPES = {"chain of 3": nx.path_graph(3), "chain of 10": nx.path_graph(10), "cycle of 6": nx.cycle_graph(6)}


def measure() -> dict[str, float]:
    figures = {}
    for name, shape in SHAPES.items():
        model = network(shape)
        points = model.sample(500, rng=0).to_dict("records")
        times = sorted(seconds(model.logpdf, point, runs=1) for point in points)
        figures[f"One point, {name}, median µs"] = 1e6 * times[len(times) // 2]
    return figures
