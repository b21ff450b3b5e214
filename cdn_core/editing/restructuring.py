"""Move a mixed CDN onto a graph that may not hold it: without arrows, with some reversed, or projected.

In sentences, how a model differs from the one that it replaces, in probabilities and independences.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
from scipy import special

from cdn_core.editing.adaptation import frank_like, marginal_like
from cdn_core.editing.closed_forms import ROUNDING
from cdn_core.editing.refitting import refitted
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.implied import implied_independencies
from cdn_core.graphs.names import in_words
from cdn_core.graphs.projection import latent_projection
from cdn_core.graphs.separation import judge
from cdn_core.models.events import at_level
from cdn_core.models.mixed.editing import typical_sample
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_CELLS, MAX_AXES = 4096, 7
MAX_NAMES = 16
"""Only so many variables are searched in pairs."""
_DRAWS, _MAX_VALUES, _STATEMENTS_A_PAIR = 100_000, 5_000_000, 8


def largest_change(before: MixedCDN, after: MixedCDN, names: Sequence[str]) -> str:
    """The probability about ``names`` that moves most, or "" if none does.

    It is a cell of their exact table if that is small, and else a simulated value of the CDF of a pair.
    """
    ancestors = before.graph.ancestors(names) | after.graph.ancestors(names)
    size = math.prod(len(before.levels.get(name, ())) for name in ancestors)
    if len(names) > MAX_AXES or not 0 < size <= MAX_CELLS:
        return _simulated_change(before, after, names[:MAX_NAMES])
    names = sorted(names, key=after.graph.index.__getitem__)
    cells = np.indices([len(after.levels[name]) for name in names], sparse=True)
    event = {name: at_level(cell) for name, cell in zip(names, cells, strict=True)}
    old, new = (np.exp(np.asarray(model.log_event(event))) for model in (before, after))
    worst = np.unravel_index(np.abs(new - old).argmax(), old.shape)
    if (gap := abs(new[worst] - old[worst])) < 10 * ROUNDING:
        return ""
    digits = max(3, 1 - math.floor(math.log10(gap)))
    cell = ", ".join(f"{name} = {after.levels[name][k]}" for name, k in zip(names, worst, strict=True))
    return f"The largest change is in P({cell}), from {old[worst]:.{digits}f} to {new[worst]:.{digits}f}."


def _simulated_change(before: MixedCDN, after: MixedCDN, names: Sequence[str]) -> str:
    count = min(_DRAWS, _MAX_VALUES // len(before.variables))
    draws = [model.draw(count, np.random.default_rng(seed)) for seed, model in enumerate((before, after))]
    bounds = {name: _bounds(after, name, draws[0][name]) for name in names}
    bins = [{name: np.searchsorted(list(bounds[name]), own[name]) for name in names} for own in draws]

    def probabilities() -> Iterator[tuple[Array, Array, str]]:
        for group in combinations(names, min(len(names), 2)):
            checkpoint()
            labels = [[*bounds[name].values(), ""] for name in group]
            old, new = (_cdf([own[name] for name in group], list(map(len, labels))) for own in bins)
            for cell in np.ndindex(old.shape):
                yield old[cell], new[cell], ", ".join(filter(None, map(list.__getitem__, labels, cell)))

    found = list(probabilities())
    old, new, event = max(found, key=lambda each: abs(each[1] - each[0]))
    # A 99% bound on all of the differences at once, since the largest of them is picked.
    error = math.ceil(-1000 * special.ndtri(0.005 / len(found)) * math.sqrt(0.5 / count)) / 1000
    if abs(new - old) <= error:
        return f"No probability that was compared moves by more than {abs(new - old) + error:.3f}."
    return f"The largest change simulated is in P({event}), from {old:.3f} to {new:.3f} (± {error:.3f})."


def _bounds(model: MixedCDN, name: str, draws: Array) -> Mapping[float, str]:
    """Rising upper bounds for a variable, at about its deciles, each with its event in words."""
    deciles = np.quantile(draws, np.arange(1, 10) / 10, method="lower")
    if levels := model.levels.get(name):
        return {k: f"{name} ≤ {levels[k]}" for k in (0, *deciles) if k < len(levels) - 1}
    digits = 1 - math.floor(math.log10(np.ptp(deciles) or 1.0))
    return {x: f"{name} ≤ {x:.12g}" for x in deciles.round(digits) + 0.0}


def _cdf(bins: Sequence[Array], shape: Sequence[int]) -> Array:
    table = np.bincount(np.ravel_multi_index(bins, shape), minlength=math.prod(shape)).reshape(shape)
    for axis in range(len(shape)):
        table = table.cumsum(axis)
    return table / len(bins[0])


def changed_independences(before: MixedCDN, after: MixedCDN, names: Sequence[str]) -> Iterator[str]:
    """A statement about a pair of ``names`` that the graph loses, and one that it gains, if any."""
    names = [name for name in names if name not in after.graph.latent][:MAX_NAMES]
    for holding, other, verb in ((before, after, "no longer implies"), (after, before, "now implies")):
        statements = (
            statement
            for group in ("marginal", "conditional", "min", "at-most")
            for pair in combinations(names, 2)
            for statement in islice(implied_independencies(holding, group, pair), _STATEMENTS_A_PAIR)
        )
        if witness := next((statement for statement in statements if not judge(other, statement)), None):
            yield f"The independences change: for one, the graph {verb} {witness}."


def without_arrows(model: MixedCDN) -> tuple[MixedCDN, list[str]]:
    """The model with each arrow turned into a bidirected edge of about its strength, and what that loses."""
    old, sample = model.graph, typical_sample(model)
    graph = ADMG(old.nodes, (), [*old.bidirected, *old.directed], old.latent)
    marginals = dict(model.marginals)
    for name in filter(old.parents, old.nodes):
        marginals[name] = marginal_like(name, (), model.levels, sample)
    added = graph.bidirected[len(old.bidirected) :]
    copulas = [*model.copulas, *(frank_like(edge, [sample[name] for name in edge]) for edge in added)]
    arrows = in_words([f"{tail} → {head}" for tail, head in old.directed])
    return MixedCDN(graph, marginals, copulas), [
        f"Each arrow ({arrows}) gives way to a bidirected edge, which can change the independences.",
        "The distribution changes: a variable with parents keeps only about its overall marginal.",
    ]


def projected(model: MixedCDN) -> tuple[MixedCDN, list[str]]:
    """The model on the latent projection of its graph, and what that loses."""
    graph = latent_projection(model.graph)
    return _moved(_restricted(model, model.graph.ancestors(graph.nodes)), graph)


def with_arrows_reversed(model: MixedCDN, arrows: Collection[tuple[str, str]]) -> tuple[MixedCDN, list[str]]:
    """The model with these arrows turned round, and what that loses: nothing if Bayes' rule can do it."""
    directed = tuple(arrow[::-1] if arrow in arrows else arrow for arrow in model.graph.directed)
    return _moved(model, replace(model.graph, directed=directed))


def _moved(model: MixedCDN, graph: ADMG) -> tuple[MixedCDN, list[str]]:
    moved, touched, inexact = refitted(model, graph)
    change = largest_change(model, moved, inexact) if inexact else ""
    losses = [f"The distribution changes to the closest fit found. {change}"] if change else []
    return moved, [*losses, *changed_independences(model, moved, touched)]


def _restricted(model: MixedCDN, names: frozenset[str]) -> MixedCDN:
    """The exact marginal of an ancestral set.

    A copula that is left with one variable stays if that has others, since it still counts in d(v).
    """
    graph = model.graph.subgraph(names)
    scopes = ([name for name in copula.variables if name in names] for copula in model.copulas)
    copulas = [
        copula if len(scope) == len(copula.variables) else copula.with_variables(scope)
        for copula, scope in zip(model.copulas, scopes, strict=True)
        if scope and graph.spouses(scope[0])
    ]
    return MixedCDN(graph, {name: model.marginals[name] for name in graph.nodes}, copulas)
