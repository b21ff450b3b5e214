"""Every graph of each kind on a few variables, and its independences by NetworkX."""

from functools import cache
from itertools import combinations, product

import networkx as nx

from cdn_core.errors import GraphError
from cdn_core.graphs.graph import ADMG, Bipartite, FactorGraph


def subsets(items):
    return [each for size in range(len(items) + 1) for each in combinations(items, size)]


@cache
def graphs_of(kind, names):
    """For "admg", those with one edge at most on each pair: every MAG is among them."""
    pairs = list(combinations(names, 2))
    if kind in ("cdn", "factor"):
        build = Bipartite if kind == "cdn" else FactorGraph
        return [build(names, {f"φ{n}": pair for n, pair in enumerate(some, 1)}) for some in subsets(pairs)]
    found = []
    for signs in product({"dag": " ><", "bidirected": " =", "admg": " ><="}[kind], repeat=len(pairs)):
        edges = list(zip(pairs, signs, strict=True))
        arrows = [pair if sign == ">" else pair[::-1] for pair, sign in edges if sign in "><"]
        try:
            found.append(ADMG(names, arrows, [pair for pair, sign in edges if sign == "="]))
        except GraphError:
            continue
    return found


def separation_in(graph):
    """A function that says whether two sets are separated by a third."""
    drawn = nx.Graph() if graph.undirected else nx.DiGraph(list(graph.directed))
    drawn.add_nodes_from(graph.nodes)
    drawn.add_edges_from((number, name) for number, scope in enumerate(graph.scopes) for name in scope)

    def separated(a, b, given):
        if graph.undirected:
            rest = nx.restricted_view(drawn, given, [])
            return not any(nx.has_path(rest, one, other) for one, other in product(a, b))
        return nx.is_d_separator(drawn, set(a), set(b), {*given, *graph.selected})

    return separated


def elementary(a, b, given):
    return frozenset((a, b)), frozenset(given)


@cache
def independences(graph):
    """Each pair of observed variables, with each set that separates it."""
    names, separated = [v for v in graph.observed if v not in graph.selected], separation_in(graph)
    return frozenset(
        elementary(a, b, given)
        for a, b in combinations(names, 2)
        for given in subsets([name for name in names if name not in (a, b)])
        if separated([a], [b], given)
    )


def consequences(claims):
    """The elementary statements that the six rules give, when applied to statements about sets."""
    known = {tuple(map(frozenset, (claim.a, claim.b, claim.given))) for claim in claims}
    while True:
        new = {(b, a, c) for a, b, c in known}
        for a, b, c in known:
            for name in b if len(b) > 1 else ():
                new |= {(a, b - {name}, c), (a, b - {name}, c | {name})}  # decomposition, weak union
        for (a, b, c), (same, d, e) in product(known, repeat=2):
            if a == same and not b & d:
                if e in (c, c | b):  # composition, contraction
                    new.add((a, b | d, c))
                if d <= c and b <= e and c - d == e - b:  # intersection
                    new.add((a, b | d, c - d))
        if new <= known:
            return frozenset((a | b, c) for a, b, c in known if len(a) == len(b) == 1)
        known |= new


def is_valid_adjustment(graph, x, y, given):
    """The adjustment criterion for one exposure and one outcome, from a list of the causal paths."""
    arrows = nx.DiGraph(list(graph.directed))
    arrows.add_nodes_from(graph.nodes)
    paths = list(nx.all_simple_paths(arrows, x, y))
    forbidden = {v for path in paths for name in path[1:] for v in (name, *nx.descendants(arrows, name))}
    rest = ADMG(graph.nodes, set(graph.directed) - {tuple(path[:2]) for path in paths}, graph.bidirected)
    return forbidden.isdisjoint(given) and separation_in(rest)([x], [y], given)
