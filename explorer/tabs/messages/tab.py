"""The Messages tab: the engine's own run at one point, a step at a time."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.errors import SingularError, TooWideError
from cdn_core.graphs.pictures.diagram import NO_MARKS
from cdn_core.models.cdn import CDN
from cdn_core.models.working.start import tied_variables
from cdn_core.models.working.walk import Walk
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.workspace import Workspace
from explorer.tabs.messages.controls import Controls
from explorer.tabs.messages.notation import listed
from explorer.tabs.messages.player import Player
from explorer.tabs.messages.question import Answer, Question, answer
from explorer.tabs.messages.spotlight import spotlight
from explorer.tabs.messages.stepping import card, step_list, transport

TAB = "messages"


class _MessagesTab:
    """The engine runs when the model, root or point changes. Stepping only reads its trace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._latest: Latest[Answer] = Latest(workspace, shown=lambda: workspace.tab == TAB)
        self._player = Player(workspace, self._walk)
        workspace.watch_in_tab(TAB, lambda: Question.of(workspace.document), self._ask)
        workspace.watch_in_tab(TAB, lambda: (self._walk(), self._player.number), self._light)

    def inputs(self) -> object:
        latest, player = self._latest, self._player
        return Question.of(self._workspace.document), latest.finished, player.number, player.playing

    def render(self, form: Form) -> Node:
        latest, found = self._latest, self._latest.result
        if not self._workspace.document.model.variables:
            return h.p(".padded.muted")[
                "Draw a variable or two, then watch the messages compute their density."
            ]
        if found is None:
            failed = latest.error and not latest.busy
            return (
                h.p(".padded.fault", role="alert")[latest.error]
                if failed
                else h.p(".padded.muted")["Working…"]
            )
        controls = Controls(self._workspace, form, found)
        if found.walk and found.comparison:
            stage = [
                transport(form, found.walk, self._player),
                card(found.walk, found.comparison, self._player.number),
            ]
        else:
            stage = [h.div(".card.stack")[_obstacle(form, found, controls)]]
        return h.div(".messages", aria_busy=str(latest.busy).lower())[
            controls.render(),
            h.div(".stage", data_row="stage")[stage],
            found.walk is not None and step_list(form, found.walk, self._player),
        ]

    def _walk(self) -> Walk | None:
        return self._latest.result.walk if self._latest.result else None

    def _ask(self) -> None:
        self._latest.request(partial(answer, Question.of(self._workspace.document), self._latest.result))

    def _light(self) -> None:
        walk = self._walk()
        self._workspace.spotlights[TAB] = (
            spotlight(walk, walk.steps[self._player.number]) if walk else NO_MARKS
        )


def _obstacle(form: Form, found: Answer, controls: Controls) -> Node:
    """Why there is no walk, and the way to one."""
    model, fault = found.question.model, found.fault
    if fault is None:
        return h.p(".muted")["Every variable is marginalised. Tick one to give it a value."]
    way_out: Node = None
    if isinstance(model, CDN) and isinstance(fault, SingularError):
        tied = tied_variables(model, found.question.absent)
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
