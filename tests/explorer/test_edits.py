import random
import re
from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.drawing.diagram import edge_id
from cdn_core.formats.document import document_of
from cdn_core.formats.graph_text import parse_drawing
from cdn_core.formats.link import from_link, to_link
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from explorer.state.edits import graph_edits, model_edits
from explorer.state.edits.carrying_over import losses
from explorer.state.edits.claim_edits import with_claim, with_pin, with_role
from explorer.state.edits.graph_edits import as_kind, typing_losses, with_drawing, without_latents
from explorer.state.opening import blank, examples
from explorer.views.diagrams import own_picture, twin_picture

AWKWARD = ["<b>x</b>", "$$x$$", "=1+1", 'a"b\\c', "größe", "血圧", '["plain", "X1", "φ1"]']


def with_variables(kind, count):
    document = blank(kind)
    for index in range(count):
        document = graph_edits.add_variable(document, (120.0 * index, 0.0))
    return document


def test_connecting_two_variables_of_a_cdn_puts_a_factor_between_them():
    document = graph_edits.connect(with_variables("cdn", 3), "X1", "X2", "plain")
    assert document.positions["φ1"] == (60, 0)
    document = graph_edits.connect(document, "X3", "φ1", "plain")
    assert document.model.graph.factors == {"φ1": ("X1", "X2", "X3")}


def test_a_second_factor_on_a_pair_does_not_hide_the_first():
    document = with_variables("cdn", 2)
    for _ in range(3):
        document = graph_edits.connect(document, "X1", "X2", "plain")
    assert len(set(document.positions.values())) == 5


def test_an_admg_pair_carries_both_edges_and_each_is_deleted_alone():
    document = graph_edits.connect(with_variables("admg", 2), "X1", "X2", "directed")
    document = graph_edits.connect(document, "X2", "X1", "bidirected")
    graph = graph_edits.delete(document, [edge_id("bidirected", "X1", "X2")]).model.graph
    assert (graph.directed, graph.bidirected) == ((("X1", "X2"),), ())
    graph = graph_edits.delete(document, [edge_id("directed", "X1", "X2")]).model.graph
    assert (graph.directed, len(graph.bidirected)) == ((), 1)


@pytest.mark.parametrize(
    ("example", "edit", "reason"),
    [
        ("verma", lambda d: graph_edits.connect(d, "X4", "X1", "directed"), "cycle"),
        ("verma", lambda d: graph_edits.connect(d, "X4", "X2", "bidirected"), "already"),
        ("chain", lambda d: graph_edits.connect(d, "φ1", "φ2", "plain"), "both factors"),
        ("chain", lambda d: graph_edits.connect(d, "φ1", "X1", "plain"), "already"),
        ("chain", lambda d: graph_edits.rename(d, "X1", "φ2"), "taken"),
        ("chain", lambda d: graph_edits.rename(d, "X1", "  "), "name"),
        ("chain", lambda d: with_role(d, ["X2"], "at_min"), "continuous"),
    ],
)
def test_an_illegal_edit_is_refused_with_its_reason(example, edit, reason):
    with pytest.raises(cdn.CDNError, match=reason):
        edit(examples()[example])


def test_deleting_a_variable_marginalises_it():
    before = examples()["four-functions"]
    after = graph_edits.delete(before, ["Z"])
    point = {"X": 0.3, "Y": -0.2}
    assert after.model.pdf(point) == pytest.approx(before.model.pdf(point), rel=1e-12)
    assert "φd" not in after.positions
    assert after.claim.b == ()


def test_a_table_keeps_its_cells_when_it_takes_another_variable():
    before = examples()["min-independence"]
    after = graph_edits.connect(before, "φ1", "X3", "plain")
    assert after.model.factors["φ1"].pmf.sum(axis=2) == pytest.approx(before.model.factors["φ1"].pmf)


def test_typing_one_new_name_renames_the_node_and_keeps_its_parameters():
    before = examples()["chain"]
    after = with_drawing(before, parse_drawing("cdn { φ1(Rain, X2) φ2(X2, X3) }"))
    assert after.positions["Rain"] == before.positions["X1"]
    assert after.model.factors["φ1"].cov == before.model.factors["φ1"].cov
    assert after.claim.a == ("Rain",)


def test_a_typed_arrow_turns_a_bidirected_graph_into_an_admg():
    assert with_drawing(examples()["four-cycle"], parse_drawing("X1 -> X2 <-> X3")).kind == "admg"


def random_edit(document, rng):
    graph = document.model.graph
    nodes = [*document.positions]
    at = (rng.uniform(0, 600), rng.uniform(0, 400))
    if len(graph.nodes) < 3:
        return graph_edits.add_variable(document, at)
    one, other = rng.sample(nodes, 2)
    edge = rng.choice(["directed", "bidirected"])
    parts = [*nodes, *(edge.id for edge in own_picture(document).diagram.edges)]
    edits = {
        lambda: graph_edits.add_variable(document, at, one, edge): 2 if len(graph.nodes) < 7 else 0,
        lambda: graph_edits.connect(document, one, other, edge): 5 if len(parts) < 24 else 0,
        lambda: graph_edits.delete(document, [rng.choice(parts)]): 3,
        lambda: graph_edits.rename(document, one, rng.choice(AWKWARD)): 1,
        lambda: graph_edits.move(document, {one: at}): 1,
        lambda: graph_edits.lay_out(document): 0.3,
        lambda: graph_edits.toggle_latent(document, [one]): 0.7,
        lambda: with_role(document, [rng.choice(graph.nodes)], rng.choice(["a", "b", "value", "at_most"])): 3,
        lambda: as_kind(document, rng.choice(["cdn", "bidirected", "admg"]))[0]: 1,
        lambda: without_latents(document)[0]: 0.3,
    }
    return rng.choices(list(edits), list(edits.values()))[0]()


@pytest.mark.parametrize("start", ["chain", "min-independence"])
def test_a_random_walk_of_edits_always_leaves_a_whole_document(start):
    rng, document, kinds, made = random.Random(1), examples()[start], set(), 0
    while made < 300:
        try:
            document = random_edit(document, rng)
        except cdn.GraphError:
            continue  # a cycle, a taken name and the like
        made += 1
        kinds.add(document.kind)
        model = document.model
        assert set(document.positions) == {*model.variables, *model.graph.factors}
        assert from_link(to_link(document)) == document
        assert with_claim(document, parse_claim(str(document.claim), model)) == document
        assert len(twin_picture(document).diagram.nodes) >= len(model.graph.observed)
        if model.variables:
            assert np.isfinite(model.logpdf(model.sample(2, rng=0))).all()
    assert kinds == {"cdn", "bidirected", "admg"}


CHAIN = "cdn { φ1(X1, X2) φ2(X2, X3) }"
VERMA = "X1 -> X2 -> X3 -> X4; X2 <-> X4"


@pytest.mark.parametrize(
    ("example", "text", "mapping"),
    [
        ("chain", CHAIN, {"φ1": "f", "φ2": "g"}),
        ("chain", CHAIN, {"X1": "A", "X3": "C"}),
        ("chain", CHAIN, {"X1": "A", "X2": "B", "X3": "C", "φ1": "f", "φ2": "g"}),
        ("chain", "cdn { φ2(X2, X3) φ1(X1, X2) h(X3, W) }", {"X1": "A", "X3": "C", "φ1": "f"}),
        ("verma", VERMA, {"X2": "B", "X4": "D"}),
        ("verma", VERMA + "; X4 -> W", {"X1": "A", "X2": "B", "X3": "C", "X4": "D"}),
    ],
)
def test_typing_several_new_names_is_as_many_renames(example, text, mapping):
    before = with_pin(examples()[example], Claim.of("X1", "X3", "X2"))
    expected = with_drawing(before, parse_drawing(text))
    for old, new in mapping.items():
        expected = graph_edits.rename(expected, old, new)
    typed = parse_drawing(re.sub(r"\w+", lambda word: mapping.get(word[0], word[0]), text))
    after = with_drawing(before, typed)
    assert (after.model, after.claim, after.pinned) == (expected.model, expected.claim, expected.pinned)
    assert all(after.positions[mapping.get(name, name)] == at for name, at in before.positions.items())
    assert typing_losses(before, after, typed) == ()


def test_another_graph_does_not_inherit_the_claim():
    before = with_pin(examples()["verma"], Claim("X1", "X3"))
    typed = parse_drawing("A -> B <- C; D <-> A")
    after = with_drawing(before, typed)
    assert after.claim.names == after.pinned == ()
    assert "The pinned claim X1 _||_ X3 goes." in typing_losses(before, after, typed)


def test_a_typed_change_of_kind_is_said_and_keeps_the_dependence():
    before = document_of(cdn.CDN([cdn.Copula(["X1", "X2"], "clayton", 3)]))
    after = with_drawing(before, typed := parse_drawing("X1 <-> X2"))
    assert after.model.copulas[0].theta == 3
    assert "from a CDN to a bidirected graph" in typing_losses(before, after, typed)[0]


def test_conditions_follow_a_variable_to_levels_and_back():
    model = cdn.CDN([cdn.Sigmoid(["A", "L", "B"])], ordinal={"L": cdn.Ordinal(["lo", "mid", "hi"], [-1, 2])})
    pins = [parse_claim(f"A _||_ B | L {each}", model) for each in ("= min", "<= mid", "= mid", "= hi")]
    document = model_edits.make_continuous(replace(document_of(model), pinned=pins), ["L"])
    assert [str(pin.conditions[0]) for pin in document.pinned] == ["L <= -1", "L <= 2", "L = 0.5", "L = 3.5"]
    assert document.model.cdf({"L": 2}) == pytest.approx(model.cdf({"L": "mid"}))
    cut = model_edits.make_ordinal(document, ["L"], 3)  # at about -0.69 and 0.69
    conditions = [(each.kind, each.value) for pin in cut.pinned for each in pin.conditions]
    assert conditions == [("at_most", "0"), ("at_most", "2"), ("value", "1"), ("value", "2")]


def test_an_effect_keeps_its_sign_through_levels_and_back():
    line = LinearGaussian(["A"], 5, [-3], 2)
    document = document_of(cdn.MixedCDN(cdn.ADMG(directed=[("A", "B")]), {"B": line}))
    document = model_edits.make_ordinal(document, ["B"], 3)
    assert document.model.marginals["B"].weights == (-1.5,)
    assert model_edits.remove_level(model_edits.add_level(document, "B"), "B", 3).model == document.model
    back = model_edits.make_continuous(document, ["B"]).model.marginals["B"]
    assert back.weights[0] / back.scale == pytest.approx(-1.5, rel=0.03)


@pytest.mark.parametrize("ordinal", [False, True])
def test_a_factor_on_eleven_variables_is_the_same_drawn_or_typed(ordinal):
    document = with_variables("cdn", 11)
    names = document.model.variables
    typed = document_of(parse_drawing(f"cdn {{ φ1({', '.join(names)}) }}")).model.factors
    document = model_edits.make_ordinal(document, names, 3) if ordinal else document
    assert graph_edits.add_factor(document, names).model.factors == typed
    grown = graph_edits.connect(graph_edits.add_factor(document, names[:10]), "φ1", "X11", "plain")
    assert isinstance(grown.model.factors["φ1"], cdn.Gumbel)


def test_a_model_with_a_factor_of_ones_own_can_be_edited_and_converted():
    class Own:
        variables = ("A", "B")
        log_partial, sample = cdn.Sigmoid(variables).log_partial, cdn.Sigmoid(variables).sample

    before = document_of(cdn.CDN([Own(), cdn.Gaussian(["B", "C"])]))
    after = graph_edits.add_variable(before, (0, 0), "C")
    assert after.model.factors["φ1"] is before.model.factors["φ1"]
    assert losses(before, after) == ()
    assert "Converting back will give another family to φ1 (Frank copula)." in as_kind(before, "admg")[1]
