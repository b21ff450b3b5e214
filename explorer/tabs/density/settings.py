"""The Density tab's own choices."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from cdn_core.models.grids.grid import Scale
from explorer.state.settings import Settings

View = Literal["joint", "factors", "pairs", "order", "point"]
Relation = Literal["value", "at_most", "above"]

MOST_COORDINATE = 1e30
Coordinate = Annotated[float, Field(ge=-MOST_COORDINATE, le=MOST_COORDINATE)]
"""A variable's value; for an ordinal variable, the index of its level."""


class Held(BaseModel):
    """A condition on a variable that is on neither axis: = value, <= value or > value."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    relation: Relation
    value: Coordinate


class DensitySettings(Settings):
    """What the tab shows. An empty or stale name leaves the choice to the tab."""

    section: ClassVar[str] = "density"
    view: View = "joint"
    x_variable: str = ""
    y_variable: str = ""
    one_axis: bool = False
    scale: Scale = "pdf"
    samples: bool = False
    held_variables: dict[str, Held] = Field(default_factory=dict)
    """The conditions. Every other variable off the axes is marginalised."""
    point_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """The point of the view "point". A variable that is not listed is at a typical value."""
    matrix_variables: tuple[str, ...] = ()
    """Those of the view "pairs"; by default all, or in a large model the axes and their neighbours."""
    first_variables: tuple[str, ...] = ()
    second_variables: tuple[str, ...] = ()
    """The two sets that the view "order" compares; by default, the two axes."""
