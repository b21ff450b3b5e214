"""What floats over a page: the latest notice, and a dialog."""

import htpy as h
from htpy import Node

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
