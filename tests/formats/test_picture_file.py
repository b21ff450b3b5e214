"""A picture's format follows its name, whatever holds the graph."""

import struct
from xml.etree.ElementTree import parse

import pytest

import cdn_core as cdn
from cdn_core.formats.document import document_of

GRAPH = cdn.parse_graph("dag { A -> C <- B; C -> D }")


@pytest.mark.parametrize(
    "source",
    [GRAPH, cdn.MixedCDN(GRAPH).do({"C": 0}), document_of(GRAPH), cdn.cpdag(GRAPH), cdn.pag(GRAPH)],
)
def test_every_source_has_its_names_drawn(source, tmp_path):
    cdn.save_picture(source, tmp_path / "a.SVG")
    cdn.save_picture(source, tmp_path / "a.tex")
    assert set("ABCD") <= set(parse(tmp_path / "a.SVG").getroot().itertext())
    assert (tmp_path / "a.tex").read_text().count(r"\node[vertex") == 4


def test_a_png_is_three_times_the_svg_and_has_the_names(tmp_path):
    for name, file in [("A", "a.svg"), ("A", "a.png"), ("Z", "z.png")]:
        cdn.save_picture(GRAPH.renamed({"A": name}), tmp_path / file)
    png = (tmp_path / "a.png").read_bytes()
    width = float(parse(tmp_path / "a.svg").getroot().attrib["width"])
    assert struct.unpack(">I", png[16:20])[0] == pytest.approx(3 * width, abs=3)
    assert png != (tmp_path / "z.png").read_bytes()


def test_an_unknown_ending_writes_nothing(tmp_path):
    with pytest.raises(cdn.FormatError, match=r"\.svg, \.png"):
        cdn.save_picture(GRAPH, tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())
