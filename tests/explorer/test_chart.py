from bokeh.document import Document
from bokeh.io.doc import patch_curdoc

from explorer.plots.chart import Curve, Curves, render


def test_a_chart_is_drawn_after_another_visitors_document_is_destroyed():
    gone = Document()
    del gone._theme  # as the end of its session does
    with patch_curdoc(gone):
        plot = render(Curves((Curve("line", [0, 1], [2, 3]),), "x", "y"), "chart")
    assert plot.document is None
    assert plot.select_one({"name": "curve:0"}).data["y"].tolist() == [2, 3]


def test_a_chart_can_be_saved_at_print_resolution_and_follows_the_size_of_type():
    plot = render(Curves((Curve("Elo", [0, 1], [1, 2]),), "game", "error"), "error", type_scale=1.6)
    assert plot.output_backend == "canvas" and plot.xaxis[0].major_label_text_font_size == "19px"
