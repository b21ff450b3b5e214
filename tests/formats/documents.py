"""Documents that between them hold every kind of thing that a file can.

The files in version1/ were saved from these by the first release that had each.
Never change one: add another beside it.
"""

import math

from scipy import stats

import cdn_core as cdn
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.formats.annotations import Annotations, Frame
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.effect_marks import EffectMarks
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.ordinal import VariableType

AWKWARD = (
    "<b>x</b>",
    "$$x$$",
    "=1+1",
    'a"b\\c',
    "größe",
    "血压",
    "it's",
    "end\\",
    '\\"',
    "a -> b",
    "node",
    "1",
)


def _in_a_row(names):
    return {name: (120.0 * i + 0.1, -i / 3) for i, name in enumerate(names)}


def every_family():
    factors = {
        "normal": cdn.Gaussian(["A", "B"], mean=[0.1 + 0.2, 3], cov=[[3, 1.5], [1.5, 1]]),
        "sigmoid": cdn.Sigmoid(["B", "C"], weights=[1.5, 0.15], loc=[1e-300, -2]),
        "gumbel": cdn.Gumbel(["C", "D"], loc=1, scale=2, eta=1 / 3),
        "minimum": cdn.Minimum(["D", "E"], loc=-1, scale=0.5, base=stats.logistic()),
        "frank": cdn.Copula(["E", "F"], "frank", -4, [stats.norm(0, 2), stats.t(2.5)]),
        "clayton": cdn.Copula(["F", "G"], "clayton", 2, [stats.truncnorm(-1, math.inf), stats.expon()]),
        "extreme": cdn.Copula(["G", "A"], "gumbel", 1.5, [stats.gamma(2, loc=1, scale=3), stats.norm()]),
        "matrix": cdn.Copula(["A", "C", "H"], "gaussian", [[1, 0.2, 0.3], [0.2, 1, -0.1], [0.3, -0.1, 1]]),
        "table": cdn.Table(["P", "Q"], [[0.1, 0.2, 0.3], [0.15, 0.05, 0.2]]),
    }
    ordinal = {"H": cdn.Ordinal(["low", "mid", "high"], [-0.5, 1.25]), "P": cdn.Ordinal(["no", "yes"], [0])}
    ordinal["Q"] = cdn.Ordinal(["0", "1", "2"], [-1, 1])
    model = cdn.CDN(factors, variables=["alone"], ordinal=ordinal, latent=["D"])
    conditions = [Condition("B", "value", 0.25), Condition("H", "at_most", "mid"), Condition("P", "at_min")]
    pinned = (Claim("A", "Q"), Claim(["F", "G"], "B", [Condition("A")]), Claim("A", ()))
    view = {"tab": "density", "axes": ["A", None], "zoom": {"scale": 1.5, "fit": True}}
    positions = _in_a_row([*model.variables, *factors])
    return Document("cdn", model, positions, Claim("A", "C", conditions), pinned, view, "Every family")


def every_marginal():
    graph = cdn.ADMG(
        ["X", "Y", "S", "T", "U"],
        [("X", "Y"), ("U", "Y"), ("Y", "S"), ("S", "T")],
        [("X", "Y"), ("Y", "T"), ("T", "X"), ("S", "U"), ("S", "X"), ("U", "T")],
        latent=["U"],
    )
    marginals = {
        "X": LinearGaussian((), 0.5, (), 2),
        "U": Experts((), [-1, 1], [[], []], [1, 0.5], [0, 0.3], [[], []]),
        "Y": Experts(("X", "U"), [-1, 1], [[0.5, 1], [2, -1 / 7]], [1, 0.5], [0, 0.3], [[0, 0], [1, -1]]),
        "S": OrderedProbit(("Y",), ("1", "2", "min"), [0.7], [-0.4, 0.9]),
        "T": ProbabilityTable(("S",), ("no", "yes"), [[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]]),
    }
    copulas = [
        UnitCopula(["X", "Y", "T"], "gaussian", [[1, 0.2, 0.3], [0.2, 1, -0.1], [0.3, -0.1, 1]]),
        UnitCopula(["S", "U"], "frank", 3),
        UnitCopula(["S", "X"], "clayton", 1.5),
        UnitCopula(["U", "T"], "gumbel", 2),
    ]
    claim = Claim("X", "T", [Condition("S", "value", "1")])
    pinned = (
        Claim("X", "T", [Condition("S", "value", 1)]),
        Claim("X", "T", [Condition("S", "value", "min")]),
    )
    return Document("admg", cdn.MixedCDN(graph, marginals, copulas), _in_a_row(graph.nodes), claim, pinned)


def awkward_names():
    graph = cdn.ADMG(AWKWARD, bidirected=[AWKWARD[:2], AWKWARD[2:4]], latent=[AWKWARD[5]])
    marginals = {name: LinearGaussian((), i, (), 1) for i, name in enumerate(AWKWARD)}
    marginals["node"] = ProbabilityTable((), AWKWARD[:4], [0.1, 0.2, 0.3, 0.4])
    copulas = [UnitCopula(AWKWARD[:2], "gaussian", 0.5), UnitCopula(AWKWARD[2:4], "frank", 2)]
    claim = Claim(AWKWARD[:2], AWKWARD[3], [Condition("node", "at_most", "=1+1")])
    model = cdn.MixedCDN(graph, marginals, copulas)
    return Document("bidirected", model, _in_a_row(AWKWARD), claim, title='"""\nraise SystemExit(1)')


def bayesian_network():
    graph = cdn.ADMG(
        ["Sky", "Size", "Wet", "Depth"], [("Sky", "Wet"), ("Size", "Wet"), ("Wet", "Depth")], latent=["Size"]
    )
    wet = [[[0.9, 0.1], [1, 0], [1 / 3, 2 / 3]], [[0.5, 0.5], [0.25, 0.75], [0.2, 0.8]]]
    marginals = {
        "Sky": ProbabilityTable((), ("clear", "<5", "größe"), [0.2, 0.3, 0.5], ordered=False),
        "Size": ProbabilityTable((), ("small", "large"), [0.4, 0.6]),
        "Wet": ProbabilityTable(("Size", "Sky"), ("yes", "no"), wet, ordered=False),
        "Depth": LinearGaussian(("Wet",), 0.5, (-1,), 2),
    }
    claim = Claim("Sky", "Depth", [Condition("Wet", "value", "yes")])
    view = {"showing": {"beliefs": True}}
    return Document("dag", cdn.MixedCDN(graph, marginals), _in_a_row(graph.nodes), claim, (), view, "A DAG")


def intervention():
    graph = cdn.ADMG(["Z", "X", "Y"], [("Z", "X"), ("X", "Y")])
    marginals = {
        "Z": LinearGaussian((), 0, (), 1),
        "X": LinearGaussian(("Z",), 0, (1,), 1),
        "Y": LinearGaussian(("X",), 0, (2,), 1),
    }
    claim, pin = Claim.of("Y", "Z", do={"X": 1.5}), Claim.of("Y", "Z", do="X")
    view = {"density": {"held_variables": {"X": {"relation": "do", "value": -1.0}}}}
    return Document(
        "dag", cdn.MixedCDN(graph, marginals), _in_a_row(graph.nodes), claim, (pin,), view, "Doing"
    )


def marked_graph():
    graph = cdn.ADMG(directed=[("Z", "X"), ("X", "Y"), ("X", "S")], selected="S")
    marginals = {name: LinearGaussian(graph.parents(name), 0, 1, 1) for name in graph}
    claim, effect = Claim.of("Z", "Y", {"S": 0.5}), EffectMarks("X", "Y", "Z")
    return Document("dag", cdn.MixedCDN(graph, marginals), _in_a_row(graph.nodes), claim, effect=effect)


def factor_graph():
    factors = {
        "pair": Potential(["B", "A"], [[3, 0], [1e-300, 1 / 3], [2.5, 1e6]]),
        "ψ1": Potential(["A"], [1, 2]),
        "triple": Potential(["A", "B", "C"], [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]]),
    }
    levels = {
        "A": VariableType(("up", "down"), ordered=False),
        "B": ["low", "mid", "high"],
        "C": ["0", "1"],
        "alone": VariableType(("a", "b", "c"), ordered=False),
    }
    model = MarkovNetwork(factors, levels, latent=["C"])
    claim = Claim("A", "alone", [Condition("B", "at_most", "mid")])
    return Document("factor", model, _in_a_row([*levels, *factors]), claim, (Claim("A", "B"),), {}, "Factors")


def annotated_graph():
    """What a dagitty text says besides its graph."""
    arrow, arc = ("directed", "X", "Y"), ("bidirected", "W", "X")
    annotations = Annotations(
        "mag",
        "study",
        {"bb": "-1,-1,3,1"},
        {"X": {"label": "Dose", "checked": None}},
        {arrow: {"beta": "-.3"}},
        {arrow: (0.125, -0.5), arc: (0.0, 0.25)},
        Frame((120.0, 60.0), (0.0, 30.0), {"X": (1.001, -0.5)}, {"X": (120.0, 0.0)}),
    )
    model = cdn.MixedCDN(cdn.ADMG(["W", "X", "Y"], [("X", "Y")], [("W", "X")], ancestral=True))
    return Document("admg", model, _in_a_row(["W", "X", "Y"]), annotations=annotations)


def transformed_marginals():
    region = cdn.Softmax([], ["east", "north", "west"], [0, 1, 0.5], [[], [], []], ordered=False)
    line, heaped = cdn.LinearGaussian(["a", "b", "c"], 1, [0, 2, 0]), cdn.Support(0, bend=3, low_pad=1)
    visits = cdn.LinearGaussian(["Spend"], 0, [0.5])
    marginals = {
        "Region": region,
        "Spend": cdn.Transformed(line, ["Region"], [region.levels], heaped),
        "Visits": cdn.Transformed(visits, ["Spend"], [heaped], cdn.Support(0, low_pad=1, whole=True)),
    }
    model = cdn.MixedCDN(cdn.parse_graph("Region -> Spend -> Visits"), marginals)
    return Document("dag", model, {"Region": (0, 0), "Spend": (100, 0), "Visits": (200, 0)})


def compared_and_pasted():
    """A held graph and a pasted list, after A was renamed."""
    view = {
        "showing": {"tab": "independence", "twin": "compare"},
        "independence": {"view": "pasted"},
        "held": {"text": "dag { Age <-> B <-> C }", "key": 7},
        "pasted": {"text": "1. A ⊥ C", "names": ["A", "B", "C"], "named_variables": ["Age", "B", "C"]},
    }
    model = cdn.MixedCDN(cdn.parse_graph("Age -> B <- C"))
    return Document("dag", model, _in_a_row(model.variables), view=view)


DOCUMENTS = {
    make.__name__: make
    for make in (
        every_family,
        every_marginal,
        awkward_names,
        bayesian_network,
        intervention,
        marked_graph,
        annotated_graph,
        compared_and_pasted,
        factor_graph,
        transformed_marginals,
    )
}
