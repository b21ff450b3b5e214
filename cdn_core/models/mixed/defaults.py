"""Default marginals: plainly dependent on their parents, centred, and of unit spread at any depth.

They are scaled against ``typical``, a seeded sample of the parents. Weights are positive and unequal, so that
neither parallel paths nor a collider's induced dependence cancel.
"""

import math
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from cdn_core.factors.catalogue import MAX_TABLE_CELLS
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.simulation import draw_log_u
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal, linear_term
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.models.model import TYPICAL_SIZE
from cdn_core.types import Array

MARGINALS: Mapping[str, type[Marginal]] = {
    family.key: family for family in (LinearGaussian, Experts, ProbabilityTable, OrderedProbit, Softmax)
}
"""The built-in families of marginals, by key."""

_EXPLAINED, _NOISE = 0.8, 0.6  # standard deviations, whose squares sum to 1


def typical_log_u(
    names: Sequence[str], copulas: Sequence[UnitCopula], size: int = TYPICAL_SIZE
) -> dict[str, Array]:
    """The seeded draws behind `MixedCDN.typical_sample`, for building one while the marginals are chosen."""
    drawn = draw_log_u(names, copulas, size, np.random.default_rng(0))
    even = np.log((np.arange(size) + 0.5) / size)
    return {name: even[log_u.argsort().argsort()] for name, log_u in drawn.items()}


def completed(
    graph: ADMG, given: Mapping[str, Marginal], copulas: Sequence[UnitCopula]
) -> dict[str, Marginal]:
    """The ``given`` marginals, and a linear Gaussian for each other variable."""
    marginals = dict(given)
    if len(marginals) < len(graph.nodes):
        log_u = typical_log_u(graph.nodes if graph.directed else (), copulas)
        typical: dict[str, Array] = {}
        for name in graph.order:
            if name not in marginals:
                marginals[name] = default_gaussian(graph.parents(name), typical)
            if graph.children(name):
                typical[name] = marginals[name].quantile(log_u[name], typical)
    return marginals


def rounded(number: float) -> float:
    """Two significant digits, as a person would set them."""
    return float(f"{number:.2g}")


def spread_of(values: Array) -> float:
    """The standard deviation, but never so small that dividing by it would give a wild weight."""
    spread = float(np.std(values))
    if np.issubdtype(values.dtype, np.integer):
        return max(spread, 0.4)
    return spread if np.ptp(values) > 1e-9 * np.abs(values).max() else 1.0


def default_weights(parents: Sequence[str], typical: Inputs, spread: float) -> list[float]:
    """Weights whose linear term has about this standard deviation."""
    # Each parent's own sample varies its share, which no renaming disturbs.
    shares = [
        1 + zlib.crc32(np.argsort(typical[name], kind="stable")[:64].tobytes()) % 64 / 200 for name in parents
    ]
    raw = [share / spread_of(typical[name]) for name, share in zip(parents, shares, strict=True)]
    total = max(spread_of(linear_term(parents, raw, typical)), 0.6)  # parents may nearly cancel
    return [rounded(spread * weight / total) for weight in raw]


def centre_of(parents: Sequence[str], weights: Sequence[float], typical: Inputs) -> float:
    """The mean of a linear term, to one decimal."""
    return round(float(np.mean(linear_term(parents, weights, typical))), 1) + 0.0


def default_gaussian(parents: Sequence[str], typical: Inputs) -> LinearGaussian:
    """Mean 0 and variance 1, about two thirds of which the parents explain."""
    weights = default_weights(parents, typical, _EXPLAINED)
    intercept = 0.0 - centre_of(parents, weights, typical)
    return LinearGaussian(tuple(parents), intercept, weights, _NOISE if parents else 1.0)


def default_experts(line: LinearGaussian, typical: Inputs) -> Experts:
    """Two humps either side of ``line``, with about its noise in all; the parents favour one or the other."""
    gate = default_weights(line.parents, typical, 1.0)
    return Experts(
        line.parents,
        intercepts=[line.intercept + side * rounded(0.8 * line.scale) for side in (-1, 1)],
        weights=[line.weights] * 2,
        scales=[rounded(0.6 * line.scale), rounded(0.45 * line.scale)],
        gate_intercepts=[0.0, 0.0 - centre_of(line.parents, gate, typical)],
        gate_weights=[[0.0] * len(gate), gate],
    )


def default_probit(
    parents: Sequence[str], levels: Sequence[str], typical: Inputs, weights: Sequence[float] | None = None
) -> OrderedProbit:
    """Levels that are about equally likely overall."""
    weights = default_weights(parents, typical, 1.0) if weights is None else weights
    spread = math.hypot(1, np.std(linear_term(parents, weights, typical)))
    steps = special.ndtri(np.arange(1, len(levels)) / len(levels))
    cutpoints = np.round(centre_of(parents, weights, typical) + spread * steps, 3) + 0.0
    return OrderedProbit(tuple(parents), tuple(levels), weights, cutpoints.tolist())


def table_fits(parent_counts: Sequence[int], count: int) -> bool:
    """Whether a table can serve; ``parent_counts`` holds 0 for a continuous parent."""
    return 0 < count * math.prod(parent_counts) <= MAX_TABLE_CELLS


def tabulated(marginal: Marginal, parent_counts: Sequence[int]) -> ProbabilityTable:
    """The same discrete distribution as a table."""
    own = marginal.variable_type
    *rows, level = np.indices([*parent_counts, len(own.levels)])
    pmf = np.exp(marginal.log_pdf(level, dict(zip(marginal.parents, rows, strict=True))))
    return ProbabilityTable(marginal.parents, own.levels, pmf, own.ordered)
