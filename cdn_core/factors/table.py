"""Table factors: the CDF of any probability mass function over ordinal levels.

A variable's coordinate is its level index 0, 1, ..., so level k is the interval (k - 1, k].
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.display import counted
from cdn_core.errors import ModelError, QueryError
from cdn_core.factors.factor import Family
from cdn_core.factors.formula_nodes import ARGUMENT, Each, Formula
from cdn_core.factors.kernel import Form, Kernel
from cdn_core.factors.parameters import PROBABILITY, Parameter, checked_array
from cdn_core.types import Array

MAX_CELLS = 1 << 22
DEFAULT_LEVELS = 3

_SUM_TOLERANCE = 1e-6
_STACKED_CELLS = 1024


@dataclass(frozen=True, eq=False)
class _TableKernel(Kernel):
    pmf: Array
    members: Sequence["_TableKernel"] = ()
    """The kernels that it stands for, once several are stacked."""

    smooth = False
    least_share = 1e-3

    @property
    def stack_key(self) -> Hashable:
        # Stacking copies the CDFs, which pays only while they are small.
        return (_TableKernel, self.pmf.shape) if self.pmf.size <= _STACKED_CELLS else id(self)

    @property
    def shape_key(self) -> Hashable:
        return self

    def stacked(self, kernels: Sequence[Any], theta: Array) -> Kernel:
        return _TableKernel(self.pmf, kernels) if len(kernels) > 1 else self

    @cached_property
    def _log_cdf(self) -> Array:
        """The log CDF, indexed by how many levels of each variable are included."""
        cdf = np.pad(self.pmf, (1, 0))
        for axis in range(cdf.ndim):
            cdf = cdf.cumsum(axis)
        return np.log(cdf / cdf.max())

    def _included(self, c: Sequence[Array] | Array) -> tuple[Array, ...]:
        """How many levels of each variable are at most ``c``."""
        pairs = zip(c, self.pmf.shape, strict=True)
        return tuple(np.clip(np.floor(own) + 1, 0, count).astype(np.intp) for own, count in pairs)

    def marginal(self, kept: tuple[int, ...]) -> Kernel:
        return _TableKernel(self.pmf.sum(axis=tuple(i for i in range(self.pmf.ndim) if i not in kept)))

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        if slopes:
            raise QueryError("A Table factor has no derivative: give level k as Interval(k - 1, k).")
        if not self.members:
            return self._log_cdf[self._included(c)]
        rows = np.arange(len(self.members)).reshape(-1, *(1,) * (c[0].ndim - 1))
        return np.array([member._log_cdf for member in self.members])[rows, *self._included(c)]

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        starts, stops = (np.transpose(self._included(end)).tolist() for end in (low, high))
        return np.log([self.pmf[tuple(map(slice, *box))].sum() for box in zip(starts, stops, strict=True)])

    def sample(self, arity: int, n: int, rng: np.random.Generator) -> Array:
        cells = rng.choice(self.pmf.size, n, p=self.pmf.ravel())
        return np.array(np.unravel_index(cells, self.pmf.shape), dtype=float)


@dataclass(frozen=True, init=False, eq=False)
class Table(Family):
    """A factor on ordinal variables, given by its probability mass function.

    Parameters
    ----------
    variables
        The names of its arguments.
    pmf
        An array with one axis for each variable, which sums to 1. It is kept as a read-only copy.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> factor = cdn.Table(["A", "B"], pmf=[[0.4, 0.1], [0.1, 0.4]])
    >>> factor.shape, round(float(np.exp(factor.log_partial([0, 1], ()))), 12)
    ((2, 2), 0.5)
    """

    variables: tuple[str, ...]
    pmf: Array

    key = "table"
    title = "Table"

    def __init__(self, variables: Sequence[str], pmf: ArrayLike) -> None:
        self._set_variables(variables)
        what = f"{self._description}: pmf"
        try:
            shape = np.shape(pmf)
        except ValueError:
            raise ModelError(f"{what} must have rows of equal length.") from None
        if len(shape) != len(self.variables):
            raise ModelError(
                f"{what} must have {counted(len(self.variables), 'axis', 'axes')}, one a variable, "
                f"got {len(shape)}."
            )
        _check_cell_count(shape, what)
        array = checked_array(pmf, shape, PROBABILITY, what) + 0.0  # adding 0.0 turns -0.0 into 0.0
        total = array.sum()
        if abs(total - 1) > _SUM_TOLERANCE:
            raise ModelError(f"{what} must sum to 1, got {total:.9g}.")
        if abs(total - 1) > 1e-13:  # within rounding it is left alone, so that a saved table reloads equal
            array /= total
        array.flags.writeable = False
        self._set(pmf=array)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return False
        return self.variables == other.variables and np.array_equal(self.pmf, other.pmf)

    def __hash__(self) -> int:
        return hash((self.variables, self.pmf.tobytes()))

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of levels of each variable."""
        return self.pmf.shape

    def parameters(self) -> tuple[Parameter, ...]:
        """One probability for each cell, in row-major order. `with_parameters` rescales them to sum to 1."""
        parameters = []
        for cell, value in np.ndenumerate(self.pmf):
            key, label = f"pmf.{'.'.join(map(str, cell))}", f"P({', '.join(map(str, cell))})"
            parameters.append(Parameter(key, label, float(value), PROBABILITY, self.variables, "probability"))
        return tuple(parameters)

    def _rebuilt(self, values: list[float]) -> Self:
        total = sum(values)
        if total == 0:
            raise ModelError(f"{self._description}: at least one probability must be above 0.")
        return self._replaced(pmf=np.reshape(values, self.shape) / total)

    def with_variables(self, variables: Sequence[str], levels: Mapping[str, int] | None = None) -> Self:
        """Sum out the variables that go, and add the new ones as uniform and independent.

        ``levels`` gives level counts. A variable whose count changes is treated as new.
        """
        old = dict(zip(self.variables, self.shape, strict=True))
        shape = [(old | dict(levels or {})).get(name, DEFAULT_LEVELS) for name in variables]
        _check_cell_count(shape, f"Table factor on {', '.join(variables)}")
        stays = [old.get(name) == count for name, count in zip(variables, shape, strict=True)]
        kept = [self.variables.index(name) for name, stay in zip(variables, stays, strict=True) if stay]
        pmf = np.einsum(self.pmf, range(self.pmf.ndim), kept).reshape(np.where(stays, shape, 1))
        copies = np.prod(shape) / pmf.size
        return self._replaced(variables=variables, pmf=np.broadcast_to(np.minimum(pmf / copies, 1.0), shape))

    def _build_form(self) -> Form:
        return Form.plain(_TableKernel(self.pmf), len(self.variables))

    def _formula(self) -> list[Formula]:
        return [["the sum of the cells up to (", Each(ARGUMENT), ")"]]

    @classmethod
    def _default(cls, variables: Sequence[str], levels: Mapping[str, int], **arguments: Any) -> Self:
        """A table that favours the cells in which the variables are at similar levels."""
        shape = [levels.get(name, DEFAULT_LEVELS) for name in variables]
        _check_cell_count(shape, f"Table factor on {', '.join(variables)}")
        heights = np.meshgrid(*(np.linspace(0, 1, count) for count in shape), indexing="ij", sparse=True)
        mean = sum(heights) / max(len(shape), 1)
        weights = np.exp(-3 * sum((height - mean) ** 2 for height in heights))
        return cls(variables, weights / weights.sum())


def _check_cell_count(shape: Sequence[int], what: str) -> None:
    """Refuse a table that is empty or too large. Its CDF has one more entry along each axis."""
    if min(shape, default=1) < 1:
        raise ModelError(f"{what} needs at least one level for each variable.")
    if np.prod(np.add(shape, 1.0)) > MAX_CELLS:
        sizes = " x ".join(map(str, shape))
        raise ModelError(f"{what} is too large at {sizes} levels: its CDF may have {MAX_CELLS:,} entries.")
