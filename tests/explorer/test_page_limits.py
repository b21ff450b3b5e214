"""An equivalent view or an export that would be far larger than its graph is refused before it is made."""

from itertools import pairwise

import pytest

from cdn_core import ADMG, Bipartite, FormatError
from cdn_core.drawing.equivalent_views import MAX_TRACED
from cdn_core.formats.document import document_of
from cdn_core.formats.graph_text import to_dagitty
from cdn_core.graphs.views import view_diagram
from explorer.state.edits.graph_edits import connect
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.diagrams import twin_picture, twin_view
from explorer.views.graph_panes import twin_title
from tests.explorer.page_driver import PageDriver

NAMES = [f"V{number}" for number in range(500)]
WIDE = {f"f{k}": NAMES[20 * k : 20 * k + 20] for k in range(10)}


def hub(children, others=0):
    return ADMG(NAMES[: children + others], [("H", name) for name in NAMES[:children]], latent="H")


@pytest.mark.parametrize(
    ("graph", "key", "edges"),
    [
        (hub(200), "projection", 19_900),
        (Bipartite(factors=WIDE), "bidirected", 1900),
        (Bipartite(factors=WIDE), "districts", 1900),
        (Bipartite("H", WIDE, latent="H"), "projection", 1900),
    ],
)
def test_a_view_past_the_limit_is_refused(graph, key, edges):
    workspace = Workspace(document_of(graph))
    PageDriver(workspace, twin_title).use("twin", key)
    assert (
        f"{edges:,} edges, or {2 * edges:,} links, and the page draws at most 3,000" in workspace.notice.text
    )
    assert twin_view(workspace.document) == "factor"
    assert len(twin_picture(Showing.changed(workspace.document, twin=key)).diagram.edges) < 500


def test_a_view_that_an_edit_makes_too_large_gives_way():
    workspace = Workspace(Showing.changed(document_of(hub(55, 1)), twin="projection"))
    twin_title(workspace)
    assert (twin_view(workspace.document), workspace.notice) == ("projection", None)
    with workspace.handling():
        workspace.edit(connect, "H", "V55", "directed")
    assert twin_view(workspace.document) == "factor"
    assert "1,540 edges" in workspace.notice.text


def test_a_projections_edges_do_not_each_list_a_long_chain():
    chain = NAMES[100:]
    arrows = [*pairwise(chain), *((chain[-1], name) for name in NAMES[:50])]
    diagram = view_diagram(ADMG(directed=arrows, latent=chain), "projection", dict.fromkeys(NAMES, (0, 0)))
    assert len(diagram.edges) == 50 * 49 // 2
    assert sum(len(edge.refs) for edge in diagram.edges) <= MAX_TRACED


def test_a_dagitty_text_that_could_not_be_read_back_is_refused():
    with pytest.raises(FormatError, match="100,000 edges"):
        to_dagitty(Bipartite(factors={"f": NAMES}))


@pytest.mark.parametrize("key", ["moral", "junction"])
def test_marrying_many_parents_is_refused(key):
    workspace = Workspace(document_of(ADMG(directed=[(name, "H") for name in NAMES[:99]])))
    PageDriver(workspace, twin_title).use("twin", key)
    assert "4,950 edges, and the page draws at most 3,000" in workspace.notice.text
    assert twin_view(workspace.document) == "factor"
