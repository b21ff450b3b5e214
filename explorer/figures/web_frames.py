"""The frames of a saved web page: the document at each combination of its sliders' stops."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from cdn_core.drawing.plot_windows import Window
from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.progress import checkpoint
from explorer.figures.adjustables import Adjustable
from explorer.figures.web_pictures import Frame, WebPicture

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


def frame_count(sweeps: Sequence[Sweep]) -> int:
    """How many frames these sliders need. Too many are refused."""
    count = int(np.prod([len(each.values) for each in sweeps]))
    if count > MAX_FRAMES:
        raise CDNError(f"These sliders need {count:,} frames, and a web page holds at most {MAX_FRAMES}.")
    return count


def frames(picture: WebPicture, sweeps: Sequence[Sweep]) -> Iterator[Frame]:
    """Every combination of the sliders' values, the last slider changing fastest.

    The axes span the pictures at the sliders' ends, and stay still unless a picture would be too small.
    """

    def at(values: Sequence[float]) -> Document:
        moved = picture.document
        for each, value in zip(sweeps, values, strict=True):
            moved = each.apply(moved, value)
        return moved

    windows: dict[str, Window] = {}
    # A value that the model refuses is the user's to mend, so it ends the work, and before any is done.
    for moved in [at(ends) for ends in product(*((each.values[0], each.values[-1]) for each in sweeps))]:
        for name, window in picture.plot(moved, {}).windows.items():
            windows[name] = windows.get(name, window).joined(window)
    for values in product(*(each.values for each in sweeps)):
        checkpoint()
        yield picture.frame(at(values), windows)
