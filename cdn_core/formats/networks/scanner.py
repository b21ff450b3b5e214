"""A cursor on the text of a BIF, NET or UAI file.

A table is taken by one pattern and its numbers are converted together, which is many times faster than a
parser that makes a token of each.
"""

import re

from cdn_core.errors import FormatError
from cdn_core.formats.networks.network import NetworkBuilder
from cdn_core.formats.texts.drawing import shown

QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
"""The pattern of a string on one line."""
_SPACE = re.compile(r"\s*+")
_LINE = re.compile(r".{1,61}")


def unquoted(text: str) -> str:
    """A name without its padding, and without its quotation marks if it has them."""
    text = text.strip()
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if len(text) > 1 and text[0] == text[-1] == '"' else text


class Scanner:
    """Reads a text from left to right into ``builder``. ``at`` is where the next word starts.

    Parameters
    ----------
    text
        The whole file.
    comments
        Matches each comment, and also each string, which opens with a quotation mark and is kept.
    """

    def __init__(self, text: str, comments: re.Pattern[str]) -> None:
        self.text = comments.sub(lambda m: m[0] if m[0][0] == '"' else " " + "\n" * m[0].count("\n"), text)
        self.builder = NetworkBuilder(lambda at: self.text.count("\n", 0, at) + 1)
        self.at = 0
        self.take(_SPACE)

    @property
    def ended(self) -> bool:
        """Whether all is read."""
        return self.at == len(self.text)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past ``pattern`` and the space after it, if it comes next."""
        if (match := pattern.match(self.text, self.at)) and (space := _SPACE.match(self.text, match.end())):
            self.at = space.end()
        return match

    def expect(self, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
        """`take` what must come next; ``wanted`` says it in words."""
        if match := self.take(pattern):
            return match
        raise self.unexpected(wanted)

    def unexpected(self, wanted: str) -> FormatError:
        """The error for finding something other than ``wanted``."""
        if found := _LINE.match(self.text, self.at):
            return self.builder.error(self.at, f"expected {wanted}, got {shown(found[0].rstrip())}.")
        return self.builder.error(len(self.text.rstrip()), f"the file is cut short: expected {wanted}.")
