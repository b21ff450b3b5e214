"""A text being read, and errors that point into it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cdn_core.errors import FormatError, GraphError


class TextError(FormatError):
    """A fault at a place in a text. ``line`` and ``column`` count from 1, and open the message."""

    line: int
    column: int

    @classmethod
    def at(cls, line: int, column: int, message: str) -> TextError:
        """The error for a fault at this line and column."""
        error = cls(f"Line {line}, column {column}: {message}")
        error.line, error.column = line, column
        return error


class UnmodelledError(TextError, GraphError):
    """A well-written text whose graph we do not model: it has a cycle, say, or an undirected edge."""


@dataclass(frozen=True)
class Source:
    """A text to read. It may be a string inside a longer one, to which errors then point.

    Parameters
    ----------
    text
        What the reader sees.
    outer, offsets
        The longer text, and where in it each character of ``text``, and its end, came from.
    """

    text: str
    outer: str = ""
    offsets: Sequence[int] = ()

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and column that the user sees."""
        text, offset = (self.outer, self.offsets[offset]) if self.outer else (self.text, offset)
        return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)

    def error(self, offset: int, message: str, kind: type[TextError] = TextError) -> TextError:
        """The error for a fault at this offset."""
        return kind.at(*self.locate(offset), message)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line without its padding, and the offset at which that starts."""
        for match in re.finditer(r"^[^\S\n]*(.*)$", self.text, re.MULTILINE):
            yield match.start(1), match[1].rstrip()


def shown(text: str) -> str:
    """A piece of the user's text, quoted and cut to fit in a message."""
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"
