"""A document as a Python script that builds its model and asks its claims.

The user's text enters the script only as string literals, so no name can become code.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

import cdn_core
from cdn_core.errors import CDNError, QueryError
from cdn_core.factors.distribution import Distribution
from cdn_core.formats.document import Document
from cdn_core.formats.saved.writing import contents_of
from cdn_core.graphs.adjustment import check_adjustment
from cdn_core.graphs.claims import Claim, with_named_levels
from cdn_core.graphs.separation import judge
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.markov_network import MarkovNetwork

_WIDTH = 100
_OPTIONAL = ("latent", "selected", "ordinal", "directed", "bidirected", "ancestral")  # left out if empty


def to_python(document: Document) -> str:
    """A script whose ``model`` equals the document's. It prints a few samples, and each verdict."""
    contents_of(document)  # refuses a user-defined family, whose code we do not have
    writer = _Writer()
    body = [f"title = {document.title!r}"] if document.title else []
    body += [f"model = {writer.code(document.model)}", ""]
    if document.model.variables:
        body += ["print(model.sample(5, rng=0))"]
    if document.claim.do:
        body += _intervention(document, writer)
    claims = dict.fromkeys((document.claim, *document.pinned))
    body += [_question(document, claim) for claim in claims if claim.is_whole]
    body += _effect(document)
    head = ['"""A model exported from CDN Explorer."""', "", "import cdn_core as cdn"]
    return "\n".join([*head, *sorted(writer.imports), "", *body]).rstrip() + "\n"


def _intervention(document: Document, writer: "_Writer") -> list[str]:
    """The lines that sample under the claim's do, given its other conditions and the selection."""
    evidence = evidence_of(document.model, document.claim)
    seen: dict[str, Any] = dict(evidence.keywords)
    done = f"done = model.do({writer.code(seen.pop('do'))})"
    line = f"print(done.sample(5, rng=0{''.join(f', {key}={dict(at)!r}' for key, at in seen.items())}))"
    try:
        evidence.model.sample(5, rng=0, **seen)
    except CDNError:  # the evidence is impossible under do, say
        line = f"# Not askable of this model: {line}"
    return [done, line]


def _question(document: Document, claim: Claim) -> str:
    """The line that prints a claim's verdict, or a comment if the model refuses the claim."""
    # Levels go by name, since a number that is also a level's name would be read as that.
    with suppress(QueryError):
        claim = with_named_levels(claim, document.model.levels)
    line = f"print(cdn.judge(model, {str(claim)!r}).sentence)"
    try:
        judge(document.model, claim)
    except QueryError:  # a claim about a continuous variable's minimum, say
        return f"# Not askable of this model: {line}"
    return line


def _effect(document: Document) -> list[str]:
    """The lines that name the marked variables and, if the model takes the question, judge the set."""
    effect = document.effect
    if not effect:
        return []
    lines = ["", *(f"{mark} = {list(names)!r}" for mark, names in effect.by_mark.items())]
    line = "print(cdn.check_adjustment(model, exposure, outcome, given=adjusted))"
    try:
        check_adjustment(document.model, effect.exposure, effect.outcome, effect.adjusted)
    except QueryError:  # no outcome is marked yet, say
        return [*lines, f"# Not askable of this model: {line}"]
    return [*lines, line]


def _arguments(value: Any) -> dict[str, Any]:
    """The arguments that build a dataclass, without those that say nothing."""
    if isinstance(value, MarkovNetwork):
        levels = {name: own.levels if own.ordered else own for name, own in value.types.items()}
        found = {"factors": value.factors, "levels": levels, "latent": value.latent}
    else:
        found = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    if found.get("ordered"):
        del found["ordered"]
    return {key: item for key, item in found.items() if key not in _OPTIONAL or item}


class _Writer:
    """Write values as the calls that build them."""

    def __init__(self) -> None:
        self.imports: set[str] = set()

    def code(self, value: Any, indent: str = "") -> str:
        inner = indent + "    "
        if isinstance(value, Distribution):
            self.imports.add("from scipy import stats")
            parts = [f"{key}={self.code(number)}" for key, number in value.keywords.items()]
            return _wrapped(f"stats.{value.name}(", parts, ")", indent)
        if is_dataclass(value):
            parts = [f"{key}={self.code(item, inner)}" for key, item in _arguments(value).items()]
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


def _wrapped(opening: str, parts: list[str], closing: str, indent: str) -> str:
    line = f"{opening}{', '.join(parts)}{closing}"
    if len(indent) + len(line) <= _WIDTH - 15 and "\n" not in line:  # the rest is for a keyword before it
        return line
    return f"{opening}\n" + "".join(f"{indent}    {part},\n" for part in parts) + f"{indent}{closing}"
