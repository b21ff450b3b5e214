"""The frame of a page: a header, named regions that CSS lays out, notices and dialogs.

It is a plain template because Panel's own fetch fonts from outside and share a busy flag among visitors.

The parts of the header that both pages have.

What floats over a page: the latest notice, and a dialog.

A strip of tabs and the pane under it. A tab is built when it is first shown.

How the two pages link to each other.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import htpy as h
import panel as pn
from htpy import Node
from panel.io.resources import LOCAL_DIST
from panel.viewable import Viewable

from explorer.shell.assets import asset
from explorer.shell.bridge import Bridge
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.visit import Dialog, Notice, Visit


def overlay(visit: Visit) -> Live:
    """Return the pane that shows the visit's notice and dialog."""

    def render(form: Form) -> Node:
        return [
            h.div(".notices", aria_live="polite")[
                _notice(visit, visit.notice, form) if visit.notice else None,
                _working(visit, form) if visit.stoppable else None,
            ],
            _dialog(visit, visit.dialog, form) if visit.dialog else None,
        ]

    return Live(visit, lambda: (visit.notice, visit.dialog, bool(visit.stoppable)), render, css=("overlay",))


def _notice(visit: Visit, notice: Notice, form: Form) -> Node:
    def dismiss() -> None:
        visit.notice = None

    # A key of its own makes each notice a new element, so its fade starts afresh.
    return h.div(".notice", data_notice=notice.level, data_row=str(id(notice)))[
        h.span[notice.text], form.button("dismiss", "×", dismiss, class_="quiet", aria_label="Dismiss")
    ]


def _working(visit: Visit, form: Form) -> Node:
    def stop() -> None:
        for signal in visit.stoppable:
            signal.set()

    return h.div(".notice", data_row="working")[
        h.span(".grow")["Still working…"], form.button("stop", "Stop", stop)
    ]


def _dialog(visit: Visit, dialog: Dialog, form: Form) -> Node:
    def close() -> None:
        visit.dialog = None

    def confirm() -> None:
        close()
        if dialog.on_confirm:
            dialog.on_confirm()

    return h.dialog(form.on("dialog", lambda _: close()), aria_labelledby="dialog-title")[
        h.h2("#dialog-title")[dialog.title],
        h.div(".body", tabindex="0")[dialog.body],
        h.div(".row.end")[
            form.button("close", "Cancel" if dialog.on_confirm else "Close", close, autofocus=True),
            dialog.on_confirm and form.button("confirm", dialog.confirm, confirm, class_="primary"),
        ],
    ]


def frame(
    visit: Visit, bridge: Bridge, page: str, header: Viewable, regions: Mapping[str, tuple[str, Viewable]]
) -> pn.Template:
    """Assemble a page. ``regions`` maps an element id to its accessible name and content.

    ``assets/css/<page>-page.css`` places the regions by those ids.
    """
    if visit.bokeh_document is not None:
        # When the websocket reaches another process than the page did, Panel would take styles from a CDN.
        visit.bokeh_document.template_variables["dist_url"] = LOCAL_DIST
    contents = {name: content for name, (_, content) in regions.items()}
    items = {"header": header, **contents, "overlay": overlay(visit), "bridge": bridge}
    template = pn.Template(asset("shell/page.html"), items=items)
    template.add_variable("page", page)
    template.add_variable("regions", {name: label for name, (label, _) in regions.items()})
    template.add_variable("page_css", asset("css/page.css", f"css/{page}-page.css"))
    return template


ICONS = {
    "undo": "M6 3 2.5 6.5 6 10M2.5 6.5H10a3.5 3.5 0 0 1 0 7H7",
    "redo": "m10 3 3.5 3.5L10 10m3.5-3.5H6a3.5 3.5 0 0 0 0 7h3",
    "dark": "M13.5 9.6A6 6 0 0 1 6.4 2.5a6 6 0 1 0 7.1 7.1z",
    "present": "M1.5 2.5h13v8.5h-13zM8 11v3m-3 0h6",
    "help": "M5.5 5.8a2.5 2.5 0 1 1 3.7 2.2C8.4 8.5 8 9 8 10m0 2.6v.4",
}


def icon_button(
    form: Form, key: str, label: str, on_click: Callable[[], object], **attributes: object
) -> Node:
    """A button that shows the icon named ``key``."""
    icon = h.svg(".icon", viewBox="0 0 16 16", aria_hidden="true")[h.path(d=ICONS[key])]
    return form.button(key, icon, on_click, class_="quiet", aria_label=label, title=label, **attributes)


def look_buttons(visit: Visit, form: Form) -> Node:
    """The switches for the dark theme and for large type."""

    def switch(key: str, label: str, setting: str) -> Node:
        on = getattr(visit, setting)
        pressed = str(on).lower()
        return icon_button(form, key, label, lambda: setattr(visit, setting, not on), aria_pressed=pressed)

    return [switch("dark", "Dark theme", "dark"), switch("present", "Presentation: large type", "presenting")]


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


@dataclass(frozen=True)
class Site:
    """The address of each page, relative to the other.

    ``panel serve`` may have been given only one of the app scripts, so by default either script serves both.
    """

    explore: str = "?page=explore"
    rank: str = "?page=rank"
