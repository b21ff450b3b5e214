"""Each tab's settings, which are saved in model files and share links.

An empty or stale variable name leaves the choice to the tab. The claim and its values are the document's own.
"""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from cdn_core.drawing.plot_grids import Scale
from cdn_core.fitting.claim_tests import Correction
from cdn_core.graphs.adjustment import EffectKind
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import Group
from cdn_core.models.model import Model
from explorer.state.settings import Settings

TAB = "independence"
MAX_COORDINATE = 1e30
MAX_STEP = 100_000
MIN_ROWS, MAX_ROWS = 10, 100_000

IndependenceView = Literal["picture", "reason", "list", "pasted"]
ListGroup = Group | Literal["verma"]
EffectView = Literal["adjustment", "estimand", "instruments"]
DensityView = Literal["joint", "conditional", "factors", "pairs", "order", "point"]
Relation = Literal["value", "at_most", "above", "do"]

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
"""A variable's value; for an ordinal variable, the index of its level."""


def nearest_coordinate(model: Model, name: str, coordinate: float) -> float:
    """The coordinate itself, or for a variable with levels the nearest index of one."""
    levels = model.levels.get(name)
    return float(min(max(round(coordinate), 0), len(levels) - 1)) if levels else coordinate


def point_in(model: Model, saved: Mapping[str, float]) -> dict[str, float]:
    """A saved point without the variables and levels that the model no longer has."""
    return {
        name: nearest_coordinate(model, name, x) for name, x in saved.items() if name in model.graph.index
    }


def value_at(model: Model, name: str, coordinate: float) -> float | str:
    """The number or level that a valid coordinate stands for, as a model's queries take it."""
    levels = model.levels.get(name)
    return levels[int(coordinate)] if levels else coordinate


class Held(BaseModel):
    """A condition on a variable that is on neither axis: = value, <= value, > value, or set to it by do."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    relation: Relation
    value: Coordinate


class DensitySettings(Settings):
    """What the Density tab shows. Its axes and conditions are the claim's, until it has some of its own."""

    section: ClassVar[str] = "density"
    own_fields: ClassVar[tuple[str, ...]] = (
        "x_variable",
        "y_variable",
        "one_axis",
        "group_variables",
        "held_variables",
        "point_variables",
        "first_variables",
        "second_variables",
    )
    view: DensityView = "joint"
    x_variable: str = ""
    y_variable: str = ""
    one_axis: bool = False
    group_variables: tuple[str, ...] = ()
    """The view "conditional" shows x given y, overall and within each value of these."""
    scale: Scale = "pdf"
    samples: bool = False
    held_variables: dict[str, Held] = Field(default_factory=dict)
    """The conditions. Every other variable off the axes is marginalised."""
    point_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """The point of the view "point". A variable that is not listed is at a typical value."""
    free_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """The same while the plot follows the question, whose evidence comes first."""
    matrix_variables: tuple[str, ...] = ()
    """Those of the view "pairs"; by default all, or in a large model the axes and their neighbours."""
    first_variables: tuple[str, ...] = ()
    second_variables: tuple[str, ...] = ()
    """The two sets that the view "order" compares; by default, the two axes."""

    @property
    def own(self) -> bool:
        """Whether the plot goes its own way, rather than following the claim."""
        return any(getattr(self, key) for key in self.own_fields)

    @property
    def moved(self) -> dict[str, float]:
        """The coordinates of the point that have been chosen."""
        return self.point_variables if self.own else self.free_variables


class IndependenceSettings(Settings):
    """What the Independence tab shows."""

    section: ClassVar[str] = TAB
    view: IndependenceView = "picture"
    a_variable: str = ""
    b_variable: str = ""
    """With ``a_variable``, the pair to draw and to separate when a side is a set."""
    curve_variable: str = ""
    """The condition that the gap's curve runs over."""
    group: ListGroup | Literal["all"] = "all"
    first_variable: str = ""
    second_variable: str = ""
    """With ``first_variable``, what the list's pairs must contain."""

    def pair(self, claim: Claim) -> tuple[str, str] | None:
        """The chosen pair, if it has a variable from each side of ``claim``."""
        pair = self.a_variable, self.b_variable
        return pair if pair[0] in claim.a and pair[1] in claim.b else None

    def moving(self, claim: Claim) -> str | None:
        """The condition that the curve runs over: the chosen one, else the first."""
        names = [condition.name for condition in claim.conditions]
        return self.curve_variable if self.curve_variable in names else next(iter(names), None)


class EffectSettings(Settings):
    """What the Effect tab shows. The exposures, the outcomes and the adjusted set are the document's own."""

    section: ClassVar[str] = "effect"
    view: EffectView = "adjustment"
    effect: EffectKind = "total"
    point_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """The value of each exposure. One that is not listed is at a fairly high value."""
    x_variable: str = ""
    y_variable: str = ""
    """The exposure that varies and the outcome that is drawn, where there are several."""
    level: str = ""
    """The outcome's level whose probability is drawn against the exposure."""


class MessagesSettings(Settings):
    """What the Messages tab shows."""

    section: ClassVar[str] = "messages"
    root_variable: str = ""
    point_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """The point: a value, or the index of a level. A variable that is not listed is at a typical value."""
    absent_variables: tuple[str, ...] = ()
    """The variables of a CDN that are marginalised."""
    free_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """While the tab follows the question: the values of the variables that are not given."""
    marginalised_variables: tuple[str, ...] = ()
    """While it follows the question: those of a CDN that are marginalised."""
    step: int = Field(default=0, ge=-1, le=MAX_STEP)
    """0 is the overview and 1 the first message or cluster; -1 is the density. Not an undo step."""

    @property
    def own(self) -> bool:
        """Whether the tab has a root or a point of its own, and so ignores the question."""
        return bool(self.root_variable or self.point_variables or self.absent_variables)


class DataSettings(Settings):
    """How the Data tab simulates, fits, learns and checks. Links hold these, so none comes from a table."""

    section: ClassVar[str] = "data"
    rows: Annotated[int, Field(ge=MIN_ROWS, le=MAX_ROWS)] = 1000
    """How many to simulate."""
    most_parents: Literal[0, 1, 2, 3, 5, 10] = 10
    aim: Literal["read", "predict"] = "read"
    resamples: Literal[25, 100, 400] = 100
    families: Literal["keep", "choose"] = "keep"
    x_variable: str = ""
    y_variable: str = ""
    one_axis: bool = False
    folds: Literal[3, 5, 10] = 5
    claims: Literal["usual", "all", "own"] = "usual"
    """The marginal and conditional claims of the graph; all four groups; or the asked and pinned ones."""
    correction: Correction = "holm"
    draws: Literal[500, 2000, 8000] = 2000
    """The length of each MCMC chain."""
