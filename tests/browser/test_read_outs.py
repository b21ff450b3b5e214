"""Pointing at a plot: the value that is shown is the model's, at the coordinates that are shown."""

import re

import pytest

from cdn_core import CDN, Copula, Gaussian
from cdn_core.formats.document import document_of
from cdn_core.graphs.claims import parse_claim
from cdn_core.models.checks.gap import measure_gap
from cdn_core.models.ordinal import Ordinal
from explorer.state.opening import examples
from explorer.state.tab_settings import DensitySettings

CHAIN = examples()["chain"]
RIDGE = CDN([Copula(["X", "Y"], "gumbel", 12)])
FAR = CDN([Gaussian(["X", "Y"], mean=[1000, 0], cov=[[1e-4, 5e-3], [5e-3, 1]])])
HYBRID = CDN([Gaussian(["X", "L"], cov=[[1, 0.7], [0.7, 1]])], ordinal={"L": Ordinal(["low", "mid", "high"])})
ON_THE_DIAGONAL = [(0.31, 0.31), (0.452, 0.449), (0.6, 0.607)]

_FRAME = """name => {
  const mine = (view) => view.frame && view.model.renderers?.[0]?.data_source?.name.split(":")[0] === name
  const view = [...Bokeh.index.query(mine)].find((view) => view.el.isConnected && view.frame.bbox.width)
  if (!view) return null
  const {x, y} = view.el.getBoundingClientRect(), {left, bottom, width, height} = view.frame.bbox
  return [x + left, y + bottom, width, height]
}"""


def read_outs(visitor, name, places):
    """The lines of each read-out at these shares of a figure's width and height."""
    page, tips = visitor.page, visitor.page.locator(".bk-tooltip-content:visible")

    def point(across, up):
        left, bottom, width, height = visitor.until(lambda: page.evaluate(_FRAME, name))
        page.mouse.move(left + across * width, bottom - up * height, steps=2)
        return [text for text in tips.all_inner_texts() if text.strip()]

    for place in places:
        page.mouse.move(0, 0)
        visitor.until(lambda: not tips.count())
        for text in visitor.until(lambda place=place: point(*place)):
            yield text.replace("−", "-").strip().splitlines()


def cells(visitor, name, model, places=ON_THE_DIAGONAL):
    """The point and the value of each read-out of a heatmap."""
    for *coordinates, value in read_outs(visitor, name, places):
        pairs = (line.split(" = ") for line in coordinates)
        yield {v: x if v in model.levels else float(x) for v, x in pairs}, float(value.split(": ")[1])


def readings(visitor, name):
    """The name, the place and the value of each read-out of a curve."""
    for (line,) in read_outs(visitor, name, ON_THE_DIAGONAL):
        label, place, value = re.fullmatch(r"(.+) at (.+): (.+)", line).groups()
        yield label, float(place), float(value)


def to_four_digits(value):
    return pytest.approx(float(value), rel=6e-4)


def opened(visitor, model, **settings):
    return visitor.open(DensitySettings.changed(document_of(model), **settings))


def test_a_heatmap_and_a_mosaic(visitor):
    for model in CHAIN.model, RIDGE, FAR, HYBRID:
        for point, value in cells(opened(visitor, model), "density", model):
            assert value == to_four_digits(model.pdf(point))
    opened(visitor, CHAIN.model, view="pairs")
    for point, value in cells(visitor, "density-tiles", CHAIN.model, [(0.15, 0.15), (0.2, 0.5), (0.52, 0.2)]):
        assert value == to_four_digits(CHAIN.model.pdf(point))


def test_curves(visitor):
    for _, x, value in readings(opened(visitor, FAR, one_axis=True), "density-curve"):
        assert value == to_four_digits(FAR.pdf({"X": x}))
    found = list(readings(opened(visitor, CHAIN.model, view="order"), "density-curve"))
    assert {name for name, _, _ in found} == {"X1", "X2"}
    for name, x, value in found:
        assert value == to_four_digits(CHAIN.model.cdf({name: x}))


def test_the_independence_pictures(visitor):
    visitor.open(CHAIN).tab("independence")
    model, given = CHAIN.model, {"X2": 0.5}
    visitor.type_in(visitor.control("value:X2:number", "tab"), "0.5")
    visitor.until(lambda: (visitor.source("independence-curve:marks") or {}).get("x") == [0.5])
    for key, (whole, apart) in {"joint": (1, 0), "product": (0, 1), "difference": (1, -1)}.items():
        for point, value in cells(visitor, f"independence-{key}", model):
            first, second = (model.pdf({name: x}, given=given) for name, x in point.items())
            assert value == to_four_digits(whole * model.pdf(point, given=given) + apart * first * second)
    for _, x, value in readings(visitor, "independence-curve"):
        assert value == to_four_digits(measure_gap(model, parse_claim(f"X1 _||_ X3 | X2 = {x}")).value)
