"""The one-line plots draw the numbers of the model's own queries, under captions that say which."""

import html
import re
import subprocess
import sys

import holoviews as hv
import numpy as np
import pytest
from bokeh.models import Div, Image
from scipy.stats import norm

import cdn_core as cdn
import explorer

LINE = cdn.MixedCDN(
    cdn.parse_graph("dag { X <- Z -> Y; X -> Y }"),
    {"X": cdn.LinearGaussian(["Z"], weights=[1]), "Y": cdn.LinearGaussian(["X", "Z"], weights=[1, 2])},
)


def caption(plot):
    return " ".join(html.unescape(plot.opts.get("plot").kwargs["title"]).split())


def test_importing_the_package_loads_no_plotting_library():
    code = "import sys, explorer; assert not {'bokeh', 'holoviews', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("model, do", [(LINE, {"X": 1}), (LINE.do({"X": 1}), None)])
def test_a_density_follows_its_conditions_and_names_them(model, do):
    plot = explorer.plot_density(model, "Y", {"Z": 0.5}, do=do)
    curve = plot.Curve.I
    assert curve["y"] == pytest.approx(norm.pdf(curve["x"], 2), abs=1e-6)
    assert caption(plot) == "p(Y | do(X = 1), Z = 0.5)"


def test_a_table_is_drawn_the_right_way_up():
    table = np.array([[0.1, 0.2, 0.3], [0.25, 0.1, 0.05]])
    plot = explorer.plot_density(cdn.CDN([cdn.Table(["A", "B"], table)]), ["A", "B"])
    assert plot.Image.I[0, 2] == pytest.approx(0.3)
    (drawn,) = (each for each in hv.render(plot).renderers if isinstance(each.glyph, Image))
    assert drawn.data_source.data["image"][0] == pytest.approx(table.T)


def test_an_approximate_density_gives_its_error():
    model = cdn.random_model(
        cdn.parse_graph("dag { A -> B -> C -> D -> E; A <-> C; B <-> D; C <-> E }"), rng=0
    )
    assert re.search(
        r"0 < E ≤ 1\) Approximate: .* ±\d", caption(explorer.plot_density(model, "D", between={"E": (0, 1)}))
    )


@pytest.mark.parametrize(
    "ask, cause",
    [
        (lambda: explorer.plot_density(LINE.graph), "needs a model"),
        (lambda: explorer.plot_density(LINE, "W"), "no variable named"),
        (lambda: explorer.plot_density(LINE, ["X", "Y", "Z"]), "one variable or two"),
        (lambda: explorer.plot_density(LINE, "X", do={"X": 0}), "both drawn and in a condition"),
        (lambda: explorer.plot_density(LINE, "X", {"Y": [0, 1]}), "at one point"),
        (lambda: explorer.plot_density(LINE, "X", scale="pmf"), "scale must be"),
        (lambda: explorer.plot_beliefs(LINE, {"X": 0, "Y": 0, "Z": 0}), "Every variable is given"),
        (lambda: explorer.plot_claim(LINE, "X _||_ Y", ("Z", "Y")), "one variable from each side"),
    ],
)
def test_a_bad_request_names_its_cause(ask, cause):
    with pytest.raises(cdn.QueryError, match=cause):
        ask()


def test_beliefs_are_those_of_the_model():
    (panel,) = explorer.plot_beliefs(LINE, {"Z": 1}, do={"X": 0})
    assert panel.Curve.I["y"] == pytest.approx(norm.pdf(panel.Curve.I["x"], 2), abs=1e-6)


def test_a_claim_names_the_value_that_was_chosen():
    plot = explorer.plot_claim(LINE, "X _||_ Y | Z")
    assert re.search(r"X ⊥ Y \| Z = 0\.\d.*are dependent", caption(plot))


def test_an_effect_shows_seeing_apart_from_doing():
    plot = explorer.plot_effect(LINE, "X", "Y", "Z", at={"X": 1})
    means = list(plot)[1].Curve
    for name, slope in {"Doing": 1, "Seeing": 2, "Adjusted": 1}.items():
        assert getattr(means, name)["y"] == pytest.approx(slope * getattr(means, name)["x"], abs=1e-6)
    assert "at X = 1" in caption(plot) and "Adjusted for Z." in caption(plot)


def test_panels_name_their_conditions_apart_from_their_layout():
    beliefs, claim = explorer.plot_beliefs(LINE, {"Z": 1}), explorer.plot_claim(LINE, "X _||_ Y | Z = 1")
    assert all("iven Z = 1" in caption(panel) for panel in beliefs + claim)
    left, right = explorer.plot_effect(LINE, "X", "Y", "Z", at={"X": 1})
    assert "at X = 1" in caption(left) and caption(right).endswith("Adjusted for Z.")


def test_a_saved_plot_holds_its_style_sheets(tmp_path):
    hv.save(explorer.plot_density(LINE, "Z"), tmp_path / "plot.html", resources="inline")
    assert '"url":"http' not in (tmp_path / "plot.html").read_text(encoding="utf-8")


def test_names_stay_text():
    name = "<b>$$x$${y}"
    model = cdn.CDN([cdn.Sigmoid([name, "Y"])])
    figure = hv.render(explorer.plot_density(model, name))
    assert figure.title.text.replace("\u2060", "") == f"p({name})"
    assert "$$" not in figure.title.text + figure.xaxis[0].axis_label
    (title,) = hv.render(explorer.plot_beliefs(model, {name: 0})).select({"type": Div})
    assert name in html.unescape(title.text) and "$" not in title.text and "<b>$" not in title.text
