"""The parts of the header that both pages have."""

from collections.abc import Callable

import htpy as h
from htpy import Node

from explorer.shell.form import Form
from explorer.shell.visit import Visit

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
