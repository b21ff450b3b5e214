"""Equivalence by enumeration: every claim is judged, and every orientation of a skeleton is tried."""

from dataclasses import replace
from itertools import combinations, product

import networkx as nx

import cdn_core as cdn
from tests.oracles.separation import random_admg, random_bipartite


def random_graph_of_any_kind(rng, count, hidden=0):
    """A graph on ``count`` observed variables, with ``hidden`` more that are latent or selected."""
    total, share = count + hidden, rng.choice([0.25, 0.45, 0.7])
    kind = rng.choice(["dag", "dag", "admg", "admg", "bidirected", "cdn", "factor"])
    if kind in ("cdn", "factor"):
        graph = random_bipartite(rng, total)
        graph = graph if kind == "cdn" else cdn.FactorGraph(graph.nodes, graph.factors)
    else:
        arcs = {"dag": 0, "admg": share / 2, "bidirected": share}[kind]
        graph = random_admg(rng, total, share * (kind != "bidirected"), arcs)
    if graph.factors:
        return replace(graph, latent=graph.nodes[count:])
    selected = {name for name in graph.nodes[count:] if rng.random() < 0.5}
    return replace(graph, latent=set(graph.nodes[count:]) - selected, selected=selected)


def claims_on(names):
    for a, b in combinations(names, 2):
        rest = [name for name in names if name not in (a, b)]
        for size in range(len(rest) + 1):
            yield from (cdn.Claim.of(a, b, given) for given in combinations(rest, size))


def independences(graph, names):
    return frozenset(claim for claim in claims_on(names) if cdn.judge(graph, claim))


def graph_with(names, marks):
    """A graph with the independences of these marks: a selected child stands for each undirected edge."""
    arrows = [(a, b) for (a, b), mark in marks.items() if (marks[b, a], mark) == ("tail", "head")]
    arcs = [(a, b) for (a, b), mark in marks.items() if marks[b, a] == mark == "head"]
    lines = [(a, b) for (a, b), mark in marks.items() if marks[b, a] == mark == "tail" and a < b]
    selecting = [(end, f"{a}&{b}") for a, b in lines for end in (a, b)]
    return cdn.ADMG(names, arrows + selecting, arcs, selected={child for _, child in selecting})


def is_ancestral(marks):
    leads = nx.DiGraph([(a, b) for a, b in marks if marks[b, a] == "tail"])
    leads.add_nodes_from(a for a, _ in marks)
    on_lines = {b for (a, b), mark in marks.items() if mark == marks[b, a] == "tail"}
    return not any(
        b in on_lines or nx.has_path(leads, b, a) for (a, b), mark in marks.items() if mark == "head"
    )


def shared_marks(graph, names, dags_only=False):
    """The marks common to every equivalent ancestral graph, or DAG, on the graph's skeleton."""
    implied = independences(graph, names)
    apart = {(*claim.a, *claim.b) for claim in implied}
    edges = [pair for pair in combinations(names, 2) if pair not in apart]
    ends = [("tail", "head"), ("head", "tail")] + [("head", "head"), ("tail", "tail")] * (not dags_only)
    claims, seen = list(claims_on(names)), {}
    for choice in product(ends, repeat=len(edges)):
        marks = {}
        for (a, b), (at_a, at_b) in zip(edges, choice, strict=True):
            marks[b, a], marks[a, b] = at_a, at_b
        if all(mark in seen.get(end, ()) for end, mark in marks.items()) or not is_ancestral(marks):
            continue
        member = graph_with(names, marks)
        if all(bool(cdn.judge(member, claim)) == (claim in implied) for claim in claims):
            for end, mark in marks.items():
                seen.setdefault(end, set()).add(mark)
    unknown = "tail" if dags_only else "circle"
    return {end: marks.pop() if len(marks) == 1 else unknown for end, marks in seen.items()}


def marks_over_the_class(graph):
    """The marks common to all the MAGs that changes of one mark reach while they stay equivalent.

    Without selection these are the whole class (Zhang and Spirtes 2005).
    """
    first = cdn.mag(graph)
    members, tried, varying = [dict(first.marks)], {tuple(first.marks.values())}, set()
    for marks in members:
        for (a, b), mark in marks.items():
            changed = marks | {(a, b): "tail" if mark == "head" else "head"}
            if marks[b, a] == "head" and (key := tuple(changed.values())) not in tried:
                tried.add(key)
                if is_ancestral(changed) and cdn.equivalent(graph, graph_with(first.nodes, changed)):
                    members.append(changed)
                    varying.add((a, b))
    return {end: "circle" if end in varying else mark for end, mark in first.marks.items()}
