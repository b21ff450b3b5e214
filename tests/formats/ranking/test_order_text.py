"""Order graphs as text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdn_core import FormatError, ranking
from cdn_core.formats.ranking.orders import order_text, parse_order


@pytest.mark.parametrize(
    "text",
    [
        "a > b, c > d",
        "a≻b=c≻d",
        "d < b ~ c < a",
        "\ufeffa -> b; a->c\r\n\r\n# the rest\r\nd <- b, c;  # done",
        '"a" > b > d < c < a',
    ],
)
def test_spellings_of_one_ordering(text):
    assert set(parse_order(text).edges) == {("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")}


def test_names_keep_spaces_and_hyphens_and_may_stand_alone():
    assert parse_order("New York > Aix-en-Provence\n東京").items == ("New York", "Aix-en-Provence", "東京")
    assert parse_order(" \n").items == ()
    assert len(parse_order(ranking.EXAMPLE_ORDER).preferences) == 6


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text('ab <>-"\\,;#=\n≻é').filter(str.strip), min_size=4, max_size=4, unique=True))
def test_any_names_survive_the_round_trip(names):
    order = ranking.OrderGraph([names[:2], names[1:3]], names)
    again = parse_order(order_text(order))
    assert (set(again.items), set(again.edges)) == (set(names), set(order.edges))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a > b\nc >", "Line 2: a name is missing at the end"),
        ("a >= b", 'Line 1: a name is missing before "="'),
        ('a > "b', "not closed"),
        ('a "b"', 'expected ">"'),
        ("a > b\nb > a", "a -> b.* cycle"),
        ("a > a", "self-loop"),
        (">".join(map(str, range(501))), "limit is 500 items"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(FormatError, match=message):
        parse_order(text)
