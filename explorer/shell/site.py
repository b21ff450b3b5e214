"""How the two pages link to each other."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Site:
    """The address of each page, relative to the other.

    ``panel serve`` may have been given only one of the app scripts, so by default either script serves both.
    """

    explore: str = "?page=explore"
    rank: str = "?page=rank"
