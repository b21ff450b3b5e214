"""Learning a mixed CDN, graph and all, from a table.

`structure.graph_search` finds a sparse ancestral graph from correlations, with no marginal fitted. For
prediction, `structure.predictive_search` and `structure.bidirected_search` then add whatever the marginals
and copulas can use. Either graph is fitted as `fit` would. The search sees at most `MAX_SEARCH_ROWS` rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from cdn_core.display import Block
from cdn_core.errors import DataError, ModelError
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from cdn_core.fitting.columns import Column, Levels, as_frame
from cdn_core.fitting.data.column_notes import wild_notes
from cdn_core.fitting.data.dataset import Dataset, encode, require_variation
from cdn_core.fitting.data.missing_values import usable_rows
from cdn_core.fitting.fitted import FittedMixedCDN, with_report
from cdn_core.fitting.marginals.continuous_fit import MAX_EXPERTS
from cdn_core.fitting.marginals.selection import MAX_PARENTS, MAX_SEARCH_ROWS, Selector
from cdn_core.fitting.matching import columns_for, default_columns
from cdn_core.fitting.options import FitOptions, require_count
from cdn_core.fitting.parameters.mixed_fit import fit_mixed
from cdn_core.fitting.structure.bidirected_search import BidirectedSearch
from cdn_core.fitting.structure.graph_search import FoundGraph, search_graph
from cdn_core.fitting.structure.knowledge import Arrow, Knowledge, KnownEdge
from cdn_core.fitting.structure.predictive_search import components_of, predictive_dag
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import in_words
from cdn_core.progress import reporting, stage
from cdn_core.types import Progress, Seed

MAX_LEARNED_VARIABLES = 150
MAX_WIDTH = 3
WEAK = 0.2
"""An edge of less strength than this is called weak."""

Aim = Literal["read", "predict"]
_LEADS = {
    "read": "The graph is a sparse one, for reading, from a search over orders of the variables. ",
    "predict": "The graph was chosen for prediction, so it may have more edges than the independences need. ",
}


class LearnedMixedCDN(FittedMixedCDN):
    """A fitted `MixedCDN` whose graph came from the data too.

    Attributes
    ----------
    unoriented
        The arrows that point the other way in some graph with the same independences.
    strengths
        Each edge's strength from 0 to 1, the strongest first. It is the size of a partial correlation given
        the other parents, with curves allowed.
    """

    unoriented: tuple[Arrow, ...]
    strengths: dict[Arrow, float]

    def __reduce__(self) -> tuple[Any, ...]:
        _, arguments, state = super().__reduce__()
        return (
            LearnedMixedCDN,
            arguments,
            {**state, "unoriented": self.unoriented, "strengths": self.strengths},
        )

    def _blocks(self) -> list[Block]:
        arrows = in_words([f"{tail} → {head}" for tail, head in self.unoriented])
        return [arrows and f"The independences leave open the direction of {arrows}.", *super()._blocks()]


def learn(
    frame: pd.DataFrame,
    rng: Seed = None,
    *,
    aim: Aim = "read",
    tiers: Iterable[Iterable[str]] = (),
    required: Iterable[KnownEdge] = (),
    forbidden: Iterable[KnownEdge] = (),
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    most_parents: int = MAX_PARENTS,
    most_width: int = MAX_WIDTH,
    most_experts: int = MAX_EXPERTS,
    copulas: Sequence[str] = COPULA_FAMILIES,
    progress: Progress | None = None,
) -> LearnedMixedCDN:
    """Find a graph for the table's columns, and fit a mixed CDN on it.

    The graph describes the dependences, and is no proof of causes. The result's ``unoriented`` lists the
    arrows whose direction the independences leave open; `bootstrap_edges` tells how sure each edge is.
    Columns that cannot be modelled, such as constant ones, are left out and named in the report.

    Parameters
    ----------
    frame
        The table. Each usable column becomes a variable. Cells may be missing.
    aim
        "read" keeps only the edges that the data plainly need. "predict" takes every edge that raises the
        likelihood of new rows, which on real tables gives a much denser graph.
    tiers
        Lists of variables, earliest first. No path of arrows leads back to an earlier tier. A variable that
        is in none is free.
    required, forbidden
        Arrows, as (tail, head), and bidirected edges, as (a, "<->", b). A pair that is forbidden both ways
        gets no bidirected edge either, unless that is required.
    most_parents
        The most arrows into one variable; 0 gives a bidirected graph.
    most_width
        The widest elimination that a district may need; 0 gives a DAG.
    rng, columns, levels, most_experts, copulas, progress
        As for `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import cdn_core as cdn
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> frame = pd.DataFrame({"A": a, "B": b, "C": a + b + noise})
    >>> sorted(cdn.learn(frame, rng=0).graph.directed)
    [('A', 'C'), ('B', 'C')]
    >>> model = cdn.learn(frame[["A", "C"]], rng=0, tiers=[["A"], ["C"]])
    >>> model.graph.directed, model.unoriented
    ((('A', 'C'),), ())
    """
    settings, knowledge = (
        FitOptions(rng, "auto", most_experts, copulas),
        Knowledge(tiers, required, forbidden),
    )
    if aim not in get_args(Aim):
        raise ModelError(f"aim must be 'read' or 'predict', got {aim!r}.")
    with reporting(progress) as report:
        report(0.0, "Reading the table")
        columns = default_columns(None, frame, columns, levels)
        data = encode(frame, columns)
        sample = search_rows(data, most_parents, most_width, settings.rng)
        share = 0.5 if aim == "read" else 0.2
        found = search_graph(sample, knowledge, most_parents, most_width, stage(report, 0.0, share))
        graph = found.graph
        if aim == "predict":
            share = 0.75
            graph = _for_prediction(
                found, knowledge, settings, most_parents, most_width, stage(report, 0.2, share)
            )
        arrows = sorted(graph.directed, key=lambda arrow: [data.names.index(end) for end in arrow[::-1]])
        graph = ADMG(data.names, arrows, graph.bidirected)

        used, unoriented = columns_for(columns, data.names), knowledge.unoriented(graph)
        notes = [
            f"Column {c.source!r} was left out: it {c.problem}."
            for c in columns
            if c.problem and not c.variable
        ]
        notes += wild_notes(as_frame(frame), used)
        if len(data) > MAX_SEARCH_ROWS:
            notes.append(f"The graph was chosen on {len(sample):,} rows, drawn at random.")
        if unoriented:
            named = in_words([f"{tail} → {head}" for tail, head in unoriented])
            notes.append(f"The independences leave open the direction of {named}.")
        strengths = found.strengths(graph)
        if weak := [edge for edge, strength in strengths.items() if strength < WEAK]:
            named = in_words([f"{a} {'→' if a in graph.parents(b) else '↔'} {b}" for a, b in weak])
            notes.append(f"Weak, with a strength (partial correlation) under {WEAK}: {named}.")
        rows = usable_rows(graph, data, settings.rng)
        rows = replace(rows, notes=(*notes, *rows.notes))
        fitted = fit_mixed(
            graph, None, rows, used, settings, stage(report, share, 1.0), lead=_LEADS[aim], everything=data
        )
    model = with_report(LearnedMixedCDN(graph, fitted.marginals, fitted.copulas), fitted.report)
    vars(model).update(unoriented=unoriented, strengths=strengths)
    return model


def search_rows(data: Dataset, most_parents: int, most_width: int, rng: np.random.Generator) -> Dataset:
    """The rows that a search sees, once the table and the limits have been checked."""
    require_count("most_parents", most_parents, 0, 30)
    require_count("most_width", most_width, 0, 8)
    if len(data.names) > MAX_LEARNED_VARIABLES:
        raise DataError(
            f"A graph is learned for at most {MAX_LEARNED_VARIABLES} columns, got {len(data.names)}."
        )
    for name in data.names:
        data.complete([name]).require_rows("Learning a graph", data)
    held = np.any([data.observed([name]) for name in data.names], axis=0)
    sample = data.rows(held).at_most(MAX_SEARCH_ROWS, rng)
    require_variation(sample)
    return sample


def _for_prediction(
    found: FoundGraph,
    knowledge: Knowledge,
    settings: FitOptions,
    most_parents: int,
    most_width: int,
    progress: Progress,
) -> ADMG:
    data, index, parts = found.filled, found.graph.index, components_of(found.graph)
    selector = Selector(replace(data, supports={}), settings.most_experts, most_parents)

    def joinable(u: str, v: str) -> bool:
        free = found.constraints.joinable[index[u], index[v]] and {(u, v), (v, u)}.isdisjoint(
            (*knowledge.required, *knowledge.required_arcs)
        )
        return bool(free and parts[u] == parts[v] and data.types[u].ordered and data.types[v].ordered)

    fits = predictive_dag(selector, found, knowledge, parts, stage(progress, 0.0, 0.7))
    best = BidirectedSearch(selector, settings.families, most_width, joinable, knowledge.required_arcs).run(
        fits, stage(progress, 0.7, 1.0)
    )
    arrows = [(tail, v) for v, fit in best.fits.items() for tail in fit.parents]
    return ADMG(data.names, arrows, [*best.arcs, *knowledge.required_arcs])
