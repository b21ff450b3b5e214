"""Time mixed CDNs, and measure how often their stated errors cover the truth.

    python -m benchmarks.mixed [GRAPH_FILE [TABLE]]

The large graph is read from GRAPH_FILE, or else is a seeded random DAG of 36 variables. A model is also
learned from the first eleven columns of TABLE, if that is given. Times are CPU time on
one thread: the median of three runs (fewer once they pass a second), each on a freshly built model.
"""

import statistics
import sys
import time
from collections.abc import Callable
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models.approximate import error_of
from cdn_core.models.checks.picture import claim_picture
from cdn_core.models.mixed.editing import default_marginal, on_graph, with_marginal
from cdn_core.models.mixed.experts import Experts
from tests.oracles import ridges

SMALL = {
    "Verma graph": "dag { A -> B -> C -> D; B <-> D }",
    "Instrument": "dag { Z -> X -> Y; X <-> Y }",
    "Four-cycle": "dag { A <-> B <-> D <-> C <-> A }",
}


def timed(
    model: cdn.MixedCDN, work: Callable[..., Any], *arguments: Any, **keywords: Any
) -> tuple[float, Any]:
    """The median milliseconds of ``work(model, ...)``, and its result."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1000:
        fresh, start = model.renamed({}), time.process_time()
        result = work(fresh, *arguments, **keywords)
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times), result


def plot(model: cdn.MixedCDN, pair: tuple[str, str], query: str = "pdf", **conditions: Any) -> Any:
    """What the page computes for a plot: both axis ranges, then 128 x 128 points."""
    x, y = (
        np.arange(len(model.levels[name]))
        if name in model.levels
        else np.linspace(*np.asarray(model.quantile(name, [0.001, 0.999], **conditions)), 128)
        for name in pair
    )
    return getattr(model, query)({pair[0]: x[:, None], pair[1]: y}, grid=True, **conditions)


def report_plots(title: str, model: cdn.MixedCDN, pairs: list[tuple[str, str]], **keywords: Any) -> None:
    """Print the median and worst time over the pairs, and the largest error as a share of the plot's peak."""
    times, surfaces = zip(*(timed(model, plot, pair, **keywords) for pair in pairs), strict=True)
    errors = np.concatenate([np.ravel(error_of(one) / np.max(np.asarray(one))) for one in surfaces])
    known = np.isfinite(errors)
    stated = f"{errors[known].max():.1%}" if errors.any() else "exact"
    stated += "" if known.all() else f"; unknown at {np.mean(~known):.1%} of points"
    row(title, f"{statistics.median(times):.0f}", f"{max(times):.0f}", stated)


def random_arrows(names: list[str], rng: np.random.Generator) -> list[tuple[str, str]]:
    """Up to two parents for each variable."""
    return [
        (names[j], names[i]) for i in range(1, len(names)) for j in rng.choice(i, min(i, 2), replace=False)
    ]


def with_experts(model: cdn.MixedCDN) -> cdn.MixedCDN:
    """Every marginal as a mixture of two experts."""
    for name in model.variables:
        model = with_marginal(model, name, default_marginal(model, name, "experts"))
    return model


def joint() -> None:
    """100,000 rows of 30 variables in six districts of five."""
    rng, names = np.random.default_rng(0), [f"V{index}" for index in range(30)]
    rings = [[names[index] for index in (*ring, ring[0])] for ring in rng.permutation(30).reshape(6, 5)]
    graph = cdn.ADMG(names, random_arrows(names, rng), [edge for ring in rings for edge in pairwise(ring)])
    header("Marginals", "Sample (ms)", "Log density (ms)")
    for title, model in [
        ("Linear Gaussian", cdn.random_model(graph, rng=0)),
        ("Two experts each", with_experts(cdn.random_model(graph, rng=0))),
        ("Tables of three levels", cdn.random_model(graph, 3, rng=0)),
    ]:
        drawing, rows = timed(model, cdn.MixedCDN.sample, 100_000, 0)
        row(title, f"{drawing:.0f}", f"{timed(model, cdn.MixedCDN.logpdf, rows)[0]:.0f}")


def plots(dag: cdn.ADMG) -> None:
    """Every pair of the small graphs, and the pairs among the large one's deepest variables."""
    header("Model", "Median (ms)", "Worst (ms)", "Largest error")
    for title, text in SMALL.items():
        model = cdn.MixedCDN(cdn.parse_graph(text))
        pairs = list(combinations(model.variables, 2))
        report_plots(title, model, pairs)
        report_plots(f"{title}, CDF", model, pairs, query="cdf")
        report_plots(f"{title}, experts", with_experts(model), pairs)
    *shallow, a, b, c = sorted(dag.nodes, key=lambda name: len(dag.ancestors([name])))
    pairs, inner = (
        [(a, b), (b, c), (shallow[0], c)],
        [v for v in shallow[1:] if v in dag.ancestors([a, b, c])],
    )
    chosen = np.random.default_rng(0).permutation(inner).tolist()
    graph = cdn.ADMG(dag.nodes, dag.directed, list(zip(chosen[:10:2], chosen[1:10:2], strict=False)))
    conditions = {"given": {a: 1}, "at_most": {chosen[0]: 1}, "above": {chosen[-1]: 0}}
    report_plots(f"{len(dag.nodes)} variables, arrows only", cdn.MixedCDN(dag), pairs)
    for title, model in [
        (f"with {len(graph.bidirected)} bidirected edges", cdn.MixedCDN(graph)),
        ("the same, all ordinal", cdn.random_model(graph, 3, rng=0)),
        ("the same, a third ordinal", cdn.random_model(graph, dict.fromkeys(graph.nodes[::3], 3), rng=0)),
        ("the same, experts", with_experts(cdn.MixedCDN(graph))),
    ]:
        report_plots(title, model, pairs)
        report_plots(f"{title}, three conditions", model, pairs[1:], **conditions)
    print(f"\nAdding the bidirected edges as an edit: {timed(cdn.MixedCDN(dag), on_graph, graph)[0]:.0f} ms")


def learned(path: str) -> None:
    """Every pair of a learned model, and some of them given its last variable."""
    model = cdn.learn(cdn.read_table(path).iloc[:, :11], rng=0)
    pairs, (*_, last) = list(combinations(model.variables, 2)), model.graph.order
    print("\n| Model | Median (ms) | Worst (ms) | Largest error |\n|---|---|---|---|")
    report_plots("Learned, all pairs", model, pairs)
    given = {last: float(model.quantile(last, 0.5))}
    report_plots("Learned, given one", model, [pair for pair in pairs[::5] if last not in pair], given=given)


def coverage() -> None:
    """Simulate Gaussian models disguised as one-expert mixtures, whose exact answers are known."""
    gaps, errors = [], []
    for seed in range(12):
        rng, names = np.random.default_rng(seed), [f"V{index}" for index in range(10)]
        graph = cdn.ADMG(names, [*random_arrows(names, rng), *pairwise(names)], [("V0", "V3"), ("V2", "V6")])
        lines = cdn.random_model(graph, rng=rng).marginals
        exact = cdn.MixedCDN(graph, lines, [UnitCopula(edge, "gaussian", 0.5) for edge in graph.bidirected])
        mixtures = {
            v: Experts(m.parents, [m.intercept], [m.weights], [m.scale], 0, 0) for v, m in lines.items()
        }
        points = dict(zip(("V5", "V9"), rng.normal(size=(2, 3, 10)) * [[1], [3], [8]], strict=True))
        found = cdn.MixedCDN(graph, mixtures, exact.copulas).logpdf(points, given={"V7": 1})
        gaps.append(np.abs(found - exact.logpdf(points, given={"V7": 1})))
        errors.append(error_of(found))
    header("Spread of the points", "Covered", "Median stated error", "Median true error")
    for spread, gap, error in zip((1, 3, 8), np.hstack(gaps), np.hstack(errors), strict=True):
        row(
            spread,
            f"{np.sum(gap <= error)} of {gap.size}",
            f"{np.median(error):.3f}",
            f"{np.median(gap):.3f}",
        )


def ridge_coverage(seeds: range = range(1000, 1009)) -> None:
    """Narrow ridges against a dense sum, and an implied claim on them, at seeds that no test uses."""
    header("Query", "Hidden", "Covered", "Median stated error", "Largest true error")
    for query, hidden in product(("point", "cdf", "grid"), (1, 2, 4)):
        found = [ridges.errors(query, ridge, hidden, seed) for ridge in ridges.RIDGES for seed in seeds]
        true, stated = np.hstack(found)
        row(
            query,
            hidden,
            f"{np.sum(true <= stated)} of {true.size}",
            f"{np.median(stated):.1g}",
            f"{true.max():.1g}",
        )
    header("Hidden", "Gap within its error", "Picture blank", "Cells covered")
    for hidden in (1, 2, 4):
        models = (ridges.ridged(ridge, hidden, seed)[1] for ridge in ridges.RIDGES for seed in seeds)
        pictures = [claim_picture(model, ridges.IMPLIED) for model in models]
        held, blank = np.sum([(one.gap.holds, one.flat) for one in pictures], axis=0)
        cells = np.mean([np.abs(one.joint - one.product) <= one.error for one in pictures])
        row(hidden, f"{held} of {len(pictures)}", f"{blank} of {len(pictures)}", f"{cells:.2%}")


if __name__ == "__main__":
    many = [f"V{index}" for index in range(36)]
    large = (
        cdn.read_graph(sys.argv[1])
        if sys.argv[1:]
        else cdn.ADMG(many, random_arrows(many, np.random.default_rng(1)))
    )
    joint()
    plots(cdn.ADMG(large.nodes, large.directed))
    if sys.argv[2:]:
        learned(sys.argv[2])
    coverage()
    ridge_coverage()
