"""Controls for the fields of a draft. Each keeps whatever is typed, and shows its own fault."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import htpy as h
from htpy import Node

from cdn_core.errors import CDNError
from explorer.lessons.questions import MAX_PROSE
from explorer.lessons.writing.writing_session import WritingSession
from explorer.shell.form import Form, typed_number
from explorer.shell.prose import paragraphs


class Fields:
    """Controls for the fields of a table, which go by names such as "title" and "question.claim"."""

    def __init__(
        self, form: Form, session: WritingSession, table: Mapping[str, Any], faults: Mapping[str, str]
    ) -> None:
        self._form, self._session, self._table = form, session, table
        self.unshown = dict(faults)
        """The faults whose field has not been drawn."""

    def value(self, field: str, default: Any = "") -> Any:
        """What the table holds."""
        inner, _, key = field.rpartition(".")
        return (self._table.get(inner, {}) if inner else self._table).get(key, default)

    def fault(self, field: str) -> Node:
        """The field's fault, if it has one."""
        fault = self.unshown.pop(field, "")
        return bool(fault) and h.p(".fault.small", id=f"fault-{field}", data_fault=field)[fault]

    def line(self, field: str, label: str, *, needed: bool = True, hint: str = "", **attributes: Any) -> Node:
        """A line of text. One that is not ``needed`` leaves the file when it is empty."""
        enter = partial(self._enter_text, field, needed)
        return self._text(field, label, self.value(field), enter, 0, hint, **attributes)

    def words(self, field: str, label: str, rows: int, *, needed: bool = False, **attributes: Any) -> Node:
        """Prose, with its look if it has any markup."""
        text, sound = self.value(field), field not in self.unshown
        left = f"{len(text):,} of {MAX_PROSE:,} characters." if sound and len(text) > 0.8 * MAX_PROSE else ""
        look = (
            sound
            and bool({*text} & {*"$*`["})
            and h.div(".look.stack", data_row=f"look:{field}")[paragraphs(text)]
        )
        enter = partial(self._enter_text, field, needed)
        return [self._text(field, label, text, enter, rows, left, class_="words", **attributes), look]

    def lines(self, field: str, label: str, hint: str, *, needed: bool = False) -> Node:
        """A list, one entry a line."""

        def enter(text: str) -> None:
            entries = [line.strip() for line in text.split("\n") if line.strip()]
            self._session.enter(field, entries if entries or needed else None, text)

        text = self._typed(field, "\n".join(self.value(field, ())))
        return self._text(field, label, text, enter, min(text.count("\n") + 2, 8), hint)

    def number(self, field: str, label: str, default: float) -> Node:
        """A number, which is kept as text while it cannot be read."""

        def enter(text: str) -> None:
            try:
                self._session.enter(field, typed_number(text) if text.strip() else None, text)
            except CDNError:
                self._session.enter(field, text, text)

        return self._text(
            field, label, self._typed(field, str(self.value(field))), enter, placeholder=str(default)
        )

    def choice(self, field: str, label: str, options: Mapping[str, str], default: str | None = None) -> Node:
        """A drop-down list. The ``default`` is left out of the file."""

        def enter(key: str) -> None:
            self._session.enter(field, None if key == default else key)

        value = self.value(field, default or "")
        options = options if value in options else {value: value, **options}
        return [self._form.select(f"write:{field}", label, options, value, enter), self.fault(field)]

    def ticks(self, field: str, label: str, options: Mapping[str, str], default: Iterable[str] = ()) -> Node:
        """A set of names."""
        value = self.value(field, list(default))
        ticked = [value] if isinstance(value, str) else value

        def tick(name: str, on: bool) -> None:
            names = [each for each in ticked if each != name] + [name] * on
            self._session.enter(field, names)

        boxes = [
            self._form.checkbox(f"write:{field}:{name}", words, name in ticked, partial(tick, name))
            for name, words in (dict(options) | {name: options.get(name, name) for name in ticked}).items()
        ]
        return [
            h.fieldset(".row.wrap.members", data_row=field)[h.legend(".caption")[label], boxes],
            self.fault(field),
        ]

    def _typed(self, field: str, default: str) -> str:
        step = self._session.step
        return step.typed.get(field, default) if step else default

    def _enter_text(self, field: str, needed: bool, text: str) -> None:
        self._session.enter(field, text if text or needed else None)

    def _text(
        self,
        field: str,
        label: str,
        text: str,
        enter: Callable[[str], None],
        rows: int = 0,
        hint: str = "",
        **attributes: Any,
    ) -> Node:
        key = f"write:{field}" if self._session.step else f"write-lesson:{field}"
        if rows:
            control = self._form.textarea(key, label, text, enter, rows=rows, **attributes)
        else:
            control = self._form.text(key, None, text, enter, data_live=True, **attributes)
        return h.div(".entry", data_row=key, data_faulty=field in self.unshown)[
            h.label[h.span(".caption")[label], control],
            h.div(role="status")[self.fault(field)],
            bool(hint) and h.p(".muted.small")[hint],
        ]
