"""Identified effects, with the numbers that their estimands give in a model of the observed variables."""

from cdn_core.errors import QueryError
from cdn_core.graphs.adjustment import causal_query
from cdn_core.graphs.graph import Graph, HasGraph
from cdn_core.graphs.identification import Identification
from cdn_core.graphs.names import Names, in_words, type_in_words
from cdn_core.models.estimand_values import estimand_at
from cdn_core.models.events import EventReader, Points
from cdn_core.models.model import Model
from cdn_core.types import Array


class Effect(Identification):
    """An `Identification` whose estimand can be evaluated."""

    def pdf(self, observed_model: Model, y: Points, do: Points) -> Array:
        """The density or mass of the outcomes under an intervention, from observed conditionals alone.

        Sums over discrete variables are exact. An answer that needs an integral is `Approximate`.

        Parameters
        ----------
        observed_model
            Any model that has the estimand's variables. Its own graph plays no part.
        y, do
            Numbers or levels for each outcome, and for each exposure. All arrays broadcast.

        Raises
        ------
        QueryError
            If the effect is not identified, or needs a conditional whose condition has probability zero.
        """
        estimand = self.estimand
        if not isinstance(observed_model, Model):
            raise QueryError(f"An estimand is evaluated on a model, got {type_in_words(observed_model)}.")
        reader, event = EventReader.of(observed_model), {}
        for points, argument, names in ((y, "the outcomes", self.query.y), (do, "do", self.query.x)):
            roles = reader.values(points, argument)
            if set(roles) != set(names):
                got = in_words(list(roles)) or "nothing"
                raise QueryError(f"For {argument}, give values of {in_words(names)}; got {got}.")
            event.update(roles)
        return estimand_at(estimand, observed_model, event, self.arbitrary)


def identify(graph_or_model: Graph | HasGraph, x: Names, y: Names) -> Effect:
    r"""Decide whether P(y | do(x)) can be found from the observed variables' distribution, and how.

    The answer is true if it can, and prints as its estimand or else its hedge. It has ``latex``,
    ``estimand``, ``hedge``, and ``pdf`` to evaluate the estimand.

    Parameters
    ----------
    graph_or_model
        A DAG or an ADMG, or a model on one.
    x, y
        The exposures and the outcomes; a bare string is one name.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> graph = cdn.parse_graph("dag { X -> M -> Y; X <-> Y }")
    >>> print(found := cdn.identify(graph, "X", "Y"))
    P(Y | do(X)) = Σ_M P(M | X) Σ_X′ P(Y | X′, M) P(X′)
    >>> model = cdn.random_model(graph, levels=2, rng=0)
    >>> bool(abs(found.pdf(model, {"Y": 1}, do={"X": 0}) - model.pdf({"Y": 1}, do={"X": 0})) < 1e-12)
    True
    >>> cdn.identify(cdn.parse_graph("dag { X -> Y; X <-> Y }"), "X", "Y").hedge.outer
    ('X', 'Y')
    """
    return Effect.of(causal_query(graph_or_model, x, y))
