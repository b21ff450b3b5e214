"""Axes that show a variable. Names and levels stay plain text, whatever signs they hold."""

from typing import Any

from bokeh.models import BasicTicker, CustomJSHover, CustomJSTickFormatter, FixedTicker, PlainText

from cdn_core.models.grids.axis import Axis

MOST_TICKS = 25

_NUMBER = 'return `${Number(value.toPrecision(4))}`.replace("Infinity", "∞").replace("-", "−")'


def clipped(text: str, length: int) -> str:
    """The text, cut short with an ellipsis if it is longer than ``length``."""
    return text if len(text) <= length else text[: length - 1] + "…"


def number_format() -> CustomJSHover:
    """Writes a hovered number to four digits."""
    return CustomJSHover(code=_NUMBER)


def cell_format() -> CustomJSHover:
    """Writes where an image's hovered value was computed: ``@labels{i}`` across, ``@labels{j}`` upwards."""
    return CustomJSHover(code="return JSON.parse(value)[special_vars.image_index[format]] ?? ''")


class VariableAxis:
    """Keeps a figure's axis and range on a variable, touching only what changes."""

    def __init__(self, axis: Any, span: Any, ticks: int = 6) -> None:
        self._axis, self._range = axis, span
        self._label = axis.axis_label = PlainText(text="")
        axis.ticker = BasicTicker(desired_num_ticks=ticks, num_minor_ticks=0)
        self._numbers = {"ticker": axis.ticker, "formatter": axis.formatter}
        self._shown: object = None
        self._levels: tuple[str, ...] = ()

    def show(self, variable: Axis, room: float = 0.0) -> None:
        """Show ``variable``, with a further share ``room`` of its span left free at the far end."""
        (start, end), levels = variable.span, variable.levels or ()
        if (shown := (variable.name, start, end, levels, room)) == self._shown:
            return
        self._shown = shown
        self._range.update(start=start, end=end + room * (end - start))
        self._axis.bounds = start, end
        self._label.text = clipped(variable.name, 32)
        if levels != self._levels:
            self._levels = levels
            self._axis.update(**(_level_ticks(levels) if levels else self._numbers))


def _level_ticks(levels: tuple[str, ...]) -> dict[str, Any]:
    # Not label overrides: the browser reads them as TeX, and keeps them after they are emptied.
    names = {"names": [clipped(level, 12) for level in levels]}
    return {
        "ticker": FixedTicker(ticks=list(range(0, len(levels), 1 + len(levels) // MOST_TICKS))),
        "formatter": CustomJSTickFormatter(args=names, code="return names[tick] ?? ''"),
    }
