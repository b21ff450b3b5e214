"""The view "Edges": what is known before a graph is learned, and how sure its edges are afterwards."""

from dataclasses import dataclass, replace
from functools import partial

import htpy as h
import pandas as pd
from htpy import Node

from cdn_core.drawing.diagram import edge_id
from cdn_core.fitting.bootstrap import bootstrap_edges
from cdn_core.fitting.learn import WEAK
from cdn_core.fitting.structure.knowledge import Knowledge
from cdn_core.graphs.graph import ADMG
from cdn_core.types import Progress
from explorer.shell.form import Form
from explorer.shell.typeset import counted
from explorer.tabs.data.data_study import DataStudy
from explorer.tabs.data.fit_view import SEED
from explorer.tabs.data.search_choices import SearchChoices, variables_by_column
from explorer.tabs.data.view_parts import check_page, grid, setting
from explorer.views.diagrams import LastLayout, own_picture

SURE = 0.9
_LISTED = 0.1  # a pair that is not drawn is listed if it is joined this often
_PARENTS = {0: "no arrows", **{most: f"≤ {counted(most, 'parent')}" for most in (1, 2, 3, 5, 10)}}
_SIGNS = {"->": "→", "<->": "↔"}
_TIERS = {0: "any", **{tier: str(tier) for tier in range(1, 10)}}
_GUIDE = (
    "The search for a graph to read is repeated on tables whose rows are drawn from yours with replacement. "
    "Each figure is the share of those tables that gave the edge; “open” is an arrow whose direction the "
    "independences leave open.",
    "A share tells how stable an edge is. It is not the probability that the edge is true.",
)


@dataclass(frozen=True, eq=False)
class Confidence:
    """The result of `bootstrap_edges`."""

    shares: pd.DataFrame
    resamples: int

    def joined(self) -> dict[frozenset[str], float]:
        """The share of each pair that was ever joined."""
        return {frozenset((a, b)): share for a, b, share in self.shares[["a", "b", "joined"]].to_numpy()}


def start_bootstrap(study: DataStudy) -> None:
    """Bootstrap the search, with the knowledge and the limit as they stand."""
    assert study.table
    frame, columns, resamples = study.table.frame, study.columns, study.settings.resamples
    options = {**study.choices.arguments(columns), "most_parents": study.settings.most_parents}

    def compute(progress: Progress) -> Confidence:
        shares = bootstrap_edges(frame, resamples, SEED, columns=columns, progress=progress, **options)
        return Confidence(shares, resamples)

    error = f"From {resamples} resamples: standard errors up to {0.5 / resamples**0.5:.0%}."
    study.start("edges", compute, error)


def mark_edges(study: DataStudy) -> None:
    """On a learned graph, fade the weak edges, and add any shares and a "?" where a direction is open."""
    workspace, graph, learned = study.workspace, study.model.graph, study.learned_with
    notes, weak, words = dict[str, str](), set[str](), []
    if learned is not None and isinstance(graph, ADMG) and not study.unmatched:
        if (finding := study.findings.get("edges")) and not study.outdated("edges"):
            joined = finding.value.joined()
            for kind, pairs in graph.edges.items():
                notes |= {edge_id(kind, *pair): f"{joined.get(frozenset(pair), 0):.0%}" for pair in pairs}
            words.append("% of resamples with the edge")
        known = SearchChoices(**learned["choices"]).arguments(study.drawn_columns)
        if unoriented := Knowledge(**known).unoriented(graph):
            for key in (edge_id("directed", *arrow) for arrow in unoriented):
                notes[key] = f"{notes.get(key, '')} ?".strip()
            words.append("? the independences leave this direction open")
        names = variables_by_column(study.drawn_columns)
        faint = {frozenset(map(names.get, pair)) for pair in learned.get("weak", ())}
        for kind, pairs in graph.edges.items():
            weak |= {edge_id(kind, *pair) for pair in pairs if frozenset(pair) in faint}
        if weak:
            words.append(f"faint: partial correlation under {WEAK}")
    if notes or weak:
        marks = own_picture(workspace.document, LastLayout())[1]
        workspace.tab_marks["data"] = replace(
            marks, notes={**marks.notes, **notes}, weak=frozenset(weak), caption=" · ".join(words)
        )
    else:
        workspace.tab_marks.pop("data", None)


class EdgesView:
    """Holds the two ends and the sign of the edge that is being chosen."""

    def __init__(self, study: DataStudy) -> None:
        self._study = study
        self.ends: dict[str, str] = {}

    def render(self, form: Form) -> Node:
        """The knowledge beside the bootstrap."""
        study, counts = self._study, {n: f"{n} resamples" for n in (25, 100, 400)}
        bootstrap = check_page(
            study,
            form,
            action=("Bootstrap the edges", start_bootstrap),
            options=setting(study, form, "resamples", "Number of resamples", counts),
            obstacle="",
            result=partial(_shares, study),
            guide=_GUIDE,
        )
        return h.div(".edges-view")[self._knowledge(form), bootstrap]

    def _choose(self, choices: SearchChoices) -> None:
        Knowledge(**choices.arguments(self._study.columns))  # refuses a contradiction
        self._study.choices = choices

    def _knowledge(self, form: Form) -> Node:
        study, choices = self._study, self._study.choices
        names = variables_by_column(study.columns)
        if len(names) < 2:
            return h.p(".muted")["An edge needs two columns in use."]
        tail, head = (
            self.ends[end] if self.ends.get(end) in names else usual
            for end, usual in zip(("tail", "head"), names, strict=False)
        )

        sign = self.ends.get("sign", "->")
        chosen = [tail, head] if sign == "->" else [tail, sign, head]

        def end(key: str, label: str, value: str, options: dict[str, str] = names) -> Node:
            change = partial(self.ends.__setitem__, key)
            return form.select(key, None, options, value, change, aria_label=label)

        def add(kind: str, label: str) -> Node:
            return form.button(kind, label, partial(self._choose, choices.with_edge(kind, chosen, True)))

        def listed(kind: str, place: int, edge: list[str]) -> Node:
            words = f"{names[edge[0]]} {'→' if len(edge) == 2 else '↔'} {names[edge[-1]]} is {kind}"
            remove = partial(setattr, study, "choices", choices.with_edge(kind, edge, False))
            button = form.button(
                f"{kind}:{place}", "×", remove, class_="quiet", aria_label=f"Remove: {words}"
            )
            return h.div(".row", data_known=kind)[h.span[words], button]

        def tier(place: int, column: str) -> Node:
            def change(new: int) -> None:
                self._choose(choices.with_tier(column, new))

            return form.select(f"tier:{place}", names[column], _TIERS, choices.tiers.get(column, 0), change)

        return h.div(".stack.knowledge", data_row="knowledge")[
            h.div(".row")[
                h.h3(".grow")["Known beforehand"],
                setting(study, form, "most_parents", "The most arrows into a learned variable", _PARENTS),
            ],
            h.div(".row.ends")[
                end("tail", "Start of an edge", tail),
                end("sign", "Kind of that edge", sign, _SIGNS),
                end("head", "End of that edge", head),
                add("required", "Require"),
                add("forbidden", "Forbid"),
            ],
            [
                listed(kind, place, edge)
                for kind in ("required", "forbidden")
                for place, edge in enumerate(getattr(choices, kind))
                if names.keys() >= {edge[0], edge[-1]}
            ],
            h.p(".muted.small")["For no edge, forbid both ways. No path leads back to a lower tier:"],
            h.div(".tiers")[[tier(place, column) for place, column in enumerate(names)]],
        ]


def _shares(study: DataStudy, found: Confidence) -> tuple[Node, Node]:
    graph = study.model.graph
    drawn = set(map(frozenset, [*graph.directed, *graph.bidirected]))
    rows = [
        h.tr[h.th(scope="row")[f"{a}, {b}"], [h.td(".number")[f"{share:.0%}"] for share in (joined, *forms)]]
        for a, b, joined, _, *forms in found.shares.to_numpy()
        if joined >= _LISTED or frozenset((a, b)) in drawn
    ]
    sure = int((found.shares.joined >= SURE).sum())
    verdict = f"{counted(sure, 'pair')} joined in {SURE:.0%} of resamples or more."
    return verdict, grid(("Pair", "Joined", "→", "←", "↔", "Open"), rows, range(1, 6))
