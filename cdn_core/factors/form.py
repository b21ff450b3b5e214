"""How a factor is computed: a kernel, and for each variable an increasing map onto its coordinate.

The map is y = (x - loc) / scale, followed in a copula by the marginal CDF of y and the inverse of the
kernel's own. Forms that differ only in their numbers are stacked and evaluated as one.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, cast

import numpy as np

from cdn_core.factors.kernel import CopulaKernel, Kernel
from cdn_core.interruption import checkpoint
from cdn_core.types import Array

# At the very end of a support u or 1 - u is 0 while the density is not; the limit is taken from inside.
_LOG_TINY = -745.0


class Margin(Protocol):
    """A univariate distribution with no location or scale."""

    def logpdf(self, y: Array) -> Array:
        """The log density."""

    def log_tails(self, y: Array) -> tuple[Array, Array]:
        """The logs of the CDF and of its complement."""

    def quantile(self, log_u: Array) -> Array:
        """The point at which the log CDF is ``log_u``."""


@dataclass(frozen=True, eq=False)
class Form:
    """A kernel with the location, the scale and, in a copula, the margin of each variable."""

    kernel: Kernel
    loc: Sequence[float] | Array
    scale: Sequence[float] | Array
    margins: tuple[Margin, ...] = ()

    @classmethod
    def plain(cls, kernel: Kernel, arity: int, margins: tuple[Margin, ...] = ()) -> "Form":
        """The form whose variables are neither shifted nor scaled."""
        return cls(kernel, (0.0,) * arity, (1.0,) * arity, margins)

    @cached_property
    def numbers(self) -> tuple[float, ...]:
        """All that forms with one `stack_key` differ in."""
        return (self.kernel.theta, *self.loc, *self.scale)

    @property
    def stack_key(self) -> tuple[Hashable, tuple[Margin, ...]]:
        """Forms with equal keys and arities can be stacked."""
        return self.kernel.stack_key, self.margins

    def marginal(self, kept: tuple[int, ...]) -> "Form":
        """The form of the variables at these positions."""
        margins = tuple(self.margins[i] for i in kept) if self.margins else ()
        loc, scale = [self.loc[i] for i in kept], [self.scale[i] for i in kept]
        return Form(self.kernel.marginal(kept), loc, scale, margins)

    def coordinate(self, i: int, x: Array) -> Array:
        """The kernel's coordinate for variable ``i`` at ``x``."""
        y = (x - self.loc[i]) / self.scale[i]
        if not self.margins:
            return y
        return cast(CopulaKernel, self.kernel).coordinate(*self.margins[i].log_tails(y))

    def coordinate_and_slope(self, i: int, x: Array) -> tuple[Array, Array]:
        """`coordinate`, and the log of its derivative by ``x``."""
        y, slope = (x - self.loc[i]) / self.scale[i], -np.log(self.scale[i])
        if not self.margins:
            return y, slope
        kernel, margin = cast(CopulaKernel, self.kernel), self.margins[i]
        density, tails = margin.logpdf(y), margin.log_tails(y)
        if min(tail.min(initial=0.0) for tail in tails) == -np.inf:
            log_u, log_v = (np.where((t == -np.inf) & (density > -np.inf), _LOG_TINY, t) for t in tails)
            tails = log_u, log_v
        c = kernel.coordinate(*tails)
        return c, slope + density + kernel.log_slope(*tails, c)

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Exact draws of the variables, of shape (arity, n)."""
        draws = self.kernel.sample(len(self.loc), n, rng)
        for i, margin in enumerate(self.margins):
            checkpoint()
            draws[i] = margin.quantile(cast(CopulaKernel, self.kernel).log_uniform(draws[i]))
        draws *= np.array(self.scale)[:, None]
        draws += np.array(self.loc)[:, None]
        return draws


def stack(forms: Sequence[Form], ndim: int) -> Form:
    """One form for arguments with ``ndim`` axes, of which the first runs over ``forms``."""
    first, arity = forms[0], len(forms[0].loc)
    numbers = np.array([form.numbers for form in forms]).T.reshape((-1, len(forms)) + (1,) * (ndim - 1))
    kernel = first.kernel.stacked([form.kernel for form in forms], numbers[0])
    return Form(kernel, numbers[1 : 1 + arity], numbers[1 + arity :], first.margins)
