"""A graph's picture as a file: SVG, TikZ or PNG, by the ending of its name."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import fromstring

from resvg_py import svg_to_bytes

from cdn_core.drawing.ancestral_views import marked_diagram
from cdn_core.drawing.diagram import NO_MARKS, Diagram, Marks
from cdn_core.drawing.svg import to_svg
from cdn_core.drawing.tikz import to_tikz
from cdn_core.errors import FormatError, QueryError
from cdn_core.formats.document import Document, document_of
from cdn_core.formats.document_picture import own_verdict, with_document
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.graphs.ancestral import MarkedGraph
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.graph import Graph, HasGraph, graph_of
from cdn_core.graphs.separation import judge
from cdn_core.graphs.views import own_diagram, verdict_marks
from cdn_core.models.mixed.intervention import Intervened

PNG_SCALE = 3
MAX_PNG_SIDE = 8000
"""Pixels. A larger picture is scaled down to this."""

_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans")


def save_picture(
    source: Graph | HasGraph | Drawing | Document | MarkedGraph,
    path: str | Path,
    claim: Claim | str | None = None,
    *,
    legend: bool = False,
) -> None:
    """Write a graph's picture, as the explorer draws it.

    Parameters
    ----------
    source
        A graph or a model; a drawing or a document, with its positions and marks; or a CPDAG, MAG or PAG.
    path
        Its ending chooses the format: ``.svg``, ``.png``, or ``.tex`` or ``.tikz`` for TikZ. A file that is
        there is replaced.
    claim
        A claim to show, with its verdict and its open path or blockers; by default a document's own.
    legend
        Whether to explain the picture's signs below it.

    Examples
    --------
    >>> import tempfile
    >>> import cdn_core as cdn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cdn.save_picture(cdn.parse_graph("dag { A -> C <- B }"), f"{folder}/v.svg", "A _||_ B | C")
    ...     "does not imply" in open(f"{folder}/v.svg", encoding="utf-8").read()
    True
    """
    ending = Path(path).suffix.lower()
    if ending not in (".svg", ".png", ".tex", ".tikz"):
        raise FormatError(
            f'A picture\'s name must end in .svg, .png, .tex or .tikz; got "{Path(path).name}".'
        )
    text = (to_tikz if ending in (".tex", ".tikz") else to_svg)(*_marked(source, claim), legend)
    Path(path).write_bytes(_as_png(text) if ending == ".png" else text.encode())


def _marked(
    source: Graph | HasGraph | Drawing | Document | MarkedGraph, claim: Claim | str | None
) -> tuple[Diagram, Marks]:
    if isinstance(source, MarkedGraph):
        if claim is not None:
            raise QueryError(
                f"A {source.kind.upper()} takes no claim. Show it on the graph that it came from."
            )
        return marked_diagram(source), NO_MARKS
    if isinstance(source, Intervened):
        source = source.mutilated_graph
    if isinstance(source, Drawing | Document):
        document = document_of(source)
        diagram, marks = with_document(own_diagram(document.model.graph, document.positions), document)
        verdict = own_verdict(document) if claim is None else judge(document.model, claim)
    else:
        diagram, marks = own_diagram(graph_of(source)), NO_MARKS
        verdict = None if claim is None else judge(source, claim)
    if verdict is None:
        return diagram, marks
    return diagram, replace(verdict_marks(diagram, verdict), caption=verdict.sentence)


def _as_png(svg: str) -> bytes:
    side = max(float(fromstring(svg).attrib[each]) for each in ("width", "height"))
    zoom, font = min(PNG_SCALE, MAX_PNG_SIDE / side), _installed_font()
    return svg_to_bytes(svg_string=svg, zoom=zoom, sans_serif_family=font, serif_family=font)


@cache
def _installed_font() -> str:
    """A font to fall back on. Without one the renderer would leave out every name, and say nothing."""

    def drawn(text: str, font: str) -> bytes:
        picture = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text y="9">{text}</text></svg>'
        )
        return svg_to_bytes(svg_string=picture, font_family=font, serif_family=font)

    for font in _FONTS:
        if drawn("X", font) != drawn("", font):
            return font
    raise FormatError(
        f"A PNG needs one of these fonts installed: {', '.join(_FONTS)}. SVG and TikZ need none."
    )
