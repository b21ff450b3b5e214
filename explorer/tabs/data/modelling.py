"""Fit and Learn: running them, and putting what they find in the editor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from cdn_core.fitting.fit import fit
from cdn_core.fitting.fitted import FittedCDN, FittedMixedCDN
from cdn_core.fitting.learn import learn
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Point
from cdn_core.graphs.pictures.layout import place
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.types import Progress
from explorer.edits.regraph import with_model
from explorer.tabs.data.study import Finding, Study

SEED = 0
"""Every job starts from it, so the same table always gives the same answer."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """A fitted model and where its nodes sit. A learned one has the limit on parents of its search."""

    model: FittedCDN | FittedMixedCDN
    positions: Mapping[str, Point]
    most_parents: int | None = None

    @property
    def learned(self) -> bool:
        """Whether the graph came from the data too."""
        return self.most_parents is not None


def fit_target(study: Study) -> CDN | MixedCDN | Graph:
    """The model on screen, or only its graph if the families are to be chosen."""
    return study.model if study.settings.families == "keep" else study.model.graph


def start_fit(study: Study) -> None:
    """Fit the drawn graph."""
    assert study.table
    frame, columns, target = study.table.frame, study.columns, fit_target(study)
    positions = study.workspace.document.positions
    _start(
        study,
        lambda progress: Outcome(fit(target, frame, SEED, columns=columns, progress=progress), positions),
    )


def start_learning(study: Study) -> None:
    """Find a graph for all the columns in use, and fit it."""
    assert study.table
    frame, columns, most_parents = study.table.frame, study.columns, study.settings.most_parents

    def compute(progress: Progress) -> Outcome:
        model = learn(frame, SEED, columns=columns, most_parents=most_parents, progress=progress)
        progress(1.0, "Laying out the graph")
        return Outcome(model, place(model.graph), most_parents)

    _start(study, compute)


def land(study: Study, outcome: Outcome) -> None:
    """Put the model in the editor, as one undo step."""
    workspace = study.workspace
    document = workspace.document
    if outcome.model.graph == document.model.graph:
        workspace.edit(with_model, outcome.model)
    elif not outcome.learned:
        workspace.edit(with_model, outcome.model, {**outcome.positions, **document.positions})
    elif workspace.lent:
        workspace.edit(lambda _: _learned_document(study, outcome))
    else:
        # As a new piece of work, so that the browser's stored copy of the old one is not overwritten.
        workspace.load(_learned_document(study, outcome), edited=True)


def _learned_document(study: Study, outcome: Outcome) -> Document:
    # The title goes into links, so it does not name the file.
    title = "Learned from data" if study.table and study.table.upload else "Learned from simulated data"
    return replace(with_model(study.workspace.document, outcome.model, outcome.positions), title=title)


def _start(study: Study, compute: Callable[[Progress], Outcome]) -> None:
    workspace, before = study.workspace, study.model

    def finish(outcome: Outcome) -> None:
        model, done = outcome.model, "learned" if outcome.learned else "fitted"
        study.findings["fit"] = Finding(outcome, model, model.report.columns)
        study.view = "fit"
        if outcome.most_parents is not None:
            study.learned = {**study.learned, model.graph: outcome.most_parents}
        if study.model == before:
            land(study, outcome)
            workspace.notify(f"The {done} model is in the editor. Undo brings back what was there.")
        else:
            workspace.notify(
                f"The {done} model is ready, but you changed the model meanwhile, so yours was kept. "
                "The Data tab can put it in the editor.",
                "warning",
            )

    study.start(compute, finish)
