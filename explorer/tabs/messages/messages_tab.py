"""The Messages tab: the engine's own run, a step at a time.

A discrete DAG or a factor graph gets sum-product, and any other model derivative-sum-product at one point.
The engine runs again when the model, root, evidence or point changes; stepping only reads its trace.
"""

from dataclasses import replace
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import NO_MARKS
from cdn_core.errors import SingularError, TooWideError
from cdn_core.graphs.views import view_names
from cdn_core.models.cdn import CDN
from cdn_core.models.working.network import tied_variables
from cdn_core.models.working.sum_product import SumProductWalk
from cdn_core.models.working.walk import Walk
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.computed import Computed
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.tabs.messages.controls import Controls
from explorer.tabs.messages.derivative_steps import DerivativeSteps
from explorer.tabs.messages.notation import listed
from explorer.tabs.messages.player import Player, Steps, card, step_buttons, step_list
from explorer.tabs.messages.request import WalkRequest, WalkResult, answer
from explorer.tabs.messages.sum_product_steps import SumProductSteps
from explorer.views.diagrams import twin_view, view_refusal

TAB = "messages"


class _MessagesTab:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._computed = Computed(
            workspace, lambda: workspace.tab == TAB, self._asked, answer, WalkRequest.structure
        )
        self._player = Player(workspace, self._walk)
        workspace.watch_in_tab(
            TAB, lambda: (self._walk(), self._player.number, workspace.document.claim), self._mark_drawings
        )

    def inputs(self) -> object:
        twin = Showing.of(self._workspace.document).twin
        return self._asked(), self._computed.state, self._player.number, self._player.playing, twin

    def render(self, form: Form) -> Node:
        computed, found, shown = self._computed, self._computed.result, self._steps()
        if not self._workspace.document.model.variables:
            return h.p(".padded.muted")["Draw a variable or two, then watch the messages pass among them."]
        if computed.error:
            return h.p(".padded.fault", role="alert")[computed.error]
        if found is None:
            return h.p(".padded.muted")["Working…"]
        controls = Controls(self._workspace, form, found)
        if shown:
            stage = [step_buttons(form, shown, self._player), card(shown, self._player.number)]
        else:
            stage = [h.div(".card.stack")[_why_no_walk(form, found, controls)]]
        return h.div(".messages", aria_busy=str(computed.busy).lower())[
            controls.render(shown is not None and self._view_button(form, shown)),
            h.div(".stage", data_row="stage")[stage],
            shown is not None and step_list(form, shown, self._player),
        ]

    def _view_button(self, form: Form, shown: Steps) -> Node:
        """The way to the equivalent view that draws these messages, unless it is on screen."""
        document = self._workspace.document
        names = view_names(document.model.graph, document.graph_kind)
        return [
            h.p(data_row="view")[
                form.button("view", f"Show the {names[key].lower()}", partial(self._workspace.show, twin=key))
            ]
            for key in self._hidden_views(shown)
        ]

    def _hidden_views(self, shown: Steps) -> list[str]:
        document = self._workspace.document
        others = view_names(document.model.graph, document.graph_kind).keys() - {twin_view(document)}
        keys = others & shown.view_marks(shown.walk.steps[0]).keys()
        return [key for key in keys if not view_refusal(document, key)]

    def _walk(self) -> Walk | SumProductWalk | None:
        return self._computed.result.walk if self._computed.result else None

    def _steps(self) -> Steps | None:
        found = self._computed.result
        if found is None or found.walk is None or found.comparison is None:
            return None
        if isinstance(found.walk, SumProductWalk):
            return SumProductSteps(found.walk, found.comparison)
        return DerivativeSteps(found.walk, found.comparison)

    def _asked(self) -> WalkRequest:
        return WalkRequest.of(self._workspace.document)

    def _mark_drawings(self) -> None:
        workspace, shown = self._workspace, self._steps()
        workspace.tab_marks[TAB] = NO_MARKS
        workspace.view_marks = {key: marks for key, marks in workspace.view_marks.items() if key[0] != TAB}
        if shown:
            step = shown.walk.steps[self._player.number]
            roles = {} if self._asked().own else workspace.document.claim.roles
            workspace.tab_marks[TAB] = replace(shown.marks(step), roles=roles)
            for key, marks in shown.view_marks(step).items():
                workspace.view_marks[TAB, key] = replace(marks, roles=roles)
            if not Showing.of(workspace.document).twin:  # a view that the visitor has chosen stays
                for key in self._hidden_views(shown):
                    workspace.show(twin=key)


def _why_no_walk(form: Form, found: WalkResult, controls: Controls) -> Node:
    """Why there is no walk, and the way to one."""
    model, fault = found.request.model, found.fault
    if fault is None and found.request.done:
        return h.p(".muted")["Every variable is set by do, so nothing is left to compute."]
    if fault is None:
        return h.p(".muted")[
            "No variable is at a value, so nothing is differentiated. Tick one, or give it one."
        ]
    way_out: Node = None
    if isinstance(model, CDN) and isinstance(fault, SingularError):
        tied = tied_variables(model, [*found.request.absent, *found.request.bounded])
        label = ["Marginalise ", listed(tied), " and go on"]
        way_out = h.p[form.button("untie", label, partial(controls.marginalise, tied))]
    elif isinstance(fault, TooWideError):
        untick = ", or untick variables to marginalise them" if isinstance(model, CDN) else ""
        way_out = h.p[f"The cost is exponential in the width. Remove edges that close loops{untick}."]
    return [h.p(".fault", role="alert")[str(fault)], way_out]


def messages_tab(workspace: Workspace) -> Live:
    """Build the tab."""
    tab = _MessagesTab(workspace)
    inputs = workspace.while_in_tab(TAB, tab.inputs)
    return Live(workspace, inputs, tab.render, css=("messages",), sizing_mode="stretch_both")
