"""The product formula under the drawing. Clicking a factor in it selects that factor."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations

import htpy as h
from htpy import Node

from cdn_core.graphs.districts import factorisation
from cdn_core.graphs.pictures.diagram import edge_id
from explorer.edits.parts import factors_of
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.workspace import Workspace
from explorer.views.pictures import copula_scopes

MOST_ARGUMENTS = 6
MOST_TERMS = 60


def formula(workspace: Workspace) -> Live:
    """F as a product of factors or copulas; with arrows, the density as a product over districts."""

    def inputs() -> object:
        document = workspace.document
        return document.model.graph, copula_scopes(document), document.claim.roles, workspace.selection

    def render(form: Form) -> Node:
        graph = workspace.document.model.graph
        if not graph.nodes:
            return h.div(".strip.muted")["The formula of the joint distribution appears here."]
        writer = _Writer(workspace, form)
        if workspace.document.kind == "cdn":
            letter, terms = "F", writer.factors()
        elif graph.directed:
            letter, terms = "p", writer.districts()
        else:
            letter, terms = "F", writer.copulas()
        shown = graph.nodes if len(graph.nodes) <= MOST_ARGUMENTS else graph.nodes[:1]
        arguments = [writer.names(shown), shown != graph.nodes and [", …, ", writer.names(graph.nodes[-1:])]]
        rest = len(terms) > MOST_TERMS and f" … ({len(terms) - MOST_TERMS} more)"
        product = typeset.joined(terms[:MOST_TERMS], " ")
        return h.div(".strip", data_formula=True, tabindex="0")[
            typeset.math(typeset.call(h.i[letter], arguments), " = ", product, rest)
        ]

    return Live(workspace, inputs, render, css=("strip",))


class _Writer:
    """The terms of the product, with variables in the colours of their parts in the claim."""

    def __init__(self, workspace: Workspace, form: Form) -> None:
        self._workspace, self._form = workspace, form
        self._graph = workspace.document.model.graph
        self._roles = workspace.document.claim.roles
        self._selected = set(workspace.selection)

    def names(self, names: Sequence[str]) -> Node:
        return typeset.joined(typeset.name(name, self._roles.get(name)) for name in names)

    def factors(self) -> list[Node]:
        scopes = factors_of(self._graph)
        covered = {name for scope in scopes.values() for name in scope}
        terms = [self._term([f], typeset.name(f), self.names(scope)) for f, scope in scopes.items()]
        lone = (name for name in self._graph.nodes if name not in covered)
        return terms + [self._term([name], "Φ", self.names([name])) for name in lone]

    def districts(self) -> list[Node]:
        return [
            self._term(d.members, h.i["p"], self.names(d.members), self.names(d.parents))
            for d in factorisation(self._graph)
        ]

    def copulas(self) -> list[Node]:
        scopes = copula_scopes(self._workspace.document) or {}
        degree = Counter(name for scope in scopes.values() for name in scope)

        def u(name: str) -> Node:
            power = f"1/{degree[name]}" if degree[name] > 1 else None
            return typeset.symbol("u", self.names([name]), power)

        def edges(scope: Sequence[str]) -> list[str]:
            return [edge_id("bidirected", *pair) for pair in combinations(scope, 2)]

        terms = [self._term(edges(s), typeset.name(c), typeset.joined(map(u, s))) for c, s in scopes.items()]
        return terms + [u(name) for name in self._graph.nodes if not degree[name]]

    def _term(self, parts: Sequence[str], function: Node, arguments: Node, given: Node = None) -> Node:
        return self._form.button(
            f"term:{parts[0]}",
            typeset.call(function, arguments, given),
            partial(self._workspace.select, parts),
            class_="term",
            aria_pressed=str(self._selected.issuperset(parts)).lower(),
        )
