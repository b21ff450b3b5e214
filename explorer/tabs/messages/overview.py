"""The first card: what is about to be computed, and how."""

import htpy as h
from htpy import Node

from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.models.mixed.districts import degrees
from cdn_core.models.working.equations import Quantity
from cdn_core.models.working.walk import Walk
from explorer.shell import typeset
from explorer.shell.typeset import counted
from explorer.tabs.messages.notation import Notation, from_log, listed, name

MOST_FACTORS = 8
MOST_ROWS = 40

_TWO_NUMBERS = h.p[
    ["Each message is two numbers: ", typeset.math(h.i["μ"]), ", a function's value at the point, and "],
    [typeset.math(h.i["λ"]), ", its derivative (∂) or, for an ordinal variable, its finite difference (Δ)."],
]


def overview_card(walk: Walk) -> Node:
    """The goal as a formula, the plan, and for a mixed model what its marginals contribute."""
    notation, found = Notation(walk), walk.trace
    if not found.tables:
        plan: Node = h.p[
            "No bidirected edge means no copula, and so no messages: only the marginals multiply."
        ]
    elif found.is_tree:
        plan = _tree_plan(walk)
    else:
        plan = _elimination_plan(walk)
    return [_goal(walk, notation), plan, notation.mixed and _marginals(walk), found.is_tree and _TWO_NUMBERS]


def table(label: str, headings: list[Node], rows: list[list[Node]], more: int = 0) -> Node:
    """A table whose rows are named by their first cell. ``more`` rows are left out."""
    return [
        h.table(aria_label=label)[
            h.thead[h.tr[[h.th(scope="col")[heading] for heading in headings]]],
            h.tbody[[h.tr[h.th(scope="row")[first], [h.td[cell] for cell in rest]] for first, *rest in rows]],
        ],
        more > 0 and h.p(".muted")[f"… and {more:,} more."],
    ]


def _goal(walk: Walk, notation: Notation) -> Node:
    factors, variables = list(walk.trace.tables), list(walk.network.roles)
    product = [notation.function(Quantity("factor", (each,), 0.0)) for each in factors[:MOST_FACTORS]]
    if len(variables) <= MOST_FACTORS:
        operator = notation.operator(variables)
    else:
        operator = ["Δ" if notation.measure == "probability" else "∂", h.sub["all"]]
    return h.p(".math.definition")[
        [notation.quantity(Quantity("density", (), 0.0)), " = "],
        bool(walk.network.log_shares) and ["(∏", h.sub[h.i["v"]], " ", typeset.symbol("r", h.i["v"]), ") "],
        bool(factors)
        and [operator, "[", typeset.joined(product, " "), " …" * (len(factors) > MOST_FACTORS), "]"],
    ]


def _tree_plan(walk: Walk) -> Node:
    roots, count = list(walk.trace.roots), len(walk.trace.forward)
    where = ["the root ", name(roots[0])]
    if len(roots) > 1:
        where = [f"the roots of its {len(roots)} separate parts, ", listed(roots)]
    return h.p[
        "The factors form no loop, so derivative-sum-product can do this one edge at a time. ",
        [f"It sends {counted(count, 'message')} from the leaves to ", where],
        ". The same edges, taken backwards, give the conditional CDFs.",
    ]


def _elimination_plan(walk: Walk) -> Node:
    found = walk.trace
    reason = "The factors form a loop" if walk.has_loops else "A factor is too large for single messages"
    rows: list[list[Node]] = [
        [
            str(i),
            listed(each.eliminated),
            listed(each.variables),
            f"{2 ** len(each.scope):,}",
            f"{each.cost:,}",
        ]
        for i, each in enumerate(found.clusters[:MOST_ROWS], 1)
    ]
    headings: list[Node] = ["Step", "Eliminates", "Cluster", "Numbers left", "Multiplications"]
    return [
        h.p[
            [
                reason,
                ", so the variables are eliminated in clusters, in the order ",
                listed(found.order),
                ". ",
            ],
            f"That is still exact. It takes {counted(found.cost, 'multiplication')}, a cost that grows ",
            f"exponentially only with the width, here {found.width}.",
        ],
        table("Clusters", headings, rows, len(found.clusters) - MOST_ROWS),
    ]


def _marginals(walk: Walk) -> Node:
    network = walk.network
    counts = degrees(copula.variables for copula in network.factors.values())
    t, u, d, r = (typeset.math(h.i[letter]) for letter in "tudr")

    def row(variable: str) -> list[Node]:
        ends = (
            [typeset.number(float(end)) for end in network.roles[variable].arrays] if counts[variable] else []
        )
        scale = ["(", typeset.joined(ends), "]"] if len(ends) > 1 else ends or "–"
        return [name(variable), str(counts[variable]), scale, from_log(network.log_shares.get(variable, 0.0))]

    graph = walk.model.graph
    confounded = any(confounded_ancestors(graph, variable) for variable in walk.x)
    given = " with its parents set to their values" if confounded else " given its parents"
    given = given if graph.directed else ""
    copula, power = typeset.math(h.i["C"]), typeset.symbol("e", above=h.i["t"])
    return [
        h.p[
            ["Messages pass only among the copulas. A variable with ", d, " of them enters each as "],
            [typeset.math(power, " = ", typeset.symbol("u", above=["1/", h.i["d"]])), ", where ", u],
            [f" is its CDF{given}. Here each ", copula, " is written as a function of ", t, ", and ∂ is by "],
            [
                t,
                ". The marginal enters at the end as ",
                r,
                f", the variable's density or probability{given}. ",
            ],
            ["In a copula, a density is multiplied by ", typeset.math("1/(", u, " ", d, ")"), ", and a "],
            ["level is an interval of ", t, " instead, with ", typeset.math(r, " = 1"), "."],
        ]
        if counts
        else h.p["Each ", r, f" is a variable's density or probability{given}."],
        table(
            "Marginals",
            ["Variable", ["Copulas ", d], t, r],
            [row(variable) for variable in list(walk.x)[:MOST_ROWS]],
            len(walk.x) - MOST_ROWS,
        ),
    ]
