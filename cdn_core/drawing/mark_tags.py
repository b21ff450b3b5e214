"""How the marks of a graph look: a pale node with a tag that has its own outline and letters.

The badges of a claim are dark and round, so the two cannot be confused, even in grey.
"""

from typing import NamedTuple


class Tag(NamedTuple):
    """A mark's letters, its colour, and the corners of its outline about the middle of the letters."""

    text: str
    fill: str
    corners: tuple[tuple[float, float], ...]


TAGS: dict[str, Tag] = {
    "exposure": Tag("E", "#fbe28a", ((-8, -8), (4, -8), (12, 0), (4, 8), (-8, 8))),
    "outcome": Tag("O", "#c4e3fa", ((-11, 0), (-5.5, -9), (5.5, -9), (11, 0), (5.5, 9), (-5.5, 9))),
    "adjusted": Tag("adj", "#dcdfe3", ((-12, -8), (12, -8), (12, 8), (-12, 8))),
    "selected": Tag("S", "#d5ecb3", ((-11, -8), (11, -8), (5, 9), (-5, 9))),
}
