"""The plots in Chromium: their text at any size, their smoothing, and zoom."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from cdn_core import CDN, Gaussian
from cdn_core.formats.document import document_of
from cdn_core.graphs.claims import Claim
from cdn_core.models.ordinal import Ordinal
from explorer.state.opening import examples
from explorer.state.settings import Showing
from explorer.state.tab_settings import DensitySettings
from tests.browser.legibility import legibility_faults
from tests.browser.plot_legibility import plot_faults, plot_texts
from tests.browser.test_density import plotted, shows, upper_margin
from tests.explorer.surveys import EMPLOYED, ENJOYS, HOURS, LIKERT, RECOMMENDS, SURVEY

PAIR = document_of(CDN([Gaussian(["X", "Y"], cov=[[1, 0.6], [0.6, 1]])]))
LIKERT_PAIR = replace(document_of(SURVEY), claim=Claim.of(ENJOYS, RECOMMENDS))
_VIEW = """[...Bokeh.index.query((view) => view.frame && view.el.offsetWidth)]
  .find(({model}) => model.renderers[0]?.data_source.name?.split(":")[0] === name)"""


def on_view(visitor, name, code):
    return visitor.page.evaluate(f"name => {{ const view = {_VIEW}; return view && ({code}) }}", name)


def drawn(visitor, name):
    return visitor.until(lambda: plot_texts(visitor.page).get(name))


def point(visitor, name, x, y):
    """Where a point of a plot is in the window."""
    corner = "view.el.getBoundingClientRect()"
    across, up = f"view.frame.x_scale.compute({x})", f"view.frame.y_scale.compute({y})"
    return on_view(visitor, name, f"[{corner}.x + {across}, {corner}.y + {up}]")


def zoom(visitor, name, start, end):
    drawn(visitor, name)
    visitor.drag(point(visitor, name, *start), point(visitor, name, *end))
    expect(visitor.page.get_by_role("button", name="Reset zoom")).to_be_visible()


def spans(visitor, name):
    return on_view(visitor, name, "view.axis_views.flatMap((axis) => axis.computed_bounds)")


def test_text_is_legible_in_every_view_at_every_size(visitor):
    def check(name):
        for width, height in (390, 844), (1280, 720):
            visitor.page.set_viewport_size({"width": width, "height": height})
            drawn(visitor, name)
            assert plot_faults(visitor.page) == []

    visitor.open(LIKERT_PAIR)
    check("density")
    written = " ".join(drawn(visitor, "density"))
    assert [written.count(level) for level in LIKERT] == [2] * 5
    assert f"{SURVEY.pdf({ENJOYS: 'neutral'}):.3f}" in written
    for view in "factors", "pairs":
        visitor.control(f"view:{view}", "tab").click()
        visitor.until(
            lambda view=view: (HOURS.split()[0] in str(drawn(visitor, "density-tiles"))) == (view == "pairs")
        )
        check("density-tiles")
    visitor.tab("independence")
    check("independence-joint")


def test_the_check_finds_each_kind_of_fault(visitor):
    drawn(visitor.open(PAIR), "density")
    spoil = """(() => {
      view.paint = () => {}  // or the page would mend it
      const here = {sync: false}, [x, y] = view.axis_views.map(({model}) => model)
      y.setv({major_label_text_font_size: "9px", bounds: [-0.1, 0.1]}, here)
      y.ticker.setv({min_interval: 1}, here)
      x.setv({major_label_text_font_size: "200px"}, here)
      x.major_label_policy.setv({min_distance: -1000}, here)
      x.axis_label.setv({text: "wide ".repeat(100)}, here)
    })()"""
    on_view(visitor, "density", spoil)
    assert {fault.split(": ")[1] for fault in plot_faults(visitor.page)} == {
        "small",
        "ticks",
        "overlap",
        "clipped",
    }


def test_a_heatmap_is_smooth_and_has_the_colours_of_the_true_density(visitor):
    drawn(
        visitor.open(Showing.changed(replace(PAIR, claim=Claim.of("X", "Y")), tab="independence")),
        "independence-joint",
    )
    data = visitor.source("independence-joint")
    canvas = "view.computed_renderer_views.findLast(({glyph}) => glyph?.image_data).glyph.image_data[0]"
    size = on_view(visitor, "independence-joint", f"{canvas}.width")
    row = f"[...{canvas}.getContext('2d').getImageData(0, {size // 2}, {size}, 1).data]"
    centres = (np.arange(size) + 0.5) / size
    at = {"X": data["x"][0] + data["dw"][0] * centres, "Y": data["y"][0] + data["dh"][0] * centres[size // 2]}
    mapper = "view.model.renderers[0].glyph.color_mapper.rgba_mapper"
    true = f"[...{mapper}.v_compute({PAIR.model.pdf(at).tolist()})]"
    found, wanted = (np.array(on_view(visitor, "independence-joint", code)) for code in (row, true))
    assert size > 300 and np.abs(found - wanted).max() <= 6  # of 255


def test_a_zoomed_density_is_computed_afresh_and_kept_until_the_variables_change(visitor):
    visitor.open(PAIR)
    drawn(visitor, "density")
    whole = spans(visitor, "density")
    zoom(visitor, "density", (1, 0), (2.5, 2))
    box = spans(visitor, "density")
    assert box == pytest.approx([1, 2.5, 0, 2], abs=0.06)
    x, _, values = plotted(visitor)
    assert values.shape == (128, 128) and shows(visitor, lambda x, y: PAIR.model.pdf({"X": x, "Y": y}))
    margin = PAIR.model.pdf({"X": x})
    assert upper_margin(visitor) == pytest.approx(margin / margin.max(), rel=1e-4)
    assert on_view(visitor, "density", "view.model.right[0].color_mapper.high") == pytest.approx(values.max())

    visitor.type_in(visitor.control("parameter:mean.0:number", "inspector"), "1")
    visitor.until(lambda: plotted(visitor)[2].max() > 1.2 * values.max())
    assert spans(visitor, "density") == box
    visitor.page.mouse.dblclick(*point(visitor, "density", 2, 1))
    visitor.until(lambda: spans(visitor, "density")[0] == whole[0])

    visitor.page.get_by_role("button", name="Zoom", exact=True).press("Enter")
    visitor.until(lambda: spans(visitor, "density")[0] > whole[0] + 1)
    visitor.control("x", "tab").select_option("Y")
    expect(visitor.page.get_by_role("button", name="Reset zoom")).to_have_count(0)
    assert spans(visitor, "density")[0] < -2.5

    visitor.tab("independence")
    zoom(visitor, "independence-product", (0, 0), (1.5, 1.5))
    for name in "joint", "difference":
        data = visitor.source(f"independence-{name}")
        assert [*data["x"], *data["dw"], *data["dh"]] == pytest.approx([0, 1.5, 1.5], abs=0.1)


def test_a_curve_is_zoomed_in_the_browser_and_a_finger_still_scrolls(new_visitor):
    visitor = new_visitor().open(Showing.changed(examples()["m-bias"], tab="effect"))
    drawn(visitor, "effect")
    whole = left, right, _, top = spans(visitor, "effect")
    zoom(visitor, "effect", ((left + right) / 2, top / 4), (right - (right - left) / 4, top / 2))
    assert spans(visitor, "effect")[2:] == pytest.approx([top / 4, top / 2], rel=0.05)
    visitor.page.get_by_role("button", name="Reset zoom").click()
    visitor.until(lambda: spans(visitor, "effect") == whole)

    phone = new_visitor(size=(390, 844), has_touch=True, is_mobile=True).open(PAIR)
    drawn(phone, "density")
    phone.page.locator("#tab .bk-events").scroll_into_view_if_needed()
    session = phone.context.new_cdp_session(phone.page)

    def swipe(start, across, down):
        for step in range(9):
            touch = {"x": start[0] + across * step / 8, "y": start[1] + down * step / 8}
            kind = "touchMove" if step else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [touch]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(point(phone, "density", -1, 1), 90, 30)
    expect(phone.page.get_by_role("button", name="Reset zoom")).to_be_visible()
    box, start = spans(phone, "density"), point(phone, "density", 0, 0.7)
    swipe(start, 0, 80)
    phone.until(lambda: point(phone, "density", 0, 0.7)[1] > start[1] + 30)
    assert spans(phone, "density") == box


def test_a_table_shows_whole_names_and_numbers_and_keeps_the_digits_that_it_leaves_out(visitor):
    visitor.open(LIKERT_PAIR).node(RECOMMENDS).click()
    expect(visitor.page.locator("#inspector .grid")).to_contain_text(EMPLOYED)
    assert legibility_faults(visitor.page, within="#inspector .grid") == []
    visitor.type_in(visitor.control("cell:0.0.0", "inspector"), "0.5")
    table = visitor.until(lambda: (now := visitor.document.model) != SURVEY and now).marginals[RECOMMENDS]
    assert table.probabilities[1] == pytest.approx(SURVEY.marginals[RECOMMENDS].probabilities[1], rel=1e-12)


def test_a_cutpoint_stops_short_of_its_neighbour(visitor):
    model = CDN(PAIR.model.factors, ordinal={"X": Ordinal(3, [-0.5, 0.5])})
    visitor.open(DensitySettings.changed(document_of(model))).node("X").click()
    slider = visitor.control("cutpoint:0", "inspector")
    slider.scroll_into_view_if_needed()
    x, y = visitor.centre(slider)
    visitor.page.mouse.move(x - 8, y)
    visitor.page.mouse.down()
    visitor.page.mouse.move(x + 200, y, steps=5)
    assert 0.35 < float(slider.input_value()) < 0.5
    visitor.page.mouse.up()
    visitor.until(lambda: visitor.document.model.ordinal["X"].cutpoints[0] == float(slider.input_value()))
    expect(visitor.notice).to_have_count(0)
