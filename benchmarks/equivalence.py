"""Time comparisons, and PAGs and CPDAGs beside causal-learn: ``python -m benchmarks.equivalence``."""

import io
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import combinations
from random import Random

from causallearn.graph.Dag import Dag
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.DAG2CPDAG import dag2cpdag
from causallearn.utils.DAG2PAG import dag2pag

import cdn_core as cdn
from benchmarks.reporting import header, row, seconds
from cdn_core.drawing.ancestral_views import marked_graph
from cdn_core.drawing.layout import place
from cdn_core.drawing.scene import scene_of
from cdn_core.drawing.svg import to_svg
from cdn_core.graphs.structure import Pair
from cdn_core.graphs.views import view_diagram
from tests.oracles.equivalence import marks_over_the_class

MARKS = {-1: "tail", 1: "head", 2: "circle"}


def random_dag(count: int, latent: int = 0, seed: int = 0) -> cdn.ADMG:
    """A DAG with one and a half arrows for each variable. Its latent ones have two children, if they can."""
    rng, names = Random(seed), [f"X{number}" for number in range(count + latent)]
    graph = cdn.ADMG(names, rng.sample(list(combinations(names, 2)), 3 * len(names) // 2))
    causes = sorted(names, key=lambda name: (len(graph.children(name)) < 2, rng.random()))
    return cdn.ADMG(names, graph.directed, latent=causes[:latent])


def peer_marks(graph: cdn.ADMG, kind: str) -> tuple[dict[tuple[str, str], str], float]:
    """The marks that causal-learn finds, and its CPU time."""
    nodes = {name: GraphNode(name) for name in graph.nodes}
    dag = Dag(list(nodes.values()))
    for tail, head in graph.directed:
        dag.add_directed_edge(nodes[tail], nodes[head])
    start = time.process_time()
    with redirect_stdout(io.StringIO()):
        found = dag2pag(dag, [nodes[name] for name in graph.latent]) if kind == "pag" else dag2cpdag(dag)
    spent, names = time.process_time() - start, found.get_node_names()
    return {
        (a, b): MARKS[mark]
        for j, b in enumerate(names)
        for i, a in enumerate(names)
        if (mark := found.graph[j, i])
    }, spent


def outcome(graph: cdn.ADMG, ours: Mapping[Pair, str], theirs: Mapping[Pair, str]) -> str:
    """Who is right. A mark that the DAG's own ancestry contradicts is wrong; failing that, enumerate."""
    if ours == theirs:
        return "the same"
    if any(mark == ("head" if b in graph.ancestors(a) else "tail") for (a, b), mark in theirs.items()):
        return "theirs contradicts the DAG"
    missed = [end for end in ours if ours[end] != theirs[end]]
    proved = all(theirs[end] == "circle" and is_invariant(graph, end) for end in missed)
    return "theirs misses a mark" if proved else "unresolved"


def is_invariant(graph: cdn.ADMG, end: Pair) -> bool:
    """Whether a mark is shared by the whole class of some small marginal, and so by the graph's own."""
    others = [name for name in graph.observed if name not in end]
    kept = (chosen for size in range(1, 6) for chosen in combinations(others, size))
    marginals = (replace(graph, latent=set(graph.nodes).difference(end, chosen)) for chosen in kept)
    hopeful = (marginal for marginal in marginals if cdn.pag(marginal).marks[end] != "circle")
    return any(marks_over_the_class(marginal)[end] != "circle" for marginal in hopeful)


def beside_causal_learn() -> None:
    """Five graphs of each size."""
    header("Result", "Observed + latent", "Ours, ms", "causal-learn, ms", "Ratio", "Marks")
    for kind, count, latent in (("pag", 6, 1), ("pag", 8, 2), ("pag", 10, 2), ("cpdag", 100, 0)):
        graphs, ours = [random_dag(count, latent, seed) for seed in range(5)], getattr(cdn, kind)
        peers = {graph: peer_marks(graph, kind) for graph in graphs}
        found = Counter(outcome(graph, ours(graph).marks, marks) for graph, (marks, _) in peers.items())
        own, theirs = sum(seconds(ours, graph) for graph in graphs), sum(spent for _, spent in peers.values())
        marks = "; ".join(f"{number} {what}" for what, number in found.most_common())
        row(kind.upper(), f"{count} + {latent}", 200 * own, 200 * theirs, theirs / own, marks)


def at_scale() -> None:
    """What the page does after an edit."""

    def draw(graph: cdn.ADMG, positions: dict[str, tuple[float, float]]) -> None:
        marked_graph.cache_clear()
        scene_of.cache_clear()
        to_svg(view_diagram(graph, "pag", positions))

    header(
        "Observed + latent", "Equivalent, ms", "Unrelated, with a witness, ms", "PAG, ms", "PAG as SVG, ms"
    )
    for count in (100, 200, 500):
        graph = random_dag(count, count // 10)
        other = cdn.ADMG(graph.nodes, random_dag(count, count // 10, 1).directed, latent=graph.latent)
        times = (
            seconds(cdn.equivalent, graph, cdn.latent_projection(graph), runs=3),
            seconds(lambda a, b: cdn.equivalent(a, b).witness, graph, other, runs=3),
            seconds(cdn.pag, graph, runs=3),
            seconds(draw, graph, place(graph), runs=1),
        )
        row(f"{count} + {count // 10}", *(1000 * each for each in times))


if __name__ == "__main__":
    beside_causal_learn()
    at_scale()
