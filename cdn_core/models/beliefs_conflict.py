"""Name impossible evidence by a smallest part of it that cannot hold.

Halving finds a part from which nothing can be dropped, in about k log n queries for k of n conditions
(QuickXplain). If there are few smaller sets, they are all tried too.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np

from cdn_core.errors import ImpossibleEvidenceError, TooWideError
from cdn_core.graphs.names import in_words
from cdn_core.models.approximate import error_of
from cdn_core.models.events import Event, LogEvent, describe
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_SETS = 60


def impossible_evidence(
    log_event: LogEvent, condition: Event, levels: Mapping[str, Sequence[str]]
) -> ImpossibleEvidenceError:
    """The error for a ``condition`` of measure zero."""

    def impossible(names: Sequence[str]) -> bool:
        checkpoint()
        try:
            return is_zero(log_event({name: condition[name] for name in names}))
        except TooWideError:
            return False

    found = set(_irreducible(impossible, [], list(condition)))
    for size in range(1, len(found)):
        if math.comb(len(condition), size) > _MAX_SETS:
            break
        if smaller := next(filter(impossible, combinations(condition, size)), None):
            found = set(smaller)
            break
    names = tuple(name for name in condition if name in found)
    words = in_words([describe(name, condition[name], levels.get(name)) for name in names])
    verdict = {1: "is impossible in this model", 2: "cannot both hold"}.get(len(names), "cannot all hold")
    return ImpossibleEvidenceError(f"{words} {verdict}.", names)


def is_zero(log_measure: Array) -> bool:
    """Whether a measure is surely zero, and not just one that no simulation met."""
    return bool(np.asarray(log_measure) == -np.inf and error_of(log_measure) < np.inf)


def _irreducible(impossible: Callable[[list[str]], bool], kept: list[str], names: list[str]) -> list[str]:
    """Of ``names``, which are impossible beside ``kept``, a part that still is and has none to spare."""
    if len(names) < 2:
        return names
    first, second = names[: len(names) // 2], names[len(names) // 2 :]
    if impossible(kept + first):
        return _irreducible(impossible, kept, first)
    second = _irreducible(impossible, kept + first, second)
    return second if impossible(kept + second) else _irreducible(impossible, kept + second, first) + second
