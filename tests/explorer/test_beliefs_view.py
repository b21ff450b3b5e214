"""The editor's beliefs follow the evidence and the model, and never outlive their model."""

import json
from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.models.mixed.probability_table import ProbabilityTable
from explorer.state.opening import examples
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.views.beliefs import own_svg
from explorer.views.graph_panes import editor, editor_title
from tests.explorer.page_driver import PageDriver

LEVELS = ("no", "yes")


def rain(chance=0.2):
    """The grass is wet if it rains, and else one time in four."""
    wet = ProbabilityTable(["Rain"], LEVELS, [[0.75, 0.25], [0, 1]])
    tables = {"Rain": ProbabilityTable([], LEVELS, [1 - chance, chance]), "Wet": wet}
    return cdn.MixedCDN(cdn.parse_graph("dag { Rain -> Wet }"), tables)


class Editor(PageDriver):
    def __init__(self, document, beliefs=True):
        super().__init__(Workspace(Showing.changed(document, beliefs=beliefs)), editor, editor_title)

    def act(self, **action):
        self.views[0]._handle_msg({"serial": 1, "action": json.dumps(action)})
        return self

    def observe(self, name, value, gesture=None):
        return self.act(type="evidence", id=name, value=value, gesture=gesture)

    def sent(self, name):
        return json.loads(getattr(self.views[0], name))

    def yes(self, name):
        return dict(self.sent("beliefs")["faces"])[name]["numbers"][1]

    def place(self, name):
        return next(node["position"] for node in self.sent("drawing")["nodes"] if node["id"] == name)


def test_the_switch_is_no_undo_step_and_moves_nothing():
    document = document_of(rain())
    page = Editor(document, beliefs=False).use("beliefs", True)
    assert (page.yes("Wet"), page.document.positions, page.workspace.history.past) == (
        "0.400",
        document.positions,
        (),
    )
    page.observe("Wet", "yes").use("beliefs", False)
    assert (page.sent("beliefs")["faces"], page.sent("marking")["notes"]) == ([], [["Wet", "= yes"]])
    assert page.place("Wet") == list(document.positions["Wet"])


def test_beliefs_follow_evidence_edits_and_undo():
    page = Editor(document_of(rain())).observe("Wet", "yes")
    assert (page.yes("Rain"), page.sent("beliefs")["legend"]) == ("0.500", [["before", "before Wet = yes"]])
    assert page.edit(replace, model=rain(0.5)).yes("Rain") == "0.800"
    assert ">0.800<" in own_svg(page.document, legend=True)
    assert page.observe("Wet", None).yes("Rain") == "0.500"
    assert page.do(page.workspace.undo).yes("Rain") == "0.800"


def test_impossible_evidence_keeps_the_last_picture_of_this_model_only():
    page = Editor(document_of(rain())).observe("Wet", "no").observe("Rain", "no").observe("Rain", "yes")
    fault = page.sent("beliefs")["fault"]
    assert "Wet = no" in fault and fault.endswith("from before Rain = yes.")
    assert (page.yes("Rain"), dict(page.sent("beliefs")["given"])["Rain"]) == ("0", "yes")
    page.observe("Wet", None).observe("Wet", "no").edit(replace, model=rain(0.5))
    assert dict(page.sent("beliefs")["faces"])["Rain"]["before"] == [0.5, 0.5]
    assert page.sent("beliefs")["fault"].endswith("from before Wet = no.")
    assert not page.observe("Rain", None).sent("beliefs")["fault"]


def test_a_drag_is_one_step_and_keeps_a_bound_a_bound():
    page = Editor(replace(examples()["chain"], claim=cdn.parse_claim("X1 _||_ X3 | X2 <= 0")))
    for value in (0.1, 0.2, 0.3):
        page.observe("X2", value, "drag")
    assert (str(page.document.claim), len(page.workspace.history.past)) == ("X1 _||_ X3 | X2 <= 0.3", 1)
    assert page.sent("marking")["notes"] == [["X2", "≤ 0.3"]]


def test_a_card_stays_where_it_is_put_and_the_others_keep_their_saved_places():
    document = document_of(rain())
    page = Editor(document)
    rain_at, wet_at = page.place("Rain"), np.add(page.place("Wet"), (150, 90)).tolist()
    page.act(type="move", positions={"Wet": wet_at}).act(type="add_variable", at=[-400, 300])
    for name, at in {"Rain": rain_at, "Wet": wet_at, "X1": [-400, 300]}.items():
        assert page.place(name) == pytest.approx(at, abs=0.5)
    assert page.document.positions["Rain"] == document.positions["Rain"]


def test_an_approximate_belief_says_so_with_its_error():
    graph = cdn.parse_graph("dag { A -> B -> C -> D -> E -> F; A <-> C; B <-> D; C <-> E; D <-> F }")
    page = Editor(document_of(graph)).observe("F", 1.0)
    beliefs = page.model.beliefs({"F": 1.0})
    words = dict(page.sent("beliefs")["legend"])["approximate"]
    assert float(words.partition("curves ± ")[2].partition(",")[0]) >= beliefs["A"].error > 0
