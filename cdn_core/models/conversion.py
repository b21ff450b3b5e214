"""Switch a model between the kinds of graph, or marginalise its latent variables, and say what is lost.

A CDN and a mixed CDN on a bidirected graph are both products of copulas. A mixed CDN's marginals are chosen
freely and shared evenly among a variable's d copulas, as F ** (1 / d), while each factor of a CDN brings
its own. So a conversion is exact when the one can express the other's marginals.
"""

from cdn_core.editing.change_report import Conversion
from cdn_core.editing.editor import AnyModel, editor_of
from cdn_core.graphs.kinds import KindKey, graph_kind


def convert(model: AnyModel, kind: KindKey) -> Conversion[AnyModel]:
    """The nearest model of another kind, and what it loses.

    Parameters
    ----------
    model
        A `CDN`, a `MixedCDN` or a `MarkovNetwork`.
    kind
        "cdn", "bidirected", "dag", "admg" or "factor". Where they cannot stay, arrows become bidirected
        edges, and bidirected edges latent parents. A discrete model's factor graph is exact, as is its DAG.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.convert(cdn.CDN([cdn.Gaussian(["X", "Y"], cov=[[1, 0.5], [0.5, 1]])]), "bidirected").losses
    ()
    """
    return editor_of(model).converted(graph_kind(kind))


def marginalised(model: AnyModel) -> Conversion[AnyModel]:
    """The model of the variables that are not marked latent, on the latent projection of its graph.

    Parameters
    ----------
    model
        A `MixedCDN` keeps its joint where its families can hold it, and else is fitted. Others stay exact.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> found = marginalised(cdn.MixedCDN(cdn.parse_graph("dag { U [latent]; U -> X; U -> Y }")))
    >>> found.model.graph.bidirected, found.losses
    ((('X', 'Y'),), ())
    """
    return editor_of(model).marginalised() if model.graph.latent else Conversion(model)
