"""Telling when a condition only shifts the two sides of a claim, so that its gap is the same at every value.

The variables are functions of their ranks u and of their parents. Let a variable have a value that says
nothing of the ranks, and let all its descendants be linear Gaussian and unobserved. Then another value adds a
constant to each descendant and changes nothing else, and no increasing change of scale alters a gap.
"""

from cdn_core.factors.roles import Value
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.model import Model
from cdn_core.models.weighted_samples import without_constants


def only_shifts(model: Model, claim: Claim, moving: Condition) -> bool:
    """Whether that is so of one of the claim's conditions, which all have values. A bound never counts."""
    rest = Claim(claim.a, claim.b, [each for each in claim.conditions if each != moving])
    others = evidence_of(model, rest, selection=False)
    names, event = claim.a + claim.b, {**others.event, moving.name: Value(0.0)}
    model = without_constants(others.model, names, event)
    if moving.kind == "at_most" or not isinstance(model, MixedCDN):
        return False
    if moving.kind == "do":
        relevant = model.network.reduce(event, names).marginals
    elif moving.name in (relevant := model.network.split(names, event)[0].marginals):
        return False  # its own term does not cancel
    shifted = {moving.name}
    for name, marginal in relevant.items():
        if not shifted.isdisjoint(marginal.parents):
            if name in event or type(marginal) is not LinearGaussian:
                return False
            shifted.add(name)
    return True
