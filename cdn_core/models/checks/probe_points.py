"""The points at which the two sides of a claim are evaluated.

Each variable of the two sides gets *marks*: its levels, or about seven conditional quantiles. A *probe*
bounds some of one side's variables at their marks; a side has every such probe, or a seeded selection if that
would be over a hundred.
"""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from cdn_core.factors.roles import AtMost, Interval, Role
from cdn_core.graphs.claims import Claim
from cdn_core.models.events import Event, batch_of, map_points
from cdn_core.models.inversion import invert
from cdn_core.models.model import ROUGH_SIZE, Model
from cdn_core.models.ordinal import VariableType
from cdn_core.models.weighted_samples import has_simulated_cdf, sampled_quantiles
from cdn_core.types import Array

_SHARES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
_GRID_SHARES = ndtr(np.linspace(-2.4, 2.4, 13))
_WIDEST_STEP = 0.7
_MAX_LEVELS = 32
_MAX_PROBES = 100


def marks_of(model: Model, claim: Claim, condition: Event) -> dict[str, Array]:
    """Where to probe each variable of the two sides: an array (marks, settings of the condition)."""
    count, marks = math.prod(batch_of(condition)), {}
    simulated = [name for name in claim.a + claim.b if has_simulated_cdf(model, name, condition)]
    sampled = sampled_quantiles(model, simulated, _SHARES, condition)
    for name in claim.a + claim.b:
        if model.types[name].discrete:
            cuts = len(model.levels[name]) - model.types[name].ordered
            kept = min(cuts, _MAX_LEVELS if model.types[name].ordered else _MAX_PROBES - 1)
            points = np.linspace(0, cuts - 1, kept).round()[:, None]
        elif name in sampled:
            points = sampled[name].reshape(-1, count)
        else:
            points = _rough_quantiles(model, name, condition)
        marks[name] = np.broadcast_to(points, (len(points), count))
    return marks


def _rough_quantiles(model: Model, name: str, condition: Event) -> Array:
    """Interpolate one query of the conditional CDF. Exact quantiles take five, and are only the fallback."""
    inner = np.quantile(model.typical_sample(ROUGH_SIZE)[name], _GRID_SHARES)
    beyond = np.ptp(inner) * np.array([0.15, 0.4, 1.0])
    points = np.concatenate([inner[0] - beyond[::-1], inner, inner[-1] + beyond])
    cdf = np.exp(np.asarray(model.log_conditional({name: AtMost(points[:, None])}, condition)))
    probits = ndtri(np.clip(np.maximum.accumulate(cdf), 1e-9, 1 - 1e-9))
    marks = np.column_stack([np.interp(ndtri(_SHARES), column, points) for column in probits.T])
    # Each setting falls back by itself, so that a point of a curve has the gap that it has alone.
    fine = (
        (np.diff(cdf, axis=0).max(axis=0) <= _WIDEST_STEP) & (cdf[0] <= _SHARES[0]) & (cdf[-1] >= _SHARES[-1])
    )
    if not fine.all():
        rest = map_points(condition, lambda x: x[~fine] if x.size > 1 else x)
        marks[:, ~fine] = invert(model.restricted([name], rest), name, _SHARES[:, None], rest)
    return marks


class Probes:
    """The events at which one side of a claim is probed; each bounds some of its variables at their marks.

    An unordered variable is put at its mark instead, so that the order of its levels plays no part.
    ``single`` tells which probes bound just one variable, and ``exhaustive`` whether they settle every cell
    of a table. The first bounds nothing.
    """

    def __init__(
        self, names: tuple[str, ...], marks: Mapping[str, Array], types: Mapping[str, VariableType]
    ) -> None:
        self.names = names
        self.choices, complete = _choices([len(marks[name]) for name in names])
        self.single = (self.choices > 0).sum(axis=1) == 1
        self._bounds = {name: np.pad(marks[name], ((1, 0), (0, 0)), constant_values=np.inf) for name in names}
        self._unordered = {name: len(types[name].levels) for name in names if not types[name].ordered}
        self.exhaustive = complete and all(
            len(marks[name]) + types[name].ordered == len(types[name].levels) for name in names
        )

    def __len__(self) -> int:
        return len(self.choices)

    def event(self, axis: int, rows: Array | slice = np.s_[:]) -> Event:
        """Some of the probes as one event, with an extra ``axis`` for those of the other side."""
        return {
            name: self._role(name, np.expand_dims(bounds[chosen], axis))
            for (name, bounds), chosen in zip(self._bounds.items(), self.choices[rows].T, strict=True)
        }

    def met_by(self, draws: Mapping[str, Array], setting: int) -> Array:
        """Whether each probe, at this setting of the condition, holds for each draw: (probes, draws)."""
        met = np.array(True)
        for (name, bounds), chosen in zip(self._bounds.items(), self.choices.T, strict=True):
            marks, x = bounds[:, setting, None], draws[name]
            own = (x == marks) | np.isinf(marks) if name in self._unordered else x <= marks
            met = met & own[chosen]
        return met

    def _role(self, name: str, marks: Array) -> Role:
        if name not in self._unordered:
            return AtMost(marks)
        return Interval(np.where(np.isinf(marks), 0, marks) - 1, np.minimum(marks, self._unordered[name] - 1))


def _choices(counts: list[int]) -> tuple[Array, bool]:
    """Rows of one mark for each variable, from 1 (0 leaves it free), and whether these are all there are."""
    if math.prod(count + 1 for count in counts) <= _MAX_PROBES:
        return np.array(list(product(*(range(count + 1) for count in counts)))), True
    rng, size = np.random.default_rng(0), len(counts)
    alone = [
        np.outer(np.ceil(count * np.array([0.25, 0.5, 0.75])), np.eye(size)[place])
        for place, count in enumerate(counts)
    ]
    # An event on all of many variables is too rare to show a gap, so a probe bounds about three of them.
    together = np.ceil(rng.random((_MAX_PROBES // 2, size)) * counts)
    together *= rng.random(together.shape) < 3 / size
    return np.unique(np.vstack([np.zeros(size), *alone, together]).astype(int), axis=0), False
