"""Marking what was handed in, afresh, against the lecturer's lesson.

Equal work is marked once, and so is each question solved once. Work gets `QUICK_SECONDS` at first. What needs
more waits until all the rest is marked, and then has the same limits as in a student's page.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from cdn_core.errors import CDNError, TooWideError
from cdn_core.formats.document import Document
from cdn_core.formats.limits import check_size
from cdn_core.formats.link import unpacked
from cdn_core.formats.model_file import from_json
from cdn_core.graphs.graph import Graph
from cdn_core.models.measure import work_limit
from cdn_core.progress import checkpoint, reporting
from explorer.lessons.counterexample import Counterexample
from explorer.lessons.expressions import notation
from explorer.lessons.homework_file import MAX_HOMEWORK, HandedStep, printable
from explorer.lessons.lesson import Lesson, LessonStep
from explorer.lessons.marker import answer_in, is_right
from explorer.lessons.quantities import InconclusiveError
from explorer.lessons.questions import Question, Solution
from explorer.lessons.student_record import Entered
from explorer.lessons.task import Task
from explorer.shell.faults import Cancelled, describe
from explorer.shell.work import MAX_QUERY_WORK, MAX_VIEW_SECONDS
from explorer.state.page_limits import check_graph_fits

QUICK_SECONDS = 0.5
RIGHT_ANSWER = "A right answer: "

Status = Literal["right", "wrong", "solution shown", "unanswered", "other version", "not marked"]


@dataclass(frozen=True)
class Mark:
    """The verdict on one step's work.

    ``answer`` is the work in words, and the same for equal answers or equal graphs. ``reason`` is a drawing's
    counterexample, a right answer, or why there is no verdict. More time might give ``slow`` work one.
    """

    status: Status
    answer: str = ""
    reason: str = ""
    slow: bool = False


class _OutOfTime(Cancelled):
    """Not an error of the engine's, which would try another method."""


def open_drawing(link: str) -> Document:
    """The document of a drawing that was handed in."""
    text = unpacked(link, "homework file")
    check_size("The drawing", len(text), MAX_HOMEWORK, "characters")
    return from_json(text, check_graph_fits)


def graph_in_words(graph: Graph) -> str:
    """The same text for graphs that differ only in the order of their parts or the names of their factors."""
    parts = sorted(f"{tail} → {head}" for tail, head in graph.directed)
    if graph.factors:
        parts += sorted(f"({', '.join(sorted(scope))})" for scope in graph.scopes)
    else:
        parts += sorted(" ↔ ".join(sorted(scope)) for scope in graph.scopes if len(scope) > 1)
    joined = {name for ends in (*graph.directed, *graph.scopes) if len(ends) > 1 for name in ends}
    parts += sorted(f"{name} alone" for name in graph.nodes if name not in joined)
    parts += sorted(f"{name} latent" for name in graph.latent)
    parts += sorted(f"{name} selected" for name in graph.selected)
    return "; ".join(parts) or "an empty graph"


def _in_words(question: Question, answer: Any) -> str:
    if question.choices:
        return question.choices[answer].replace('$"', "").replace('"$', "").replace("$", "")
    if isinstance(answer, frozenset):
        return "{" + ", ".join(sorted(answer)) + "}"
    return f"{answer + 0.0:.6g}" if isinstance(answer, float) else str(answer)


def _wrong_drawing(drawn: str, solution: Solution) -> Mark:
    if wrong := solution.counterexample:
        # The verdict alone, since the path behind it differs from graph to graph.
        return Mark("wrong", drawn, str(wrong.verdict.sentence if wrong.verdict is not None else wrong.words))
    goal = next(goal for goal in solution.goals if not goal.value)
    words = " ".join(str(finding.words) for finding in goal.findings if finding.words)
    return Mark("wrong", drawn, words or f"Wanted: {notation(goal.text, quoted=False)}")


def counterexample_to(question: Question, handed: HandedStep, document: Document) -> Counterexample | None:
    """What the student's page showed against this work, on the drawing or else the question's document."""
    answer = _answer(question, handed)
    with work_limit(MAX_QUERY_WORK), suppress(CDNError):  # the mark has that error as its reason
        return None if answer is None else question.counterexample(question.solve(document), answer)
    return None


def _answer(question: Question, handed: HandedStep) -> Any:
    return answer_in(question, Entered(text=handed.answer or "", ticked=list(handed.ticked or ())))


def _within(seconds: float, solve: Callable[[], Solution | Mark]) -> Solution | Mark:
    """The solution, or else the mark of work that has none."""
    end = time.thread_time() + seconds

    def watch(*_: object) -> None:
        if time.thread_time() > end:
            raise _OutOfTime

    try:
        with reporting(watch), work_limit(MAX_QUERY_WORK):
            return solve()
    except _OutOfTime:
        if seconds < MAX_VIEW_SECONDS:
            return Mark("not marked", reason="It is slow to mark, and has not been finished.", slow=True)
        return Mark("not marked", reason=f"It takes more than {seconds:g} seconds to mark.")
    except Exception as error:
        return Mark("not marked", reason=describe(error))


def _mark_drawing(task: Task, handed: HandedStep, seconds: float) -> Mark:
    drawn = ""

    def solve() -> Solution | Mark:
        nonlocal drawn
        try:
            document = open_drawing(handed.drawing or "")
        except CDNError as error:
            return Mark("not marked", reason=f"The drawing cannot be opened. {error}")
        drawn = graph_in_words(document.model.graph)
        if handed.solution_shown:
            return Mark("solution shown")
        try:
            return task.solve(document)
        except (TooWideError, InconclusiveError):
            raise
        except CDNError as error:  # such as a goal's variable that the student has deleted
            return Mark("wrong", reason=str(error))

    result = _within(seconds, solve)
    if isinstance(result, Mark):
        return replace(result, answer=drawn)
    if is_right(task, result, _answer(task, handed), helped=handed.solution_shown):
        return Mark("right", drawn)
    return _wrong_drawing(drawn, result)


def _mark_answer(question: Question, handed: HandedStep, solved: Solution | Mark) -> Mark:
    answer = _answer(question, handed)
    if answer is None:
        return Mark("wrong", printable(handed.answer or ""), "The page would not have taken this answer.")
    words = printable(_in_words(question, answer))
    if isinstance(solved, Mark):
        return replace(solved, answer=words)
    if is_right(question, solved, answer, helped=False):
        return Mark("right", words)
    return Mark("wrong", words, RIGHT_ANSWER + printable(_in_words(question, solved.answer)))


def mark_work(
    lesson: Lesson, work: Iterable[HandedStep], seconds: float | None = None
) -> Iterator[tuple[HandedStep, Mark]]:
    """Mark work on this lesson's questions, with so many ``seconds`` of processor time for each piece.

    By default it has as many as in a student's page.
    """
    seconds = seconds or MAX_VIEW_SECONDS
    steps: dict[str, LessonStep] = {step.key: step for step in lesson.steps}
    solved: dict[str, Solution | Mark] = {}
    for handed in work:
        checkpoint()
        step = steps[handed.key]
        question = step.question
        assert question is not None
        if isinstance(question, Task):
            if handed.drawing is None:
                yield handed, Mark("solution shown" if handed.solution_shown else "unanswered")
            else:
                yield handed, _mark_drawing(question, handed, seconds)
        elif handed.answer is None and handed.ticked is None:
            yield handed, Mark("unanswered")
        else:
            if step.key not in solved:
                solved[step.key] = _within(seconds, partial(question.solve, step.answered))
            yield handed, _mark_answer(question, handed, solved[step.key])
