"""Which column stands for which variable of a graph or model, and with which type."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cdn_core.errors import DataError, ModelError
from cdn_core.fitting.columns import (
    MAX_LEVELS,
    Column,
    Levels,
    as_frame,
    as_numbers,
    infer_columns,
    level_name,
    listed,
)
from cdn_core.fitting.data.dataset import level_places
from cdn_core.fitting.short_names import short_names
from cdn_core.graphs.graph import ADMG, Bipartite, Graph, HasGraph, graph_of, levels_of
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.model import Model


def suggest_columns(
    graph_or_model: Graph | HasGraph, frame: pd.DataFrame, levels: Levels | None = None
) -> tuple[Column, ...]:
    """One `Column` for each column of the table, typed and matched to the variables by name.

    With a graph, the data decide the types. With a model, a numeric column is continuous if its variable
    is, and a column takes its variable's levels if it holds no others. `levels` overrides both.
    """
    frame, declared = as_frame(frame), set(map(str, levels or ()))
    return adapted_columns(graph_or_model, frame, infer_columns(frame, levels), declared)


def adapted_columns(
    graph_or_model: Graph | HasGraph,
    frame: pd.DataFrame,
    inferred: Sequence[Column],
    declared: Collection[str] = (),
) -> tuple[Column, ...]:
    """`suggest_columns`, from columns that are already ``inferred``. Those ``declared`` keep their types."""
    columns = match_columns(inferred, graph_of(graph_or_model).nodes)
    known, unordered = levels_of(graph_or_model), unordered_in(graph_or_model)
    if known is None:
        return columns
    return tuple(
        column
        if column.variable is None or str(column.source) in declared
        else _as_in_model(
            column, frame[column.source], known.get(column.variable), column.variable not in unordered
        )
        for column in columns
    )


def unordered_in(graph_or_model: Graph | HasGraph | None) -> frozenset[str]:
    """The variables whose levels have no order. Only a model can say so."""
    types = graph_or_model.types if isinstance(graph_or_model, Model) else {}
    return frozenset(name for name, own in types.items() if not own.ordered)


def in_order_of(model: Model, column: Column) -> Column:
    """An unordered column with its levels as the model lists them, if they are the same ones."""
    levels = model.levels.get(column.variable or "", ())
    return (
        replace(column, levels=levels)
        if not column.ordered and set(levels) == set(column.levels or ())
        else column
    )


def default_columns(
    graph_or_model: Graph | HasGraph | None,
    frame: pd.DataFrame,
    columns: Sequence[Column] | None,
    levels: Levels | None,
) -> tuple[Column, ...]:
    """The caller's columns, or else the guessed ones. With a graph, none that it needs may have a problem."""
    if columns is not None:
        if levels is not None:
            raise DataError("Give columns= or levels=, not both: each Column holds its own levels.")
        return tuple(columns)
    if graph_or_model is None:
        return infer_columns(frame, levels)
    suggested = suggest_columns(graph_or_model, frame, levels)
    for column in suggested:
        if column.variable and column.problem and not column.optional:
            message = f"Column {column.source!r} {column.problem}, so it cannot be modelled."
            if column.problem == "is constant":
                message += " If it has other levels, declare them."
            raise DataError(message)
    return suggested


def _as_in_model(column: Column, cells: pd.Series, levels: tuple[str, ...] | None, ordered: bool) -> Column:
    present = cells.dropna()
    if levels is None:
        numeric = not np.isnan(as_numbers(present)).any()
        return replace(column, levels=None) if numeric else column
    answers = [value for value in present.unique() if level_name(value) not in column.off_scale]
    if answers and 2 <= len(levels) <= MAX_LEVELS and None not in level_places(answers, levels):
        return replace(
            column,
            levels=levels,
            problem=column.problem if column.optional else "",
            open_levels=(),
            ordered=ordered,
        )
    return column


def match_columns(columns: Sequence[Column], variables: Iterable[str]) -> tuple[Column, ...]:
    """Assign columns to variables: by exact name, then by short name, then ignoring case and punctuation.

    A loose match counts only if it is the only one on both sides. Other columns get no variable.

    Examples
    --------
    >>> [c.variable for c in match_columns([Column("Body mass", None), Column("id", None)], ["body_mass"])]
    ['body_mass', None]
    """
    wanted = list(variables)
    labels = [str(column.source) for column in columns]
    matches = {label: label for label in set(labels) & set(wanted)}
    unclaimed = set(wanted) - set(labels)
    matches |= {
        label: name
        for label, name in short_names(labels).items()
        if name in unclaimed and label not in matches
    }
    spare_labels = Counter(_loose(label) for label in labels if label not in matches)
    spare_names = list(set(wanted) - set(matches.values()))
    rivals = Counter(map(_loose, spare_names))
    unique = {_loose(name): name for name in spare_names if rivals[_loose(name)] == 1}
    for label in labels:
        key = _loose(label)
        if label not in matches and key and key in unique and spare_labels[key] == 1:
            matches[label] = unique[key]
    return tuple(replace(column, variable=matches.get(str(column.source))) for column in columns)


def columns_for(columns: Sequence[Column], variables: Sequence[str]) -> tuple[Column, ...]:
    """The column of each variable, in the variables' order; an error names any that has none."""
    by_variable = {column.variable: column for column in columns}
    if missing := [name for name in variables if name not in by_variable]:
        spare = [str(column.source) for column in columns if column.variable not in variables]
        close = difflib.get_close_matches(missing[0], spare, n=1)
        hint = f" Is {missing[0]!r} the column {close[0]!r}?" if close else ""
        raise DataError(
            f"No column matches {listed(missing)}. The columns are {listed(c.source for c in columns)}."
            f"{hint} Rename or match a column, or mark the variable as latent."
        )
    claims = Counter(column.variable for column in columns)
    if shared := [name for name in variables if claims[name] > 1]:
        raise DataError(f"More than one column is matched to {listed(shared)}; keep one.")
    return tuple(by_variable[name] for name in variables)


def _loose(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def observed_graph(graph: Graph, columns: Sequence[Column]) -> tuple[Graph, tuple[str, ...]]:
    """The graph without its hidden variables, and those: the ones that are latent and have no column."""
    matched = {column.variable for column in columns}
    hidden = tuple(name for name in graph.nodes if name in graph.latent and name not in matched)
    if len(hidden) == len(graph.nodes):
        raise DataError("There is nothing to fit: the graph needs at least one observed variable.")
    if graph.kind.undirected:
        raise ModelError(
            "A factor graph cannot be fitted: only CDNs, DAGs and ADMGs can. To test its claims against a "
            "table, use check_claims."
        )
    if isinstance(graph, Bipartite):
        kept = graph.subgraph([name for name in graph.nodes if name not in hidden])
        return Bipartite(kept.nodes, {label: scope for label, scope in kept.factors.items() if scope}), hidden
    marked = ADMG(graph.nodes, graph.directed, graph.bidirected, hidden, graph.selected, graph.ancestral)
    return (latent_projection(marked) if hidden else marked), hidden
