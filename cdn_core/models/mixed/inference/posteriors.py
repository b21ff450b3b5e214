"""Every variable's belief under a mixed CDN that no junction tree serves, each by the best route that it has.

Variables are grouped by the evidence that reaches them, and the rest of the evidence cancels.

1. A group that is jointly normal is answered in closed form, all at once.
2. A variable whose queries are exact, or a discrete one that needs only a lattice, is asked alone.
3. The others of a group share one weighted sample. Where a density is an integral along a line, or has a peak
   too narrow for the sample, the sample gives only its range and moments.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cdn_core.factors.roles import AtMost, Value
from cdn_core.models.beliefs import Belief, ContinuousBelief
from cdn_core.models.beliefs_quadrature import belief_from, bounds_of, density_from, fixed_belief
from cdn_core.models.events import Event
from cdn_core.models.mixed.copula_cover import gaussian_district
from cdn_core.models.mixed.inference import routes
from cdn_core.models.mixed.inference.cubature import LATTICE_DIMENSIONS
from cdn_core.models.mixed.inference.gaussian_integral import GaussianIntegral
from cdn_core.models.mixed.inference.importance_sampling import weighted_sample
from cdn_core.models.mixed.inference.reduction import MixedNetwork
from cdn_core.models.mixed.inference.sample_estimates import continuous_estimate, discrete_estimate
from cdn_core.models.mixed.inference.summation import Summation
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import support_of
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_GAUSSIANS = 2000  # the closed form is dense linear algebra, with no checkpoint inside it
_MAX_GROUPED = 150  # grouping takes a walk of the network for each variable
_MAX_SAMPLES = 4  # with more groups than this, all share one
_MAX_HIDDEN = 12  # continuous ancestors, past which a route for one variable is not looked for
_QUADRATURE_POINTS = 400
_CHEAP = 300  # nodes for each point of an integral
_EFFORT_SHARE = 1 / 8


def posteriors(
    network: MixedNetwork, condition: Event, priors: Callable[[], Mapping[str, Belief]]
) -> dict[str, Belief]:
    """The beliefs given a possible condition at one point; ``priors`` gives those without any."""
    network = replace(network, types=dict(network.types))  # a curve keeps its part, and can be pickled
    fixed = {name: fixed_belief(role, network.types[name].levels) for name, role in condition.items()}
    found = {name: belief for name, belief in fixed.items() if belief is not None}
    names = [name for name in network.marginals if name not in found]
    if not names or (normal := _closed_form(network, names, condition)):
        return found | (normal if names else {})
    if len(network.marginals) > _MAX_GROUPED:
        return found | _simulated(network, names, condition, {})

    groups: dict[frozenset[str], dict[str, MixedNetwork]] = defaultdict(dict)
    for name in names:
        checkpoint()
        near = network.split([name], condition)[0]
        read = {v for member, one in near.marginals.items() for v in (member, *one.parents)}
        groups[frozenset(read.intersection(condition))][name] = near
    left = []
    for evidence, group in groups.items():
        if condition and not evidence:
            found |= {name: priors()[name] for name in group}
            continue
        own = {name: role for name, role in condition.items() if name in evidence}
        for name, near in group.items():
            found |= _closed_form(near, [name], own) or _alone(near, name, own)
        if rest := {name: near for name, near in group.items() if name not in found}:
            left.append(rest)
    if len(left) > _MAX_SAMPLES:
        left = [{name: near for rest in left for name, near in rest.items()}]
    for rest in left:
        found |= _simulated(network.split(rest, condition)[0], list(rest), condition, rest)
    return found


def _closed_form(network: MixedNetwork, names: Sequence[str], condition: Event) -> dict[str, Belief]:
    """The normal beliefs of ``names``; none if they are not jointly normal."""
    if not all(isinstance(one, LinearGaussian) for one in network.marginals.values()):
        return {}
    query = network.reduce(condition, names)
    values = all(isinstance(role, Value) for role in query.roles.values())
    if not values or len(query.open) > _MAX_GAUSSIANS or not all(map(gaussian_district, query.districts)):
        return {}
    normal = GaussianIntegral(query.districts, query.open, set())
    means, sds = normal.centre(query.roles)[0][:, 0].tolist(), np.linalg.norm(normal.spread, axis=1).tolist()
    moments = dict(zip(query.open, zip(means, sds, strict=True), strict=True))
    return {name: ContinuousBelief.normal(*moments[name]) for name in names}


def _alone(near: MixedNetwork, name: str, condition: Event) -> dict[str, Belief]:
    """The belief of ``name`` if its own queries are cheap and exact, or nearly so; else nothing."""
    levels, support = near.types[name].levels, support_of(near.marginals[name]) or Support()
    if support.whole:
        return {}
    plan = _plan(near, {**condition, name: Value(np.zeros(1)) if levels else AtMost(0.0)})
    if plan is None or not routes.affordable(plan, len(levels) or _QUADRATURE_POINTS):
        return {}
    if plan.dimensions and not (levels and plan.dimensions <= LATTICE_DIMENSIONS and plan.cost <= _CHEAP):
        return {}
    log_event = partial(routes.log_event, near, share=_EFFORT_SHARE)
    return {name: belief_from(log_event, name, levels, condition, support.heaps)}


def _plan(near: MixedNetwork, event: Event) -> Summation | None:
    query = near.reduce(event)
    hidden = sum(not near.types[name].discrete for name in query.open)
    return Summation(query) if hidden <= _MAX_HIDDEN else None


def _simulated(
    network: MixedNetwork, names: Sequence[str], condition: Event, parts: Mapping[str, MixedNetwork]
) -> dict[str, Belief]:
    """Beliefs from one weighted sample. ``parts`` holds, if it is known, all that matters to a variable."""
    values, shares = weighted_sample(network, condition, names)
    linked = {*network.reduce(condition).marginals, *(v for one in network.copulas for v in one.variables)}
    found: dict[str, Belief] = {}
    for name in names:
        checkpoint()
        if levels := network.types[name].levels:
            found[name] = discrete_estimate(levels, values[name], shares)
            continue
        marginal, bounds = None if name in linked else network.marginals[name], bounds_of(condition.get(name))
        support = support_of(network.marginals[name]) or Support()
        reach = np.add(support.bounds, [-support.whole / 2, support.whole / 2])
        bounds = max(bounds[0], reach[0]), min(bounds[1], reach[1])
        belief, resolved = continuous_estimate(values[name], shares, bounds, marginal, values)
        if support.has_masses:
            masses = {x: float(shares[values[name] == x].sum()) for x in support.heaps}
            atoms = {x: mass for x, mass in masses.items() if mass}
            belief, resolved = replace(belief, atoms=atoms), False
        plan = _plan(parts[name], {**condition, name: Value(0.0)}) if name in parts else None
        if not resolved or (plan and plan.dimensions <= 1 and plan.cost <= _CHEAP):
            log_event = partial(routes.log_event, parts.get(name, network), share=_EFFORT_SHARE)
            belief = replace(belief, density=density_from(log_event, name, condition))
        if support.heaps and belief.density:
            belief = replace(belief, density=partial(_beside_heaps, belief.density, support.heaps))
        found[name] = belief
    return found


def _beside_heaps(density: Callable[[Array], Array], heaps: Sequence[float], x: Array) -> Array:
    """A heap is an atom, and no part of the curve."""
    return density(np.where(np.isin(x, heaps), np.inf, x))
