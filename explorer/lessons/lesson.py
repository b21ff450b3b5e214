"""A lesson, once its file has been read: steps, each with the documents that it puts on screen."""

from dataclasses import dataclass

from cdn_core.formats.document import Document
from explorer.lessons.questions import Question


@dataclass(frozen=True)
class Step:
    """One screen of a lesson.

    Attributes
    ----------
    key
        The name under which a student's work on it is kept.
    document, selection
        What the step sets up. It never asks or pins the claim that the question is about.
    facts
        Statements that back the text, and that `explorer.lessons.checking` verifies.
    answered
        The document that the question is about, as it is shown with the answer; for a task, a solution.
    """

    key: str
    title: str
    text: str
    try_this: str
    document: Document
    selection: tuple[str, ...]
    facts: tuple[str, ...]
    question: Question | None
    answered: Document


@dataclass(frozen=True)
class Lesson:
    """``source`` says where to read on."""

    title: str
    summary: str
    source: str
    steps: tuple[Step, ...]
