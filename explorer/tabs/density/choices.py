"""The tab's settings, made to fit the model: stale names dropped and defaults filled in."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from cdn_core.drawing.plot_grids import Scale, is_singular
from cdn_core.drawing.plot_windows import plot_order
from cdn_core.formats.document import Document
from cdn_core.graphs.graph import Graph
from cdn_core.models.cdn import CDN
from cdn_core.models.events import Event, EventReader
from cdn_core.models.mixed.mixed_cdn import MixedCDN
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

_KEYWORDS = {"value": "given", "at_most": "at_most", "above": "above"}


@dataclass(frozen=True)
class Choices:
    """What to show of ``model``.

    ``variables`` are those in the picture: the axes, the matrix's, or the two compared sets in turn.
    """

    model: CDN | MixedCDN
    view: DensityView
    variables: tuple[str, ...]
    scale: Scale
    samples: bool
    held: Mapping[str, Held]
    point: Mapping[str, float]

    @property
    def compared(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The two sets of the view "order"."""
        return self.variables[::2], self.variables[1::2]

    @property
    def sliced(self) -> "Choices":
        """With the picture's conditions: a point that has a density holds the variables off the axes."""
        if self.view != "point" or is_singular(self.model):
            return self
        rest = (name for name in self.model.variables if name not in self.variables)
        return replace(self, held={name: Held(relation="value", value=self.point[name]) for name in rest})

    @property
    def lacks_point(self) -> bool:
        """Whether some coordinate of the point is still to be chosen."""
        return self.view == "point" and len(self.point) < len(self.model.variables)

    @property
    def keywords(self) -> dict[str, dict[str, float | str]]:
        """The conditions as a model's queries take them."""
        keywords: dict[str, dict[str, float | str]] = {}
        for name, held in self.held.items():
            keywords.setdefault(_KEYWORDS[held.relation], {})[name] = value_at(self.model, name, held.value)
        return keywords

    @property
    def condition(self) -> Event:
        """The conditions as an event."""
        return EventReader(self.model.variables, self.model.levels).conditions(**self.keywords)


def choices_of(document: Document) -> Choices:
    """Read the document's settings against its model."""
    model, settings = document.model, DensitySettings.of(document)
    variables = _variables(model, settings)
    conditional = settings.view in ("joint", "order")
    held = {
        name: Held(relation=one.relation, value=nearest_coordinate(model, name, one.value))
        for name, one in settings.held_variables.items()
        if conditional and name in model.variables and name not in variables
    }
    point = point_in(model, settings.point_variables) if settings.view == "point" else {}
    return Choices(model, settings.view, variables, settings.scale, settings.samples, held, point)


def comparable(model: CDN | MixedCDN, name: str, others: Iterable[str]) -> list[str]:
    """Those of ``others`` whose scale is that of ``name``: continuous too, or with as many levels."""
    count = len(model.types[name].levels)
    return [other for other in others if len(model.types[other].levels) == count]


@lru_cache(maxsize=128)
def _order(graph: Graph, _as_written: Hashable, first: tuple[str, ...]) -> tuple[str, ...]:
    """Equal graphs may be written in different orders, so that is part of the cache's key."""
    return tuple(plot_order(graph, first))


def _variables(model: CDN | MixedCDN, settings: DensitySettings) -> tuple[str, ...]:
    def known(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(names) if name in model.variables)

    chosen = known([settings.x_variable, settings.y_variable])
    order = _order(model.graph, model.graph.as_written, chosen)
    if settings.view == "pairs":
        usual = order if len(order) <= MAX_IN_MATRIX else order[:USUAL_IN_MATRIX]
        matrix = (known(settings.matrix_variables) or usual)[:MAX_IN_MATRIX]
        return tuple(name for name in model.variables if name in matrix)
    if settings.view == "order":
        pairs = list(zip(settings.first_variables, settings.second_variables, strict=False))[:MAX_COMPARED]
        if kept := [name for pair in pairs if set(pair) <= set(model.variables) for name in pair]:
            return tuple(kept)
        alike = comparable(model, order[0], order[1:]) if order else []
        return (order[0], alike[0]) if alike else order[:2]
    # A default axis gives way to a condition, and an axis that was chosen keeps its side.
    axes = sorted(order, key=lambda name: name in settings.held_variables and name not in chosen)[:2]
    if chosen == (settings.y_variable,) and settings.x_variable != settings.y_variable:
        axes.reverse()
    return tuple(axes[:1] if settings.one_axis else axes)
