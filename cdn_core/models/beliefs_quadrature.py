"""One variable's belief from the measure of events, with nothing assumed about its location, scale or shape.

A continuous variable's line is cut into cells, starting from powers of two, until no cell holds more than a
small step of its CDF on the probit scale. So no mode is missed, however narrow or far. The moments are Gauss
rules in the cells. A cell whose rule disagrees with the CDF holds a jump or a peak, and is cut again. Beyond
the last cells come others of doubling width; a moment whose terms do not shrink there does not exist.
A smooth belief takes three evaluations of the CDF and one of the density, on a few hundred points each.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtri

from cdn_core.errors import QueryError
from cdn_core.factors.quadrature import gauss_legendre
from cdn_core.factors.roles import AtMost, Interval, Role, Value
from cdn_core.models.approximate import Approximate, difference, error_of, exp
from cdn_core.models.beliefs import RANGE_SHARES, Belief, ContinuousBelief, DiscreteBelief, range_around
from cdn_core.models.events import Event, LogEvent, at_level
from cdn_core.models.inversion import BRACKETS, capped
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_STEP = 0.5  # probits, the most that one cell may span
_LEAST_TAIL = 1e-9  # the CDF is followed this far; its distance from 1 keeps few digits beyond
_MAX_PIECES = 24
_MAX_ROUNDS = 60
_MAX_CELLS = 2000
_RESOLUTION = 1e-12  # the narrowest cell, as a share of its distance from zero
_MISMATCH = 1e-7  # between a cell's Gauss rule and its probability, if it lies near the centre
_ROUNDING = 1e-12
_NODES, _WEIGHTS = gauss_legendre(4)
_VISIBLE, _POLE = 0.004, 3.0  # a pole is this many times higher than any cell with this much probability
_LIGHT_TAIL, _HEAVY_TAIL = 6, 70  # doublings
_NEGLIGIBLE = 1e-11  # the share of the variance in the last doubling
_SHRINKING = 0.99  # the largest ratio of two doublings' terms that counts as convergence


def belief_from(
    log_event: LogEvent, name: str, levels: Sequence[str], condition: Event, ties: Iterable[float] = ()
) -> Belief:
    """The belief of ``name`` given a possible ``condition``, which may bound or fix it too.

    ``ties`` are the values at which it may have an atom. ``log_event`` must give the density beside them.
    """
    checkpoint()
    role = condition.get(name)
    if (fixed := fixed_belief(role, levels)) is not None:
        return fixed
    if not levels:
        return _continuous(log_event, name, condition, ties)
    low, high = bounds_of(role)
    indices = np.arange(len(levels), dtype=float)
    allowed, probabilities = (low < indices) & (indices <= high), np.zeros(len(levels))
    logs = log_event({**condition, name: at_level(indices[allowed])})
    masses = exp(difference(logs, np.asarray(logs).max()))
    total = np.asarray(masses).sum()
    probabilities[allowed] = shares = np.asarray(masses) / total
    errors = np.minimum(error_of(masses) / total, 1.0)
    error = float((errors * (1 - shares) + shares * (errors.sum() - errors)).max())
    return DiscreteBelief(levels, probabilities.tolist(), min(error and error + _ROUNDING, 1.0))


def fixed_belief(role: Role | None, levels: Sequence[str]) -> Belief | None:
    """The point mass of a variable that its role leaves only one value; None for any other."""
    if isinstance(role, Value) and not levels:
        return ContinuousBelief.at(float(role.x))
    low, high = bounds_of(role)
    allowed = [float(low < index <= high) for index in range(len(levels))]
    return DiscreteBelief(levels, allowed) if sum(allowed) == 1 else None


def density_from(log_event: LogEvent, name: str, condition: Event) -> Callable[[Array], Array]:
    """The density of ``name`` given a possible ``condition``, as a function of its points."""
    return partial(_density, log_event, name, condition, log_event(condition))


def bounds_of(role: Role | None) -> tuple[float, float]:
    """The range (low, high] to which a bound, an interval or no role confines a variable."""
    if isinstance(role, Interval):
        return float(role.low), float(role.high)
    return -np.inf, float(role.x) if isinstance(role, AtMost) else np.inf


def _continuous(log_event: LogEvent, name: str, condition: Event, ties: Iterable[float]) -> ContinuousBelief:
    role, log_total = condition.get(name), log_event(condition)
    low, high = bounds_of(role)

    def cdf(x: Array) -> Array:
        return exp(difference(log_event({**condition, name: capped(role, x)}), log_total))

    density = partial(_density, log_event, name, condition, log_total)
    places = np.array(sorted({x for x in ties if low < x <= high}))
    jumps = np.array([*places, *(end for end in (low, high) if np.isfinite(end))])
    gaps = _RESOLUTION * np.maximum(np.abs(jumps), 1) / 2
    cells = _Cells(cdf, np.unique(np.concatenate([BRACKETS, jumps - gaps, jumps, jumps + gaps])))
    cells.refine()
    if np.abs(cells.quantiles(np.array([0.25, 0.75]))).max() > 1e30:
        raise QueryError(f"{name} takes values past 1e30, which cannot be plotted. Give it a smaller scale.")
    ends = np.searchsorted(cells.edges, places)
    starts = np.searchsorted(cells.edges, places - gaps[: len(places)])
    masses = (cells.below[ends] - cells.below[starts]).tolist()
    atoms = {x: p for x, p in zip(places.tolist(), masses, strict=True) if p > _LEAST_TAIL}
    if len(atoms) == 1 and sum(atoms.values()) > 1 - _LEAST_TAIL:
        return ContinuousBelief.at(*atoms)
    mean, sd, mean_error, sd_error = _moments(cells, density)
    start, end = range_around(cells.quantiles(RANGE_SHARES))
    body, gap = cells.body(), 1e-9 * (end - start)
    outside = cells.edges[[body.start, body.stop]] + [-gap, gap]  # a support may end on an edge, with a jump
    detail = np.setdiff1d(np.append(cells.off_poles(ends - 1), outside), places)
    return ContinuousBelief(start, end, mean, sd, density, atoms, detail, mean_error, sd_error)


def _density(log_event: LogEvent, name: str, condition: Event, log_total: Array, x: Array) -> Array:
    low, high = bounds_of(condition.get(name))
    found = exp(difference(log_event({**condition, name: Value(x)}), log_total))
    inside = (low < x) & (x <= high) & np.isfinite(np.asarray(found))  # a pole has no height to draw
    value = np.where(inside, found, 0.0)
    return Approximate(value, np.where(inside, found.error, 0.0)) if isinstance(found, Approximate) else value


class _Cells:
    """Rising ``edges``, and the CDF at each."""

    def __init__(self, cdf: Callable[[Array], Array], edges: Array) -> None:
        found = cdf(edges)
        self.cdf, self.edges, self.below = cdf, edges, np.minimum(np.maximum.accumulate(found), 1.0)
        self.noise = min(float(error_of(found).max()), 1e-3)
        self.tail = max(_LEAST_TAIL, self.noise)

    def refine(self) -> None:
        """Cut until no cell spans more than a step, or is the first or last with mass and mostly empty."""
        for _ in range(_MAX_ROUNDS):
            steps = np.diff(ndtri(np.clip(self.below, self.tail, 1 - self.tail)))
            pieces = np.where(steps > _STEP, np.ceil(1.5 * steps / _STEP), 1)
            # The step of a cell that reaches past the tail is only a lower bound.
            beyond = (self.below[:-1] < self.tail / 100) | (self.below[1:] > 1 - self.tail / 100)
            if not self.cut(np.where(beyond & (pieces > 1), _MAX_PIECES, pieces)):
                return

    def cut(self, pieces: Array) -> bool:
        """Cut each cell into so many equal pieces, if it is wide enough; return whether any was."""
        checkpoint()
        widths = np.diff(self.edges)
        wide = widths > _RESOLUTION * np.maximum(np.abs(self.edges[1:]), self.edges[1:] == 0)
        counts = np.where(wide, np.minimum(pieces, _MAX_PIECES), 1).astype(int)
        if counts.max() == 1 or len(counts) > _MAX_CELLS:
            return False
        cell = np.repeat(np.arange(len(counts)), counts - 1)
        turn = np.arange(len(cell)) - np.searchsorted(cell, cell) + 1
        x = self.edges[cell] + widths[cell] * turn / counts[cell]
        below = np.clip(np.asarray(self.cdf(x)), self.below[cell], self.below[cell + 1])
        self.edges = np.insert(self.edges, cell + 1, x)
        self.below = np.maximum.accumulate(np.insert(self.below, cell + 1, below))
        return True

    def body(self) -> slice:
        """The cells between the two tails."""
        first, last = np.searchsorted(self.below, [self.tail, 1 - self.tail])
        return slice(max(first - 1, 0), min(last, len(self.edges) - 1))

    def off_poles(self, atoms: Array) -> Array:
        """The edges, less those so near a pole of the density that their height would flatten its curve."""
        masses = np.diff(self.below)
        masses[atoms] = 0.0
        with np.errstate(over="ignore"):
            heights = masses / np.diff(self.edges)
        steep = heights > _POLE * heights[masses >= min(_VISIBLE, masses.max())].max()
        return self.edges[~(np.append(steep, False) | np.append(False, steep))]

    def quantiles(self, shares: Array) -> Array:
        """Rough quantiles, interpolated within cells."""
        return np.interp(shares, self.below, self.edges)


def _moments(
    cells: _Cells, density: Callable[[Array], Array]
) -> tuple[float | None, float | None, float, float]:
    """The mean and the standard deviation where they exist, and their errors."""
    centre = float(cells.quantiles(np.array(0.5)))
    for _ in range(_MAX_ROUNDS):
        body = cells.body()
        x, masses, errors = _gauss_rules(cells.edges[body.start : body.stop + 1], _LIGHT_TAIL, density)
        inner, true = slice(_LIGHT_TAIL, -_LIGHT_TAIL), np.diff(cells.below)[body]
        squares = (masses * (x - centre) ** 2).sum(axis=1)
        leverage = 1 + (x[inner, 0] - centre) ** 2 / max(squares.sum(), 1e-200)
        slack = _MISMATCH / leverage + _ROUNDING + 2 * cells.noise + errors[inner].sum(axis=1)
        pieces = np.ones(len(cells.edges) - 1)
        pieces[body] = np.where(np.abs(masses[inner].sum(axis=1) - true) > slack, _MAX_PIECES // 2, 1)
        if not cells.cut(pieces):
            break
    heavy = max(squares[0], squares[-1]) > _NEGLIGIBLE * squares.sum()
    if heavy:
        x, masses, errors = _gauss_rules(cells.edges[body.start : body.stop + 1], _HEAVY_TAIL, density)
        inner = slice(_HEAVY_TAIL, -_HEAVY_TAIL)
    # What a rule still misses, such as an atom, lies in a cell too narrow to cut.
    missed = true - masses[inner].sum(axis=1)
    masses[inner] += np.where(np.abs(missed) > slack, missed, 0.0)[:, None] * _WEIGHTS
    masses /= masses.sum()
    first, second = (_sum((masses * (x - centre) ** power).sum(axis=1), heavy) for power in (1, 2))
    if first is None:
        return None, None, 0.0, 0.0
    away = x - centre - first
    mean_error = float((errors * np.abs(away)).sum())
    if second is None:
        return centre + first, None, mean_error, 0.0
    sd = float(np.sqrt(max(second - first**2, 1e-300)))
    return centre + first, sd, mean_error, float((errors * np.abs(away**2 - sd**2)).sum() / sd)


def _gauss_rules(edges: Array, doublings: int, density: Callable[[Array], Array]) -> tuple[Array, ...]:
    """Nodes, masses and their errors (cells, nodes), in these cells and in ever wider ones on each side."""
    reach = 2.0 ** np.arange(1, doublings + 1) - 1
    left, right = edges[0] - (edges[1] - edges[0]) * reach, edges[-1] + (edges[-1] - edges[-2]) * reach
    edges = np.concatenate([left[::-1], edges, right])
    widths = np.diff(edges)[:, None]
    x = edges[:-1, None] + widths * _NODES
    found, volumes = density(x.ravel()), widths * _WEIGHTS
    return x, np.asarray(found).reshape(x.shape) * volumes, error_of(found).reshape(x.shape) * volumes


def _sum(terms: Array, heavy: bool) -> float | None:
    """The sum over all cells and, as a geometric series, beyond them; None if that diverges."""
    total = float(terms.sum())
    for last, before in (terms[:2], terms[:-3:-1]) if heavy else ():
        if abs(last) > _NEGLIGIBLE * np.abs(terms).sum():
            if abs(last) > _SHRINKING * abs(before):
                return None
            total += float(last * last / (before - last))
    return total
