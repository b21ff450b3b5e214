"""A pane of HTML that Python renders and the browser patches in place.

A whole form is one Bokeh model, however many controls it has, which keeps a page light enough for a class.
The HTML is built with htpy, which escapes every string, so users' text stays text.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, ClassVar

import htpy as h
import param
from htpy import Node

from explorer.shell.assets import asset
from explorer.shell.component import Component
from explorer.shell.form import Form
from explorer.shell.visit import Visit


class Live(Component):
    """Show ``render(form)``, and again whenever the value of ``inputs()`` changes.

    ``css`` names further sheets in ``assets/css``. With ``sizing_mode="stretch_both"`` the pane scrolls.
    """

    html = param.String()
    answered = param.Integer(doc="The number of the last event handled, so the browser can send the next.")
    behind = param.Boolean(doc="Whether the HTML has yet to catch up with a slider's moves.")

    _esm = asset(*(f"shell/{name}.js" for name in ("upload", "patch", "cells", "touch", "abridge", "live")))
    _stylesheets: ClassVar[list[Any]] = [asset("css/controls.css", "css/typeset.css")]

    def __init__(
        self,
        visit: Visit,
        inputs: Callable[[], object],
        render: Callable[[Form], Node],
        *,
        css: tuple[str, ...] = (),
        **layout: Any,
    ) -> None:
        sheets = [asset(f"css/{name}.css") for name in css]
        super().__init__(**{"sizing_mode": "stretch_width", "margin": 0, "stylesheets": sheets, **layout})
        self._visit = visit
        self._render = render
        self._form = Form()
        self._drawn, self._answering = "", 0
        self._sent: dict[str, object] = {"html": "", "answered": 0, "behind": False}
        self._sliding, self._last_key = False, ""
        visit.watch(visit.drag.held_back(inputs, lambda: self._sliding), self._draw)
        visit.after_each_event(self._send)

    def _draw(self) -> None:
        form = Form(self._form)
        self._drawn = str(h.fragment[self._render(form)])
        self._form = form

    def _send(self) -> None:
        # Together: given the answer before the HTML, the browser would put a control back to its old value.
        news = {
            "html": self._drawn,
            "answered": self._answering,
            "behind": self._sliding and self._visit.drag.holding,
        }
        if news != self._sent:
            self._set_data(**{name: value for name, value in news.items() if value != self._sent[name]})
            self._sent = news

    def _handle_msg(self, data: dict[str, Any]) -> None:
        self._visit.enqueue(lambda: self._answer(data), data.get("event", 0))

    def _answer(self, data: dict[str, Any]) -> None:
        visit, key, gesture = self._visit, data["key"], data.get("gesture")

        def name_slider() -> None:
            visit.slider = key

        if self._sent["behind"] and key != self._last_key:
            with visit.handling():  # catch up, or this control's handler may put back the slider's old value
                pass
        self._sliding, self._last_key = key in self._form.sliders, key
        timed = self._sliding and visit.events.served  # only a server can come back once the slider rests
        move = visit.drag.move((self, key), gesture, name_slider) if timed else nullcontext()
        with move, visit.handling(gesture):
            self._answering = data["number"]
            if self._sliding:
                name_slider()
            # A control that has gone since the browser drew it has nothing left to do.
            if handler := self._form.handlers.get(key):
                handler(data.get("value"))
        self._sliding = False
