"""Edits of a plain CDN's factors and levels. Each returns a new model, as near the old as it can be."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import default_factor, default_family
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.table import Table
from cdn_core.models.cdn import CDN
from cdn_core.models.ordinal import Ordinal
from cdn_core.types import Array

_MAX_TABULATED = 3
"""The cells of a factor with more variables are slow to compute, so it gives way to the default table."""


def with_parts(
    model: CDN, factors: Mapping[str, Factor] | None = None, ordinal: Mapping[str, Ordinal] | None = None
) -> CDN:
    """The model with these factors and these variables' levels in place of those of the same names."""
    return CDN(
        {**model.factors, **(factors or {})},
        model.variables,
        {**model.ordinal, **(ordinal or {})},
        model.latent,
    )


def cut_evenly(model: CDN, names: Sequence[str], count: int) -> CDN:
    """Cut each of these continuous variables into ``count`` levels that are about equally likely.

    Examples
    --------
    >>> cut_evenly(CDN(variables=["X"]), ["X"], 3).ordinal["X"].cutpoints
    (-0.431, 0.431)
    """
    ordinal = {}
    for name in names:
        # The middles of the levels, between the cuts, tell how many digits a cut deserves.
        points = np.asarray(model.quantile(name, np.arange(1, 2 * count) / (2 * count)))
        digits = 2 - math.floor(math.log10(np.diff(points).min() or 1.0))
        ordinal[name] = Ordinal(count, points[1::2].round(digits) + 0.0)
    return with_parts(model, ordinal=ordinal)


def tables_on(model: CDN, *names: str) -> dict[str, Table]:
    """The table factors that have any of these variables as an argument."""
    tables = {key: factor for key, factor in model.factors.items() if isinstance(factor, Table)}
    return {key: table for key, table in tables.items() if any(name in names for name in table.variables)}


def uncut(model: CDN, names: Sequence[str]) -> CDN:
    """Make variables continuous. Their tables cannot stay, and become default factors."""
    tables = tables_on(model, *names)
    defaults = {key: default_factor(default_family(t.variables), t.variables) for key, t in tables.items()}
    ordinal = {other: levels for other, levels in model.ordinal.items() if other not in names}
    return CDN({**model.factors, **defaults}, model.variables, ordinal, model.latent)


def tabulated(factor: Family, ordinal: Mapping[str, Ordinal]) -> Family:
    """The table of the masses that ``factor`` gives to its variables' levels."""
    own = {name: Ordinal(len(ordinal[name].levels), ordinal[name].cutpoints) for name in factor.variables}
    counts = {name: len(levels.levels) for name, levels in own.items()}
    if len(counts) > _MAX_TABULATED:
        return default_factor("table", factor.variables, counts)
    cells = dict(zip(counts, np.indices(tuple(counts.values()), sparse=True), strict=True))
    masses = np.asarray(CDN([factor], ordinal=own).pdf(cells))
    return Table(factor.variables, masses / masses.sum())


def with_level_added(model: CDN, name: str, level: str) -> CDN:
    """Split the top level in two, of which the upper is ``level``."""
    old = model.ordinal[name]
    count, cuts = len(old.levels), old.cutpoints
    shares = np.eye(count + 1, count)
    shares[-2:, -1] = 0.5
    step = (cuts[-1] - cuts[0]) / (len(cuts) - 1) if len(cuts) > 1 else 1.0
    return _relevelled(
        model, name, Ordinal([*old.levels, level], [*cuts, max(cuts, default=0) + step]), shares
    )


def with_level_removed(model: CDN, name: str, index: int) -> CDN:
    """Merge a level into the one below it; the lowest goes into the one above."""
    old = model.ordinal[name]
    if len(old.levels) <= 2:
        raise ModelError(f"{name} needs at least two levels.")
    heir = max(index - 1, 0)
    shares = np.delete(np.eye(len(old.levels)), index, axis=0)
    shares[heir, index] = 1.0
    levels = old.levels[:index] + old.levels[index + 1 :]
    return _relevelled(model, name, Ordinal(levels, np.delete(old.cutpoints, heir)), shares)


def with_levels_ordered(model: CDN, name: str, levels: Sequence[str]) -> CDN:
    """Put the same levels in another order. In tables each keeps its masses; the cutpoints stay."""
    old = model.ordinal[name]
    shares = np.eye(len(levels))[[old.levels.index(level) for level in levels]]
    return _relevelled(model, name, Ordinal(levels, old.cutpoints), shares)


def _relevelled(model: CDN, name: str, ordinal: Ordinal, shares: Array) -> CDN:
    """``shares[new, old]`` is the part of an old level's mass that goes to a new one."""
    tables = {}
    for key, table in tables_on(model, name).items():
        axis = table.variables.index(name)
        pmf = np.moveaxis(np.tensordot(shares, table.pmf, (1, axis)), 0, axis)
        tables[key] = Table(table.variables, np.minimum(pmf, 1.0))
    return with_parts(model, tables, {name: ordinal})
