"""The one parser of conditions also reads events, and claims are taken as text."""

import math

import pytest

import cdn_core as cdn
from cdn_core.graphs.claim_latex import claims_to_latex
from cdn_core.graphs.claims import parse_event

MODEL = cdn.CDN(
    [cdn.Gaussian(["X1", "blood pressure"]), cdn.Gaussian(["blood pressure", "Z"])],
    ordinal={"Z": cdn.Ordinal(["low", "1", "min"])},
)


@pytest.mark.parametrize(
    ("text", "event", "given"),
    [
        ("X1 <= 0", [("X1", "<=", 0)], []),
        ('"blood pressure" > −1.5 | Z = low', [("blood pressure", ">", -1.5)], [("Z", "=", "low")]),
        ("X_1, blood pressure | Z ≤ 1", [("X1", "", ""), ("blood pressure", "", "")], [("Z", "<=", "1")]),
        ("{X1, Z}>0", [("X1", ">", 0), ("Z", ">", 0)], []),
        ("Z = min, X1 <= inf", [("Z", "=", "min"), ("X1", "<=", math.inf)], []),
    ],
)
def test_events(text, event, given):
    assert parse_event(text, MODEL) == (event, given)


@pytest.mark.parametrize("text", ["", "X1 > 0 |", "X1 | Z | Z", "X1 < 0", "X1 >= 0", "X1 >", "0 <= X1 <= 1"])
def test_a_malformed_event_is_refused(text):
    with pytest.raises(cdn.QueryError):
        parse_event(text, MODEL)


@pytest.mark.parametrize("sign", [">", r"\gt", ">="])
def test_a_claim_cannot_bound_from_below(sign):
    with pytest.raises(cdn.QueryError, match="A condition cannot use"):
        cdn.parse_claim(f"A _||_ B | C {sign} 0")


@pytest.mark.parametrize("text", ["X1 _||_ Z", "X_1 _||_ Z | blood pressure"])
def test_a_claims_text_does_for_the_claim(text):
    claim = cdn.parse_claim(text, MODEL)
    for function in (cdn.judge, cdn.contrast):
        assert function(MODEL, text) == function(MODEL, claim)
    assert claims_to_latex([str(claim)]) == claims_to_latex([claim])
