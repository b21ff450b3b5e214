"""Ancestral sampling: draw each u_v from the copulas, then invert the marginals, parents first.

Run freely it is the exact sampler. Run under an event, with fixed variables held and ranged ones drawn inside
their ranges, it is likelihood weighting: the weights' mean is the event's density or probability.
The weighted draws themselves, `particles`, serve quantiles and conditional samples that have no exact route.
The cost is linear in the draws and in the variables.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import TypeAlias

import numpy as np
from scipy import special

from cdn_core.factors.normal.cdf import log_cdf
from cdn_core.factors.roles import Role, Value
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.models.events import batch_of
from cdn_core.models.mixed.district_terms import DistrictTerm, Roles, degrees, ends, map_arrays
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.copula_inversion import inverted, invertible
from cdn_core.models.mixed.inference.cubature import Integrand, effective_size, locate, normalised
from cdn_core.models.mixed.inference.modes import Modes, may_miss_a_mode, modes_of
from cdn_core.models.mixed.inference.noise_proposal import NoiseProposal
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.mixed.inference.ridges import integrand_width, prior_spreads, remote_ancestors
from cdn_core.models.mixed.marginal import NEAREST_ONE, Inputs, Marginal, log_normal_pdf
from cdn_core.models.mixed.transformed import Transformed, base_of
from cdn_core.progress import checkpoint
from cdn_core.types import Array

ParticleSource: TypeAlias = Callable[[int, np.random.Generator], tuple[dict[str, Array], Array]]

_MIN_EFFECTIVE_SHARE = 0.05  # of a weighted sample's size
_REMOTE_DRAWS = 512
_MIN_REMOTE = 16  # fewer variables are not worth setting apart


def draw_log_u(
    names: Iterable[str],
    copulas: Sequence[UnitCopula],
    n: int,
    rng: np.random.Generator,
    even: Iterable[Array] = (),
) -> dict[str, Array]:
    """``n`` exact joint draws of log u: d(v) times the maximum of v's independent copula draws.

    ``even`` may hold a row of uniform numbers for each variable of each `invertible` copula.
    """
    highest: dict[str, Array] = {}
    rows = iter(even)
    for copula in copulas:
        uniform = list(islice(rows, len(copula.variables))) if invertible(copula) else []
        drawn = inverted(copula, np.array(uniform)) if uniform else copula.sample(n, rng)
        for name, row in zip(copula.variables, drawn, strict=True):
            highest[name] = np.maximum(highest.get(name, row), row)
    counts = degrees(copula.variables for copula in copulas)
    return {
        name: np.minimum(
            counts[name] * highest[name] if counts[name] else -rng.exponential(size=n), NEAREST_ONE
        )
        for name in names
    }


def values_from_log_u(
    marginals: Mapping[str, Marginal], log_u: Mapping[str, Array], known: Inputs
) -> dict[str, Array]:
    """The values that these log u stand for, beside the ``known`` ones."""
    values = dict(known)
    for name, marginal in marginals.items():
        if name not in values:
            checkpoint()
            values[name] = marginal.quantile(log_u[name], values)
    return values


def _log_u_within(log_low: Array, log_mass: Array, eta: Array) -> Array:
    """The log u that lies the share Phi(eta) of the way through a range of this start and mass."""
    return np.clip(np.logaddexp(log_low, log_mass + special.log_ndtr(eta)), -1e300, NEAREST_ONE)


def _drawn_within(marginal: Marginal, role: Role, inputs: Inputs, eta: Array) -> tuple[Array, Array]:
    """A value inside a range for each standard normal ``eta``, and the log probability of the range."""
    low, high = ends(role)
    log_mass = marginal.log_mass(low, high, inputs)
    log_u = _log_u_within(marginal.log_cdf(low, inputs), log_mass, eta)
    if (beyond := log_u >= NEAREST_ONE).any():
        log_v = _log_u_within(marginal.log_mass(high, np.inf, inputs), log_mass, -eta)
        x = marginal.at_score(np.where(beyond, -special.ndtri_exp(log_v), special.ndtri_exp(log_u)), inputs)
    else:
        x = marginal.quantile(log_u, inputs)
    first = low + 1 if marginal.discrete else np.nextafter(low, np.inf)
    # An impossible range has no weight, but its value must still be one that children can read.
    return np.where(log_mass > -np.inf, np.clip(x, first, high), 0), log_mass


@dataclass(frozen=True)
class LikelihoodWeighting:
    """Likelihood weighting of some districts' terms, as a function of standard normal noise.

    Attributes
    ----------
    open
        The variables to draw, parents first.
    ranged
        Those of them that are drawn inside a range.
    coupled
        Those that are drawn from their copulas. The rest are drawn independently, one noise each, and
        their copulas enter the weight.
    smooth
        Whether to draw mixtures from one wide normal, which suits a lattice: the weights vary more, but
        there is no jump between modes.
    remote
        The sampler of further ancestors, which matter so little that `bind` uses each of their draws for a
        run of nodes. No run spans two shifts of a net, so their scatter still tells the error.
    """

    districts: Sequence[DistrictTerm]
    open: tuple[str, ...]
    ranged: Collection[str]
    coupled: Collection[str] = ()
    smooth: bool = False
    remote: "LikelihoodWeighting | None" = None
    _draws: dict[int, dict[str, Array]] = field(default_factory=dict, compare=False)

    @property
    def dimensions(self) -> int:
        """How many noises it takes."""
        return len(self.open) - len(self.coupled)

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        """Those of all the districts' members."""
        return {name: one for district in self.districts for name, one in district.marginals.items()}

    @cached_property
    def mixtures(self) -> list[str]:
        """The variables that can pick an expert by a log u, and so need no root."""
        free = (name for name in self.open if name not in self.coupled and name not in self.ranged)
        return [name for name in free if isinstance(base_of(self.marginals[name]), Experts)]

    def width(self, sharp: Collection[str]) -> float:
        """That of the integrand's narrowest ridge, if the variables ``sharp`` can make one."""
        spreads = prior_spreads(self.marginals, self.open)
        return integrand_width(self.districts, sharp, spreads, self.open, self.coupled)

    @cached_property
    def _copulas(self) -> list[UnitCopula]:
        touched = (d for d in self.districts if any(name in self.coupled for name in d.marginals))
        return [copula for district in touched for copula in district.copulas]

    @property
    def copula_dimensions(self) -> int:
        """How many rows of uniform numbers `draw_coupled` can use."""
        return sum(len(copula.variables) for copula in self._copulas if invertible(copula))

    def draw_coupled(self, n: int, rng: np.random.Generator, even: Iterable[Array] = ()) -> dict[str, Array]:
        """log u for the coupled variables; ``even`` as in `draw_log_u`."""
        return draw_log_u(self.coupled, self._copulas, n, rng, even)

    def run(self, roles: Roles, noise: Array, log_u: Mapping[str, Array]) -> tuple[dict[str, Array], Array]:
        """The values of the fixed and open variables, and the log weight, for this noise.

        ``log_u`` holds the coupled variables, and any other mixtures that are to pick an expert by it.
        """
        values = {name: role.x for name, role in roles.items() if isinstance(role, Value)}
        log_weight, rows = np.zeros(noise.shape[1:]), iter(noise)
        for name in self.open:
            checkpoint()
            marginal = self.marginals[name]
            if name in self.ranged:
                values[name], log_mass = _drawn_within(marginal, roles[name], values, next(rows))
                log_weight = log_weight + log_mass
            elif self.smooth and isinstance(marginal, Experts) and _even(marginal):
                values[name], log_ratio = _drawn_widely(marginal, values, next(rows))
                log_weight = log_weight + log_ratio
            elif name in self.coupled:
                values[name] = marginal.quantile(log_u[name], values)
            elif name in log_u and isinstance(marginal, Experts):
                values[name] = marginal.drawn(next(rows), log_u[name], values)
            elif name in log_u and isinstance(marginal, Transformed) and isinstance(marginal.base, Experts):
                drawn = marginal.base.drawn(next(rows), log_u[name], marginal.terms(values))
                values[name] = marginal.value_at(drawn)
            else:
                values[name] = marginal.at_score(next(rows), values)
        filled = {**roles, **{name: Value(values[name]) for name in self.open}}
        terms = [log_weight, *(self._log_ratio(district, filled) for district in self.districts)]
        return values, sum(sorted(terms, key=np.size), np.zeros(()))

    @property
    def noise_rows(self) -> list[int]:
        """Those that `run_on_noise` takes: for the open variables, the copulas and the choices of experts."""
        return [max(self.dimensions, 1), self.copula_dimensions, len(self.mixtures)]

    def run_on_noise(
        self, roles: Roles, noise: Array, rng: np.random.Generator
    ) -> tuple[dict[str, Array], Array]:
        """`run`, with all that can be so drawn as a function of standard normal noise."""
        normal, ranks, picks, _ = np.split(noise, np.cumsum(self.noise_rows))
        even = np.clip(np.exp(log_cdf(ranks)), 1e-300, 1 - 1e-16)
        log_u = dict(zip(self.mixtures, map(log_cdf, picks), strict=True))
        return self.run(roles, normal, log_u | self.draw_coupled(noise.shape[1], rng, even))

    def proposal(self, roles: Roles) -> tuple[Modes, float]:
        """Where the weight of that noise lies at one point, and the share of the draws that then counts."""
        if not roles:
            return Modes((NoiseProposal.standard(sum(self.noise_rows)),)), 1.0

        def log_weight(noise: Array, rng: np.random.Generator) -> Array:
            return self.run_on_noise(roles, noise, rng)[1]

        return modes_of(log_weight, sum(self.noise_rows), several=self.has_experts)

    @property
    def has_experts(self) -> bool:
        """Whether evidence may have explanations that lie far apart."""
        return any(isinstance(base_of(one), Experts) for one in self.marginals.values())

    def bind(self, roles: Roles) -> Integrand:
        """The integrand, for roles whose fields are flat."""

        def log_f(which: Array, noise: Array) -> Array:
            n = noise.shape[-1]
            if n not in self._draws:
                self._draws[n] = self.draw_coupled(n, np.random.default_rng(n))
            here = map_arrays(roles, lambda field: field[which, None])
            for name, x in self._remote_values.items():
                here[name] = Value(x[np.arange(n) * len(x) // n])
            _, log_weight = self.run(here, noise, self._draws[n])
            return np.broadcast_to(log_weight, (len(which), n))

        return log_f

    @cached_property
    def _remote_values(self) -> dict[str, Array]:
        if not self.remote:
            return {}
        rng = np.random.default_rng(1)
        noise = rng.standard_normal((max(self.remote.dimensions, 1), _REMOTE_DRAWS))
        values = self.remote.run({}, noise, self.remote.draw_coupled(_REMOTE_DRAWS, rng))[0]
        return {name: values[name] for one in self.districts for name in one.scope if name in values}

    def _log_ratio(self, district: DistrictTerm, filled: Roles) -> Array:
        """The district's term over the density with which its open members were drawn."""
        together = [name for name in district.marginals if name in self.coupled]
        alone = [[name] for name in district.marginals if name in self.open and name not in self.coupled]
        draws = [group for group in [together, *alone] if group]
        if len(draws) == 1 and len(draws[0]) == len(district.marginals):
            return np.zeros(())
        drawn = sum((district.log_term(filled, group) for group in draws), np.zeros(()))
        return district.log_term(filled) - np.where(drawn > -np.inf, drawn, np.inf)


def _even(mixture: Experts) -> bool:
    """Whether a lattice that resolves one of its experts cannot step over another."""
    return max(mixture.scales) <= 3 * min(mixture.scales)


def _drawn_widely(mixture: Experts, inputs: Inputs, eta: Array) -> tuple[Array, Array]:
    """A draw from a normal that spans all the experts, and the log of its importance weight."""
    means = np.broadcast_arrays(*(mean for _, mean, _ in mixture.experts(inputs)))
    low, high = np.min(means, axis=0), np.max(means, axis=0)
    width = np.hypot(max(mixture.scales), (high - low) / 4)
    x = (low + high) / 2 + width * eta
    return x, mixture.log_pdf(x, inputs) - log_normal_pdf(eta) + np.log(width)


def simulation_of(query: ReducedQuery, *, couple: bool = True) -> LikelihoodWeighting:
    """Likelihood weighting of a whole query; ``couple`` draws whatever it can from the copulas."""
    ranged = frozenset(query.open).intersection(query.roles)
    free = frozenset(query.open) - ranged
    groups = ([name for name in district.marginals if name in free] for district in query.districts)
    coupled = tuple(name for group in groups if couple and len(group) > 1 for name in group)
    return LikelihoodWeighting(query.districts, query.open, ranged, coupled)


def integrand_of(query: ReducedQuery, *, couple: bool = True) -> LikelihoodWeighting:
    """`simulation_of` for `LikelihoodWeighting.bind` alone: remote ancestors get few draws."""
    remote = remote_ancestors(query) if len(query.open) > _MIN_REMOTE else frozenset()
    if len(remote) < _MIN_REMOTE:
        return simulation_of(query, couple=couple)
    far, near = (
        replace(
            query,
            districts=[one for one in query.districts if remote.issuperset(one.marginals) == side],
            open=tuple(name for name in query.open if (name in remote) == side),
        )
        for side in (True, False)
    )
    return replace(simulation_of(near, couple=couple), remote=simulation_of(far), _draws={})


def particles(query: ReducedQuery, n: int, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
    """``n`` independent values of each open variable, and their shares of the weight, given one point."""
    return particle_source(query)(n, rng)


def particle_source(query: ReducedQuery) -> ParticleSource:
    """`particles` for any number of calls, which share the search for where the weight lies.

    The roles may hold a row of points. These share their random numbers, and the results broadcast to
    (points, n).
    """
    located, doubtful = _located(simulation_of(query), query)
    adapted: dict[int, ParticleSource] = {}

    def draw(n: int, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
        values, shares = located(n, rng)
        thin = np.flatnonzero(doubtful | (effective_size(shares) < _MIN_EFFECTIVE_SHARE * n))
        for place in set(thin.tolist()).difference(adapted):
            roles = map_arrays(query.roles, itemgetter(place))
            adapted[place] = _adapted(replace(query, roles=roles))
        if not adapted:
            return values, shares
        # A point that has once been thin stays adapted: to choose draw by draw would drop the heavy weights.
        values = {name: np.broadcast_to(x, shares.shape).copy() for name, x in values.items()}
        seed = rng.integers(2**63)
        for place, source in adapted.items():
            row = place if shares.ndim > 1 else ...
            own, shares[row] = source(n, np.random.default_rng(seed))
            for name, x in own.items():
                values[name][row] = x
        return values, shares

    return draw


def _adapted(query: ReducedQuery) -> ParticleSource:
    """The source for one point whose weights would else be uneven."""
    sampler = simulation_of(query)
    proposal, share = sampler.proposal(query.roles)
    # Draws from some copulas cannot be moved towards a far tail, but independent ones can.
    if sampler.coupled and share < _MIN_EFFECTIVE_SHARE:
        apart = simulation_of(query, couple=False)
        if (other := apart.proposal(query.roles))[1] > share:
            sampler, proposal = apart, other[0]

    def draw(n: int, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
        noise, log_ratio = proposal.draw(n, rng)
        values, log_weights = sampler.run_on_noise(query.roles, noise, rng)
        return {name: values[name] for name in query.open}, normalised(log_weights + log_ratio)[1]

    return draw


def _located(sampler: LikelihoodWeighting, query: ReducedQuery) -> tuple[ParticleSource, Array]:
    """A source whose noise is only moved, and the points at which that may lose another explanation."""
    dimensions, batch = max(sampler.dimensions, 1), batch_of(query.roles)
    centres = np.zeros((dimensions, 1))
    if query.roles:
        centres = locate(sampler.bind(query.roles), dimensions, math.prod(batch), 6)
    centres, roles = centres.reshape(dimensions, *batch), map_arrays(query.roles, lambda x: x[:, None])

    def run(noise: Array, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
        n: int = noise.shape[1]
        moved = centres[..., None] + (noise[:, None] if batch else noise) if centres.any() else noise
        picks = {name: -rng.exponential(size=n) for name in sampler.mixtures}
        return sampler.run(roles, moved, picks | sampler.draw_coupled(n, rng))

    def draw(n: int, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
        values, log_weights = run(noise := rng.standard_normal((dimensions, n)), rng)
        return {name: values[name] for name in query.open}, normalised(log_weights - centres.T @ noise)[1]

    doubtful = np.zeros(batch, dtype=bool)
    if sampler.has_experts and not query.marginals.keys().isdisjoint(query.roles):
        doubtful |= may_miss_a_mode(lambda *drawn: run(*drawn)[1], centres)
    return draw, doubtful
