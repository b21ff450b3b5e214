"""A sequence logo, as a drawing for a `Chart`. The letters are outlines, since text cannot be stretched."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from cdn_core.ranking import Motif
from cdn_core.types import Array
from explorer.plots.style import Colours

_WIDTH = 0.9
_MIN_BITS = 0.005

_OUTER, _INNER = (0.5, 0.5), (0.29, 0.34)


def _arc(start: float, end: float, radii: tuple[float, float]) -> Array:
    angles = np.radians(np.linspace(start, end, 24))
    return 0.5 + np.column_stack([np.cos(angles), np.sin(angles)]) * radii


# Each letter is some polygons with no holes, in the unit square.
_LETTERS: dict[str, list[Any]] = {
    "A": [
        [(0, 0), (0.39, 1), (0.61, 1), (1, 0), (0.78, 0), (0.5, 0.77), (0.22, 0)],
        [(0.25, 0.22), (0.3, 0.38), (0.7, 0.38), (0.75, 0.22)],
    ],
    "C": [np.vstack([_arc(32, 328, _OUTER), _arc(322, 38, _INNER)])],
    "G": [
        np.vstack([_arc(35, 350, _OUTER), _arc(350, 42, _INNER)]),
        [(0.52, 0.35), (0.52, 0.5), (1, 0.5), (1, 0.02), (0.84, 0.02), (0.8, 0.35)],
    ],
    "T": [[(0, 1), (1, 1), (1, 0.83), (0.61, 0.83), (0.61, 0), (0.39, 0), (0.39, 0.83), (0, 0.83)]],
}


@dataclass(frozen=True, eq=False)
class Logo:
    """At each position the letters are stacked as high as its information, the likeliest on top."""

    motif: Motif
    name: str

    def __call__(self, hv: ModuleType, theme: Colours) -> Any:
        """Draw the letters as polygons, whose data source has the logo's ``name``."""
        inks = {"A": theme.role_c, "C": theme.role_a, "G": theme.role_b, "T": theme.lit}
        polygons = []
        for position, letter, bottom, height in self.motif.logo():
            for outline in _LETTERS[letter] if height > _MIN_BITS else ():
                x, y = np.asarray(outline, dtype=float).T
                corners = {"x": position + _WIDTH * (x - 0.5), "y": bottom + height * y}
                polygons.append({**corners, "ink": inks[letter]})
        width = len(self.motif.matrix)
        return hv.Polygons(polygons, vdims="ink").opts(
            color="ink",
            line_color=None,
            line_alpha=0,
            show_legend=False,
            xlim=(0.5, width + 0.5),
            ylim=(0, 2),
            xticks=list(range(1, width + 1, 1 + width // 16)),
            xlabel="position",
            ylabel="bits",
            hooks=[lambda rendered, _: rendered.handles["source"].update(name=self.name)],
            backend="bokeh",
        )
