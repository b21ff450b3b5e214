"""Stepping through a walk: the step on screen, its buttons, list and card, and its marks on the drawing.

The step is saved with the document, but changing it is never an undo step.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import Marks
from cdn_core.models.working.sum_product import SumProductWalk
from cdn_core.models.working.walk import Walk, WalkStep
from explorer.shell.form import Form
from explorer.state.tab_settings import MessagesSettings
from explorer.state.workspace import Workspace

STEP_MILLISECONDS = 1800
PAGE_STEPS = 60
"""A longer list of steps comes a page at a time."""

_PHASES = {"forward": "Towards the root", "cluster": "Clusters", "backward": "Back to the leaves"}


class Steps(Protocol):
    """How the steps of one algorithm's walk are shown."""

    @property
    def walk(self) -> Walk | SumProductWalk:
        """The steps themselves."""

    @property
    def goal(self) -> Node:
        """The number that the way to the root ends in, as it stands within a sentence."""

    def title(self, step: WalkStep) -> Node:
        """A step's name."""

    def card(self, step: WalkStep) -> Node:
        """Its explanation."""

    def marks(self, step: WalkStep) -> Marks:
        """What it lights in the drawing."""

    def view_marks(self, step: WalkStep) -> Mapping[str, Marks]:
        """What it lights in the equivalent view that draws its messages, if there is one, by its key."""


class Player:
    """The place in the walk that ``current`` returns. Playing pauses at the density and at the end."""

    def __init__(self, workspace: Workspace, current: Callable[[], Walk | SumProductWalk | None]) -> None:
        self._workspace, self._current = workspace, current
        self._run: object | None = None
        workspace.watch(lambda: (workspace.tab, workspace.work), self.pause)

    @property
    def playing(self) -> bool:
        """Whether the next step will come by itself."""
        return self._run is not None

    @property
    def number(self) -> int:
        """The number of the step on screen."""
        walk, step = self._current(), MessagesSettings.of(self._workspace.document).step
        if walk is None:
            return 0
        return walk.density_step if step < 0 else min(step, len(walk.steps) - 1)

    def go(self, number: int) -> None:
        """Show a step and stay there."""
        self.pause()
        self._show(number)

    def move(self, steps: int) -> None:
        """Go forwards or backwards from the step on screen."""
        self.go(self.number + steps)

    def toggle(self) -> None:
        """Pause, or play on; from the last step, play from the start."""
        if self.playing:
            self.pause()
            return
        if (walk := self._current()) and self.number == len(walk.steps) - 1:
            self._show(0)
        self._run = object()
        self._tick(self._run)

    def pause(self) -> None:
        """Stop playing."""
        self._run = None

    def _tick(self, run: object) -> None:
        if run is not self._run:
            return
        walk, workspace = self._current(), self._workspace
        self._show(self.number + 1)
        if walk is None or self.number in (walk.density_step, len(walk.steps) - 1):
            self.pause()
        elif workspace.bokeh_document is not None:
            # Each tick books only the next, and `later` does nothing once the visitor has left.
            tick = partial(workspace.later, partial(self._tick, run))
            workspace.bokeh_document.add_timeout_callback(tick, STEP_MILLISECONDS)

    def _show(self, number: int) -> None:
        if walk := self._current():
            number = min(max(number, 0), len(walk.steps) - 1)
            # The density stays on screen when an edit changes the number of steps before it.
            step = -1 if number == walk.density_step else number
            self._workspace.edit(MessagesSettings.changed, step=step)


def step_buttons(form: Form, shown: Steps, player: Player) -> Node:
    """Back, Play and Next, with the title of the step."""
    walk, number = shown.walk, player.number
    step, last = walk.steps[number], len(walk.steps) - 1

    def move(key: str, label: str, steps: int) -> Node:
        # A disabled button would lose the keyboard's focus at either end.
        at_end = str(not 0 <= number + steps <= last).lower()
        return form.button(key, label, partial(player.move, steps), aria_disabled=at_end)

    return h.div(".transport.row")[
        h.div(".segmented", role="group", aria_label="Stepping")[
            move("back", "‹ Back", -1),
            form.button("play", "Pause" if player.playing else "Play", player.toggle),
            move("next", "Next ›", 1),
        ],
        h.h2(".grow.clipped", aria_live="polite")[
            h.span(".muted", data_step=str(number))[f"{number} of {last}"], " ", shown.title(step)
        ],
        form.button("density", ["To ", shown.goal], partial(player.go, walk.density_step), class_="link"),
    ]


def card(shown: Steps, number: int) -> Node:
    """The explanation of one step. Its key changes with the step, so that it starts scrolled to the top."""
    return h.div(
        ".card.stack", data_row=f"card:{number}", tabindex="0", role="group", aria_label="This step"
    )[shown.card(shown.walk.steps[number])]


def step_list(form: Form, shown: Steps, player: Player) -> Node:
    """Every step as a button, under the headings of the passes."""
    current, steps = player.number, shown.walk.steps
    start = current - current % PAGE_STEPS
    end = min(start + PAGE_STEPS, len(steps))

    def item(number: int) -> Node:
        step, here = steps[number], number == current
        opens = step.kind in _PHASES and (number == start or step.index == 0)
        return [
            opens and h.h3(data_row=step.kind)[_PHASES[step.kind]],
            form.button(
                f"step:{number}",
                [h.span(".muted")[number], shown.title(step)],
                partial(player.go, number),
                class_="step",
                aria_current=here and "step",
                data_keep_in_view=here,
            ),
        ]

    def more(key: str, count: int, number: int) -> Node:
        return count > 0 and form.button(
            key, f"{count:,} {key} steps…", partial(player.go, number), class_="link"
        )

    return h.nav(".steps", aria_label="Steps", data_row="steps")[
        more("earlier", start, start - 1), map(item, range(start, end)), more("later", len(steps) - end, end)
    ]
