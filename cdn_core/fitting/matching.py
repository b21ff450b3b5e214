"""Which column stands for which variable of a graph or model, and with which type."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cdn_core.errors import DataError
from cdn_core.fitting.columns import Column, Levels, as_frame, as_numbers, infer_columns, match_columns
from cdn_core.fitting.data.dataset import level_places
from cdn_core.graphs.graph import Graph, HasGraph, graph_of, levels_of


def suggest_columns(
    graph_or_model: Graph | HasGraph, frame: pd.DataFrame, levels: Levels | None = None
) -> tuple[Column, ...]:
    """One `Column` for each column of the table, typed and matched to the variables by name.

    With a graph, the data decide the types. With a model, a numeric column is continuous if its variable
    is, and a column takes its variable's levels if it holds no others. `levels` overrides both.
    """
    frame, graph = as_frame(frame), graph_of(graph_or_model)
    columns = match_columns(infer_columns(frame, levels), graph.nodes)
    known = levels_of(graph_or_model)
    if known is None:
        return columns
    declared = set(map(str, levels or ()))
    return tuple(
        column
        if column.variable is None or str(column.source) in declared
        else _as_in_model(column, frame[column.source], known.get(column.variable))
        for column in columns
    )


def default_columns(
    graph_or_model: Graph | HasGraph,
    frame: pd.DataFrame,
    columns: Sequence[Column] | None,
    levels: Levels | None,
) -> tuple[Column, ...]:
    """The caller's columns, or else the suggested ones, none of which may have a problem."""
    if columns is not None:
        require_one_of(columns, levels)
        return tuple(columns)
    suggested = suggest_columns(graph_or_model, frame, levels)
    for column in suggested:
        if column.variable and column.problem:
            hint = (
                " If it has other levels, declare them with levels=."
                if column.problem == "is constant"
                else ""
            )
            raise DataError(f"Column {column.source!r} {column.problem}, so it cannot be modelled.{hint}")
    return suggested


def require_one_of(columns: Sequence[Column] | None, levels: Levels | None) -> None:
    """Refuse two ways to say the same thing."""
    if columns is not None and levels is not None:
        raise DataError("Give columns= or levels=, not both: each Column holds its own levels.")


def _as_in_model(column: Column, cells: pd.Series, levels: tuple[str, ...] | None) -> Column:
    present = cells.dropna()
    if levels is None:
        numeric = not np.isnan(as_numbers(present)).any()
        return replace(column, levels=None) if numeric else column
    if len(present) and None not in level_places(present.unique(), levels):
        return replace(column, levels=levels, problem="", open_levels=())
    return column
