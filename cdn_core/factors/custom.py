"""The kernel of a user's own factor, built from its `log_partial` alone.

An interval is a difference of the CDF. Where that cancels, the next partial is integrated instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, product

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.factor import Factor
from cdn_core.factors.kernel import Form, Kernel, apply_slopes
from cdn_core.factors.logs import log_subtract
from cdn_core.factors.quadrature import log_integral_between
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_NESTING = 2  # each nested integral multiplies the cost by a hundred or more


def custom_form(factor: Factor) -> Form:
    """The form of any object that follows the `Factor` protocol."""
    arity = len(factor.variables)
    return Form.plain(_CustomKernel(factor, tuple(range(arity))), arity)


@dataclass(frozen=True, eq=False)
class _CustomKernel(Kernel):
    factor: Factor
    kept: tuple[int, ...]
    strict: bool = True
    """Whether NaN is an error. Quadrature reaches points at which any formula may overflow."""

    def marginal(self, kept: tuple[int, ...]) -> Kernel:
        return _CustomKernel(self.factor, tuple(self.kept[i] for i in kept))

    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        subsets = [tuple(compress(slopes, bits)) for bits in product((0, 1), repeat=len(slopes))]
        table = np.array([self._log_partial(c, wrt) for wrt in subsets])
        return apply_slopes(table.reshape((2,) * len(slopes) + table.shape[1:]), list(slopes.values()))

    def _log_partial(self, c: Sequence[Array] | Array, wrt: tuple[int, ...]) -> Array:
        """Ask the factor, in flat arrays, for just those points whose answer is not plainly 0 or 1."""
        checkpoint()
        points = np.array(np.broadcast_arrays(*c))
        zero = (points == -np.inf).any(axis=0) | (points[list(wrt)] == np.inf).any(axis=0)
        asked = ~zero & (points < np.inf).any(axis=0)
        result = np.where(zero, -np.inf, 0.0)
        if asked.any():
            x = np.full((len(self.factor.variables), np.count_nonzero(asked)), np.inf)
            x[list(self.kept)] = points[:, asked]
            positions = tuple(self.kept[i] for i in wrt)
            result[asked] = self._checked(self.factor.log_partial(list(x), positions), x, positions)
        return result

    def _checked(self, answer: Array, x: Array, wrt: tuple[int, ...]) -> Array:
        title = f"{type(self.factor).__name__} factor on {', '.join(self.factor.variables)}"
        answer = np.asarray(answer, dtype=float)
        if answer.shape not in ((), x.shape[1:]):
            raise ModelError(f"{title}: log_partial must return shape {x.shape[1:]}, got {answer.shape}.")
        if self.strict and np.isnan(answer).any():
            point = x[:, np.isnan(answer).argmax()].tolist()
            raise ModelError(f"{title}: log_partial gave NaN at {point} with wrt={wrt}; a zero is -inf.")
        return answer

    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        return _CustomKernel(self.factor, self.kept, strict=False)._log_box(low, high, wrt, _MAX_NESTING)

    def _log_box(self, low: Array, high: Array, wrt: tuple[int, ...], nesting: int) -> Array:
        """Take the difference along one interval; where that cancels, integrate the derivative instead."""
        spanned = np.flatnonzero((low > -np.inf).any(axis=1))
        if not spanned.size:
            return self._log_partial(high, wrt)
        i = int(spanned[0])

        def at(which: Array, x: Array, wrt: tuple[int, ...], nesting: int) -> Array:
            inner_low, inner_high = (np.repeat(end[:, which], x.shape[1], axis=1) for end in (low, high))
            inner_low[i], inner_high[i] = -np.inf, x.ravel()
            return self._log_box(inner_low, inner_high, wrt, nesting).reshape(x.shape)

        below, top = at(np.arange(low.shape[1]), np.stack([low[i], high[i]], axis=1), wrt, nesting).T
        result = log_subtract(top, below)
        lost = np.flatnonzero(result < top + np.log(self.least_share))
        if nesting and lost.size:
            deeper = tuple(sorted((*wrt, i)))
            result[lost] = log_integral_between(
                lambda which, x: at(lost[which], x, deeper, nesting - 1), low[i, lost], high[i, lost]
            )
        return result
