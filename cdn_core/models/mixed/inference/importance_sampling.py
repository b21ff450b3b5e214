"""One weighted sample of the open variables of a query at one point, in groups whose scatter is its error.

It is likelihood weighting on shifted Sobol nets. Sharp or surprising evidence would leave a few draws with
all the weight, so pilot runs first move and narrow the normal noise to where the weight is (the cross-entropy
method, with tempering). The nodes are fixed, so the same query always gets the same sample.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from cdn_core.errors import QueryError
from cdn_core.models.mixed.inference.cubature import SHIFTS, effective_size, net, normalised
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.mixed.inference.routes import node_work
from cdn_core.models.mixed.inference.simulation import LikelihoodWeighting, simulation_of
from cdn_core.types import Array

_WORK = 2**20  # draws, times the work of each
_PILOT_POWER, _MIN_POWER, _MAX_POWER = 6, 8, 11  # a net has `SHIFTS` times 2 to this power of draws
_ENOUGH_DRAWS = 2000  # an effective size, short of which the sample is drawn again, four times larger
_MAX_VALUES = 2**23
_GOOD, _POOR, _TEMPERED = 0.3, 0.05, 0.2  # effective sizes, as shares of a pilot
_FEW_DIMENSIONS = 6  # in which a net is much better than random draws
_MAX_PILOTS = 40
_PATIENCE = 3  # pilots in a row that find nothing to change
_WIDENING = 1.3  # of a variance: a proposal must be wider than its target


@dataclass(frozen=True, eq=False)
class _Proposal:
    """A sampler whose noise is ``centre + root @ z``, for z about standard normal."""

    sampler: LikelihoodWeighting
    centre: Array | None = None
    root: Array | None = None

    def run(self, query: ReducedQuery, power: int, seed: int = 0) -> tuple[Array, dict[str, Array], Array]:
        """The z, values and log weights of one net."""
        rule = net(max(self.sampler.dimensions, 1), power)
        z = noise = rule.nodes
        log_weights = rule.log_volumes
        if self.root is not None:
            noise = self.centre + self.root @ z
            log_weights = log_weights + (np.square(z) - np.square(noise)).sum(axis=0) / 2
        coupled = self.sampler.draw_coupled(z.shape[1], np.random.default_rng([power, seed]))
        values, log_likelihood = self.sampler.run(query.roles, noise, coupled)
        return z, values, log_weights + log_likelihood


def weighted_sample(query: ReducedQuery) -> tuple[dict[str, Array], Array]:
    """Values of each open variable and their shares of the weight, all of the shape (`SHIFTS`, draws)."""
    proposal = _chosen(query)
    affordable = math.log2(_WORK / SHIFTS / (1 + node_work(query, simulated=True)))
    power = int(np.clip(affordable, _MIN_POWER, _MAX_POWER))
    for own in (power, power + 2):
        _, values, log_weights = proposal.run(query, own)
        shares = normalised(log_weights)[1]
        if effective_size(shares) > _ENOUGH_DRAWS or 4 * shares.size * len(query.open) > _MAX_VALUES:
            break
    if not shares.any():
        raise QueryError(
            f"The evidence is impossible, or too rare: none of {shares.size:,} simulations met it."
        )
    columns = {name: np.broadcast_to(values[name], shares.shape).reshape(SHIFTS, -1) for name in query.open}
    return columns, shares.reshape(SHIFTS, -1)


def _chosen(query: ReducedQuery) -> _Proposal:
    """Draws from the copulas carry no weight, but only independent ones can be moved, or spread evenly."""
    proposal, share = _Proposal(simulation_of(query)), 1.0
    if query.roles:
        proposal, share = _adapted(proposal, query)
    few = len(query.open) <= _FEW_DIMENSIONS
    if proposal.sampler.coupled and (few or share < _POOR):
        other, its_share = _adapted(_Proposal(simulation_of(query, couple=False)), query)
        if its_share > (min(share, _GOOD) if few else share):
            return other
    return proposal


def _adapted(proposal: _Proposal, query: ReducedQuery) -> tuple[_Proposal, float]:
    """The best of the proposals that pilots lead to, and its effective size as a share of its draws."""
    best, best_share, idle = proposal, 0.0, 0
    for turn in range(_MAX_PILOTS):
        z, _, log_weights = proposal.run(query, _PILOT_POWER, turn)
        shares = normalised(log_weights)[1]
        share = float(effective_size(shares)) / shares.size
        # While a few draws have all the weight, the effective size cannot tell progress.
        if share > best_share or best_share * shares.size < 5:
            best, best_share = proposal, share
        if share > _GOOD or not share or not proposal.sampler.dimensions:
            break
        step, change = _fitted(z, log_weights)
        idle = idle + 1 if share > _POOR or (change is None and step @ step < 0.5) else 0
        if idle >= _PATIENCE:
            break
        root = np.eye(len(z)) if proposal.root is None else proposal.root
        centre = root @ step[:, None] + (0.0 if proposal.centre is None else proposal.centre)
        proposal = replace(proposal, centre=centre, root=root if change is None else root @ change)
    return best, best_share


def _fitted(z: Array, log_weights: Array) -> tuple[Array, Array | None]:
    """The weighted mean of z and a root of its covariance, less whatever sampling noise would explain."""
    enough = _TEMPERED * np.isfinite(log_weights).sum()
    while (size := float(effective_size(shares := normalised(log_weights)[1]))) < enough:
        log_weights = log_weights / 1.5
    mean = z @ shares
    noise = len(z) / size
    step = mean * max(1 - noise / max(mean @ mean, 1e-12), 0)
    if noise > 0.5:
        return step, None
    centred = z - mean[:, None]
    variances, directions = np.linalg.eigh((centred * shares) @ centred.T)
    # Noise alone spreads the eigenvalues between these edges (Marchenko and Pastur).
    narrow = _WIDENING * variances < (1 - math.sqrt(noise)) ** 2
    wide = variances > 2 * _WIDENING * (1 + math.sqrt(noise)) ** 2
    if not (narrow | wide).any():
        return step, None
    scales = np.sqrt(np.where(narrow, _WIDENING * np.maximum(variances, 1e-4), np.where(wide, variances, 1)))
    return step, (directions * scales) @ directions.T
