"""Random mixed CDNs with narrow ridges, whose densities one dense sum over a common ancestor gives."""

from itertools import pairwise

import numpy as np
from scipy import special

from cdn_core import ADMG, MixedCDN, error_of
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.claims import parse_claim
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian

RIDGES = ("clayton", "gumbel", "frank", "gaussian", "noise", "expert")
IMPLIED = parse_claim("C _||_ D | B = 1")
_A = np.linspace(-7, 7, 14_001)


def ridged(ridge, hidden, seed):
    """A model of A, B, C and D, and the same distribution with A at the end of a chain of ``hidden``.

    The chain's links are mixtures of one expert, which have no closed form. Both imply `IMPLIED`.
    """
    rng = np.random.default_rng([RIDGES.index(ridge), hidden, seed])
    strength = np.exp(rng.uniform(np.log(5), np.log(100)))
    b, c, d = rng.uniform(0.3, 1, 3) * rng.choice([-1, 1], 3)
    noises = rng.uniform(0.4, 1, 3)
    marginals = {
        "B": LinearGaussian(["A"], 0, [b], noises[0]),
        "C": LinearGaussian(["A"], 0, [c], strength**-1.3 if ridge == "noise" else noises[1]),
        "D": LinearGaussian(["B"], 0, [d], noises[2]),
    }
    if ridge == "expert":
        marginals["C"] = Experts(["A"], [0, 0.3], [[c], [b]], [noises[1], 1 / strength], 0, 0)
    if ridge in ("noise", "expert"):
        strong = UnitCopula(["B", "C"], "frank", 4)
    else:
        strong = UnitCopula(["B", "C"], ridge, 1 - 2 / strength**2 if ridge == "gaussian" else strength)
    # A second copula on C leaves the ridge standing on a smooth slope, which hides it.
    copulas = [strong, UnitCopula(["C", "A" if hidden == 1 else "E"], "frank", 8)][: 1 + (seed % 3 > 0)]
    arrows, arcs = [("A", "B"), ("A", "C"), ("B", "D")], [one.variables for one in copulas]
    plain = MixedCDN(ADMG([*"ABCDE"], arrows, arcs), marginals | {"A": LinearGaussian([], 0, [], 1)}, copulas)
    if hidden == 1:
        return plain, plain
    chain = [*(f"H{index}" for index in range(1, hidden)), "A"]
    marginals[chain[0]] = Experts([], [0], [[]], [1], 0, 0)
    for parent, child in pairwise(chain):
        marginals[child] = Experts([parent], [0], [[0.6]], [0.8], 0, 0)
    return plain, MixedCDN(ADMG([*chain, *"BCDE"], [*pairwise(chain), *arrows], arcs), marginals, copulas)


def _summed(plain, values, bounds):
    """The density of ``values`` with ``bounds`` met, at each of their points."""
    values, bounds = ({name: x[:, None] for name, x in part.items()} for part in (values, bounds))
    given = values | {"A": _A}
    event = plain.logpdf(given) + (plain.logcdf(bounds, given=given) if bounds else 0)
    return np.exp(special.logsumexp(event, axis=1)) * (_A[1] - _A[0])


def errors(query, ridge, hidden, seed, size=48, count=12):
    """The true and the stated errors of a query at some points, as shares of the largest true value."""
    plain, model = ridged(ridge, hidden, seed)
    draws = plain.sample(500, rng=seed)
    b, c = (draws[name].to_numpy()[:count] for name in "BC")
    if query == "point":
        found, truth = model.pdf({"B": b, "C": c}), _summed(plain, {"B": b, "C": c}, {})
    elif query == "cdf":
        found = model.cdf({"C": c}, given={"B": b})
        truth = _summed(plain, {"B": b}, {"C": c}) / _summed(plain, {"B": b}, {})
    else:
        x, y = (np.linspace(draws[name].min(), draws[name].max(), size) for name in "BC")
        i, j = np.searchsorted(x, b), np.searchsorted(y, c)
        found = model.pdf({"B": x[:, None], "C": y}, grid=True)[i, j]
        truth = _summed(plain, {"B": x[i], "C": y[j]}, {})
    # The dense sum has rounding of its own.
    return np.maximum(np.abs(found - truth) / truth.max() - 1e-8, 0), error_of(found) / truth.max()
