"""Each estimand, as printed and as evaluated, is the effect; each hedge meets its definition."""

from itertools import combinations, product
from random import Random

import networkx as nx
import numpy as np
import pytest

import cdn_core as cdn
from tests.oracles.effects import complete_model, printed_value, table_of
from tests.oracles.separation import random_admg

NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"


def random_queries(count):
    for seed in range(count):
        rng = Random(seed)
        graph = random_admg(rng, rng.choice([5, 6, 7]), 0.45, 0.3, latent=seed % 3 == 0)
        k, m = rng.choice([(1, 1), (1, 1), (2, 1), (1, 2)])
        chosen = sorted(rng.sample(graph.observed, k + m), key=graph.order.index)
        yield seed, graph, chosen[:k], chosen[k:]


def napkins(count):
    """The napkin graph with three more variables, since few random graphs need a ratio."""
    napkin = cdn.parse_graph(f"dag {{ {NAPKIN} }}")
    for seed in range(count):
        rng, order = Random(seed), list(napkin.order)
        for name in "ABC":
            order.insert(rng.randrange(len(order)), name)
        arrows, arcs = ([p for p in combinations(order, 2) if rng.random() < share] for share in (0.2, 0.1))
        graph = cdn.ADMG(order, [*napkin.directed, *arrows], [*napkin.bidirected, *arcs])
        yield seed, graph, ["X"], ["Y"]


@pytest.mark.parametrize(
    ("edges", "estimand"),
    [
        ("X -> Y", "P(Y | X)"),
        ("Y -> X; X <-> Y", "P(Y)"),
        ("X <- Z -> Y; X -> Y", "Σ_Z P(Y | X, Z) P(Z)"),
        ("X -> M -> Y; X <- U -> Y; U [latent]", "Σ_M P(M | X) Σ_X′ P(Y | X′, M) P(X′)"),
        ("X -> L -> M -> Y; X <-> Y", "Σ_M P(M | X) Σ_X′ P(Y | X′, M) P(X′)"),
        (NAPKIN, "[Σ_W P(Y | X, W, Z) P(X | W, Z) P(W)] / [Σ_W P(X | W, Z) P(W)], at any value of Z"),
    ],
)
def test_textbook_estimands(edges, estimand):
    assert str(cdn.identify(cdn.parse_graph(f"dag {{ {edges} }}"), "X", "Y")) == f"P(Y | do(X)) = {estimand}"


def test_latex_escapes_names_and_a_prime_never_makes_another_name():
    graph = cdn.ADMG(directed=[("X", "X′"), ("X′", "50%")], bidirected=[("X", "50%")])
    found = cdn.identify(graph, "X", "50%")
    assert "Σ_X′′ " in str(found)
    assert found.latex.startswith(r"P(\textrm{50\%} \mid \mathrm{do}(X)) = \sum_")


def test_each_estimand_is_the_effect():
    texts = []
    for seed, graph, x, y in [*random_queries(250), *napkins(80)]:
        found = cdn.identify(graph, x, y)
        if not found or (seed > 40 and "Σ" not in str(found)):
            continue
        model, names = cdn.random_model(graph, 2, seed), graph.observed
        table, text = table_of(model, names), str(found).partition(" = ")[2]
        observed = complete_model(table, names)
        for cell in list(product((0, 1), repeat=len(x)))[-2:]:
            do, at = dict(zip(x, cell, strict=True)), dict.fromkeys(y, 1)
            truth = pytest.approx(float(model.do(do).pdf(at)), abs=1e-10)
            assert (
                printed_value(text, table, names, do | at | dict.fromkeys(found.arbitrary, seed % 2)) == truth
            )
            assert found.pdf(observed, at, do=do) == truth
        texts.append(text)
    assert sum("/" in text for text in texts) >= 5 and sum("′" in text for text in texts) >= 5


def test_each_hedge_is_two_nested_forests_with_the_same_roots():
    hedges = 0
    for _, drawn, x, y in random_queries(400):
        if not (hedge := cdn.identify(drawn, x, y).hedge):
            continue
        hedges, graph = hedges + 1, cdn.latent_projection(drawn)
        assert (
            set(hedge.inner) < set(hedge.outer)
            and set(x) & set(hedge.outer)
            and not set(x) & set(hedge.inner)
        )
        assert set(hedge.roots) <= graph.subgraph(set(graph) - set(x)).ancestors(y)
        assert set(hedge.directed) <= set(graph.directed)
        assert all(one in graph.spouses(other) for one, other in hedge.bidirected)
        for members in (hedge.outer, hedge.inner):
            forest = cdn.ADMG(hedge.outer, hedge.directed, hedge.bidirected).subgraph(members)
            assert nx.is_tree(nx.Graph({name: forest.spouses(name) for name in members}))
            children = [len(forest.children(name)) for name in members]
            assert np.array_equal(children, [name not in hedge.roots for name in members])
    assert hedges > 50


def test_an_effect_that_is_not_identified_has_no_value():
    model = cdn.MixedCDN(cdn.parse_graph("dag { X -> Y; X <-> Y }"))
    with pytest.raises(
        cdn.QueryError, match=r"P\(Y \| do\(X\)\) is not identified. There is a hedge: X and Y"
    ):
        cdn.identify(model, "X", "Y").pdf(model, {"Y": 0}, do={"X": 0})


def test_a_summed_name_of_several_words_is_in_braces():
    found = cdn.identify(cdn.parse_graph('dag { X <- "birth year" -> Y; X -> Y }'), "X", "Y")
    assert str(found) == "P(Y | do(X)) = Σ_{birth year} P(Y | X, birth year) P(birth year)"
