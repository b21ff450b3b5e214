"""The list of built-in factor families, and look-ups by the key that menus and model files use.

All that is particular to a family is declared on its class; see `cdn_core.factors.factor.Family`.
"""

import math
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from types import MappingProxyType

from cdn_core.errors import ModelError
from cdn_core.factors.factor import Factor, Family, Variant
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.table import Table

_BUILT_IN = (
    "gaussian:Gaussian",
    "sigmoid:Sigmoid",
    "gumbel:Gumbel",
    "minimum:Minimum",
    "copula:Copula",
    "table:Table",
)
"""Each family's module and class, in the order of the menus."""

VARIANTS: Mapping[str, Variant] = {
    variant.key: variant
    for name in _BUILT_IN
    for variant in resolve_name(f"{__package__}.{name}")._variants()
}
FAMILIES = {key: variant.title for key, variant in VARIANTS.items()}
"""The title of each family, by its key."""

MAX_TABLE_CELLS = 4096
"""No default or edit makes a larger table: it would make every link and autosave slow."""


def variant_of(key: str) -> Variant:
    """The family with this key, or a `ModelError`."""
    if key not in VARIANTS:
        raise ModelError(f"The family must be one of {', '.join(FAMILIES)}, got {key!r}.")
    return VARIANTS[key]


def family_of(factor: Factor) -> str:
    """The key in `FAMILIES` of a built-in factor."""
    if not isinstance(factor, Family) or factor._key not in FAMILIES:
        kind = type(factor).__name__
        raise ModelError(f"{kind} is not one of the built-in families: {', '.join(FAMILIES)}.")
    return factor._key


def default_family(variables: Sequence[str], levels: Mapping[str, int] = MappingProxyType({})) -> str:
    """The family of a new factor: a table if that fits, else Gaussian or, past its size, Gumbel."""
    if 0 < math.prod(levels.get(name, 0) for name in variables) <= MAX_TABLE_CELLS:
        return Table.key
    return Gaussian.key if len(variables) <= Gaussian.max_arity else Gumbel.key


def default_factor(
    key: str, variables: Sequence[str], levels: Mapping[str, int] = MappingProxyType({})
) -> Family:
    """A factor in which the variables are visibly dependent.

    Parameters
    ----------
    key
        Its family, from `FAMILIES`.
    variables
        The names of its arguments.
    levels
        For a table, the level counts; a variable that is not in it has three.

    Examples
    --------
    >>> default_factor("gaussian", ["X", "Y"]).cov
    ((1.0, 0.5), (0.5, 1.0))
    """
    variant = variant_of(key)
    return variant.kind._default(variables, levels, **variant.arguments)
