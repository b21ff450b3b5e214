"""What shows a stochastic order or its failure: the two CDFs, or for sets their difference over a plane."""

from collections.abc import Sequence

import numpy as np

from cdn_core.factors.roles import AtMost
from cdn_core.models.approximate import Approximate, difference, error_of, exp
from cdn_core.models.checks.gap import ROUNDING
from cdn_core.models.events import Event
from cdn_core.models.grids.axis import Axis
from cdn_core.models.grids.window import Window, windows_of
from cdn_core.models.model import Model
from cdn_core.models.ordering import Ordering
from cdn_core.types import Array


def shared_windows(model: Model, ordering: Ordering, condition: Event) -> list[Window]:
    """A window for each pair of compared variables, stretched to the crossing if that is near."""
    own = windows_of(model, list(dict.fromkeys(ordering.a + ordering.b)), condition)
    windows = [own[a].joined(own[b]) for a, b in zip(ordering.a, ordering.b, strict=True)]
    for place, t in enumerate(ordering.crossing or ()):
        window = windows[place]
        width = window.high - window.low
        if window.low - width / 2 < t < window.high + width / 2:
            windows[place] = window.around(t)
    return windows


def compared_cdfs(
    model: Model, ordering: Ordering, thresholds: Sequence[Array], condition: Event
) -> tuple[Array, Array]:
    """The CDFs of the two sets at the same thresholds, one array of them for each pair."""
    first, second = (
        exp(model.log_conditional(dict(zip(names, map(AtMost, thresholds), strict=True)), condition))
        for names in (ordering.a, ordering.b)
    )
    return first, second


def cdf_difference(model: Model, ordering: Ordering, x: Axis, y: Axis, condition: Event) -> Array:
    """F_a - F_b over the first two thresholds, and 0 where that is within its error or rounding.

    Any other thresholds are at the crossing, or else unbounded.

    Examples
    --------
    >>> from cdn_core import CDN, Gaussian
    >>> from cdn_core.models.ordering import stochastic_order
    >>> model = CDN([Gaussian(["A", "B"]), Gaussian(["C", "D"], mean=1)])
    >>> axis = Axis("t", np.linspace(-2, 2, 5))
    >>> bool(cdf_difference(model, stochastic_order(model, ["A", "B"], ["C", "D"]), axis, axis, {}).min() > 0)
    True
    """
    rest = (ordering.crossing or (np.inf,) * len(ordering.a))[2:]
    first, second = compared_cdfs(
        model, ordering, [x.points, y.points[:, None], *map(np.array, rest)], condition
    )
    gaps = difference(first, second)
    beyond = np.abs(gaps) > error_of(gaps) + ROUNDING * np.maximum(first, second)
    return Approximate(np.where(beyond, gaps, 0.0), error_of(gaps))
