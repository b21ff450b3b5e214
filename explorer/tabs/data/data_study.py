"""The Data tab's study: how its tables' columns meet the drawing, and what each result depends on."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal, TypeVar

from cdn_core.editing.editor import AnyModel
from cdn_core.fitting.columns import Column
from cdn_core.fitting.matching import unordered_in
from cdn_core.formats.document import Document
from cdn_core.formats.model_file import to_json
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.types import Progress
from explorer.state.study import JobResult, Source, Study
from explorer.state.tab_settings import DataSettings
from explorer.state.workspace import Workspace
from explorer.tabs.data.data_table import Corrections, Table, table_of
from explorer.tabs.data.search_choices import SearchChoices

SIMULATED = "Simulated"
"""The name of a simulated table."""

Value = TypeVar("Value")
View = Literal["columns", "fit", "edges", "held-out", "claims", "intervals"]
Step = Literal["learn", "fit", "edges", "held-out", "claims", "intervals"]


class DataStudy(Study[Table]):
    """The open ``view`` is kept here: it means nothing without the table, and Undo should not stop at it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        super().__init__(workspace, "table", lambda: partial(table_of, self.model))
        self.view: View = "columns"
        self._applied: tuple[object, tuple[Column, ...]] = (None, ())
        self._drawn = workspace.document
        workspace.watch(lambda: workspace.dropped_table, self._take_dropped)
        workspace.watch(lambda: self.table, self._take_table)
        workspace.watch(lambda: self.views, self._leave_absent_view)
        workspace.watch(lambda: (self.model.graph.nodes, workspace.document.positions), self._follow_rename)

    @property
    def table(self) -> Table | None:
        """The table in use."""
        return self.source.data if self.source else None

    @property
    def findings(self) -> dict[str, JobResult[Any]]:
        """Its results, by view."""
        return self.source.findings if self.source else {}

    @property
    def corrections(self) -> Corrections:
        """What the visitor has said about its columns."""
        return Corrections(**self._choice("corrections"))

    @corrections.setter
    def corrections(self, corrections: Corrections) -> None:
        self._set_choice("corrections", asdict(corrections))

    @property
    def choices(self) -> SearchChoices:
        """What the visitor knows of its graph."""
        return SearchChoices(**self._choice("knowledge"))

    @choices.setter
    def choices(self, choices: SearchChoices) -> None:
        self._set_choice("knowledge", asdict(choices))

    @property
    def search(self) -> dict[str, Any]:
        """All that a search would now be told, as JSON."""
        settings = self.settings
        return {"most_parents": settings.most_parents, "aim": settings.aim, "choices": asdict(self.choices)}

    @property
    def learned(self) -> dict[str, dict[str, Any]]:
        """The graphs learned from it, each by its `fingerprint`, with its `search`."""
        return self._choice("searches")

    @property
    def learned_with(self) -> dict[str, Any] | None:
        """That search for the graph on screen, or None if it was not learned from this table."""
        return self.learned.get(fingerprint(self.model.graph)) if self.learned else None

    @property
    def model(self) -> AnyModel:
        """The model on screen."""
        return self.workspace.document.model

    @property
    def settings(self) -> DataSettings:
        """The tab's choices."""
        return DataSettings.of(self.workspace.document)

    @property
    def columns(self) -> tuple[Column, ...]:
        """Each column's type and variable, for the model on screen."""
        table, nodes = self.table, self.model.graph.nodes
        unordered = unordered_in(self.model)
        if (inputs := (table, self.corrections, nodes, unordered)) != self._applied[0]:
            self._applied = inputs, self.corrections.applied(table.guesses, nodes, unordered) if table else ()
        return self._applied[1]

    @property
    def drawn_columns(self) -> tuple[Column, ...]:
        """The columns of the variables on screen."""
        return tuple(column for column in self.columns if column.variable in self.model.graph.index)

    @property
    def unmatched(self) -> list[str]:
        """The observed variables on screen that have no column."""
        matched = {column.variable for column in self.columns}
        return [name for name in self.model.graph.observed if name not in matched]

    @property
    def fit_target(self) -> AnyModel | Graph:
        """The model on screen, or only its graph if the families are to be chosen."""
        return self.model.graph if self.may_choose and self.settings.families != "keep" else self.model

    @property
    def may_fit(self) -> bool:
        """Whether the drawing is of a kind that can be fitted."""
        return not self.workspace.document.graph_kind.undirected

    @property
    def may_choose(self) -> bool:
        """Whether a fit may choose the families."""
        return self.may_fit

    @property
    def views(self) -> tuple[View, ...]:
        """The views that apply to the kind of graph."""
        if not self.may_fit:
            return "columns", "edges", "claims"
        if self.workspace.document.kind == "dag":  # which has no copulas
            return "columns", "fit", "edges", "held-out", "claims"
        return "columns", "fit", "edges", "held-out", "claims", "intervals"

    @property
    def own_claims(self) -> list[Claim]:
        """The asked and the pinned claims."""
        document = self.workspace.document
        return [claim for claim in dict.fromkeys((document.claim, *document.pinned)) if claim.a and claim.b]

    @property
    def is_fitted(self) -> bool:
        """Whether the model on screen is a fit to the table as it stands, under whatever settings."""
        return "fit" in self.findings and set(self.outdated("fit")) <= {"settings"}

    @property
    def busy(self) -> bool:
        """Whether a table is being read or a job is running."""
        return self.reading.status is not None or self.job.status is not None

    @property
    def error(self) -> str:
        """Why the last thing that the visitor asked for failed."""
        return self.reading.error or self.job.error

    def inputs(self, step: Step) -> dict[str, object]:
        """All that the result of a step depends on. A fit's "model" is the one that it made."""
        settings, graph = self.settings, self.model.graph
        own: dict[str, object]
        match step:
            case "learn":
                own = {"settings": self.search, "columns": [c for c in self.columns if c.variable]}
            case "edges":
                search = settings.most_parents, settings.resamples, self.choices
                own = {"model": None, "settings": search, "columns": [c for c in self.columns if c.variable]}
            case "fit":
                own = {"settings": settings.families}
            case "held-out" if self.learned_with is None:
                own = {
                    "model": graph,
                    "settings": (settings.folds, settings.families),
                    "start": self.fit_target,
                }
            case "held-out":
                own = {"model": (graph, self.learned_with), "settings": settings.folds}
            case "claims":
                claims = settings.claims == "own" and set(self.own_claims)
                own = {"model": graph, "settings": (settings.claims, settings.correction), "claims": claims}
            case "intervals":
                own = {"settings": settings.draws}
        reading = self.source and self.source.options
        return {"model": self.model, "reading": reading, "columns": self.drawn_columns} | own

    def outdated(self, view: View) -> list[str]:
        """Which of its `inputs` have changed since the result in ``view`` was made."""
        if view == "columns" or (finding := self.findings.get(view)) is None:
            return []
        return finding.changed(self.inputs("learn" if view == "fit" and finding.value.learned else view))

    def adjust(self, **changes: Any) -> None:
        """Change the tab's settings."""
        self.workspace.edit(DataSettings.changed, **changes)

    def show(self, view: View) -> None:
        """Open a view."""
        self.view = view
        if self.error:
            self.dismiss()

    def dismiss(self) -> None:
        """Forget the last failure, and any file that is being read."""
        super().dismiss()
        self.job.error = ""

    def choose(self, slot: str) -> None:
        """Use another table, and tell what becomes of the one before."""
        before, running = self.source, self.job.status
        super().choose(slot)
        kept = f"{before.name} and its results are still in the list of tables. " if before else ""
        if running and not self.job.status:
            self.workspace.notify(f"{kept if slot else ''}The job that was running has been stopped.")
        elif kept and self.source not in (None, before):
            self.workspace.notify(kept)

    def simulate(self) -> None:
        """Use a fresh sample from the model on screen, in place of any earlier sample."""
        earlier = next((s for s in self.sources.values() if "seed" in s.options), None)
        saved = to_json(replace(self.workspace.document, view={})).encode()
        seed = earlier.options["seed"] + 1 if earlier else 1
        self.open(SIMULATED, saved, earlier, rows=self.settings.rows, seed=seed)

    def start(self, step: Step, compute: Callable[[Progress], Value], *remarks: str) -> None:
        """Run a job on the table. Its result knows its inputs as they are now."""
        inputs = self.inputs(step)
        self.dismiss()
        self.job.start(compute, lambda value: self.findings.update({step: JobResult(value, inputs, remarks)}))

    def note_learned(self, graph: Graph, search: dict[str, Any]) -> None:
        """Remember that a graph came from the table in use."""
        self._set_choice("searches", {**self.learned, fingerprint(graph): search})

    def _needs_worker(self, source: Source[Table]) -> bool:
        # A simulation's file is only its model, and a worker takes longer to start than it to run.
        return "seed" not in source.options and super()._needs_worker(source)

    def _choice(self, name: str) -> dict[str, Any]:
        return self.source.choices.get(name, {}) if self.source else {}

    def _set_choice(self, name: str, value: dict[str, Any]) -> None:
        assert self.source
        self.source.choices = {**self.source.choices, name: value}

    def _take_dropped(self) -> None:
        if dropped := self.workspace.dropped_table:
            self.workspace.dropped_table = None
            self.open(*dropped)

    def _take_table(self) -> None:
        if self.table:
            self.corrections = self.corrections.carried_to(self.table)
        if not self.findings.get(self.view):
            self.view = "columns"

    def _leave_absent_view(self) -> None:
        if self.view not in self.views:
            self.view = "columns"

    def _follow_rename(self) -> None:
        before, self._drawn = self._drawn, self.workspace.document
        if self.table and (renamed := _renamed(before, self._drawn)):
            for column in self.corrections.applied(self.table.guesses, before.model.graph.nodes):
                if column.variable == renamed[0]:
                    self.corrections = self.corrections.matched(column.source, renamed[1])
            if (search := self.learned.get(fingerprint(before.model.graph))) is not None:
                self.note_learned(self.model.graph, search)


def learning_options(search: dict[str, Any], columns: tuple[Column, ...]) -> dict[str, Any]:
    """A `DataStudy.search` as the arguments of `learn`."""
    known = SearchChoices(**search["choices"]).arguments(columns)
    return {"most_parents": search["most_parents"], "aim": search["aim"], **known}


def fingerprint(graph: Graph) -> str:
    """A short text that equal ADMGs share, and that the browser can keep. Only an ADMG is ever learned."""
    if not isinstance(graph, ADMG):
        return ""
    parts = sorted(graph.nodes), sorted(graph.directed), sorted(map(sorted, graph.bidirected))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _renamed(before: Document, after: Document) -> tuple[str, str] | None:
    """The old and the new name, if the graphs differ by one name and in nothing else."""
    old, new = before.model.graph, after.model.graph
    gone, come = set(old.nodes) - set(new.nodes), set(new.nodes) - set(old.nodes)
    if len(gone) != 1 or len(come) != 1:
        return None
    was, now = gone.pop(), come.pop()
    in_place = now not in before.positions and before.positions.get(was) == after.positions.get(now)
    return (was, now) if in_place and old.renamed({was: now}) == new else None
