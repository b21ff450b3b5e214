"""The glossary: short rules and terms, from ``assets/glossary.toml``.

Each entry stands alone, so its text is prose without links. `explorer.shell.prose.term` opens one in place.
"""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from cdn_core.errors import FormatError
from explorer.shell.assets import asset


class GlossaryEntry(NamedTuple):
    """A term with its rule. ``also`` has other names under which it is found."""

    title: str
    text: str
    also: tuple[str, ...] = ()


@cache
def glossary() -> tuple[GlossaryEntry, ...]:
    """Every entry, in the file's order."""
    entries = tomllib.loads(asset("glossary.toml")).items()
    return tuple(GlossaryEntry(title, each["text"], tuple(each.get("also", ()))) for title, each in entries)


def look_up(name: str) -> GlossaryEntry | None:
    """The entry with this name, or with this plural, in any case."""
    key = _key(name)
    return _index().get(key) or _index().get(key.removesuffix("s"))


def require_entry(name: str) -> GlossaryEntry:
    """The entry with this name, or an error that suggests the nearest."""
    if entry := look_up(name):
        return entry
    near = "".join(f" Did you mean {key}?" for key in get_close_matches(_key(name), _index(), n=1))
    raise FormatError(f"the glossary has no entry {name!r}.{near}")


@cache
def _index() -> Mapping[str, GlossaryEntry]:
    return {_key(name): entry for entry in glossary() for name in (entry.title, *entry.also)}


def _key(name: str) -> str:
    return " ".join(name.casefold().replace("’", "'").split())
