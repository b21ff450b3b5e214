"""Stochastic order: A ⪯ B if F_A(t) ≥ F_B(t) at every t (thesis Definition 2.2.2 and section 3.5).

No finite search can prove this for continuous variables, so a result says how it was checked. A failure
is certain, and comes with a point that shows it. CDFs are compared in logs, and for single variables so are
survival functions, so that a crossing far out in either tail is seen.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, Unpack

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from cdn_core.display import Stated
from cdn_core.errors import QueryError
from cdn_core.factors.normal.box import sobol_points
from cdn_core.factors.roles import AtMost, Interval, Role
from cdn_core.graphs.names import Names, as_names
from cdn_core.models.approximate import error_of, rounded_up
from cdn_core.models.events import Event, EventReader, Points, one_point
from cdn_core.models.inversion import invert
from cdn_core.models.model import Conditions, Model, intervened, with_conditions
from cdn_core.models.ordinal import require_ordered
from cdn_core.models.weighted_samples import (
    cdf_dimensions,
    has_simulated_cdf,
    sampled_cdf_gaps,
    sampled_quantiles,
)
from cdn_core.types import Array

_SHARES = ndtr(np.linspace(-6, 6, 15))
_BETWEEN_QUANTILES = 32
_FAR = 2.0 ** np.arange(-2, 9, 0.5)  # in units of the range of the quantiles
_MAX_POINTS = 4096
_MAX_GRID = 2**16
_COSTLY_DIMENSIONS = 2  # of the integral in a CDF; thousands of those take seconds, and are no more accurate
_MIN_SAMPLED_THRESHOLDS, _MAX_SAMPLED_THRESHOLDS = 4, 128
_TOLERANCE = 1e-9
_USELESS_ERROR = 0.5  # of a log; a simulation that is so poor may not have found the mass at all
_POOR_ERROR = 0.04  # in the CDFs; samples can usually better it
_BLINDING_ERROR = 0.25  # in the CDFs; past it, finding no crossing says nothing
_VISIBLE_ERROR = 1e-4  # in the CDFs; a smaller one does not reach the digits of a crossing

_COMPLETE = "through the variables' quantiles and far into both tails"
_SEARCHED = "spread over the variables' quantiles, along every margin, and towards the largest gaps"
_SAMPLED = "over the variables' quantiles and along every margin, on weighted samples"

_Compare: TypeAlias = Callable[[Array], tuple[Array, Array, Array, Array]]


@dataclass(frozen=True, repr=False)
class Ordering(Stated):
    """Whether ``a`` ⪯ ``b``, which makes it truthy. Points list ordinal coordinates by level index.

    Attributes
    ----------
    relation
        "below" for a ⪯ b, "above" for b ⪯ a, "equal" for both, or "crossing" for neither. Only
        `undecided_order` gives "undecided".
    witness
        If the order fails, the point where F_a is furthest under F_b.
    crossing
        If the CDFs cross, a point where they do; on levels, the first past it.
    method
        How it was checked, or why it could not be.
    place
        The crossing in words, with levels by name.
    error
        If the CDFs are approximate, the largest gap between them that could go unseen; else 0.
    """

    a: tuple[str, ...]
    b: tuple[str, ...]
    relation: Literal["below", "above", "equal", "crossing", "undecided"]
    witness: tuple[float, ...] | None
    crossing: tuple[float, ...] | None
    method: str
    place: str = ""
    error: float = 0.0

    def __bool__(self) -> bool:
        return self.relation in ("below", "equal")

    @property
    def sentence(self) -> str:
        """The result in words."""
        a, b = (names[0] if len(names) == 1 else f"({', '.join(names)})" for names in (self.a, self.b))
        limit = f", as far as an error of {self.error:g} in the CDFs can tell" if self.error else ""
        return {
            "below": f"{a} is stochastically smaller than {b}: its CDF is nowhere lower{limit}.",
            "above": f"{a} is stochastically larger than {b}: its CDF is nowhere higher{limit}.",
            "equal": f"{a} and {b} have the same distribution{limit}.",
            "crossing": f"{a} and {b} are not stochastically ordered: their CDFs cross at {self.place}.",
            "undecided": f"The order of {a} and {b} is undecided.",
        }[self.relation]


@with_conditions
def stochastic_order(
    model: Model, a: Names, b: Names, given: Points | None = None, **conditions: Unpack[Conditions]
) -> Ordering:
    """Check whether the variables ``a`` are stochastically smaller than ``b``, paired in order.

    Parameters
    ----------
    model : Model
        The distribution.
    a, b : str or list of str
        One variable each, or equally many.
    {conditions}

    Examples
    --------
    >>> import cdn_core as cdn
    >>> model = cdn.CDN([cdn.Gaussian(["X", "Y"], mean=[0, 1], cov=[[1, 0], [0, 4]])])
    >>> cdn.stochastic_order(model, "X", "Y").sentence
    'X and Y are not stochastically ordered: their CDFs cross at -1.'
    """
    first, second = as_names(a, QueryError), as_names(b, QueryError)
    if not first or len(first) != len(second):
        raise QueryError(f"Compare equally many variables, one or more; got {len(first)} and {len(second)}.")
    model = intervened(model, given, conditions)
    reader = EventReader.of(model)
    for name in dict.fromkeys(first + second):
        reader.assign(name, "the comparison")
    condition = one_point(reader.conditions(given, **conditions))
    model.log_conditional({}, condition)

    pairs = list(zip(first, second, strict=True))
    grids = [_thresholds(model, pair, condition) for pair in pairs]
    compare = _comparison(model, first, second, condition)
    if by_samples := _sets_by_samples(model, pairs, grids, condition):
        (points, gaps, errors), where = by_samples, _SAMPLED
        log_ratio, signs = gaps, np.sign(gaps) * (np.abs(gaps) > errors)
    else:
        points, where = _search(grids, compare)
        log_ratio, signs, gaps, errors = compare(points)
    if len(pairs) == 1 and errors.max() > _POOR_ERROR:
        sampled, noise = sampled_cdf_gaps(model, pairs, [grids], condition)
        if noise < errors.max():  # the integrals still speak for the tails, which no draw reaches
            signs = np.where(np.abs(sampled) > noise, np.sign(sampled), signs)
            gaps, errors = sampled, np.array(noise)
    error = rounded_up(float(errors.max())) if errors.max() > _VISIBLE_ERROR else 0.0
    if error > _BLINDING_ERROR and not signs.min() < 0 < signs.max():
        raise QueryError(
            f"The CDFs are too uncertain here to be ordered: a gap of {min(error, 1):g} could go unseen."
            + " Try fewer or less extreme conditions." * bool(condition)
        )
    ordinal = [model.types[name].discrete for name in first]
    method = _method(len(points), where, all(ordinal), len(first))
    if any(model.types[one] != model.types[other] for one, other in pairs):
        method += " The levels differ, and are matched by their places in the order."
    if not (signs < 0).any():
        return Ordering(first, second, "below" if signs.any() else "equal", None, None, method, error=error)
    worst = np.lexsort((log_ratio, gaps, signs))[0]
    witness = tuple(points[worst].tolist())
    if not (signs > 0).any():
        return Ordering(first, second, "above", witness, None, method, error=error)

    ranks = np.transpose([np.searchsorted(grid, t) for grid, t in zip(grids, points.T, strict=True)])
    if len(first) > 1:
        # The worst gap of two sets often has a threshold far out, so start from a large gap near the middle.
        off_centre = np.abs(ranks - [len(grid) / 2 for grid in grids]).max(axis=1)
        worst = np.where((signs < 0) & (gaps <= gaps[worst] / 4), off_centre, np.inf).argmin()
    nearest = np.where(signs > 0, np.abs(ranks - ranks[worst]).sum(axis=1), np.inf).argmin()

    def text(point: Array) -> str:
        return ", ".join(_threshold_text(model, *each) for each in zip(pairs, grids, point, strict=True))

    if error and not any(ordinal):  # between the nearest points where the two signs are sure
        under = np.where(signs < 0, np.abs(ranks - ranks[nearest]).sum(axis=1), np.inf).argmin()
        ends = sorted(points[[under, nearest]], key=tuple)
        one, other = (text(end) if len(first) == 1 else f"({text(end)})" for end in ends)
        crossing, place = np.mean(ends, axis=0), one if one == other else f"a point between {one} and {other}"
    else:
        crossing = _crossing(compare, points[worst], points[nearest], any(ordinal))
        place = text(crossing)
    return Ordering(first, second, "crossing", witness, tuple(crossing.tolist()), method, place, error)


def undecided_order(model: Model, a: Sequence[str], b: Sequence[str], reason: str) -> Ordering:
    """What stands for an order that was refused, if the variables' CDFs can still be drawn together."""
    for pair in zip(a, b, strict=True):
        _level_count(model, pair)
    return Ordering(tuple(a), tuple(b), "undecided", None, None, reason)


def _level_count(model: Model, pair: tuple[str, str]) -> int:
    """That of both variables, which is 0 if they are continuous. A pair with no common scale is refused."""
    for name in pair:
        require_ordered(name, model.types, "a stochastic order")
    counts = {len(model.types[name].levels) for name in pair}
    if len(counts) > 1:
        raise QueryError(f"{pair[0]} and {pair[1]} must both be continuous, or have equally many levels.")
    return counts.pop()


def _threshold_text(model: Model, pair: tuple[str, str], grid: Array, t: float) -> str:
    """A number, or the name that each variable of the pair has for that level."""
    if not model.types[pair[0]].discrete:
        # Digits are counted from the variables' own scale there, so that rounding leaves a zero as 0.
        near = grid.take(np.searchsorted(grid, t) + np.arange(-1, 2) * _BETWEEN_QUANTILES, mode="clip")
        width = 2 * min(step for step in np.diff(near) if step)
        return f"{round(float(t), 2 - math.floor(math.log10(width))):z.15g}"
    return " / ".join(dict.fromkeys(model.levels[name][int(t)] for name in pair))


def _thresholds(model: Model, pair: tuple[str, str], condition: Event) -> Array:
    """The thresholds to try for one pair: all levels, or numbers through both variables' quantiles."""
    if count := _level_count(model, pair):
        return np.arange(count, dtype=float)
    simulated = [name for name in pair if has_simulated_cdf(model, name, condition)]
    found = sampled_quantiles(model, simulated, _SHARES, condition)
    for name in set(pair).difference(found):
        found[name] = invert(model.restricted([name], condition), name, _SHARES, condition)
    knots = list(found.values())
    low, high = np.min(knots), np.max(knots)
    inner = [np.linspace(own[:-1], own[1:], _BETWEEN_QUANTILES, endpoint=False).ravel() for own in knots]
    return np.unique(np.concatenate([*inner, [high], low - (high - low) * _FAR, high + (high - low) * _FAR]))


def _comparison(model: Model, a: Sequence[str], b: Sequence[str], condition: Event) -> _Compare:
    """At rows of points: a log ratio with the sign of F_a - F_b, that sign if sure, the gap, its error."""

    def logs(role: Callable[[Array], Role], points: Array) -> tuple[Array, Array]:
        events: list[Mapping[str, Role]] = [
            dict(zip(names, map(role, points.T), strict=True)) for names in (a, b)
        ]
        found = [model.log_conditional(event, condition, grid=len(a) == 1) for event in events]
        return np.array(found), np.array([error_of(each) for each in found])

    def compare(points: Array) -> tuple[Array, Array, Array, Array]:
        pair, errors = logs(AtMost, points)
        if len(a) == 1:
            survival, survival_errors = logs(lambda t: Interval(t, np.inf), points)
            upper = pair.min(axis=0) > -math.log(2)
            pair, errors = np.where(upper, survival[::-1], pair), np.where(upper, survival_errors, errors)
        shares = np.exp(np.minimum(pair, 0.0))  # a poor simulation can put one far over 1
        gaps, gap_errors = shares[0] - shares[1], (shares * np.minimum(errors, 1.0)).sum(axis=0)
        with np.errstate(invalid="ignore"):
            log_ratio = np.nan_to_num(pair[0] - pair[1], posinf=1e300, neginf=-1e300)
        # Beside a number that has underflowed, only one that a double can hold proves anything.
        sure = (pair.min(axis=0) > -np.inf) | (pair.max(axis=0) > -700)
        sure &= errors.max(axis=0) < _USELESS_ERROR
        sure &= np.abs(log_ratio) > errors.sum(axis=0) + _TOLERANCE * np.maximum(1.0, -pair.max(axis=0))
        return log_ratio, np.sign(log_ratio) * sure, gaps, gap_errors

    return compare


def _sets_by_samples(
    model: Model, pairs: Sequence[tuple[str, str]], grids: Sequence[Array], condition: Event
) -> tuple[Array, Array, Array] | None:
    """Points, gaps and their error, for sets whose CDFs would need an integral at every point."""
    continuous = [pair for pair in pairs if not model.types[pair[0]].discrete]
    if len(pairs) == 1 or not continuous:
        return None
    if max(cdf_dimensions(model, own, condition) for own in zip(*pairs, strict=True)) < _COSTLY_DIMENSIONS:
        return None
    on_levels = math.prod(
        len(grid) for pair, grid in zip(pairs, grids, strict=True) if pair not in continuous
    )
    count = min(int((_MAX_GRID / on_levels) ** (1 / len(continuous))), _MAX_SAMPLED_THRESHOLDS)
    if count < _MIN_SAMPLED_THRESHOLDS:
        return None
    names = list(dict.fromkeys(name for pair in continuous for name in pair))
    found = sampled_quantiles(model, names, np.linspace(0, 1, _MAX_SAMPLED_THRESHOLDS // 2), condition)
    if not found:
        return None
    fine, coarse = list(grids), list(grids)
    for i, pair in enumerate(pairs):
        if pair in continuous:
            own = fine[i] = np.unique(np.concatenate([found[pair[0]], found[pair[1]], grids[i][-1:]]))
            coarse[i] = np.unique(own[np.linspace(0, len(own) - 1, count + 1).astype(int)[1:]])
    tops = [own[-1:] for own in fine]
    parts = [coarse, *([*tops[:i], own, *tops[i + 1 :]] for i, own in enumerate(fine))]
    gaps, noise = sampled_cdf_gaps(model, pairs, parts, condition)
    if noise == math.inf:
        return None
    return np.concatenate([_combinations(part) for part in parts]), gaps, np.array(noise + _TOLERANCE)


def _combinations(grids: Sequence[Array]) -> Array:
    return np.stack(np.meshgrid(*grids, indexing="ij"), axis=-1).reshape(-1, len(grids))


def _search(grids: Sequence[Array], compare: _Compare) -> tuple[Array, str]:
    """The points to compare at, and where they are in words."""
    if math.prod(map(len, grids)) <= _MAX_GRID:
        return np.stack(np.meshgrid(*grids), axis=-1).reshape(-1, len(grids)), _COMPLETE
    # Joint CDFs of many variables are near zero unless most coordinates are high, so lean upwards.
    shares = sobol_points(len(grids), _MAX_POINTS)[:, 0].T
    shares[::2] **= 1 / len(grids)
    spread = np.transpose([own[(s * len(own)).astype(int)] for own, s in zip(grids, shares.T, strict=True)])
    found = [
        spread,
        *(_line(np.array([own[-1] for own in grids]), i, own) for i, own in enumerate(grids)),
    ]
    gaps = compare(spread)[2]
    for side in (1, -1):
        best = spread[np.argmin(side * gaps)]
        for i, grid in 2 * list(enumerate(grids)):
            found.append(_line(best, i, grid))
            best = found[-1][np.argmin(side * compare(found[-1])[2])]
    return np.concatenate(found), _SEARCHED


def _line(point: Array, axis: int, grid: Array) -> Array:
    line = np.tile(point, (len(grid), 1))
    line[:, axis] = grid
    return line


def _crossing(compare: _Compare, under: Array, over: Array, has_levels: bool) -> Array:
    """A point between one where F_a is under F_b and one where it is over, at which they cross."""
    if has_levels:
        return max(under, over, key=tuple)
    share = brentq(lambda s: compare((under + s * (over - under))[None])[0][0], 0, 1, xtol=1e-14, disp=False)
    return under + share * (over - under)


def _method(count: int, where: str, ordinal: bool, size: int) -> str:
    if where == _COMPLETE and ordinal:
        return f"Checked at every {'level' if size == 1 else 'combination of levels'}."
    return f"Checked at {count:,} points {where}. A crossing between those points would be missed."
