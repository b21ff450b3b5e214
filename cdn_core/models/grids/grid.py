"""A model's density, log density or CDF along one axis or over two, given a condition.

The engine broadcasts a row against a column, so only the factors on both variables are evaluated at every
point. Marginals are queries of their own, not sums over the grid, so they are right whatever it cuts off.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cdn_core.errors import SingularError
from cdn_core.factors.roles import AtMost
from cdn_core.models.approximate import error_of, exp
from cdn_core.models.cdn import CDN
from cdn_core.models.events import Event
from cdn_core.models.grids.axis import Axis
from cdn_core.models.model import Model
from cdn_core.types import Array

Scale = Literal["pdf", "log", "cdf"]

LOG_DEPTH = 16.0
"""How far below its peak a log density is worth showing."""
_SPIKE = 4.0  # times the highest value outside the top cells
_TOP_CELLS = 0.004


@dataclass(frozen=True, eq=False)
class Grid:
    """Values on ``axes``. With two, rows follow the second and columns the first.

    Attributes
    ----------
    scale
        What the values are. Variables with no joint density have "cdf" whatever was asked for.
    error
        The largest absolute error; for a log density, among the values within 5 of the peak.
    singular
        Why a density was not given, if it was not.
    unknown
        The share of the values whose error has no finite estimate, and so is not in ``error``.
    """

    axes: tuple[Axis, ...]
    values: Array
    scale: Scale
    error: float = 0.0
    singular: str = ""
    unknown: float = 0.0

    @property
    def range(self) -> tuple[float, float]:
        """The values worth telling apart. A pole of the density, or a far tail of its log, is left out."""
        finite = self.values[np.isfinite(self.values)]
        if self.scale == "cdf" or not finite.size:
            return 0.0, 1.0
        peak = float(finite.max())
        if self.scale == "log":
            low = max(float(finite.min()), peak - LOG_DEPTH)
            return low - 0.1 * (peak - low or 1.0), peak
        if all(axis.levels for axis in self.axes):
            return 0.0, peak or 1.0
        rank = finite.size - 2 - int(_TOP_CELLS * finite.size)
        below_top = float(np.partition(finite, rank)[rank])
        # Cells that hold nearly all there is are a narrow peak, not a pole, and must not be cut.
        return 0.0, (min(peak, _SPIKE * below_top) if below_top > peak / 100 else peak) or 1.0


def tabulate(model: Model, axes: Sequence[Axis], condition: Event, scale: Scale = "pdf") -> Grid:
    """Evaluate ``model`` on one or two axes. Variables on neither and not in ``condition`` are marginalised.

    Examples
    --------
    >>> from cdn_core import CDN, Minimum
    >>> axes = [Axis(name, np.linspace(-1, 1, 3)) for name in "XY"]
    >>> grid = tabulate(CDN([Minimum(["X", "Y"])]), axes, {})
    >>> grid.scale, grid.values.shape
    ('cdf', (3, 3))
    """
    singular = ""
    if scale != "cdf":
        try:
            logs = model.log_conditional({one.name: one.role(i) for i, one in enumerate(axes)}, condition)
        except SingularError as error:
            scale, singular = "cdf", str(error)
    if scale == "cdf":
        bounds = {one.name: AtMost(one.role(i).arrays[-1]) for i, one in enumerate(axes)}
        logs = model.log_conditional(bounds, condition)
    found = logs if scale == "log" else exp(logs)
    values = np.asarray(found)
    errors = error_of(found)
    known = np.isfinite(errors)
    telling = known & (values >= values.max() - 5) if scale == "log" else known
    return Grid(
        tuple(axes), values, scale, float(errors.max(initial=0, where=telling)), singular, 1 - known.mean()
    )


def is_singular(model: Model) -> bool:
    """Whether a factor ties variables together, so that all of them at once have no density."""
    factors = model.factors.values() if isinstance(model, CDN) else ()
    return any(
        getattr(factor, "tied", False) and sum(name not in model.levels for name in factor.variables) > 1
        for factor in factors
    )


def margins_of(model: Model, grid: Grid, condition: Event) -> list[Grid]:
    """The marginal along each axis: a CDF if the grid holds one, and else a density."""
    scale: Scale = "cdf" if grid.scale == "cdf" else "pdf"
    return [tabulate(model, [axis], condition, scale) for axis in grid.axes]


def empirical(axis: Axis, draws: Array, scale: Scale, bins: int = 32) -> tuple[Array, Array]:
    """The edges and heights of a sample's histogram over ``axis``, or of its CDF, on the same scale.

    Examples
    --------
    >>> empirical(Axis("A", np.arange(2), ("no", "yes")), np.array([0, 1, 1, 1]), "pdf")[1]
    array([0.25, 0.75])
    """
    count = len(axis.points) if axis.levels or scale == "cdf" else bins
    edges = np.linspace(*axis.span, count + 1)
    if scale == "cdf":
        return edges, np.searchsorted(np.sort(draws), axis.points, side="right") / len(draws)
    heights = np.histogram(draws, edges)[0] / len(draws) / np.diff(edges)
    with np.errstate(divide="ignore"):
        return edges, np.log(heights) if scale == "log" else heights
