"""The generative story under the twin: two lines of formulas, under the names that the twin draws.

A line holds the clauses that fit, and those about the selection come first.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import htpy as h
from htpy import Node

from cdn_core.factors.table import Table
from cdn_core.formats.document import Document
from cdn_core.graphs.districts import District, factorisation, starred
from cdn_core.graphs.graph import Graph
from cdn_core.graphs.twins.hidden import Cause, conditional_factors
from cdn_core.models.cdn import CDN
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.state.settings import Showing
from explorer.state.workspace import Workspace
from explorer.tabs.density.settings import DensitySettings
from explorer.views.pictures import twin_view
from explorer.views.terms import Terms, term_inputs

MOST_CLAUSES = 8
FEW_DRAWS = 4
SMALL = 3
"""A CDN of so few variables is told in its own order, whatever is selected."""


def story(workspace: Workspace) -> Live:
    """The story, and the switch that shows samples from it over the density."""

    def inputs() -> object:
        document = workspace.document
        kinds = document.model.levels, _tables(document)
        return term_inputs(workspace), kinds, Showing.of(document).twin, DensitySettings.of(document).samples

    def show_samples(shown: bool) -> None:
        workspace.edit(DensitySettings.changed, samples=shown, **({"view": "joint"} if shown else {}))
        if shown:
            workspace.show(tab="density")

    def render(form: Form) -> Node:
        document = workspace.document
        if not document.model.variables:
            return h.div(".strip.muted")["How to draw samples from the model appears here."]
        lines = _Teller(document, workspace.selection).lines()
        switch = form.checkbox("story-samples", "Samples", DensitySettings.of(document).samples, show_samples)
        return h.div(".strip.story")[
            h.div(data_story=True, title="Select a variable to put its part of the story first")[lines],
            h.div(title="Show samples from this story over the density")[switch],
        ]

    return Live(workspace, inputs, render, css=("strip",))


def _tables(document: Document) -> set[str]:
    factors = document.model.factors if isinstance(document.model, CDN) else {}
    return {name for name, factor in factors.items() if isinstance(factor, Table)}


def _line(lead: str, clauses: Iterable[Node]) -> Node:
    shown = list(islice(clauses, MOST_CLAUSES + 1))
    spans = [h.span(".clause")[clause] for clause in shown[:MOST_CLAUSES]]
    return h.div(".told")[h.span(".lead")[lead], typeset.math(spans, len(shown) > MOST_CLAUSES and "…")]


class _Teller(Terms):
    def __init__(self, document: Document, selection: Sequence[str]) -> None:
        super().__init__(document)
        self._view, self._mixed = twin_view(document), document.kind != "cdn"
        self._levels, self._tables = document.model.levels, _tables(document)
        in_order = not self._mixed and len(self.graph.nodes) <= SMALL
        self._order = list(dict.fromkeys([*(() if in_order else self.focus(selection)), *self.graph.nodes]))

    def lines(self) -> Node:
        if self._view == "districts":
            return self._by_district(self.graph, [])
        if self._view == "starred":
            barren, copies = starred(self.graph)
            return self._by_district(barren, [[self.name(c), " = ", self.name(v)] for v, c in copies.items()])
        if self._view == "cdn":
            return [_line("Draw", [self._ranks(self._order)]), _line("Set", self._inverses(self.graph))]
        if self._view == "projection":
            latent = [name for name in self.graph.nodes if name in self.graph.latent]
            return [_line("Draw", [self.some_names(self.graph.nodes)]), _line("Forget", [self.names(latent)])]
        lead = "Behind the arcs" if self._view == "bidirected" else "Draw"
        return [_line(lead, self._draws()), _line("Set", self._variables())]

    def _draws(self) -> Iterable[Node]:
        """Each latent from its factor or copula; a variable that has none draws its own noise."""
        lone = [name for name in self._order if not self.causes_of[name]]
        noises = (
            [self.rank(name), " ~ uniform"] if self._mixed else [self._noise(name), " ~ Φ"] for name in lone
        )
        latents = ([typeset.name(c.name), " ~ ", typeset.name(c.factor)] for c in self._causes(self._order))
        return chain(noises, latents) if self._order[0] in lone else chain(latents, noises)

    def _causes(self, names: Sequence[str]) -> list[Cause]:
        """Those on the variables: in their own order if they are few enough all to be seen."""
        causes = self.causes_among(names)
        return sorted(causes, key=self.causes.index) if len(causes) <= FEW_DRAWS else causes

    def _variables(self) -> Iterable[Node]:
        factors = conditional_factors(self.graph, self.causes) if self._view == "factor" else {}
        for name in self._order:
            label = name in factors and [typeset.name(factors[name]), ": "]
            if not self._mixed:
                yield [label, self.name(name), " = ", self._maximum(name)]
                continue
            rank = bool(self.causes_of[name]) and [self.shared_rank(name), " = ", self._maximum(name), ", "]
            yield [label, rank, self.quantile(name, self.graph.parents(name))]

    def _maximum(self, name: str) -> Node:
        """The largest of the variable's components of its latents. Levels are cut from continuous ones."""

        def level(component: Node, tabled: bool = False) -> Node:
            cut = name in self._levels and not self._mixed and not tabled
            return typeset.call("level", component) if cut else component

        parts = [
            level([typeset.name(cause.name), "[", self.name(name), "]"], cause.factor in self._tables)
            for cause in self.causes_of[name]
        ]
        if len(parts) > 1:
            return typeset.call("max", typeset.joined(parts))
        return parts[0] if parts else level(self._noise(name))

    def _noise(self, name: str) -> Node:
        return self.of("ε", name)

    def _ranks(self, names: Sequence[str]) -> Node:
        """The joint CDF of these variables' ranks."""
        terms = [self.copula(cause) for cause in self._causes(names)[:MOST_CLAUSES]]
        terms += [self.rank(name) for name in names if not self.causes_of[name]][:MOST_CLAUSES]
        return [h.i["u"], " ~ ", typeset.joined(terms, " "), len(terms) >= MOST_CLAUSES and " …"]

    def _inverses(self, graph: Graph, names: Sequence[str] = ()) -> Iterable[Node]:
        return (self.quantile(name, graph.parents(name)) for name in names or self._order)

    def _by_district(self, graph: Graph, copies: list[Node]) -> Node:
        """The term of each district, numbered as in the twin, and how the first of them is drawn."""
        place = {name: index for index, name in enumerate(self._order)}
        own = {district.members[0]: district for district in factorisation(graph)}
        numbered = [(number, own[members[0]]) for number, members in enumerate(self.graph.districts, 1)]
        first = min(numbered, key=lambda pair: min(place[name] for name in pair[1].members))
        if copies:  # the starred graph marks only the districts that have arcs
            numbered = [pair for pair in numbered if len(pair[1].members) > 1]
            first = first if first in numbered else numbered[0]
        if len(numbered) > SMALL:
            numbered.sort(key=lambda pair: pair != first)
        terms = (self._term(*pair) for pair in numbered)
        top = (
            _line("Copy", [*copies[:SMALL], *islice(terms, SMALL)]) if copies else _line("Product of", terms)
        )
        members = sorted(first[1].members, key=place.__getitem__)
        return [top, _line(f"In D{first[0]}", self._within(graph, members))]

    def _term(self, number: int, district: District) -> Node:
        members, parents = self.some_names(district.members), self.some_names(district.parents)
        return [h.span(".tag")[f"D{number}"], typeset.call(h.i["p"], members, parents)]

    def _within(self, graph: Graph, members: Sequence[str]) -> Iterable[Node]:
        if self._mixed:
            joined = len(members) > 1
            yield self._ranks(members) if joined else [self.rank(members[0]), " ~ uniform"]
            yield from self._inverses(graph, members)
            return
        factors = [
            typeset.call(typeset.name(cause.factor), self.some_names(cause.scope))
            for cause in self._causes(members)
        ]
        product = typeset.joined(factors[:MOST_CLAUSES], " ") or typeset.call("Φ", self.name(members[0]))
        whole = sorted(members, key=self.graph.index.__getitem__)
        yield [
            typeset.call(h.i["F"], self.some_names(whole)),
            " = ",
            product,
            len(factors) > MOST_CLAUSES and " …",
        ]
