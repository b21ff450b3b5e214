"""A task: a question that is answered by editing the model, and is marked on the model on screen."""

from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    PrivateAttr,
    model_validator,
)

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.ancestral import independence_basis, measured
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.graphs.graphoid import MAX_VARIABLES, Closure, check_claims
from cdn_core.graphs.kinds import KindKey, graph_kind
from explorer.lessons.counterexample import (
    Counterexample,
    against_claims,
    against_graph,
)
from explorer.lessons.expressions import (
    MAX_EXPRESSION,
    models_in,
    statement,
)
from explorer.lessons.quantities import Models, named_model
from explorer.lessons.questions import Question, Solution, Statements
from explorer.lessons.task_rules import CHANGES, Change, TaskRules

MAX_CLAIMS = 100


class Task(Question):
    """Edit the model on screen until it has the wanted independences and meets every goal.

    ``model`` is one solution. A lesson's tasks have been through `set_on`, which their rules come from.
    """

    kind: Literal["task"]
    goals: Statements = Field(default_factory=list)
    equivalent_to: str = ""
    implies_exactly: list[Annotated[str, Field(max_length=MAX_EXPRESSION)]] | None = Field(
        default=None, max_length=MAX_CLAIMS
    )
    within: KindKey | None = None
    allow: list[Change] | None = None
    _models: Models = PrivateAttr(default_factory=dict)
    _rules: TaskRules | None = None
    _claims: tuple[Claim, ...] = ()

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.goals or self.target_key):
            raise ValueError("a task needs goals, equivalent_to or implies_exactly")
        if self.equivalent_to and self.implies_exactly is not None:
            raise ValueError("a task takes equivalent_to or implies_exactly, not both")
        if self.within and "kind" in (self.allow or ()):
            raise ValueError('within fixes the kind, so allow cannot have "kind"')
        return self

    @property
    def target_key(self) -> str:
        """The key that says which independences are wanted, if the task is about a whole graph."""
        return (
            "equivalent_to" if self.equivalent_to else "implies_exactly" * (self.implies_exactly is not None)
        )

    @property
    def allowed(self) -> frozenset[Change]:
        """What a student may change. A task with nothing but goals accepts any model that meets them."""
        only_goals = self.allow is None and not (self.within or self.target_key)
        return frozenset(CHANGES if only_goals else self.allow or ())

    @property
    def other_models(self) -> list[str]:
        """The names of the models that an answer is compared with."""
        return [
            *filter(None, [self.equivalent_to]),
            *(name for goal in self.goals for name in models_in(goal)),
        ]

    @property
    def claims(self) -> tuple[Claim, ...]:
        """Those of ``implies_exactly``."""
        return self._claims

    def set_on(self, start: Document, models: Models) -> Self:
        """This task as a step sets it, beginning at ``start``."""
        task, graph = self.model_copy(), start.model.graph
        task._models = {name: named_model(name, models) for name in self.other_models}
        observed = None
        if self.equivalent_to:
            observed = measured(models[self.equivalent_to].model.graph)
        elif self.implies_exactly is not None:
            observed = measured(graph)
            task._claims = tuple(parse_claim(text, graph) for text in self.implies_exactly)
            for name in (name for claim in task._claims for name in claim.names if name not in observed):
                raise QueryError(f"{name} is latent or selected, so no claim of the list can name it.")
            check_claims(observed, task._claims)
        task._rules = TaskRules(graph, graph_kind(self.within or start.kind), self.allowed, observed)
        return task

    def require_possible(self) -> None:
        """Refuse a task whose independences no graph within its rules has, where that can be told."""
        rules = self._rules
        if rules and rules.observed is not None and len(rules.observed) <= MAX_VARIABLES:
            target = self._models.get(self.equivalent_to)
            claims = independence_basis(target.model) if target else self._claims
            rules.require_possible(Closure(rules.observed, claims))

    def solve(self, document: Document) -> Solution:
        graph = document.model.graph
        wrong = self._rules.breach(graph) if self._rules else None
        if wrong is None and self.equivalent_to:
            wrong = against_graph(graph, named_model(self.equivalent_to, self._models).model.graph)
        elif wrong is None and self._rules and self.implies_exactly is not None:
            wrong = against_claims(graph, _closure(self._rules.observed, self._claims))
        if wrong:
            return Solution(False, counterexample=wrong)
        goals = tuple(statement(goal, document, self._models) for goal in self.goals)
        unmet = next((goal for goal in goals if not goal.value), None)
        if unmet and unmet.findings and (finding := unmet.findings[0]).verdict is not None:
            wrong = Counterexample(graph, finding.words, finding.verdict)
        return Solution(unmet is None, goals=goals, counterexample=wrong)


_closure = lru_cache(maxsize=16)(Closure)
