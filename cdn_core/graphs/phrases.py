"""Sentences that remember which of their words are variables, so that a page can colour them."""

from collections.abc import Iterable, Iterator, Sequence

_MOST_LISTED = 12


class Name(str):
    """A variable's name within a `Phrase`."""

    __slots__ = ()


class Phrase(str):
    """Plain text that also has ``parts``: its pieces in order, with each node a `Name`.

    Examples
    --------
    >>> phrase = Phrase(Name("X"), " is observed.")
    >>> phrase, [isinstance(part, Name) for part in phrase.parts]
    ('X is observed.', [True, False])
    """

    parts: tuple[str, ...]

    def __new__(cls, *pieces: str) -> "Phrase":
        phrase = super().__new__(cls, "".join(pieces))
        phrase.parts = tuple(_flat(pieces))
        return phrase


def _flat(pieces: Iterable[str]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, Phrase):
            yield from piece.parts
        elif piece:
            yield piece


def joined(separator: str, pieces: Iterable[str]) -> Phrase:
    """Like ``separator.join(pieces)``, but keeping the names apart."""
    return Phrase(*[part for piece in pieces for part in (separator, piece)][1:])


def in_words(items: Sequence[str], whole: bool = False) -> Phrase:
    """List items as prose does, cutting a long list short unless it is wanted ``whole``.

    >>> in_words(["A", "B", "C"])
    'A, B and C'
    """
    if len(items) > _MOST_LISTED and not whole:
        items = [*items[: _MOST_LISTED - 2], f"{len(items) - _MOST_LISTED + 2} others"]
    return Phrase(joined(", ", items[:-1]), " and ", items[-1]) if len(items) > 1 else Phrase(*items)


def named(names: Iterable[str]) -> Phrase:
    """List variables as prose does."""
    return in_words([Name(name) for name in names])
