"""The kinds of question: what a lesson file says of each, and how the engine marks an answer.

No kind has a field for the answer. `Question.solve` gets it from the model, each time that it is needed.
Tasks are in `explorer.lessons.task`.
"""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.adjustment import CausalQuery, EffectKind, causal_query
from cdn_core.graphs.ancestral import measured
from cdn_core.graphs.claims import Claim, normalise_claim
from cdn_core.graphs.dependence import markov_blanket
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.names import Name, Phrase, in_words, require_known
from cdn_core.models.model import Model
from cdn_core.models.ordering import stochastic_order
from explorer.lessons import quantities
from explorer.lessons.counterexample import (
    Counterexample,
    against_adjustment,
    against_blanket,
)
from explorer.lessons.expressions import (
    Evaluation,
    check_expression,
    compare,
    notation,
    quantity,
    typed_number,
)
from explorer.lessons.quantities import Finding, braced
from explorer.shell.prose import check_prose

MAX_PROSE = 2000
MAX_STATEMENTS = 20
NO_SET = "no set will do"

Prose = Annotated[str, Field(max_length=MAX_PROSE), AfterValidator(check_prose)]
NameList = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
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
    """The right ``answer`` with the engine's evidence, and the ``graph`` if answers are judged on it.

    A task's says whether the model is an answer, with each of its ``goals`` and the one ``counterexample``.
    The goals wait until the graph keeps the task's rules and has the wanted independences.
    """

    answer: Any
    findings: tuple[Finding, ...] = ()
    error: float = 0.0
    goals: tuple[Evaluation, ...] = ()
    counterexample: Counterexample | None = None
    graph: Graph | None = None


class MarksEntry(LessonEntry):
    """The marks of an effect, in place of the model's own."""

    exposure: NameList = Field(default_factory=list)
    outcome: NameList = Field(default_factory=list)
    adjusted: NameList = Field(default_factory=list)


class Question(LessonEntry):
    """What all kinds have. ``model``, ``view``, ``marks`` and ``compare`` come on screen with the answer."""

    ask: Prose
    explain: Prose = ""
    model: str = ""
    view: dict[str, dict[str, Any]] = Field(default_factory=dict)
    marks: MarksEntry | None = None
    compare: str = ""
    facts: Statements = Field(default_factory=list)

    @property
    def wording(self) -> str:
        """What the student is asked, as prose."""
        return self.ask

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

    def counterexample(self, solution: Solution, answer: Any) -> Counterexample | None:
        """What shows a student's answer to be wrong, if it is and this kind of question has such a thing."""
        return solution.counterexample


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
        first, second = self.labels or (f"${notation(self.first)}$", f"${notation(self.second)}$")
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


class Ticking(Question):
    """The student ticks a set of variables."""

    @abstractmethod
    def candidates(self, graph: Graph) -> list[str]:
        """The variables that can be ticked."""

    def answer_from(self, text: str, ticked: Iterable[str]) -> Any:
        return frozenset(ticked)


class DistrictQuestion(Ticking):
    """Which other variables are in this one's district?"""

    kind: Literal["district"]
    variable: str

    def candidates(self, graph: Graph) -> list[str]:
        return [name for name in graph.nodes if name != self.variable]

    def solve(self, document: Document) -> Solution:
        graph = document.model.graph
        require_known([self.variable], graph.index, QueryError)
        own = next(members for members in graph.districts if self.variable in members)
        words = Phrase(
            "The districts are ", in_words([braced(members) for members in graph.districts]), ", and ",
            Name(self.variable), " is in ", braced(own), ".",
        )  # fmt: skip
        return Solution(frozenset(own) - {self.variable}, (Finding(len(own), words),))


class Blanket(Ticking):
    """Which variables make up this one's Markov blanket?"""

    kind: Literal["blanket"]
    ask: Prose = ""
    variable: str

    @property
    def wording(self) -> str:
        return self.ask or f"Tick the Markov blanket of {_in_prose([self.variable])}."

    def candidates(self, graph: Graph) -> list[str]:
        return [name for name in measured(graph) if name != self.variable]

    def solve(self, document: Document) -> Solution:
        graph = document.model.graph
        blanket = markov_blanket(graph, self.variable)
        listed = braced(blanket) if blanket else "empty"
        words = Phrase("The Markov blanket of ", Name(self.variable), " is ", listed, ".")
        return Solution(frozenset(blanket), (Finding(len(blanket), words),), graph=graph)

    def counterexample(self, solution: Solution, answer: Any) -> Counterexample | None:
        assert solution.graph is not None
        return against_blanket(solution.graph, self.variable, answer)


class Adjustment(Ticking):
    """Which variables can be adjusted for? Any valid set is right, or `NO_SET` if there is none."""

    kind: Literal["adjustment"]
    ask: Prose = ""
    exposure: NameList
    outcome: NameList
    effect: EffectKind = "total"
    minimal: bool = False

    @property
    def wording(self) -> str:
        which = "a valid adjustment set" + ", with no variable to spare," * self.minimal
        effect = f"the {self.effect} effect of {_in_prose(self.exposure)} on {_in_prose(self.outcome)}"
        return self.ask or f"Tick {which} for {effect}. It may be empty."

    def candidates(self, graph: Graph) -> list[str]:
        return [name for name in measured(graph) if name not in (*self.exposure, *self.outcome)]

    def query(self, graph: Graph | None) -> CausalQuery:
        """The effect that is asked about."""
        assert graph is not None
        return causal_query(graph, self.exposure, self.outcome, self.effect)

    def solve(self, document: Document) -> Solution:
        query = self.query(document.model.graph)
        found = next(query.minimal_sets(), None)
        if found is None:
            words = Phrase("No set of observed variables is valid for ", query.text, ".")
        else:
            words = Phrase("One minimal set is ", braced(found) if found else "the empty set", ".")
        answer = NO_SET if found is None else frozenset(found)
        return Solution(answer, (Finding(found is not None, words),), graph=query.graph)

    def answer_from(self, text: str, ticked: Iterable[str]) -> Any:
        return NO_SET if text == NO_SET else frozenset(ticked)

    def accepts(self, solution: Solution, answer: Any) -> bool:
        if not isinstance(answer, frozenset):
            return bool(answer == solution.answer)
        possible = answer.issubset(self.candidates(self.query(solution.graph).graph))
        return possible and self.counterexample(solution, answer) is None

    def counterexample(self, solution: Solution, answer: Any) -> Counterexample | None:
        query = self.query(solution.graph)
        if not isinstance(answer, frozenset):
            return None
        return against_adjustment(query, answer.intersection(self.candidates(query.graph)), self.minimal)


def _in_prose(names: Iterable[str]) -> str:
    def written(name: str) -> str:
        return re.sub(r"[$*`\\]|\[(?=\[)", r"\\\g<0>", name) if {*name} & {*'$"'} else f'$"{name}"$'

    return in_words(list(map(written, names)), whole=True)
