"""Figure links: making one in the Share menu, opening one, and the bar at the foot of a figure.

A figure's hash has ``figure``, which lists its panes, and ``model``. It may also have ``theme=dark`` and
``select``, a JSON list of the parts whose sliders show. The browser stores nothing for such a page.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlencode

import htpy as h
from htpy import Node

from explorer.shell.form import Form
from explorer.state.autosave import fragment_of
from explorer.state.workspace import History, Workspace
from explorer.views.pane_layout import PANES, PARTS, USUAL, Pane, PaneLayout, pane_boxes

FRAME_SIZE = 900, 550


class FigureLinks:
    """``panes`` are those that the next link will have."""

    def __init__(self, workspace: Workspace, layout: PaneLayout) -> None:
        self._workspace, self._layout = workspace, layout
        self.panes = USUAL
        self._opened: tuple[History, tuple[str, ...]] | None = None

    def fragment(self) -> str:
        """The hash of a figure of what is on screen."""
        workspace = self._workspace
        address = {"figure": ".".join(pane for pane in PANES if pane in self.panes)}
        if workspace.dark:
            address["theme"] = "dark"
        if workspace.selection and self.panes & {"sliders", "inspector"}:
            address["select"] = json.dumps(workspace.selection)
        return f"{urlencode(address)}&{fragment_of(workspace.document)}"

    def follow(self, address: Mapping[str, str]) -> None:
        """Become the figure that an address names, if it names one. Panes that are unknown are left out."""
        if "figure" not in address:
            return
        named = address["figure"].split(".")
        panes = frozenset(pane for pane in PANES if pane in named)
        self._layout.figure = panes if panes & PARTS else panes | USUAL
        with suppress(ValueError, TypeError, RecursionError):  # a selection that is damaged is none
            self._workspace.select(map(str, json.loads(address.get("select", "[]"))))
        self._opened = self._workspace.own, self._workspace.selection

    def menu(self, form: Form) -> Node:
        """The header's Share menu."""
        workspace = self._workspace

        def choose(panes: frozenset[Pane]) -> None:
            self.panes = panes

        def embed() -> None:
            width, height = map(str, FRAME_SIZE)
            title = workspace.document.title or "A figure from CDN Explorer"
            frame = {"title": title, "width": width, "height": height, "style": "max-width: 100%; border: 0"}
            workspace.copy_link(self.fragment(), frame=frame)

        whole = ["Copy a link", h.small["The whole page, with this model"]]
        items = [
            form.button("share", whole, lambda: workspace.copy_link(fragment_of(workspace.document))),
            h.h3["A live figure, for a slide or a web page"],
            pane_boxes(form, "figure", self.panes, choose),
            h.div(".row.export")[
                form.button("figure-link", "Copy its link", lambda: workspace.copy_link(self.fragment())),
                form.button("figure-frame", "Copy as an iframe", embed),
            ],
        ]
        return form.menu("sharing", "Share", items, class_="quiet")

    def bar(self, form: Form) -> Node:
        """The figure's title, Reset, and the way to the whole page, which takes any changes along."""
        workspace = self._workspace

        def reset() -> None:
            if self._opened:
                workspace.own, selection = self._opened
                workspace.select(selection)
                workspace.picking = workspace.notice = None

        return h.nav(".bar.foot", aria_label="Figure")[
            h.h1(".grow.clipped")[workspace.document.title or "CDN Explorer"],
            form.button("reset", "Reset", reset, class_="quiet"),
            h.a(href=f"#{fragment_of(workspace.document)}", target="_blank")["Open the whole page ↗"],
        ]
