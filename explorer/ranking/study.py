"""What the three tabs with data share: an example, uploads in its place, and the long work on either."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

import pandas as pd

from cdn_core.formats.ranking.rows import BadRowsError, Reading
from cdn_core.types import Progress
from explorer.ranking.lab import Lab
from explorer.shell.work import Job
from explorer.state.settings import Settings

Value = TypeVar("Value")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Topic(Generic[Value, Result]):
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
        The library's reader and, if the topic takes a test file, the reader's further options for one,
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
class Upload(Generic[Value]):
    """A file that was read, with words for its size and the reader's notes."""

    name: str
    value: Value
    size: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Task(Generic[Value]):
    """Settings and data. With no ``train`` the data is the example, and with no ``test`` some is held out."""

    settings: Settings
    train: Upload[Value] | None = None
    test: Upload[Value] | None = None

    @property
    def source(self) -> str:
        """Where the data is from."""
        return self.train.name if self.train else "Simulated example"


@lru_cache(maxsize=48)
def _example_slot(_topic: Topic[Any, Any], _settings: Settings) -> dict[str, Any]:
    """Where all visitors find the example's result. It is filled by whoever first waits for it."""
    return {}


class Study(Generic[Value, Result]):
    """Keeps ``result`` up with the ``wanted`` task. Until a new one is ready, that of ``shown`` stays."""

    def __init__(self, lab: Lab, topic: Topic[Value, Result]) -> None:
        self.lab, self.topic = lab, topic
        self.reading, self.working = Job(lab), Job(lab)
        self.shown: Task[Value] | None = None
        self.result: Result | None = None
        self.skip_bad_rows: Callable[[], None] | None = None
        """After a file was refused for some of its rows, reads it again without them."""
        self.last_file = ""
        self._train: Upload[Value] | None = None
        self._test: Upload[Value] | None = None
        lab.readers[topic.key] = self.open
        lab.watch_in_tab(topic.key, lambda: self.wanted, self.run)

    @property
    def wanted(self) -> Task[Value]:
        """The task that the controls describe."""
        return Task(self.topic.settings.of(self.lab.document), self._train, self._test)

    def status(self) -> object:
        """All that the controls show, to be watched."""
        jobs = [(job.status, job.error) for job in (self.reading, self.working)]
        return self.wanted, self.shown, jobs, self.skip_bad_rows

    def open(self, name: str, content: bytes, *, as_test: bool = False, skip_bad: bool = False) -> None:
        """Read a file in place of the data, or ``as_test`` beside it. If that fails nothing changes."""
        topic, options = self.topic, {}
        if as_test and self._train and topic.test_options:
            options = topic.test_options(self._train.value)
        self.last_file, self.skip_bad_rows = name, None

        def read(progress: Progress) -> Upload[Value] | BadRowsError:
            try:
                found = topic.read(content, name, skip_bad=skip_bad, progress=progress, **options)
            except BadRowsError as error:
                return error
            return Upload(name, found.value, topic.size(found.value), found.notes)

        def take(upload: Upload[Value] | BadRowsError) -> None:
            if isinstance(upload, BadRowsError):
                self.skip_bad_rows = partial(self.open, name, content, as_test=as_test, skip_bad=True)
                raise upload
            self._train, self._test = (self._train, upload) if as_test else (upload, None)

        self.reading.start(read, take)

    def dismiss(self) -> None:
        """Forget the file that is being read, or was refused."""
        self.reading.cancel()
        self.reading.error, self.skip_bad_rows = "", None

    def close(self, *, only_test: bool = False) -> None:
        """Let go of the test file and, unless ``only_test``, go back to the example."""
        self.dismiss()
        self._train, self._test = self._train if only_test else None, None

    def run(self) -> None:
        """Start on the wanted task, unless its result is at hand."""
        task, topic = self.wanted, self.topic
        slot = {} if task.train else _example_slot(topic, task.settings)
        self.working.cancel()
        self.working.error = ""

        def work(progress: Progress) -> Result:
            train = task.train.value if task.train else topic.example()
            test = task.test.value if task.test else None
            return topic.analyse(train, test, task.settings, progress)

        def show(result: Result) -> None:
            self.shown, self.result, slot["result"] = task, result, result

        if "result" in slot:
            show(slot["result"])
        elif task != self.shown:
            self.working.start(work, show)
