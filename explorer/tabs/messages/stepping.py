"""The buttons that step, the list of steps, and the card of the step on screen."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.models.working.comparison import Comparison
from cdn_core.models.working.walk import Step, Walk
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.tabs.messages.notation import Notation, listed, name
from explorer.tabs.messages.overview import overview_card
from explorer.tabs.messages.passing import cluster_card, message_card
from explorer.tabs.messages.player import Player
from explorer.tabs.messages.results import conditionals_card, density_card

PAGE = 60
"""A longer list of steps comes a page at a time."""

_PHASES = {"forward": "Towards the root", "cluster": "Clusters", "backward": "Back to the leaves"}


def transport(form: Form, walk: Walk, player: Player) -> Node:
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


def card(walk: Walk, comparison: Comparison, number: int) -> Node:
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
    start = current - current % PAGE
    end = min(start + PAGE, len(steps))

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


def _title(walk: Walk, step: Step, measure: str) -> Node:
    if step.kind in ("forward", "backward"):
        message = walk.message(step)
        return typeset.math(name(message.source), " → ", name(message.target))
    if step.kind == "cluster":
        return ["Eliminate ", listed(walk.trace.clusters[step.index].eliminated)]
    return {"overview": "The plan", "density": f"The {measure}", "conditionals": "Conditional CDFs"}[
        step.kind
    ]
