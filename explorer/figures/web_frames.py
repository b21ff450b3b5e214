"""The frames of a saved web page: the Density tab's plot, the graph and the verdict, at each sliders' stop.

Every frame is the document with those values put in, drawn by the code that draws the live page.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from cdn_core.drawing.plot_windows import Window, sampled_windows
from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.models.checks.evidence import likely_levels
from cdn_core.progress import checkpoint
from explorer.figures.adjustables import Adjustable
from explorer.state.tab_settings import point_in
from explorer.tabs.density.captions import Shown, Windows, unanswered
from explorer.tabs.density.choices import Choices, choices_of, held_evidence
from explorer.tabs.density.density_views import plot_of
from explorer.tabs.density.full_conditions import in_full

STOPS = {1: 21, 2: 9}
"""How many values a continuous slider has, by the number of sliders."""
MAX_FRAMES = 200


@dataclass(frozen=True)
class Sweep:
    """A slider's ``values``, how each is written, and the place of the one that it starts at."""

    label: str
    apply: Callable[[Document, float], Document]
    values: tuple[float, ...]
    texts: tuple[str, ...]
    start: int


def sweep(one: Adjustable, stops: int, span: tuple[float, float] | None = None) -> Sweep:
    """All the levels, or round values over ``span``, of which the nearest gives way to the present value."""
    if one.levels:
        places = tuple(map(float, range(len(one.levels))))
        return Sweep(one.label, one.apply, places, one.levels, int(one.value))
    low, high = span or one.span
    if not 0 < (step := (high - low) / (stops - 1)) < np.inf or low + step / 100 == low:
        raise CDNError(f"The slider of “{one.label}” must run from a lower value to a higher one.")
    decimals = 1 - int(np.floor(np.log10(step)))
    values = [low, *(round(low + k * step, decimals) for k in range(1, stops - 1)), high]
    start = int(np.argmin([abs(value - one.value) for value in values]))
    if low <= one.value <= high:
        values[start] = one.value
    digits = max(5, decimals + len(f"{max(abs(low), abs(high)):.0f}") * (max(abs(low), abs(high)) >= 1))
    texts = tuple(f"{value:z.{digits}g}".replace("-", "−") for value in values)
    return Sweep(one.label, one.apply, tuple(values), texts, start)


@dataclass(frozen=True, eq=False)
class Frame:
    """A document and its plot. Where there is none, as under impossible evidence, a note says why."""

    document: Document
    shown: Shown


def frame_count(sweeps: Sequence[Sweep]) -> int:
    """How many frames these sliders need. Too many are refused."""
    count = int(np.prod([len(each.values) for each in sweeps]))
    if count > MAX_FRAMES:
        raise CDNError(f"These sliders need {count:,} frames, and a web page holds at most {MAX_FRAMES}.")
    return count


def frames(document: Document, sweeps: Sequence[Sweep]) -> Iterator[Frame]:
    """Every combination of the sliders' values, the last slider changing fastest.

    The axes span the pictures at the sliders' ends, and stay still unless a picture would be too small.
    """

    def at(values: Sequence[float]) -> Document:
        moved = document
        for each, value in zip(sweeps, values, strict=True):
            moved = each.apply(moved, value)
        return moved

    point = _typical_point(choices_of(document))
    windows: dict[str, Window] = {}
    for corner in product(*((each.values[0], each.values[-1]) for each in sweeps)):
        moved = at(corner)  # a value that the model refuses is the user's to mend, so it ends the work
        with suppress(CDNError):
            for name, window in _plot(moved, point, {}).windows.items():
                windows[name] = windows.get(name, window).joined(window)
    for values in product(*(each.values for each in sweeps)):
        checkpoint()
        moved = at(values)
        try:
            yield Frame(moved, _plot(moved, point, windows))
        except CDNError as error:
            yield Frame(moved, Shown(None, None, notes=[str(error)]))


def _plot(document: Document, point: dict[str, float], windows: Windows) -> Shown:
    choices = choices_of(document)
    choices = replace(choices, point={**point, **choices.point}).filled()
    shown = plot_of(choices, windows, ())
    findings = [*shown.findings, *filter(None, [in_full(choices)])]
    return replace(shown, findings=findings, notes=[*shown.notes, *filter(None, [unanswered(choices)])])


def _typical_point(choices: Choices) -> dict[str, float]:
    """The coordinates that the view "point" takes where none was chosen."""
    if not choices.lacks_point:
        return {}
    model = choices.model
    point = {name: window.middle for name, window in sampled_windows(model, model.variables).items()}
    held = held_evidence(model, choices.evidence)
    observed = {name: one.value for name, one in held.items() if one.relation in ("value", "do")}
    return point_in(model, point | dict(likely_levels(model, choices.evidence)) | observed)
