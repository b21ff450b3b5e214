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
