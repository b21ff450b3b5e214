"""LessonView lessons and practising, without a browser."""

import pytest

from cdn_core.graphs.claims import parse_claim
from cdn_core.graphs.practice import question
from cdn_core.graphs.separation import judge
from explorer.lessons.lesson_file import bundled, texts
from explorer.lessons.task import Task
from explorer.state.edits.claim_edits import with_claim
from explorer.state.edits.graph_edits import delete
from explorer.state.opening import examples
from explorer.views.diagrams import own_picture
from tests.explorer.student import OWN, Student


@pytest.mark.parametrize("key", texts())
def test_every_lesson_can_be_completed(key):
    student, steps = Student(lesson=key), bundled(key).steps
    for number, step in enumerate(steps, 1):
        student.use(f"step:{number}")
        assert student.workspace.document == step.document and "data-marked" not in student.html
        if isinstance(step.question, Task):
            student.use("check")
            assert "Not yet." in student.html
            student.edit(lambda _, step=step: step.answered)
            assert "Not yet." not in student.html
        student.answer(step)
        assert 'data-marked="true"' in student.html and student.workspace.notice is None
        assert student.workspace.document == step.answered
    assert f"{len(steps)} of {len(steps)} right" in student.html
    later = Student(student.stored, lesson=key)
    for number in range(len(steps), 0, -1):
        for each in student, later:
            each.use(f"step:{number}")
        assert later.html == student.html and later.workspace.document == student.workspace.document
    student.use("close")
    assert student.workspace.document is OWN and student.html == "" and student.workspace.address == {}


def test_a_question_is_about_the_steps_model_and_keeps_its_first_mark():
    student = Student(lesson="separation")
    workspace = student.workspace
    assert workspace.posed == {"X1": "a", "X3": "b", "X2": "value"}
    student.edit(delete, ["φ2"])
    assert "Answering replaces your edited one" in student.html
    student.use("answer:yes")
    student.use("answer:no")
    assert 'data-marked="false"' in student.html and "φ2" in own_picture(workspace.document).marks.lit
    student.do(workspace.undo)
    assert "φ2" not in workspace.document.model.factors
    student.use("reset")
    student.use("answer:no")
    assert student.marks == ["wrong", "", ""]
    assert student.link() == {"lesson": "separation", "step": "1"}


def test_a_verdict_on_another_claim_is_named_as_such():
    student = Student(lesson="separation")
    for text, other in [("X1 _||_ X3", True), ("X3 _||_ X1 | X2 = 2", False), ("", False)]:
        student.edit(with_claim, parse_claim(text, student.workspace.document.model))
        assert ("verdict is on another claim" in student.html) == other


def test_a_question_outlasts_the_deletion_of_the_variable_whose_level_it_names():
    text = """title = "Levels"
        [[step]]
        title = "A level"
        text = "Observe the middle."
        model = "min-independence"
        claim = "X1 _||_ X3"
        question = { kind = "implied", claim = "X1 _||_ X3 | X2 = 1" }"""
    student = Student()
    student.do(student.runner.open_file, "mine.toml", text.encode())
    student.edit(delete, ["X2"])
    assert student.workspace.notice is None and "verdict is on another claim" in student.html


def test_a_number_that_cannot_be_read_is_not_marked():
    student = Student(lesson="products")
    student.use("number", "about a half")
    student.use("check")
    assert "Type a number" in student.html and "data-marked" not in student.html
    student.use("number", "0.15")
    student.use("check")
    assert 'data-marked="false"' in student.html and "0.1427" in student.html


def test_a_shown_solution_earns_no_mark():
    student = Student(lesson="separation", step="3")
    student.use("solution")
    assert "with the solution shown" in student.html and student.marks == ["", "", "wrong"]


def test_loading_a_model_closes_the_lesson_and_keeping_one_can_be_undone():
    student = Student(lesson="products")
    student.do(student.workspace.load, examples()["chain"])
    assert student.html == "" and student.workspace.address == {}
    student = Student(lesson="products")
    student.use("keep")
    assert student.workspace.own.present.document == bundled("products").steps[0].document
    student.do(student.workspace.undo)
    assert student.workspace.document.model == OWN.model


@pytest.mark.parametrize("address", [{"lesson": "../x"}, {"lesson-text": "AAAA"}, {"practice": "9"}])
def test_a_bad_link_says_so_and_changes_nothing(address):
    student = Student(**address)
    assert "explorer failed" not in student.workspace.notice.text
    assert student.workspace.document is OWN and student.html == ""


@pytest.mark.parametrize(
    ("step", "reached"), [("99", "3"), ("-1", "1"), ("x", "1"), ("9" * 5000, "1")], ids=len
)
def test_odd_steps_in_a_link_are_forgiven(step, reached):
    address = Student(lesson="products", step=step, marks="zzz").workspace.address
    assert address == {"lesson": "products", "step": reached}


def test_a_lecturers_lesson_has_a_link_and_warns_of_false_facts():
    lecturer, text = Student(), texts()["products"].replace("== 3/4", "== 2/3").replace("of CDFs", "<b>x</b>")
    lecturer.do(lecturer.runner.open_file, "mine.toml", text.encode())
    assert lecturer.workspace.notice.text.startswith("In step 2, question.facts")
    lecturer.use("next")
    student = Student(**lecturer.link())
    assert student.html == lecturer.html and "Products &lt;b&gt;x" in student.html


@pytest.mark.parametrize("level", [1, 2, 3, 4, 5])
def test_practice_hides_each_verdict_until_it_is_answered(level):
    student = Student(practice=str(level), seed="5")
    workspace = student.workspace
    for number in range(1, 19):
        asked = question(level, number, 5)
        marks = own_picture(workspace.document).marks
        assert not (marks.lit or marks.blocked) and workspace.posed == asked.claim.roles
        student.use("answer:yes")
        assert f'data-marked="{str(bool(asked.verdict)).lower()}"' in student.html
        assert bool(judge(workspace.document.model, workspace.document.claim)) == bool(asked.verdict)
        assert bool(own_picture(workspace.document).marks.lit) != bool(asked.verdict)
        if number < 18:
            student.use("next")
    assert "9 of 18 right" in student.html
    reloaded = student.reloaded()
    reloaded.use("answer:no")
    assert "9 of 18 right" in reloaded.html
    assert student.link() == {"practice": str(level), "seed": "5", "question": "18"}
    student.use("level", str(level % 3 + 1))
    assert workspace.address == {"practice": str(level % 3 + 1), "seed": "5", "question": "1"}


def test_practice_in_adjustment_opens_the_effect_tab_only_with_the_answer():
    student = Student(practice="6", seed="5")
    for number in range(1, 7):
        asked = question(6, number, 5)
        assert student.document.effect == asked.effect and student.workspace.tab != "effect"
        student.use("answer:yes")
        assert student.marked("marked") == [str(bool(asked.verdict)).lower()]
        assert student.workspace.tab == "effect" and not student.document.claim.names
        student.use("next")
    assert "3 of 6 right" in student.reloaded().html
    assert "gives this answer away" in student.do(student.workspace.show, tab="effect").text


def test_practice_saves_a_worksheet_with_solutions():
    student = Student(practice="2", seed="5")
    student.use("sheet-size", "6")
    student.use("worksheet")
    saved = student.workspace.commands[-1]
    assert saved["name"] == "practice-level-2-set-5.tex"
    assert saved["text"].count(r"\begin{tikzpicture}") == 12 and saved["text"].count("Not implied.") == 3
