"""Say in sentences how a model differs from the one that it replaces, in probabilities and independences.

Probabilities are compared on an exact table if that is small, and else on simulated CDFs of pairs.
Independences are compared on the first statements that either graph implies about each pair.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from typing import Generic, TypeVar

import numpy as np
from scipy import special

from cdn_core.display import Block, Displayed
from cdn_core.editing.closed_forms import ROUNDING
from cdn_core.graphs.implied import implied_independencies
from cdn_core.graphs.names import in_words
from cdn_core.graphs.separation import judge
from cdn_core.models.cdn import CDN
from cdn_core.models.events import at_level
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.unordered import need_for_order
from cdn_core.models.model import Model
from cdn_core.models.ordinal import unordered_in
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_CELLS, _MAX_AXES = 4096, 7  # of an exact table
_MAX_NAMES = 16  # that are searched in pairs
_DRAWS, _MAX_VALUES, _STATEMENTS_A_PAIR = 100_000, 5_000_000, 8

_Model = TypeVar("_Model", bound=Model, covariant=True)


@dataclass(frozen=True, repr=False)
class Conversion(Displayed, Generic[_Model]):
    """The new model, and what it has lost in plain sentences. No losses means the same distribution."""

    model: _Model
    losses: tuple[str, ...] = ()

    def _blocks(self) -> list[Block]:
        return [repr(self.model), *(self.losses or ["It has the same distribution."])]


def largest_change(before: MixedCDN, after: MixedCDN, names: Sequence[str]) -> str:
    """The probability about ``names`` that moves most, or "" if none does.

    It is a cell of their exact table if that is small, and else a simulated value of the CDF of a pair.
    """
    ancestors = before.graph.ancestors(names) | after.graph.ancestors(names)
    size = math.prod(len(before.levels.get(name, ())) for name in ancestors)
    if len(names) > _MAX_AXES or not 0 < size <= _MAX_CELLS:
        return _simulated_change(before, after, names[:_MAX_NAMES])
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
    found: list[tuple[float, float, str]] = []
    for group in combinations(names, min(len(names), 2)):
        checkpoint()
        labels = [[*bounds[name].values(), ""] for name in group]
        old_cdf, new_cdf = (_cdf([own[name] for name in group], list(map(len, labels))) for own in bins)
        events = (", ".join(filter(None, cell)) for cell in product(*labels))
        found += zip(old_cdf.flat, new_cdf.flat, events, strict=True)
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
        if not model.types[name].ordered:
            return {0: f"{name} = {levels[0]}"}
        return {k: f"{name} ≤ {levels[k]}" for k in (0, *deciles) if k < len(levels) - 1}
    digits = 1 - math.floor(math.log10(np.ptp(deciles) or 1.0))
    return {x: f"{name} ≤ {x:.12g}" for x in deciles.round(digits) + 0.0}


def _cdf(bins: Sequence[Array], shape: Sequence[int]) -> Array:
    table = np.bincount(np.ravel_multi_index(bins, shape), minlength=math.prod(shape)).reshape(shape)
    for axis in range(len(shape)):
        table = table.cumsum(axis)
    return table / len(bins[0])


def given_levels(before: Model, after: Model) -> Iterator[str]:
    """The continuous variables that have become discrete, if any."""
    if cut := [name for name in after.levels if name in before.graph.index and name not in before.levels]:
        yield f"A table needs levels, so they are given to {in_words(cut)}."


def imposed_orders(before: Model, after: Model) -> Iterator[str]:
    """The unordered variables that have had to become ordinal, if any, and why the first has."""
    names = [name for name in unordered_in(before.types) if name in after.levels]
    needs = dict.fromkeys(names, "a CDF") if isinstance(after, CDN) else {}
    if isinstance(after, MixedCDN):
        needs = {v: need for v in names if (need := need_for_order(v, after.graph, after.marginals))}
    if len(needs) == 1:
        ((name, need),) = needs.items()
        yield f"{name} becomes ordinal ({' < '.join(after.levels[name])}), since {need} needs an order."
    elif needs:
        yield f"{in_words(list(needs))} become ordinal, with their levels as listed: a CDF needs an order."


def changed_independences(before: Model, after: Model, names: Sequence[str]) -> Iterator[str]:
    """A statement about a pair of ``names`` that the graph loses, and one that it gains, if any."""
    unasked = after.graph.latent | after.graph.selected | before.graph.selected
    names = [name for name in names if name not in unasked][:_MAX_NAMES]
    for holding, other, verb in ((before, after, "no longer implies"), (after, before, "now implies")):
        statements = (
            statement
            for group in ("marginal", "conditional", "min", "at-most")
            for pair in combinations(names, 2)
            for statement in islice(implied_independencies(holding, group, pair), _STATEMENTS_A_PAIR)
        )
        if witness := next((statement for statement in statements if not judge(other, statement)), None):
            yield f"The independences change: for one, the graph {verb} {witness}."
