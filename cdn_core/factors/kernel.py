"""A kernel is a family's CDF in the coordinates that make it simplest, with no names or marginals.

Every coordinate increases with its variable, and +inf marginalises it.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from cdn_core.types import Array


class Kernel(ABC):
    """A joint CDF, its mixed partials and its box probabilities, all in logs."""

    theta: Any = 0.0
    """The one number in which kernels of equal `stack_key` differ; an array once they are stacked."""

    smooth = True
    """Whether it has a density, so that a narrow interval can be integrated from a few of its values."""

    @property
    def least_share(self) -> float:
        """The smallest share of a CDF value that a difference of such values still gives accurately."""
        return 1e-4

    @property
    def stack_key(self) -> Hashable:
        """Kernels with equal keys can be evaluated together."""
        return id(self)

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
