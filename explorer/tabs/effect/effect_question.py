"""The effect that the document's marks ask about, and the controls that set those marks."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.adjustment import CausalQuery, EffectKind, causal_query
from cdn_core.graphs.effect_marks import EffectMark
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.state.edits.effect_edits import with_mark
from explorer.state.tab_settings import EffectSettings, EffectView
from explorer.state.workspace import Workspace

TAB = EffectSettings.section
_CAPTIONS: dict[EffectMark, str] = {"exposure": "Exposure", "outcome": "Outcome", "adjusted": "Adjusted"}


def is_open(workspace: Workspace, view: EffectView) -> bool:
    """Whether this view of the tab is on screen."""
    return workspace.tab == TAB and EffectSettings.of(workspace.document).view == view


def effect_kind(document: Document) -> EffectKind:
    """Total or direct. Only adjustment has the choice."""
    settings = EffectSettings.of(document)
    return settings.effect if settings.view == "adjustment" else "total"


def asked_effect(document: Document) -> CausalQuery | str:
    """The marked effect, or why it cannot be asked; an empty text while an end is not marked."""
    marks = document.effect
    if not (marks.exposure and marks.outcome) or document.model.graph.ancestral:
        return ""
    try:
        return causal_query(document.model, marks.exposure, marks.outcome, effect_kind(document))
    except QueryError as error:
        return str(error)


def query_of(document: Document) -> CausalQuery | None:
    """The marked effect, if it can be asked."""
    asked = asked_effect(document)
    return asked if isinstance(asked, CausalQuery) else None


def variable(name: str) -> Node:
    """A name in line with text."""
    return typeset.math(typeset.name(name))


def name_set(names: tuple[str, ...]) -> Node:
    """A set of variables in braces."""
    return typeset.math("{", typeset.names(names), "}")


def mark_row(form: Form, workspace: Workspace, mark: EffectMark) -> Node:
    """The variables under a mark, each of which a click takes away, and a list to add another from."""
    document = workspace.document
    marked = document.marked[mark]

    def toggle(name: str) -> None:
        if name:
            workspace.edit(with_mark, [name], mark)

    def chip(name: str) -> Node:
        label, remove = f"Unmark {name} as {mark}", partial(toggle, name)
        text = [h.span(".clipped")[variable(name)], h.span(".muted", aria_hidden="true")["×"]]
        return form.button(
            f"{mark}:{name}", text, remove, class_="chip marked", aria_label=label, title=label
        )

    others = {name: name for name in document.model.graph.observed if name not in marked}
    prompt, size = ("+", "short") if marked else ("Add…" if mark == "adjusted" else "Choose…", "")
    label = f"Mark a variable as {mark}"
    return h.div(".field", data_row=mark, role="group", aria_label=_CAPTIONS[mark])[
        h.span(".caption")[_CAPTIONS[mark]],
        h.div(".chips")[
            map(chip, marked),
            bool(others)
            and form.select(
                mark, None, {"": prompt, **others}, "", toggle, aria_label=label, title=label, class_=size
            ),
        ],
    ]
