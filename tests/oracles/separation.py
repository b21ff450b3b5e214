"""Slow, obvious verdicts: NetworkX on the latent DAG, and every path looked at in turn."""

from itertools import combinations, pairwise, permutations, product

import networkx as nx

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG, Bipartite

ROLES = ("a", "b", "given", "at_most", "at_min")


def latent_dag(graph):
    dag = nx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.nodes)
    dag.add_edges_from((("Y", place), name) for place, scope in enumerate(graph.scopes) for name in scope)
    return dag


def separated_in_cdns(graph, claim):
    """A bound is one observed event per factor; a variable at its minimum is a constant."""
    dag, events = latent_dag(graph), set()
    for name in claim.at_most + claim.at_min:
        causes = [parent for parent in dag.predecessors(name) if isinstance(parent, tuple)]
        for cause in causes or [("own", name)]:
            events.add(event := ("event", name, cause))
            dag.add_edges_from((parent, event) for parent in (cause, *graph.parents(name)))
    dag.remove_nodes_from(claim.at_min)
    return nx.is_d_separator(dag, set(claim.a), set(claim.b), {*claim.given, *events})


def separated_in_general(graph, claim):
    """A bound is an observed child, and a minimum is a value."""
    dag = latent_dag(graph)
    dag.add_edges_from((name, ("event", name)) for name in claim.at_most)
    observed = {*claim.given, *claim.at_min, *(("event", name) for name in claim.at_most)}
    return nx.is_d_separator(dag, set(claim.a), set(claim.b), observed)


def stops_at(graph, claim, nodes, signs, cdn=True):
    """The inner variables that block this path."""
    fixed, bounded = {*claim.given, *claim.at_min}, {*claim.at_most, *claim.at_min}
    arrows, stops = latent_dag(graph), []
    for before, name, after in zip(signs, nodes[1:], signs[1:], strict=False):
        if before == "←" or after == "→":
            passes = name not in fixed
        elif name in bounded and (not cdn or set(graph.parents(name)) - fixed):
            passes = True
        else:
            below = {name, *nx.descendants(arrows, name)}
            passes = name not in claim.at_min and bool(below & (fixed | bounded - {name}))
        if not passes:
            stops.append(name)
    return stops


def paths_between(graph, claim):
    """Every path from the first set to the second that meets each only once, as (nodes, signs)."""
    signs = {pair: [] for pair in permutations(graph.nodes, 2)}
    for edges, forwards, backwards in ((graph.directed, "→", "←"), (graph.bidirected, "↔", "↔")):
        for one, other in edges:
            signs[one, other].append(forwards)
            signs[other, one].append(backwards)
    inner = [name for name in graph.nodes if name not in claim.a + claim.b]
    middles = [middle for size in range(len(inner) + 1) for middle in permutations(inner, size)]
    for start, middle, end in product(claim.a, middles, claim.b):
        nodes = (start, *middle, end)
        for chosen in product(*(signs[pair] for pair in pairwise(nodes))):
            yield nodes, chosen


def every_admg(count):
    """One ADMG on ``count`` nodes from each isomorphism class."""
    names = "ABCD"[:count]
    pairs, seen = list(combinations(names, 2)), set()
    subsets = [chosen for size in range(len(pairs) + 1) for chosen in combinations(pairs, size)]
    relabellings = [dict(zip(names, order, strict=True)) for order in permutations(names)]
    for arrows, arcs in product(subsets, repeat=2):
        forms = [
            (
                frozenset((new[tail], new[head]) for tail, head in arrows),
                frozenset(frozenset((new[one], new[other])) for one, other in arcs),
            )
            for new in relabellings
        ]
        if forms[0] not in seen:
            seen.update(forms)
            yield ADMG(list(names), arrows, arcs)


def claim_with(names, roles):
    return Claim.of(
        *([name for name, own in zip(names, roles, strict=True) if own == role] for role in ROLES)
    )


def random_admg(rng, count, arrows=0.25, arcs=0.25, latent=0):
    names = [f"V{number}" for number in range(count)]
    pairs = list(combinations(rng.sample(names, count), 2))
    directed, bidirected = ([pair for pair in pairs if rng.random() < share] for share in (arrows, arcs))
    return ADMG(names, directed, bidirected, rng.sample(names, latent))


def random_bipartite(rng, count, latent=0):
    names = [f"V{number}" for number in range(count)]
    factors = {f"f{number}": rng.sample(names, rng.choice([1, 2, 2, 2, 3])) for number in range(count - 1)}
    return Bipartite(names, factors, rng.sample(names, latent))


def random_graph(rng, count, latent=0):
    return (random_bipartite if rng.random() < 0.3 else random_admg)(rng, count, latent=latent)


def random_claim(rng, names):
    others = rng.choices([*ROLES, None], weights=[1, 1, 4, 3, 3, 5], k=len(names) - 2)
    return claim_with(rng.sample(list(names), len(names)), ["a", "b", *others])
