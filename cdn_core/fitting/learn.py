"""Learning a mixed CDN, graph and all, from a table.

A greedy search maximises an estimate of the marginal likelihood: first over DAGs (`dag_search`), then with
bidirected edges (`bidirected_search`). The numbers of experts and the copula families are chosen by the same
score. The search sees at most `MAX_SEARCH_ROWS` complete rows, and the final parameters are fitted to every
usable row.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cdn_core.errors import DataError
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from cdn_core.fitting.columns import Column, Levels
from cdn_core.fitting.data.dataset import encode, require_variation
from cdn_core.fitting.data.missing_values import usable_rows
from cdn_core.fitting.fitted import FittedMixedCDN
from cdn_core.fitting.marginals.continuous_fit import MAX_EXPERTS
from cdn_core.fitting.marginals.selection import MAX_PARENTS, MAX_SEARCH_ROWS, Selector, finish_marginal
from cdn_core.fitting.matching import columns_for, default_columns
from cdn_core.fitting.options import FitOptions, require_count
from cdn_core.fitting.parameters.copula_fit import CopulaFit, final_copula_fit
from cdn_core.fitting.parameters.mixed_fit import DistrictFit, assemble, uniforms_of
from cdn_core.fitting.structure.bidirected_search import BidirectedSearch
from cdn_core.fitting.structure.dag_search import search_dag
from cdn_core.graphs.graph import ADMG
from cdn_core.progress import reporting, stage
from cdn_core.types import Progress, Seed

MAX_LEARNED_VARIABLES = 150


def learn(
    frame: pd.DataFrame,
    rng: Seed = None,
    *,
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    most_parents: int = MAX_PARENTS,
    most_width: int = 3,
    most_experts: int = MAX_EXPERTS,
    copulas: Sequence[str] = COPULA_FAMILIES,
    progress: Progress | None = None,
) -> FittedMixedCDN:
    """Find a graph for the table's columns, and fit a mixed CDN on it.

    The graph describes the dependences; it is one of many that fit about as well, and is no proof of causes.
    Columns that cannot be modelled, such as constant ones, are left out and named in the report.

    Parameters
    ----------
    frame
        The table. Each usable column becomes a variable.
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
    >>> model = cdn.learn(pd.DataFrame({"A": a, "B": b, "C": a + b + noise}), rng=0)
    >>> sorted(model.graph.directed)
    [('A', 'C'), ('B', 'C')]
    """
    settings = FitOptions(rng, "auto", most_experts, copulas)
    require_count("most_parents", most_parents, 0, 30)
    require_count("most_width", most_width, 0, 8)
    with reporting(progress) as report:
        report(0.0, "Reading the table")
        columns = default_columns(None, frame, columns, levels)
        data = encode(frame, columns)
        if len(data.names) > MAX_LEARNED_VARIABLES:
            raise DataError(
                f"A graph is learned for at most {MAX_LEARNED_VARIABLES} columns, got {len(data.names)}."
            )
        used = columns_for(columns, data.names)
        sample = data.complete(data.names).at_most(MAX_SEARCH_ROWS, settings.rng)
        sample.require_rows("Learning a graph", data)
        require_variation(sample)

        fits = search_dag(Selector(sample, most_experts, most_parents), stage(report, 0.0, 0.65))
        selector = Selector(sample, most_experts, most_parents)
        chosen = BidirectedSearch(selector, settings.families, most_width).run(
            fits, stage(report, 0.65, 0.85)
        )
        arrows = [(parent, name) for name in data.names for parent in chosen.fits[name].parents]
        graph = ADMG(data.names, arrows, chosen.arcs)

        rows, districts = usable_rows(graph, data, settings.rng), []
        for place, members in enumerate(graph.districts):
            report(0.85 + 0.1 * place / len(graph.districts), f"Fitting {', '.join(members[:4])}")
            marginals = {
                name: finish_marginal(rows.data.complete([name, *graph.parents(name)]), chosen.fits[name])
                for name in members
            }
            found = CopulaFit(tuple(c for c in chosen.copulas if c.variables[0] in members), 0.0)
            if found.copulas:
                found = final_copula_fit(uniforms_of(marginals, rows.data), found, False)
            districts.append(DistrictFit(marginals, found))
        notes = [
            f"Column {c.source!r} was left out: it {c.problem}."
            for c in columns
            if c.problem and not c.variable
        ]
        if len(sample) < len(data):
            notes.append(f"The graph was chosen on {len(sample):,} complete rows.")
        rows = replace(rows, notes=(*notes, *rows.notes))
        return assemble(graph, districts, rows, used, "The graph was found by greedy search. ", report)
