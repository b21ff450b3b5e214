"""The parts of a question on screen that lessons and practice share: the choices, and the marking."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.phrases import Phrase
from cdn_core.models.approximate import rounded_up
from explorer.lessons.notation import formula, prose
from explorer.lessons.quantities import Finding
from explorer.lessons.questions import alike
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.views.wording import phrase

_SHORT_LABEL = 14


def choice_buttons(
    form: Form, choices: Mapping[str, str], chosen: object, right: object, choose: Callable[[str], None]
) -> Node:
    """A button for each answer. Once one is chosen they stay, so that the keyboard's focus does too."""

    def button(key: str, label: str) -> Node:
        return form.button(
            f"answer:{key}",
            prose(label),
            partial(choose, key),
            aria_pressed=str(key == chosen).lower(),
            aria_disabled=right is not None and "true",
            data_right=key == right,
        )

    short = all(len(label) <= _SHORT_LABEL for label in choices.values())
    return h.div(class_=["choices", {"short": short}], role="group", aria_label="Answers")[
        [button(key, label) for key, label in choices.items()]
    ]


def other_verdict(document: Document, asked: Claim) -> Node:
    """A caution, while the page gives its verdict on another claim than the one that is ``asked``."""
    shown = document.claim
    other = bool(shown.a and shown.b) and not alike(shown, asked, document.model.levels)
    return other and h.p(".muted.small", data_row="other")["The page’s verdict is on another claim."]


def marking(right: bool, headline: Node, *reasons: Node) -> Node:
    """Right or wrong, and why. It scrolls into sight when it appears."""
    return h.div(
        ".marking.stack", data_marked=str(right).lower(), data_row="marking", data_keep_in_view=True
    )[h.p(".headline")[tick(right), h.span[headline]], reasons]


def tick(right: bool) -> Node:
    """A tick or a cross."""
    label, sign = ("right", "✓") if right else ("wrong", "✕")
    return h.span(".tick", role="img", aria_label=label, data_tick=label)[sign]


def evidence(findings: Iterable[Finding], roles: Mapping[str, str], *, reasons: bool = True) -> Node:
    """What the engine found: each quantity with its value, and each sentence."""

    def line(finding: Finding) -> Node:
        if finding.words:
            return h.p[phrase(Phrase(finding.words, " ", finding.reason if reasons else ""), roles)]
        error = finding.error > 0 and [" ± ", typeset.number(rounded_up(finding.error), 1)]
        return h.p[formula(finding.call), typeset.math(" = ", typeset.number(finding.value), error)]

    return [line(finding) for finding in findings]
