"""Numbers that are not exact to rounding say so: they are arrays that carry their error."""

from collections.abc import Sequence
from decimal import ROUND_UP, Context
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.types import Array


class Approximate(np.ndarray):
    """An array with an estimate of each entry's absolute ``error``.

    Indexing keeps the errors, and other views keep the largest. Arithmetic gives a plain array.

    Parameters
    ----------
    value
        The numbers.
    error
        Their absolute errors, which broadcast against them.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.Approximate(0.25, 1e-4)
    0.25 ± 1e-04
    """

    error: Array

    def __new__(cls, value: ArrayLike, error: ArrayLike) -> "Approximate":
        self = np.asarray(value, dtype=float).view(cls)
        self.error = np.broadcast_to(np.asarray(error, dtype=float), self.shape)
        return self

    def __array_finalize__(self, source: Any) -> None:
        self.error = np.broadcast_to(np.max(getattr(source, "error", 0.0), initial=0.0), self.shape)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __getitem__(self, key: Any) -> Any:
        return Approximate(np.asarray(self)[key], self.error[key])

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Approximate, (np.asarray(self), self.error)

    def __repr__(self) -> str:
        return f"{np.asarray(self)} ± {rounded_up(self.error.max(initial=0.0)):.0e}"

    __str__ = __repr__


class SelfNormalised(Approximate):
    """The log measure of an event and a condition, from draws that also gave that of the condition alone.

    Their errors largely cancel, so ``conditional``, the log of the ratio, is more accurate than either.
    """

    conditional: Approximate

    @classmethod
    def of(cls, conditional: Approximate, log_condition: Approximate) -> "Approximate":
        """The joint measure that has these two parts."""
        self = cls(conditional + log_condition, conditional.error + log_condition.error)
        vars(self)["conditional"] = conditional
        return self


def error_of(x: ArrayLike) -> Array:
    """Return the absolute error of each entry of ``x``: zeros unless it is `Approximate`.

    Parameters
    ----------
    x
        The answer to any query.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.error_of(cdn.Approximate([1, 2], 0.1)), cdn.error_of([1, 2])
    (array([0.1, 0.1]), array([0., 0.]))
    """
    return x.error if isinstance(x, Approximate) else np.zeros(np.shape(x))


def rounded_up(error: float, digits: int = 1) -> float:
    """Return an error to so many digits, for writing. To round it down would claim too much.

    Examples
    --------
    >>> rounded_up(0.0149), rounded_up(0.3)
    (0.02, 0.3)
    """
    return float(Context(prec=digits, rounding=ROUND_UP).create_decimal(f"{error:.12g}"))


def difference(a: Array, b: Array) -> Array:
    """Return ``a - b``, with the sum of their errors if they have any."""
    value = np.asarray(a) - np.asarray(b)
    if isinstance(a, Approximate) or isinstance(b, Approximate):
        return Approximate(value, error_of(a) + error_of(b))
    return value


def broadcast(x: Array, shape: tuple[int, ...]) -> Array:
    """Return a copy of ``x`` in this shape, with its error if it has one."""
    value = np.asarray(x) + np.zeros(shape)
    return Approximate(value, x.error) if isinstance(x, Approximate) else value


def joined(parts: Sequence[Array]) -> Array:
    """Concatenate ``parts``, with their errors if they have any."""
    value = np.concatenate([np.asarray(part) for part in parts])
    if any(isinstance(part, Approximate) for part in parts):
        return Approximate(value, np.concatenate([error_of(part) for part in parts]))
    return value


def two_sided(logs: Array) -> Array:
    """Return the logs of a plot grid with errors that hold downwards too.

    A grid's error e stands for the absolute error that `exp` gives it, v (exp(e) - 1). Once that reaches the
    value v itself, the log has no lower bound.

    Examples
    --------
    >>> two_sided(Approximate([0, 0], np.log([1.5, 2.5]))).error.round(3)
    array([0.693,   inf])
    """
    if not isinstance(logs, Approximate):
        return logs
    with np.errstate(divide="ignore", over="ignore"):
        return Approximate(logs, -np.log1p(-np.minimum(np.expm1(logs.error), 1)))


def exp(logs: Array) -> Array:
    """Return the exponential, with its error if ``logs`` has one."""
    with np.errstate(over="ignore", invalid="ignore"):
        value = np.exp(np.asarray(logs))
        if isinstance(logs, Approximate):
            # A value that underflows can still have a large error.
            error = np.exp(np.asarray(logs) + logs.error) * -np.expm1(-logs.error)
            return Approximate(value, np.where(np.asarray(logs) > -np.inf, error, 0.0))
    return value
