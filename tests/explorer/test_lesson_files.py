"""Reading lesson files: their notation, their expressions and their faults."""

from pathlib import Path

import htpy as h
import pytest

from cdn_core.errors import CDNError, FormatError, QueryError
from cdn_core.formats.model_file import to_json
from explorer.lessons.__main__ import main
from explorer.lessons.expressions import check_expression, quantity, statement, typed_number
from explorer.lessons.lesson import MAX_LESSON
from explorer.lessons.lesson_file import faults_of, parse_lesson
from explorer.shell.prose import formula, paragraphs
from explorer.state.autosave import fragment_of
from explorer.state.held_graph import comparing, held_in
from explorer.state.opening import examples

LESSON = """title = "Colliders"
[models]
fork = "dag { A -> B <-> C }"
[[step]]
title = "First"
text = "Look."
model = "fork"
[[step]]
title = "Second"
text = "Look again."
"""
IMPLIED = '[step.question]\nkind = "implied"\nclaim = "A _||_ C | B"\n'
NUMBER = '[step.question]\nkind = "number"\nask = "?"\nvalue = "{}"\n'
TASK = '[step.question]\nkind = "task"\nask = "Do."\ngoals = ["{}"]\n'


def html(node):
    return str(h.fragment[node])


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ('clam = "A"', "In step 2, clam is not a known key. Did you mean claim?"),
        ('try = "It costs $5"', r"In step 2, try: a \$ is never closed"),
        ('try = "From $5 to $10"', r"In step 2, try: a \$ is never closed"),
        ('model = "frok"', "In step 2, model: there is no model 'frok'.*fork"),
        ('claim = "A _||_ Z"', "In step 2, claim: .*Z"),
        ('pinned = ["A _||_"]', "In step 2, pinned"),
        ('select = "A <-> C"', "In step 2, select"),
        ('view.densty.view = "joint"', "In step 2, view: 'densty' is not a section"),
        ('view.density.x = "A"', "In step 2, view: 'x' is not a field of density"),
        ('view.density.scale = "big"', "In step 2, view: density.scale"),
        ('view.density.x_variable = "Z"', "In step 2, view: .*Z"),
        ('view.showing.tab = "plots"', "In step 2, view: 'plots' is not a tab"),
        ('view.showing.twin = "starred"', "In step 2, view: 'starred' is not an equivalent view"),
        ("view.density.x_variable = 2020-01-01", "In step 2, view"),
        ('facts = ["P(A <= 0)"]', "In step 2, facts, entry 1: .* is not true or false"),
        ('[step.question]\nkind = "essay"', "In step 2, question.kind must be one of .*implied"),
        ('[step.question]\nask = "?"', "In step 2, question.kind is missing"),
        ('[step.question]\nkind = "implied"', "In step 2, question.claim is missing"),
        (IMPLIED + "answer = true", "In step 2, question.answer is not a known key"),
        (NUMBER.format("P(A <= 0) +* 2"), "In step 2, question.value: cannot read"),
        (NUMBER.format("count(sheep)"), "In step 2, question.value: count takes one of"),
        (NUMBER.format("1+" * 300 + "1"), "at most 500 characters"),
        ('try = "\\alpha"', "not valid TOML.*line 11.*single quotes"),
        ("facts = " + "[" * 5000 + "]" * 5000, "nested"),
        ('[[step]]\ntitle = "t"\ntext = "t"\n' * 40, "at most 40"),
        ("#" * MAX_LESSON, "too large"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_names_its_step_and_field(addition, message):
    with pytest.raises(FormatError, match=message):
        parse_lesson(LESSON + addition)


def test_a_fault_in_a_model_names_it():
    with pytest.raises(FormatError, match=r"In the lesson, models\.fork: .*cycle"):
        parse_lesson(LESSON.replace("<-> C", "-> A"))


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ('facts = ["P(A <= 0) == 0.4"]', "In step 2, facts: P(A <= 0) == 0.4 is false. P(A <= 0) = 0.5."),
        (NUMBER.format("P(Z <= 0)"), "In step 2, question: "),
        (NUMBER.format("mu(C1 -> B)"), "point_variables needs a value for A, B and C"),
        (TASK.format("implied(A _||_ C)"), "meets them all already"),
        (TASK.format("edges(A -> B, C <-> B)"), "meets them all already"),
        ('facts = ["edges(A -> B, B -> C)"]', "is false. The graph lacks B → C."),
        ('facts = ["edges(A - B)"]', "'A - B' is no edge"),
        (TASK.format("implied(A _||_ B)") + 'model = "fork"', "In step 2, question.model: "),
    ],
)
def test_checking_finds_what_reading_cannot(addition, message):
    (fault,) = faults_of(parse_lesson(LESSON + addition))
    assert message in fault


def test_the_questions_own_claim_is_withheld():
    shown = 'claim = "C _||_ A | B = 1"\npinned = ["A _||_ C | B", "A _||_ C"]\n'
    step = parse_lesson(LESSON + shown + IMPLIED).steps[1]
    assert not step.document.claim.names
    assert [claim.conditions for claim in step.document.pinned] == [()]
    assert step.answered.claim.given == ("B",)


def test_the_command_prints_answers_or_faults(tmp_path, capsys):
    path = tmp_path / "lesson.toml"
    path.write_bytes((LESSON + IMPLIED).replace("\n", "\r\n").encode("utf-8-sig"))
    assert main([str(path)]) == 0
    assert capsys.readouterr().out == "Colliders\n  1. First: no question\n  2. Second: Not implied\n"
    assert main([str(tmp_path / "none.toml")]) == 1


def test_prose_is_never_markup():
    text = html(paragraphs('<b>x</b> $<img src="x">$ `<i>` **<u>** \\$5 a * b\n\n$x_{<s>}$'))
    assert not any(tag in text for tag in ("<b>", "<img", "<u>", "<s>"))
    assert "&lt;b&gt;x&lt;/b&gt;" in text and "$5 a * b" in text and text.count("<p>") == 2


@pytest.mark.parametrize(
    "text",
    [
        "2*3 = 6 and 4*5",
        "a*b + c*d",
        "2**3 or 4**5",
        "2 ** 3 ** 4",
        "(a)*(b)*(c)",
        "X* and Y*",
        "*.csv, *.txt",
    ],
)
def test_stars_that_are_no_emphasis_stay(text):
    assert html(paragraphs(text)) == f"<p>{text}</p>"


def test_stars_round_words_are_emphasis():
    assert html(paragraphs("*in*dependent (**≤**), 2*3 is *not so*.")) == (
        "<p><em>in</em>dependent (<strong>≤</strong>), 2*3 is <em>not so</em>.</p>"
    )
    assert all("<sup>∗</sup>" in html(formula(text)) for text in ("X^*", "X^{*}"))


def test_formulas_have_indices_and_signs():
    text = html(formula("u^{1/d} <= X12 - inf"))
    assert "<sup>1/" in text and "<sub>12</sub>" in text and "≤" in text and "∞" in text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" .25", 0.25),
        ("1/4", 0.25),
        ("−2^2", -4),
        ("2^3^2", 512),
        ("e^0 - 1e-1", 0.9),
        ("8/2/2", 2),
        ("0,5", 0.5),
        ("25%", 0.25),
    ],
)
def test_typed_numbers(text, value):
    assert typed_number(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["", "half", "1,000", "P(X1 <= 0)", "1/0", "9^9^9", "(-1)^0.5", "1e999"])
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(QueryError):
        typed_number(text)


def test_expressions_are_the_librarys_numbers():
    document = examples()["chain"]
    model = document.model
    expected = model.cdf({"X1": 0.2}, {"X2": 1}, above={"X3": -0.5})
    assert quantity('2 * P(X1 ≤ 0.2 | "X2" = 1, X3 > -0.5)', document).value == pytest.approx(2 * expected)
    assert quantity("p(X1 = 0, X2 = 1)", document).value == pytest.approx(model.pdf({"X1": 0, "X2": 1}))
    assert statement("not implied(X1 _||_ X3 | X2)", document).value
    assert not statement("P(X1 <= 0) != 1/2", document).value
    for wrong in ("P(X1)", "P(X1 <= 0 | X1 = 1)", "P(X1 <= low)", "P(X1 < 0)", "open(X1)", "P()"):
        with pytest.raises(CDNError):
            quantity(check_expression(wrong), document)


def test_the_manuals_example_is_a_sound_lesson():
    manual = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")
    assert faults_of(parse_lesson(manual.split("```toml")[1].split("```")[0])) == []


def test_a_model_can_be_a_share_link_or_a_model_file():
    chain = examples()["chain"]
    for text in (f"https://example.org/#{fragment_of(chain)}", to_json(chain)):
        lesson = parse_lesson(LESSON.replace('"dag { A -> B <-> C }"', f"'''\n{text}'''"))
        assert lesson.steps[0].document.model == chain.model


def test_a_step_can_compare_with_a_second_graph():
    step = '\nview.showing.twin = "compare"\nview.held.text = "A -> B"\n'
    lesson = 'title = "T"\nsummary = "S"\n[[step]]\ntitle = "T"\ntext = "T"\nmodel = "chain"' + step
    document = parse_lesson(lesson).steps[0].document
    assert comparing(document) and held_in(document).graph.directed == (("A", "B"),)
    with pytest.raises(FormatError, match=r"step 1, view.*cycle"):
        parse_lesson(lesson.replace("A -> B", "A -> B -> A"))
