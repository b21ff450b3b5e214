"""The Density tab in Chromium: what is plotted, and how it follows the controls."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import stats

from cdn_core import CDN, Gaussian
from cdn_core.formats.document import document_of
from cdn_core.models.ordinal import Ordinal
from tests.browser.accessibility import serious_faults
from tests.browser.plot_legibility import plot_texts
from tests.explorer.asking import asking
from tests.explorer.networks import STONES


def plotted(visitor):
    """The centres of the heatmap's cells, and its values."""
    data = visitor.until(lambda: (data := visitor.source("density")) and data["image"] and data)
    size = round(len(data["image"]) ** 0.5)
    centres = (np.arange(size) + 0.5) / size
    x, y = (data[start][0] + data[side][0] * centres for start, side in (("x", "dw"), ("y", "dh")))
    return x, y[:, None], np.reshape(data["image"], (size, size))


def upper_margin(visitor):
    """The heights of the marginal above the heatmap, as shares of its peak."""
    heights = np.array(visitor.source("density:margins")["ys"][: len(plotted(visitor)[0]) + 1])
    return (heights[1:] - heights[0]) / np.ptp(heights)


def shows(visitor, function):
    x, y, values = plotted(visitor)
    return np.allclose(values, function(x, y), rtol=1e-5, atol=1e-9)


def gaussian_terms(x, y, mean, sd, rho):
    """A bivariate normal CDF, its two first partials and its density."""
    u, v = np.broadcast_arrays((x - mean[0]) / sd[0], (y - mean[1]) / sd[1])
    rest = np.sqrt(1 - rho**2)
    # Plackett's identity: the CDF's derivative by the correlation is the density.
    nodes, weights = np.polynomial.legendre.leggauss(60)
    along = sum(
        weight * stats.multivariate_normal(cov=[[1, r], [r, 1]]).pdf(np.stack([u, v], axis=-1))
        for r, weight in zip(rho * (nodes + 1) / 2, rho * weights / 2, strict=True)
    )
    return (
        stats.norm.cdf(u) * stats.norm.cdf(v) + along,
        stats.norm.pdf(u) * stats.norm.cdf((v - rho * u) / rest) / sd[0],
        stats.norm.pdf(v) * stats.norm.cdf((u - rho * v) / rest) / sd[1],
        stats.norm.pdf(u) * stats.norm.pdf((v - rho * u) / rest) / (rest * sd[0] * sd[1]),
    )


def example_312(x, y):
    """The product rule on the two Gaussian CDFs of thesis Example 3.1.2."""
    g, g_x, g_y, g_xy = gaussian_terms(x, y, (0, 3), np.sqrt([3, 1]), 0.9)
    h, h_x, h_y, h_xy = gaussian_terms(x, y, (4, 4), np.sqrt([5, 10]), -0.6)
    return g_xy * h + g_x * h_y + g_y * h_x + g * h_xy


def caption(visitor):
    return visitor.page.locator("[data-density]")


def hover(visitor, across, down):
    box = visitor.page.locator("#tab .bk-events").bounding_box()
    visitor.page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=2)
    return visitor.page.locator(".bk-tooltip-content")


def tick_labels(visitor):
    """The texts that the heatmap's upright axis draws."""
    return visitor.page.evaluate(
        """() => {
          const mine = (view) => view.model.renderers?.[0]?.data_source?.name === "density" && view.axis_views
          const axis = [...Bokeh.index.query(mine)][0].axis_views.find((view) => view.dimension === 1)
          return axis.compute_labels(axis.tick_coords.major[1]).items.map((box) => box.text)
        }"""
    )


def test_example_312_equals_the_product_rule_in_every_view(visitor):
    visitor.open().example("two-gaussians")
    visitor.until(lambda: shows(visitor, example_312))
    x, y, values = plotted(visitor)
    assert values.sum() * (x[1] - x[0]) * (y[1, 0] - y[0, 0]) == pytest.approx(1, abs=0.01)
    assert visitor.source("density:lines")["xs"]
    margin = stats.norm(0, 3**0.5), stats.norm(4, 5**0.5)
    wanted = margin[0].pdf(x) * margin[1].cdf(x) + margin[0].cdf(x) * margin[1].pdf(x)
    assert upper_margin(visitor) == pytest.approx(wanted / wanted.max(), abs=1e-5)
    expect(hover(visitor, 0.45, 0.55)).to_contain_text("density: 0.0")
    name, picture = visitor.download(visitor.page.locator("#tab .bk-tool-icon-save"))
    assert name == "density.png" and picture.startswith(b"\x89PNG")

    visitor.control("view:pairs", "tab").click()
    expect(caption(visitor)).to_contain_text("Every pair")
    visitor.until(lambda: len((visitor.source("density-tiles:frames") or {}).get("tile", ())) == 3)
    expect(visitor.page.locator("#tab .bk-events")).to_be_visible()

    visitor.control("view:factors", "tab").click()
    visitor.until(lambda: {"joint", "G1", "G2"} <= set(plot_texts(visitor.page).get("density-tiles", ())))
    own = np.reshape(visitor.source("density-tiles")["values"], (3, -1))[2]
    assert own.max() == pytest.approx(1 / (2 * np.pi * 50**0.5 * 0.8), rel=0.01)

    visitor.control("view:order", "tab").click()
    expect(caption(visitor)).to_contain_text("X is stochastically smaller than Y")

    visitor.control("view:point", "tab").click()
    visitor.type_in(visitor.control("point:X:number", "tab"), "3")
    expect(visitor.control("point:X", "tab")).to_have_value("3")
    visitor.type_in(visitor.control("point:Y:number", "tab"), "4.5")
    expect(caption(visitor)).to_contain_text(f"p = {example_312(3.0, 4.5):.6g}")


def test_the_plot_follows_conditions_and_parameters(visitor):
    visitor.open()
    expect(visitor.control("held:X2", "tab")).to_be_visible()
    visitor.control("samples", "tab").check()
    visitor.until(lambda: (visitor.source("density:points") or {}).get("x"))

    def has_changed_in_full(before):
        values = plotted(visitor)[2]  # a draft has fewer cells
        return values.shape == before.shape and not np.allclose(values, before)

    def is_current():
        document = visitor.document
        given = {"X2": float(visitor.control("held:X2", "tab").input_value())}
        return shows(visitor, lambda x, y: document.model.pdf({"X1": x, "X3": y}, given=given))

    for slider in visitor.control("held:X2", "tab"), visitor.page.locator("#inspector [type=range]").first:
        before = plotted(visitor)[2]
        x, y = visitor.centre(slider)
        visitor.drag((x - 15, y), (x + 15, y), steps=30)
        visitor.until(lambda before=before: has_changed_in_full(before) and is_current())

    name, content = visitor.download(visitor.control("csv", "tab"))
    frame = pd.read_csv(io.BytesIO(content))
    assert name == "samples.csv" and list(frame) == ["X1", "X2", "X3"] and frame["X2"].nunique() == 1

    visitor.page.set_viewport_size({"width": 1280, "height": 560})
    controls = visitor.page.locator("#tab .pane:has(.density-controls)")
    visitor.until(lambda: controls.bounding_box()["y"] + controls.bounding_box()["height"] <= 561)

    assert serious_faults(visitor.page, "#tab") == []


def test_a_key_held_on_a_slider_is_one_drag_and_one_undo_step(visitor):
    visitor.open()
    slider, keyboard = visitor.control("parameter:mean.0"), visitor.page.keyboard
    step = float(slider.get_attribute("step"))

    def has_mean(steps):
        model = visitor.document.model
        return model.factors["φ1"].mean[0] == pytest.approx(steps * step) and shows(
            visitor, lambda x, y: model.pdf({"X1": x, "X3": y}, given={"X2": 0.1})
        )

    slider.focus()
    for steps in 8, 16:
        for _ in range(8):
            keyboard.down("ArrowRight")
        keyboard.up("ArrowRight")
        visitor.until(lambda steps=steps: has_mean(steps) and len(plotted(visitor)[0]) == 128)
    keyboard.press("ArrowLeft")
    for steps in 15, 16, 8:
        visitor.until(lambda steps=steps: has_mean(steps))
        keyboard.press("ControlOrMeta+z")
    expect(slider).to_have_value("0")


def test_the_rates_of_each_group_and_evidence_on_the_graph(visitor):
    visitor.open(asking(STONES, "cured _||_ treatment"))
    visitor.control("view:conditional", "tab").click()
    visitor.control("group", "tab").select_option("size")
    expect(caption(visitor).locator("tr", has_text=re.compile("^largeopen"))).to_contain_text("0.730")
    visitor.control("ungroup:size", "tab").click()
    visitor.control("held:size", "tab").select_option(label="= small")
    expect(visitor.control("claim")).to_have_value("cured _||_ treatment | size = small")
    expect(visitor.canvas()).to_contain_text("= small")
    expect(caption(visitor)).to_contain_text("cannot occur")
    assert serious_faults(visitor.page, "#tab") == []

    visitor.control("follow", "tab").uncheck()
    visitor.control("clear-evidence").click()
    expect(visitor.control("claim")).to_have_value("cured _||_ treatment")
    visitor.until(lambda: not visitor.document.claim.conditions)
    visitor.page.reload()
    expect(visitor.ready().control("follow", "tab")).not_to_be_checked()
    expect(caption(visitor)).to_contain_text("0.930")
    visitor.control("follow", "tab").check()
    expect(caption(visitor)).to_contain_text("0.784")


def test_numbered_cells_give_way_to_contours_in_both_tabs(visitor):
    visitor.open(asking(STONES, "cured _||_ treatment"))
    visitor.until(lambda: (visitor.source("density:cells") or {}).get("text"))
    visitor.tab("independence")
    visitor.until(lambda: (visitor.source("independence-joint:cells") or {}).get("text"))
    visitor.example("chain")
    visitor.until(lambda: (visitor.source("density") or {}).get("y_name") == ["X3"])
    visitor.tab("independence")
    visitor.until(lambda: (visitor.source("independence-joint:lines") or {}).get("xs"))
    assert not visitor.source("independence-joint:cells")["text"]


def test_names_and_levels_stay_text(new_visitor):
    levels = Ordinal(["<i>low</i>", "$$high$$"])
    model = CDN([Gaussian(["<b>x</b>", "$$y$$"], cov=[[1, 0.5], [0.5, 1]])], ordinal={"$$y$$": levels})
    visitor = new_visitor(size=(1280, 720), color_scheme="dark").open(document_of(model))
    visitor.until(lambda: (visitor.source("density") or {}).get("image"))
    expect(caption(visitor)).to_contain_text("p(<b>x</b>, $$y$$)")
    read_out = hover(visitor, 0.45, 0.7)
    expect(read_out).to_contain_text("<b>x</b> = ")
    expect(read_out).to_contain_text("$$y$$ = <i>low</i>")
    assert tick_labels(visitor) == ["<i>low</i>", "$$high$$"]

    visitor.example("chain")
    visitor.until(lambda: (visitor.source("density") or {}).get("y_name") == ["X3"])
    visitor.until(lambda: {"0", "0.5"} <= set(tick_labels(visitor)))
