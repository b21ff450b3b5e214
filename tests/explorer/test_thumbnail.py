"""A factor's thumbnail, read back from its SVG and held to SciPy."""

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.formats.document import document_of
from tests.explorer.test_printed_inspector import Reader
from tests.oracles.printed import number

HEIGHTS = 0.04, 0.15, 0.35, 0.6, 0.85


def read(factor):
    """The ends of the axes, and each path's points as shares of the picture's width and height."""
    [figure] = Reader(document_of(cdn.CDN([factor]))).page.find("thumbnail")
    ends = [[number(axis.children[i].text) for i in (0, 2)] for axis in figure.find("axis")]
    assert figure.find("svg")[0].attributes["preserveaspectratio"] == "none"  # the box fills the picture
    left, top, *size = map(float, figure.find("svg")[0].attributes["viewbox"].split())
    paths = [np.array(path.attributes["d"].replace("M", " ").split(), float) for path in figure.find("path")]
    return np.array(ends), [(path.reshape(-1, 2) - [left, top]) / size * [1, -1] + [0, 1] for path in paths]


@pytest.mark.parametrize("mean, sd", [((0, 0), (1, 1)), ((3.7, -40), (0.2, 9)), ((2000, 0.3), (30, 1e-3))])
def test_contours_lie_where_the_axes_say(mean, sd):
    cov = np.array([[1, 0.61], [0.61, 1]])
    Reader(document_of(cdn.CDN([cdn.Gaussian(["A", "B"], 1e17, cov)])))  # its shape is the same
    normal = stats.multivariate_normal(mean, cov * np.outer(sd, sd))
    ends, paths = read(cdn.Gaussian(["A", "B"], mean, normal.cov))
    for height, path in zip(HEIGHTS, paths, strict=True):
        points = ends[:, 0] + path * np.ptp(ends, axis=1)
        assert normal.pdf(points) / normal.pdf(mean) == pytest.approx(height, rel=0.12)


@pytest.mark.parametrize("marginal", [stats.gumbel_r(5, 2), stats.gumbel_r(-1, 0.1), stats.t(4, 1, 3)])
def test_a_curve_lies_where_its_axis_says(marginal):
    [(low, high)], [path] = read(cdn.Copula(["A"], marginals=[marginal]))
    density = marginal.pdf(low + path[:, 0] * (high - low))
    assert path[:, 1] / 0.9 == pytest.approx(density / density.max(), abs=0.03)


@pytest.mark.parametrize("factor", [cdn.Gaussian(["A"], 1e17), cdn.Gumbel(["A", "B"], scale=1e308)])
def test_values_that_cannot_be_drawn_are_named(factor):
    assert "too large" in Reader(document_of(cdn.CDN([factor]))).page.find("thumbnail")[0].text
