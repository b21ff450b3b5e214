"""The rule that turns the engine's solution into a mark, for a lesson on screen and for homework alike."""

from typing import Any

from cdn_core.errors import CDNError
from explorer.lessons.questions import Question, Solution
from explorer.lessons.student_record import Entered
from explorer.lessons.task import Task


def answer_in(question: Question, entered: Entered) -> Any:
    """What was entered as an answer, or None if the question could not have got it. A task's is True."""
    if isinstance(question, Task):
        return True
    try:
        return question.answer_from(entered.text, entered.ticked)
    except CDNError:
        return None


def is_right(question: Question, solution: Solution, answer: Any, *, helped: bool) -> bool:
    """Whether the answer earns its mark. It does not if the student was ``helped`` by a shown solution."""
    return question.accepts(solution, answer) and not helped
