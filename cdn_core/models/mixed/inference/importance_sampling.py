"""One weighted sample of the open variables of a query at one point, in groups whose scatter is its error.

It is likelihood weighting on shifted Sobol nets. Sharp or surprising evidence would leave a few draws with
all the weight, so pilot runs first move and narrow the normal noise to where the weight is (the cross-entropy
method, with tempering). The nodes are fixed, so the same query always gets the same sample. Each later
round of a `Refinement` adds draws. Once they fill its memory, light ones make way for heavy ones without bias
(priority sampling: Duffield, Lund and Thorup, 2007).

A proposal that has moved to one explanation of the evidence, or found one in a rare level, can lose another.
Then each combination of a few discrete ancestors gets a proposal of its own, and the total weight is checked
against a single query for the evidence, which sums over all their levels. With experts, a sample from all
the `Modes` is drawn too, and takes the first one's place if it has weight where that one never went.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from cdn_core.errors import QueryError
from cdn_core.factors.normal.box import sobol_points
from cdn_core.factors.roles import Value
from cdn_core.models.approximate import error_of
from cdn_core.models.beliefs_quadrature import bounds_of
from cdn_core.models.events import Event
from cdn_core.models.mixed.district_terms import DistrictTerm
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.cubature import (
    SHIFTS,
    STANDARD_ERRORS,
    effective_size,
    net,
    normalised,
    seeded_net,
)
from cdn_core.models.mixed.inference.modes import Modes
from cdn_core.models.mixed.inference.noise_proposal import fitted_noise
from cdn_core.models.mixed.inference.reduction import MixedNetwork, ReducedQuery
from cdn_core.models.mixed.inference.routes import log_event, node_work
from cdn_core.models.mixed.inference.simulation import LikelihoodWeighting, simulation_of
from cdn_core.models.mixed.marginal import Inputs, Marginal
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.transformed import base_of
from cdn_core.models.refinement import current_refinement, kept, refining
from cdn_core.types import Array

_WORK = 2**20  # draws, times the work of each
_PILOT_POWER, _MIN_POWER, _MAX_POWER = 6, 8, 11  # a net has `SHIFTS` times 2 to this power of draws
_ENOUGH_DRAWS = 2000  # an effective size, short of which a cheap sample is drawn again, four times larger
_MAX_VALUES = 2**23
_REFINED_VALUES, _REFINED_DRAWS = 2**22, 100_000  # the values held, and the effective size that suffices
_FULL = 0.8  # an effective size, as a share of the draws held, that more draws can hardly raise
_MAX_BATCHES = 8  # in one round, each as large as the sample
_GOOD, _POOR = 0.3, 0.05  # effective sizes, as shares of a pilot
_FEW_DIMENSIONS = 6  # in which a net is much better than random draws
_RARE = 0.03  # divided among the levels, the least chance with which each possible one is drawn
_MIN_EFFECTIVE_SIZE = 100  # below this, the scatter of a sample says nothing about what it missed
_FAR, _SLIVER = 3.0, 0.2  # standard deviations of the noise
_MAX_STRATA = 12
_CHECK_EFFORT = 1 / 16
_NEGLIGIBLE = 0.003  # a share of the weight
_MAX_PILOTS = 40
_PATIENCE = 3  # pilots in a row that find nothing to change


@dataclass(frozen=True, eq=False)
class _Proposal:
    """A sampler whose noise is ``centre + root @ z``, for z about standard normal."""

    sampler: LikelihoodWeighting
    tables: Mapping[str, Marginal]
    """The true marginals of the variables that the sampler draws from flatter ones."""
    centre: Array | None = None
    root: Array | None = None

    @property
    def moved_far(self) -> bool:
        """Whether it has left, or narrowed to a sliver of, the region where the noise usually is."""
        if self.centre is None or self.root is None:
            return False
        return bool(np.linalg.norm(self.centre) > _FAR or np.linalg.norm(self.root, -2) < _SLIVER)

    def run(
        self, query: ReducedQuery, power: int, seed: int = 0, *, fresh: bool = False
    ) -> tuple[Array, dict[str, Array], Array]:
        """The z, values and log weights of one net. A ``fresh`` one is independent of all others."""
        dimensions, seeds = max(self.sampler.dimensions, 1), [power, seed]
        rule = seeded_net(dimensions, power, [*seeds, 1]) if fresh else net(dimensions, power)
        z = noise = rule.nodes
        log_weights = rule.log_volumes
        if self.root is not None:
            noise = self.centre + self.root @ z
            log_ratio = (np.square(z) - np.square(noise)).sum(axis=0) / 2 + np.linalg.slogdet(self.root)[1]
            log_weights = log_weights + log_ratio
        even = np.zeros((0, 0))
        if more := self.sampler.copula_dimensions:
            even = sobol_points(dimensions + more, 2**power, SHIFTS, seed=seeds)[dimensions:].reshape(
                more, -1
            )
        coupled = self.sampler.draw_coupled(z.shape[1], np.random.default_rng(seeds), even)
        values, log_likelihood = self.sampler.run(query.roles, noise, coupled)
        for name, table in self.tables.items():
            drawn = self.sampler.marginals[name].log_pdf(values[name], values)
            log_weights = log_weights + table.log_pdf(values[name], values) - np.maximum(drawn, -1e300)
        return z, values, log_weights + log_likelihood


@dataclass(frozen=True, eq=False)
class _ModesProposal:
    """A sampler whose noise is random, and comes from every explanation of the evidence."""

    sampler: LikelihoodWeighting
    modes: Modes

    def run(
        self, query: ReducedQuery, power: int, seed: int = 0, *, fresh: bool = False
    ) -> tuple[Array, dict[str, Array], Array]:
        """As `_Proposal.run`. The draws are shuffled, so that each shift has some of every mode."""
        rng, n = np.random.default_rng([power, seed]), SHIFTS * 2**power
        (noise, log_ratio), order = self.modes.draw(n, rng), rng.permutation(n)
        values, log_likelihood = self.sampler.run_on_noise(query.roles, noise[:, order], rng)
        return noise, values, log_ratio[order] + log_likelihood


_Strata: TypeAlias = Sequence[tuple[ReducedQuery, _Proposal | _ModesProposal]]


@dataclass(eq=False)
class _Sample:
    """Draws (`SHIFTS`, n) from so many ``nets`` of 2 to this ``power`` points for each stratum."""

    strata: _Strata
    power: int
    nets: int
    values: Mapping[str, Array]
    log_weights: Array

    @classmethod
    def drawn(cls, strata: _Strata, power: int, seeds: range) -> "_Sample":
        runs = [one.run(case, power, seed, fresh=seed > 0)[1:] for seed in seeds for case, one in strata]
        values = {name: _side_by_side([values[name] for values, _ in runs], power) for name in runs[0][0]}
        return cls(strata, power, len(seeds), values, _side_by_side([logs for _, logs in runs], power))

    @property
    def shares(self) -> Array:
        return normalised(self.log_weights.ravel())[1].reshape(SHIFTS, -1)

    @property
    def room(self) -> int:
        """How many draws each shift may hold."""
        return max(_REFINED_VALUES // len(self.values) // SHIFTS, self.log_weights.shape[1])

    @property
    def rough(self) -> bool:
        return bool(effective_size(self.shares.ravel()) < min(_REFINED_DRAWS, _FULL * SHIFTS * self.room))

    def grow(self) -> None:
        """Double the draws made, within the work of one round."""
        batch = max(self.room // len(self.strata) >> self.power, 1)
        stop = self.nets + min(self.nets, _MAX_BATCHES * batch)
        while self.nets < stop:
            self._add(self.drawn(self.strata, self.power, range(self.nets, min(self.nets + batch, stop))))

    def _add(self, more: "_Sample") -> None:
        log_weights, room = np.hstack([self.log_weights, more.log_weights]), self.room
        chosen = np.arange(log_weights.shape[1])[None]
        if chosen.size > room:
            priorities = log_weights + np.random.default_rng(self.nets).exponential(size=log_weights.shape)
            order = np.argpartition(-priorities, room, axis=1)
            chosen = order[:, :room]
            log_weights = np.maximum(log_weights, np.take_along_axis(priorities, order[:, room, None], 1))
        self.values = {
            name: np.take_along_axis(np.hstack([own, more.values[name]]), chosen, 1)
            for name, own in self.values.items()
        }
        self.log_weights, self.nets = np.take_along_axis(log_weights, chosen, 1), self.nets + more.nets


def weighted_sample(network: MixedNetwork, condition: Event, names: Sequence[str]) -> tuple[Inputs, Array]:
    """Values of ``names`` and their ancestors, and their shares of the weight, all (`SHIFTS`, draws)."""
    query = network.reduce(condition, names)
    sample = kept(lambda: ("sample", query.key()), lambda: _first_sample(network, condition, query))
    if refining() and sample.rough:
        sample.grow()
    if (refinement := current_refinement()) and sample.rough:
        refinement.ask_again(sample)
    return sample.values, sample.shares


def _first_sample(network: MixedNetwork, condition: Event, query: ReducedQuery) -> _Sample:
    evidence = network.reduce(condition)
    strata = [(query, first := _chosen(query))]
    modes = [name for name in evidence.open if _has_modes(evidence.marginals[name])]
    doubtful = any(first.moved_far or name in first.tables for name in modes)
    if doubtful and len(cases := _strata(query, sorted(modes, key=lambda v: v not in first.tables))) > 1:
        strata = [(case, _chosen(case)) for case in cases]
    affordable = math.log2(_WORK / SHIFTS / len(strata) / (1 + node_work(query, simulated=True)))
    power = int(np.clip(affordable, _MIN_POWER, _MAX_POWER))
    enough = _ENOUGH_DRAWS if affordable >= _MAX_POWER - 1 else _ENOUGH_DRAWS / 4
    for own in (power, power + 2):
        sample = _Sample.drawn(strata, own, range(1))
        log_total, shares = normalised(sample.log_weights.ravel())
        if (size := effective_size(shares)) > enough or 4 * shares.size * len(query.open) > _MAX_VALUES:
            break
    if evidence.open and simulation_of(evidence).has_experts and (wider := _wider(sample, query)):
        return wider
    shares = shares.reshape(SHIFTS, -1)
    if size < _MIN_EFFECTIVE_SIZE or (doubtful and _falls_short(network, condition, log_total, shares)):
        raise QueryError(
            "The evidence is too unlikely to simulate: the draws miss much of what could explain it. "
            "Make it less extreme, or give fewer variables."
        )
    return sample


def _wider(sample: _Sample, query: ReducedQuery) -> _Sample | None:
    """A sample of all the modes, if it shows that this one has lost some."""
    sampler = simulation_of(query)
    strata = [(query, _ModesProposal(sampler, sampler.proposal(query.roles)[0]))]
    other = _Sample.drawn(strata, _MIN_POWER, range(1))
    counted, shares = sample.shares > _NEGLIGIBLE / sample.shares.size, other.shares
    if not counted.any():
        return None

    def beyond(name: str) -> float:
        reached, x = sample.values[name][counted], other.values[name]
        return float(shares[(x < reached.min()) | (x > reached.max())].sum())

    if max(map(beyond, query.open)) < _NEGLIGIBLE:
        return None
    other = _Sample.drawn(strata, sample.power, range(1))
    return other if effective_size(other.shares.ravel()) >= _MIN_EFFECTIVE_SIZE else None


def _side_by_side(columns: Sequence[Array], power: int) -> Array:
    """The strata's draws, with a row for each shift."""
    blocks = [np.broadcast_to(one, SHIFTS * 2**power).reshape(SHIFTS, -1) for one in columns]
    return np.hstack(blocks) if len(blocks) > 1 else blocks[0]


def _has_modes(marginal: Marginal) -> bool:
    base = base_of(marginal)
    return base.discrete or (isinstance(base, Experts) and len(base.scales) > 1)


def _strata(query: ReducedQuery, ancestors: Sequence[str]) -> list[ReducedQuery]:
    """The query at each combination of levels of the first few discrete ``ancestors``."""
    cases = [query]
    for name in ancestors:
        low, high = bounds_of(query.roles.get(name))
        levels = [k for k in range(len(query.marginals[name].variable_type.levels)) if low < k <= high]
        if 0 < len(cases) * len(levels) <= _MAX_STRATA:
            rest = tuple(other for other in cases[0].open if other != name)
            cases = [replace(q, roles={**q.roles, name: Value(k)}, open=rest) for q in cases for k in levels]
    return cases


def _falls_short(network: MixedNetwork, condition: Event, log_total: Array, shares: Array) -> bool:
    """Whether the sample's measure of the evidence is plainly less than that of a single query."""
    asked = log_event(network, condition, _CHECK_EFFORT)
    noise = STANDARD_ERRORS * shares.sum(axis=1).std(ddof=1) * math.sqrt(SHIFTS)
    return bool(np.asarray(asked) - log_total > 2 * (noise + error_of(asked)) + _NEGLIGIBLE)


def _chosen(query: ReducedQuery) -> _Proposal:
    """Draws from the copulas carry no weight, but only independent ones can be moved, or spread evenly."""
    districts = [_flattened(district, query) for district in query.districts]
    tables: dict[str, Marginal] = {}
    for district, flat in zip(query.districts, districts, strict=True):
        tables |= {} if flat is district else district.marginals
    flatter = replace(query, districts=districts)
    proposal, share = _Proposal(simulation_of(flatter), tables), 1.0
    if query.roles:
        proposal, share = _adapted(proposal, query)
    few = len(query.open) <= _FEW_DIMENSIONS
    if proposal.sampler.coupled and (few or share < _POOR):
        other, its_share = _adapted(_Proposal(simulation_of(flatter, couple=False), tables), query)
        if its_share > (min(share, _GOOD) if few else share):
            return other
    return proposal


def _flattened(district: DistrictTerm, query: ReducedQuery) -> DistrictTerm:
    """An open table with its rare levels made likelier, since one of them may explain the evidence."""
    (name, table), *others = district.marginals.items()
    if others or name not in query.open or not isinstance(table, ProbabilityTable):
        return district
    pmf, least = table.probabilities, _RARE / len(table.levels)
    if not ((pmf > 0) & (pmf < least)).any():
        return district
    pmf = np.where(pmf > 0, np.maximum(pmf, least), 0.0)
    flat = ProbabilityTable(table.parents, table.levels, pmf / pmf.sum(axis=-1, keepdims=True))
    return DistrictTerm({name: flat}, district.copulas)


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
        step, change = fitted_noise(z, log_weights)
        idle = idle + 1 if share > _POOR or (change is None and step @ step < 0.5) else 0
        if idle >= _PATIENCE:
            break
        root = np.eye(len(z)) if proposal.root is None else proposal.root
        centre = root @ step[:, None] + (0.0 if proposal.centre is None else proposal.centre)
        proposal = replace(proposal, centre=centre, root=root if change is None else root @ change)
    return best, best_share
