"""Stepping through the paths between A and B in the Reason view. They are found as they are read."""

from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import Marks
from cdn_core.editing.editor import AnyModel
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.path_listing import JudgedPath, all_paths
from explorer.shell.form import Form
from explorer.state.computed import Computed
from explorer.state.tab_settings import TAB
from explorer.state.workspace import Workspace
from explorer.tabs.independence.pair_controls import is_open
from explorer.views.diagrams import twin_view

FIRST_BATCH = 16

_Request = tuple[AnyModel, Claim, int]


def _first_paths(request: _Request, _earlier: object) -> tuple[list[JudgedPath], bool]:
    """So many paths, and whether they are all."""
    model, claim, count = request
    found = list(islice(all_paths(model, claim), count + 1))
    return found[:count], len(found) <= count


class PathStepper:
    """The place among the paths. It stays while only the conditions change, so a path is seen to open."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._place: int | None = None
        self._count = FIRST_BATCH
        workspace.watch(self._ends, partial(self._go, None))
        self._found = Computed(
            workspace, self._shown, self._request, _first_paths, lambda asked: (asked[0].graph, asked[1])
        )
        workspace.watch(self._equivalent_view, self._clear_equivalent_view)

    @property
    def current(self) -> JudgedPath | None:
        """The path on show, if the visitor is stepping and it has been found."""
        if self._place is None or not self._shown() or not self._found.result:
            return None
        paths = self._found.result[0]
        return paths[self._place] if self._place < len(paths) else None

    def inputs(self) -> object:
        """What `controls` and `current` depend on."""
        return self._place, self._shown(), self._place is not None and self._found.state

    def controls(self, form: Form) -> Node:
        """A link that starts the stepping, or the pager."""
        place = self._place
        if place is None:
            start = form.button("paths", "Step through all the paths", partial(self._go, 0), class_="link")
            return h.p(data_row="paths")[start]
        paths, complete = self._found.result or ([], False)
        if place < len(paths):
            status = f"Path {place + 1:,} of {len(paths):,}{'' if complete else '+'}, shortest first"
        else:
            status = "There is no path." if complete else self._found.error or "Searching…"
        more = place + 1 < len(paths) + (not complete)
        back, forth = (partial(self._go, place + step) for step in (-1, 1))
        return h.div(".row.pager", data_row="path-pager")[
            form.button("path:previous", "‹", back, aria_label="Previous path", disabled=not place),
            form.button("path:next", "›", forth, aria_label="Next path", disabled=not more),
            h.span(role="status", data_path_place=True)[status],
            form.button("path:done", "Done", partial(self._go, None), class_="quiet"),
        ]

    def _equivalent_view(self) -> object:
        document = self._workspace.document
        return self.current is not None and (twin_view(document), document.asked)

    def _clear_equivalent_view(self) -> None:
        """Another view has other paths, and its verdict's path would be taken for the one on show."""
        workspace, document = self._workspace, self._workspace.document
        workspace.view_marks = {key: marks for key, marks in workspace.view_marks.items() if key[0] != TAB}
        if self.current:
            caption = "The paths are those of your model, on the left."
            workspace.view_marks[TAB, twin_view(document)] = Marks(document.asked.roles, caption=caption)

    def _shown(self) -> bool:
        return is_open(self._workspace, "reason")

    def _ends(self) -> object:
        """All that the list of paths depends on, apart from which are open."""
        document = self._workspace.document
        claim = document.claim
        return self._workspace.work, document.model.graph.as_written, claim.a, claim.b, claim.do

    def _go(self, place: int | None) -> None:
        self._place = place
        if place is None:
            self._count = FIRST_BATCH
        elif place + 1 >= self._count:
            self._count *= 2

    def _request(self) -> _Request | None:
        document = self._workspace.document
        return None if self._place is None else (document.model, document.claim, self._count)
