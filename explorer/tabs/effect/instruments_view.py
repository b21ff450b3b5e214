"""Instruments for the total effect, each with what to condition on."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import Marks
from cdn_core.drawing.effect_paths import MAX_NOTES, causal_marks
from cdn_core.graphs.adjustment import CausalQuery, instruments
from explorer.shell.form import Form
from explorer.state.computed import Computed
from explorer.state.workspace import Workspace
from explorer.tabs.effect.effect_question import is_open, name_set, query_of, variable
from explorer.views.wording import phrase


def _instruments(query: CausalQuery, _earlier: object) -> dict[str, tuple[str, ...]]:
    return instruments(query.graph, query.x, query.y)


class InstrumentsView:
    """A table of the instruments, which the drawing labels too."""

    def __init__(self, workspace: Workspace) -> None:
        shown = partial(is_open, workspace, "instruments")
        self._found = Computed(workspace, shown, lambda: query_of(workspace.document), _instruments)

    def inputs(self) -> object:
        """What the view depends on, beside the marks."""
        return self._found.state

    def marks(self, query: CausalQuery) -> Marks:
        """The causal paths, and a word at each instrument."""
        notes = dict.fromkeys(self._found.result or (), "instrument")
        return Marks(notes=notes if len(notes) <= MAX_NOTES else {}, causal=causal_marks(query).causal)

    def controls(self, _form: Form, _query: CausalQuery) -> Node:
        """What the view answers."""
        return h.p(".muted")[
            "Given its set, an instrument is connected to the exposure, and reaches the outcome only through "
            "the exposure’s effect."
        ]

    def finding(self, _form: Form, query: CausalQuery) -> Node:
        """The instruments."""
        found = self._found.result
        if found is None:
            if fault := self._found.error:
                return h.p(".fault.padded", role="alert")[fault]
            return h.p(".muted.padded.slow", data_row="waiting")["Searching…"]
        effect = phrase(query.text, {})
        if not found:
            return h.p(".padded", data_instruments="none")["There is no instrument for ", effect, "."]
        rows = [
            h.tr(data_instrument=name)[h.td[variable(name)], h.td[name_set(given) if given else "nothing"]]
            for name, given in found.items()
        ]
        return h.div(".padded.stack", data_row="instruments", tabindex="0")[
            h.p[
                "In a linear model, ",
                effect,
                " is an instrument’s covariance with the outcome over its covariance with the exposure, both "
                "given its set. Other models need more assumptions.",
            ],
            h.table(".instruments")[
                h.thead[h.tr[h.th(scope="col")["Instrument"], h.th(scope="col")["Condition on"]]],
                h.tbody[rows],
            ],
        ]
