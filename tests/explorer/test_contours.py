"""The quick tracer finds the contours that ContourPy's own constructor does."""

import numpy as np
import pytest
from contourpy import LineType, contour_generator

from cdn_core.models.axis import Axis
from explorer.plots.contours import contour_tracer
from explorer.plots.surface import CONTOURS, surface


@pytest.mark.parametrize("gap", [0.0, np.nan, np.inf])
def test_contours_are_contourpys(gap):
    x, y, values = np.arange(9.0), np.arange(7.0) ** 2, np.random.default_rng(0).random((7, 9))
    values[3, 4] = gap
    ours = contour_tracer(x, y, values, LineType.ChunkCombinedNan)
    theirs = contour_generator(x, y, values, line_type=LineType.ChunkCombinedNan)
    np.testing.assert_array_equal(ours.lines(0.5), theirs.lines(0.5))


@pytest.mark.parametrize("limit", [None, 1.0])
def test_leaving_out_the_blank_border_loses_no_contour(limit):
    rng, x, y = np.random.default_rng(0), np.arange(12.0), np.arange(9.0)
    for count in [0, 1, 1, 2, 3, 5] * 8:
        values = np.zeros((9, 12))
        values.flat[rng.choice(values.size, count)] = rng.choice([-1, -0.3, 0.125, 0.25, 0.9, np.nan], count)
        lines = surface(Axis("X", x), Axis("Y", y), values, scale=(0, 1), limit=limit).layers["lines"]
        ours = np.array([np.concatenate([[], *lines[key]]) for key in ("xs", "ys")]).T
        whole = contour_generator(x, y, (values + 1) / 2 if limit else values.clip(0))
        levels = [step / CONTOURS for step in range(1, CONTOURS) if not (limit and 2 * step == CONTOURS)]
        theirs = np.concatenate(
            [np.empty((0, 2)), *(line for level in levels for line in whole.lines(level))]
        )
        assert sorted(ours[~np.isnan(ours[:, 0])].tolist()) == sorted(theirs.astype(np.float32).tolist())
