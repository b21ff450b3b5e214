"""A document as a Python script that builds its model and asks its claims.

The user's text enters the script only as string literals, so no name can become code.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

import cdn_core
from cdn_core.errors import QueryError
from cdn_core.factors.distribution import Distribution
from cdn_core.formats.document import Document
from cdn_core.formats.saved.writing import contents_of
from cdn_core.graphs.claims import Claim, named_level
from cdn_core.graphs.separation import judge

_WIDTH = 100


def to_python(document: Document) -> str:
    """A script whose ``model`` equals the document's. It prints a few samples, and each claim's verdict."""
    contents_of(document)  # refuses a user-defined family, whose code we do not have
    writer = _Writer()
    body = [f"title = {document.title!r}"] if document.title else []
    body += [f"model = {writer.code(document.model)}", ""]
    if document.model.variables:
        body += ["print(model.sample(5, rng=0))"]
    for claim in dict.fromkeys((document.claim, *document.pinned)):
        if claim.a and claim.b:
            ask = f"print(cdn.judge(model, {_claim_text(document, claim)!r}).sentence)"
            # A claim about a continuous variable's minimum, say, is refused.
            body.append(ask if _can_be_asked(document, claim) else f"# Not askable of this model: {ask}")
    head = [
        '"""A model exported from CDN Explorer."""',
        "",
        "import cdn_core as cdn",
        *sorted(writer.imports),
    ]
    return "\n".join([*head, "", *body]).rstrip() + "\n"


def _claim_text(document: Document, claim: Claim) -> str:
    """The claim's text, with levels by name: a number that is also a level's name would be read as that."""
    with suppress(QueryError):
        claim = Claim(
            claim.a, claim.b, [named_level(each, document.model.levels) for each in claim.conditions]
        )
    return str(claim)


def _can_be_asked(document: Document, claim: Claim) -> bool:
    try:
        judge(document.model, claim)
    except QueryError:
        return False
    return True


class _Writer:
    """Write values as the calls that build them. Every model's fields are its constructor's arguments."""

    def __init__(self) -> None:
        self.imports: set[str] = set()

    def code(self, value: Any, indent: str = "") -> str:
        inner = indent + "    "
        if isinstance(value, Distribution):
            self.imports.add("from scipy import stats")
            parts = [f"{key}={self.code(number)}" for key, number in value.keywords.items()]
            return _wrapped(f"stats.{value.name}(", parts, ")", indent)
        if is_dataclass(value):
            items = ((field.name, getattr(value, field.name)) for field in fields(value))
            parts = [
                f"{key}={self.code(item, inner)}" for key, item in items if not _can_be_omitted(key, item)
            ]
            return _wrapped(f"{self._name(type(value))}(", parts, ")", indent)
        if isinstance(value, Mapping):
            return _wrapped(
                "{", [f"{key!r}: {self.code(item, inner)}" for key, item in value.items()], "}", indent
            )
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if isinstance(value, tuple | list | frozenset):
            listed = sorted(value) if isinstance(value, frozenset) else value
            return _wrapped("[", [self.code(item, inner) for item in listed], "]", indent)
        return f"float({str(value)!r})" if isinstance(value, float) and math.isinf(value) else repr(value)

    def _name(self, kind: type) -> str:
        if getattr(cdn_core, kind.__name__, None) is kind:
            return f"cdn.{kind.__name__}"
        self.imports.add(f"from {kind.__module__} import {kind.__name__}")
        return kind.__name__


def _can_be_omitted(key: str, value: Any) -> bool:
    """Whether an argument is empty and may be left out."""
    return key in ("latent", "ordinal", "directed", "bidirected") and not value


def _wrapped(opening: str, parts: list[str], closing: str, indent: str) -> str:
    line = f"{opening}{', '.join(parts)}{closing}"
    if len(indent) + len(line) <= _WIDTH - 15 and "\n" not in line:  # the rest is for a keyword before it
        return line
    return f"{opening}\n" + "".join(f"{indent}    {part},\n" for part in parts) + f"{indent}{closing}"
