"""A plot of the Density tab with its caption, and the formulas and warnings that captions are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import htpy as h
from htpy import Node
from markupsafe import Markup

from cdn_core.drawing.plot_grids import Grid, Scale
from cdn_core.drawing.plot_windows import Window
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.names import in_words
from cdn_core.models.approximate import rounded_up
from cdn_core.models.axis import Axis
from cdn_core.models.measure import NEGLIGIBLE_ERROR
from cdn_core.models.model import Model
from cdn_core.models.refinement import current_refinement
from explorer.plots.mosaic import Tiles
from explorer.plots.profile import ProfileCurves
from explorer.plots.surface import Surface
from explorer.shell import typeset
from explorer.state.tab_settings import Held, value_at
from explorer.tabs.density.choices import CONDITIONED, Choices

SIGNS = {"value": "=", "at_most": "≤", "above": ">", "do": "do"}
MAX_WRITTEN = 4
"""Variables or conditions in a formula, past which the rest are an ellipsis."""

Windows = Mapping[str, Window]


@dataclass(frozen=True, eq=False)
class Shown:
    """What the tab shows beside its controls.

    Attributes
    ----------
    findings
        Results, which are always on screen.
    notes
        Cautions, such as an error or a missing density; also always on screen.
    guide
        How to read the picture, which a narrow tab leaves out.
    windows
        The picture's ranges, which the next one keeps if it can.
    wide
        Whether the picture needs the tab's whole width, with the caption above it.
    tables
        What stands in place of a picture.
    """

    picture: Surface | ProfileCurves | Tiles | None
    heading: Node
    findings: Sequence[Node] = ()
    notes: Sequence[str] = ()
    guide: str = ""
    windows: Windows = field(default_factory=dict)
    wide: bool = False
    tables: Sequence[Node] = ()


def steadied(windows: Windows, before: Windows) -> dict[str, Window]:
    """The windows, each left where it was ``before`` if that still suits."""
    return {name: window.steadied(before.get(name)) for name, window in windows.items()}


def quantity(grid: Grid, of: Sequence[Axis] = ()) -> str:
    """What the values of a grid are called. It is a distribution ``of`` these axes, or by default of all."""
    if grid.scale == "cdf":
        return "CDF"
    word = "probability" if all(axis.levels for axis in of or grid.axes) else "density"
    return f"log {word}" if grid.scale == "log" else word


def function(
    model: Model, scale: Scale, arguments: Node, held: Mapping[str, Held], free: Sequence[str] = ()
) -> Node:
    """Such as p(X, Y | do(W = 1), Z ≤ 0.5). The ``free`` variables are given too, at no one value."""
    terms = tuple((name, one.relation, value_at(model, name, one.value)) for name, one in held.items())
    return _function(scale, Markup(h.fragment[arguments]), terms, tuple(free))


@lru_cache(maxsize=256)  # it stands still while a parameter moves
def _function(
    scale: Scale, arguments: Markup, held: tuple[tuple[str, str, float | str], ...], free: tuple[str, ...]
) -> Markup:
    def term(name: str, sign: str, value: float | str) -> Node:
        return [typeset.name(name), f"\xa0{sign}\xa0", typeset.value(value)]

    done = [term(name, "=", value) for name, relation, value in held if relation == "do"]
    seen = [term(name, SIGNS[relation], value) for name, relation, value in held if relation != "do"]
    given: list[Node] = [*map(typeset.name, free)]
    given += [typeset.call("do", listed(done))] if done else []
    given += [listed(seen)] if seen else []
    letter = ["log " if scale == "log" else None, h.i["F" if scale == "cdf" else "p"]]
    return Markup(typeset.math(typeset.call(letter, arguments, typeset.joined(given) or None)))


def listed(parts: Sequence[Node]) -> list[Node]:
    """The parts with commas between them, cut short if they are many."""
    return typeset.joined(parts if len(parts) <= MAX_WRITTEN else [*parts[: MAX_WRITTEN - 1], "…"])


def unanswered(choices: Choices) -> str:
    """What the open view leaves out of the question that it follows; often nothing."""
    claim = choices.asked or Claim()
    if choices.view in CONDITIONED:
        rest = [name for name in claim.a + claim.b if name not in choices.variables]
        return f"Not drawn, and marginalised here: {in_words(rest)}." if rest else ""
    if choices.view == "point":
        return "A point has a value for every variable, so bounds are not used." if claim.at_most else ""
    if claim.do:
        return "This view is of the model as drawn: it uses neither do nor the evidence."
    return "This view does not use the evidence." if claim.conditions else ""


def cautions(grids: Sequence[Grid], windows: Iterable[Window] = ()) -> list[str]:
    """What a reader must know about these grids, of which the first is the main one."""
    notes = [grid.singular for grid in grids if grid.singular][:1]
    if grids and (error := max(grid.error for grid in grids)) > NEGLIGIBLE_ERROR * abs(grids[0].range[1]):
        where = " near the peak" if grids[0].scale == "log" else ""
        notes.append(f"Approximate: the error is estimated at up to ±{rounded_up(error):g}{where}.")
        if (refinement := current_refinement()) and refinement.unfinished:
            notes[-1] += " It is being refined."
    if heaps := [f"{name} = {end:g}" for grid in grids[:1] for name, end in grid.heaps]:
        notes.append(
            f"The probability of exactly {' and '.join(heaps)} is not in this density; the CDF shows it."
        )
    if unknown := max((grid.unknown for grid in grids), default=0):
        notes.append(f"In {max(unknown, 0.01):.0%} of the picture the error could not be estimated.")
    if any(window.heavy_tailed for window in windows):
        notes.append("Heavy tails run on past the ends of the axes.")
    return notes
