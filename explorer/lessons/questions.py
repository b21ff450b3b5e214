"""The kinds of question: what a lesson file says of each, and how the engine marks an answer.

No kind has a field for the answer. `Question.solve` gets it from the model, each time that it is needed.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, normalise_claim
from cdn_core.graphs.names import Name, Phrase, in_words, require_known
from cdn_core.models.model import Model
from cdn_core.models.ordering import stochastic_order
from explorer.lessons import quantities
from explorer.lessons.expressions import (
    Evaluation,
    check_expression,
    compare,
    quantity,
    statement,
    typed_number,
)
from explorer.lessons.prose import check_prose
from explorer.lessons.quantities import Finding, braced

MAX_PROSE = 2000
MAX_STATEMENTS = 20

Prose = Annotated[str, Field(max_length=MAX_PROSE), AfterValidator(check_prose)]
Quantity = Annotated[str, AfterValidator(check_expression)]
Statements = Annotated[
    list[Annotated[str, AfterValidator(partial(check_expression, statement=True))]],
    Field(max_length=MAX_STATEMENTS),
]


class LessonEntry(BaseModel):
    """A table in a lesson file. An unknown key is refused, since it is most likely a misspelt one."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Solution:
    """The right ``answer`` with the engine's evidence. For a task, ``goals`` holds each one's result."""

    answer: Any
    findings: tuple[Finding, ...] = ()
    error: float = 0.0
    goals: tuple[Evaluation, ...] = ()


class Question(LessonEntry):
    """What all kinds have. ``model`` and ``view`` come on screen with the answer."""

    ask: Prose
    explain: Prose = ""
    model: str = ""
    view: dict[str, dict[str, Any]] = Field(default_factory=dict)
    facts: Statements = Field(default_factory=list)

    @property
    def choices(self) -> Mapping[str, str]:
        """The possible answers with their labels as prose, if the student picks one."""
        return {}

    @abstractmethod
    def solve(self, document: Document) -> Solution:
        """Ask the engine."""

    def answer_from(self, text: str, ticked: Iterable[str]) -> Any:
        """A student's answer, from what they chose, typed or ticked. None if it is no possible answer."""
        return text if text in self.choices else None

    def accepts(self, solution: Solution, answer: Any) -> bool:
        """Whether a student's answer is right."""
        return bool(answer == solution.answer)


class AboutClaim(Question):
    """A yes or a no to an independence claim."""

    claim: str
    labels: ClassVar[Mapping[str, str]]

    @property
    def choices(self) -> Mapping[str, str]:
        return self.labels

    def _yes_or_no(self, finding: Finding) -> Solution:
        return Solution("yes" if finding.value else "no", (finding,))


def claim_structure(claim: Claim, model: Model) -> object:
    """A claim about ``model`` without its order and values. A graph gives equal structures one verdict."""
    conditions = {(each.name, each.kind) for each in normalise_claim(claim, model).conditions}
    return {frozenset(claim.a), frozenset(claim.b)}, conditions


class Implied(AboutClaim):
    """Does the graph imply the claim?"""

    kind: Literal["implied"]
    ask: Prose = "Does the graph imply this claim?"
    labels: ClassVar = {"yes": "Implied", "no": "Not implied"}

    def solve(self, document: Document) -> Solution:
        return self._yes_or_no(quantities.implied(self.claim, document))


class Holds(AboutClaim):
    """Does the claim hold with these parameters?"""

    kind: Literal["holds"]
    ask: Prose = "With these parameters, does this claim hold?"
    labels: ClassVar = {"yes": "Independent", "no": "Dependent"}

    def solve(self, document: Document) -> Solution:
        return self._yes_or_no(quantities.holds(self.claim, document))


class Number(Question):
    """What is this probability, density, message or count?"""

    kind: Literal["number"]
    value: Quantity
    tolerance: float = Field(default=0.005, ge=0)

    def solve(self, document: Document) -> Solution:
        result = quantity(self.value, document)
        return Solution(result.value, result.findings, result.error)

    def answer_from(self, text: str, ticked: Iterable[str]) -> Any:
        return typed_number(text)

    def accepts(self, solution: Solution, answer: Any) -> bool:
        typed = Evaluation("", answer, self.tolerance, ())
        return compare(typed, Evaluation(self.value, solution.answer, solution.error, ())) == 0


class Larger(Question):
    """Which of two quantities is the larger?"""

    kind: Literal["larger"]
    ask: Prose = "Which is larger?"
    first: Quantity
    second: Quantity
    labels: list[Prose] | None = Field(default=None, min_length=2, max_length=2)

    @property
    def choices(self) -> Mapping[str, str]:
        first, second = self.labels or (f"${self.first}$", f"${self.second}$")
        return {"first": first, "second": second, "equal": "They are equal"}

    def solve(self, document: Document) -> Solution:
        first, second = quantity(self.first, document), quantity(self.second, document)
        answer = {1: "first", -1: "second", 0: "equal"}[compare(first, second)]
        return Solution(answer, tuple(dict.fromkeys(first.findings + second.findings)))


class Order(Question):
    """How are two variables stochastically ordered?"""

    kind: Literal["order"]
    ask: Prose = "How are the two variables ordered?"
    first: str
    second: str

    @property
    def choices(self) -> Mapping[str, str]:
        return {
            "below": f'$"{self.first}"$ is stochastically smaller',
            "above": f'$"{self.second}"$ is stochastically smaller',
            "equal": "They have the same distribution",
            "crossing": "Neither: their CDFs cross",
        }

    def solve(self, document: Document) -> Solution:
        ordering = stochastic_order(document.model, self.first, self.second)
        return Solution(ordering.relation, (Finding(bool(ordering), ordering.sentence),))


class DistrictQuestion(Question):
    """Which other variables are in this one's district?"""

    kind: Literal["district"]
    variable: str

    def solve(self, document: Document) -> Solution:
        graph = document.model.graph
        require_known([self.variable], graph.index, QueryError)
        own = next(members for members in graph.districts if self.variable in members)
        words = Phrase(
            "The districts are ", in_words([braced(members) for members in graph.districts]), ", and ",
            Name(self.variable), " is in ", braced(own), ".",
        )  # fmt: skip
        return Solution(frozenset(own) - {self.variable}, (Finding(len(own), words),))

    def answer_from(self, text: str, ticked: Iterable[str]) -> Any:
        return frozenset(ticked)


class Task(Question):
    """Edit the model on screen until every goal is true. ``model`` is one solution."""

    kind: Literal["task"]
    goals: Annotated[Statements, Field(min_length=1)]

    def solve(self, document: Document) -> Solution:
        goals = tuple(statement(goal, document) for goal in self.goals)
        return Solution(all(goal.value for goal in goals), goals=goals)


AnyQuestion = Annotated[
    Implied | Holds | Number | Larger | Order | DistrictQuestion | Task, Field(discriminator="kind")
]
