"""Graphs with the remains of where they were copied from."""

import pytest

from cdn_core import FormatError, parse_graph
from cdn_core.formats.graph_text import parse_drawing


@pytest.mark.parametrize(
    "text",
    [
        '> g <- dagitty("dag {\n+ X_1 -> X_2\n+ X_2 <-> X_3\n+ }")',
        "- X_1 -> X_2\n- X_2 <-> X_3",
        "1) X_1 -> X_2\n2) X_2 <-> X_3",
        r"$X_1 \to X_{2} \leftrightarrow X_3$",
        r"\[ X_1 \longrightarrow X_2, \quad X_2\leftrightarrow X_3 \]",
    ],
)
def test_prompts_bullets_and_latex_are_left_out(text):
    assert parse_graph(text) == parse_graph("dag { X_1 -> X_2 <-> X_3 }")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Smoking -> Lung cancer", "'cancer'"),
        ("A -> B.\nB -> C", "'B.'"),
        ("dag { e\u0301 -> b; \u00e9 -> c }", "accent"),
    ],
)
def test_a_likely_misreading_is_noted(text, word):
    assert word in parse_drawing(text).notes[0]


@pytest.mark.parametrize(("text", "word"), [("graph TD\n A --> B", "Mermaid"), (b"A -> B", "bytes")])
def test_what_is_not_read_is_named(text, word):
    with pytest.raises(FormatError, match=word):
        parse_graph(text)
