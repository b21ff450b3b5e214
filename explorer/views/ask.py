"""The independence question and its verdict, always on screen."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.errors import CDNError, QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.graphs.separation import Verdict, judge
from explorer.edits.asking import with_claim, with_pin, without_pin
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.workspace import Workspace
from explorer.tabs.independence.settings import TAB, Independence
from explorer.views.picker import Picker
from explorer.views.pins import Pins
from explorer.views.wording import holds_for, phrase, sign

MAX_TYPED = 20_000
_SYNTAX = "Type a claim such as A, B _||_ C | D, E = 1.5, F <= 0, G = min, or paste one from a paper"


def question(document: Document) -> object:
    """All that the verdict depends on."""
    return document.model.graph.as_written, document.model.levels, document.claim


def verdict_of(document: Document) -> Verdict | str:
    """The verdict on the document's claim or, if there is none, what the visitor should do."""
    claim = document.claim
    if len(document.model.graph.nodes) < 2:
        return "Draw two or more variables, then ask whether they are independent."
    if not (claim.a or claim.b):
        return "Is A independent of B? Choose A above and click nodes, then B; or type a claim."
    if not (claim.a and claim.b):
        return f"Independent of what? Choose {'B' if claim.a else 'A'} above and click a node."
    try:
        return judge(document.model, claim)
    except QueryError as error:
        return str(error)


def verdict_line(verdict: Verdict, **attributes: str) -> Node:
    """The verdict's sentence beside its sign."""
    sentence = h.p(**attributes)[phrase(verdict.sentence, verdict.claim.roles)]
    return h.div(".verdict")[sign(bool(verdict)), sentence]


class _Ask:
    """A claim that cannot be read stays in the field, with its fault, until the question changes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._picker, self._pins = Picker(workspace), Pins(workspace)
        self._draft = self._fault = ""
        workspace.watch(lambda: (workspace.work, question(workspace.document)), self._drop_draft)

    def inputs(self) -> object:
        workspace = self._workspace
        picking = workspace.picking, self._picker.search
        return question(workspace.document), self._draft, picking, self._pins.verdicts, self._pins.changed

    def render(self, form: Form) -> Node:
        document = self._workspace.document
        verdict = verdict_of(document)
        return h.div(".ask")[
            self._heading(form, isinstance(verdict, Verdict) and not self._fault),
            form.text(
                "claim",
                None,
                self._draft or (str(document.claim) if document.claim.names else ""),
                self._retype,
                placeholder=_sample(document),
                title=_SYNTAX,
                maxlength=MAX_TYPED,
                aria_label="Claim",
                aria_invalid=str(bool(self._fault)).lower(),
                aria_describedby="claim-fault",
            ),
            h.p("#claim-fault.fault.small", role="alert")[self._fault],
            self._picker.render(form),
            h.div(".answer", data_row="answer", role="status", aria_label="Verdict", tabindex="0")[
                h.p(".muted")[verdict]
                if isinstance(verdict, str)
                else h.div(class_={"earlier": bool(self._fault)})[
                    verdict_line(verdict, data_verdict=str(bool(verdict)).lower())
                ]
            ],
            h.div(".grounds.small", data_row="grounds")[
                isinstance(verdict, Verdict) and not self._fault and self._grounds(form, verdict)
            ],
            self._pins.render(form),
        ]

    def _heading(self, form: Form, answered: bool) -> Node:
        workspace, claim = self._workspace, self._workspace.document.claim
        pinned = answered and claim in self._pins.verdicts
        return h.div(".row.heading")[
            h.h2(".grow")["Independence"],
            form.button(
                "pin",
                "Unpin" if pinned else "Pin",
                partial(workspace.edit, without_pin if pinned else with_pin, claim),
                class_="quiet",
                title="A pinned claim stays with the model and is rechecked at every edit",
                disabled=not answered,
            ),
            form.button(
                "clear",
                "Clear",
                partial(self._retype, ""),
                class_="quiet",
                disabled=not (claim.names or self._draft),
            ),
        ]

    def _grounds(self, form: Form, verdict: Verdict) -> Node:
        ground = "Some parameters may still satisfy it."
        if verdict.result:
            ground = f"By {verdict.result}: holds for {holds_for(verdict)}."
        return [
            h.p[phrase(verdict.summary, verdict.claim.roles), " ", h.span(".muted")[ground]],
            h.p[
                form.button("why", "Why?", partial(self._open, "reason"), class_="link"),
                h.span(".muted")[" · "],
                form.button("check", "Check with numbers", partial(self._open, "picture"), class_="link"),
            ],
        ]

    def _open(self, view: str) -> None:
        self._workspace.show(tab=TAB)
        if Independence.of(self._workspace.document).view != view:
            self._workspace.edit(Independence.changed, view=view)

    def _retype(self, text: str) -> None:
        try:
            claim = parse_claim(text, self._workspace.document.model)
        except CDNError as error:
            self._draft, self._fault = text, str(error)
        else:
            self._drop_draft()
            self._workspace.edit(with_claim, claim)

    def _drop_draft(self) -> None:
        self._draft = self._fault = ""


def _sample(document: Document) -> str:
    names = document.model.graph.nodes[:3]
    return f"such as {Claim.of(names[0], names[-1], names[1:-1]) if len(names) > 1 else 'A _||_ B | C'}"


def ask(workspace: Workspace) -> Live:
    """The claim, the ways to set it, what the graph says of it, and the pinned claims."""
    view = _Ask(workspace)
    return Live(workspace, view.inputs, view.render, css=("verdict", "ask"), sizing_mode="stretch_both")
