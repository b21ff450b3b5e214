"""The Verma constraint (slides, appendix): an equality that an ADMG implies and that is no independence.

On X1 -> X2 -> X3 -> X4 with X2 <-> X4, the sum over x2 of P(x4 | x1, x2, x3) P(x2 | x1) does not depend on
x1, although X1 and X4 are dependent given any of the others.
"""

from collections.abc import Sequence

import numpy as np

from cdn_core.errors import QueryError
from cdn_core.factors.roles import Value
from cdn_core.graphs.names import require_known
from cdn_core.models.approximate import Approximate, error_of, exp
from cdn_core.models.events import EventReader, Points, at_level, batch_of, map_points
from cdn_core.models.model import Model
from cdn_core.types import Array

_NODES = 1025
_TAIL = 1e-4


def verma_functional(model: Model, names: Sequence[str], at: Points) -> Array:
    """The sum or integral over x2 of P(x4 | x1, x2, x3) P(x2 | x1), from the model's own conditionals.

    Parameters
    ----------
    names
        The variables that play X1, X2, X3 and X4.
    at
        The points of the first, the third and the fourth, which broadcast.

    Examples
    --------
    >>> from cdn_core.graphs.graph import ADMG
    >>> from cdn_core.models.mixed.random_model import random_model
    >>> graph = ADMG(directed=[("A", "B"), ("B", "C"), ("C", "D")], bidirected=[("B", "D")])
    >>> model = random_model(graph, levels=2, rng=0)
    >>> bool(np.ptp(verma_functional(model, ["A", "B", "C", "D"], {"A": [0, 1], "C": 0, "D": 1})) < 1e-12)
    True
    """
    require_known(names, model.variables, QueryError)
    if len(names) != 4 or len(set(names)) != 4:
        raise QueryError(f"The Verma functional needs four different variables, got {list(names)}.")
    first, second, third, fourth = names
    event = EventReader.of(model).values(at, "at")
    if event.keys() != {first, third, fourth}:
        raise QueryError(
            f"The Verma functional needs points for {first}, {third} and {fourth}, and no others."
        )
    batch_of(event)
    event = map_points(event, lambda x: x[..., None])
    if model.types[second].discrete:
        nodes = np.arange(len(model.levels[second]), dtype=float)
        event[second] = at_level(nodes)
    else:
        low, high = np.asarray(model.quantile(second, [_TAIL, 1 - _TAIL]))
        nodes = np.linspace(2 * low - high, 2 * high - low, _NODES)
        event[second] = Value(nodes)

    def conditional(name: str, *given: str) -> Array:
        return exp(
            model.log_conditional({name: event[name]}, {other: event[other] for other in given}, grid=True)
        )

    outcome, weight = conditional(fourth, first, second, third), conditional(second, first)
    terms = np.asarray(outcome) * np.asarray(weight)
    error = (error_of(outcome) * np.asarray(weight) + np.asarray(outcome) * error_of(weight)).sum(axis=-1)
    total = terms.sum(axis=-1)
    if model.types[second].discrete:
        return Approximate(total, error) if error.any() else total
    step, lost = nodes[1] - nodes[0], np.abs(np.asarray(weight).sum(axis=-1) * (nodes[1] - nodes[0]) - 1)
    error = error + np.abs(total - 2 * terms[..., ::2].sum(axis=-1)) + 1e-12 * total
    return Approximate(step * total, step * error + lost * np.max(np.asarray(outcome), axis=-1))
