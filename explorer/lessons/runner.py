"""The Lessons menu, and the pane at the left in which a lesson or practice runs.

Either one lends the page a document, so the visitor's own stays as it is. Their addresses are
``lesson=KEY&step=2``, ``lesson-text=PACKED&step=2`` for a lecturer's own, and
``practice=1&seed=7&question=3``.
"""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import TypeVar
from urllib.parse import urlencode

import htpy as h
from htpy import Node

from cdn_core.errors import FormatError
from cdn_core.formats.limits import decode
from cdn_core.formats.link import packed, unpacked
from cdn_core.graphs.practice import LEVELS
from cdn_core.models.measure import work_limit
from explorer.lessons.catalogue import bundled, headings, texts
from explorer.lessons.checking import faults_of
from explorer.lessons.following import Following
from explorer.lessons.lesson import Lesson
from explorer.lessons.practising import Practising, Score, prepare
from explorer.lessons.reading import parse_lesson
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import MAX_QUERY_WORK, run_aside
from explorer.state.keeper import Keeper
from explorer.state.workspace import Workspace

Result = TypeVar("Result")

SEEDS = 100_000
MOST_FAULTS_SHOWN = 3
_MOST_DIGITS = 18


class LessonRunner:
    """``pane`` has no width until something runs in it."""

    def __init__(self, workspace: Workspace, keeper: Keeper) -> None:
        self._workspace = workspace
        self._running: Following | Practising | None = None
        self._awaited: object = None
        """Stands for what is being prepared on another thread, unless it is no longer wanted."""
        workspace.watch(self._inputs, self._settle)
        keeper.followers.append(self._follow)
        self.pane = Live(
            workspace, self._inputs, self._render, css=("lessons",), sizing_mode="stretch_height"
        )

    def menu(self, form: Form) -> Node:
        """The header's button: practice, the bundled lessons, and a lecturer's own."""
        lessons = [
            form.button(
                f"lesson:{key}",
                [f"{number}. {title}"],
                partial(self._open_bundled, key, {}),
                title=summary,
                data_lesson=key,
            )
            for number, (key, (title, summary)) in enumerate(headings().items(), 1)
        ]
        practice = ["Practice", h.small["Endless questions: does this graph imply this claim?"]]
        sample = partial(self._workspace.download, "lesson.toml", next(iter(texts().values())))
        items: list[Node] = [
            lessons,
            h.hr(style="border: 0; border-top: 1px solid var(--line)"),
            form.button("practice", practice, partial(self._practise, {})),
            form.file("lesson-file", "Open your own lesson…", self.open_file, accept=".toml,.txt"),
            form.button("lesson-sample", "Save a lesson file to start from", sample),
        ]
        return form.menu("lessons", "Lessons", items, class_="quiet")

    def open_file(self, name: str, content: bytes) -> None:
        """Open a lecturer's lesson, and tell them of any question or fact in it that fails."""

        def read() -> tuple[Lesson, str, list[str]]:
            text = decode(content, name)
            lesson = parse_lesson(text)
            with work_limit(MAX_QUERY_WORK):
                return lesson, packed(text), faults_of(lesson)

        self._open_own(read, {})

    def _inputs(self) -> object:
        running = self._running
        return running, self._workspace.lent is None, running and running.inputs()

    def _settle(self) -> None:
        if self._workspace.lent is None:  # also when an example or a file has taken the page
            self._running = None
        running = self._running
        if running:
            running.settle()
        self._workspace.address = {**running.link, **running.progress} if running else {}

    def _follow(self, address: dict[str, str]) -> None:
        if "lesson" in address:
            self._open_bundled(address["lesson"], address)
        elif link := address.get("lesson-text"):
            text = unpacked(link, "lesson file")
            self._open_own(lambda: (parse_lesson(text), link, []), address)
        elif "practice" in address:
            self._practise(address)
        else:
            self._close()

    def _open_bundled(self, key: str, address: Mapping[str, str]) -> None:
        if key not in texts():
            raise FormatError(f"There is no lesson {key[:60]!r} here. The Lessons menu lists them all.")
        after = dict(pairwise(texts())).get(key)
        onward = partial(self._open_bundled, after, {}) if after else None
        self._start(Following(self._workspace, bundled(key), {"lesson": key}, onward), address)

    def _open_own(
        self, read: Callable[[], tuple[Lesson, str, list[str]]], address: Mapping[str, str]
    ) -> None:
        def start(result: tuple[Lesson, str, list[str]]) -> None:
            lesson, link, faults = result
            self._start(Following(self._workspace, lesson, {"lesson-text": link}), address)
            if faults:
                self._workspace.notify("\n".join(faults[:MOST_FAULTS_SHOWN]), "warning")

        self._await(read, start)

    def _await(self, compute: Callable[[], Result], start: Callable[[Result], None]) -> None:
        awaited = self._awaited = object()
        run_aside(
            self._workspace, compute, lambda result: start(result) if self._awaited is awaited else None
        )

    def _start(self, following: Following, address: Mapping[str, str]) -> None:
        following.start(_whole(address, "step", 1), address.get("marks", ""))
        self._run(following)

    def _practise(self, address: Mapping[str, str]) -> None:
        seed = _whole(address, "seed", secrets.randbelow(SEEDS))
        level, number = _whole(address, "practice", min(LEVELS)), max(_whole(address, "question", 1), 1)
        right, asked, scored = (_whole(address, key, 0) for key in ("right", "asked", "scored"))
        score = Score(min(right, asked), asked, scored)
        self._await(
            partial(prepare, level, number, seed),
            lambda first: self._run(Practising(self._workspace, seed, first, score)),
        )

    def _run(self, running: Following | Practising) -> None:
        self._running, self._awaited, self._workspace.notice = running, None, None

    def _close(self) -> None:
        self._awaited = None
        self._workspace.give_back()

    def _keep(self) -> None:
        self._workspace.load(self._workspace.document)
        self._workspace.notify("This model is now yours. Undo brings back the one that you had.")

    def _render(self, form: Form) -> Node:
        running = self._running
        if running is None:
            return None
        copy = partial(self._workspace.copy_link, urlencode(running.link))
        leave = "Close, and return to your own model"
        # A new key for each step or question starts it scrolled to the top.
        place = " ".join(value[-20:] for value in running.link.values())
        return h.div(".lesson")[
            h.div(".head.stack")[
                h.div(".row")[
                    h.h2(".grow")[running.title],
                    form.button("close", "×", self._close, class_="quiet", title=leave, aria_label=leave),
                ],
                running.header(form),
            ],
            h.div(".body.stack", data_row=place, tabindex="0", role="group", aria_label="This step")[
                running.body(form)
            ],
            h.div(".foot.stack", data_row="foot")[
                h.div(".row")[running.footer(form)],
                h.div(".row.apart.small")[
                    form.button("copy-link", "Copy link", copy, class_="link", title="A link to this place"),
                    form.button("keep", "Keep this model as mine", self._keep, class_="link"),
                ],
            ],
        ]


def _whole(address: Mapping[str, str], key: str, default: int) -> int:
    text = address.get(key, "")
    return int(text) if text.isdecimal() and len(text) <= _MOST_DIGITS else default
