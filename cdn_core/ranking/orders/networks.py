"""An order graph as a CDN over preference variables (thesis, sections 5.3.1 and 5.3.2).

The preference a > b is the event that its variable is at most the margin ``score(a) - score(b)``, so the
probability of the whole ordering is the CDN's CDF at the margins (eq. 5.17). The three models differ only
in which preferences share a sigmoid. Plackett-Luce is also a distribution over complete orderings, and for
some partial ones its CDN's product is not their probability; see `plackett_luce`.
"""

from collections.abc import Mapping
from itertools import combinations, groupby
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import ModelError, QueryError
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.graphs.names import fresh_name, in_words, require_known
from cdn_core.models.cdn import CDN
from cdn_core.ranking.checks import numbers, require_choice
from cdn_core.ranking.orders.graph import OrderGraph
from cdn_core.ranking.orders.plackett_luce import plackett_luce_probability
from cdn_core.types import Array

ORDER_MODELS = {
    "bradley-terry": "Bradley-Terry",
    "plackett-luce": "Plackett-Luce",
    "all-pairs": "All pairs (connected)",
}
MAX_PREFERENCES = 5_000
MAX_FUNCTIONS = 5_000


def preference_cdn(order: OrderGraph, model: str = "bradley-terry") -> CDN:
    """The CDN with a variable ``a≻b`` for each preference that ``order`` implies.

    Parameters
    ----------
    model
        ``"bradley-terry"`` has a function for each preference (eq. 5.21), ``"plackett-luce"`` one for each
        item over its preferences (eq. 5.22), and ``"all-pairs"`` one for every two preferences (eq. 5.29).

    Examples
    --------
    >>> preference_cdn(OrderGraph([("a", "b"), ("b", "c")]), "plackett-luce").graph.scopes
    (('a≻b', 'a≻c'), ('b≻c',))
    """
    require_choice("model", model, ORDER_MODELS)
    variables = preference_variables(order)
    scopes: list[tuple[str, ...]] = [(name,) for name in variables]
    if model == "plackett-luce":
        scopes = [tuple(names) for _, names in groupby(variables, key=lambda name: variables[name][0])]
    elif model == "all-pairs" and len(variables) > 1:
        if (count := comb(len(variables), 2)) > MAX_FUNCTIONS:
            raise ModelError(
                f"The {len(variables)} preferences would need {count:,} functions; the limit is "
                f"{MAX_FUNCTIONS:,}. Use fewer items, or another model."
            )
        scopes = list(combinations(variables, 2))
    return CDN([Sigmoid(scope, weights=np.ones(len(scope))) for scope in scopes], variables=tuple(variables))


def preference_margins(order: OrderGraph, scores: Mapping[str, float]) -> dict[str, float]:
    """The point at which the preference CDN's CDF is the ordering's probability."""
    _require_scores(order, scores)
    return {
        name: scores[winner] - scores[loser] for name, (winner, loser) in preference_variables(order).items()
    }


def order_probability(order: OrderGraph, scores: Mapping[str, float], model: str = "bradley-terry") -> float:
    """The probability that all the preferences hold, given each item's score.

    Under Plackett-Luce it is the sum over the complete orderings that agree with ``order``. Under the other
    two models it is the CDN's CDF at the margins.

    >>> order = OrderGraph([("a", "c"), ("b", "c")])
    >>> round(order_probability(order, dict(a=0, b=0, c=0), "plackett-luce"), 4)
    0.3333
    """
    _require_scores(order, scores)
    return float(_probability(order, scores, model))


def probability_profile(
    order: OrderGraph, scores: Mapping[str, float], item: str, values: ArrayLike, model: str = "bradley-terry"
) -> Array:
    """`order_probability` for each of these ``values`` of one item's score, the other scores held fixed.

    >>> probability_profile(OrderGraph([("a", "b")]), dict(a=5, b=0), "a", [0, 1]).round(3).tolist()
    [0.5, 0.731]
    """
    require_known([item], order.dag.index, QueryError)
    grid = numbers("values", values, 1)
    _require_scores(order, {**scores, item: 0.0})
    return _probability(order, {**scores, item: grid}, model) * np.ones_like(grid)


def preference_variables(order: OrderGraph) -> dict[str, tuple[str, str]]:
    """The preferred item and the other one, by the name of their variable."""
    if len(order.preferences) > MAX_PREFERENCES:
        raise ModelError(
            f"The ordering implies {len(order.preferences):,} preferences; the limit is {MAX_PREFERENCES:,}."
        )
    taken: set[str] = set()
    return {fresh_name(f"{winner}≻{loser}", taken): (winner, loser) for winner, loser in order.preferences}


def _require_scores(order: OrderGraph, scores: Mapping[str, float]) -> None:
    if missing := [item for item in order.items if not np.isfinite(scores.get(item, np.nan))]:
        raise QueryError(f"Every item needs a finite score; there is none for {in_words(missing)}.")


def _probability(order: OrderGraph, scores: Mapping[str, float | Array], model: str) -> Array:
    if model == "plackett-luce":
        return plackett_luce_probability(order, scores)
    network, variables = preference_cdn(order, model), preference_variables(order)
    margins = {name: scores[winner] - scores[loser] for name, (winner, loser) in variables.items()}
    return np.asarray(network.cdf(margins) if margins else 1.0)
