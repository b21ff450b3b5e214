"""Adjustment: whether the marked set is enough and why, and the minimal sets, which a click tries."""

from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import Marks
from cdn_core.drawing.effect_paths import adjustment_marks
from cdn_core.errors import QueryError
from cdn_core.graphs.adjustment import AdjustmentVerdict, CausalQuery, EffectKind, check_adjustment
from explorer.shell.form import Form
from explorer.state.computed import Computed
from explorer.state.edits.effect_edits import with_adjusted
from explorer.state.tab_settings import EffectSettings
from explorer.state.workspace import Workspace
from explorer.tabs.effect.effect_question import is_open, mark_row, name_set, query_of
from explorer.views.wording import phrase

FIRST_SETS, MAX_SETS = 12, 768
_MAX_SENTENCE = 90  # letters; a longer one would push its reason out of sight
_KINDS: dict[EffectKind, str] = {"total": "Total", "direct": "Direct"}


def _minimal_sets(asked: tuple[CausalQuery, int], _earlier: object) -> list[tuple[str, ...]]:
    query, count = asked
    return list(islice(query.minimal_sets(), count + 1))


def adjustment_line(verdict: AdjustmentVerdict, query: CausalQuery) -> Node:
    """The verdict's sentence and reason beside its sign."""
    label, valid = "valid" if verdict else "not valid", str(bool(verdict)).lower()
    sample = ", in the selected sample," * bool(query.graph.selected)
    brief = f"Adjusting for {'this set' if verdict.given else 'nothing'}{sample} is {label}."
    sentence = phrase(verdict.sentence, {}) if len(verdict.sentence) <= _MAX_SENTENCE else brief
    return h.div(".verdict.judged", data_valid=valid, data_row="verdict")[
        h.span(".sign", role="img", aria_label=label, data_implied=valid)["✓" if verdict else "✕"],
        h.p(tabindex="0")[sentence, " ", h.span(".grounds")[phrase(verdict.reason, {})]],
    ]


class AdjustmentView:
    """The verdict takes linear time, and is found at once. The sets are listed in the background."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._count = FIRST_SETS
        self._judged: tuple[object, AdjustmentVerdict | str] = None, ""
        shown = partial(is_open, workspace, "adjustment")
        workspace.watch(lambda: shown() and query_of(workspace.document), self._start_afresh)
        self._sets = Computed(workspace, shown, self._request, _minimal_sets, lambda asked: asked[0])

    def inputs(self) -> object:
        """What the controls and the verdict depend on, beside the marks."""
        return self._sets.state, self._count

    def verdict(self, query: CausalQuery) -> AdjustmentVerdict | str:
        """The verdict on the adjusted variables, or why they cannot be judged."""
        given = self._workspace.document.effect.adjusted
        if self._judged[0] != (query, given):
            found: AdjustmentVerdict | str
            try:
                found = check_adjustment(query.graph, query.x, query.y, given, query.effect)
            except QueryError as error:
                found = str(error)
            self._judged = (query, given), found
        return self._judged[1]

    def marks(self, query: CausalQuery) -> Marks:
        """The causal paths, and what is wrong with the set."""
        verdict = self.verdict(query)
        return Marks() if isinstance(verdict, str) else adjustment_marks(verdict)

    def controls(self, form: Form, query: CausalQuery) -> Node:
        """The adjusted variables, the kind of effect and its minimal sets."""
        workspace = self._workspace
        choose = partial(workspace.edit, lambda d, kind: EffectSettings.changed(d, effect=kind))
        return [
            mark_row(form, workspace, "adjusted"),
            h.div(".row", data_row="kind")[
                h.h3(".grow")["Minimal sets"], form.segmented("kind", "Effect", _KINDS, query.effect, choose)
            ],
            self._listed(form, query),
        ]

    def finding(self, _form: Form, query: CausalQuery) -> Node:
        """The verdict and its reason."""
        verdict = self.verdict(query)
        if isinstance(verdict, str):
            return h.p(".fault.padded", role="alert")[verdict]
        return adjustment_line(verdict, query)

    def _request(self) -> tuple[CausalQuery, int] | None:
        query = query_of(self._workspace.document)
        return (query, self._count) if query else None

    def _start_afresh(self) -> None:
        self._count = FIRST_SETS

    def _list_more(self) -> None:
        self._count *= 4

    def _listed(self, form: Form, query: CausalQuery) -> Node:
        workspace, found = self._workspace, self._sets.result
        if found is None:
            return h.p(".muted.slow", data_row="waiting")[self._sets.error or "Searching…"]
        if not found:
            identify = partial(workspace.edit, EffectSettings.changed, view="estimand")
            return h.p(data_sets="none")[
                h.strong["No set of observed variables will do."],
                query.effect == "total"
                and [" ", form.button("identify", "Is there another way?", identify, class_="link")],
            ]
        adjusted = set(workspace.document.effect.adjusted)

        def choice(place: int, names: tuple[str, ...]) -> Node:
            return form.button(
                f"set:{place}",
                name_set(names) if names else "The empty set",
                partial(workspace.edit, with_adjusted, names),
                class_="chip",
                title="Adjust for this set",
                aria_pressed=str(set(names) == adjusted).lower(),
            )

        more: Node = None
        if len(found) > MAX_SETS:
            more = h.span(".muted")[f"These are the first {MAX_SETS}."]
        elif len(found) > self._count:
            more = form.button("more", "More…", self._list_more, class_="link")
        return h.div(".chips", data_sets="some", data_row="sets")[
            [choice(*each) for each in enumerate(found[: self._count])], more
        ]
