"""Stepping through a walk: the step on screen, its buttons, list and card, and its marks on the drawing.

The step is saved with the document, but changing it is never an undo step.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations

import htpy as h
from htpy import Node

from cdn_core.drawing.diagram import Marks, edge_id
from cdn_core.models.cdn import CDN
from cdn_core.models.working.cross_checks import CrossCheck
from cdn_core.models.working.messages import Message
from cdn_core.models.working.walk import Walk, WalkStep
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.state.tab_settings import MessagesSettings
from explorer.state.workspace import Workspace
from explorer.tabs.messages.cards import (
    cluster_card,
    conditionals_card,
    density_card,
    message_card,
    overview_card,
)
from explorer.tabs.messages.notation import Notation, listed, name

STEP_MILLISECONDS = 1800
PAGE_STEPS = 60
"""A longer list of steps comes a page at a time."""

_PHASES = {"forward": "Towards the root", "cluster": "Clusters", "backward": "Back to the leaves"}


class Player:
    """The place in the walk that ``current`` returns. Playing pauses at the density and at the end."""

    def __init__(self, workspace: Workspace, current: Callable[[], Walk | None]) -> None:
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


def step_buttons(form: Form, walk: Walk, player: Player) -> Node:
    """Back, Play and Next, with the title of the step."""
    number, last = player.number, len(walk.steps) - 1
    step, measure = walk.steps[number], Notation(walk).measure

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
            h.span(".muted", data_step=str(number))[f"{number} of {last}"], " ", _title(walk, step, measure)
        ],
        form.button("density", f"To the {measure}", partial(player.go, walk.density_step), class_="link"),
    ]


def card(walk: Walk, comparison: CrossCheck, number: int) -> Node:
    """The explanation of one step. Its key changes with the step, so that it starts scrolled to the top."""
    step = walk.steps[number]
    if step.kind == "overview":
        body = overview_card(walk)
    elif step.kind == "density":
        body = density_card(walk, comparison)
    elif step.kind == "conditionals":
        body = conditionals_card(walk)
    else:
        body = (cluster_card if step.kind == "cluster" else message_card)(walk, step)
    return h.div(
        ".card.stack", data_row=f"card:{number}", tabindex="0", role="group", aria_label="This step"
    )[body]


def step_list(form: Form, walk: Walk, player: Player) -> Node:
    """Every step as a button, under the headings of the passes."""
    current, steps, measure = player.number, walk.steps, Notation(walk).measure
    start = current - current % PAGE_STEPS
    end = min(start + PAGE_STEPS, len(steps))

    def item(number: int) -> Node:
        step, here = steps[number], number == current
        opens = step.kind in _PHASES and (number == start or step.index == 0)
        return [
            opens and h.h3(data_row=step.kind)[_PHASES[step.kind]],
            form.button(
                f"step:{number}",
                [h.span(".muted")[number], _title(walk, step, measure)],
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


def _title(walk: Walk, step: WalkStep, measure: str) -> Node:
    if step.kind in ("forward", "backward"):
        message = walk.message(step)
        return typeset.math(name(message.source), " → ", name(message.target))
    if step.kind == "cluster":
        return ["Eliminate ", listed(walk.trace.clusters[step.index].eliminated)]
    titles = {"overview": "The plan", "density": f"The {measure}", "conditionals": "Conditional CDFs"}
    return titles[step.kind]


def step_marks(walk: Walk, step: WalkStep) -> Marks:
    """What the drawing highlights at one step. A mixed model's copula is drawn as its bidirected edges."""
    found = walk.trace
    if step.kind in ("forward", "backward"):
        return _message_marks(walk, walk.message(step))
    if step.kind == "cluster":
        cluster = found.clusters[step.index]
        notes = dict.fromkeys(cluster.eliminated, "eliminated") | dict.fromkeys(cluster.scope, "kept")
        lit = frozenset({*cluster.variables, *_factors(walk, cluster.factors)})
        return Marks(lit=lit, notes=notes, lit_means="cluster")
    if step.kind == "conditionals":
        of = "F(u | …)" if walk.model.graph.directed else "F"
        return Marks(notes={v: f"{of} = {cdf:.3g}" for v, cdf in found.conditional_cdfs.items() if cdf >= 0})
    if found.is_tree or step.kind == "density":
        return Marks(lit=frozenset(found.roots), notes=dict.fromkeys(found.roots, "root"), lit_means="root")
    return Marks(
        notes={v: f"step {i}" for i, cluster in enumerate(found.clusters, 1) for v in cluster.eliminated}
    )


def _message_marks(walk: Walk, message: Message) -> Marks:
    variable = message.variable
    factor = message.target if message.from_variable else message.source
    if not isinstance(walk.model, CDN):
        note = f"to {factor}" if message.from_variable else f"from {factor}"
        lit = frozenset({variable, *_factors(walk, [factor])})
        return Marks(lit=lit, notes={variable: note}, lit_means="message")
    if factor not in walk.model.factors:
        return Marks(lit=frozenset({variable}), lit_means="message")
    edge = edge_id("plain", factor, variable)
    return Marks(lit=frozenset({factor, variable, edge}), flows={edge: message.target}, lit_means="message")


def _factors(walk: Walk, names: Iterable[str]) -> list[str]:
    """The parts of the drawing that stand for these factors."""
    if isinstance(walk.model, CDN):
        drawn = [name for name in names if name in walk.model.factors]
        return drawn + [edge_id("plain", name, v) for name in drawn for v in walk.scope(name)]
    return [edge_id("bidirected", *pair) for name in names for pair in combinations(walk.scope(name), 2)]
