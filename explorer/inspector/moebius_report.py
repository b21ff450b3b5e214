"""A binary model's Möbius parameters, the PMF that they give, and the constraints that a CDN adds."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice

import htpy as h
import numpy as np
from htpy import Node

from cdn_core.errors import ModelError, QueryError
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.moebius import Comparison, Constraint, Moebius, Subset, compare_with_moebius
from explorer.inspector.fields import note
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.views.terms import Indexed

MAX_VARIABLES = 10
"""Each typed number inverts 2 ** variables values, and that has to feel immediate."""
_MAX_ROWS = 128

_Typed = dict[Subset, float]
_Levels = Mapping[str, Sequence[str]]


def figures(model: CDN | MixedCDN) -> Comparison:
    """From a model to its q."""
    if len(model.variables) > MAX_VARIABLES:
        raise QueryError(
            f"{len(model.variables)} binary variables have 2^{len(model.variables)} outcomes, so this "
            f"parameterisation does not scale. The page shows it for up to {MAX_VARIABLES} variables."
        )
    return compare_with_moebius(model)


def report(
    form: Form, comparison: Comparison, levels: _Levels, typed: _Typed, retype: Callable[[_Typed], None]
) -> Node:
    """Three columns: the q, which can be typed over; the PMF from those q; and the CDN's constraints."""
    q = {**comparison.moebius.q, **typed}
    try:
        moebius = Moebius(comparison.moebius.graph, q) if typed else comparison.moebius
        results = [_pmf(moebius, levels), _constraints(comparison.constraints, moebius)]
    except ModelError as error:
        results = [h.p(".fault", role="alert")[str(error)]]
    reset = form.button("reset-q", "Back to your model's values", partial(retype, {}), class_="link")
    return [
        h.p[
            typeset.math(typeset.symbol("q", [h.i["A"]])),
            " is the probability that every variable of the set ",
            typeset.math(h.i["A"]),
            " is at its lower level. The values for the connected sets fix the whole distribution.",
        ],
        _counts(comparison),
        h.div(".columns", data_row="columns")[
            _parameters(form, Indexed(list(levels)), q, typed, retype), results
        ],
        note(
            "Type over a value to see what follows from it. Your model stays as it is. ",
            bool(typed) and reset,
        ),
    ]


def _q(of: Indexed, subset: Subset, power: int = 1) -> Node:
    return [of("q", subset, power > 1 and str(power)), " "]


def _counts(comparison: Comparison) -> Node:
    counts = {
        "the complete Möbius model": comparison.moebius_count,
        "the richest CDN on these factors": comparison.cdn_count,
        "your model as it is written": comparison.model_count,
    }
    listed = typeset.joined([h.b[str(count)], f" in {whose}"] for whose, count in counts.items())
    return h.p(data_counts=True)["Parameters: ", listed, "."]


def _parameters(form: Form, of: Indexed, q: _Typed, typed: _Typed, retype: Callable[[_Typed], None]) -> Node:
    def row(index: int, subset: Subset) -> Node:
        def enter(value: float) -> None:
            retype({**typed, subset: value})

        label, entered = f"q of {', '.join(subset)}", subset in typed
        field = form.number(f"q:{index}", None, q[subset], enter, aria_label=label, data_entered=entered)
        return h.tr[h.th(scope="row")[typeset.math(_q(of, subset))], h.td[field]]

    rows = [row(index, subset) for index, subset in enumerate(islice(q, _MAX_ROWS))]
    return _column("From the model to q", h.table[h.tbody[rows]], len(q), "q")


def _pmf(moebius: Moebius, levels: _Levels) -> Node:
    nodes, pmf = moebius.graph.nodes, moebius.pmf()
    head = h.tr[
        [h.th(scope="col")[typeset.math(typeset.name(name))] for name in nodes],
        h.th(".number", scope="col")[typeset.math(h.i["P"])],
    ]
    rows = [
        h.tr[
            [h.td[levels[name][k]] for name, k in zip(nodes, outcome, strict=True)],
            h.td(".number")[f"{mass:.5f}"],
        ]
        for outcome, mass in islice(np.ndenumerate(pmf), _MAX_ROWS)
    ]
    return _column("From q to the PMF", h.table[h.thead[head], h.tbody[rows]], pmf.size, "pmf")


def _constraints(constraints: Sequence[Constraint], moebius: Moebius) -> Node:
    of = Indexed(moebius.graph.nodes)

    def equation(constraint: Constraint) -> Node:
        top = [_q(of, part, power) for part, power in constraint.powers if power > 0]
        bottom = [_q(of, part, -power) for part, power in constraint.powers if power < 0]
        left, right = constraint.sides(moebius)
        holds = math.isclose(left, right, rel_tol=1e-7)
        values = f"{left:.5g} = {right:.5g}: holds" if holds else f"{left:.8g} ≠ {right:.8g}: not a CDN"
        return h.li(data_holds=str(holds).lower())[
            typeset.math(_q(of, constraint.subset), "= ", typeset.fraction(top, bottom) if bottom else top),
            note("It divides by 0.") if math.isnan(right) else h.p(".muted" if holds else ".fault")[values],
        ]

    listed = h.ul[map(equation, constraints[:_MAX_ROWS])]
    none = note("None: every connected set lies within one factor.")
    return _column("What a CDN adds", listed if constraints else none, len(constraints), "constraints")


def _column(title: str, content: Node, count: int, key: str) -> Node:
    more = count > _MAX_ROWS and note(f"… and {count - _MAX_ROWS:,} more.")
    return h.div(data_row=key, data_column=key)[h.h3[title], h.div(".scrolled", tabindex="0")[content, more]]
