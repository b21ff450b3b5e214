"""Pieces that several of the tab's views show."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.graphs.names import in_words
from explorer.shell.form import Form
from explorer.tabs.data.data_study import DataStudy

_OUTDATED = {
    "model": "This result is not of the model on screen.",
    "reading": "The file has been read in another way since this result was computed.",
    "settings": "The settings have been changed since this result was computed.",
    "start": "The model's families or parameters have been changed since this result was computed.",
    "columns": "The columns have been changed since this result was computed.",
    "claims": "The asked and pinned claims have been changed since this result was computed.",
}


def setting(study: DataStudy, form: Form, field: str, label: str, options: dict[Any, str]) -> Node:
    """A drop-down list for one of the tab's settings, whose options speak for themselves."""
    value = getattr(study.settings, field)
    return form.select(
        field, None, options, value, lambda new: study.adjust(**{field: new}), aria_label=label, title=label
    )


def lacking(study: DataStudy, optional: Collection[str] = ()) -> str:
    """Why the drawing cannot be fitted or checked; empty if it can. ``optional`` variables need no column."""
    if not study.model.graph.observed:
        return "No observed variable is drawn."
    if not (unmatched := [name for name in study.unmatched if name not in optional]):
        return ""
    if not study.drawn_columns:
        return "No column matches a variable of the drawing."
    return f"No column matches {in_words(unmatched)}."


def outdated_note(study: DataStudy, remedy: Node = None) -> Node:
    """A warning, if the open result no longer belongs to what is on screen."""
    changed = study.outdated(study.view)
    cause = next((name for name in _OUTDATED if name in changed), "")
    return cause and h.p(".outdated", role="status", data_outdated=cause)[_OUTDATED[cause], " ", remedy]


def grid(heads: Sequence[str], rows: Iterable[Node], numbers: range) -> Node:
    """A table whose columns at the places ``numbers`` are aligned for figures."""
    cells = [h.th(class_=place in numbers and "number", scope="col")[t] for place, t in enumerate(heads)]
    return h.table[h.thead[h.tr[cells]], h.tbody[list(rows)]]


def check_page(
    study: DataStudy,
    form: Form,
    *,
    action: tuple[str, Callable[[DataStudy], None]],
    options: Node,
    obstacle: str,
    result: Callable[[Any], tuple[Node, Node]],
    guide: Sequence[str],
) -> Node:
    """The open check: its button and options, and its ``result`` (a verdict and details) once it has one."""
    (label, start), finding = action, study.findings.get(study.view)
    current = finding is not None and not study.outdated(study.view)
    button = form.button(
        f"run:{study.view}",
        label,
        lambda: start(study),
        class_=not current and "primary",
        disabled=study.busy or bool(obstacle),
    )
    sentences = [h.p(".muted")[sentence] for sentence in guide]
    if finding is None:
        content: Node = sentences
    else:
        verdict, details = result(finding.value)
        content = [
            outdated_note(study),
            h.div[
                h.h2(data_verdict=True)[verdict],
                h.p(".caution.small")[" ".join(finding.remarks)],
                h.details(".small")[h.summary["How to read this, and what it assumes"], sentences],
            ],
            details,
        ]
    return h.div(".stack.check-page", data_row=study.view)[
        h.div(".row.wrap")[button, options], obstacle and h.p(data_obstacle=True)[obstacle], content
    ]
