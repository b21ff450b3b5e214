"""Every view of every tab, on each kind of graph and with each state of the question, shows no failure."""

from dataclasses import replace

import pytest

from cdn_core.formats.document import document_of
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.kinds import GRAPH_KINDS
from explorer.state.opening import blank, examples
from explorer.state.workspace import Workspace
from explorer.tabs.registry import TABS
from explorer.views.question_box import ask
from tests.explorer.networks import STONE_FACTORS, STONES
from tests.explorer.page_driver import PageDriver

pytestmark = pytest.mark.filterwarnings("ignore:This sample is approximate")

IMPOSSIBLE = "size = small, treatment = none"
each_unordered = pytest.mark.parametrize("model", [STONES, STONE_FACTORS], ids=["dag", "factor"])


def visit_every_view(document, typed=None):
    """Open each view in turn, and return the text of each by tab and view."""
    workspace, texts = Workspace(document), {}
    box = PageDriver(workspace, ask)
    if typed:
        assert box.use("claim", typed).document.claim.names
    for tab in document.graph_kind.tabs:
        page = PageDriver(workspace, TABS[tab][1], tab=tab)
        if tab == "data" and document.model.variables:
            page.use("rows", "50").use("simulate")
        views = [key for key in page.controls() if key.startswith("view:")]
        for view in [None, *views]:
            assert workspace.notice is None or workspace.notice.level != "error", workspace.notice
            texts[tab, view] = (page.use(view) if view else page).text
            assert "The explorer failed here" not in texts[tab, view] + box.text
    assert workspace.notice is None or workspace.notice.level != "error", workspace.notice
    return texts


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_a_blank_canvas(kind):
    assert "Draw a variable" in visit_every_view(blank(kind))["density", None]


@pytest.mark.parametrize("key", examples())
def test_an_example(key):
    assert "The graph" in visit_every_view(examples()[key])["independence", "view:reason"]


@pytest.mark.parametrize(
    "key", {document.kind: key for key, document in reversed(examples().items())}.values()
)
@pytest.mark.parametrize("given", [0, 1, None], ids=["nothing", "one", "all"])
def test_evidence_alone_on_each_kind(key, given):
    document = examples()[key]
    visit_every_view(replace(document, claim=Claim.of((), (), document.model.variables[:given])))


@each_unordered
@pytest.mark.parametrize("typed", ["cured _||_ treatment | size", "P(cured | size = large)"])
def test_unordered_variables(model, typed):
    assert ("density", "view:order") not in visit_every_view(document_of(model), typed)


@each_unordered
def test_impossible_evidence_is_named(model):
    texts = visit_every_view(document_of(model), f"P(cured | {IMPOSSIBLE})")
    named = "size = small and treatment = none"
    assert f"{named} cannot both hold" in texts["messages", None]
    for view in ("view:joint", "view:conditional"):
        assert f"{named} has zero probability" in texts["density", view]
