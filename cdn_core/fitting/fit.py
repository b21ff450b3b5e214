"""Fitting a model of a given graph to a table.

The columns are matched to the variables, and latent variables with no column are projected out. Then a
graph with factors goes to `parameters.cdn_fit`, and any other to `parameters.mixed_fit`.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cdn_core.errors import DataError, ModelError
from cdn_core.factors.copulas.families import COPULA_FAMILIES
from cdn_core.factors.factor import Factor, Family
from cdn_core.fitting.columns import Column, Levels, as_frame, listed
from cdn_core.fitting.data.column_notes import collinear_notes, order_notes, wild_notes
from cdn_core.fitting.data.dataset import encode
from cdn_core.fitting.data.missing_values import usable_rows
from cdn_core.fitting.fitted import FittedCDN, FittedMixedCDN
from cdn_core.fitting.marginals.continuous_fit import MAX_EXPERTS
from cdn_core.fitting.marginals.order_choice import with_chosen_orders
from cdn_core.fitting.matching import columns_for, default_columns, observed_graph
from cdn_core.fitting.options import FitOptions, Method
from cdn_core.fitting.parameters.cdn_fit import default_factors, fit_cdn
from cdn_core.fitting.parameters.mixed_fit import fit_mixed
from cdn_core.graphs.graph import ADMG, Graph, graph_of
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.editing import on_graph
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.progress import reporting
from cdn_core.types import Progress, Seed


def fit(
    graph_or_model: Graph | CDN | MixedCDN | MarkovNetwork,
    frame: pd.DataFrame,
    rng: Seed = None,
    *,
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    method: Method = "auto",
    most_experts: int = MAX_EXPERTS,
    copulas: Sequence[str] = COPULA_FAMILIES,
    shared: Sequence[str] = (),
    progress: Progress | None = None,
) -> FittedCDN | FittedMixedCDN:
    """Fit a model to a table. The result is an ordinary model that also has a `report`.

    Parameters
    ----------
    graph_or_model
        An ADMG gives a mixed CDN, with the numbers of experts and the copula families that score best.
        A bipartite graph gives a CDN of Gaussian factors, or of tables. A model keeps its families, but not
        its parameters; its unordered variables stay so. A factor graph is refused.
        Variables marked latent that have no column are projected out.
    frame
        The table, with a column for each observed variable. Cells may be missing.
    rng
        Draws the rows that are used when a table is very long; nothing else is random.
    columns
        The type and variable of each column, as `cdn_core.fitting.matching.suggest_columns` gives them.
    levels
        A shorter way to override types: by column, its levels from lowest to highest, or None for continuous.
    method
        "auto" is the exact likelihood where that is affordable, and else the pairwise "composite" one.
        For a mixed CDN it is "two-stage", or "joint" in a district where two stages would be biased.
    most_experts, copulas
        The most experts in a marginal, and the copula families to choose from, when a graph is given.
    shared
        For a CDN, the keys of parameters that all its factors have in common, such as ``["scale"]``.
    progress
        Called often with the share done and a message. Raise from it to cancel.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import cdn_core as cdn
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    >>> model = cdn.fit(cdn.ADMG(directed=[("X", "Y")]), pd.DataFrame({"X": x, "Y": 2 * x + noise}), rng=0)
    >>> round(model.marginals["Y"].weights[0], 1), model.report.converged
    (2.0, True)
    """
    settings = FitOptions(rng, method, most_experts, copulas)
    with reporting(progress) as report:
        report(0.0, "Reading the table")
        columns = default_columns(graph_or_model, frame, columns, levels)
        graph, hidden = observed_graph(graph_of(graph_or_model), columns)
        used = columns_for(columns, graph.nodes)
        everything = encode(frame, used)
        rows = usable_rows(graph, everything, settings.rng)
        rows = replace(rows, notes=(*wild_notes(as_frame(frame), used), *rows.notes))
        if hidden:
            note = f"Latent {listed(hidden)} has no column, so the model is of the other variables only."
            rows = replace(rows, notes=(note, *rows.notes))

        if isinstance(graph, ADMG):
            if shared:
                raise ModelError("shared= is for the factors of a CDN; a mixed CDN has no common parameters.")
            like = graph_or_model if isinstance(graph_or_model, MixedCDN) else None
            if like is not None and hidden:
                like = on_graph(like, graph)
            return fit_mixed(graph, like, rows, used, settings, report, everything=everything)
        data, used = with_chosen_orders(graph, rows.data, used)
        notes = (*rows.notes, *order_notes(used), *collinear_notes(data))
        rows = replace(rows, data=data.plain(), notes=notes)
        if isinstance(graph_or_model, CDN):
            factors = {
                label: _on(graph_or_model.factors[label], scope) for label, scope in graph.factors.items()
            }
        else:
            factors = default_factors(graph, rows.data)
        keys = [shared] if isinstance(shared, str) else shared
        return fit_cdn(factors, rows, used, method == "composite", keys, report)


def _on(factor: Factor, scope: tuple[str, ...]) -> Factor:
    """The factor's margin on these of its variables."""
    if scope == factor.variables:
        return factor
    if not isinstance(factor, Family):
        hidden = [name for name in factor.variables if name not in scope]
        raise DataError(
            f"Latent {listed(hidden)} needs a column, since it is in a factor of your own family."
        )
    return factor.with_variables(scope)
