"""One variable's fitted distribution given its parents: the unit that the graph search scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from cdn_core.fitting.data.dataset import Dataset
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.types import Array


@dataclass(frozen=True, eq=False)
class Conditional(ABC):
    """A fitted conditional marginal, on standardised data.

    Attributes
    ----------
    score
        An estimate of the log marginal likelihood; scores of one variable on the same rows compare.
    """

    name: str
    parents: tuple[str, ...]
    score: float
    converged: bool

    @abstractmethod
    def marginal(self, data: Dataset) -> Marginal:
        """It as a model's marginal, in the units of the data that it was fitted to."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of its free parameters."""

    @abstractmethod
    def moved(self, step: Array, data: Dataset) -> Self:
        """It with `size` unconstrained coordinates of order 1 moved by `step`."""

    def least_step(self, data: Dataset) -> Array:
        """How far down each of those coordinates may move."""
        return np.full(self.size, -np.inf)

    @abstractmethod
    def residuals(self, data: Dataset) -> Array:
        """The rows' scores (m, n) by its intercepts: a variable that predicts them would be a good parent."""
