"""One visitor's table and what has been worked out from it. None of this is in the document."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from cdn_core.fitting.columns import Column
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Graph
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.types import Progress
from explorer.shell.work import Job, Latest
from explorer.state.workspace import Workspace
from explorer.tabs.data.corrections import Corrections
from explorer.tabs.data.settings import DataSettings
from explorer.tabs.data.table import Table, Upload, simulated, uploaded

Value = TypeVar("Value")
View = Literal["columns", "fit", "held-out", "claims", "intervals"]


@dataclass(frozen=True, eq=False)
class Finding(Generic[Value]):
    """A result, with what it is about: a whole model or only a graph, and the columns as they were read."""

    value: Value
    subject: CDN | MixedCDN | Graph
    columns: tuple[Column, ...]
    remarks: tuple[str, ...] = ()


class Study:
    """The table, the visitor's corrections to it, the one job that may run on it, and the findings.

    The open ``view`` is kept here too: it means nothing without the table, and Undo should not stop at it.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.table: Table | None = None
        self.corrections = Corrections()
        self.view: View = "columns"
        self.findings: dict[View, Finding[Any]] = {}
        self.learned: dict[Graph, int] = {}
        """The graphs that were learned from this table, each with the limit on parents of its search."""
        self.job = Job(workspace)
        self.reader: Latest[Table] = Latest(workspace)
        self._asked: Upload | None = None
        self._simulations = 0
        self._applied: tuple[object, tuple[Column, ...]] = (None, ())
        self._drawn = workspace.document
        workspace.watch(lambda: workspace.dropped_table, self._take_dropped)
        workspace.watch(lambda: self.reader.finished, self._take_table)
        workspace.watch(lambda: (self.model.graph.nodes, workspace.document.positions), self._follow_rename)

    @property
    def model(self) -> CDN | MixedCDN:
        """The model on screen."""
        return self.workspace.document.model

    @property
    def settings(self) -> DataSettings:
        """The tab's choices."""
        return DataSettings.of(self.workspace.document)

    @property
    def columns(self) -> tuple[Column, ...]:
        """Each column's type and variable, for the model on screen."""
        inputs = self.table, self.corrections, self.model.graph.nodes
        if self.table and inputs != self._applied[0]:
            self._applied = inputs, self.corrections.applied(self.table.guesses, self.model.graph.nodes)
        return self._applied[1] if self.table else ()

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
    def covers_drawing(self) -> bool:
        """Whether there is a drawing, and a column for each of its observed variables."""
        return bool(self.model.graph.observed) and not self.unmatched

    @property
    def busy(self) -> bool:
        """Whether a table is being read or a job is running."""
        return self.reader.busy or self.job.status is not None

    @property
    def error(self) -> str:
        """Why the last thing that the visitor asked for failed."""
        return self.reader.error or self.job.error

    @property
    def refused(self) -> Upload | None:
        """The file that has just failed to be read, if one has."""
        return self._asked if self.reader.error else None

    def outdated(self, finding: Finding[Any]) -> Literal["model", "columns", ""]:
        """What has changed since ``finding`` was made."""
        if finding.subject not in (self.model, self.model.graph):
            return "model"
        return "" if set(finding.columns) <= set(self.columns) else "columns"

    def choose(self, **changes: Any) -> None:
        """Change the tab's settings."""
        self.workspace.edit(DataSettings.changed, **changes)

    def show(self, view: View) -> None:
        """Open a view."""
        self.view = view
        self.dismiss()

    def dismiss(self) -> None:
        """Forget the last failure."""
        self.reader.error = self.job.error = ""

    def read(self, name: str, content: bytes) -> None:
        """Replace the table by a file's. If that cannot be read, the table stays."""
        self._read(Upload(name, content))

    def reread(self, **options: Any) -> None:
        """Read the same file in another way."""
        assert self.table and self.table.upload
        self._read(replace(self.table.upload, **options))

    def retry(self, **options: Any) -> None:
        """Read the refused file in another way."""
        assert self.refused
        self._read(replace(self.refused, **options))

    def simulate(self) -> None:
        """Replace the table by a fresh sample from the model on screen."""
        self._simulations += 1
        self.dismiss()
        self._asked = None
        self.reader.request(partial(simulated, self.model, self.settings.rows, self._simulations))

    def start(self, compute: Callable[[Progress], Value], on_done: Callable[[Value], None]) -> None:
        """Run a job on the table."""
        self.dismiss()
        self.job.start(compute, on_done)

    def clear(self) -> None:
        """Forget the table and all that came of it, except a model in the editor."""
        self._asked = self.reader.result = None
        self._begin(None)

    def _begin(self, table: Table | None) -> None:
        self.job.cancel()
        self.table, self._applied = table, (None, ())
        self.corrections, self.findings, self.learned = Corrections(), {}, {}
        self.show("columns")

    def _read(self, upload: Upload) -> None:
        self.dismiss()
        self._asked = upload
        self.reader.request(partial(uploaded, upload, self.model))

    def _take_dropped(self) -> None:
        if dropped := self.workspace.dropped_table:
            self.workspace.dropped_table = None
            self.read(*dropped)

    def _take_table(self) -> None:
        if (table := self.reader.result) is None:
            return
        before, corrections, learned = self.table, self.corrections, self.learned
        self._begin(table)
        if before and before.upload and table.upload and before.upload.content == table.upload.content:
            self.learned = learned
            # A correction to the same file stands for as long as its column is read as before.
            same = {guess.source for guess in set(before.guesses) & set(table.guesses)}
            self.corrections = Corrections(
                {label: levels for label, levels in corrections.levels.items() if label in same},
                {label: name for label, name in corrections.variables.items() if label in same},
            )

    def _follow_rename(self) -> None:
        before, self._drawn = self._drawn, self.workspace.document
        if self.table and (renamed := _renamed(before, self._drawn)):
            for column in self.corrections.applied(self.table.guesses, before.model.graph.nodes):
                if column.variable == renamed[0]:
                    self.corrections = self.corrections.matched(column.source, renamed[1])
            self.learned |= {
                graph.renamed(dict([renamed])): most
                for graph, most in self.learned.items()
                if graph == before.model.graph
            }


def _renamed(before: Document, after: Document) -> tuple[str, str] | None:
    """The old and the new name, if the graphs differ by one name and in nothing else."""
    old, new = before.model.graph, after.model.graph
    gone, come = set(old.nodes) - set(new.nodes), set(new.nodes) - set(old.nodes)
    if len(gone) != 1 or len(come) != 1:
        return None
    was, now = gone.pop(), come.pop()
    in_place = now not in before.positions and before.positions.get(was) == after.positions.get(now)
    return (was, now) if in_place and old.renamed({was: now}) == new else None
