"""The types of variables, and the levels of discrete ones.

An ordinal variable has named levels in order, which may cut a continuous scale (thesis section 5.1.1).

In a query, text is a level's name and a number is its index, from 0. The exception is a variable whose
levels are all named by numbers, such as 1 to 5: there a number is a name, as it is in the data.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cdn_core.errors import ModelError, QueryError
from cdn_core.graphs.names import in_words
from cdn_core.types import Array

MAX_LEVELS = 500


@dataclass(frozen=True)
class VariableType:
    """What values a variable takes: real numbers, or else ``levels``.

    Ask `discrete` where the question is mass or density, and ``ordered`` where "at most", "lowest" or a
    quantile must mean something. A model's are in ``model.types``.

    Parameters
    ----------
    levels
        The names of its levels; none if it is continuous.
    ordered
        Whether the levels rise in the order given.

    Examples
    --------
    >>> grade = VariableType(("low", "high"))
    >>> grade.discrete, grade.ordinal, CONTINUOUS.discrete, CONTINUOUS.ordered
    (True, True, False, True)
    """

    levels: tuple[str, ...] = ()
    ordered: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", tuple(self.levels))

    @property
    def discrete(self) -> bool:
        """Whether it has levels, in order or not."""
        return bool(self.levels)

    @property
    def ordinal(self) -> bool:
        """Whether it has levels in order, and so a lowest one."""
        return self.discrete and self.ordered


CONTINUOUS = VariableType()


def unordered_in(types: Mapping[str, VariableType]) -> list[str]:
    """The names of the unordered variables."""
    return [name for name, own in types.items() if not own.ordered]


def require_ordered(
    name: str, types: Mapping[str, VariableType], need: str, error: type[Exception] = QueryError
) -> None:
    """Refuse an unordered variable. ``need`` names what calls for an order, as in "a quantile"."""
    if not types[name].ordered:
        raise error(f"{name} is unordered, but {need} needs an order of its levels. Make {name} ordinal.")


@dataclass(frozen=True, init=False)
class Ordinal:
    """The levels of a variable, lowest first.

    Parameters
    ----------
    levels
        Their names, or their number.
    cutpoints
        For factors of continuous families: level k is ``(cutpoints[k - 1], cutpoints[k]]`` on their scale.
        By default the levels are equally likely under a standard normal. Tables need none.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.Ordinal(["low", "high"])
    Ordinal(levels=('low', 'high'), cutpoints=(0.0,))
    """

    levels: tuple[str, ...]
    cutpoints: tuple[float, ...]

    def __init__(self, levels: Iterable[Any] | int, cutpoints: Iterable[float] | None = None) -> None:
        if isinstance(levels, str | set | frozenset | Mapping):
            raise ModelError(f"Levels must be a list of names in order, got {levels!r}.")
        if isinstance(cutpoints, str | Mapping):
            raise ModelError(f"Cutpoints must be a list of numbers, got {cutpoints!r}.")
        names = tuple(map(str, levels if isinstance(levels, Iterable) else range(levels)))
        if not names:
            raise ModelError("An ordinal variable needs at least one level.")
        if len(set(names)) < len(names):
            raise ModelError(f'The level "{Counter(names).most_common(1)[0][0]}" is listed twice.')
        try:
            cuts = np.fromiter(
                ndtri(np.arange(1, len(names)) / len(names)) if cutpoints is None else cutpoints, float
            )
        except (TypeError, ValueError):
            raise ModelError(f"Cutpoints must be a list of numbers, got {cutpoints!r}.") from None
        if len(cuts) != len(names) - 1 or not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
            raise ModelError(
                f"{len(names)} levels need {len(names) - 1} finite, rising cutpoints, got {cuts.tolist()}."
            )
        object.__setattr__(self, "levels", names)
        object.__setattr__(self, "cutpoints", tuple(cuts.tolist()))

    def upper_end(self, indices: Array) -> Array:
        """Where "at most this level" ends on the continuous scale."""
        ends = np.array([-np.inf, *self.cutpoints, np.inf])
        return ends[np.minimum(np.maximum(indices + 1, 0), len(self.levels)).astype(np.intp)]

    def level_at(self, x: Array) -> Array:
        """The index of the level that holds each point of the continuous scale."""
        return np.searchsorted(self.cutpoints, x)


def level_names(levels: int | Sequence[str] | None) -> tuple[str, ...] | None:
    """Checked names of levels, from names or from a count."""
    if levels is None:
        return None
    count = int(levels) if isinstance(levels, Integral) else len(levels) if isinstance(levels, Sized) else 0
    if not 2 <= count <= MAX_LEVELS:
        raise ModelError(f"An ordinal variable needs from 2 to {MAX_LEVELS} levels, got {count or levels!r}.")
    return Ordinal(levels).levels


def level_indices(name: str, levels: Sequence[str], values: Any, open_ends: bool = False) -> Array:
    """Read a query's ``values`` of the variable ``name`` as float indices into ``levels``.

    With ``open_ends`` they are bounds: infinities pass through, and any number can bound numbered levels.

    >>> level_indices("A", ("low", "high"), ["high", 0])
    array([1., 0.])
    """
    lookup = _lookup(tuple(levels))
    if open_ends:
        lookup = lookup | {-np.inf: -np.inf, np.inf: np.inf}
    if type(values) in (str, int, float) and values in lookup:
        return np.array(lookup[values], dtype=float)
    if isinstance(values, pd.Series | pd.Categorical | pd.Index):
        shape, (codes, distinct) = values.shape, values.factorize(use_na_sentinel=False)
    else:
        array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
        shape, (codes, distinct) = array.shape, pd.factorize(array.ravel(), use_na_sentinel=False)
    numbers = _numbers(levels) if open_ends else []
    indices = []
    for value in distinct.tolist():
        if pd.isna(value):
            raise QueryError(f"{name} has a missing value (NaN). Leave {name} out to marginalise it.")
        key = str(value) if isinstance(value, bool) and str(value) in lookup else value
        if key in lookup:
            indices.append(lookup[key])
        elif isinstance(key, int | float) and numbers and numbers == sorted(numbers):
            indices.append(bisect_right(numbers, key) - 1)
        else:
            raise QueryError(f"{name} has no level {value!r}. Its levels are {in_words(list(levels))}.")
    return np.array(indices, dtype=float)[codes].reshape(shape)


def level_column(levels: Sequence[str], indices: Array, ordered: bool = True) -> Any:
    """Write indices as samples hold them: integers if the levels are 0, 1, ..., else a categorical."""
    codes = np.asarray(indices).astype(np.int64)
    if all(level == str(index) for index, level in enumerate(levels)):
        return codes
    return pd.Categorical.from_codes(codes, categories=list(levels), ordered=ordered)


def _numbers(levels: Sequence[str]) -> list[float]:
    """The levels as numbers if that is what they all are; else none."""
    try:
        return [float(level) for level in levels]
    except ValueError:
        return []


@lru_cache(maxsize=256)
def _lookup(levels: tuple[str, ...]) -> dict[Any, float]:
    numbers = _numbers(levels) or range(len(levels))
    return {key: index for keys in (numbers, levels) for index, key in enumerate(keys)}
