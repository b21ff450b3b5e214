"""The terms of some districts restated on another graph, where that has a closed form.

The joint is a product of one term for each district. Dropping a latent parent or reversing an arrow changes
only the terms at its two ends, so the joint stays if new terms have the old ones' product, summed over the
latent variables. Each closed form is None where it does not apply.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cdn_core.factors.normal.correlation import standardised
from cdn_core.factors.roles import Value
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.copula_cover import MAX_CLIQUE, gaussian_district, rough_correlations
from cdn_core.models.mixed.defaults import spread_of
from cdn_core.models.mixed.district_terms import DistrictTerm, districts_of
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.types import Array

ROUNDING = 1e-10
"""Probabilities or correlations that differ by less are the same."""
_MAX_EXPERTS = 8


class Terms(NamedTuple):
    """The marginals and copulas of whole districts."""

    marginals: Mapping[str, Marginal]
    copulas: Sequence[UnitCopula]

    def log_product(self, points: Inputs) -> Array:
        """The log of the product of the districts' terms; ordinal variables are in level indices."""
        roles = {name: Value(np.asarray(x, dtype=float)) for name, x in points.items()}
        return sum((district.log_term(roles) for district in districts_of(*self)), np.zeros(()))


@dataclass(frozen=True)
class Block:
    """Districts of ``model`` whose terms must be restated together on ``graph``."""

    model: MixedCDN
    districts: Sequence[DistrictTerm]
    graph: ADMG
    sample: Inputs
    """A typical sample of the model."""

    @cached_property
    def old(self) -> Terms:
        """Its terms in the model, parents first."""
        members = {name for district in self.districts for name in district.marginals}
        marginals = {name: one for name, one in self.model.network.marginals.items() if name in members}
        return Terms(marginals, [copula for district in self.districts for copula in district.copulas])

    @cached_property
    def kept(self) -> list[str]:
        """The members that the new graph has, parents first."""
        return [name for name in self.graph.order if name in self.old.marginals]

    @cached_property
    def hidden(self) -> list[str]:
        """The other members."""
        return [name for name in self.old.marginals if name not in self.graph.index]

    @cached_property
    def changed(self) -> list[str]:
        """The kept members that have other parents now."""
        return [v for v in self.kept if set(self.graph.parents(v)) != set(self.model.graph.parents(v))]

    @cached_property
    def outside(self) -> list[str]:
        """The members' parents that are not members."""
        parents = (parent for name in self.kept for parent in self.graph.parents(name))
        return [name for name in dict.fromkeys(parents) if name not in self.old.marginals]

    def cells(self, names: Sequence[str]) -> int:
        """The size of a table on ``names``; 0 if one is continuous."""
        return math.prod(len(self.model.types[name].levels) for name in names)

    def grid(self, names: Sequence[str]) -> dict[str, Array]:
        """The level indices of ordinal variables, each along an axis of its own."""
        shape = [len(self.model.levels[name]) for name in names]
        return dict(zip(names, np.indices(shape, sparse=True), strict=True))


def substituted(block: Block) -> Terms | None:
    """Put normal latents' equations into their normal or probit children, if the noises form a clique."""
    old, kept, graph = block.old.marginals, block.kept, block.graph
    clique = all(len(graph.spouses(name)) == len(kept) - 1 < MAX_CLIQUE for name in kept)
    normal = all(isinstance(old[name], LinearGaussian) for name in block.hidden)
    linear = all(isinstance(old[name], LinearGaussian | OrderedProbit) for name in block.changed)
    if not (block.hidden and clique and normal and linear and all(map(gaussian_district, block.districts))):
        return None
    place = {name: index for index, name in enumerate(old)}
    noise = np.zeros((len(old), len(old)))
    for district in block.districts:
        rows = [place[name] for name in district.marginals]
        noise[np.ix_(rows, rows)] = rough_correlations(district, list(district.marginals), exact=True)
    # Each variable in terms of the observed variables and then 1, and in terms of the noises.
    slopes, loadings = np.zeros((len(old), len(graph.nodes) + 1)), np.eye(len(old))
    for row, line in enumerate(old.values()):
        if isinstance(line, LinearGaussian):
            slopes[row, -1], loadings[row, row] = line.intercept, line.scale
        elif not isinstance(line, OrderedProbit):
            continue
        for parent, weight in zip(line.parents, line.weights, strict=True):
            if parent in block.hidden:
                slopes[row] += weight * slopes[place[parent]]
                loadings[row] += weight * loadings[place[parent]]
            else:
                slopes[row, graph.index[parent]] += weight
    covariance = loadings @ noise @ loadings.T
    scales, marginals = np.sqrt(covariance.diagonal()), {name: old[name] for name in kept}
    for name in block.changed:
        line, parents, row, scale = old[name], graph.parents(name), slopes[place[name]], scales[place[name]]
        weights = row[[graph.index[parent] for parent in parents]]
        if isinstance(line, OrderedProbit):
            cutpoints = (line.cutpoints - row[-1]) / scale
            marginals[name] = OrderedProbit(parents, line.levels, (weights / scale).tolist(), cutpoints)
        else:
            marginals[name] = LinearGaussian(parents, row[-1], weights.tolist(), scale)
    matrix = covariance[np.ix_(*[[place[name] for name in kept]] * 2)]
    return Terms(marginals, [gaussian_copula(kept, matrix)] if len(kept) > 1 else [])


def gaussian_copula(scope: Sequence[str], covariance: Array) -> UnitCopula:
    """The copula of a normal with this covariance matrix; that of a pair has one number."""
    correlations = standardised(covariance)[1]
    return UnitCopula(scope, "gaussian", correlations[0, 1] if len(scope) == 2 else correlations)


def mixture(block: Block) -> Terms | None:
    """One normal child of ordinal latents has an expert for each combination of their levels."""
    name, hidden, old = block.kept[0], block.hidden, block.old.marginals
    line = old[name]
    alone = len(block.kept) == 1 and not block.model.graph.spouses(name)
    exogenous = all(parent in hidden for each in hidden for parent in old[each].parents)
    if not (alone and exogenous and isinstance(line, LinearGaussian)):
        return None
    if not 1 < block.cells(hidden) <= _MAX_EXPERTS:
        return None
    grid, parents = block.grid(hidden), block.graph.parents(name)
    logs = Terms({each: old[each] for each in hidden}, block.old.copulas).log_product(grid)
    means = np.broadcast_to(line.mean(dict.fromkeys(parents, 0.0) | grid), logs.shape)[logs > -np.inf]
    weights = [[line.weights[line.parents.index(parent)] for parent in parents]] * len(means)
    scales, gates = [line.scale] * len(means), logs[logs > -np.inf].tolist()
    flat = [[0.0] * len(parents)] * len(means)
    return Terms({name: Experts(parents, means.tolist(), weights, scales, gates, flat)}, [])


def regressions(block: Block) -> tuple[Terms, bool] | None:
    """Bayes' rule for normal variables with independent noises, and whether the graph holds the result."""
    lines = {name: one for name, one in block.old.marginals.items() if isinstance(one, LinearGaussian)}
    if block.hidden or block.old.copulas or len(lines) < len(block.kept):
        return None
    mean, covariance = _moments(block, lines)
    place, found = {name: index for index, name in enumerate([*block.outside, *block.kept])}, {}
    for name in block.kept:
        parents = block.graph.parents(name)
        own, others = place[name], [place[parent] for parent in parents]
        weights = np.linalg.solve(covariance[np.ix_(others, others)], covariance[others, own])
        variance = covariance[own, own] - weights @ covariance[others, own]
        intercept = mean[own] - weights @ mean[others]
        found[name] = LinearGaussian(parents, intercept, weights.tolist(), math.sqrt(variance))
    scales = np.sqrt(covariance.diagonal())
    gap = np.abs(_moments(block, found)[1] - covariance) / np.outer(scales, scales)
    return Terms(found, []), bool(gap.max() < ROUNDING)


def _moments(block: Block, lines: Mapping[str, LinearGaussian]) -> tuple[Array, Array]:
    """The mean and covariance of the outside parents, spread as in the sample, and then the members."""
    names, count = [*block.outside, *block.kept], len(block.outside)
    weights, noise, shifts = np.eye(len(names)), np.zeros((len(names), len(names))), np.zeros(len(names))
    if count:
        columns = np.array([block.sample[name] for name in block.outside], dtype=float)
        spreads = [spread_of(block.sample[name]) ** 2 for name in block.outside]
        # The ridge keeps a parent that never varies in the sample from making the matrix singular.
        noise[:count, :count], shifts[:count] = np.cov(columns) + 1e-4 * np.diag(spreads), columns.mean(1)
    for row, line in enumerate(map(lines.__getitem__, block.kept), count):
        weights[row, [names.index(parent) for parent in line.parents]] = np.negative(line.weights)
        noise[row, row], shifts[row] = line.scale**2, line.intercept
    effects = np.linalg.inv(weights)
    return effects @ shifts, effects @ noise @ effects.T
