"""Which panes are on screen: the open tab, and a canvas or tab that is enlarged to the room of all three."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.tab_settings import IndependenceSettings
from explorer.state.workspace import Workspace
from explorer.views.header import icon

Part = Literal["editor", "twin", "tab"]
Page = TypeVar("Page", bound=Workspace)

_NAMES: dict[Part, str] = {"editor": "your model", "twin": "the equivalent view", "tab": "the open tab"}
_OUTWARDS = "M9.5 2.5h4v4m0-4L9 7M6.5 13.5h-4v-4m0 4L7 9"
_INWARDS = "M13 7H9V3m0 4 4.5-4.5M3 9h4v4m0-4-4.5 4.5"


def tabs(
    workspace: Page,
    builders: Mapping[str, tuple[str, Callable[[Page], Viewable]]],
    offered: Callable[[], Sequence[str]] | None = None,
) -> tuple[Viewable, Viewable]:
    """Return the strip of tabs and the pane under it. A tab is built when it is first shown.

    ``builders`` maps each tab's key to its title and its maker. The strip has the keys that are
    ``offered()``, by default all.
    """
    built: dict[str, Viewable] = {}
    pane = pn.Column(sizing_mode="stretch_both", margin=0)
    keys = offered or (lambda: list(builders))

    def inputs() -> object:
        return workspace.tab, keys()

    def choose(key: str) -> None:
        workspace.show(tab=key)

    def show() -> None:
        key = workspace.tab
        if key not in keys():  # a hand-edited link, or another kind of graph
            choose(keys()[0])
            return
        if key not in built:
            built[key] = builders[key][1](workspace)
        pane.objects = [built[key]]

    def render(form: Form) -> Node:
        titles = {key: builders[key][0] for key in keys()}
        return h.div(".tabs")[form.segmented("tab", "Tabs", titles, workspace.tab, choose)]

    workspace.watch(inputs, show)
    return Live(workspace, inputs, render), pane


class Enlarging:
    """Which part is enlarged, if any. It belongs to this screen, so links and files do not hold it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.part: Part | None = None
        # A link or a lesson that opens a tab means it to be seen.
        workspace.watch(
            lambda: (workspace.tab, IndependenceSettings.of(workspace.document).view), self._uncover_tab
        )

    def _uncover_tab(self) -> None:
        if self.part != "tab":
            self.part = None

    def strip(self, part: Part, title: Viewable) -> Viewable:
        """The strip above ``part``: its ``title``, then the button. The page's CSS looks for `.enlarged`."""

        def enlarged() -> bool:
            return self.part == part

        def toggle() -> None:
            self.part = None if enlarged() else part

        def render(form: Form) -> Node:
            label = f"Enlarge {_NAMES[part]}"
            return form.button(
                f"enlarge:{part}",
                icon(_INWARDS if enlarged() else _OUTWARDS),
                toggle,
                class_="quiet enlarge",
                aria_label=label,
                aria_pressed=str(enlarged()).lower(),
                title="Show everything again" if enlarged() else label,
            )

        def mark() -> None:
            row.css_classes = ["enlarged"] if enlarged() else []

        button = Live(self._workspace, enlarged, render, css=("titles",), sizing_mode=None, align="center")
        row = pn.Row(title, button, sizing_mode="stretch_width", margin=0)
        self._workspace.watch(enlarged, mark)
        return row
