"""Time every posterior of a Bayesian network under new evidence, beside pyAgrum.

Run as ``python -m benchmarks.beliefs [FILE ...]``, with any BIF files, gzipped or not. Without files it times
generated networks. Both libraries use one thread and keep their engines between queries.
"""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import networkx as nx
import numpy as np
import pyagrum as gum
from scipy import stats

import cdn_core as cdn
from benchmarks.reporting import header, row, seconds

OBSERVED = 5
QUERIES = 5
MAX_PEER_CELLS = 3 * 10**7  # past this pyAgrum is not run: on link it needed over 7 GB

Evidence = Mapping[str, str]


def milliseconds(job: Callable[[Evidence], object], asked: Sequence[Evidence]) -> float:
    """The mean CPU time of a query. Each is asked once, so that no cache has seen its evidence."""
    gc.collect()
    return 1000 * seconds(lambda: list(map(job, asked)), runs=1) / len(asked)


def random_tables(graph: nx.DiGraph, levels: int) -> cdn.MixedCDN:
    """A Bayesian network on this DAG."""
    rng, names = np.random.default_rng(0), [f"s{k}" for k in range(levels)]
    dag = cdn.from_networkx(nx.relabel_nodes(graph, {v: f"X{i}" for i, v in enumerate(graph)}))
    tables = {}
    for name in dag.nodes:
        parents = dag.parents(name)
        pmf = rng.dirichlet(np.ones(levels), [levels] * len(parents))
        tables[name] = cdn.ProbabilityTable(parents, names, pmf)
    return cdn.MixedCDN(dag, tables)


def generated() -> Iterator[tuple[str, cdn.MixedCDN]]:
    """Narrow and wide networks."""
    for count in (10, 1000):
        yield f"chain of {count:,}", random_tables(nx.path_graph(count, nx.DiGraph), 3)
    yield "binary tree", random_tables(nx.balanced_tree(2, 7, nx.DiGraph), 4)
    for side in (5, 10):
        yield f"{side} x {side} grid", random_tables(nx.DiGraph(nx.grid_2d_graph(side, side).edges), 2)


def peer_of(model: cdn.MixedCDN) -> gum.BayesNet:
    """The same network in pyAgrum."""
    net = gum.BayesNet()
    for name, levels in model.levels.items():
        net.add(gum.LabelizedVariable(name, name, list(levels)))
    for name, table in model.marginals.items():
        assert isinstance(table, cdn.ProbabilityTable)
        for parent in reversed(table.parents):  # its first variable changes fastest
            net.addArc(parent, name)
        net.cpt(name).fillWith(table.probabilities.ravel().tolist())
    return net


def compare(title: str, model: cdn.MixedCDN) -> float | None:
    """Check that the answers agree, print a row, and return how many times faster we are."""
    rng, rows = np.random.default_rng(0), model.sample(QUERIES + 1, rng=0)
    first, *asked = (
        {str(v): str(rows[v].iloc[k]) for v in rng.choice(model.variables, OBSERVED, replace=False)}
        for k in range(QUERIES + 1)
    )

    def ours(given: Evidence) -> list[list[float]]:
        found = model.beliefs(given=given)
        return [list(found[v].values()) for v in model.variables if v not in given]

    def theirs(given: Evidence) -> list[list[float]]:
        engine.setEvidence({v: model.levels[v].index(level) for v, level in given.items()})
        engine.makeInference()
        return [engine.posterior(v).tolist() for v in model.variables if v not in given]

    start = milliseconds(ours, [first])
    own = milliseconds(ours, asked)
    assert model.network.tables
    cells = model.network.tables.tree.cells
    known = (title, len(model.variables), cells, start, own)
    if cells > MAX_PEER_CELLS:
        row(*known, "not run", "")
        return None
    net = peer_of(model)
    engine = gum.LazyPropagation(net)
    np.testing.assert_allclose(np.concatenate(ours(first)), np.concatenate(theirs(first)), atol=1e-9)
    peer = milliseconds(theirs, asked)
    row(*known, peer, peer / own)
    return peer / own


def long_chains() -> None:
    """A hidden Markov chain with every output observed: time grows linearly."""
    header("Steps", "First query (ms)", "Later query (ms)")
    for count in (100, 1000, 10_000):
        graph = nx.path_graph(count, nx.DiGraph)
        graph.add_edges_from((step, count + step) for step in range(count))
        model = random_tables(graph, 2)
        given = dict.fromkeys(model.variables[count:], "s0")
        row(count, *(milliseconds(model.beliefs, [given]) for _ in range(2)))


def main() -> None:
    """Print the tables."""
    gum.setNumberOfThreads(1)
    files = ((Path(path).name.partition(".")[0], cdn.load_model(path)) for path in sys.argv[1:])
    header("Network", "Variables", "Cells", "First query (ms)", "Later query (ms)", "pyAgrum (ms)", "Ratio")
    ratios = []
    for title, model in files if sys.argv[1:] else generated():
        assert isinstance(model, cdn.MixedCDN)
        if ratio := compare(title, model):
            ratios.append(ratio)
    print(f"\nGeometric mean {stats.gmean(ratios):.1f}, least {min(ratios, default=np.nan):.1f}")
    if not sys.argv[1:]:
        long_chains()


if __name__ == "__main__":
    main()
