"""How a factor is computed: a kernel, and for each variable an increasing map onto its coordinate.

A `Kernel` is a family's CDF in the coordinates that make it simplest, with no names or marginals; +inf
marginalises a coordinate. A `Form` adds the maps: y = (x - loc) / scale, followed in a copula by the
marginal CDF of y and the inverse of the kernel's own. Forms that differ only in their numbers are stacked
and evaluated as one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np

from cdn_core.factors.logs import has_nan
from cdn_core.factors.margins import Margin
from cdn_core.progress import checkpoint
from cdn_core.types import Array, Plain

# At the very end of a support u or 1 - u is 0 while the density is not; the limit is taken from inside.
_LOG_TINY = -745.0
_MAX_PLAIN_SCALE = 1e20  # in more extreme units, plain numbers might leave the engine's range
_MIN_SCANNED = 4096  # in a larger table, looking for NaN is quicker than replacing it

PlainPartials: TypeAlias = Callable[[Sequence[Array]], Plain | None]
"""Maps arguments of shape (kernels, points) to their tables, or to None if some point is too far out."""


class Kernel(ABC):
    """A joint CDF, its mixed partials and its box probabilities, all in logs."""

    theta: Any = 0.0
    """The one number in which kernels of equal `stack_key` differ; an array once they are stacked."""

    smooth = True
    """Whether it has a density, so that a narrow interval can be integrated from a few of its values."""

    plain = False
    """Whether it has `plain_partials`. If so, it is exchangeable."""

    @property
    def accuracy(self) -> float:
        """The relative error to expect in a table entry; 0 when it is exact to rounding."""
        return 0.0

    def accuracy_given(self, closed: int) -> float:
        """The `accuracy` of `log_closed_partials` with this many closed positions."""
        return self.accuracy

    def work_given(self, count: int) -> float:
        """About the multiplications in one partial by ``count`` positions; 0 unless it is a long integral."""
        return 0.0

    @property
    def least_share(self) -> float:
        """The smallest share of a CDF value that a difference of such values still gives accurately."""
        return 1e-4

    @property
    def stack_key(self) -> Hashable:
        """Kernels with equal keys can be evaluated together."""
        return id(self)

    @property
    def shape_key(self) -> Hashable:
        """Kernels with equal keys are the same CDF, but for rounding."""
        return object() if self.stack_key == id(self) else (type(self), self.stack_key, f"{self.theta:.14g}")

    def stacked(self, kernels: Sequence[Any], theta: Array) -> "Kernel":
        """These kernels of its `stack_key` as one. They and their thetas run along the batch's first axis."""
        return self

    def marginal(self, kept: tuple[int, ...]) -> "Kernel":
        """The kernel of the coordinates at these positions; an exchangeable kernel is its own."""
        return self

    @abstractmethod
    def log_partials(self, c: Sequence[Array], slopes: Mapping[int, Array]) -> Array:
        """The log partials by every subset of the positions in ``slopes``: shape (2,) * subsets + batch.

        ``slopes`` holds, in increasing order of position, log dc/dx for the chain rule. The result is
        a new array, in which NaN stands for a zero that arose from infinite arguments.
        """

    def log_closed_partials(
        self, c: Sequence[Array], slopes: Mapping[int, Array], closed: Sequence[int]
    ) -> Array:
        """Those of `log_partials` that differentiate by all the positions ``closed``, which have no axes.

        A kernel overrides this if it can leave out the others.
        """
        return self.log_partials(c, slopes)[tuple(1 if i in closed else slice(None) for i in slopes)]

    def plain_partials(self, slopes: Sequence[Array], closed: int) -> PlainPartials:
        """`log_closed_partials` by all the positions, of which the first ``closed`` are, in plain numbers.

        It is asked of stacked kernels that are `plain`. ``slopes`` holds a column of dc/dx for each position.
        """
        raise NotImplementedError

    @abstractmethod
    def log_box(self, low: Array, high: Array, wrt: tuple[int, ...]) -> Array:
        """The log probability of (low, high], differentiated at ``high`` by the positions ``wrt``.

        Both have shape (arity, n), and ``low`` is -inf in the rows ``wrt``. Nothing may cancel here:
        it is called for the points at which differences of `log_partials` did.
        """

    def sample(self, arity: int, n: int, rng: np.random.Generator) -> Array:
        """Exact draws of the coordinates, of shape (arity, n)."""
        raise NotImplementedError


class CopulaKernel(Kernel):
    """A kernel that knows its own marginal CDF u, so that any other marginal can take its place."""

    @abstractmethod
    def coordinate(self, log_u: Array, log_v: Array) -> Array:
        """The coordinate at which the marginal CDF is u, given the logs of u and of v = 1 - u."""

    @abstractmethod
    def log_slope(self, log_u: Array, log_v: Array, c: Array) -> Array:
        """log dc/du."""

    @abstractmethod
    def log_uniform(self, c: Array) -> Array:
        """log u: the inverse of `coordinate`."""


def apply_slopes(table: Array, slopes: Sequence[Any]) -> Array:
    """Add each log slope, in place, to entry 1 of its axis of the table."""
    for axis, slope in enumerate(slopes):
        table[(slice(None),) * axis + (1,)] += slope
    return table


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

    @cached_property
    def _maps(self) -> list[tuple[Any, Any, Any]]:
        """Each variable's location, scale and log dy/dx."""
        return list(zip(self.loc, self.scale, -np.log(self.scale), strict=True))

    @property
    def stack_key(self) -> tuple[Hashable, tuple[Margin, ...]]:
        """Forms with equal keys and arities can be stacked."""
        return self.kernel.stack_key, self.margins

    @property
    def shape_key(self) -> Hashable:
        """Forms with equal keys differ only in their locations and scales, or by rounding."""
        return self.kernel.shape_key, self.margins, len(self.loc)

    def marginal(self, kept: tuple[int, ...]) -> "Form":
        """The form of the variables at these positions."""
        margins = tuple(self.margins[i] for i in kept) if self.margins else ()
        loc, scale = [self.loc[i] for i in kept], [self.scale[i] for i in kept]
        return Form(self.kernel.marginal(kept), loc, scale, margins)

    @property
    def swapped(self) -> "Form":
        """The form of a pair that `can_be_plain`, with its variables in the other order."""
        return Form(self.kernel, self.loc[::-1], self.scale[::-1])

    def coordinate(self, i: int, x: Array) -> Array:
        """The kernel's coordinate for variable ``i`` at ``x``."""
        y = (x - self.loc[i]) / self.scale[i]
        if not self.margins:
            return y
        return cast(CopulaKernel, self.kernel).coordinate(*self.margins[i].log_tails(y))

    def coordinate_and_slope(self, i: int, x: Array) -> tuple[Array, Array]:
        """`coordinate`, and the log of its derivative by ``x``."""
        loc, scale, slope = self._maps[i]
        y = x - loc
        y /= scale
        if not self.margins:
            return y, slope
        kernel, margin = cast(CopulaKernel, self.kernel), self.margins[i]
        density, tails = margin.logpdf(y), margin.log_tails(y)
        if min(tail.min(initial=0.0) for tail in tails) == -np.inf:
            log_u, log_v = (np.where((t == -np.inf) & (density > -np.inf), _LOG_TINY, t) for t in tails)
            tails = log_u, log_v
        c = kernel.coordinate(*tails)
        return c, slope + density + kernel.log_slope(*tails, c)

    def log_partials(self, x: Sequence[Array], wrt: Collection[int], closed: Sequence[int] = ()) -> Array:
        """The log partials by every subset of the positions ``wrt`` that holds the ``closed`` ones.

        The shape is (2,) * (len(wrt) - len(closed)) + batch.
        """
        coordinates, slopes = [], {}
        for i, own in enumerate(x):
            if i in wrt:
                c, slopes[i] = self.coordinate_and_slope(i, own)
            else:
                c = self.coordinate(i, own)
            coordinates.append(c)
        if closed:
            table = self.kernel.log_closed_partials(coordinates, slopes, closed)
        else:
            table = self.kernel.log_partials(coordinates, slopes)
        if table.size < _MIN_SCANNED or has_nan(table):
            np.fmax(table, -np.inf, out=table)
        return table

    def log_partial(self, x: Sequence[Array], wrt: Sequence[int]) -> Array:
        """The one log partial by all the positions ``wrt``, at arguments that broadcast."""
        ndim = 1 + max(own.ndim for own in x)
        with np.errstate(all="ignore"):
            padded = [np.array(own, ndmin=ndim) for own in x]
            return stack([self], ndim).log_partials(padded, wrt, closed=sorted(wrt))[0]

    def plain_partials(self, closed: int) -> PlainPartials:
        """The kernel's `plain_partials` in the variables' units, which overwrites its arguments."""
        slopes = 1 / np.asarray(self.scale)
        maps, evaluate = (
            list(zip(self.loc, slopes, strict=True)),
            self.kernel.plain_partials(list(slopes), closed),
        )

        def in_units(x: Sequence[Array]) -> Plain | None:
            for own, (loc, slope) in zip(x, maps, strict=True):
                own -= loc
                own *= slope
            return evaluate(x)

        return in_units

    @property
    def can_be_plain(self) -> bool:
        """Whether it has `plain_partials`."""
        if not self.kernel.plain or self.margins:
            return False
        return min(self.scale) > 1 / _MAX_PLAIN_SCALE and max(self.scale) < _MAX_PLAIN_SCALE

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
