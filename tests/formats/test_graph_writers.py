"""Whatever we write reads back the same, and another DOT parser agrees."""

from itertools import combinations

import pydot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdn_core import ADMG, Bipartite, FormatError
from cdn_core.formats.graph_text import Drawing, parse_drawing, to_dagitty, to_dot, to_text
from tests.formats.documents import AWKWARD

NAMES = (
    st.sampled_from([*AWKWARD, "o", "Subgraph", "edge", "0", "-", "dagitty('a')", "Graph Nodes:"])
    | st.text("a1 \\\"#/*{}[]-><'", min_size=1, max_size=5)
    | st.text(st.characters(exclude_characters="\r\n"), min_size=1, max_size=4)
).filter(str.strip)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def drawings(draw):
    names = draw(st.lists(NAMES, unique=True, max_size=7))

    def some(items):
        return tuple(item for item in items if draw(st.booleans()))

    if draw(st.booleans()):
        pairs = list(combinations(names, 2))
        graph = ADMG(names, some(pairs), some(pairs), some(names))
    else:
        variables = names[:4]
        factors = {name: some(variables) or variables[:1] for name in names[4:]}
        graph = Bipartite(variables, factors, some(variables))
    positions = {name: (draw(NUMBERS), draw(NUMBERS)) for name in some(names)}
    return Drawing(graph, positions, some(graph.nodes), some(graph.nodes), some(graph.nodes))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(drawings())
def test_round_trip(drawing):
    for write in (to_text, to_dot):
        read = parse_drawing(write(drawing))
        assert read == drawing
        assert not read.notes


def test_dagitty_holds_a_cdn_as_its_bidirected_graph():
    graph = parse_drawing(to_dagitty(Bipartite(["D"], {"f": ["A", "B", "C"]}))).graph
    assert graph == ADMG(["D", "A", "B", "C"], bidirected=combinations("ABC", 2))


def test_dagitty_gets_no_exponents_and_no_bare_foreign_letters():
    text = to_dagitty(Drawing(ADMG(["é"]), {"é": (1e-7, -0.0)}))
    assert text == 'dag {\n  "é" [pos="0.0000001,0"]\n}'


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydot's own, from pyparsing
def test_pydot_reads_our_dot():
    graph = ADMG(AWKWARD, [AWKWARD[:2]], [AWKWARD[2:4]])
    (theirs,) = pydot.graph_from_dot_data(to_dot(graph))
    assert len(theirs.get_nodes()) == len(AWKWARD)
    assert [edge.get("dir") for edge in theirs.get_edges()] == [None, "both"]


def test_we_read_pydots_dot():
    theirs = pydot.Dot("a title", rankdir="LR")
    theirs.add_edge(pydot.Edge("blood pressure", "größe", dir="both"))
    theirs.add_edge(pydot.Edge("größe", 'say "hi"', label="x -> y"))
    expected = ADMG([], [("größe", 'say "hi"')], [("blood pressure", "größe")])
    graph = parse_drawing(theirs.to_string()).graph
    assert (graph.directed, graph.bidirected) == (expected.directed, expected.bidirected)


def test_a_line_break_in_a_name_is_refused():
    with pytest.raises(FormatError, match="line break"):
        to_text(ADMG(["a\nb"]))
