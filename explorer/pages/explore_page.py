"""The explorer, put together for one visitor."""

from typing import Any

import panel as pn

from cdn_core.errors import FormatError
from cdn_core.formats.document import Document
from explorer.figures.slider_strip import slider_strip
from explorer.figures.web_page_dialog import WebPageDialog
from explorer.inspector.inspector_pane import inspector
from explorer.lessons.runner import LessonRunner
from explorer.shell.bridge import Bridge
from explorer.shell.frame import Site, frame
from explorer.shell.uploads import received, received_all
from explorer.state.autosave import Autosave
from explorer.state.opening import examples
from explorer.state.workspace import Workspace
from explorer.tabs.registry import TABS
from explorer.views.canvas import Canvas
from explorer.views.files import open_upload
from explorer.views.formula import formula
from explorer.views.graph_panes import editor, editor_title, twin, twin_title
from explorer.views.header import explorer_header
from explorer.views.pane_layout import PaneLayout, tabs
from explorer.views.question_box import ask
from explorer.views.story import story


def explore_page(site: Site, document: Document | None = None) -> pn.Template:
    """Open on ``document``; without one, on the visitor's stored work or else the first example."""
    workspace = Workspace(document or next(iter(examples().values())))
    bridge = Bridge(workspace)
    autosave = Autosave(workspace, bridge, recover=document is None)
    lessons = LessonRunner(workspace, autosave)

    def open_any(name: str, content: bytes) -> None:
        if lessons.take_homework([(name, content)]):
            return
        if name.lower().endswith(".toml"):
            lessons.open_file(name, content)
        else:
            open_upload(workspace, name, content)

    def drop(upload: dict[str, Any]) -> None:
        if "files" not in upload:
            open_any(*received(upload))
        elif not lessons.take_homework(received_all(upload)):
            raise FormatError(
                "None of those files is homework. Drop models, tables and lessons one at a time."
            )

    bridge.listeners["drop"] = drop
    strip, tab = tabs(workspace, TABS, lambda: workspace.document.graph_kind.tabs)

    def mark_lesson() -> None:
        lessons.pane.css_classes = ["open"] if workspace.lesson_history else []

    workspace.watch(lambda: bool(workspace.lesson_history), mark_lesson)
    layout = PaneLayout(workspace)
    with workspace.urgent_views():
        canvas = editor(workspace)

    def urgent_twin() -> Canvas:
        with workspace.urgent_views(lambda: not workspace.slider):  # not for a click on a bar
            return twin(workspace)

    sliders = slider_strip(workspace, lambda: "sliders" in layout.shown)
    layout.mark(sliders)
    regions = {
        "lesson": ("Lesson", lessons.pane),
        "editor_title": ("Title", layout.strip("editor", editor_title(workspace))),
        "editor": ("Your model", canvas),
        "formula": ("Formula", formula(workspace)),
        "twin_title": ("Choice of view", layout.strip("twin", twin_title(workspace))),
        "twin": ("Equivalent view", urgent_twin()),
        "story": ("Generative story", story(workspace)),
        "inspector": ("Inspector", inspector(workspace)),
        "ask": ("Independence question", ask(workspace)),
        "sliders": ("Sliders", sliders),
        "tabs": ("Tabs", layout.strip("tab", strip)),
        "tab": ("Open tab", tab),
    }
    bar = explorer_header(
        workspace, bridge, autosave, site, lessons.menu, open_any, layout, WebPageDialog(workspace)
    )
    return frame(workspace, bridge, "explore", bar, regions, side=("inspector", "ask"))
