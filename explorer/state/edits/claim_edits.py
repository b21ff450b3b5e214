"""Edits of the independence claim and of the pinned ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from cdn_core.drawing.diagram import RoleName
from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import (
    Claim,
    Condition,
    as_claim,
    named_level,
    require_both_sides,
    with_side_randomised,
)
from cdn_core.graphs.kinds import ConditionKind
from cdn_core.graphs.sample_selection import require_unselected
from cdn_core.graphs.separation import judge
from cdn_core.models.checks.evidence import Evidence, evidence_of
from explorer.state.settings import Settings

MAX_PINS = 50


class PinFlags(Settings):
    """The places, among the pinned claims, of those whose verdict has flipped since they were pinned."""

    section: ClassVar[str] = "pins"
    undoable: ClassVar[bool] = True
    flipped: tuple[int, ...] = ()

    @classmethod
    def claims(cls, document: Document) -> set[Claim]:
        """The flagged claims themselves."""
        places = cls.of(document).flipped
        return {claim for place, claim in enumerate(document.pinned) if place in places}


def evidence_in(document: Document) -> Evidence:
    """The claim's conditions with every value filled in, which every view of the page conditions on."""
    return evidence_of(document.model, document.claim)


def offered_conditions(document: Document) -> tuple[ConditionKind, ...]:
    """What the page offers to say of a variable: all that the kind allows, but do only beside an arrow."""
    graph = document.model.graph
    causal = graph.directed and not graph.ancestral
    return tuple(kind for kind in document.graph_kind.conditions if kind != "do" or causal)


def with_claim(document: Document, claim: Claim) -> Document:
    """Ask ``claim``."""
    claim = as_claim(claim, document.model)
    require_unselected((*claim.a, *claim.b), document.model.graph)
    return replace(document, claim=claim)


def with_question(document: Document, claim: Claim, typed: bool = False) -> Document:
    """Ask ``claim`` of the same sample: a selected variable that it does not mention keeps its value.

    A ``typed`` one also keeps a bound, under which a listed or pinned verdict need not hold. It keeps nothing
    if it is blank, or if that condition is all that has been deleted.
    """
    before, selected = document.claim, document.model.graph.selected
    kept = [each for each in before.conditions if each.name in selected and each.name not in claim.names]
    rest = Claim(before.a, before.b, [each for each in before.conditions if each not in kept])
    if typed and claim in (Claim(), rest):
        return with_claim(document, claim)
    kept = [each for each in kept if not each.is_bare and (typed or each.kind != "at_most")]
    return with_claim(document, Claim(claim.a, claim.b, [*claim.conditions, *kept]))


def with_role(document: Document, names: Sequence[str], role: RoleName | None) -> Document:
    """Give variables a part in the claim, or take it away if all of them have it already."""
    claim = document.claim
    if all(claim.roles.get(name) == role for name in names):
        role = None
    a, b = ([name for name in side if name not in names] for side in (claim.a, claim.b))
    conditions = [condition for condition in claim.conditions if condition.name not in names]
    if role in ("a", "b"):
        (a if role == "a" else b).extend(names)
    elif role is not None:
        values = {condition.name: condition.value for condition in claim.conditions}
        conditions += [Condition(name, role, values.get(name)) for name in names]
    return with_claim(document, Claim(a, b, conditions))


def with_first(document: Document, name: str) -> Document:
    """Put ``name`` at the head of A. If it is in B the sides swap, and if in neither it replaces A's head."""
    claim = document.claim
    a, b = (claim.b, claim.a) if name in claim.b else (claim.a, claim.b)
    rest = [other for other in (a if name in a else a[1:]) if other != name]
    conditions = [each for each in claim.conditions if each.name != name]
    return with_claim(document, Claim([name, *rest], b, conditions))


def with_evidence(
    document: Document, name: str, value: float | str | None, kind: ConditionKind = "value"
) -> Document:
    """Observe or set ``name`` at a number, a level, or for None a typical value. It leaves A or B."""
    claim, condition = document.claim, named_level(Condition(name, kind, value), document.model.levels)
    a, b = ([other for other in side if other != name] for side in (claim.a, claim.b))
    conditions = {each.name: each for each in claim.conditions} | {name: condition}
    return with_claim(document, Claim(a, b, conditions.values()))


def with_value(document: Document, name: str, value: float | str) -> Document:
    """Like `with_evidence`, but a bound stays a bound, and a do a do."""
    role = document.claim.roles.get(name)
    return with_evidence(document, name, value, role if role in ("at_most", "do") else "value")


def without_evidence(document: Document, name: str | None = None) -> Document:
    """Take back the condition on ``name``, or all of them."""
    claim = document.claim
    kept = [each for each in claim.conditions if name not in (None, each.name)]
    return with_claim(document, Claim(claim.a, claim.b, kept))


def with_pin(document: Document, claim: Claim) -> Document:
    """Keep ``claim`` with the model, to be rechecked at every edit."""
    require_both_sides(with_side_randomised(claim))
    if claim in document.pinned:
        return document
    if len(document.pinned) >= MAX_PINS:
        raise QueryError(f"The page keeps at most {MAX_PINS} pinned claims; unpin one first.")
    return replace(document, pinned=(*document.pinned, claim))


def without_pin(document: Document, claim: Claim) -> Document:
    """Stop rechecking ``claim``."""
    return replace(document, pinned=tuple(each for each in document.pinned if each != claim))


def pin_verdicts(document: Document) -> dict[Claim, bool]:
    """Whether each pinned claim is implied."""
    verdicts = {}
    for claim in document.pinned[:MAX_PINS]:
        with suppress(QueryError):  # only a hand-written file can pin a claim that has no verdict
            verdicts[claim] = bool(judge(document.model, claim))
    return verdicts


def earlier_pins(now: Sequence[Claim], before: Sequence[Claim]) -> dict[Claim, Claim]:
    """For each pin that is not new, how it read before an edit, which may have renamed its parts."""
    if len(now) == len(before):
        return dict(zip(now, before, strict=True))
    earlier = {claim: claim for claim in now if claim in before}
    gone = [claim for claim in before if claim not in earlier]
    for claim in now:
        if claim not in earlier and len(now) < len(before):
            earlier[claim] = max(gone, key=lambda old: len(old.roles.items() & claim.roles.items()))
            gone.remove(earlier[claim])
    return earlier


def flagged(document: Document, before: Document) -> Document:
    """Carry the flags over an edit of ``before``: each follows its pin, and toggles if the verdict does."""
    now, then, flags = pin_verdicts(document), pin_verdicts(before), PinFlags.claims(before)
    earlier = earlier_pins(list(now), list(then))
    flipped = {claim for claim, old in earlier.items() if (now[claim] != then[old]) != (old in flags)}
    places = tuple(place for place, claim in enumerate(document.pinned) if claim in flipped)
    return document if places == PinFlags.of(document).flipped else PinFlags.changed(document, flipped=places)
