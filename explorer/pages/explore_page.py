"""The explorer, put together for one visitor."""

import panel as pn

from cdn_core.formats.document import Document
from explorer.inspector.inspector_pane import inspector
from explorer.lessons.runner import LessonRunner
from explorer.shell.bridge import Bridge
from explorer.shell.frame import Site, frame
from explorer.shell.uploads import received
from explorer.state.autosave import Autosave
from explorer.state.opening import examples
from explorer.state.workspace import Workspace
from explorer.tabs.registry import TABS
from explorer.views.files import open_upload
from explorer.views.formula import formula
from explorer.views.graph_panes import editor, editor_title, twin, twin_title
from explorer.views.header import explorer_header
from explorer.views.pane_layout import Enlarging, tabs
from explorer.views.question_box import ask
from explorer.views.story import story


def explore_page(site: Site, document: Document | None = None) -> pn.Template:
    """Open on ``document``; without one, on the visitor's stored work or else the first example."""
    workspace = Workspace(document or next(iter(examples().values())))
    bridge = Bridge(workspace)
    autosave = Autosave(workspace, bridge, recover=document is None)
    lessons = LessonRunner(workspace, autosave)

    def open_any(name: str, content: bytes) -> None:
        if name.lower().endswith(".toml"):
            lessons.open_file(name, content)
        else:
            open_upload(workspace, name, content)

    bridge.listeners["drop"] = lambda upload: open_any(*received(upload))
    strip, tab = tabs(workspace, TABS, lambda: workspace.document.graph_kind.tabs)

    def mark_lesson() -> None:
        lessons.pane.css_classes = ["open"] if workspace.lesson_history else []

    workspace.watch(lambda: bool(workspace.lesson_history), mark_lesson)
    enlarging = Enlarging(workspace)
    with workspace.urgent_views():
        canvas = editor(workspace)
    regions = {
        "lesson": ("Lesson", lessons.pane),
        "editor_title": ("Title", enlarging.strip("editor", editor_title(workspace))),
        "editor": ("Your model", canvas),
        "formula": ("Formula", formula(workspace)),
        "twin_title": ("Choice of view", enlarging.strip("twin", twin_title(workspace))),
        "twin": ("Equivalent view", twin(workspace)),
        "story": ("Generative story", story(workspace)),
        "inspector": ("Inspector", inspector(workspace)),
        "ask": ("Independence question", ask(workspace)),
        "tabs": ("Tabs", enlarging.strip("tab", strip)),
        "tab": ("Open tab", tab),
    }
    bar = explorer_header(workspace, bridge, autosave, site, lessons.menu, open_any)
    return frame(workspace, bridge, "explore", bar, regions)
