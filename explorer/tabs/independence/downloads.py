"""The list as a file. It can be exponentially long, so a file has a bound, and says when it met it."""

from dataclasses import dataclass
from typing import Literal

from cdn_core.graphs.claim_latex import claims_to_latex
from cdn_core.graphs.claim_syntax import write_name
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import group_of
from cdn_core.graphs.separation import judge
from cdn_core.types import Progress
from explorer.shell.typeset import counted
from explorer.tabs.independence.search import Search
from explorer.views.wording import holds_for

MOST_STATEMENTS = 10_000
MOST_SECONDS = 20

Format = Literal["csv", "tex"]
_COLUMNS = ("claim", "group", "a", "b", "given", "at_most", "at_min", "holds_for")


@dataclass(frozen=True)
class ListFile:
    """A file, and what to tell the visitor of it."""

    name: str
    text: str
    news: str
    whole: bool


def list_file(search: Search, suffix: Format, progress: Progress) -> ListFile:
    """Run ``search`` to its end or to the bounds, and write what it found."""
    while not search.complete and len(search.found) <= MOST_STATEMENTS and search.seconds < MOST_SECONDS:
        share = max(len(search.found) / MOST_STATEMENTS, search.seconds / MOST_SECONDS)
        progress(share / 2, f"{len(search.found):,} statements so far")
        search.advance(MOST_STATEMENTS + 1)
    claims, whole = search.found[:MOST_STATEMENTS], search.complete
    count = counted(len(claims), "statement")
    extent = f"the whole list, {count}" if whole else f"only the first {count}; the search was cut short"
    if suffix == "tex":
        text = f"% This is {extent}.\n{claims_to_latex(claims)}"
    else:
        text = _csv(search, claims, progress)
    name = "independencies" if whole else f"independencies-first-{len(claims)}"
    return ListFile(f"{name}.{suffix}", text, f"Saved {extent}.", whole)


def _csv(search: Search, claims: list[Claim], progress: Progress) -> str:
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
