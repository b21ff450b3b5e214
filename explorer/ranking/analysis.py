"""What the three tabs with data share: an example, uploads in its place, and the long work on either."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

import pandas as pd

from cdn_core.formats.ranking.sheets import Reading
from cdn_core.types import Progress
from explorer.ranking.lab import Lab
from explorer.state.settings import Settings
from explorer.state.study import JobResult, Source, Study

EXAMPLE = "Simulated example"

Value = TypeVar("Value")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class DataKind(Generic[Value, Result]):
    """One kind of data, and what is done with it.

    Attributes
    ----------
    key
        The tab's key.
    settings
        The section whose change starts the work again.
    example, table
        Simulated data, made once; and data as a table that ``read`` takes.
    read, test_options
        The library's reader and, if the kind takes a test file, the reader's further options for one,
        given the training data.
    size, layouts
        Words for how much data there is, and the accepted columns with their meaning.
    analyse
        The long work, given the data, the test data or None, the settings and a progress callback.
    """

    key: str
    settings: type[Settings]
    example: Callable[[], Value]
    table: Callable[[Value], pd.DataFrame]
    read: Callable[..., Reading[Value]]
    size: Callable[[Value], str]
    layouts: tuple[tuple[str, str], ...]
    analyse: Callable[[Value, Value | None, Any, Progress], Result]
    test_options: Callable[[Value], dict[str, Any]] | None = None


@dataclass(frozen=True, eq=False)
class Opened(Generic[Value]):
    """What a file held, with words for its size and the reader's notes and columns."""

    name: str
    value: Value
    size: str
    notes: tuple[str, ...]
    headings: tuple[str, ...]
    columns: Mapping[str, str]


@dataclass(frozen=True)
class Task(Generic[Value]):
    """Settings and data. With no ``train`` the data is the example, and with no ``test`` some is held out."""

    settings: Settings
    train: Opened[Value] | None = None
    test: Opened[Value] | None = None

    @property
    def source(self) -> str:
        """Where the data is from."""
        return self.train.name if self.train else EXAMPLE


@lru_cache(maxsize=48)
def _example_findings(_kind: DataKind[Any, Any], _settings: Settings) -> dict[str, JobResult[Any]]:
    """Where all visitors find the example's result. It is filled by whoever first waits for it."""
    return {}


def _opened(kind: DataKind[Value, Any], content: bytes, name: str, **options: Any) -> Opened[Value]:
    found = kind.read(content, name, **options)
    return Opened(name, found.value, kind.size(found.value), found.notes, found.headings, found.columns)


class Analysis(Generic[Value, Result]):
    """Keeps ``result`` up with the ``wanted`` task. Until a new one is ready, that of ``shown`` stays."""

    def __init__(self, lab: Lab, kind: DataKind[Value, Result]) -> None:
        self.lab, self.kind = lab, kind
        self.train: Study[Opened[Value]] = Study(lab, kind.key, lambda: partial(_opened, kind))
        self.test: Study[Opened[Value]] = Study(lab, f"{kind.key}-test", lambda: partial(_opened, kind))
        self.shown: Task[Value] | None = None
        self.result: Result | None = None
        lab.readers[kind.key] = self.train.open
        lab.watch_in_tab(kind.key, lambda: self.wanted, self.run)

    @property
    def test_options(self) -> dict[str, Any] | None:
        """How to read a test file for the data in use, or None if that takes none."""
        source, options = self.train.source, self.kind.test_options
        return options(source.data.value) if source and source.data and options else None

    @property
    def wanted(self) -> Task[Value]:
        """The task that the controls describe."""
        train, test = self.train.source, self.test.source
        return Task(
            self.kind.settings.of(self.lab.document),
            train.data if train else None,
            test.data if test and self.can_test_on(test) else None,
        )

    def can_test_on(self, source: Source[Opened[Value]]) -> bool:
        """Whether a test file was read as the data in use needs."""
        options = self.test_options
        return options is not None and options.items() <= source.options.items()

    def status(self) -> object:
        """All that the controls show, to be watched."""
        job = self.train.job
        return self.wanted, self.shown, self.train.status(), self.test.status(), job.status, job.error

    def run(self) -> None:
        """Start on the wanted task, unless its result is at hand."""
        task, kind, job, source = self.wanted, self.kind, self.train.job, self.train.source
        findings = source.findings if source else _example_findings(kind, task.settings)
        job.cancel()
        job.error = ""

        def work(progress: Progress) -> Result:
            train = task.train.value if task.train else kind.example()
            test = task.test.value if task.test else None
            return kind.analyse(train, test, task.settings, progress)

        def show(result: Result) -> None:
            self.shown, self.result, findings["result"] = task, result, JobResult(result, vars(task))

        if "result" in findings and not findings["result"].changed(vars(task)):
            show(findings["result"].value)
        else:
            job.start(work, show)
