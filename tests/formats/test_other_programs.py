"""Graphs as R, Graphviz, GML and Tetrad write them. The DOT cases are what ``dot -Tjson`` draws."""

import pytest

import cdn_core as cdn
from cdn_core.formats.graph_text import TextError

GML = 'graph[directed 1 node[id "Z" label "Z"] node[id 1 label "X 1"] edge[source "Z" target 1]]'


def outline(graph):
    joined = {name for edge in (*graph.directed, *graph.bidirected) for name in edge}
    edges = [*map(">".join, graph.directed), *("=".join(sorted(pair)) for pair in graph.bidirected)]
    return {*edges, *(set(graph.nodes) - joined), *(f"({name})" for name in graph.latent)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ x + z\nx ~ z", "x>y, z>y, z>x"),
        ("y~x, x ~~ w; v ~ ~w # a remark", "x>y, w=x, v=w"),
        ("a + b ~ `IL-6` +\n c\nd ~ 1\na ~~ a", "IL-6>a, IL-6>b, c>a, c>b, d"),
        ("g <- ggdag::dagify(y ~ x + u, x ~ u, latent = 'u') |> tidy_dagitty()", "x>y, u>y, u>x, (u)"),
        ("> dagify(y ~ x,\n+   x ~~ z)", "x>y, x=z"),
        ('dag("{x m} -> y")', "x>y, m>y"),
        ("grViz(\"digraph { a [label = 'Blood\\npressure']; a -> b }\")", "Blood pressure>b"),
        (
            "grViz(\"digraph { a [label='@@1'] b [label='@@2-2'] a->b }\n[1]: 'Age'\n[2]: c('P', 'Q')\n\")",
            "Age>Q",
        ),
        (GML, "Z>X 1"),
        ('Creator "igraph"\ngraph\n[\n directed 1\n node [ id 0 observed "no" ]\n]', "0, (0)"),
        ('graph [bb="0,0,1,1"] a -> b', "a>b"),
        (
            "Graph Nodes:\nlung cancer;Age (y);(a b)\n\nGraph Edges:\n1. lung cancer <-- Age (y) dd nl",
            "Age (y)>lung cancer, a b, (a b)",
        ),
        ("1. heart rate --> blood pressure [heart rate --> blood pressure]:0.9", "heart rate>blood pressure"),
        ("A\nB\nC U\n\nA B C\nB C", "A>B, A>C, B>C, (C)"),
        ("A\nB\n\n0 1\n0 0", "A>B"),
        (r'digraph G { a [label="\N of \G"]; "b\nc" -> a; d [label="x\\n y\l"] }', r"b c>a of G, x\n y"),
        ('digraph { a [label="&alpha;"]; b [label=<A<br/>B<sub>1</sub>>]; a -> b }', "α>A B1"),
        ('digraph { a [label=U] b [label=U] c [label=""] a -> c; b -> c }', "U (a)>c, U (b)>c"),
        ("digraph { a [label=b] b [label=a] a -> b }", "b>a"),
        ('digraph { a [shape=record, label="{<p> x|y}"]; a:p -> b }', "x y>b"),
        ("strict digraph { a -> b; a -> b [dir=both]; c -> d [style=invis]; c -> d }", "a=b, c, d"),
        ("digraph { a -> b; a -> b [dir=both] }", "a>b, a=b"),
        ("digraph { subgraph s {a} subgraph s {b} x -> subgraph s {} }", "x>a, x>b"),
        ("digraph { subgraph s {edge [dir=back]} subgraph s {a -> b} c -> d }", "b>a, c>d"),
        ("digraph { a; node [style=invis]; b; u; a -> b [style=invis]; u -> a }", "u>a, (u)"),
        ("digraph { {a b} [label=X]; a -> b [DIR=both] }", "a>b"),
        ('digraph { x [exposure, label="Dose"]; x <-> y }', "x=y"),
    ],
)
def test_reads_what_the_program_means(text, expected):
    assert outline(cdn.parse_drawing(text).graph) == set(expected.split(", "))


@pytest.mark.parametrize(
    "coords",
    [
        "list(x = c(x = 0, y = 2), y = c(x = -1, y = 3))",
        "tibble(name = c('x', 'y'), x = c(0, 2), y = c(-1, 3))",
    ],
)
def test_dagify_gives_marks_labels_and_upward_coordinates(coords):
    drawing = cdn.parse_drawing(
        f"at <- {coords}\n"
        'dagify(y ~ x, exposure = "x", outcome = c("y"), labels = c("x" = "Tar\\n level"), coords = at)'
    )
    assert (drawing.exposure, drawing.outcome, drawing.notes) == (("x",), ("y",), ())
    assert drawing.positions == {"x": (0, 1), "y": (2, -3)}
    assert drawing.annotations.nodes == {"x": {"label": "Tar level"}}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("y ~ x\nz ~ a * b", 2, "is not read in a formula"),
        ("f =~ a + b", 1, "is not read in a formula"),
        ("y ~ lung cancer", 1, "'cancer' is not read"),
        ("y ~ x\nz ~ x'", 2, "is not read in a formula"),
        ("y ~ x +", 1, "ends too soon"),
        ("dagify(y ~ x,\n x ~ z", 1, "never closed"),
        ("dagify(y ~ x,\n exposure = 'q')", 2, "not in the graph"),
        ("grViz(\"digraph {\n a [label='@@1'] }\n[1]: paste(n)\")", 2, "no R is run"),
        ('grViz("model.dot")', 1, "no graph was found"),
        ('DiagrammeR("graph LR; A-->B")', 1, "no graph was found"),
        ('model2network("[A][B|A]", debug)', 1, "no graph was found"),
        ("library(ggdag)\nplot(g)", 1, "no graph was found"),
        (GML.replace("target 1", "target 2"), 1, "undefined target"),
        ("graph [\n node [ id 0 ]\n node 3 ]", 1, "one id"),
        ("graph [ " + "a [ " * 40, 1, "nested"),
        ("Graph Nodes:\nA B\n\nGraph Edges:\n1. A --> B", 2, "parted by"),
        ("Graph Nodes:\nA;B\n\nGraph Edges:\n1. A --> B maybe", 5, "not among the nodes"),
        ("digraph { subgraph s; a -> b }", 1, "needs braces"),
    ],
)
def test_refuses_what_it_cannot_be_sure_of(text, line, cause):
    with pytest.raises(TextError, match=cause) as caught:
        cdn.parse_drawing(text)
    assert caught.value.line == line


def test_a_call_that_would_change_the_graph_is_noted():
    (note,) = cdn.parse_drawing('g <- dagitty("dag{x->y}")\ng <- setVariableStatus(g, "latent", "x")').notes
    assert note.startswith("Line 2: setVariableStatus() was not run")


def test_formulas_in_a_named_string():
    script = "model <- '\n y ~ x # direct\n x ~~ z\n'\nfit <- sem(model, data = d)"
    assert cdn.parse_graph(script) == cdn.parse_graph("z <-> x -> y")
