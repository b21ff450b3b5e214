"""A weak prior for copulas on ordinal variables, in the form of imaginary rows.

On sparse ordinal data the likelihood often peaks at perfect dependence, which rules out pairs of levels that
the rows merely lack. So each pair with an ordinal variable sees one more row, spread evenly over its cells,
in which every other variable is missing. It adds at most 25 weighted rows a pair.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from cdn_core.factors.roles import Interval, Role
from cdn_core.fitting.likelihood import Roles
from cdn_core.types import Array

_MOST_PLACES = 5


def with_imaginary_rows(roles: Roles, scopes: Iterable[Sequence[str]]) -> tuple[Roles, Array | None]:
    """The roles with the imaginary rows of these scopes' pairs, and all rows' weights if any were added."""
    pairs = [pair for scope in scopes for pair in combinations(scope, 2)]
    pairs = [pair for pair in pairs if any(isinstance(roles[name], Interval) for name in pair)]
    if not pairs:
        return roles, None
    fields = {name: [np.array(role.arrays)] for name, role in roles.items()}
    weights = [np.ones(roles[pairs[0][0]].shape)]
    for pair in pairs:
        grids = np.meshgrid(*(_spread_rows(roles[name]) for name in pair))
        rows, cells = dict(zip(pair, grids, strict=True)), grids[0].size
        for name, parts in fields.items():
            real = parts[0]
            parts.append(real[:, rows[name].ravel()] if name in pair else np.full((len(real), cells), np.nan))
        weights.append(np.full(cells, 1 / cells))
    longer = {name: type(roles[name])(*np.hstack(parts)) for name, parts in fields.items()}
    return longer, np.concatenate(weights)


def _spread_rows(role: Role) -> Array:
    """A few rows whose places in the marginal differ, from the lowest to the highest."""
    middles, rows = np.unique(np.exp(role.arrays).mean(axis=0), return_index=True)
    rows = rows[~np.isnan(middles)]
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_PLACES)).round().astype(int)]
