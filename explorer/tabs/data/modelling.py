"""Fit and Learn: running them, and putting what they find in the editor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from cdn_core.drawing.diagram import Point
from cdn_core.drawing.layout import place
from cdn_core.fitting.fit import fit
from cdn_core.fitting.fitted import FittedCDN, FittedMixedCDN
from cdn_core.fitting.learn import learn
from cdn_core.formats.document import Document
from cdn_core.types import Progress
from explorer.state.edits.carrying_over import with_model
from explorer.state.study import JobResult
from explorer.tabs.data.data_study import DataStudy, Step
from explorer.views.confirmation import edit_or_ask

SEED = 0
"""Every job starts from it, so the same table always gives the same answer."""


@dataclass(frozen=True, eq=False)
class FitOutcome:
    """A fitted model and where its nodes sit. A learned one has the limit on parents of its search."""

    model: FittedCDN | FittedMixedCDN
    positions: Mapping[str, Point]
    most_parents: int | None = None

    @property
    def learned(self) -> bool:
        """Whether the graph came from the data too."""
        return self.most_parents is not None

    @property
    def done(self) -> str:
        """How the model was made, in a word."""
        return "learned" if self.learned else "fitted"


def start_fit(study: DataStudy) -> None:
    """Fit the drawn graph."""
    assert study.table
    frame, columns, target = study.table.frame, study.columns, study.fit_target
    positions = study.workspace.document.positions
    _start(
        study,
        "fit",
        lambda progress: FitOutcome(fit(target, frame, SEED, columns=columns, progress=progress), positions),
    )


def start_learning(study: DataStudy) -> None:
    """Find a graph for all the columns in use, and fit it."""
    assert study.table
    frame, columns, most_parents = study.table.frame, study.columns, study.settings.most_parents

    def compute(progress: Progress) -> FitOutcome:
        model = learn(frame, SEED, columns=columns, most_parents=most_parents, progress=progress)
        progress(1.0, "Laying out the graph")
        return FitOutcome(model, place(model.graph), most_parents)

    _start(study, "learn", compute)


def put_in_editor(study: DataStudy, outcome: FitOutcome) -> None:
    """Put the model in the editor, as one undo step. If that would lose or rewrite a pin, ask first."""
    workspace = study.workspace
    is_new = outcome.learned and outcome.model.graph != study.model.graph

    def change(document: Document) -> Document:
        if is_new:
            return _learned_document(study, outcome)
        return with_model(document, outcome.model, {**outcome.positions, **document.positions})

    after = change(workspace.document)
    if is_new and not workspace.lesson_history:
        # As a new piece of work, so that the browser's stored copy of the old one is not overwritten.
        workspace.load(after, edited=True)
    elif after.pinned == workspace.document.pinned:
        workspace.edit(lambda _: after)
    else:
        edit_or_ask(workspace, change)
    if study.model == outcome.model:
        workspace.notify(f"The {outcome.done} model is in the editor. Undo brings back what was there.")


def _learned_document(study: DataStudy, outcome: FitOutcome) -> Document:
    # The title goes into links, so it does not name the file.
    title = "Learned from simulated data" if study.table and study.table.simulated else "Learned from data"
    return replace(with_model(study.workspace.document, outcome.model, outcome.positions), title=title)


def _start(study: DataStudy, step: Step, compute: Callable[[Progress], FitOutcome]) -> None:
    workspace, before, inputs = study.workspace, study.model, study.inputs(step)

    def finish(outcome: FitOutcome) -> None:
        model = outcome.model
        study.findings["fit"] = JobResult(outcome, {**inputs, "model": model})
        study.view = "fit"
        if outcome.most_parents is not None:
            study.note_learned(model.graph, outcome.most_parents)
        if study.model == before:
            put_in_editor(study, outcome)
        else:
            workspace.notify(
                f"The {outcome.done} model is ready, but you changed the model meanwhile, so yours was "
                "kept. The Data tab can put it in the editor.",
                "warning",
            )

    study.dismiss()
    study.job.start(compute, finish)
