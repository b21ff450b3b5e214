"""The cards of the steps that do the work: a message along an edge, or a cluster on a graph with loops."""

import htpy as h
from htpy import Node

from cdn_core.models.working.messages import Message
from cdn_core.models.working.walk import Step, Walk
from explorer.shell import typeset
from explorer.shell.typeset import counted
from explorer.tabs.messages.notation import Notation, from_log, listed, name

_MU, _LAMBDA = typeset.math(h.i["μ"]), typeset.math(h.i["λ"])
_MU_BELOW = typeset.math(typeset.symbol("μ", above="−"))


def message_card(walk: Walk, step: Step) -> Node:
    """A message's meaning and equations. On the way back it may complete a conditional CDF."""
    message, notation = walk.message(step), Notation(walk)
    completes = step.kind == "backward" and not message.from_variable
    ordinal = any(v in walk.model.levels for v in (message.variable, *message.inputs))
    return [
        h.p[_meaning(walk, message)],
        [notation.equation(equation) for equation in walk.equations(step)],
        completes and conditional_part(walk, message.target),
        ordinal and _differences(message),
    ]


def conditional_part(walk: Walk, variable: str) -> Node:
    """The conditional CDF of a variable that has heard from all its factors."""
    notation = Notation(walk)
    if equation := walk.conditional(variable):
        whose = ["the conditional CDF of ", typeset.math(notation.rank(variable))]
        gives = whose if notation.of_ranks else "its conditional CDF"
        return [
            h.p[name(variable), " has now heard from all its factors, which gives ", gives, "."],
            notation.equation(equation),
        ]
    return h.p[name(variable), " has no conditional CDF here, since the other values are impossible."]


def cluster_card(walk: Walk, step: Step) -> Node:
    """What a cluster multiplies and eliminates, its cost, and the entries of the table that it leaves."""
    cluster, notation = walk.trace.clusters[step.index], Notation(walk)
    equations, entries = walk.equations(step), 2 ** len(cluster.scope)
    operands = typeset.joined((notation.function(each) for each in walk.operands(cluster)), " ")
    ordinal = any(v in walk.model.levels for v in cluster.variables)
    leaves: Node = "one number"
    if cluster.scope:
        each = "each of " if len(cluster.scope) > 1 else ""
        choice = f"with and without the {notation.change(cluster.scope)} by {each}"
        leaves = [f"{entries:,} numbers, {choice}", listed(cluster.scope)]
    return [
        h.p[
            ["No other table holds ", listed(cluster.eliminated), ", so this cluster can eliminate "],
            "it" if len(cluster.eliminated) == 1 else "them",
            [f" now, in {counted(cluster.cost, 'multiplication')}. That leaves ", leaves, "."],
        ],
        h.p(".math.definition")[
            [notation.function(walk.table(step.index)), " = "],
            [notation.operator(cluster.eliminated), "[", operands, "]"],
        ],
        [notation.equation(equation) for equation in equations],
        len(equations) < entries
        and h.p(".muted")[
            "Only the first and the last are written out." if equations else "They are too many to list."
        ],
        ordinal and _differences(None),
    ]


def _meaning(walk: Walk, message: Message) -> Node:
    source, variable = name(message.source), name(message.variable)
    notation = Notation(walk)
    change = notation.change([message.variable])
    if message.from_variable:
        if not message.inputs:
            return [source, f" has no other factor, so it sends the constant 1, whose {change} is 0."]
        if len(message.inputs) == 1:
            return [source, " has only one other factor, so it passes that message on unchanged."]
        return [
            source,
            " multiplies what ",
            listed(message.inputs),
            " sent; ",
            _LAMBDA,
            " is the product rule.",
        ]
    lam = [_LAMBDA, f" is its {change} by ", variable, "."]
    if not (behind := walk.behind(message)):
        return [source, " has no other variable to take care of, so ", _MU, " is the factor itself; ", lam]
    measure = "probability" if all(v in walk.model.levels for v in behind) else "density"
    scale = [", all on the scale ", typeset.math(h.i["t"])] if notation.mixed else None
    return [
        ["Under the factors on this side of the edge alone, ", _MU, f" is the {measure} of ", listed(behind)],
        [" at the point, jointly with ", variable, " at most its value", scale, "; ", lam],
    ]


def _differences(message: Message | None) -> Node:
    below = message.log_mu_below if message else None
    return h.p(".muted")[
        "Δ is a finite difference, and a raised minus marks the level below.",
        below is not None
        and [
            " Here ",
            _LAMBDA,
            " = ",
            _MU,
            " − ",
            _MU_BELOW,
            ", with ",
            _MU_BELOW,
            " = ",
            from_log(below),
            ".",
        ],
    ]
