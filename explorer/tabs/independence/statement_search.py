"""A search for implied statements that can be paused and resumed, and its results as a file.

The list can be exponentially long, and so can the wait for one row. The search therefore runs a slice of time
at a go, and a file has a bound and says when it met it.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import Literal

from cdn_core.graphs.claim_latex import claims_to_latex
from cdn_core.graphs.claim_syntax import write_name
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import Group, group_of, statements_by_pair
from cdn_core.graphs.separation import judge
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.progress import checkpoint, watched_by
from cdn_core.types import Progress
from explorer.shell.typeset import counted
from explorer.views.wording import holds_for

SLICE_SECONDS = 0.2
MAX_STATEMENTS = 10_000
MAX_SECONDS = 20

Format = Literal["csv", "tex"]
_COLUMNS = ("claim", "group", "a", "b", "given", "at_most", "at_min", "holds_for")


@dataclass(frozen=True)
class Filter:
    """Which statements to list: those of ``groups``, about pairs that contain ``involving``."""

    groups: tuple[Group, ...]
    involving: tuple[str, ...] = ()


class StatementSearch:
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
            for claim in statements:
                self.found.append(claim)
                yield
            self.pairs_done += 1
            yield
        self.complete = True


@dataclass(frozen=True)
class ListFile:
    """A file, and what to tell the visitor of it."""

    name: str
    text: str
    news: str
    whole: bool


def list_file(search: StatementSearch, suffix: Format, progress: Progress) -> ListFile:
    """Run ``search`` to its end or to the bounds, and write what it found."""
    while not search.complete and len(search.found) <= MAX_STATEMENTS and search.seconds < MAX_SECONDS:
        share = max(len(search.found) / MAX_STATEMENTS, search.seconds / MAX_SECONDS)
        progress(share / 2, f"{len(search.found):,} statements so far")
        search.advance(MAX_STATEMENTS + 1)
    claims, whole = search.found[:MAX_STATEMENTS], search.complete
    count = counted(len(claims), "statement")
    extent = f"the whole list, {count}" if whole else f"only the first {count}; the search was cut short"
    if suffix == "tex":
        text = f"% This is {extent}.\n{claims_to_latex(claims)}"
    else:
        text = _csv(search, claims, progress)
    name = "independencies" if whole else f"independencies-first-{len(claims)}"
    return ListFile(f"{name}.{suffix}", text, f"Saved {extent}.", whole)


def _csv(search: StatementSearch, claims: list[Claim], progress: Progress) -> str:
    # Imported here so that the page's first load does not pay for pandas.
    import pandas as pd

    from cdn_core.formats.spreadsheet import to_csv

    rows = []
    for place, claim in enumerate(claims):
        progress((1 + place / len(claims)) / 2, "Writing the file")
        sets = (", ".join(map(write_name, names)) for names in (claim.given, claim.at_most, claim.at_min))
        scope = holds_for(judge(search.model, claim))
        rows.append((str(claim), group_of(claim), *claim.a, *claim.b, *sets, scope))
    return to_csv(pd.DataFrame(rows, columns=_COLUMNS))
