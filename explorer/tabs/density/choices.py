"""What the tab is to show: the page's question, or else the plot's own settings, made to fit the model."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from cdn_core.drawing.plot_grids import Scale, is_singular
from cdn_core.drawing.plot_windows import plot_order
from cdn_core.editing.editor import AnyModel
from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.mutilation import why_not_settable
from cdn_core.models.checks.evidence import coordinate_of, evidence_of
from cdn_core.models.events import Event, EventReader
from cdn_core.models.mixed.intervention import Intervened
from explorer.plots.zoom import Spans
from explorer.state.tab_settings import (
    DensitySettings,
    DensityView,
    Held,
    nearest_coordinate,
    point_in,
    value_at,
)

MAX_IN_MATRIX = 10
USUAL_IN_MATRIX = 5
MAX_COMPARED = 6
CONDITIONED: tuple[DensityView, ...] = ("joint", "conditional", "order")
"""The views that take conditions."""

_KEYWORDS = {"value": "given", "at_most": "at_most", "above": "above", "do": "do"}


@dataclass(frozen=True)
class Choices:
    """What to show of ``model``.

    Attributes
    ----------
    variables
        Those in the picture: the axes, the matrix's, the two compared sets in turn, or for p(A | B) one of A
        and then all of B.
    held
        The conditions whose values are known; `filled` has them all. A point takes only those of do.
    asked
        The question that the plot follows, or None if it goes its own way.
    zoom
        The ranges that the visitor has zoomed into. They are no part of the document.
    """

    model: AnyModel
    view: DensityView
    variables: tuple[str, ...]
    scale: Scale
    samples: bool
    held: Mapping[str, Held]
    point: Mapping[str, float]
    asked: Claim | None = None
    zoom: Spans = field(default_factory=dict)

    @property
    def compared(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The two sets of the view "order"."""
        return self.variables[::2], self.variables[1::2]

    @property
    def sliced(self) -> "Choices":
        """With the picture's conditions: a point that has a density holds the variables off the axes."""
        if self.view != "point" or is_singular(self.model):
            return self
        return self.at_point(name for name in self.model.variables if name not in self.variables)

    def at_point(self, names: Iterable[str]) -> "Choices":
        """With these variables held at the point: set there if they are under do, and else observed."""
        held = {v: Held(relation="do" if v in self.done else "value", value=self.point[v]) for v in names}
        return replace(self, held=held)

    @cached_property
    def done(self) -> frozenset[str]:
        """The variables that the open view sets by do."""
        return frozenset(self.evidence.do).union(v for v, one in self.held.items() if one.relation == "do")

    @property
    def lacks_point(self) -> bool:
        """Whether some coordinate of the point is still to be chosen."""
        return self.view == "point" and len(self.point) < len(self.model.variables)

    @cached_property
    def evidence(self) -> Claim:
        """The conditions of the question, if the open view uses them."""
        used = self.asked and self.view in (*CONDITIONED, "point")
        return Claim((), (), self.asked.conditions if self.asked and used else ())

    def filled(self) -> "Choices":
        """With all the question's conditions. A typical value takes a sample, so this may be slow."""
        if self.view not in CONDITIONED or not self.evidence.conditions:
            return self
        held = held_evidence(self.model, self.evidence)  # it has any selected variable, even one on an axis
        return replace(self, held={name: one for name, one in held.items() if name not in self.variables})

    @property
    def keywords(self) -> dict[str, dict[str, float | str]]:
        """The conditions as a model's queries take them."""
        keywords: dict[str, dict[str, float | str]] = {}
        for name, held in self.held.items():
            keywords.setdefault(_KEYWORDS[held.relation], {})[name] = value_at(self.model, name, held.value)
        return keywords

    @cached_property
    def query(self) -> tuple[AnyModel, Event]:
        """The model of the variables that do leaves free, and the other conditions as an event in it."""
        keywords, model = self.keywords, self.model
        if "do" in keywords:
            done = model.do(keywords.pop("do"))
            assert isinstance(done, Intervened)
            model = done.rest
        return model, EventReader.of(model).conditions(**keywords)


def choices_of(document: Document) -> Choices:
    """Read the document's question or settings against its model."""
    model, settings = document.model, DensitySettings.of(document)
    view = settings.view if settings.view in views_of(model) else "joint"
    asked = None if settings.own else document.asked
    if asked is None:
        variables, conditions = _own_variables(model, view, settings), settings.held_variables
    else:
        variables, conditions = (
            _asked_variables(model, view, settings, asked),
            stated_conditions(model, asked),
        )
    held = {
        name: Held(relation=one.relation, value=nearest_coordinate(model, name, one.value))
        for name, one in conditions.items()
        if name in model.graph.index and name not in variables and _applies(model, view, name, one)
    }
    point = {}
    if view == "point":
        observed = observed_in(asked) | held.keys()
        moved = {name: x for name, x in settings.moved.items() if name not in observed}
        point = point_in(model, moved | {name: conditions[name].value for name in observed & set(conditions)})
    scale = settings.scale if settings.scale in scales_of(model, view, variables) else "pdf"
    return Choices(model, view, variables, scale, settings.samples, held, point, asked)


def _applies(model: AnyModel, view: DensityView, name: str, held: Held) -> bool:
    """Whether a view takes a condition. The plot's own do may have outlived the model's arrows."""
    if held.relation == "do":
        return view in (*CONDITIONED, "point") and not why_not_settable(model.graph, name)
    return view in CONDITIONED


def views_of(model: AnyModel) -> list[DensityView]:
    """The views that apply. Order needs two variables that have one."""
    ordered = sum(own.ordered for own in model.types.values())
    order: list[DensityView] = ["order"] if ordered >= min(2, len(model.variables)) else []
    return ["joint", "conditional", "factors", "pairs", *order, "point"]


def scales_of(model: AnyModel, view: DensityView, variables: Sequence[str]) -> list[Scale]:
    """The functions that a view of these variables can show. A CDF needs an order."""
    if is_tabular(model, view, variables):
        return ["pdf"]
    names = {"conditional": variables[:1], "point": model.variables}.get(view, variables)
    return ["pdf", "log", "cdf"] if all(model.types[name].ordered for name in names) else ["pdf", "log"]


def is_tabular(model: AnyModel, view: DensityView, variables: Sequence[str]) -> bool:
    """Whether the view is made of tables rather than plots."""
    if view == "conditional":
        return len(variables) > 1 and all(model.types[name].discrete for name in variables[:2])
    discrete = len(model.levels) == len(model.variables)
    return view == "factors" and discrete and model.graph.kind.key in ("dag", "factor")


def held_evidence(model: AnyModel, claim: Claim) -> dict[str, Held]:
    """All the claim's conditions, with typical values where it gives none."""
    return {each.name: _held(model, each) for each in evidence_of(model, claim).conditions}


def observed_in(claim: Claim | None) -> set[str]:
    """The variables that a claim puts at one value, be it their minimum."""
    return {*claim.given, *claim.at_min, *claim.do} if claim else set()


def comparable(model: AnyModel, name: str, others: Iterable[str]) -> list[str]:
    """Those of ``others`` whose scale is that of ``name``: continuous too, or as many levels in order."""
    types, count = model.types, len(model.types[name].levels)
    return [other for other in others if types[other].ordered and len(types[other].levels) == count]


def _held(model: AnyModel, condition: Condition) -> Held:
    # Unchecked, since a claim may hold a number that is too large to be saved as a setting.
    relation = "value" if condition.kind == "at_min" else condition.kind
    return Held.model_construct(relation=relation, value=coordinate_of(model, condition))


def stated_conditions(model: AnyModel, claim: Claim) -> dict[str, Held]:
    """The conditions that state their values. Whatever is wrong with one is left for the plot to say."""
    stated = {}
    for each in claim.conditions:
        with suppress(ValueError, QueryError):
            if each.value is not None or each.kind == "at_min":
                stated[each.name] = Held(**dict(_held(model, named_level(each, model.levels))))
    return stated


@lru_cache(maxsize=128)
def _order(graph: Graph, _as_written: Hashable, first: tuple[str, ...]) -> tuple[str, ...]:
    """Equal graphs may be written in different orders, so that is part of the cache's key."""
    return tuple(plot_order(graph, first))


def _known(model: AnyModel, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name in model.graph.index)


def _matrix(model: AnyModel, settings: DensitySettings, order: Sequence[str]) -> tuple[str, ...]:
    usual = order if len(order) <= MAX_IN_MATRIX else order[:USUAL_IN_MATRIX]
    matrix = (_known(model, settings.matrix_variables) or usual)[:MAX_IN_MATRIX]
    return tuple(name for name in model.variables if name in matrix)


def _usual_compared(model: AnyModel, order: Sequence[str]) -> tuple[str, ...]:
    order = [name for name in order if model.types[name].ordered]
    alike = comparable(model, order[0], order[1:]) if order else []
    return (order[0], alike[0]) if alike else tuple(order[:2])


def _asked_variables(
    model: AnyModel, view: DensityView, settings: DensitySettings, claim: Claim
) -> tuple[str, ...]:
    """The first of A and the first of B. One side alone gives both axes, or a single one if it is no set."""
    a, b = claim.a, claim.b
    axes = (a[0], b[0]) if a and b else (a or b)[:2]
    order, known = _order(model.graph, model.graph.as_written, axes), claim.roles.keys() - {*a, *b}
    free = [name for name in order if name not in known]
    if view == "pairs":
        return _matrix(model, settings, order)
    if view == "order":
        pairs = list(zip(a, b, strict=False))[:MAX_COMPARED]
        kept = [
            pair for pair in pairs if model.types[pair[0]].ordered and comparable(model, pair[0], pair[1:])
        ]
        return tuple(name for pair in kept for name in pair) or _usual_compared(model, free)
    if view == "conditional" and a:
        return (a[0], *b)
    if view == "conditional" and b:
        return (*[name for name in free if name not in b][:1], *b)
    if view == "point":
        order = tuple(name for name in order if name not in claim.do)
    return axes or tuple((free if view in CONDITIONED else free or order)[:2])


def _own_variables(model: AnyModel, view: DensityView, settings: DensitySettings) -> tuple[str, ...]:
    chosen = _known(model, [settings.x_variable, settings.y_variable])
    order = _order(model.graph, model.graph.as_written, chosen)
    if view == "pairs":
        return _matrix(model, settings, order)
    if view == "order":
        pairs = list(zip(settings.first_variables, settings.second_variables, strict=False))[:MAX_COMPARED]
        kept = [name for pair in pairs if set(pair) <= set(model.variables) for name in pair]
        return tuple(kept) or _usual_compared(model, order)
    # A default axis gives way to a condition, and an axis that was chosen keeps its side.
    axes = sorted(order, key=lambda name: name in settings.held_variables and name not in chosen)[:2]
    if chosen == (settings.y_variable,) and settings.x_variable != settings.y_variable:
        axes.reverse()
    if settings.one_axis:
        return tuple(axes[:1])
    return _known(model, [*axes, *(settings.group_variables if view == "conditional" else ())])
