"""When a claim holds only by the choice of parameters: say so, and find parameters that break it.

The search keeps the graph, the levels, the families and the conditioning values. It first moves only the
parameters along the open path, then all of them, and last starts afresh from generic ones; it stops at a gap
that the eye can see.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cdn_core.editing.editor import AnyModel, editor_of
from cdn_core.editing.family_switching import with_copula_family
from cdn_core.errors import QueryError
from cdn_core.factors.catalogue import default_factor, family_of
from cdn_core.factors.copula import Copula
from cdn_core.factors.factor import Factor, Family
from cdn_core.factors.parameters import Parameter
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.separation import Verdict, judge
from cdn_core.models.cdn import CDN
from cdn_core.models.checks.gap import Gap, measurable, measure_gap
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.editing import default_marginal, marginal_kinds
from cdn_core.models.mixed.experts import Experts, with_expert_count
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.random_model import random_model
from cdn_core.models.mixed.transformed import base_of
from cdn_core.types import Progress, Seed

_VISIBLE = 0.05  # a gap that ends the search
_STRENGTHS = (0.3, 0.3, 0.5, 0.5, 0.7, 0.7)  # how far a try moves the parameters towards random ones
_RESTARTS = 4


def is_coincidence(model: AnyModel, gap: Gap) -> bool:
    """Whether the parameters show no gap although the graph does not imply the claim at these values."""
    return gap.holds and gap.conclusive and not judge(model, gap.claim)


def comparison(model: AnyModel, gap: Gap) -> str:
    """One sentence that sets the measured gap beside the graph's verdict on the same values."""
    if judge(model, gap.claim):
        if gap.holds:
            return (
                f"The graph implies {'this' if gap.conclusive else 'independence'}, whatever the parameters."
            )
        return (
            "The graph implies that the gap is zero, so what is left is numerical error beyond its estimate."
        )
    if not gap.conclusive:
        return "The graph does not imply independence, and the gap cannot settle it either."
    if gap.holds:
        return "The graph does not imply this: other parameters can break it."
    return "So these parameters are a counterexample to the claim."


def breaking_model(
    model: AnyModel, claim: Claim | str, rng: Seed = 0, progress: Progress | None = None
) -> AnyModel | None:
    """Return the model with parameters that break ``claim``, or None if a short search finds none.

    Parameters
    ----------
    model
        Its graph, levels and families are kept.
    claim
        An independence that the graph does not imply, or its text.
    rng
        The seed of the search.
    progress
        Called with the share that is done, and a description.

    Raises
    ------
    QueryError
        If the graph implies the claim, since then no parameters can break it.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> uncorrelated = cdn.CDN([cdn.Gaussian(["A", "B"], cov=[[1, 0], [0, 1]])])
    >>> cdn.measure_gap(cdn.breaking_model(uncorrelated, "A _||_ B"), cdn.Claim("A", "B")).holds
    False
    """
    claim = measurable(model, claim)
    verdict = judge(model, claim)
    if verdict:
        raise QueryError(f"No parameters can break {claim}: the graph implies it.")
    best, largest = None, 0.0
    for tried, candidate in enumerate(_candidates(model, verdict, np.random.default_rng(rng))):
        if progress:
            progress(tried / (2 * len(_STRENGTHS) + _RESTARTS), "Trying other parameters")
        # New parameters can make the conditioning values impossible; such a candidate is just a miss.
        with suppress(QueryError):
            gap = measure_gap(candidate, claim)
            if gap.value > max(largest, 2 * gap.tolerance):
                best, largest = candidate, gap.value
        if largest >= _VISIBLE:
            break
    return best


def _candidates(model: AnyModel, verdict: Verdict, rng: np.random.Generator) -> Iterator[AnyModel]:
    assert verdict.path is not None
    for names in (
        {*verdict.path.nodes, *(note.via for note in verdict.notes if note.via)},
        set(model.variables),
    ):
        for strength in _STRENGTHS:
            yield _perturbed(model, names, strength, rng)
    for attempt in range(_RESTARTS):
        if isinstance(model, MixedCDN):
            yield _generic(model, rng)
        elif isinstance(model, MarkovNetwork):
            yield random_model(model.graph, model.types, rng)
        else:
            yield _perturbed(_with_defaults(model), model.variables, 0.1 * attempt, rng)


def _perturbed(
    model: AnyModel, names: Collection[str], strength: float, rng: np.random.Generator
) -> AnyModel:
    """Move the parameters of the marginals of ``names``, and of the built-in factors on two of them."""

    def is_concerned(key: str | int, part: Factor | Marginal | Potential) -> bool:
        if isinstance(part, Marginal):
            return key in names
        return isinstance(part, Family | Potential) and sum(name in names for name in part.variables) > 1

    def moved(parameter: Parameter) -> float:
        span = parameter.domain.slider
        return (1 - strength) * np.clip(parameter.value, *span) + strength * rng.uniform(*span)

    def perturbed(part: Family | Marginal | Potential) -> Family | Marginal | Potential:
        if not isinstance(part, Potential):
            return part.with_parameters(list(map(moved, part.parameters())))
        noise = part.values.max() * rng.uniform(0.05, 1, part.values.shape)
        return Potential(part.variables, (1 - strength) * part.values + strength * noise)

    editor = editor_of(model)
    parts = editor.parts().items()
    return editor.with_parts({key: perturbed(part) for key, part in parts if is_concerned(key, part)})


def _generic(model: MixedCDN, rng: np.random.Generator) -> MixedCDN:
    """Random parameters for the same families, on the same scopes."""
    fresh = random_model(model.graph, model.types, rng)

    def like(name: str, own: Marginal) -> Marginal:
        if own.key not in marginal_kinds(fresh, name):  # a table larger than a default one can be
            return own
        new = default_marginal(fresh, name, own.key)
        own = base_of(own)
        if isinstance(own, Experts) and isinstance(new, Experts):
            return with_expert_count(new, len(own.scales))
        return new

    copulas = [
        with_copula_family(UnitCopula(each.variables, theta=rng.uniform(5, 9)), each.family)
        for each in model.copulas
    ]
    return MixedCDN(model.graph, {name: like(name, own) for name, own in model.marginals.items()}, copulas)


def _with_defaults(model: CDN) -> CDN:
    counts = {name: len(levels) for name, levels in model.levels.items()}

    def default(factor: Factor) -> Factor:
        if isinstance(factor, Copula):
            marginals = [replace(each, loc=0.0, scale=1.0) for each in factor.marginals]
            return Copula(factor.variables, factor.family, None, marginals)
        if isinstance(factor, Family):
            return default_factor(family_of(factor), factor.variables, counts)
        return factor

    return replace(model, factors={name: default(factor) for name, factor in model.factors.items()})
