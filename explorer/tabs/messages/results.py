"""The cards of the results: the density beside its checks, and the conditional CDFs."""

import math

import htpy as h
from htpy import Node

from cdn_core.models.approximate import rounded_up
from cdn_core.models.working.comparison import MOST_TERMS, MOST_VARIABLES, Comparison
from cdn_core.models.working.cross_checks import Operations
from cdn_core.models.working.walk import Step, Walk
from explorer.shell import typeset
from explorer.shell.typeset import counted
from explorer.tabs.messages.notation import Notation, from_log, name
from explorer.tabs.messages.overview import table
from explorer.tabs.messages.passing import conditional_part

MOST_PARTS = 4
DIGITS = 10
_U = typeset.math(h.i["u"])
_WHAT_IS_COUNTED = "The engine's count skips the leaves' ones and zeros, and what the result does not need."


def density_card(walk: Walk, comparison: Comparison) -> Node:
    """The last product, and the same number by the slow routes."""
    notation, found = Notation(walk), walk.trace
    *parts, total = walk.equations(Step("density"))
    roots = list(found.roots)
    last = f" multiplies its messages and takes the last {notation.change(roots)}"
    if len(roots) == 1:
        how: Node = ["The root ", name(roots[0]), last]
    elif roots:
        how = f"Each root{last}; separate parts multiply"
    else:
        how = "Every variable is eliminated" if found.tables else "There is nothing to differentiate"
    return [
        h.p[how, "; the marginals' shares multiply in." if walk.network.log_shares else "."],
        [notation.equation(part) for part in parts[:MOST_PARTS]],
        len(parts) > MOST_PARTS and h.p(".muted")[f"… and {len(parts) - MOST_PARTS:,} more parts."],
        notation.equation(total),
        _checks(walk, comparison, notation.measure),
        len(roots) == 1 and conditional_part(walk, roots[0]),
        bool(found.tables and not found.conditional_cdfs)
        and h.p(".muted")["The backward pass for the conditional CDFs would take too long at this width."],
    ]


def conditionals_card(walk: Walk) -> Node:
    """Each variable's CDF given all the others."""
    notation = Notation(walk)

    def row(variable: str, log: float) -> list[Node]:
        value = walk.x[variable]
        at = h.bdi[value] if isinstance(value, str) else typeset.number(value, 5)
        if notation.of_ranks:
            rank = [notation.rank(variable), " = ", typeset.number(walk.rank(variable))]
            at = [h.span(".math.whole")[rank], " ", h.span(".muted")["where ", name(variable), " is ", at]]
        label = typeset.math(notation.conditional(variable))
        if math.isnan(log):
            return [label, at, "undefined: the other values are impossible", None]
        return [label, at, from_log(log), h.span(".bar", style=f"--share: {math.exp(log):.3f}")]

    rows = [row(*pair) for pair in walk.trace.log_conditional_cdfs.items()]
    return [
        h.p[
            "One pass back through the same steps gives, for every variable ",
            notation.mixed and "in a copula ",
            "at once, the probability that ",
            [
                "its ",
                _U,
                " is at most its value given the other variables' ",
                _U,
                ". With arrows, that is not",
            ]
            if notation.of_ranks
            else "it is at most its value given all the others.",
            notation.of_ranks and " in general the variable's own conditional CDF.",
            notation.of_ranks
            and not walk.model.levels.keys().isdisjoint(walk.network.roles)
            and [
                " A level is an interval of ",
                _U,
                ": the whole interval is given, and the CDF is at its top.",
            ],
        ],
        table("Conditional CDFs", ["Conditional CDF", "At", "Value", h.span["From 0 to 1"]], rows),
    ]


def _checks(walk: Walk, comparison: Comparison, measure: str) -> Node:
    found, expanded, summed = walk.trace, comparison.brute_force, comparison.sum_product

    def checked(value: float, error: float = 0.0) -> Node:
        # Far in a tail, the differences of brute force cancel and leave little but rounding.
        rough = error > 10.0**-DIGITS * abs(value)
        verdict = "✓ agrees" if comparison.agrees(value, error) else h.b(".fault")["differs"]
        return [
            h.span(".whole")[typeset.number(value, DIGITS), " ", verdict],
            rough and [" to within ", typeset.number(rounded_up(error), 1)],
        ]

    value = [
        h.b(".whole", data_density=True)[from_log(found.log_value, DIGITS)],
        found.log_error > 0 and [" (relative error ", typeset.number(rounded_up(found.log_error), 1), ")"],
    ]
    work = _operations(summed.derivative_sum_product) if summed else counted(found.cost, "multiplication")
    method = "Derivative-sum-product" if found.is_tree else "Elimination"
    rows: list[list[Node]] = (
        [[method, value, work]] if found.tables else [["The marginals", value, "one product"]]
    )
    if summed:
        rows.append(
            ["Sum-product on the latent factor graph", checked(summed.mass), _operations(summed.sum_product)]
        )
    if expanded and found.tables:
        terms = f"{counted(expanded.terms, 'product')} of all the factors"
        rows.append(["Brute force", checked(float(expanded.value), float(expanded.value.error)), terms])
    limit = f"Brute force is left out past {MOST_VARIABLES} variables or {MOST_TERMS:,} terms."
    if comparison.out_of_range:
        limit = "Brute force works without logarithms, and cannot reach a number of this size."
    return [
        table("The result by each method", ["Method", measure.capitalize(), "Work"], rows),
        not expanded and h.p(".muted")[limit],
        found.is_tree and h.p(".muted.small")[_WHAT_IS_COUNTED],
    ]


def _operations(work: Operations) -> str:
    arithmetic = f"{counted(work.multiplications, 'multiplication')}, {counted(work.additions, 'addition')}"
    return f"{arithmetic}, {work.entries:,} table entries"
