"""Names: checking those that users give, and making new ones that differ from them."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TypeAlias

from cdn_core.errors import CDNError, GraphError
from cdn_core.graphs.phrases import in_words

Names: TypeAlias = str | Iterable[str]
"""Any collection of names. A bare string is one name, never its letters."""


def as_names(names: Names | None, error: type[CDNError] = GraphError) -> tuple[str, ...]:
    """Return the distinct names in their given order (sorted, if they come as a set)."""
    if names is None:
        return ()
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    distinct: dict[str, None] = {}
    for name in listed:
        if not isinstance(name, str):
            raise error(f"A name must be text, got {name!r}.")
        if not name.strip():
            raise error("A name is empty; every name needs at least one visible character.")
        distinct[str(name)] = None
    return tuple(sorted(distinct) if isinstance(names, set | frozenset) else distinct)


def require_known(names: Iterable[str], known: Collection[str], error: type[CDNError]) -> None:
    """Refuse the first name that is not among the ``known`` variables, and suggest the nearest."""
    for name in names:
        if name not in known:
            folded = {other.casefold(): other for other in known}
            near = get_close_matches(str(name).casefold(), folded, n=1, cutoff=0.7)
            hint = f' Did you mean "{folded[near[0]]}"?' if near else ""
            choices = f"The variables are {in_words(list(known))}." if known else "The graph is empty."
            raise error(f'There is no variable named "{name}".{hint} {choices}')


def fresh_name(wanted: str, taken: set[str]) -> str:
    """Return ``wanted``, with primes added until it is not in ``taken``, and add it to ``taken``."""
    while wanted in taken:
        wanted += "′"
    taken.add(wanted)
    return wanted
