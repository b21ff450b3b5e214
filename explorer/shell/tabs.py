"""A strip of tabs and the pane under it. A tab is built when it is first shown."""

from collections.abc import Callable, Mapping

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.visit import Visit


def tabs(
    visit: Visit,
    builders: Mapping[str, tuple[str, Callable[[], Viewable]]],
    current: Callable[[], str],
    choose: Callable[[str], None],
) -> tuple[Viewable, Viewable]:
    """Return the strip and the pane. ``builders`` maps each tab's key to its title and its maker."""
    built: dict[str, Viewable] = {}
    pane = pn.Column(sizing_mode="stretch_both", margin=0)

    def show() -> None:
        key = current()
        if key not in builders:  # a hand-edited link
            choose(next(iter(builders)))
            return
        if key not in built:
            built[key] = builders[key][1]()
        pane.objects = [built[key]]

    def render(form: Form) -> Node:
        titles = {key: title for key, (title, _) in builders.items()}
        return h.div(".tabs")[form.segmented("tab", "Tabs", titles, current(), choose)]

    visit.watch(current, show)
    return Live(visit, current, render), pane
