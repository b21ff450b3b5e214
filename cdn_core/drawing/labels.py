"""How a name is set in a picture, and how much room it takes.

A letter with an optional number is set as mathematics (X₁); any other name is upright text,
wrapped when long. Widths are estimates for a common sans-serif face, so no font is needed.
"""

import math
import textwrap
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from cdn_core.drawing.diagram import Point, Shape
from cdn_core.graphs.spelling import as_symbol, printable

_RADIUS = 20.0
_FACTOR_RADIUS = {"function": 13.0, "factor": 8.0}
LINE_HEIGHT = 1.15
SUBSCRIPT = 0.7
ENLARGEMENTS = (1.8, 1.6, 1.45, 1.3, 1.15)
"""The factors by which the type of a large drawing may grow, largest first."""

_LINE_LENGTH = 18
_MAX_LINES = 3
_MAX_SYMBOL_ENLARGEMENT = 1.4  # a letter and its subscript still fit a circle


@dataclass(frozen=True)
class Label:
    """A name ready to set: its lines, or a symbol and its subscript, at a type size in pixels."""

    lines: tuple[str, ...]
    size: float
    symbol: bool = False
    subscript: str = ""

    @property
    def width(self) -> float:
        """The estimated width in pixels."""
        ems = max(map(text_width, self.lines), default=0.0) + SUBSCRIPT * text_width(self.subscript)
        return ems * self.size

    @property
    def height(self) -> float:
        """The height in pixels."""
        return len(self.lines) * LINE_HEIGHT * self.size


def text_width(text: str) -> float:
    """Estimate the width of a line of text, in ems."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " .,:;'!|()[]/\\-fijlrtI":
        return 0.32
    if character in "mwMW@%":
        return 0.88
    return 0.68 if character.isupper() else 0.57


@lru_cache(maxsize=8192)
def label_of(name: str, shape: Shape = "variable", enlarged: float = 1.0) -> Label:
    """Return the way a name is set on a node of this shape.

    Examples
    --------
    >>> label_of("X12").subscript, label_of("Age at first diagnosis").lines
    ('12', ('Age at first ', 'diagnosis'))
    """
    enlarged *= 1.0 if shape == "variable" else 0.88
    if symbol := as_symbol(name):
        return Label(
            (symbol[0],), 19 * min(enlarged, _MAX_SYMBOL_ENLARGEMENT), symbol=True, subscript=symbol[1]
        )
    length = max(_LINE_LENGTH, math.ceil(1.3 * len(name) / _MAX_LINES))
    longest_word = max(map(len, name.split()), default=0)
    length = max(length, min(longest_word, 24))
    lines = textwrap.wrap(printable(name), length, drop_whitespace=False)
    return Label(tuple(lines), 15 * enlarged)


@lru_cache(maxsize=8192)
def half_size(label: Label, shape: Shape) -> Point:
    """Return half the width and height of a node: a circle grows into a pill to hold its name."""
    if shape != "variable":
        return _FACTOR_RADIUS[shape], _FACTOR_RADIUS[shape]
    half_height = max(_RADIUS, label.height / 2 + 4)
    padding = 3 if label.symbol else 7 + 4 * (len(label.lines) - 1)
    half_width = label.width / 2 + padding
    return (half_width if half_width > half_height + 2 else half_height), half_height
