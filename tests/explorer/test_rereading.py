"""One click rereads a CDN as a factor graph, and one click back loses nothing."""

from dataclasses import replace

import pytest

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.formats.link import from_link, to_link
from explorer.state.edits import graph_edits
from explorer.state.edits.claim_edits import with_claim
from explorer.state.edits.reading import reread, rereads
from explorer.state.opening import examples

CHAIN = cdn.CDN({"f": cdn.Gumbel(["A", "B"], eta=0.3), "g": cdn.Sigmoid(["B", "C"], 2)})


def asking(*texts):
    claims = [cdn.parse_claim(text, CHAIN) for text in texts]
    return replace(document_of(CHAIN), claim=claims[0], pinned=claims[1:])


def work(document):
    return document.kind, document.model, document.positions, document.claim, document.pinned, document.title


@pytest.mark.parametrize("key", [key for key, one in examples().items() if one.kind in ("cdn", "factor")])
def test_every_example_comes_back_whole_even_through_a_link(key):
    first = examples()[key]
    assert rereads(first, "factor" if first.kind == "cdn" else "cdn")
    other = from_link(to_link(reread(first)))
    assert (other.positions, other.claim.roles) == (first.positions, first.claim.roles)
    assert work(reread(other)) == work(first)
    assert work(reread(reread(other))) == work(other)


@pytest.mark.parametrize("text", ["A _||_ C", "A _||_ C | B", "A _||_ C | B = 0.3", "A _||_ C | B <= 9"])
def test_the_verdict_flips(text):
    first = asking(text)
    other = reread(first)
    assert bool(cdn.judge(first.model, first.claim)) != bool(cdn.judge(other.model, other.claim))


def test_the_way_back_follows_edits_of_the_drawing():
    first = asking("A _||_ C | B = 0.31", "A _||_ C | B = 5", "A _||_ C | B = 6")
    other = graph_edits.rename(graph_edits.rename(reread(first), "B", "M"), "f", "B")
    other = graph_edits.add_variable(graph_edits.delete(other, ["g"]), (0, 0), "C")
    back = reread(with_claim(other, replace(other.claim, b=("X1",))))
    assert back.model.factors["B"] == cdn.Gumbel(["A", "M"], eta=0.3)
    assert back.model.graph.factors == other.model.graph.factors
    assert str(back.claim) == "A _||_ X1 | M = 0.31"
    assert back.pinned == tuple(pin.renamed({"B": "M"}) for pin in first.pinned)


def test_evidence_that_was_set_meanwhile_stays_a_value():
    other = reread(asking("A _||_ C"))
    back = reread(with_claim(other, cdn.Claim.of("A", "C", {"B": "low"})))
    assert back.claim.given == ("B",)
    assert CHAIN.cdf({"B": back.claim.conditions[0].value}) == pytest.approx(1 / 6, abs=0.03)


def test_a_damaged_memory_gives_defaults():
    other = replace(reread(asking("A _||_ C")), view={"other_reading": {"link": "nonsense"}})
    assert reread(other).model.graph == CHAIN.graph
