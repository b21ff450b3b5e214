"""Time the engine, beside OpenTURNS wherever it can pose the same network.

Run ``python -m benchmarks.engine [SECTION ...]``. Times are the least CPU time of several runs on one
thread. Each comparison first checks that both libraries give the same densities.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import networkx as nx
import numpy as np
import openturns as ot
from scipy import stats

from benchmarks.reporting import header, row, seconds
from cdn_core.engine.plan import plan
from cdn_core.errors import TooWideError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.factors.copula import Copula
from cdn_core.factors.gaussian import Gaussian
from cdn_core.models.cdn import CDN
from cdn_core.models.ordering import stochastic_order

POINTS, PEER_POINTS = 2000, 50
SHAPES = {
    "chain 10": nx.path_graph(10),
    "chain 100": nx.path_graph(100),
    "tree 63": nx.balanced_tree(2, 5),
    "cycle 12": nx.cycle_graph(12),
    "grid 3x3": nx.grid_2d_graph(3, 3),
    "clique 6": nx.complete_graph(6),
}
LARGER = {
    "star 1,000": nx.star_graph(1000),
    "grid 9x9": nx.grid_2d_graph(9, 9),
    "clique 12": nx.complete_graph(12),
}
PEER_COPULAS = {
    "frank": (ot.FrankCopula, 4.0),
    "clayton": (ot.ClaytonCopula, 2.0),
    "gumbel": (ot.GumbelCopula, 2.0),
}


def edges_of(shape: nx.Graph) -> list[list[int]]:
    return [list(edge) for edge in nx.convert_node_labels_to_integers(shape).edges]


def names(numbers: Iterable[int]) -> list[str]:
    return [f"X{number}" for number in numbers]


def covariances(shape: nx.Graph) -> list[list[list[float]]]:
    return [
        [[1.0, r], [r, 1.0]] for r in np.random.default_rng(0).uniform(-0.8, 0.8, len(shape.edges)).tolist()
    ]


def gaussian_network(shape: nx.Graph) -> CDN:
    pairs = zip(edges_of(shape), covariances(shape), strict=True)
    return CDN([Gaussian(names(edge), cov=cov) for edge, cov in pairs], names(range(len(shape))))


def peer_network(shape: nx.Graph, factors: list[Any] | None = None) -> Any:
    factors = factors or [ot.Normal([0, 0], ot.CovarianceMatrix(cov)) for cov in covariances(shape)]
    return ot.CumulativeDistributionNetwork(factors, ot.BipartiteGraph(edges_of(shape)))


def compare(name: str, ours: CDN, theirs: Any = None) -> None:
    """One row of microseconds per point, in a batch and alone."""
    frame = ours.sample(POINTS, rng=0)
    point, few = frame.iloc[0].to_dict(), frame.to_numpy(float)[:PEER_POINTS]
    batch, single = 1e6 * seconds(ours.logpdf, frame) / POINTS, 1e6 * seconds(ours.logpdf, point, runs=30)
    if theirs is None:
        return row(name, batch, "", "", single, "")
    np.testing.assert_allclose(
        ours.logpdf(frame)[:PEER_POINTS], np.ravel(theirs.computeLogPDF(few)), 1e-6, 1e-6
    )
    peer = 1e6 * seconds(theirs.computeLogPDF, few, runs=3) / PEER_POINTS
    return row(name, batch, peer, peer / batch, single, 1e6 * seconds(theirs.computeLogPDF, few[0], runs=10))


def comparison_header(first: str) -> None:
    header(first, "Batch, µs a point", "OpenTURNS", "Ratio", "One point, µs", "OpenTURNS")


def densities() -> None:
    comparison_header("Network")
    for name, shape in (SHAPES | LARGER).items():
        compare(name, gaussian_network(shape), peer_network(shape) if name in SHAPES else None)


def families() -> None:
    comparison_header("Family")
    chain = SHAPES["chain 100"]
    scopes = [names(edge) for edge in edges_of(chain)]
    for key, title in FAMILIES.items():
        family = key.removeprefix("copula-")
        if key != family and family in PEER_COPULAS:
            build, theta = PEER_COPULAS[family]
            ours = CDN([Copula(scope, family, theta, [stats.norm()] * 2) for scope in scopes])
            compare(
                title, ours, peer_network(chain, [ot.JointDistribution([ot.Normal()] * 2, build(theta))] * 99)
            )
        elif key != "minimum":  # which has no density
            compare(title, CDN([default_factor(key, scope) for scope in scopes]))


def sampling() -> None:
    header("Draws from a chain of 10", "µs a draw", "OpenTURNS", "Ratio")
    shape = SHAPES["chain 10"]
    ours = 1e6 * seconds(gaussian_network(shape).sample, 10**5) / 10**5
    theirs = 1e6 * seconds(peer_network(shape).getSample, 10, runs=1) / 10
    row("100,000 (OpenTURNS: 10)", ours, theirs, theirs / ours)


def page() -> None:
    shapes = {"Chain": nx.path_graph(10), "Cycle": nx.cycle_graph(10), "Clique": nx.complete_graph(10)}
    header("Ten variables, ms", *shapes)
    axis, rest = np.linspace(-3, 4, 128), dict.fromkeys(names(range(2, 10)), 0.8)
    grid = {"X0": axis[:, None], "X1": axis}
    jobs: dict[str, Callable[[CDN], object]] = {
        "128x128 density, the rest marginalised": lambda m: m.pdf(grid),
        "128x128 density, the rest given": lambda m: m.pdf(grid, given=rest),
        "128x128 density, the rest above a value": lambda m: m.pdf(grid, above=rest),
        "128x128 CDF, the rest given": lambda m: m.cdf(grid, given=rest),
        "Two quantiles": lambda m: m.quantile("X1", [0.001, 0.999]),
        "Two quantiles, the rest given": lambda m: m.quantile("X1", [0.001, 0.999], given=rest),
        "1,000 samples, the rest given": lambda m: m.sample(1000, given=rest),
        "1,000 samples, the rest above a value": lambda m: m.sample(1000, above=rest),
        "Every conditional CDF at a point": lambda m: m.conditional_cdfs(dict.fromkeys(m.variables, 0.8)),
        "Stochastic order of two variables": lambda m: stochastic_order(m, "X0", "X1"),
    }
    models = [gaussian_network(shape) for shape in shapes.values()]
    for name, job in jobs.items():
        row(name, *(1e3 * seconds(job, model) for model in models))


def scale() -> None:
    header("Chain", "Build, ms", "First point, with planning, ms", "Next point, ms", "100 points, ms")
    for length in (100, 1000, 10_000):
        shape = nx.path_graph(length)
        model = gaussian_network(shape)
        frame = model.sample(100, rng=0)
        point = frame.iloc[0].to_dict()
        plan.cache_clear()
        times = [seconds(gaussian_network, shape, runs=1), seconds(model.logpdf, point, runs=1)]
        times += [seconds(model.logpdf, point), seconds(model.logpdf, frame)]
        row(length, *(1e3 * t for t in times))

    wide = gaussian_network(nx.grid_2d_graph(30, 30))
    start = time.process_time()
    with suppress(TooWideError):
        wide.logpdf(dict.fromkeys(wide.variables, 0.0))
    print(f"\nA 30x30 grid is refused in {1e3 * (time.process_time() - start):.0f} ms.")


def memory() -> None:
    model = gaussian_network(SHAPES["chain 100"])
    frame = model.sample(10**6, rng=0)
    elapsed = seconds(model.logpdf, frame, runs=1)
    tracemalloc.start()  # which slows the run, so it is timed apart
    model.logpdf(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"\nA million points on a chain of 100: {elapsed:.1f} s, {peak / 1e6:.0f} MB beyond the input.")


def main() -> None:
    sections = {job.__name__: job for job in (densities, families, sampling, page, scale, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    chosen = parser.parse_args().sections or sections
    if unknown := set(chosen) - set(sections):
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    ot.TBB.Disable()
    for name in chosen:
        sections[name]()


if __name__ == "__main__":
    main()
