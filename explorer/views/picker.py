"""Two ways to build a claim without typing: click nodes in the drawing, or tick names in a list."""

from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.graphs.pictures.diagram import RoleName
from explorer.edits.asking import with_role
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.state.workspace import Workspace

ROLES: dict[RoleName, tuple[str, str]] = {
    "a": ("A", "in set A"),
    "b": ("B", "in set B"),
    "value": ("=", "observed at a value"),
    "at_most": ("≤", "at most a value"),
    "at_min": ("min", "at its minimum"),
}
"""Each role's sign and meaning."""

MOST_ROWS = 40


class Picker:
    """A row of role buttons that turn clicks on nodes into picks, and a menu of all the variables."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.search = ""

    def render(self, form: Form) -> Node:
        """The row."""
        picking = self._workspace.picking
        buttons = [self._role_button(form, role) for role in ROLES]
        stop = partial(self._pick, None)
        return h.div(".row.picker", data_row="picker")[
            h.span(".muted")["Click"],
            h.div(".segmented", role="group", aria_label="Pick variables by clicking nodes")[buttons],
            form.button(
                "pick:done", "Done", stop, class_="primary", data_on_escape=True, title="Or press Esc"
            )
            if picking
            else form.menu("choose", "List", self._list(form), title="Choose variables from a list"),
        ]

    def _pick(self, role: RoleName | None) -> None:
        self._workspace.picking = None if role == self._workspace.picking else role

    def _role_button(self, form: Form, role: RoleName) -> Node:
        symbol, meaning = ROLES[role]
        return form.button(
            f"pick:{role}",
            h.span(data_role=role)[symbol],
            partial(self._pick, role),
            aria_pressed=str(self._workspace.picking == role).lower(),
            aria_label=f"{symbol}: click the variables that are {meaning}",
            title=f"Click the variables {meaning}",
        )

    def _list(self, form: Form) -> Node:
        document = self._workspace.document
        model, roles = document.model, document.claim.roles
        long = len(model.graph.nodes) > MOST_ROWS // 4
        search = self.search.strip().casefold() if long else ""
        found = [name for name in model.graph.nodes if search in name.casefold()]
        if len(found) > MOST_ROWS:
            found.sort(key=lambda name: name not in roles)

        def box(name: str, role: RoleName) -> Node:
            return h.input(
                form.on(f"role:{role}:{name}", lambda _: self._workspace.edit(with_role, [name], role)),
                type="checkbox",
                checked=roles.get(name) == role,
                disabled=role == "at_min" and name not in model.levels,
                aria_label=f"{name} {ROLES[role][1]}",
            )

        def row(name: str) -> Node:
            label = h.th(scope="row")[typeset.math(typeset.name(name, roles.get(name)))]
            return h.tr(data_row=name)[label, [h.td[box(name, role)] for role in ROLES]]

        heads = [h.th(scope="col", data_role=role)[meaning] for role, (_, meaning) in ROLES.items()]
        find = partial(setattr, self, "search")
        return [
            long and form.text("find", "Find", self.search, find, data_live=True),
            h.table(".roles")[h.thead[h.tr[h.td, heads]], h.tbody[map(row, islice(found, MOST_ROWS))]],
            len(found) > MOST_ROWS
            and h.p(".muted")[f"Type above to find the other {len(found) - MOST_ROWS}."],
            h.p(".muted")[
                "A variable with no tick is unobserved." if found else "There is no such variable."
            ],
        ]
