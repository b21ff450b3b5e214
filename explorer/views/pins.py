"""Pinned claims: rechecked at every edit, and flagged when an edit changes their verdict."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.phrases import in_words
from cdn_core.graphs.separation import judge
from explorer.edits.asking import MAX_PINS, with_claim, without_pin
from explorer.shell.form import Form
from explorer.state.workspace import Workspace
from explorer.views.wording import sign, statement


class Pins:
    """``verdicts`` says whether each pinned claim is implied now."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._work = workspace.work
        self.verdicts: dict[Claim, bool] = {}
        self._first_verdicts: dict[Claim, bool] = {}
        workspace.watch(self._inputs, self._recheck)

    @property
    def changed(self) -> list[Claim]:
        """The claims whose verdict is not the one that they were pinned or opened with."""
        return [claim for claim, implied in self.verdicts.items() if implied != self._first_verdicts[claim]]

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
        return self._workspace.work, document.pinned, document.model.graph, document.model.levels

    def _recheck(self) -> None:
        workspace, before, first = self._workspace, self.verdicts, self._first_verdicts
        model, now = workspace.document.model, {}
        for claim in workspace.document.pinned[:MAX_PINS]:
            try:
                now[claim] = bool(judge(model, claim))
            except QueryError:  # only a hand-written file can pin a claim that has no verdict
                continue
        if workspace.work != self._work:
            self._work, before, first = workspace.work, {}, {}
        elif len(now) == len(before):
            # A renamed variable or level rewords a pin, but leaves it in its place.
            reworded = dict(zip(before, now, strict=True))
            before, first = ({reworded.get(k, k): v for k, v in each.items()} for each in (before, first))
        # Undo, or the rest of a half-typed graph, brings a pin back with its variable.
        away = {c: implied for c, implied in first.items() if not set(c.names) <= model.graph.index.keys()}
        self.verdicts = now
        self._first_verdicts = away | {claim: first.get(claim, implied) for claim, implied in now.items()}

        last = self._first_verdicts | before
        flipped = [claim for claim, implied in now.items() if last[claim] != implied]
        lost = [claim for claim in before if claim in away]
        news = {
            "Pinned and no longer implied": [claim for claim in flipped if not now[claim]],
            "Pinned and now implied": [claim for claim in flipped if now[claim]],
            "Unpinned, since a variable has gone": lost,
        }
        if told := [
            f"{what}: {in_words(list(map(str, claims)))}." for what, claims in news.items() if claims
        ]:
            workspace.notify(" ".join(told))
