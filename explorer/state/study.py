"""A visitor's data files, and the results of the jobs run on them. The Data tab and the lab both use this.

Opening a file never discards another: each stays, with its results, until it is removed. None of this is in
the document. The browser keeps the files and what was said about them, so they come back after a reload.
"""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import htpy as h
from htpy import Node

from cdn_core.errors import CDNError
from cdn_core.formats.code_pages import CODE_PAGES, assumed, previews
from cdn_core.formats.limits import MAX_TABLE, WESTERN, check_size, decode
from cdn_core.formats.tabular.cells import GZIP_MAGIC, ZIP_MAGIC, table_bytes
from cdn_core.formats.tabular.other_formats import refuse_other_format
from cdn_core.types import Progress
from explorer.shell.form import Form
from explorer.shell.uploads import MAX_UPLOAD_BYTES, KeptFile
from explorer.shell.visit import Dialog, Visit
from explorer.shell.work import Job

Data = TypeVar("Data")
Value = TypeVar("Value")

MAX_SOURCES = 5
MAX_LINES = 1_048_576
"""As many as a spreadsheet has."""
LIMITS = f"{MAX_UPLOAD_BYTES // 10**6} MB ({MAX_TABLE // 10**6} MB unpacked) and {MAX_LINES:,} lines"
_SMALL_BYTES = 200_000


@dataclass(frozen=True, eq=False)
class JobResult(Generic[Value]):
    """A result, with all that it was computed from, by name."""

    value: Value
    inputs: Mapping[str, object]
    remarks: tuple[str, ...] = ()

    def changed(self, inputs: Mapping[str, object]) -> list[str]:
        """The names of the inputs that are now other than they were."""
        return [name for name, was in self.inputs.items() if inputs.get(name) != was]


@dataclass(eq=False)
class Source(Generic[Data]):
    """A file, the reader's ``options`` and the visitor's ``choices`` (both JSON), and what came of it.

    One that the browser has given back has no ``data`` until it is first chosen.
    """

    slot: str
    name: str
    content: bytes = field(repr=False)
    options: Mapping[str, Any]
    choices: Mapping[str, Any] = field(default_factory=dict)
    data: Data | None = None
    findings: dict[str, JobResult[Any]] = field(default_factory=dict)
    previews: Mapping[str, str] = field(default_factory=dict)
    """If it is not Unicode: some of its words, as each code page reads them."""


class Refusal(NamedTuple):
    """A file that could not be read. ``retry`` takes changes to the reader's ``options``."""

    name: str
    cause: CDNError
    retry: Callable[..., None]
    options: Mapping[str, Any]
    previews: Mapping[str, str]


class Study(Generic[Data]):
    """The files of one kind, the one in use, and the one job that may run on it.

    ``reader()`` gives a function of ``(content, name, progress=, **options)``. It may run in a worker, so it
    refers only to frozen values.
    """

    def __init__(self, visit: Visit, key: str, reader: Callable[[], Callable[..., Data]]) -> None:
        self._visit, self._key, self._reader = visit, key, reader
        self.sources: dict[str, Source[Data]] = {}
        self.reading, self.job = Job(visit), Job(visit)
        self.refusal: Refusal | None = None
        self._chosen = ""
        visit.watch(lambda: list(visit.files), self._restore)
        visit.watch(self._kept, lambda: visit.files.update(self._kept()))

    @property
    def source(self) -> Source[Data] | None:
        """The file in use."""
        source = self.sources.get(self._chosen)
        return None if source is None or source.data is None else source

    def status(self) -> object:
        """All that controls show of the files and their reading, to be watched."""
        return list(self.sources), self.source, self.reading.status, self.reading.error, self.refusal

    def open(self, name: str, content: bytes, replacing: Source[Data] | None = None, **options: Any) -> None:
        """Read a file and use it, in place of any ``replacing``. If it cannot be read nothing changes."""
        same = [held for held in self.sources.values() if (held.name, held.content) == (name, content)]
        if same and not replacing:
            self.read(same[0], **options)
        elif replacing or len(self.sources) < MAX_SOURCES:
            self.read(Source(f"{self._key}:{secrets.token_hex(8)}", name, content, options), replacing)
        else:
            oldest = next(held for held in self.sources.values() if held is not self.source)
            words = f"The list holds {MAX_SOURCES} files. {name} would replace {oldest.name} and its results."
            go_on = partial(self.open, name, content, oldest, **options)
            self._visit.dialog = Dialog("Make room?", h.p[words], "Replace it", go_on)

    def read(self, source: Source[Data], replacing: Source[Data] | None = None, **options: Any) -> None:
        """Read a file with these options changed, and use it."""
        options = {**source.options, **options}
        compute = partial(_read, self._reader(), source.content, source.name, options)

        def take(outcome: tuple[Data | CDNError, dict[str, str]]) -> None:
            data, source.previews = outcome
            if isinstance(data, CDNError):
                retry = partial(self.read, source, replacing, **options)
                self.refusal = Refusal(source.name, data, retry, options, source.previews)
                raise data
            if replacing:
                self.remove(replacing)
            source.options, source.data = options, data
            self.sources[source.slot] = source
            self.choose(source.slot)

        self.dismiss()
        self.reading.start(compute, take, in_worker=self._needs_worker(source))

    def _needs_worker(self, source: Source[Data]) -> bool:
        return len(source.content) > _SMALL_BYTES or source.content.startswith((GZIP_MAGIC, ZIP_MAGIC))

    def choose(self, slot: str) -> None:
        """Use another of the files, or with "" none."""
        if slot and self.sources[slot].data is None:
            self.read(self.sources[slot])
        else:
            self.dismiss()
            self.job.cancel()
            self._chosen = slot

    def remove(self, source: Source[Data]) -> None:
        """Forget a file and its results, here and in the browser."""
        if source.slot == self._chosen:
            self.choose("")
        self.sources.pop(source.slot, None)
        self._visit.files.pop(source.slot, None)

    def dismiss(self) -> None:
        """Forget the file that is being read, or was refused."""
        self.reading.cancel()
        self.reading.error, self.refusal = "", None

    def picker(
        self, form: Form, label: str, none: str, offered: Callable[[Source[Data]], bool] = bool
    ) -> Node:
        """A list of the files, in which ``none`` is using none, and a button that removes the one in use."""
        names: dict[str, str] = {"": none} if none else {}
        for held in filter(offered, self.sources.values()):
            alike = sum(self.sources[slot].name == held.name for slot in names if slot)
            names[held.slot] = f"{held.name} ({alike + 1})" if alike else held.name
        source = self.source if self.source and offered(self.source) else None
        words, value = "Remove this file and its results", source.slot if source else ""
        return [
            form.select(f"{self._key}:source", None, names, value, self.choose, aria_label=label),
            source is not None
            and form.button(
                f"{self._key}:remove",
                "×",
                partial(self._ask_to_remove, source),
                class_="quiet",
                aria_label=words,
                title=words,
            ),
        ]

    def encoding_choice(self, form: Form) -> Node:
        """For a file that is not Unicode, whether refused or in use: how it was read, and the other ways."""
        file = self.refusal or self.source
        if not (file and file.previews):
            return None
        reread = file.retry if isinstance(file, Refusal) else partial(self.read, file)
        chosen = file.options.get("encoding", WESTERN)
        return h.div(".small", data_encoding=True)[
            "encoding" not in file.options
            and h.span(".caution")[assumed("The file", file.previews[WESTERN]), " If that looks wrong: "],
            form.select(
                f"{self._key}:encoding",
                None,
                {page: f"{title}: {file.previews[page]}" for page, title in CODE_PAGES.items()},
                chosen,
                lambda page: reread(encoding=page),
                aria_label="Encoding of the file",
                style="max-width: 100%",
            ),
        ]

    def _ask_to_remove(self, source: Source[Data]) -> None:
        words = f"{source.name} and its results will be forgotten. Undo does not bring them back."
        self._visit.dialog = Dialog("Remove it?", h.p[words], "Remove", partial(self.remove, source))

    def _kept(self) -> dict[str, KeptFile]:
        return {
            slot: KeptFile(
                held.name,
                held.content,
                {"options": held.options, "choices": held.choices, "chosen": slot == self._chosen},
            )
            for slot, held in self.sources.items()
        }

    def _restore(self) -> None:
        for slot, file in list(self._visit.files.items()):
            if slot.startswith(f"{self._key}:") and slot not in self.sources:
                details = file.details
                self.sources[slot] = Source(
                    slot, file.name, file.content, details["options"], details["choices"]
                )
                if details["chosen"] and not self._chosen and self.reading.status is None:
                    self._chosen = slot
                    self.read(self.sources[slot])


def _read(
    reader: Callable[..., Data], content: bytes, name: str, options: Mapping[str, Any], progress: Progress
) -> tuple[Data | CDNError, dict[str, str]]:
    """The data or the refusal, and the file's `previews`. A worker would raise only the words of an error."""
    words, options = dict[str, str](), dict(options)
    try:
        progress(0.0, f"Reading {name}")
        content = table_bytes(content, name)
        if not content.startswith(ZIP_MAGIC):
            check_size(name, max(content.count(b"\n"), content.count(b"\r")), MAX_LINES, "lines")
            if found := previews(content):
                refuse_other_format(content, name)
                words = found
                content = decode(content, name, options.pop("encoding", None)).encode()
        return reader(content, name, progress=progress, **options), words
    except CDNError as error:
        return error.with_traceback(None), words
