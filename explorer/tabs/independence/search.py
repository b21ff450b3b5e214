"""A search for implied statements, run a slice at a time, however long the list or the wait for a row."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import Group, statements_by_pair
from cdn_core.interruption import checkpoint, watched_by
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.model import MixedCDN

SLICE_SECONDS = 0.2


@dataclass(frozen=True)
class Filter:
    """Which statements to list: those of ``groups``, about pairs that contain ``involving``."""

    groups: tuple[Group, ...]
    involving: tuple[str, ...] = ()


class Search:
    """``found`` grows with each `advance`, which only one thread at a time may call."""

    def __init__(self, model: CDN | MixedCDN, wanted: Filter) -> None:
        self.model = model
        self.found: list[Claim] = []
        self.complete = False
        self.seconds = 0.0
        self.pairs_done = 0
        fixed = len(wanted.involving)
        self.pairs = comb(max(len(model.graph.observed) - fixed, 0), 2 - fixed)
        self._steps = self._walk(wanted)

    def advance(self, count: int) -> None:
        """Search until ``count`` statements are found, or none is left, or the slice of time is up."""
        start = time.monotonic()
        while len(self.found) < count and not self.complete:
            checkpoint()
            with watched_by(lambda: None):  # stopped from within, the walk would lose its place for good
                next(self._steps, None)
            if time.monotonic() - start > SLICE_SECONDS:
                break
        self.seconds += time.monotonic() - start

    def _walk(self, wanted: Filter) -> Iterator[None]:
        for statements in statements_by_pair(self.model, wanted.groups, wanted.involving):
            for statement in statements:
                self.found.append(statement)
                yield
            self.pairs_done += 1
            yield
        self.complete = True
