"""The header's Lessons menu, with the student's progress in each entry."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from explorer.lessons.catalogue import headings, texts
from explorer.lessons.progress import (
    count_done,
    own_lessons,
    own_name,
    practice_answers,
    practice_sets,
    work_in,
)
from explorer.shell.form import Form
from explorer.state.workspace import Workspace


def lessons_menu(
    workspace: Workspace,
    form: Form,
    follow: Callable[[dict[str, str]], None],
    open_file: Callable[[str, bytes], None],
) -> Node:
    """The bundled lessons, a lecturer's own, and practice. ``follow`` opens what an address names."""
    stored = workspace.stored

    def entry(key: str, label: Node, progress: str, address: dict[str, str], **attributes: Any) -> Node:
        note = progress and h.small(data_progress=True, style="float: right; margin-left: 1.5em")[progress]
        return form.button(key, [note, label], partial(follow, address), **attributes)

    def progress(name: str, asking: Sequence[str]) -> str:
        done = count_done(stored, name, asking)
        return f"{done} of {len(asking)} done" if done else "begun" if work_in(stored, name) else ""

    lessons = [
        entry(
            f"lesson:{key}",
            f"{number}. {title}",
            progress(key, asking),
            {"lesson": key},
            title=summary,
            data_lesson=key,
        )
        for number, (key, (title, summary, asking)) in enumerate(headings().items(), 1)
    ]
    own = [
        entry(
            f"own-lesson:{each.title}",
            each.title,
            progress(own_name(each.title), each.asking),
            {"lesson-text": each.link},
        )
        for each in own_lessons(stored)
    ]
    sets = [
        entry(
            f"practice:{seed}:{level}",
            f"Practice set {seed}, level {level}",
            f"{len(practice_answers(stored, seed, level))} done",
            {"practice": str(level), "seed": str(seed)},
        )
        for seed, level in practice_sets(stored)
    ]
    practice = ["Practice", h.small["Endless questions: does this graph imply this claim?"]]
    sample = partial(workspace.download, "lesson.toml", next(iter(texts().values())))
    items: list[Node] = [
        lessons,
        own,
        h.hr(style="border: 0; border-top: 1px solid var(--line)"),
        entry("practice", practice, "", {"practice": ""}),
        sets,
        form.file("lesson-file", "Open your own lesson…", open_file, accept=".toml,.txt"),
        form.button("lesson-sample", "Save a lesson file to start from", sample),
    ]
    return form.menu("lessons", "Lessons", items, class_="quiet")
