"""Pinned claims: rechecked at every edit, and flagged when an edit changes their verdict."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.names import in_words
from explorer.shell.form import Form
from explorer.state.edits.claim_edits import (
    PinFlags,
    earlier_pins,
    flagged,
    pin_verdicts,
    with_claim,
    without_pin,
)
from explorer.state.workspace import Workspace
from explorer.views.wording import sign, statement


class Pins:
    """``verdicts`` says whether each pinned claim is implied now."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._work = workspace.work
        self.verdicts: dict[Claim, bool] = {}
        workspace.watch(self._inputs, self._recheck)

    @property
    def changed(self) -> list[Claim]:
        """The claims whose verdict is not the one that they were pinned with."""
        flags = PinFlags.claims(self._workspace.document)
        return [claim for claim in self.verdicts if claim in flags]

    def render(self, form: Form) -> Node:
        """The pins, with the changed ones first so that they are in sight however many there are."""
        workspace, changed = self._workspace, self.changed

        def pin(place: int, claim: Claim) -> Node:
            implied = self.verdicts[claim]
            ask, unpin = (partial(workspace.edit, edit, claim) for edit in (with_claim, without_pin))
            return h.li(data_pin=str(claim), data_changed=claim in changed)[
                sign(implied),
                form.button(f"pin:{place}", statement(claim), ask, class_="link", title=f"Ask {claim}"),
                claim in changed and h.strong["now implied" if implied else "no longer implied"],
                form.button(f"unpin:{place}", "×", unpin, class_="quiet", aria_label=f"Unpin {claim}"),
            ]

        pins = sorted(enumerate(self.verdicts), key=lambda each: each[1] not in changed)
        if not pins:
            return None
        return h.ul(".pins", aria_label="Pinned claims", data_row="pins")[[pin(*p) for p in pins]]

    def _inputs(self) -> object:
        document = self._workspace.document
        asked = document.pinned, document.model.graph, document.model.levels
        return self._workspace.work, asked, PinFlags.of(document)

    def _recheck(self) -> None:
        workspace, history = self._workspace, self._workspace.history
        # Against the last undo step, so that a pin outlasts the half-typed graphs of one run of typing.
        if history.past and history.past[-1].work == workspace.work:
            workspace.history = history.amended(flagged(workspace.document, history.past[-1].document))
        before, self.verdicts = self.verdicts, pin_verdicts(workspace.document)
        if workspace.work == self._work and (before or history.past):
            self._announce(before, self.verdicts)
        self._work = workspace.work

    def _announce(self, before: dict[Claim, bool], now: dict[Claim, bool]) -> None:
        earlier, changed = earlier_pins(list(now), list(before)), self.changed
        flipped = [c for c in now if (before[earlier[c]] != now[c] if c in earlier else c in changed)]
        known = self._workspace.document.model.graph.index
        lost = [c for c in before if c not in earlier.values() and not set(c.names) <= known.keys()]
        news = {
            "Pinned and no longer implied": [claim for claim in flipped if not now[claim]],
            "Pinned and now implied": [claim for claim in flipped if now[claim]],
            "Unpinned, since a variable has gone": lost,
        }
        if told := [
            f"{what}: {in_words(list(map(str, claims)))}." for what, claims in news.items() if claims
        ]:
            self._workspace.notify(" ".join(told))
