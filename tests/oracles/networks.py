"""Small CDNs that between them have every feature, with a point of each."""

import networkx as nx
import numpy as np
from scipy import stats

from cdn_core.factors.copula import Copula
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.models.cdn import CDN
from cdn_core.models.ordinal import Ordinal


def normal(a, b, r=0.6):
    return Gaussian([a, b], cov=[[1, r], [r, 1]])


def table(names, seed):
    shape = (3,) * len(names)
    return Table(list(names), np.random.default_rng(seed).dirichlet(np.ones(3 ** len(names))).reshape(shape))


def on_edges(graph, r=0.5):
    graph = nx.convert_node_labels_to_integers(graph)
    return CDN([normal(f"X{a}", f"X{b}", r) for a, b in graph.edges])


FRANK = Copula(["C", "D"], family="frank", theta=4, marginals=[stats.norm(), stats.t(3)])
GRADES = Ordinal(["low", "mid", "high"], [0.1, 1.2])
VALUES = {"A": 0.4, "B": 0.9, "C": 1.3, "D": 0.2}

CASES = {
    "tree": (CDN([normal("A", "B"), Sigmoid(["D", "B", "C"]), Gumbel(["B"], eta=0.5)]), VALUES),
    "loop": (CDN([normal("A", "B", -0.7), Sigmoid(["B", "C"]), FRANK, Gumbel(["D", "A"], eta=0.4)]), VALUES),
    "twice on a pair": (CDN([normal("A", "B"), normal("B", "A", -0.8)], variables=["C", "D"]), VALUES),
    "forest": (CDN([normal("A", "B"), FRANK]), VALUES),
    "ordinal tree": (CDN([table("AB", 1), table("CBD", 2), table("B", 3)]), {"A": 0, "B": 1, "C": 2, "D": 1}),
    "ordinal loop": (
        CDN([table("AB", 1), table("BC", 2), table("CD", 3), normal("D", "A")]),
        {"A": 1, "B": 2, "C": 1, "D": 1},
    ),
    "hybrid": (
        CDN([normal("A", "B"), table("BC", 4), Sigmoid(["C", "D"])], ordinal={"B": GRADES}),
        {"A": 0.4, "B": "mid", "C": 2, "D": 0.2},
    ),
}
