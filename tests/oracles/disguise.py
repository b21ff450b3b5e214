"""Linear Gaussian models, whose answers are exact, rewritten so that they have to be simulated."""

from cdn_core import Experts, MixedCDN


def disguised(exact):
    """The same distribution, with each marginal as two equal experts."""
    twins = {
        v: Experts(m.parents, [m.intercept] * 2, [m.weights] * 2, m.scale, [0, 1], 0)
        for v, m in exact.marginals.items()
    }
    return MixedCDN(exact.graph, twins, exact.copulas)
