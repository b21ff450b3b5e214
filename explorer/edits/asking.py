"""Edits of the independence claim."""

from collections.abc import Sequence
from dataclasses import replace

from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition, check_claim
from cdn_core.graphs.pictures.diagram import RoleName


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
