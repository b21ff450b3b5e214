"""Edits of the independence claim and of the pinned ones."""

from collections.abc import Sequence
from dataclasses import replace

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition, check_claim, require_both_sides
from cdn_core.graphs.pictures.diagram import RoleName

MAX_PINS = 50


def with_claim(document: Document, claim: Claim) -> Document:
    """Ask ``claim``."""
    check_claim(document.model, claim)
    return replace(document, claim=claim)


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


def with_value(document: Document, name: str, value: float | str) -> Document:
    """Move the condition on ``name`` to a number or a level. One at its minimum becomes an observed one."""
    claim = document.claim
    conditions = [
        Condition(name, "value" if each.kind == "at_min" else each.kind, value) if each.name == name else each
        for each in claim.conditions
    ]
    return with_claim(document, Claim(claim.a, claim.b, conditions))


def with_pin(document: Document, claim: Claim) -> Document:
    """Keep ``claim`` with the model, to be rechecked at every edit."""
    require_both_sides(claim)
    if claim in document.pinned:
        return document
    if len(document.pinned) >= MAX_PINS:
        raise QueryError(f"The page keeps at most {MAX_PINS} pinned claims; unpin one first.")
    return replace(document, pinned=(*document.pinned, claim))


def without_pin(document: Document, claim: Claim) -> Document:
    """Stop rechecking ``claim``."""
    return replace(document, pinned=tuple(each for each in document.pinned if each != claim))
