"""Axes that show a variable. Names and levels stay plain text, whatever signs they hold."""

from typing import Any

from bokeh.models import BasicTicker, CustomJSHover, FixedTicker, PlainText

from explorer.plots.surface import Axis

_READ_OUT = "return levels.length ? (levels[Math.round(value)] ?? '') : `${Number(value.toPrecision(4))}`"


def clipped(text: str, length: int) -> str:
    """The text, cut short with an ellipsis if it is longer than ``length``."""
    return text if len(text) <= length else text[: length - 1] + "…"


def read_out() -> CustomJSHover:
    """Formats a hovered number to four digits; or, once it has ``levels``, as the nearest level's name."""
    return CustomJSHover(args={"levels": []}, code=_READ_OUT)


class VariableAxis:
    """Keeps a figure's axis and range on a variable, touching only what changes."""

    def __init__(self, axis: Any, span: Any, ticks: int = 6) -> None:
        self._axis, self._range = axis, span
        self._label = axis.axis_label = PlainText(text="")
        self._numbers = axis.ticker = BasicTicker(desired_num_ticks=ticks, num_minor_ticks=0)
        self._levels: tuple[str, ...] = ()
        self.read_out = read_out()

    def show(self, variable: Axis, room: float = 0.0) -> None:
        """Show ``variable``, with a further share ``room`` of its span left free at the far end."""
        start, end = variable.span
        self._range.update(start=start, end=end + room * (end - start))
        self._axis.bounds = start, end
        self._label.text = clipped(variable.name, 32)
        if variable.levels == self._levels:
            return
        levels = self._levels = variable.levels
        self.read_out.args = {"levels": list(levels)}
        ticks = range(0, len(levels), 1 + len(levels) // 25)
        self._axis.update(
            ticker=FixedTicker(ticks=list(ticks)) if levels else self._numbers,
            major_label_overrides={tick: PlainText(text=clipped(levels[tick], 12)) for tick in ticks},
        )
