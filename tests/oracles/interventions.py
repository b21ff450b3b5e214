"""What a printed P(A | B) or P(A | do(B)) is in a model of tables, from its whole joint distribution."""

import numpy as np

from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from tests.oracles.formulas import names_in
from tests.oracles.mixed import inclusion_exclusion


def distribution(model, names, given, x):
    """The table of ``names`` given the printed text after a bar, whose variables are at ``x``.

    To set a variable is to replace its table by a constant.
    """
    held = names_in(given)
    if given.startswith("do("):
        marginals = dict(model.marginals)
        for name in held:
            old = marginals[name]
            constant = np.broadcast_to(np.eye(len(old.levels))[x[name]], old.probabilities.shape)
            marginals[name] = ProbabilityTable(old.parents, old.levels, constant)
        model = MixedCDN(model.graph, marginals, model.copulas)
    axes = [model.variables.index(name) for name in (*held, *names)]
    joint = inclusion_exclusion(model)
    table = np.einsum(joint, range(joint.ndim), axes)[*(x[name] for name in held)]
    return table / table.sum()


def needs_do(model, names, given, x):
    """Whether observing the variables in ``given`` is not the same as setting them."""
    held = "".join(f"⟨{name}⟩" for name in names_in(given))
    seen, done = (distribution(model, names, text, x) for text in (held, f"do({held})"))
    return not np.allclose(seen, done, rtol=0, atol=1e-10)
