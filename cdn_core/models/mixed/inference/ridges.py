"""How narrow a ridge of the density can be, from the parameters alone.

A rule that judges its error by its own nodes is blind to a ridge that lies between them, and a mixture or a
second copula can hide one on a smooth slope. So nodes are first set as close as these widths ask. A width is
a standard deviation across the ridge. Only variables with a value or an interval make ridges: a bound makes
a step, which nodes on either side of it reveal.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from cdn_core.factors.roles import AtMost
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.structure import reachable
from cdn_core.models.mixed.district_terms import DistrictTerm
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.inference.reduction import ReducedQuery
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.softmax import Softmax
from cdn_core.models.mixed.transformed import Transformed, base_of, support_of

_LOGISTIC_SCALE = 1.7
_REMOTE = 1e-3  # in standard deviations
_NO_STEP = 1e-60
WIDEST_STEP = 3.0  # in widths: up to this, a ridge shows at some node

# Across its ridge an Archimedean copula is logistic, with a deviation of 1.8 / theta in u (Frank), log u
# (Clayton) or log(-log u) (Gumbel). These are that in normal scores: at the median, or two deviations out.
_WIDTH_TIMES_THETA = {"frank": 4.5, "clayton": 0.75, "gumbel": 0.75}


def unbounded(query: ReducedQuery) -> frozenset[str]:
    """The variables that can make a ridge: all but the childless ones that are only bounded above."""
    bounded = {name for name, role in query.roles.items() if isinstance(role, AtMost)}
    return frozenset(query.marginals.keys() - bounded.difference(query.open))


def _copula_width(copula: UnitCopula) -> float:
    """The width of a copula's ridge in the normal scores of its variables; at most 1."""
    if copula.family != "gaussian":
        return 1 / max(float(np.abs(copula.theta)) / _WIDTH_TIMES_THETA[copula.family], 1.0)
    size = len(copula.variables)
    precision = np.linalg.inv(np.where(np.eye(size, dtype=bool), 1.0, copula.theta))
    return float(precision.diagonal().max() ** -0.5)


def widest_steps(query: ReducedQuery) -> dict[str, float]:
    """For each continuous variable, the step between a grid's nodes past which a ridge could go unseen."""
    sharp, widths = unbounded(query), dict.fromkeys(query.marginals, 1.0)
    for district in query.districts:
        for members, width in _ridges(district, sharp):
            widths |= {name: min(widths[name], width) for name in members}
    warped = {name for name, marginal in query.marginals.items() if support_of(marginal)}
    steepest = {
        name: 1 / (min(scale for scale, _ in _lines(marginal)) * widths[name])
        for name, marginal in query.marginals.items()
        if isinstance(base_of(marginal), LinearGaussian | Experts)
    }
    for child in sharp.difference(query.open).intersection(query.roles):
        for scale, weights in _lines(query.marginals[child]):
            for name in steepest.keys() & weights.keys():
                steepest[name] = max(steepest[name], abs(weights[name]) / (scale * widths[child]))
    # A warped density has edges and no one width, so its axis keeps every node.
    return {name: _NO_STEP if name in warped else WIDEST_STEP / slope for name, slope in steepest.items()}


def prior_spreads(marginals: Mapping[str, Marginal], drawn: Iterable[str]) -> dict[str, float]:
    """About the standard deviation of each of ``drawn``, parents first, with all others held."""
    spreads: dict[str, float] = {}
    for name in drawn:
        lines = [] if marginals[name].discrete else _lines(marginals[name])
        spreads[name] = max((math.hypot(scale, _spread(row, spreads)) for scale, row in lines), default=0.0)
    return spreads


def remote_ancestors(query: ReducedQuery) -> frozenset[str]:
    """Whole districts of open variables, with all their ancestors, that hardly move the event's terms."""
    spreads, near = prior_spreads(query.marginals, query.open), set(query.roles)
    slopes = dict.fromkeys(query.marginals, 0.0)  # about the most that a unit of each moves a term's score
    district_of = {name: district for district in query.districts for name in district.marginals}
    for name in reversed(list(query.marginals)):
        marginal, scored = (
            query.marginals[name],
            not query.roles.keys().isdisjoint(district_of[name].marginals),
        )
        if scored or slopes[name] * spreads.get(name, 0.0) > _REMOTE:
            near.add(name)
        if not isinstance(marginal, LinearGaussian | Experts):
            near.update([name, *marginal.parents])
            slopes |= dict.fromkeys(marginal.parents, math.inf)
            continue
        turns = np.zeros(len(marginal.parents))
        if isinstance(marginal, Experts):  # a gate moves the mean from one expert's to another's
            turns = np.ptp(marginal.gate_weights, axis=0) * np.ptp(marginal.intercepts) / 4
        for parent, turn in zip(marginal.parents, turns.tolist(), strict=True):
            slopes[parent] = slopes.get(parent, 0.0) + max(
                (abs(row[parent]) + turn) * (min(slopes[name], 1e100) + scored / scale)
                for scale, row in _lines(marginal)
            )
    readers: dict[str, list[str]] = defaultdict(list)
    for district in query.districts:
        for name in district.scope:
            readers[name] += district.marginals
    return frozenset(query.open).difference(reachable(near, readers.__getitem__))


def integrand_width(
    districts: Iterable[DistrictTerm],
    sharp: Collection[str],
    spreads: Mapping[str, float],
    standard: Collection[str],
    coupled: Collection[str] = (),
) -> float:
    """The narrowest ridge of these districts' terms, in the standard normal noise that is integrated over.

    Parameters
    ----------
    sharp
        The variables that can make a ridge.
    spreads
        How far a unit of that noise moves each variable.
    standard
        The variables whose normal scores it moves by at most 1, since it is drawn to suit them.
    coupled
        Those that are drawn from their copulas, and so along the ridges among themselves.
    """
    steepest = 1.0
    for district in districts:
        slopes = {}
        for name, marginal in district.marginals.items():
            slope = max((_spread(row, spreads) / scale for scale, row in _lines(marginal)), default=0.0)
            slopes[name] = 1.0 if name in spreads else min(slope, 1.0) if name in standard else slope
        steepest = max(steepest, *(slope * (name in sharp) for name, slope in slopes.items()))
        for members, width in _ridges(district, sharp):
            if not all(name in coupled for name in members):
                steepest = max(steepest, math.hypot(*sorted(slopes[name] for name in members)[-2:]) / width)
    return 1 / steepest


def _ridges(district: DistrictTerm, sharp: Collection[str]) -> list[tuple[list[str], float]]:
    """The variables and the width of each copula that makes a ridge."""
    held = (
        ([name for name in copula.variables if name in sharp and name in district.marginals], copula)
        for copula in district.copulas
    )
    return [(members, _copula_width(copula)) for members, copula in held if len(members) > 1]


def _lines(marginal: Marginal) -> list[tuple[float, dict[str, float]]]:
    """The noise's scale and the parents' weights of each regression in a marginal."""
    if isinstance(marginal, Transformed):  # on the warped scales; a level's indicator makes no ridge
        own = {term: parent for term, (parent, level) in marginal.sources.items() if not level}
        return [(scale, {own[term]: row[term] for term in own}) for scale, row in _lines(marginal.base)]
    if isinstance(marginal, Softmax):
        lines = [(_LOGISTIC_SCALE, np.ptp(marginal.weights, axis=0).tolist())]
    elif isinstance(marginal, Experts):
        lines = list(zip(marginal.scales, marginal.weights, strict=True))
    elif isinstance(marginal, LinearGaussian | OrderedProbit):
        lines = [(getattr(marginal, "scale", 1.0), marginal.weights)]
    else:
        lines = []
    return [(scale, dict(zip(marginal.parents, weights, strict=True))) for scale, weights in lines]


def _spread(weights: Mapping[str, float], spreads: Mapping[str, float]) -> float:
    return math.hypot(*(weight * spreads.get(name, 0.0) for name, weight in weights.items()))
