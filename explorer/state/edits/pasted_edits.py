"""The pasted list of claims, which is part of the work: it is saved, shared and undone with the model."""

import unicodedata
from collections.abc import Iterable
from typing import ClassVar

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.formats.pasted_claims import check_length
from cdn_core.graphs.claims import Claim
from explorer.state.edits.claim_edits import MAX_PINS, with_pin
from explorer.state.settings import Settings


class PastedList(Settings):
    """The text as it was pasted. It is never rewritten, so a rename is remembered beside it."""

    section: ClassVar[str] = "pasted"
    undoable: ClassVar[bool] = True
    text: str = ""
    names: tuple[str, ...] = ()
    named_variables: tuple[str, ...] = ()
    """The variable that each of ``names`` now stands for."""

    @property
    def renamed(self) -> dict[str, str]:
        """The present name of each variable that has been renamed since."""
        return {old: new for old, new in zip(self.names, self.named_variables, strict=False) if old != new}


def with_pasted(document: Document, text: str) -> Document:
    """Replace the pasted list."""
    check_length(text)
    known, written = (
        {name: name for name in document.model.graph} | PastedList.of(document).renamed,
        _bare(text),
    )
    # An old name must not linger in links unseen. A short one may be written in LaTeX, as a Greek letter is.
    names = {old: new for old, new in known.items() if text and (len(old) <= 3 or _bare(old) in written)}
    return PastedList.changed(document, text=text, names=tuple(names), named_variables=tuple(names.values()))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()


def with_pins(document: Document, claims: Iterable[Claim]) -> Document:
    """Pin all of ``claims``, or none."""
    wanted = dict.fromkeys([*document.pinned, *claims])
    if len(wanted) > MAX_PINS:
        raise QueryError(
            f"That makes {len(wanted):,} pinned claims, and the page keeps at most {MAX_PINS}. "
            "The pasted list is saved with the model and rechecked, pinned or not."
        )
    for claim in wanted:
        document = with_pin(document, claim)
    return document
