"""The product formula under the drawing. Clicking a term in it selects that part."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import htpy as h
from htpy import Node

from cdn_core.graphs.districts import factorisation
from cdn_core.graphs.twins.hidden import Cause
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.workspace import Workspace
from explorer.views.terms import Terms, arcs_of, term_inputs

MOST_TERMS = 60


def formula(workspace: Workspace) -> Live:
    """F as a product of factors or copulas; with arrows, the density as a product over districts."""

    def render(form: Form) -> Node:
        if not workspace.document.model.variables:
            return h.div(".strip.muted")["The formula of the joint distribution appears here."]
        lines = [h.div(tabindex="0")[typeset.math(line)] for line in _Writer(workspace, form).lines()]
        return h.div(".strip.product", data_formula=True)[lines]

    return Live(workspace, partial(term_inputs, workspace), render, css=("strip",))


class _Writer(Terms):
    def __init__(self, workspace: Workspace, form: Form) -> None:
        super().__init__(workspace.document)
        self._workspace, self._form = workspace, form
        self._selection = workspace.selection

    def lines(self) -> list[Node]:
        """The product and, where it has copulas, a line that explains them."""
        graph = self.graph
        lone = [name for name in graph.nodes if not self.causes_of[name]]
        if self._workspace.document.kind == "cdn":
            terms = [partial(self._factor, cause) for cause in self.causes]
            return [self._equation("F", terms + [partial(self._normal, name) for name in lone])]
        if not graph.directed:
            terms = [partial(self._copula, cause) for cause in self.causes]
            product = self._equation("F", terms + [partial(self.rank, name) for name in lone])
            return [[product, " ", _rank_definition(given=False)]]
        districts = factorisation(graph)
        product = self._equation("p", [partial(self._district, d.members, d.parents) for d in districts])
        if not self.causes:
            return [product]
        focus = set(self.focus(self._selection))
        joined = [district.members for district in districts if len(district.members) > 1]
        members = next((names for names in joined if not focus.isdisjoint(names)), next(iter(joined), ()))
        return [product, self._copula_product(members)] if members else [product]

    def _equation(self, letter: str, terms: Sequence[Callable[[], Node]]) -> Node:
        return [typeset.call(h.i[letter], self.some_names(self.graph.nodes)), " = ", _product(terms)]

    def _copula_product(self, members: Sequence[str]) -> Node:
        inside = set(members)
        copulas = [partial(self._copula, cause) for cause in self.causes if cause.scope[0] in inside]
        return [
            h.span(".lead")["District"],
            ["{", self.some_names(members), "}: "],
            [h.i["u"], " ~ ", _product(copulas), " ", _rank_definition(given=True)],
        ]

    def _factor(self, cause: Cause) -> Node:
        term = typeset.call(typeset.name(cause.factor), self.names(cause.scope))
        return self._button(cause.factor, [cause.factor], term)

    def _normal(self, name: str) -> Node:
        return self._button(name, [name], typeset.call("Φ", self.name(name)))

    def _copula(self, cause: Cause) -> Node:
        return self._button(cause.factor, arcs_of(cause.scope) or cause.scope, self.copula(cause))

    def _district(self, members: Sequence[str], parents: Sequence[str]) -> Node:
        return self._button(
            members[0], members, typeset.call(h.i["p"], self.names(members), self.names(parents))
        )

    def _button(self, key: str, parts: Sequence[str], term: Node) -> Node:
        pressed = str(set(parts).issubset(self._selection)).lower()
        select = partial(self._workspace.select, parts)
        return self._form.button(f"term:{key}", term, select, class_="term", aria_pressed=pressed)


def _product(terms: Sequence[Callable[[], Node]]) -> Node:
    rest = len(terms) > MOST_TERMS and f" … ({len(terms) - MOST_TERMS} more)"
    return [typeset.joined((term() for term in islice(terms, MOST_TERMS)), " "), rest]


def _rank_definition(given: bool) -> Node:
    v = [h.i["v"]]
    cdf = typeset.call(typeset.symbol("F", v), v, given and "parents")
    return h.span(".whole")[h.span(".lead")["where"], typeset.symbol("u", v), " = ", cdf]
