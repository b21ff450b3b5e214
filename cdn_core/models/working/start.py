"""Where a walk can start: a typical point, the possible roots, and the variables that must stay out."""

from collections.abc import Collection

import numpy as np

from cdn_core.drawing.plot_windows import Window, sampled_windows
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import ROUGH_SIZE

_LOWEST_WEIGHT = 0.1  # at a lowest level, everything that is read at the level below is a dull zero


def typical_point(model: CDN | MixedCDN) -> tuple[dict[str, float], dict[str, Window]]:
    """Round values near the medians and likely level indices, with each variable's usual range.

    The levels all come from one draw, since the commonest level of each may be impossible together.
    """
    windows = sampled_windows(model, model.variables)
    point = {name: window.middle for name, window in windows.items()}
    if model.levels:
        draws = model.typical_sample(ROUGH_SIZE)
        levels = {name: draws[name].astype(int) for name in model.levels}
        weights = [np.bincount(seen)[seen] * np.where(seen, 1, _LOWEST_WEIGHT) for seen in levels.values()]
        row = np.log(weights).sum(axis=0).argmax()
        point |= {name: float(seen[row]) for name, seen in levels.items()}
    return point, windows


def possible_roots(model: CDN | MixedCDN, absent: Collection[str] = ()) -> list[str]:
    """The variables that messages reach: in a mixed CDN, only those with a copula."""
    if isinstance(model, CDN):
        return [name for name in model.variables if name not in absent]
    covered = {name for copula in model.copulas for name in copula.variables}
    return [name for name in model.variables if name in covered]


def tied_variables(model: CDN, absent: Collection[str] = ()) -> list[str]:
    """Variables to marginalise, besides ``absent``, so that the rest have a joint density.

    Examples
    --------
    >>> from cdn_core.factors.catalogue import default_factor
    >>> tied_variables(CDN([default_factor("minimum", ["X", "Y", "Z"])]), absent=["X"])
    ['Z']
    """
    found: list[str] = []
    for factor in model.factors.values():
        if getattr(factor, "tied", False):
            no_value = {*absent, *found, *model.levels}
            found += [name for name in factor.variables if name not in no_value][1:]
    return found
