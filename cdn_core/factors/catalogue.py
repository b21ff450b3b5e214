"""The built-in families by key, with a default factor of each, for menus and files."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.copula import MARGINALS, Copula
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.minimum import Minimum
from cdn_core.factors.normal.correlation import common_correlation
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import DEFAULT_LEVELS, Table, check_cell_count

__all__ = ["FAMILIES", "MARGINALS", "MAX_TABLE_CELLS", "default_factor", "default_family", "family_of"]

FAMILIES = {
    "gaussian": "Gaussian",
    "sigmoid": "Sigmoid",
    "gumbel": "Gumbel",
    "minimum": "Minimum",
    "copula-frank": "Frank copula",
    "copula-gaussian": "Gaussian copula",
    "copula-clayton": "Clayton copula",
    "copula-gumbel": "Gumbel copula",
    "table": "Table",
}

MAX_TABLE_CELLS = 4096
"""No default or edit makes a larger table: it would make every link and autosave slow."""

_CLASSES = {"gaussian": Gaussian, "sigmoid": Sigmoid, "gumbel": Gumbel, "minimum": Minimum, "table": Table}


def family_of(factor: Factor) -> str:
    """The key in `FAMILIES` of a built-in factor."""
    if isinstance(factor, Copula):
        return f"copula-{factor.family}"
    for key, kind in _CLASSES.items():
        if isinstance(factor, kind):
            return key
    raise ModelError(f"{type(factor).__name__} is not one of the built-in families: {', '.join(FAMILIES)}.")


def default_family(variables: Sequence[str], levels: Mapping[str, int] = MappingProxyType({})) -> str:
    """The family of a new factor: a table if that fits, else Gaussian or, past its size, Gumbel."""
    if 0 < math.prod(levels.get(name, 0) for name in variables) <= MAX_TABLE_CELLS:
        return "table"
    return "gaussian" if len(variables) <= Gaussian.max_arity else "gumbel"


def default_factor(
    key: str, variables: Sequence[str], levels: Mapping[str, int] = MappingProxyType({})
) -> Family:
    """A factor of the family ``key`` in which the variables are visibly dependent.

    ``levels`` gives a table its level counts; a variable that is not in it has three.

    Examples
    --------
    >>> default_factor("gaussian", ["X", "Y"]).cov
    ((1.0, 0.5), (0.5, 1.0))
    """
    if key not in FAMILIES:
        raise ModelError(f"The family must be one of {', '.join(FAMILIES)}, got {key!r}.")
    if key == "gaussian":
        return Gaussian(variables, cov=common_correlation(0.5, len(variables)))
    if key == "table":
        return _agreeing_table(variables, [levels.get(name, DEFAULT_LEVELS) for name in variables])
    if key.startswith("copula-"):
        return Copula(variables, key.removeprefix("copula-"))
    return _CLASSES[key](variables)


def _agreeing_table(variables: Sequence[str], shape: Sequence[int]) -> Table:
    """A table that favours cells in which the variables stand equally high."""
    check_cell_count(shape, f"Table factor on {', '.join(variables)}")
    heights = np.meshgrid(*(np.linspace(0, 1, count) for count in shape), indexing="ij", sparse=True)
    mean = sum(heights) / max(len(shape), 1)
    weights = np.exp(-3 * sum((height - mean) ** 2 for height in heights))
    return Table(variables, weights / weights.sum())
