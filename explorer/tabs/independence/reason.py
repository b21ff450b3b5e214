"""The verdict's reason in full, and what the same drawing would say if it were an undirected model."""

import htpy as h
from htpy import Node

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.contrast import contrast
from cdn_core.graphs.phrases import Name, Phrase
from cdn_core.graphs.separation import SOURCES, Verdict
from cdn_core.graphs.views import own_diagram, verdict_marks
from explorer.shell.form import Form
from explorer.state.workspace import Workspace
from explorer.tabs.independence.controls import invitation
from explorer.tabs.independence.settings import TAB
from explorer.views.ask import question, verdict_line, verdict_of
from explorer.views.wording import phrase, sign


def reason(workspace: Workspace, form: Form) -> Node:
    """The verdict, what each variable does to the paths, the result that applies, and the contrast."""
    verdict = verdict_of(workspace.document)
    if not isinstance(verdict, Verdict):
        return invitation(form, workspace)
    roles, other = (
        workspace.document.claim.roles,
        contrast(workspace.document.model, workspace.document.claim),
    )
    notes = [
        h.tr(data_note=note.name)[h.th(scope="row")[note.label], h.td[phrase(note.text, roles)]]
        for note in verdict.notes
    ]
    return h.div(".reason.padded", tabindex="0", role="group", aria_label="The reason")[
        h.div(".stack")[
            verdict_line(verdict),
            _restated(workspace.document.claim, verdict),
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


def label_drawing(workspace: Workspace) -> None:
    """While the tab is open, write a word or two beside each node that opens or blocks a path."""

    def relabel() -> None:
        document = workspace.document
        verdict = verdict_of(document)
        if isinstance(verdict, Verdict):
            diagram = own_diagram(document.model.graph, document.positions)
            workspace.spotlights[TAB] = verdict_marks(diagram, verdict, labelled=True)
        else:
            workspace.spotlights.pop(TAB, None)

    workspace.watch_in_tab(TAB, lambda: question(workspace.document), relabel)
