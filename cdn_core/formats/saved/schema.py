"""Version 1 of the model file. It checks form only; the models' own constructors check the values.

Files outlive releases: add optional fields freely, but never rename or reinterpret one without a new version.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import fields
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_type_hints

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from cdn_core.drawing.bends import MAX_BEND
from cdn_core.factors import distribution
from cdn_core.factors.catalogue import VARIANTS
from cdn_core.formats.annotations import GraphType
from cdn_core.formats.limits import MAX_EDGES, MAX_NAME, MAX_NODES
from cdn_core.graphs.kinds import KindKey
from cdn_core.models.mixed import defaults

FORMAT = "cdn-explorer"
VERSION = 1

FACTORS: dict[str, Any] = {key: variant.kind for key, variant in VARIANTS.items()}
MARGINALS: dict[str, Any] = {kind.saved_key: kind for kind in defaults.MARGINALS.values()}


def saved_fields(kind: Any) -> tuple[str, ...]:
    """The parameters that a file holds of a factor or marginal of this class."""
    if kind in MARGINALS.values():
        return kind.saved_fields
    return tuple(each.name for each in fields(kind) if each.name not in ("variables", "family"))


def _numbers(value: Any) -> Any:
    level = [value]
    while level:
        if not set(map(type, level)) <= {int, float, list}:
            raise ValueError("expected a number, or lists of numbers")
        level = [item for items in level if isinstance(items, list) for item in items]
    return value


def _or_just(key: str) -> BeforeValidator:
    """Lets an entry be written as a bare string, which is then its ``key``."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


_Item = TypeVar("_Item")
Many: TypeAlias = Annotated[list[_Item], Field(fail_fast=True)]
"""A list that is checked only up to its first fault, since only that one is told."""
Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_NAME, pattern=r"^[^\r\n]*$")]
Numbers: TypeAlias = Annotated[Any, AfterValidator(_numbers)]
Position: TypeAlias = Annotated[list[float], Field(min_length=2, max_length=2)]
Edges: TypeAlias = Annotated[
    list[Annotated[list[Name], Field(min_length=2, max_length=2)]],
    Field(max_length=MAX_EDGES, fail_fast=True),
]


class Entry(BaseModel):
    """An object in the file. An unknown key is refused, since it is most likely a misspelt one."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class Distribution(Entry):
    """A SciPy distribution: ``dist``, and its keyword arguments. Infinite shapes are "inf" and "-inf"."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | Literal["inf", "-inf"]]
    dist: Name


_Distribution: TypeAlias = Annotated[Distribution, _or_just("dist")]


def _factor_parameters() -> Any:
    """An entry with an optional key for each saved field of any built-in family."""
    annotations = defaultdict(set)
    for kind in FACTORS.values():
        hints = get_type_hints(kind)
        for name in saved_fields(kind):
            annotations[name].add(hints[name])
    forms = {
        float: float | None,
        distribution.Distribution: _Distribution | None,
        tuple[distribution.Distribution, ...]: Many[_Distribution] | None,
    }
    keys: dict[str, Any] = {
        name: (forms.get(own.pop(), Numbers) if len(own) == 1 else Numbers, None)
        for name, own in annotations.items()
    }
    return create_model("FactorParameters", __base__=Entry, **keys)


class Factor(_factor_parameters()):  # type: ignore[misc]
    """A CDN's function, whose parameters depend on its family; or a factor graph's table of ``values``."""

    name: Name | None = None
    variables: Many[Name]
    family: Name = "gaussian"
    values: Numbers = None
    position: Position | None = None


class Support(Entry):
    """The bounds, heaps and rounding of a continuous variable."""

    low: float | None = None
    high: float | None = None
    bend: float | None = None
    low_pad: float = 0.0
    high_pad: float = 0.0
    whole: bool = False


class Marginal(Entry):
    """A mixed CDN's distribution of one variable given its parents."""

    family: Name
    parents: Many[Name] | None = None
    intercept: float | None = None
    weights: Numbers = None
    scale: float | None = None
    intercepts: Many[float] | None = None
    scales: Many[float] | None = None
    gate_intercepts: Many[float] | None = None
    gate_weights: Many[Many[float]] | None = None
    cutpoints: Many[float] | None = None
    pmf: Numbers = None
    codings: Many[Many[str] | Support | None] | None = None
    support: Support | None = None


class Variable(Entry):
    """A variable; it is discrete if it has levels."""

    name: Name
    position: Position | None = None
    latent: bool = False
    selected: bool = False
    levels: Many[str | int] | None = None
    ordered: bool = True
    cutpoints: Many[float] | None = None
    marginal: Marginal | None = None


class Copula(Entry):
    """A mixed CDN's copula on some variables that bidirected edges join."""

    variables: Many[Name]
    family: Name = "frank"
    theta: Numbers = None


class Condition(Entry):
    """What a claim takes as known of one variable."""

    name: Name
    kind: Literal["value", "at_most", "at_min", "do"] = "value"
    value: float | str | None = None


class Claim(Entry):
    """A claim in parts, or as the ``text`` that one would type."""

    text: str | None = None
    a: Many[Name] = []
    b: Many[Name] = []
    conditions: Many[Annotated[Condition, _or_just("name")]] = []


_Claim: TypeAlias = Annotated[Claim, _or_just("text")]


class Effect(Entry):
    """The marks of the effect that is asked about."""

    exposure: Many[Name] = []
    outcome: Many[Name] = []
    adjusted: Many[Name] = []


_Values: TypeAlias = dict[str, str | None]
_PAIR = Field(min_length=2, max_length=2)


class AnnotatedEdge(Entry):
    """An edge's bend, measured from its first end, and the attributes that a graph text gave it."""

    kind: Literal["directed", "bidirected", "plain"]
    ends: Annotated[list[Name], _PAIR]
    attributes: _Values = {}
    bend: Annotated[list[Annotated[float, Field(ge=-MAX_BEND, le=MAX_BEND)]], _PAIR] | None = None


class Frame(Entry):
    """A graph text's coordinates. Each node has its x and y there, and then the pixels that it was given."""

    scale: Annotated[list[Annotated[float, Field(ge=1e-9, le=1e9)]], _PAIR]
    shift: Position
    nodes: dict[str, Annotated[list[float], Field(min_length=4, max_length=4)]] = {}


class Annotations(Entry):
    """What bears on no verdict, and is written back to dagitty."""

    type: GraphType = "dag"
    name: str = ""
    settings: dict[str, str] = {}
    nodes: dict[str, _Values] = {}
    edges: list[AnnotatedEdge] = Field(default=[], max_length=MAX_EDGES, fail_fast=True)
    frame: Frame | None = None


class File(Entry):
    """The whole file."""

    format: Literal["cdn-explorer"]
    version: Literal[1]
    title: str = Field("", max_length=MAX_NAME)
    kind: KindKey
    variables: list[Annotated[Variable, _or_just("name")]] = Field([], max_length=MAX_NODES, fail_fast=True)
    factors: list[Factor] = Field([], max_length=MAX_NODES, fail_fast=True)
    directed: Edges = []
    bidirected: Edges = []
    copulas: list[Copula] = Field([], max_length=MAX_EDGES, fail_fast=True)
    claim: _Claim | None = None
    pinned: list[_Claim] = Field([], max_length=MAX_NODES, fail_fast=True)
    effect: Effect | None = None
    annotations: Annotations | None = None
    view: dict[str, Any] = {}
