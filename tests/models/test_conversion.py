"""A conversion without losses keeps the distribution, and one with losses names them."""

import re

import numpy as np
import pytest
from scipy import stats

from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.factors.copula import Copula
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.formats.graph_text import parse_graph
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.cdn import CDN
from cdn_core.models.conversion import convert, marginalised
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.ordinal import Ordinal
from tests.oracles.mixed import FOUR_CYCLE, VERMA, joint_table, random_admg


def same(model, original):
    points = model.sample(30, 0)
    return np.allclose(model.logpdf(points), original.logpdf(points), rtol=1e-8, atol=1e-8)


def hiding(graph, latent):
    return ADMG(graph.nodes, graph.directed, graph.bidirected, latent)


@pytest.mark.parametrize(
    "model",
    [
        CDN(),
        CDN(
            [Gaussian(["X", "Y", "Z"], [0, 3, 1], [[3, 1, 0], [1, 1, 0.2], [0, 0.2, 2]])], ["W"], latent=["Z"]
        ),
        CDN([Copula(["X", "Y"], "clayton", 2, [stats.norm(1, 2), stats.norm()]), Gaussian(["Z"], 4, [[9]])]),
        CDN([Table(["A", "B"], [[0.4, 0.2], [0.1, 0.3]])]),
        CDN([Sigmoid(["A", "B"]), Gumbel(["C", "D"], eta=0.4)], ordinal=dict.fromkeys("ABCD", Ordinal(3))),
        random_model(FOUR_CYCLE, ["low", "mid", "high"], 0),
        random_model(ADMG(["W"], bidirected=[("X", "A"), ("A", "Y")]), {"A": 2}, 0),
    ],
)
def test_lossless_both_ways(model):
    kinds = ("bidirected", "cdn") if isinstance(model, CDN) else ("cdn", "admg")
    there = convert(model, kinds[0])
    back = convert(there.model, kinds[1])
    assert there.losses == back.losses == ()
    assert back.model.graph.latent == model.graph.latent
    assert same(there.model, model)
    assert same(back.model, model)


@pytest.mark.parametrize("key", FAMILIES)
def test_every_family_keeps_its_graph_spread_and_direction_and_owns_up(key):
    model = CDN([default_factor(key, ["X", "Y"]), default_factor(key, ["Y", "Z", "W"])])
    conversion = convert(model, "admg")
    assert conversion.model.graph.bidirected == model.graph.bidirected
    assert all(loss.startswith("The distribution changes") for loss in conversion.losses)
    assert "Y" in " ".join(conversion.losses)
    assert conversion.model.quantile("Y", 0.5) == pytest.approx(model.quantile("Y", 0.5), abs=1e-6)
    assert conversion.model.sample(2000, 0).corr().loc["X", "Y"] > 0.1


def test_arrows_become_bidirected_edges_and_that_is_said():
    model = random_model(VERMA, {"C": 3}, 0)
    assert convert(model, "admg").model is model
    for kind in ("bidirected", "cdn"):
        conversion = convert(model, kind)
        assert (conversion.model.graph.directed, len(conversion.model.graph.bidirected)) == ((), 4)
        assert "A → B" in conversion.losses[0]
        old, new = model.sample(4000, 0), conversion.model.sample(4000, 0)
        np.testing.assert_allclose(new.std(), old.std(), rtol=0.1)
        assert all(old.corr().loc[edge] * new.corr().loc[edge] > 0 for edge in VERMA.directed)
    with pytest.raises(ModelError, match="admg"):
        convert(model, "tree")


@pytest.mark.parametrize("key", [key for key in FAMILIES if key != "minimum"])
def test_marginalising_a_cdn_is_exact(key):
    factors = [default_factor(key, scope) for scope in (["X", "U", "Y"], ["U", "Y"], ["U"], ["Y", "Z"])]
    conversion = marginalised(model := CDN(factors, latent=["U"]))
    assert (conversion.model.variables, conversion.losses) == (("X", "Y", "Z"), ())
    assert same(conversion.model, model)


@pytest.mark.parametrize("levels", [None, 3])
def test_marginalising_a_bidirected_graph_is_exact(levels):
    conversion = marginalised(model := random_model(hiding(FOUR_CYCLE, ["A"]), levels, 0))
    assert conversion.losses == ()
    assert same(conversion.model, model)


def test_marginalising_gaussian_confounders_and_mediators_is_exact():
    arrows = [("Z", "M"), ("M", "X"), ("X", "Y"), ("U", "X"), ("U", "Y"), ("U", "W"), ("Y", "T")]
    graph = ADMG(directed=arrows, bidirected=[("U", "M"), ("Z", "T")], latent=["U", "M"])
    model = MixedCDN(graph, random_model(graph, rng=0).marginals, [UnitCopula(["U", "M"], "gaussian", 0.4)])
    conversion = marginalised(model)
    assert conversion.losses == ()
    assert same(conversion.model, model)


@pytest.mark.parametrize("seed", range(20))
def test_marginalising_is_exact_or_says_that_it_is_not(seed):
    graph = hiding(random_admg(5, np.random.default_rng(seed), arcs=0.2), ["V4"])
    model = random_model(graph, 3, seed)
    conversion = marginalised(model)
    assert conversion.model.graph == latent_projection(graph)
    distance = np.abs(joint_table(conversion.model) - joint_table(model).sum(axis=4)).sum() / 2
    assert any("distribution changes" in loss for loss in conversion.losses) == (distance > 1e-10)
    assert distance < 0.2


def kidney_stones():
    """Simpson's paradox: A cures more of each size, and B more in all."""
    cured = np.array([[81 / 87, 234 / 270], [192 / 263, 55 / 80]])
    marginals = {
        "Size": ProbabilityTable([], ["small", "large"], [357 / 700, 343 / 700]),
        "Treat": ProbabilityTable(["Size"], ["A", "B"], [[87 / 357, 270 / 357], [263 / 343, 80 / 343]]),
        "Cure": ProbabilityTable(["Size", "Treat"], ["no", "yes"], np.stack([1 - cured, cured], axis=-1)),
    }
    arrows = [("Size", "Treat"), ("Treat", "Cure"), ("Size", "Cure")]
    return MixedCDN(ADMG(directed=arrows, latent=["Size"]), marginals)


def test_hiding_the_stones_size_keeps_the_cure_rates_and_the_paradox():
    conversion = marginalised(kidney_stones())
    rates = conversion.model.pdf({"Cure": "yes"}, given={"Treat": ["A", "B"]})
    assert conversion.losses == ()
    assert rates == pytest.approx([273 / 350, 289 / 350], abs=1e-9)
    effect = conversion.model.marginals["Cure"].probabilities[:, 1]
    assert effect[0] > effect[1]
    assert effect == pytest.approx([0.8325, 0.7789], abs=0.05)  # the rates adjusted for size


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("X -> U -> Y; X -> Y", 4),
        ("U -> X -> Y; U -> Y", 5),
        ("U -> X; U -> Y", 2),
        ("Z -> X -> Y; Z -> Y; U -> X; U -> Y; Z -> U", 3),
        ("U -> X; Z -> X", {"U": 3}),
        ("U -> X -> Y; U -> Y; U -> W", {"X": 3, "Y": 2}),
    ],
)
def test_marginalising_is_exact_where_the_projection_holds_the_joint(text, levels):
    model = random_model(hiding(parse_graph(text), ["U"]), levels, 0)
    conversion = marginalised(model)
    points = conversion.model.sample(10, 0)
    assert not any("distribution" in loss for loss in conversion.losses)
    np.testing.assert_allclose(conversion.model.logpdf(points), model.logpdf(points), atol=1e-6)


def test_an_inexact_table_gives_its_largest_change():
    model = random_model(hiding(parse_graph("A <- U -> B"), ["U"]), 3, 0)
    conversion = marginalised(model)
    old, new = joint_table(model).sum(axis=model.graph.index["U"]), joint_table(conversion.model)
    a, b = np.unravel_index(np.abs(new - old).argmax(), old.shape)
    cell, was, now = re.search(r"P\((.*)\), from ([\d.]+) to ([\d.]+)\.$", conversion.losses[0]).groups()
    assert cell == f"A = {a}, B = {b}"
    assert (float(was), float(now)) == pytest.approx((old[a, b], new[a, b]), abs=5e-4)


def test_a_simulated_change_is_within_its_error():
    model = MixedCDN(parse_graph("A -> C <- B"))
    found = MixedEditor(model).with_arrows_reversed([("A", "C")])
    turned, (change, *independences) = found.model, found.losses
    event, was, now, error = re.search(r"P\((.*)\), from (.*) to (.*) \(.* (.*)\)", change).groups()
    bounds = {name: float(x) for name, x in re.findall(r"(\w) ≤ ([-\d.]+)", event)}
    assert model.cdf(bounds) == pytest.approx(float(was), abs=float(error))
    assert turned.cdf(bounds) == pytest.approx(float(now), abs=float(error))
    assert "no longer implies A _||_ B." in independences[0]
    assert "now implies A _||_ B | C." in independences[1]


def test_a_gained_min_independence_is_said():
    model = random_model(hiding(parse_graph("A <- U -> B <- W -> C"), ["U", "W"]), 2, 0)
    assert any("now implies A _||_ C | B = min" in loss for loss in marginalised(model).losses)


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize(
    ("text", "arrows"),
    [("W <-> Z -> A -> B -> D; Z -> B", [("A", "B")]), ("A -> B -> C", [("A", "B"), ("B", "C")])],
)
def test_covered_arrows_are_reversed_by_bayes_rule(text, arrows, levels):
    model = random_model(parse_graph(text), levels, 0)
    found = MixedEditor(model).with_arrows_reversed(arrows)
    turned, losses = found.model, list(found.losses)
    assert losses == []
    assert ("B", "A") in turned.graph.directed
    assert same(turned, model)
