"""The log density-mass of any event under a mixed CDN: choose the route, and spend a fixed effort on it.

1. `Summation`, if it is exact or leaves integrals of few dimensions, and its tables are small enough.
2. Otherwise likelihood weighting of the whole query.
3. Points that come out poorly, as in far tails, are tried again by the other route.

A discrete Bayesian network takes only the first route: a query on it is exact, or is refused as too wide.

A caller that wants a plot says so with ``grid``. The points are then interpolated from fewer or, if they
would need simulation, share one stream of draws, unless that finds too little of their mass. In a
`Refinement` that stream goes on from round to round, and every other approximate answer is computed once.

A batch shares one budget of nodes, so a point asked alone is answered more accurately than in a crowd.

`approximate_quantile` inverts a CDF that no route gives exactly. One weighted sample brackets each quantile.
Where the CDF is a lattice integral, which is cheap and accurate, or where the quantile is too extreme for the
sample, a few evaluations of the CDF then narrow the bracket.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import special

from cdn_core.errors import QueryError
from cdn_core.factors.roles import AtMost, Interval, Value
from cdn_core.models.approximate import Approximate, SelfNormalised, difference, error_of
from cdn_core.models.events import Event, batch_of, map_points
from cdn_core.models.measure import with_accuracy
from cdn_core.models.mixed.district_terms import Roles, log_marginal, map_arrays
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS, effective_size, log_expectation
from cdn_core.models.mixed.inference.grid_simulation import LogGrid, simulate_grid
from cdn_core.models.mixed.inference.interpolation import by_interpolation, continuous_axes
from cdn_core.models.mixed.inference.reduction import MixedNetwork, ReducedQuery
from cdn_core.models.mixed.inference.ridges import unbounded, widest_steps
from cdn_core.models.mixed.inference.simulation import LikelihoodWeighting, integrand_of, particles
from cdn_core.models.mixed.inference.summation import Summation
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.transformed import base_of, has_masses, support_of
from cdn_core.models.refinement import current_refinement, kept
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_Route: TypeAlias = Callable[[Roles, int, float], tuple[Array, Array]]

_LATTICE_NODES = 2**17  # for a whole batch
_LINE_NODES = 64  # for each point at least, which halves the step of a one-dimensional rule
_NET_NODES = 6_000_000  # for a whole batch, divided by the work at each node
_TRIAL = 16  # a trial spends this many times less
_AFFORDABLE = 2**21  # nodes for a whole batch, past which a summation must be cheap for each point
_CHEAP = 2**10
_FEW_DIMENSIONS = 40
_COARSE_GRID = 17**2
_POOR = 0.25
_UNUSABLE = 1.0
_MIN_SIMULATED_AXIS = 32
_MAX_SIMULATED_POINTS = 2**18

# For quantiles.
_MIN_DRAWS, _MAX_DRAWS, _WORK = 2**14, 2**16, 2**18
_STANDARD_ERRORS = 3.0
_MIN_BEYOND = 3  # draws beyond a quantile, for the sample to speak for it
_CUTS = 5
_NARROW = 0.25  # probits
_EFFORT_SHARE = 1 / 8  # the share of the usual effort
_MAX_ROUNDS = 40


def log_event(
    network: MixedNetwork,
    event: Roles,
    share: float = 1.0,
    *,
    grid: bool = False,
    given: Collection[str] = (),
) -> Array:
    """The log density-mass of ``event``: exact, or `Approximate` with this share of the usual effort.

    A simulated grid is made equally accurate at every point of the variables ``given``, however rare.
    """
    checkpoint()
    shape = batch_of(event)
    if not math.prod(shape):
        return np.zeros(shape)
    query, possible = _finite(network.reduce(event))
    if not query.marginals:
        return np.zeros(shape)
    roles = map_arrays(
        query.roles, lambda field: field.reshape((1,) * (len(shape) - field.ndim) + field.shape)
    )
    plan, batch = Summation(query), batch_of(roles)
    # Gaussian copulas of many variables have errors of their own.
    members = dict.fromkeys(query.marginals, Value(0.0))
    error = error_of(with_accuracy(np.zeros(()), network.copulas, members))
    if network.bayesian:
        plan.tree.require_fit()
    if network.bayesian or (not plan.dimensions and affordable(plan, math.prod(batch))):
        value = np.where(possible, _evaluate([plan.run], roles, 0)[0], -np.inf) + np.zeros(shape)
        return Approximate(value, error) if error else value
    found = _simulated_grid(query, plan, share, roles, given) if grid else None
    value, own_error, log_condition = found or kept(
        lambda: (query.key(), share, grid),
        lambda: LogGrid(
            *(_on_grid(query, plan, share, roles) if grid else _approximate(query, plan, share, roles, False))
        ),
    )
    value = np.where(possible, value, -np.inf) + np.zeros(shape)
    error = np.where(possible, own_error + error, 0.0)
    if log_condition is None or not possible.any():
        return Approximate(value, error)
    return SelfNormalised.of(Approximate(value - log_condition, error), log_condition)


def _on_grid(query: ReducedQuery, plan: Summation, share: float, roles: Roles) -> tuple[Array, Array]:
    noisy = plan.dimensions > LATTICE_DIMENSIONS or not affordable(plan, _COARSE_GRID)
    evaluate = partial(_approximate, query, plan, share)
    return by_interpolation(evaluate, roles, batch_of(roles), widest_steps(query), noisy)


def _simulated_grid(
    query: ReducedQuery, plan: Summation, share: float, roles: Roles, given: Collection[str]
) -> LogGrid | None:
    """The grid from one stream of draws; None if another route is better."""
    batch, steps, refinement = batch_of(roles), widest_steps(query), current_refinement()
    if not _worth_simulating(plan, roles, steps):
        return None
    if not (found := simulate_grid(query, roles, batch, steps, share, given)):
        return None
    value, error = found.value.copy(), found.error.copy()
    hurried = refinement is not None and refinement.effort < 1
    if error.flat[value.argmax()] >= (_UNUSABLE if batch or hurried else _POOR):
        return None
    # A curve has few enough points to seek the mass of each.
    if not hurried and batch and value.size == max(batch) and (poor := error > _UNUSABLE).any():
        rest = map_arrays(roles, lambda field: field[poor])
        again, again_error = kept(
            lambda: ("tails", query.key(), poor.tobytes()),
            lambda: _approximate(query, plan, share, rest, True),
        )
        again_error = again_error + (0.0 if found.log_condition is None else found.log_condition.error)
        better = again_error < error[poor]
        value[poor] = np.where(better, again, value[poor])
        error[poor] = np.where(better, again_error, error[poor])
    return found._replace(value=value, error=error)


def _worth_simulating(plan: Summation, roles: Roles, steps: Mapping[str, float]) -> bool:
    """Whether a grid has one or two long axes, or is a plot's condition, and no other route serves."""
    smooth = plan.gaussian and plan.cost <= _CHEAP
    if not (batch := batch_of(roles)):
        most = _FEW_DIMENSIONS if smooth else LATTICE_DIMENSIONS
        return not affordable(plan, 1) or plan.dimensions > most
    axes = [axis for axis, length in enumerate(batch) if length > 1]
    plotted = continuous_axes(roles, batch, steps)
    if len(axes) > 2 or not any(batch[axis] >= _MIN_SIMULATED_AXIS for axis in plotted):
        return False
    if math.prod(batch) > _MAX_SIMULATED_POINTS:
        return False
    if not affordable(plan, min(math.prod(batch), _COARSE_GRID)):
        return True
    return plan.dimensions + len(axes) > (5 if smooth else 3)


def may_be_impossible(network: MixedNetwork, event: Roles) -> bool:
    """Whether ``event`` could have measure zero, which takes a zero in a table or a degenerate role."""
    for name, marginal in network.marginals.items():
        if isinstance(marginal, ProbabilityTable) and not marginal.probabilities.all():
            return True
        if name in event:
            inputs = dict.fromkeys(marginal.parents, 0)
            if np.any(log_marginal(marginal, event[name], inputs) == -np.inf):
                return True
    return False


def is_exact(query: ReducedQuery, count: int) -> bool:
    """Whether ``count`` points of this query are answered exactly."""
    plan = Summation(query)
    return not plan.dimensions and affordable(plan, count)


def _approximate(
    query: ReducedQuery, plan: Summation, share: float, roles: Roles, trial: bool
) -> tuple[Array, Array]:
    count = math.prod(batch_of(roles))
    summable = affordable(plan, count)
    if summable and plan.dimensions <= LATTICE_DIMENSIONS:
        effort = max(share * _LATTICE_NODES / count / (4 if trial else 1), _LINE_NODES)
        return _evaluate([plan.run], roles, effort)
    coupled = integrand_of(query)
    routes: list[_Route] = [partial(_simulate, query, coupled)]
    if summable and plan.gaussian:
        routes.insert(0 if plan.dimensions <= _FEW_DIMENSIONS else 1, plan.run)
    elif coupled.coupled:
        routes.append(partial(_simulate, query, integrand_of(query, couple=False)))
    # Few dimensions converge quickly, and need only a part of the budget.
    share *= min(plan.dimensions / 8, 1) ** 2 if routes[0] == plan.run else 1
    effort = share * _NET_NODES / count / (3 + node_work(query, simulated=routes[0] != plan.run))
    return _evaluate(routes[:1], roles, effort / _TRIAL) if trial else _evaluate(routes, roles, effort)


def node_work(query: ReducedQuery, simulated: bool) -> float:
    """The cost of a node, in evaluations of a pair copula."""
    copulas = 0
    for district in (district for district in query.districts if len(district.marginals) > 1):
        ordinal = any(marginal.discrete for marginal in district.marginals.values())
        copulas += len(district.copulas) * (4 if ordinal else 1)
    mixtures = sum(
        len(one.scales) for one in map(base_of, query.marginals.values()) if isinstance(one, Experts)
    )
    return copulas + (len(query.open) / 6 + 2 * mixtures if simulated else 0)


def _evaluate(routes: list[_Route], roles: Roles, effort: float) -> tuple[Array, Array]:
    """Take the first route, and the second for the points whose error is still large."""
    shape = batch_of(roles)
    flat = map_arrays(roles, lambda field: np.broadcast_to(field, shape).ravel())
    value, error = routes[0](flat, math.prod(shape), effort)
    poor = np.flatnonzero(error > _POOR)
    if len(routes) > 1 and poor.size:
        again, again_error = routes[1](map_arrays(flat, lambda field: field[poor]), poor.size, effort / 4)
        better = again_error < error[poor]
        value[poor[better]], error[poor[better]] = again[better], again_error[better]
    return value.reshape(shape), error.reshape(shape)


def _simulate(
    query: ReducedQuery, sampler: LikelihoodWeighting, roles: Roles, count: int, effort: float
) -> tuple[Array, Array]:
    width = sampler.width(unbounded(query))
    log_f, several = sampler.bind(roles), sampler.has_experts
    return log_expectation(log_f, sampler.dimensions, count, effort, width, smooth=False, several=several)


def affordable(plan: Summation, count: int) -> bool:
    """Whether its tables are small enough to be made at ``count`` points."""
    return plan.cost <= _CHEAP or plan.cost * count <= _AFFORDABLE


def _finite(query: ReducedQuery) -> tuple[ReducedQuery, Array]:
    """The query with 0 for each infinite value, which has no density, and where there was none."""
    roles, possible = dict(query.roles), np.array(True)
    for name, role in query.roles.items():
        if isinstance(role, Value) and not (finite := np.abs(role.x) < 1e150).all():
            roles[name], possible = Value(np.where(finite, role.x, 0.0)), possible & finite
    return replace(query, roles=roles), possible


def approximate_quantile(network: MixedNetwork, name: str, q: Array, condition: Event) -> Approximate | None:
    """The quantiles ``q`` of ``name`` given a possible condition; None if its CDF is exact."""
    shape = batch_of({**condition, name: Value(q)})
    count, bounded = math.prod(shape), network.reduce({**condition, name: AtMost(0.0)})
    if not count or (is_exact(bounded, 2**9) and is_exact(network.reduce(condition), count)):
        return None
    q, one_point = np.broadcast_to(q, shape).ravel(), math.prod(batch_of(condition)) == 1
    first = map_points(condition, lambda field: field.flat[0])
    query = network.reduce(first, [name])
    n = int(np.clip(_WORK / (1 + node_work(query, simulated=True)), _MIN_DRAWS, _MAX_DRAWS))
    plan = Summation(bounded)
    cheap = plan.dimensions <= LATTICE_DIMENSIONS and affordable(plan, _CUTS * count)
    values, shares = particles(query, _MIN_DRAWS if cheap else n, np.random.default_rng(0))
    order = np.argsort(values[name])
    points, shares = values[name][order], shares[order]
    cdf = np.cumsum(shares) - shares / 2
    # The variance of a ratio of weighted sums, which allows for heavy weights in the tail in question.
    below = np.interp(q, cdf, np.cumsum(shares**2))
    margin = _STANDARD_ERRORS * np.sqrt(below * (1 - q) ** 2 + np.maximum(shares @ shares - below, 0) * q**2)
    low, x, high = (np.interp(q + side * margin, cdf, points) for side in (-1, 0, 1))

    extreme = np.minimum(q, 1 - q).min() * effective_size(shares) < _MIN_BEYOND
    error = 1.2 * np.maximum(high - x, x - low)
    if has_masses(network.marginals[name]):  # a CDF with jumps is never straight
        flat = map_points(condition, lambda field: np.broadcast_to(field, shape).ravel())
        x, error = _bisected(network, name, q, flat, points)
    elif cheap or extreme or not one_point:
        flat = map_points(condition, lambda field: np.broadcast_to(field, shape).ravel())
        x, error = _narrowed(network, name, q, flat, x, error + 1e-3 * np.ptp(points))
    return Approximate(x.reshape(shape), error.reshape(shape))


def _bisected(
    network: MixedNetwork, name: str, q: Array, condition: Event, draws: Array
) -> tuple[Array, Array]:
    """The least of the sorted draws at which the CDF reaches q, and how far its error could move that."""
    points, log_total = np.unique(draws), log_event(network, condition, _EFFORT_SHARE)
    sides = np.array([[1.0], [0.0], [-1.0]])
    low, high = np.zeros((3, len(q)), dtype=int), np.full((3, len(q)), len(points) - 1)
    while (low < high).any():
        middle = (low + high) // 2
        event = {**condition, name: AtMost(points[middle])}
        logs = difference(log_event(network, event, _EFFORT_SHARE), log_total)
        short = (np.asarray(logs) + sides * np.minimum(error_of(logs), 1) < np.log(q)) & (low < high)
        low, high = np.where(short, middle + 1, low), np.where(short, high, middle)
    least, x, most = points[low]
    support = support_of(network.marginals[name])
    assert support
    # The quantile may lie anywhere above the draw before, unless values have probabilities of their own.
    exact = support.whole | np.isin(least, support.heaps)
    least = np.where(exact, least, points[np.maximum(low[0] - 1, 0)])
    beyond = (low[2] == len(points) - 1) & (most < support.bounds[1])
    return x, np.where(beyond, np.inf, np.maximum(most - x, x - least))


def _narrowed(
    network: MixedNetwork, name: str, q: Array, condition: Event, x: Array, reach: Array
) -> tuple[Array, Array]:
    """Move and cut the brackets ``x ± reach`` until the CDF is straight across them on the probit scale."""
    log_total, rows, upper = log_event(network, condition, _EFFORT_SHARE), np.arange(len(q)), q > 0.5
    side = np.where(upper, -1.0, 1.0)
    for _ in range(_MAX_ROUNDS):
        cuts = x + reach * np.linspace(-1, 1, _CUTS)[:, None]
        # The smaller tail is the one whose relative error is small.
        tail = Interval(np.where(upper, cuts, -np.inf), np.where(upper, np.inf, cuts))
        logs = difference(log_event(network, {**condition, name: tail}, _EFFORT_SHARE), log_total)
        probits = np.clip(special.ndtri_exp(np.minimum(np.asarray(logs), 0)), -40, 40)
        excess = np.maximum.accumulate(side * probits - special.ndtri(q), axis=0)
        passed = (excess < 0).sum(axis=0)
        inside, after = (passed > 0) & (passed < _CUTS), np.clip(passed, 1, _CUTS - 1)
        step, rise = 2 * reach / (_CUTS - 1), excess[after, rows] - excess[after - 1, rows]
        noise = error_of(logs).max(axis=0) * 1.3 / (1 + np.abs(special.ndtri(q)) / 2)
        settled = inside & (rise < np.maximum(_NARROW, 8 * noise))
        if settled.all():
            bend = np.abs(np.diff(excess, 2, axis=0)).max(axis=0) / 4
            return cuts[after, rows] - step * excess[after, rows] / rise, (noise + bend) * step / rise
        moved = np.where(inside, cuts[after, rows] - step / 2, x + np.where(passed, 4, -4) * reach)
        x = np.where(settled, x, moved)
        reach = np.where(settled, reach, np.where(inside, 0.6 * step, 4 * reach))
    raise QueryError(
        f"The CDF of {name} is too uncertain here to be inverted. Ask for a less extreme quantile."
    )
