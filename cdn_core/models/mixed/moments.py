"""Means, standard deviations and correlations, by integrating a model's CDF.

Each variable is rounded to the middles of cells that are narrow wherever they matter to its variance. A
covariance is then a finite sum, by Hoeffding's formula Cov(X, Y) = ∬ F(x, y) - F(x) F(y) dx dy. A sample
would not do: with heavy tails it misses most of the variance, and cannot tell that there is none.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cdn_core.errors import ModelError
from cdn_core.factors.roles import AtMost
from cdn_core.models.approximate import Approximate
from cdn_core.models.events import Event
from cdn_core.models.mixed.district_terms import districts_of
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_LOWER_SHARES = np.array([1e-12, 1e-10, *special.ndtr(np.arange(-5, 0))])
_CELL_SHARE = 1e-5  # the most that a cell's mass times its squared width may be, over the variance
_TAIL_SHARE = 0.01  # the most of the variance that may lie beyond the outermost cuts
_MAX_HALVINGS = 60


@dataclass(frozen=True)
class _Rounded:
    """A variable that takes one of ``values`` below, between or above ``cuts``, where it has ``cdf``.

    ``unresolved`` is the share of the variance that the rounding leaves in doubt.
    """

    cuts: Array
    cdf: Array
    values: Array
    unresolved: float = 0.0

    @property
    def masses(self) -> Array:
        return np.diff(self.cdf, prepend=0, append=1)

    @property
    def mean(self) -> float:
        return float(self.masses @ self.values)

    @property
    def variance(self) -> float:
        return float(self.masses @ (self.values - self.mean) ** 2)


def moments(model: Model) -> tuple[Array, Array, Approximate]:
    """The means, the standard deviations, and the correlation matrix of a model without arrows.

    An ordinal variable counts as its level's index.

    Raises
    ------
    ModelError
        If a variable is constant, or its tails are too heavy.

    Examples
    --------
    >>> from cdn_core.factors.sigmoid import Sigmoid
    >>> from cdn_core.models.cdn import CDN
    >>> _, deviations, correlations = moments(CDN([Sigmoid(["X", "Y"])]))
    >>> round(float(deviations[0]), 3), round(correlations[0, 1], 3)  # pi / sqrt(3) and 1 / 2
    (1.814, 0.5)
    """
    rounded, index = {name: _rounded(model, name) for name in model.variables}, model.graph.index
    means, variances, doubts = np.transpose([(r.mean, r.variance, r.unresolved) for r in rounded.values()])
    for place in np.flatnonzero(~(variances > 0))[:1]:
        raise ModelError(f"{model.variables[place]} varies too little, or not at all, to have correlations.")
    deviations, correlations = np.sqrt(variances), np.eye(len(index))
    errors = np.zeros_like(correlations)
    for pair in model.graph.bidirected:
        (x, y), (i, j) = map(rounded.__getitem__, pair), map(index.__getitem__, pair)
        event = dict(zip(pair, map(AtMost, np.ix_(x.cuts, y.cuts)), strict=True))
        excess = np.exp(_log_pair(model, event)) - np.outer(x.cdf, y.cdf)
        covariance = np.diff(x.values) @ excess @ np.diff(y.values)
        correlations[[i, j], [j, i]] = np.clip(covariance / deviations[i] / deviations[j], -1, 1)
        errors[[i, j], [j, i]] = doubts[i] + doubts[j]
    return means, deviations, Approximate(correlations, errors)


def _log_pair(model: Model, event: Event) -> Array:
    """`Model.log_event` on a grid of two spouses. A mixed model's would take every copula at every point."""
    checkpoint()
    if not isinstance(model, MixedCDN):
        return model.log_event(event)
    districts = districts_of({name: model.marginals[name] for name in event}, model.copulas)
    return sum((district.log_term(event) for district in districts), np.zeros(()))


def _rounded(model: Model, name: str) -> _Rounded:
    log_event = model.restricted([name], {})

    def at(cuts: Array, values: Array) -> _Rounded:
        return _Rounded(cuts, np.exp(log_event({name: AtMost(cuts)})), values)

    if model.types[name].discrete:
        places = np.arange(len(model.levels[name]), dtype=float)
        return at(places[:-1], places)
    cuts = np.asarray(model.quantile(name, [*_LOWER_SHARES, 0.5, *(1 - _LOWER_SHARES[::-1])]))
    median = cuts[len(_LOWER_SHARES)]
    outer, inner = cuts[[0, -1]] - median, cuts[[1, -2]] - median
    with np.errstate(all="ignore"):
        # Past the cuts a tail is taken to go on as x ** -index. It has a variance if the index is over 2.
        growth = np.where(outer == inner, 1, outer / inner)
        index = np.log(_LOWER_SHARES[1] / _LOWER_SHARES[0]) / np.log(growth)
        tails = outer / np.sqrt(1 - 2 / index)
        for _ in range(_MAX_HALVINGS):
            middles = (cuts[:-1] + cuts[1:]) / 2
            found = at(cuts, np.array([median + tails[0], *middles, median + tails[1]]))
            shares = found.masses[1:-1] * np.diff(cuts) ** 2 / found.variance
            if not (shares > _CELL_SHARE).any():
                break
            cuts = np.union1d(cuts, middles[shares > _CELL_SHARE])
        beyond = found.masses[[0, -1]] @ tails**2 / found.variance
        heavy = found.variance and not beyond <= _TAIL_SHARE
    if heavy:
        raise ModelError(
            f"The tails of {name} are too heavy: its variance is infinite, or lies too far out to be "
            "computed. Student's t has no variance with 2 degrees of freedom or fewer, and no mean with 1."
        )
    return _Rounded(found.cuts, found.cdf, found.values, shares.sum() + beyond)
