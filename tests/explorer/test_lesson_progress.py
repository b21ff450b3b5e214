"""A student's answers and edits are kept, and each mark stands only on the work behind it."""

import pytest

from cdn_core.formats.link import to_link
from cdn_core.graphs.practice import question
from explorer.lessons.lesson_file import bundled, texts
from explorer.state.edits.graph_edits import delete, move
from tests.explorer.student import Student

STEPS = bundled("separation").steps
JUNK = [7, -1, True, "", "x", "A" * 600, [], ["x"], {}, {"done": "yes"}, {"done": True}, {"1": "perhaps"},
        {"text": "9^9^9", "done": True}, {"text": ["no"], "done": True}, {"link": 1}]  # fmt: skip


def worked():
    """Step 1 wrong, step 2 edited and not answered, and the task of step 3 met."""
    student = Student(lesson="separation")
    student.use("answer:yes")
    student.use("next")
    student.edit(delete, ["X5"])
    student.use("next")
    student.edit(delete, ["φ2"])
    student.use("check")
    assert student.marks == ["wrong", "", "right"]
    return student


def pages(student):
    found = []
    for number in (1, 2, 3):
        student.use(f"step:{number}")
        found.append((student.html, student.workspace.document))
    return found


def closed_and_picked(student):
    student.use("close")
    student.pick("lesson:separation")
    return student


def after_the_next_lesson(student):
    student.use("next")
    assert student.workspace.address == {"lesson": "at-most", "step": "1"}
    student.pick("lesson:separation")
    return student


def on_a_later_visit(student):
    later = Student(student.stored)
    later.pick("lesson:separation")
    return later


@pytest.mark.parametrize(
    "back", [closed_and_picked, after_the_next_lesson, Student.reloaded, on_a_later_visit]
)
def test_the_work_comes_back_as_it_was_left(back):
    student = worked()
    before = pages(student)
    student = back(student)
    assert student.workspace.address == {"lesson": "separation", "step": "3"}
    assert pages(student) == before and "X5" not in before[1][1].model.variables
    assert student.progress == {"lesson:separation": "2 of 3 done"}


def test_what_is_typed_or_ticked_is_kept_before_it_is_checked():
    student = Student(lesson="products")
    student.use("number", "0.428 /")
    assert 'value="0.428 /"' in student.reloaded().html and student.progress == {"lesson:products": "begun"}
    student.pick("lesson:districts")
    student.use("member:X1", True)
    assert student.reloaded().html == student.html and "checked" in student.html


def test_answering_leaves_the_edits_if_it_has_nothing_to_show():
    student = Student(lesson="products")
    student.edit(delete, ["φ2"])
    student.answer(bundled("products").steps[0])
    later = student.reloaded()
    assert later.marks[0] == "right" and list(later.workspace.document.model.factors) == ["φ1"]


def test_a_tasks_mark_follows_the_model():
    student = worked()
    workspace = student.workspace
    student.edit(move, {"X1": (-40, 0)})
    assert student.marks[2] == "right"
    student.edit(delete, ["φ1"])
    assert student.marks[2] == student.reloaded().marks[2] == ""
    assert student.progress == {"lesson:separation": "1 of 3 done"}
    student.do(workspace.undo)
    assert student.marks[2] == student.reloaded().marks[2] == "right"
    student.use("reset")
    assert student.marks[2] == student.reloaded().marks[2] == "" and workspace.document == STEPS[2].document
    student.use("back")
    student.use("next")
    student.do(workspace.undo)
    assert "φ2" not in student.reloaded().workspace.document.model.factors


def test_no_mark_is_taken_on_trust():
    assert Student(lesson="separation", step="3", marks="rrr").marks == ["", "", ""]
    assert (
        "right" not in Student(practice="1", seed="5", right="3", asked="3").html.partition("data-score")[2]
    )
    stored, task = worked().stored, f"lesson:separation:{STEPS[2].key}:model"
    for model in (None, to_link(STEPS[2].document), to_link(STEPS[0].document), "damaged"):
        student = Student(stored | {task: model}, lesson="separation")
        assert student.marks == ["wrong", "", ""] and student.progress == {"lesson:separation": "1 of 3 done"}
    assert "were damaged" in student.workspace.notice.text


def test_starting_afresh_asks_and_forgets_one_lesson():
    student = worked()
    student.pick("lesson:products")
    assert "afresh" not in student.html
    student.answer(bundled("products").steps[0])
    student.pick("lesson:separation")
    student.use("afresh")
    assert student.marks == ["wrong", "", "right"]
    student.do(student.workspace.dialog.on_confirm)
    assert student.workspace.address["step"] == "1" and student.progress == {"lesson:products": "1 of 3 done"}
    assert pages(student.reloaded()) == pages(student)
    unused = {name: value for name, value in student.stored.items() if not name.endswith(":first")}
    assert pages(Student(unused, lesson="separation")) == pages(Student(lesson="separation"))


def test_a_lecturers_lesson_is_kept_and_a_new_version_keeps_its_unchanged_steps():
    text = texts()["separation"].replace("Separation in reverse", "Week 3")
    student = Student()
    student.do(student.runner.open_file, "mine.toml", text.encode())
    for number in (1, 2, 3):
        student.use(f"step:{number}")
        student.answer(STEPS[number - 1])
    later = Student(student.stored)
    assert later.progress == {"own-lesson:Week 3": "3 of 3 done"}
    later.pick("own-lesson:Week 3")
    assert later.html == student.html
    text = text.replace("A cycle offers", "A loop offers").replace("X5 | X2, X4", "X5 | X2, X3, X4")
    text = text.replace("[[step]]", '[[step]]\ntitle = "Welcome"\ntext = ""\nmodel = "five"\n[[step]]', 1)
    later.do(later.runner.open_file, "mine.toml", text.encode())
    assert later.marks == ["", "right", "", "right"] and later.progress == {
        "own-lesson:Week 3": "2 of 3 done"
    }


def test_two_steps_that_are_alike_have_their_own_answers():
    step = '[[step]]\ntitle = "t"\ntext = ""\nmodel = "chain"\nquestion = { kind = "implied", claim = "X1 _||_ X3" }\n'  # noqa: E501
    student = Student()
    student.do(student.runner.open_file, "mine.toml", ('title = "Twice"\n' + 2 * step).encode())
    student.use("answer:yes")
    assert student.reloaded().marks == ["right", ""]


def test_two_tabs_keep_and_show_each_others_work():
    tabs = [Student(lesson="separation"), Student(lesson="separation", step="3")]

    def act(tab, action, *arguments):
        before, other = tabs[tab].stored, tabs[1 - tab]
        action(*arguments)
        after = tabs[tab].stored
        with other.workspace.handling():
            for name in before.keys() - after.keys():
                del other.workspace.stored[name]
            other.workspace.stored.update({k: v for k, v in after.items() if before.get(k) != v})
            told = other.stored
        assert other.stored == told  # it writes nothing back

    act(0, tabs[0].use, "answer:no")
    act(1, tabs[1].answer, STEPS[2])
    assert tabs[0].marks == tabs[1].marks == ["right", "", "right"]
    act(0, tabs[0].use, "step:3")
    act(0, tabs[0].do, tabs[0].workspace.edit, delete, ["φ1"])
    assert tabs[1].workspace.document == tabs[0].workspace.document and tabs[1].marks == ["right", "", ""]


def test_practice_keeps_its_score_for_each_set_and_level():
    student = Student(practice="2", seed="5")
    for number in (1, 2, 3):
        student.use("answer:yes")
        if number < 3:
            student.use("next")
    score = f"{sum(bool(question(2, number, 5).verdict) for number in (1, 2, 3))} of 3 right"
    later = Student(student.stored)
    later.pick("practice")
    assert score in later.html and later.html == student.html
    assert later.workspace.document == student.workspace.document
    later.use("level", "1")
    assert score not in later.html
    later.use("level", "2")
    assert score in later.html and later.workspace.address["question"] == "4"
    later = Student(later.stored, practice="1", seed="6")
    assert later.progress == {"practice:5:2": "3 done"}
    later.pick("practice:5:2")
    assert score in later.html
    later.use("afresh")
    later.do(later.workspace.dialog.on_confirm)
    assert later.progress == {} and later.workspace.address["question"] == "1"


@pytest.mark.parametrize("junk", JUNK, ids=lambda junk: repr(junk)[:30])
def test_damaged_entries_break_nothing(junk):
    names = ["practice", "practice:5:1", "practice:x:9", "lesson-file:x", "lesson:file:x:0:model"]
    for key in ("separation", "products"):
        names += [f"lesson:{key}:step"]
        names += [
            f"lesson:{key}:{step.key}:{part}" for step in bundled(key).steps for part in ("answer", "model")
        ]
    student = Student(dict.fromkeys(names, junk))
    for key in ("separation", "products"):
        student.pick(f"lesson:{key}")
        assert student.marks == ["", "", ""] and student.workspace.notice.level == "warning"
        assert "done" not in student.progress.get(f"lesson:{key}", "")
        student.use("step:1")
        student.answer(bundled(key).steps[0])
        assert student.marks[0] == "right"
    student.pick("practice")
    student.use("answer:no")
    assert " of 1 right" in student.html and student.workspace.notice is None
