"""Run a lesson without the page: answer each question, verify each fact, and try each task's solution."""

from collections.abc import Iterable, Iterator

from cdn_core.errors import FormatError
from cdn_core.formats.document import Document
from explorer.lessons.expressions import statement
from explorer.lessons.lesson import Lesson, LessonStep
from explorer.lessons.lesson_file import faults_in
from explorer.lessons.questions import Solution, Task


def faults_of(lesson: Lesson) -> list[str]:
    """The first fault of each step that has one."""
    faults = []
    for number, step in enumerate(lesson.steps, 1):
        try:
            check_step(step, f"step {number}")
        except FormatError as error:
            faults.append(str(error))
    return faults


def check_step(step: LessonStep, place: str) -> Solution | None:
    """Return the engine's solution to the step's question, or raise the step's first fault."""
    question = step.question
    with faults_in(place, "facts"):
        _require_true(step.facts, step.document)
    if question is None:
        return None
    with faults_in(place, "question.facts"):
        _require_true(question.facts, step.answered)
    if isinstance(question, Task):
        with faults_in(place, "question.goals"):
            if question.solve(step.document).answer:
                raise FormatError("the step's model meets them all already.")
        with faults_in(place, "question.model"):
            _require_true(question.goals if question.model else (), step.answered)
    with faults_in(place, "question"):
        return question.solve(step.answered)


def answer_key(lesson: Lesson) -> Iterator[str]:
    """A line for each step, with the engine's answer."""
    for number, step in enumerate(lesson.steps, 1):
        solution, answer = check_step(step, f"step {number}"), "no question"
        if isinstance(step.question, Task):
            answer = "a task, met by its solution" if step.question.model else "a task with no solution given"
        elif step.question and solution:
            answer = step.question.choices.get(solution.answer) or _plain(solution.answer)
        yield f"{number}. {step.title}: {answer}"


def _plain(answer: float | frozenset[str]) -> str:
    return ", ".join(sorted(answer)) or "none" if isinstance(answer, frozenset) else f"{answer:.6g}"


def _require_true(statements: Iterable[str], document: Document) -> None:
    for text in statements:
        result = statement(text, document)
        if not result.value:
            found = (
                f"{each.call} = {each.value:.8g}." if each.call else f"{each.words} {each.reason}".strip()
                for each in result.findings
            )
            raise FormatError(f"{text} is false. {' '.join(found)}")
