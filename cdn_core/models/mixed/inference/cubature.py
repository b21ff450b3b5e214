"""The log of E f(eta) for a standard normal vector eta, for many integrands at once, with an error bound.

Each integrand's nodes are first moved to where its mass is, so a far tail is as accurate as the bulk.

- One or two dimensions: the trapezoid rule on a stretched lattice, halved until it converges. The error is
  the largest disagreement with the rules of twice the step (or a quarter of that with those of three times).
- More: randomised quasi-Monte Carlo. The error is a 99% bound from independent shifts of one Sobol net.

Both errors need nodes on the integrand's narrowest ridge. If that takes too many, the error is infinite.
All nodes are fixed, so the same query always gets the same answer.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import numpy as np
from scipy import special

from cdn_core.factors.normal.box import sobol_points
from cdn_core.models.mixed.marginal import log_normal_pdf
from cdn_core.progress import checkpoint
from cdn_core.types import Array

Integrand: TypeAlias = Callable[[Array, Array], Array]
"""Takes the numbers (p,) of some integrands and their nodes (dimensions, p or 1, n); gives log f (p, n)."""

LATTICE_DIMENSIONS = 2
SHIFTS = 16
STANDARD_ERRORS = 3.3  # Student's 99% point for 16 shifts is 2.95; the rest allows for skew
UNSEEN = 3.0
"""A region that all the draws missed may hold about this many draws' weight."""
FAR = 1.4
"""Noise that is moved further, in standard deviations, may lose what lies on the other side."""
RIDGE_NODES = 32
"""Divided by a ridge's width, the least number of nodes that puts several of them on it."""
_LINE_RIDGE_NODES = 6  # evenly spaced along a line, they are then about three widths apart
_CHUNK = 2**15
_TURN = np.arctan((np.sqrt(5) - 1) / 2)  # the slope that is furthest from every fraction
_MAX_FOR_RIDGES = 2**25  # evaluations for a whole batch
_MAX_MOVES = 60
_MAX_NODES = 2**16
_CONVERGED = 1e-9
_POOR = 0.003  # an error, as a share of the batch's largest value
_EXTRA_EFFORT = 2
_MIN_EFFECTIVE_NODES = 8.0


@dataclass(frozen=True)
class _Rule:
    """Nodes (dimensions, n) with the logs of their volumes, in groups whose sums tell the error."""

    nodes: Array
    log_volumes: Array
    groups: Array
    rim: Array | None = None


def least_nodes(dimensions: int) -> int:
    """About the fewest evaluations that one integral takes."""
    return (1, 20, 250)[dimensions] if dimensions <= LATTICE_DIMENSIONS else 512


def log_expectation(
    log_f: Integrand,
    dimensions: int,
    count: int,
    effort: float,
    width: float,
    *,
    smooth: bool = True,
    several: bool = False,
) -> tuple[Array, Array]:
    """Integrate ``count`` integrands, with about ``effort`` evaluations for each.

    ``width`` is that of their narrowest ridge. The lattice is used only for ``smooth`` integrands. Those
    that may have ``several`` modes are also sought on the side that a net has left. Returns the logs, and
    their absolute errors.
    """
    if dimensions == 0 and smooth:
        return log_f(np.arange(count), np.zeros((0, 1, 1))).reshape(count), np.zeros(count)
    on_lattice = dimensions <= LATTICE_DIMENSIONS and smooth
    needed = (_LINE_RIDGE_NODES if on_lattice and dimensions == 1 else RIDGE_NODES) / width
    if needed > _MAX_NODES / 2 or needed * count > max(_MAX_FOR_RIDGES, effort * count):
        return _by_net(log_f, max(dimensions, 1), count, effort)[0], np.full(count, np.inf)
    if on_lattice:
        level = math.ceil(math.log2(needed / least_nodes(dimensions)) / dimensions)
        return _by_lattice(log_f, dimensions, count, effort, level)
    return _by_net(log_f, max(dimensions, 1), count, max(effort, 2 ** math.ceil(math.log2(needed))), several)


def _by_lattice(
    log_f: Integrand, dimensions: int, count: int, effort: float, least_level: int
) -> tuple[Array, Array]:
    centres, value, error = np.zeros((dimensions, count)), np.empty(count), np.empty(count)
    left, level, moves, budget = np.arange(count), 0, 0, effort * count
    extra = _EXTRA_EFFORT * max(effort, least_nodes(dimensions)) * count
    while left.size:
        rule = _lattice(dimensions, level)
        steps = np.empty((dimensions, count))
        for part, log_weights in _weigh(log_f, rule, centres, left):
            value[part], shares = normalised(log_weights)
            disagreement = np.abs(shares @ rule.groups - 1).max(axis=1)
            error[part] = np.where(value[part] > -np.inf, _log_error(disagreement + shares @ rule.rim), 0)
            steps[:, part] = rule.nodes @ shares.T
        budget -= left.size * rule.nodes.shape[1]
        if level == 0:
            left = left[np.linalg.norm(steps[:, left], axis=0) > 1.0]
            if left.size and moves < _MAX_MOVES:
                centres[:, left] += steps[:, left]
                moves += 1
                continue
            left = np.arange(count)
        if level < least_level:
            level = least_level
            continue
        level += 1
        size = _lattice(dimensions, level).nodes.shape[1]
        left = left[error[left] > _CONVERGED]
        if size > _MAX_NODES:
            break
        if left.size * size > budget:
            # What remains, and extra effort for poor results that matter, goes to the largest errors.
            size_of_error = value[left] + np.log(error[left])
            poor = np.sum(size_of_error > value.max() + np.log(_POOR))
            count_next = max(int(budget / size), min(poor, int((budget + extra) / size)), 0)
            left = left[np.argsort(-size_of_error)][:count_next]
    # Rounding grows with the size of the logs that were added.
    return value, error + 1e-13 * (1 + np.abs(np.nan_to_num(value, neginf=0.0)))


def _by_net(
    log_f: Integrand, dimensions: int, count: int, effort: float, several: bool = False
) -> tuple[Array, Array]:
    power = int(np.clip(round(np.log2(max(effort, 1) / SHIFTS)), 4, 11))
    centres = locate(log_f, dimensions, count, int(np.clip(power - 3, 3, 6)))
    rule, value, error = net(dimensions, power), np.empty(count), np.empty(count)
    lengths, seen = np.square(centres).sum(axis=0), np.zeros(count)
    for part, log_weights in _weigh(log_f, rule, centres, np.arange(count)):
        value[part], shares = normalised(log_weights)
        if several:
            seen[part] = (shares * (centres[:, part].T @ rule.nodes < -lengths[part, None])).sum(axis=1)
        spread = (shares @ rule.groups).std(axis=1, ddof=1) / np.sqrt(SHIFTS)
        # The scatter of a sum that a few nodes dominate says nothing about the nodes that were missed.
        error[part] = np.where(
            effective_size(shares) < _MIN_EFFECTIVE_NODES, np.inf, _log_error(STANDARD_ERRORS * spread)
        )
    if several and (far := np.flatnonzero((lengths > FAR**2) & np.isfinite(value + error))).size:

        def behind(which: Array, nodes: Array) -> Array:
            along = (centres[:, far[which], None] * nodes).sum(axis=0)
            return np.where(along < 0, log_f(far[which], nodes), -np.inf)

        other, its_error = _by_net(behind, dimensions, far.size, effort / 4)
        share = np.exp(np.minimum(other - value[far], 700))
        doubt, lost = share * np.minimum(its_error, 1), share - seen[far]
        counts = lost > np.maximum(np.minimum(doubt, share / 2), error[far] / 10)
        value[far[counts]] += np.log1p(lost[counts])
        error[far[counts]] += doubt[counts] / (1 + lost[counts])
    return value, error + 1e-12


def locate(log_f: Integrand, dimensions: int, count: int, power: int) -> Array:
    """Where each integrand's mass is (dimensions, count), by the cross-entropy method."""
    rule, centres, left = net(dimensions, power), np.zeros((dimensions, count)), np.arange(count)
    enough = rule.nodes.shape[1] / 6
    for _ in range(_MAX_MOVES):
        moved = np.zeros(count, dtype=bool)
        for part, log_weights in _weigh(log_f, rule, centres, left):
            shares = normalised(log_weights)[1]
            tempered = np.zeros(len(part), dtype=bool)
            for _ in range(12):
                thin = effective_size(shares) < enough
                if not thin.any():
                    break
                log_weights[thin] /= 2
                shares[thin] = normalised(log_weights[thin])[1]
                tempered |= thin
            step = rule.nodes @ shares.T
            # A step no longer than its own sampling noise would only do harm.
            noise = dimensions / np.maximum(effective_size(shares), 1)
            length = np.square(step).sum(axis=0)
            centres[:, part] += step * np.maximum(1 - noise / np.maximum(length, 1e-12), 0)
            moved[part] = tempered & (length > noise + 0.5)
        left = np.flatnonzero(moved)
        if not left.size:
            break
    return centres


def normalised(log_weights: Array) -> tuple[Array, Array]:
    """The log of the sum along the last axis, and each weight's share of it (none if the sum is 0)."""
    top = np.nan_to_num(log_weights.max(axis=-1, keepdims=True), neginf=0.0)
    weights = np.exp(log_weights - top)
    total = weights.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore"):
        return (top + np.log(total))[..., 0], weights / np.maximum(total, 1)


def effective_size(shares: Array) -> Array:
    """How many equal weights these shares are worth; 0 if there are none."""
    squares = np.square(shares).sum(axis=-1)
    return np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)


def _log_error(relative: Array) -> Array:
    """The error of a log, from that of its argument; it keeps rising where -log(1 - r) has its pole."""
    return relative * (1 + relative)


def _weigh(log_f: Integrand, rule: _Rule, centres: Array, which: Array) -> Iterator[tuple[Array, Array]]:
    """The log of every node's contribution, for a few of the integrands ``which`` at a time."""
    size = max(_CHUNK // rule.nodes.shape[1], 1)
    for start in range(0, len(which), size):
        checkpoint()
        part = which[start : start + size]
        centre = centres[:, part]
        log_density = rule.log_volumes - centre.T @ rule.nodes - 0.5 * np.square(centre).sum(axis=0)[:, None]
        # Nodes that have not moved are shared, and so is every term that depends on them alone.
        nodes = rule.nodes[:, None, :] + centre[:, :, None] if centre.any() else rule.nodes[:, None, :]
        yield part, log_f(part, nodes) + log_density


@lru_cache(maxsize=32)
def _lattice(dimensions: int, level: int) -> _Rule:
    """A ball of lattice points, stretched by a sinh so that its rim is nine or more deviations out."""
    step, reach, stretch = 0.6 / 2**level, 5.5 + 0.5 * min(level, 3), 3.0
    axis = np.arange(-int(reach / step), int(reach / step) + 1)
    index = np.stack(np.meshgrid(*[axis] * dimensions)).reshape(dimensions, -1)
    radius = step * np.linalg.norm(index, axis=0)
    index, radius = index[:, radius <= reach], radius[radius <= reach]
    nodes = stretch * np.sinh(step * index / stretch)
    log_volumes = (np.log(step * np.cosh(step * index / stretch)) + log_normal_pdf(nodes)).sum(axis=0)
    if dimensions == 2:
        # Ridges often follow an axis, and could lie between two rows of a lattice that did too.
        nodes = np.array([[np.cos(_TURN), -np.sin(_TURN)], [np.sin(_TURN), np.cos(_TURN)]]) @ nodes
    groups = _sublattices(index, 2)
    if level:
        # A peak midway between two nodes fools both rules of twice the step, but not those of three times.
        groups = np.hstack([groups, 1 + (_sublattices(index, 3) - 1) / 4])
    return _Rule(nodes, log_volumes, groups, (radius > reach - 0.6).astype(float))


def _sublattices(index: Array, steps: int) -> Array:
    """The weights (nodes, rules) that turn a lattice's rule into each of those with a step so much longer."""
    offsets = np.array(list(product(range(steps), repeat=len(index))))
    return len(offsets) * (index.T[:, None, :] % steps == offsets).all(axis=2).astype(float)


@lru_cache(maxsize=16)
def net(dimensions: int, power: int) -> _Rule:
    """``SHIFTS`` digital shifts of a scrambled Sobol net of ``2 ** power`` points."""
    return seeded_net(dimensions, power, [power])


def seeded_net(dimensions: int, power: int, seed: Sequence[int]) -> _Rule:
    """A `net` that is independent of those with other seeds."""
    z = special.ndtri(sobol_points(dimensions, 2**power, SHIFTS, seed=seed).reshape(dimensions, -1))
    # Tails a little heavier than normal keep the weights bounded; the price grows with the dimension.
    stretch = 1.6 * dimensions**0.25 + 0.6
    nodes = stretch * np.sinh(z / stretch)
    log_volumes = (np.log(np.cosh(z / stretch)) + (np.square(z) - np.square(nodes)) / 2).sum(axis=0)
    return _Rule(nodes, log_volumes - np.log(z.shape[1]), SHIFTS * np.eye(SHIFTS).repeat(2**power, axis=0))
