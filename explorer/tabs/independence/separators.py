"""The minimal separators of one pair of the claim."""

from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.implied import minimal_separators
from cdn_core.graphs.separation import independent
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.work import Latest
from explorer.state.edits.claim_edits import with_claim
from explorer.state.tab_settings import IndependenceSettings
from explorer.state.workspace import Workspace
from explorer.tabs.independence.pair_controls import follow, is_open, pair_choice

MAX_SEPARATORS = 20

_Asked = tuple[Graph, str, str]


class Separators:
    """Lists the first few; a click on one asks it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._found: Latest[tuple[_Asked, list[tuple[str, ...]]]] = Latest(
            workspace, partial(is_open, workspace, "reason")
        )
        follow(workspace, "reason", self._asked, self._search)

    def inputs(self) -> object:
        """What the controls depend on."""
        return self._asked(), self._workspace.document.claim, self._found.finished

    def controls(self, form: Form) -> Node:
        """The pair and its separators."""
        asked, found = self._asked(), self._found.result
        if asked is None:
            return None
        _, a, b = asked
        pair = [typeset.math(typeset.name(a, "a")), " and ", typeset.math(typeset.name(b, "b"))]
        if found and found[0] == asked:
            answer = self._answer(form, asked, found[1])
        else:
            answer = h.p(".muted.slow", data_row="waiting")[self._found.error or "Searching…"]
        return [
            h.h3["Minimal separators"],
            pair_choice(form, self._workspace, self._workspace.document.claim, (a, b)),
            h.p(".muted")["Of ", pair, ", among observed variables:"],
            answer,
        ]

    def _asked(self) -> _Asked | None:
        document = self._workspace.document
        claim = document.claim
        if not (claim.a and claim.b):
            return None
        return document.model.graph, *(
            IndependenceSettings.of(document).pair(claim) or (claim.a[0], claim.b[0])
        )

    def _search(self) -> None:
        if asked := self._asked():
            self._found.request(lambda: (asked, list(islice(minimal_separators(*asked), MAX_SEPARATORS + 1))))

    def _answer(self, form: Form, asked: _Asked, found: list[tuple[str, ...]]) -> Node:
        workspace, (graph, a, b) = self._workspace, asked
        if not found:
            path = independent(graph, a, b).path
            why = "They are adjacent."
            if path and len(path.links) > 1:
                why = "They are not adjacent, yet whatever is observed, some path stays open."
            return h.p(data_separators="none")[h.strong["None exists."], " ", why]

        def row(place: int, names: tuple[str, ...]) -> Node:
            label = (
                typeset.math("{", typeset.names(names, "value"), "}") if names else h.strong["The empty set"]
            )
            ask = partial(workspace.edit, with_claim, Claim.of(a, b, names))
            return h.li[form.button(f"separator:{place}", label, ask, class_="link", title="Ask this claim")]

        filters = {"view": "list", "group": "conditional", "first_variable": a, "second_variable": b}
        list_all = partial(workspace.edit, IndependenceSettings.changed, **filters)
        return [
            h.ul(".separators", data_separators="some" if found[0] else "empty")[
                [row(*each) for each in enumerate(found[:MAX_SEPARATORS])]
            ],
            not found[0] and h.p["They are independent with nothing observed."],
            len(found) > MAX_SEPARATORS
            and h.p[
                f"These are the first {MAX_SEPARATORS}. ",
                form.button("all", "List them all", list_all, class_="link"),
            ],
        ]
