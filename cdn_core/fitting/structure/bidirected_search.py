"""Bidirected edges for a model that is to predict, which follow the arrows of `predictive_search`.

Moves add a bidirected edge, put one in the place of an arrow, or drop one. Each is screened by the
correlation of the two variables' normal scores, and accepted only if the exact score rises: the marginals'
scores, plus the copulas' log-likelihood, less a cost for each. The graph stays ancestral, so that the two
stages of fitting are consistent, and no district passes the width budget.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np

from cdn_core.engine.plan import eliminations
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.marginals.conditional import Conditional
from cdn_core.fitting.marginals.selection import Selector
from cdn_core.fitting.parameters.copula_fit import Uniforms, best_copula, exact_fit, initial_copula
from cdn_core.fitting.parameters.likelihood import can_optimise
from cdn_core.fitting.structure.predictive_search import Fits, dag_of
from cdn_core.models.mixed.district_terms import connected_groups
from cdn_core.progress import checkpoint
from cdn_core.types import Array, Progress

_TOLERANCE = 0.02
_ARC_COST = 4.0  # nats, beyond BIC's
_ORDINAL_ARC_COST = 1.0
_PREFER_ARROWS = 3.0  # what an arc must gain over an arrow, so that equivalent graphs come out as DAGs
_MAX_GAIN_RATIO = 1.5  # the most that a real copula is expected to gain, over a Gaussian one

Pair = tuple[str, str]


@dataclass(frozen=True)
class ScoredModel:
    """Fitted marginals, the copulas on the bidirected edges, and the score of them all."""

    fits: Fits
    copulas: tuple[UnitCopula, ...]
    score: float

    @property
    def arcs(self) -> list[tuple[str, ...]]:
        return [copula.variables for copula in self.copulas]


class BidirectedSearch:
    """Improves a DAG with bidirected edges, on the pairs that are `joinable`.

    The `reserved` edges will be added afterwards, so they count towards the width.
    """

    def __init__(
        self,
        selector: Selector,
        families: Sequence[str],
        most_width: int,
        joinable: Callable[[str, str], bool],
        reserved: Sequence[Pair],
    ) -> None:
        self.joinable, self.reserved = joinable, reserved
        self.selector, self.data = selector, selector.data
        self.families, self.most_width = families, most_width
        self._scores: dict[Conditional, Array] = {}
        self._gains: dict[tuple, float] = {}

    def run(self, fits: Fits, progress: Progress) -> ScoredModel:
        """The best model found."""
        model = ScoredModel(fits, (), sum(fit.score for fit in fits.values()))
        if not self.most_width:
            return model
        for place, head in enumerate(fits):
            progress(0.7 * place / len(fits), f"Trying bidirected edges at {head}")
            model = self._replaced(model, head)
        progress(0.7, "Adding bidirected edges")
        return self._thinned(self._extended(model))

    def _replaced(self, model: ScoredModel, head: str) -> ScoredModel:
        """The best model with an arc in the place of one arrow into `head`, if any is better."""
        best, tails = model, model.fits[head].parents
        moves = ((tail, changed) for tail in tails for changed in self._ways_to_replace(model, tail, head))
        for tail, changed in moves:
            fits = model.fits | changed
            if not self._is_allowed(fits, [*model.arcs, (tail, head)]):
                continue
            loss = sum(model.fits[name].score - fit.score for name, fit in changed.items())
            most_gain = _MAX_GAIN_RATIO * self._estimated_gain(fits[tail], fits[head])
            if most_gain < loss + self._cost((tail, head)):
                continue
            fits |= {name: self.selector.resized(fit) for name, fit in changed.items()}
            trial = self._with_arc(model, fits, (tail, head))
            if trial.score > max(best.score, model.score + _PREFER_ARROWS):
                best = trial
        return best

    def _ways_to_replace(self, model: ScoredModel, tail: str, head: str) -> Iterator[Fits]:
        """New marginals: without the arrow, and without the arrows that only made up for it."""
        fits, selector = model.fits, self.selector
        spouses = [name for arc in model.arcs if tail in arc for name in arc if name != tail]
        suspects = [name for name in fits[head].parents if name in (*fits[tail].parents, *spouses)]
        suspects = [name for name in suspects if self.joinable(name, head)]  # a required arrow is not
        below = nx.descendants(dag_of(fits), tail)
        if self.joinable(tail, head) and below.isdisjoint(fits[head].parents):
            yield {head: selector.without(fits[head], tail)}
            if suspects:
                yield {head: selector.pruned(selector.without(fits[head], tail), suspects)}

    def _extended(self, model: ScoredModel) -> ScoredModel:
        """Add arcs, the most promising first."""
        fits = model.fits
        expected = {
            (u, v): self._estimated_gain(fits[u], fits[v])
            for u, v in combinations(fits, 2)
            if self.joinable(u, v)
        }
        candidates = [pair for pair in expected if _MAX_GAIN_RATIO * expected[pair] > self._cost(pair)]
        candidates = [pair for pair in candidates if self._is_allowed(fits, [pair])]
        for pair in sorted(candidates, key=lambda pair: -expected[pair])[: 2 * len(fits)]:
            if self._is_allowed(fits, [*model.arcs, pair]):
                trial = self._with_arc(model, fits, pair)
                model = trial if trial.score > model.score else model
        return model

    def _thinned(self, model: ScoredModel) -> ScoredModel:
        """Drop the arcs that later moves made needless."""
        for arc in model.arcs:
            rest = [copula for copula in model.copulas if copula.variables != arc]
            trial = self._scored(model.fits, rest, arc)
            model = trial if trial.score > model.score else model
        return model

    def _with_arc(self, model: ScoredModel, fits: Fits, pair: Pair) -> ScoredModel:
        uniforms = self._uniforms(fits, [*model.arcs, pair])
        copulas = [*model.copulas, initial_copula(uniforms, pair, self.families[0])]
        # The new arc dilutes its neighbours, whose best families may change with that.
        for index in reversed(range(len(copulas))):
            if not set(pair).isdisjoint(copulas[index].variables):
                copulas[index] = self._best_copula(uniforms, copulas, index)
        return self._scored(fits, copulas, pair)

    def _best_copula(self, uniforms: Uniforms, copulas: Sequence[UnitCopula], index: int) -> UnitCopula:
        return best_copula(uniforms, copulas, index, self.families, _TOLERANCE)[0]

    def _scored(self, fits: Fits, copulas: Sequence[UnitCopula], around: Sequence[str]) -> ScoredModel:
        """The model, once the copulas on the variables `around` have been refitted."""
        score, fitted = sum(fit.score for fit in fits.values()), list[UnitCopula]()
        for district in connected_groups(copulas, lambda copula: copula.variables):
            members = tuple(fits[name] for copula in district for name in copula.variables)
            free = [i for i, copula in enumerate(district) if not set(around).isdisjoint(copula.variables)]
            if free or (*members, *district) not in self._gains:
                scopes = [copula.variables for copula in district]
                uniforms = self._uniforms(fits, scopes)
                if not can_optimise(district, uniforms.roles(scopes)):
                    return ScoredModel(fits, tuple(copulas), -np.inf)
                result = exact_fit(uniforms, district, free, _TOLERANCE)
                district = list(result.copulas)
                self._gains[*members, *district] = -np.inf if result.gain is None else result.gain
            score += self._gains[*members, *district] - sum(self._cost(c.variables) for c in district)
            fitted += district
        return ScoredModel(fits, tuple(fitted), score)

    def _uniforms(self, fits: Fits, scopes: Sequence[Sequence[str]]) -> Uniforms:
        marginals = {name: fits[name].marginal(self.data) for scope in scopes for name in scope}
        return Uniforms(marginals, self.data)

    def _estimated_gain(self, one: Conditional, other: Conditional) -> float:
        """What a Gaussian copula on the two would gain."""
        for fit in (one, other):
            if fit not in self._scores:
                checkpoint()
                self._scores[fit] = Uniforms({fit.name: fit.marginal(self.data)}, self.data).scores(fit.name)
        correlation = self._scores[one] @ self._scores[other] / len(self.data)
        return -0.5 * len(self.data) * np.log1p(-min(correlation**2, 0.999))

    def _cost(self, pair: Sequence[str]) -> float:
        ordinal = all(self.data.types[name].discrete for name in pair)
        return 0.5 * np.log(len(self.data)) + (_ORDINAL_ARC_COST if ordinal else _ARC_COST)

    def _is_allowed(self, fits: Fits, arcs: Sequence[Sequence[str]]) -> bool:
        checkpoint()
        dag = dag_of(fits)
        return (
            len(set(map(frozenset, arcs))) == len(arcs)
            and all(self.joinable(u, v) for u, v in arcs)
            and not any(nx.has_path(dag, u, v) or nx.has_path(dag, v, u) for u, v in arcs)
            and self._is_narrow([*arcs, *self.reserved])
        )

    def _is_narrow(self, arcs: Sequence[Sequence[str]]) -> bool:
        return all(width <= self.most_width for _, width in eliminations(tuple(map(tuple, arcs))))
