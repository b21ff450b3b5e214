"""What a document adds to a diagram of its graph, on the page and in a saved picture alike."""

from collections.abc import Collection

from cdn_core.drawing.bends import bent
from cdn_core.drawing.cut_edges import with_cut_edges
from cdn_core.drawing.diagram import Diagram, Marks, with_node_marks
from cdn_core.formats.document import Document
from cdn_core.graphs.separation import Verdict, judge
from cdn_core.graphs.views import verdict_marks


def own_verdict(document: Document) -> Verdict | None:
    """The verdict on the document's claim, unless a side is empty or has a selected variable."""
    claim = document.asked
    possible = claim.is_whole and document.model.graph.selected.isdisjoint((*claim.a, *claim.b))
    return judge(document.model, claim) if possible else None


def with_document(
    diagram: Diagram, document: Document, shaded: Collection[str] = ()
) -> tuple[Diagram, Marks]:
    """The diagram with the document's bends and marks, and its claim's verdict or else its roles."""
    if all(node.position == document.positions.get(node.id) for node in diagram.nodes):
        diagram = bent(diagram, document.annotations.bends)  # a view that adds nodes routes its own edges
    diagram = with_node_marks(diagram, document.marked)
    if (verdict := own_verdict(document)) is not None:
        return diagram, verdict_marks(diagram, verdict)
    shown = {node.id for node in diagram.nodes}
    roles = {name: role for name, role in document.asked.roles.items() if name in shown}
    marks = Marks(roles, shaded=frozenset(shown.intersection(shaded)))
    return diagram, with_cut_edges(marks, diagram, document.model.graph)
