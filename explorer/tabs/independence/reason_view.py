"""The Reason view: the grounds of the verdict, what an undirected graph would say, and the separators."""

from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.contrast import contrast
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.implied import minimal_separators
from cdn_core.graphs.names import Name, Phrase
from cdn_core.graphs.separation import SOURCES, Verdict, independent
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.state.edits.claim_edits import with_claim
from explorer.state.tab_settings import IndependenceSettings
from explorer.state.workspace import Workspace
from explorer.tabs.computed import Computed
from explorer.tabs.independence.pair_controls import invitation, is_open, pair_choice
from explorer.views.question_box import verdict_line, verdict_of
from explorer.views.wording import phrase, sign

MAX_SEPARATORS = 20

_Asked = tuple[Graph, str, str]


def reason(workspace: Workspace, form: Form) -> Node:
    """The verdict, what each variable does to the paths, the result that applies, and the contrast."""
    verdict = verdict_of(workspace.document)
    if not isinstance(verdict, Verdict):
        return invitation(form, workspace)
    claim = workspace.document.claim
    roles, other = claim.roles, contrast(workspace.document.model, claim)
    notes = [
        h.tr(data_note=note.name)[h.th(scope="row")[note.label], h.td[phrase(note.text, roles)]]
        for note in verdict.notes
    ]
    return h.div(".reason.padded", tabindex="0", role="group", aria_label="The reason")[
        h.div(".stack")[
            verdict_line(verdict),
            _restated(claim, verdict),
            h.p[phrase(verdict.summary, roles)],
            notes and h.table(".notes")[notes],
        ],
        h.div(".stack")[
            h.h3["The result" if verdict else "Not the same as dependent"],
            h.p(data_result=verdict.result)[
                verdict.reach, verdict.result and h.span(".muted")[f" See the {SOURCES[verdict.result]}."]
            ],
            h.h3["For contrast"],
            h.div(".verdict.contrast", data_contrast=str(bool(other)).lower())[
                sign(bool(other)), h.p[phrase(other.sentence, roles)]
            ],
        ],
    ]


def _restated(claim: Claim, verdict: Verdict) -> Node:
    """Why the verdict words a condition at either end of an ordinal scale differently from the claim."""
    roles, judged = claim.roles, verdict.claim.roles
    remarks = [
        Phrase("The lowest level of ", Name(name), " is its minimum. ")
        if name in judged
        else Phrase("Being at most its highest level says nothing of ", Name(name), ". ")
        for name, role in roles.items()
        if judged.get(name) != role
    ]
    return remarks and h.p(".muted")[phrase(Phrase(*remarks), roles)]


def _separators(asked: _Asked, _earlier: object) -> list[tuple[str, ...]]:
    return list(islice(minimal_separators(*asked), MAX_SEPARATORS + 1))


class ReasonView:
    """The column beside `reason`: one pair's first few minimal separators. A click on one asks it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._found = Computed(workspace, partial(is_open, workspace, "reason"), self._asked, _separators)

    def inputs(self) -> object:
        """What the controls depend on."""
        return self._asked(), self._workspace.document.claim, self._found.state

    def controls(self, form: Form) -> Node:
        """The pair and its separators."""
        asked, found = self._asked(), self._found.result
        if asked is None:
            return None
        _, a, b = asked
        pair = [typeset.math(typeset.name(a, "a")), " and ", typeset.math(typeset.name(b, "b"))]
        if found is not None:
            answer = self._answer(form, asked, found)
        else:
            answer = h.p(".muted.slow", data_row="waiting")[self._found.error or "Searching…"]
        return [
            h.h3["Minimal separators"],
            pair_choice(form, self._workspace, self._workspace.document.claim, (a, b)),
            h.p(".muted")["Of ", pair, ", among observed variables:"],
            answer,
        ]

    def _asked(self) -> _Asked | None:
        document = self._workspace.document
        claim = document.claim
        if not (claim.a and claim.b):
            return None
        a, b = IndependenceSettings.of(document).pair(claim) or (claim.a[0], claim.b[0])
        return document.model.graph, a, b

    def _answer(self, form: Form, asked: _Asked, found: list[tuple[str, ...]]) -> Node:
        workspace, (graph, a, b) = self._workspace, asked
        if not found:
            path = independent(graph, a, b).path
            why = "They are adjacent."
            if path and len(path.links) > 1:
                why = "They are not adjacent, yet whatever is observed, some path stays open."
            return h.p(data_separators="none")[h.strong["None exists."], " ", why]

        def row(place: int, names: tuple[str, ...]) -> Node:
            label = (
                typeset.math("{", typeset.names(names, "value"), "}") if names else h.strong["The empty set"]
            )
            ask = partial(workspace.edit, with_claim, Claim.of(a, b, names))
            return h.li[form.button(f"separator:{place}", label, ask, class_="link", title="Ask this claim")]

        filters = {"view": "list", "group": "conditional", "first_variable": a, "second_variable": b}
        list_all = partial(workspace.edit, IndependenceSettings.changed, **filters)
        return [
            h.ul(".separators", data_separators="some" if found[0] else "empty")[
                [row(*each) for each in enumerate(found[:MAX_SEPARATORS])]
            ],
            not found[0] and h.p["They are independent with nothing observed."],
            len(found) > MAX_SEPARATORS
            and h.p[
                f"These are the first {MAX_SEPARATORS}. ",
                form.button("all", "List them all", list_all, class_="link"),
            ],
        ]
