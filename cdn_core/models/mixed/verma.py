"""Verma constraints in numbers: the function of the observed distribution, and the experiment behind it.

On X1 -> X2 -> X3 -> X4 with X2 <-> X4, the sum over x2 of P(x4 | x1, x2, x3) P(x2 | x1) does not depend on
x1, although X1 and X4 are dependent given any of the others. `cdn_core.graphs.nested` finds all such sums.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cdn_core.errors import QueryError
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import fresh_name, in_words, require_known
from cdn_core.graphs.nested import VermaConstraint, verma_constraints
from cdn_core.models.estimand_values import estimand_at
from cdn_core.models.events import EventReader, Points
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.model import Model
from cdn_core.types import Array


def verma_functional(model: Model, names: VermaConstraint | Sequence[str], at: Points) -> Array:
    """A constraint's quantity, from the model's own observed conditionals. Its graph plays no part.

    Parameters
    ----------
    names
        A constraint, or the four variables that play X1, X2, X3 and X4 in the one above.
    at
        The points of the variables in the constraint's claim, which broadcast: above, all but X2.

    Examples
    --------
    >>> from cdn_core.models.mixed.random_model import random_model
    >>> graph = ADMG(directed=[("A", "B"), ("B", "C"), ("C", "D")], bidirected=[("B", "D")])
    >>> model = random_model(graph, levels=2, rng=0)
    >>> (constraint,) = verma_constraints(graph)
    >>> bool(np.ptp(verma_functional(model, constraint, {"A": [0, 1], "C": 0, "D": 1})) < 1e-12)
    True
    """
    if isinstance(names, VermaConstraint):
        constraint = names
    else:
        require_known(names, model.variables, QueryError)
        if len(names) != 4 or len(set(names)) != 4:
            raise QueryError(f"The Verma functional needs four different variables, got {list(names)}.")
        (constraint,) = verma_constraints(ADMG(list(names), pairwise(names), [(names[1], names[3])]))
    event = EventReader.of(model).values(at, "at")
    wanted = constraint.cause, *constraint.given, *constraint.do, constraint.outcome
    if event.keys() != set(wanted):
        raise QueryError(f"The Verma functional needs points for {in_words(wanted)}, and no others.")
    return estimand_at(constraint.estimand, model, event, constraint.arbitrary)


def randomised(model: MixedCDN, name: str) -> MixedCDN:
    """The model in which an experiment sets ``name`` at random: evenly over its levels, or normally.

    The value that it would have taken stays as a latent variable with no children, so no other variable's
    noise changes. Given ``name`` = x, the others are therefore as under do(``name`` = x).

    Examples
    --------
    >>> model = randomised(MixedCDN(ADMG(directed=[("X", "Y")], bidirected=[("X", "Y")])), "X")
    >>> model.graph.directed, model.graph.bidirected
    ((('X', 'Y'),), (('X′', 'Y'),))
    """
    graph, natural = model.graph, fresh_name(name, set(model.variables))
    moved = {name: natural}
    drawn: Marginal
    if levels := model.levels.get(name):
        drawn = ProbabilityTable((), levels, np.full(len(levels), 1 / len(levels)), model.types[name].ordered)
    else:
        typical = model.typical_sample()[name]
        drawn = LinearGaussian(intercept=float(typical.mean()), scale=float(typical.std()) or 1.0)
    split = ADMG(
        [*graph.nodes, natural],
        [(tail, moved.get(head, head)) for tail, head in graph.directed],
        graph.renamed(moved).bidirected,
        [*graph.latent, natural],
        graph.selected,
    )
    marginals = {**model.marginals, natural: model.marginals[name], name: drawn}
    return MixedCDN(split, marginals, [copula.renamed(moved) for copula in model.copulas])
