"""A conversion without losses keeps the distribution, and one with losses names them."""

import numpy as np
import pytest
from scipy import stats

from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.factors.copula import Copula
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.admg import ADMG
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.cdn import CDN
from cdn_core.models.conversion import convert, marginalised
from cdn_core.models.mixed.model import MixedCDN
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
        convert(model, "dag")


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
    assert bool(conversion.losses) == (distance > 1e-10)
    assert distance < 0.3
