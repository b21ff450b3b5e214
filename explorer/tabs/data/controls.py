"""The three steps at the left of the tab: get a table, get a model, share it."""

import htpy as h
from htpy import Node

from cdn_core.errors import DataError
from explorer.shell.form import Form
from explorer.shell.typeset import counted
from explorer.state.keeper import fragment_of
from explorer.state.settings import Showing
from explorer.tabs.data.modelling import start_fit, start_learning
from explorer.tabs.data.parts import lacking, setting
from explorer.tabs.data.settings import FEWEST_ROWS, MOST_ROWS
from explorer.tabs.data.study import DataStudy

_PARENTS = {0: "no arrows", **{most: f"≤ {counted(most, 'parent')}" for most in (1, 2, 3, 5, 10)}}


def control_inputs(study: DataStudy) -> object:
    """What the controls depend on."""
    work = study.job.status, study.busy
    return study.table, study.settings, study.workspace.document.kind, lacking(study), _next_step(study), work


def controls(study: DataStudy, form: Form) -> Node:
    """The steps, with the button of the next one highlighted."""
    step, workspace = _next_step(study), study.workspace

    def look(name: str) -> str | None:
        return "primary" if name == step else None

    def set_rows(rows: float) -> None:
        if not (FEWEST_ROWS <= rows <= MOST_ROWS and rows.is_integer()):
            raise DataError(f"The number of rows must be a whole number from {FEWEST_ROWS} to {MOST_ROWS:,}.")
        study.adjust(rows=int(rows))

    def share() -> None:
        # Whoever follows the link has no table, so it opens on the density.
        workspace.copy_link(fragment_of(Showing.changed(workspace.document, tab="density")))

    rows = form.number("rows", None, study.settings.rows, set_rows)
    return h.div(".steps")[
        h.h3["1. Data"],
        form.file("upload", "Upload a table…", study.open, class_=look("upload")),
        h.span(".muted.small")["CSV, TSV or xlsx"],
        form.button("simulate", "Simulate", study.simulate, title="Draw rows from the model on screen"),
        h.label(".row")[rows, h.span(".muted")["rows"]],
        h.h3["2. Model"],
        h.div(".modelling", data_row="modelling")[_modelling(study, form, look("learn"), look("fit"))],
        h.h3["3. Share"],
        form.button("link", "Copy link", share, class_=look("link")),
        h.p(".muted.small", data_privacy=True)[
            "Rows stay in this browser tab and the server’s memory. Links hold only the model: "
            "parameters, and names of variables and levels."
        ],
    ]


def _modelling(study: DataStudy, form: Form, learn_look: str | None, fit_look: str | None) -> Node:
    if study.job.status is not None:
        return form.progress("job", study.job)
    unready = study.table is None or study.busy
    chosen = "default families" if study.workspace.document.kind == "cdn" else "choose families"
    return [
        form.button(
            "learn",
            "Learn a model",
            lambda: start_learning(study),
            class_=learn_look,
            disabled=unready,
            title="Find a graph for the columns, and fit it",
        ),
        setting(study, form, "most_parents", "The most arrows into a learned variable", _PARENTS),
        form.button(
            "fit",
            "Fit the drawing",
            lambda: start_fit(study),
            class_=fit_look,
            disabled=unready or not study.covers_drawing,
            title=(study.table and lacking(study)) or "Keep the drawn graph, and fit its parameters",
        ),
        setting(study, form, "families", "The families to fit", {"keep": "keep families", "choose": chosen}),
    ]


def _next_step(study: DataStudy) -> str:
    if study.table is None:
        return "upload"
    if study.is_fitted:
        return "link"
    return "fit" if study.covers_drawing else "learn"
