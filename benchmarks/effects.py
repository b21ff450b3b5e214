"""Time adjustment and identification beside pgmpy and y0: ``python -m benchmarks.effects``.

Every library gets its graph ready-made. pgmpy has no general identification, and y0 lists no adjustment sets.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, islice
from random import Random
from typing import Any

from pgmpy.base import DAG
from pgmpy.identification import Adjustment
from pgmpy.inference import CausalInference
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph

import cdn_core as cdn
from benchmarks.independence import sparse_admg
from benchmarks.reporting import header, row, seconds

Query = tuple[cdn.ADMG, str, str]

TEXTBOOK = {
    "Back-door": "X <- Z -> Y; X -> Y",
    "Front-door": "X -> M -> Y; X <-> Y",
    "Napkin": "W -> Z -> X -> Y; W <-> X; W <-> Y",
    "Bow, not identified": "X -> Y; X <-> Y",
}


def milliseconds(jobs: Sequence[Callable[[], Any]], runs: int = 3) -> float:
    """The mean CPU time of the jobs, in the quickest of several runs."""
    return 1e3 * seconds(lambda: [job() for job in jobs], runs=runs) / len(jobs)


def queries(graph: cdn.ADMG, count: int = 5) -> list[Query]:
    """Effects on each of the last variables, of a cause two arrows up. pgmpy lists every causal path."""
    rng = Random(0)
    return [
        (graph, rng.choice(graph.parents(max(graph.parents(y), key=graph.order.index))), y)
        for y in graph.nodes[-count:]
    ]


def first_set(graph: cdn.ADMG, x: str, y: str) -> tuple[str, ...] | None:
    return next(cdn.adjustment_sets(graph, x, y), None)


def estimand(graph: cdn.ADMG, x: str, y: str) -> object:
    return found.estimand if (found := cdn.identify(graph, x, y)) else None


def adjustment() -> None:
    sets, verdicts = [], []
    for count in (10, 30, 100, 1_000):
        graph = cdn.ADMG(sparse_admg(count).nodes, sparse_admg(count).directed)
        jobs = []
        for _, x, y in queries(graph):
            z, peer = (
                list(first_set(graph, x, y) or ()),
                DAG(graph.directed, roles={"exposures": x, "outcomes": y}),
            )
            jobs.append(
                [
                    partial(first_set, graph, x, y),
                    partial(Adjustment().identify, peer),
                    partial(cdn.check_adjustment, graph, x, y, z),
                    partial(CausalInference(peer).is_valid_adjustment_set, [x], [y], z),
                    partial(Adjustment().validate, peer.with_role("adjustment", z)),
                ]
            )
        find, peer_find, check, peer_check, parents = map(milliseconds, zip(*jobs, strict=True))
        sets.append((f"{count:,}", find, peer_find, peer_find / find))
        verdicts.append((f"{count:,}", check, peer_check, peer_check / check, parents, parents / check))
    header("Variables", "One minimal set, ms", "pgmpy, ms", "Ratio")
    for cells in sets:
        row(*cells)
    header("Variables", "A verdict, ms", "`is_valid_adjustment_set`, ms", "Ratio", "`validate`, ms", "Ratio")
    for times in verdicts:
        row(*times)


def wrong_verdicts() -> None:
    """How often pgmpy's two tests differ from ours, over the sets of at most two variables."""
    graph = cdn.ADMG(sparse_admg(10).nodes, sparse_admg(10).directed)
    differ = []
    for _, x, y in queries(graph):
        peer = DAG(graph.directed, roles={"exposures": x, "outcomes": y})
        others = [name for name in peer if name not in (x, y)]
        for z in (list(z) for size in range(3) for z in combinations(others, size)):
            valid = bool(cdn.check_adjustment(graph, x, y, z))
            tests = (
                CausalInference(peer).is_valid_adjustment_set([x], [y], z),
                Adjustment().validate(peer.with_role("adjustment", z)),
            )
            differ.append([valid != test for test in tests])
    header("Sets", "`is_valid_adjustment_set` differs", "`validate` differs")
    row(len(differ), *map(sum, zip(*differ, strict=True)))


def identification() -> None:
    header("Graph", "Identified", "Estimand or hedge, ms", "y0, ms", "Ratio")
    cases = {name: [(cdn.parse_graph(f"dag {{ {text} }}"), "X", "Y")] * 20 for name, text in TEXTBOOK.items()}
    for count in (10, 30, 100):
        graph = sparse_admg(count)
        cases[f"{count} variables"] = [(graph, x, graph.nodes[-1]) for x in graph.nodes[count // 2 :][:4]]
    for name, asked in cases.items():
        graph = asked[0][0]
        peer = NxMixedGraph.from_str_edges(graph.nodes, graph.directed, graph.bidirected)
        theirs = [partial(identify_outcomes, peer, Variable(x), Variable(y)) for _, x, y in asked]
        ours = [partial(estimand, *query) for query in asked]
        verdicts = [job() is not None for job in ours]
        assert verdicts == [job() is not None for job in theirs]
        own, other = milliseconds(ours), milliseconds(theirs)
        row(name, f"{sum(verdicts)} of {len(verdicts)}", own, other, other / own)


def large() -> None:
    header("On 1,000 variables", "ms")
    graph = sparse_admg(1_000)
    asked = [(graph, x, graph.nodes[-1]) for x in graph.nodes[500:510]]
    for name, job in {
        "A verdict on one set, with its reason": lambda *query: str(cdn.check_adjustment(*query)),
        "Up to 100 minimal sets": lambda *query: list(islice(cdn.adjustment_sets(*query), 100)),
        "Whether the effect is identified": cdn.identify,
        "The same, with its estimand or hedge written": lambda *query: str(cdn.identify(*query)),
    }.items():
        row(name, max(milliseconds([partial(job, *query)], 1) for query in asked))
    row("All instruments", milliseconds([partial(cdn.instruments, *asked[0])], 1))


def curves() -> None:
    header("Model", "All curves, ms", "At another x, ms", "Largest error of a mean")
    frank, chain = "X <- Z -> Y; X -> Y; Z <-> Y", sparse_admg(500)
    back_door = cdn.parse_graph(f"dag {{ {TEXTBOOK['Back-door']} }}")
    models = {
        "Back-door, normal": (cdn.MixedCDN(back_door), "X", "Y"),
        "Back-door, tables": (cdn.random_model(back_door, levels=2, rng=0), "X", "Y"),
        "Back-door, with a Frank copula": (cdn.MixedCDN(cdn.parse_graph(f"dag {{ {frank} }}")), "X", "Y"),
        "500 variables, normal": (
            cdn.MixedCDN(cdn.ADMG(chain.nodes, chain.directed)),
            *queries(chain)[-1][1:],
        ),
    }
    for name, (model, x, y) in models.items():
        z = first_set(model.graph, x, y) or ()
        cdn.effect_curves(model, y, x)  # imports and the model's own tables
        times = [milliseconds([partial(cdn.effect_curves, model, x, y, z, at={x: at})], 1) for at in (0, 1)]
        found = cdn.effect_curves(model, x, y, z).curves.values()
        row(name, *times, max(float(cdn.error_of(curve.means).max()) for curve in found))


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    adjustment()
    wrong_verdicts()
    identification()
    large()
    curves()
