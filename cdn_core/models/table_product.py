"""Queries on a product of discrete tables: the one route from models to the junction tree.

The tables are a Markov network's potentials, a Bayesian network's conditionals, or the kernels of an ordinal
mixed CDN's districts. One tree, calibrated once, answers for any evidence. Where it is too wide, or very
large, a query is narrowed in two ways. A variable at one level is cut out of its tables, which breaks the
loops through it. And conditionals that are no ancestors of the evidence or of the variables asked about sum
to 1 and drop out, so the marginals are found a few childless variables at a time.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from cdn_core.engine.calibration import Calibration, calibrate
from cdn_core.engine.junction_tree import JunctionTree, Scope, factor_tree, junction_tree
from cdn_core.engine.sum_product import Masks, Trace, log_normaliser, trace
from cdn_core.errors import ModelError, TooWideError
from cdn_core.graphs.structure import reachable
from cdn_core.models.beliefs import DiscreteBelief, Posteriors
from cdn_core.models.events import Event, batch_of, require_possible
from cdn_core.models.mixed.district_terms import ends, level_mask
from cdn_core.types import Array

_SMALL = 256  # cells: a clique this small costs no more than its array operations' overhead
_CHUNK = 2**21  # cells
_PLANNING_CELLS = 100_000  # planning a narrowed query costs about as much as this many cells a variable

_Part: TypeAlias = tuple[JunctionTree, Sequence[int]]


@dataclass(frozen=True, eq=False)
class TableProduct:
    """The distribution that is proportional to a product of tables.

    Attributes
    ----------
    levels
        Those of every variable.
    scopes, log_tables
        The variables of each table, and its log with an axis for each.
    heads
        If the tables are conditionals, the variables that each is the distribution of.
    error
        The relative error of any cell of the product.
    """

    levels: Mapping[str, Sequence[str]]
    scopes: Sequence[Scope]
    log_tables: Sequence[Array]
    heads: Sequence[Scope] | None = None
    error: float = 0.0

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of levels of each variable."""
        return {name: len(own) for name, own in self.levels.items()}

    @cached_property
    def tree(self) -> JunctionTree:
        """The plan for the whole product, which may not fit."""
        return junction_tree(self.scopes, self.sizes, _SMALL)

    @cached_property
    def log_normaliser(self) -> float:
        """The log of the sum of the product."""
        return self._log_scaled_sum + math.fsum(self._log_scales)

    def log_probability(self, event: Event) -> Array:
        """The log probability of an event, in the broadcast shape of its points."""
        return self.log_weight(event) - self._log_scaled_sum

    def log_weight(self, event: Event) -> Array:
        """`log_probability` up to a constant, which may be too wide to find when this is not."""
        batch = batch_of(event)
        fixed, ranged = {}, {}
        for name, role in event.items():
            low, high = (np.floor(np.clip(end, -1, self.sizes[name] - 1)) for end in ends(role))
            if (high - low == 1).all():
                fixed[name] = np.broadcast_to(high.astype(np.intp), batch).ravel()
            else:
                ranged[name] = [np.broadcast_to(end, batch).ravel() for end in (low, high)]
        everything = range(len(self.scopes))
        tree = self._tree_without(fixed, everything, self.sizes, [(name,) for name in ranged])
        tree.require_fit()
        value, size = np.empty(math.prod(batch)), max(_CHUNK // (tree.cells + len(tree.scopes) + 1), 1)
        for start in range(0, value.size, size):
            part = slice(start, start + size)
            tables = self._cut({name: level[part] for name, level in fixed.items()}, everything)
            for name, (low, high) in ranged.items():
                tables.append(np.where(level_mask(self.sizes[name], low[part], high[part]), 0.0, -np.inf))
            value[part] = log_normaliser(tree, tables)
        return value.reshape(batch)

    def posteriors(self, condition: Event) -> Posteriors | None:
        """Every variable's distribution given a condition at one point; None if that is impossible."""
        masks, found = self._masks(condition), dict[str, list[float]]()
        if parts := self._better_parts(masks):
            found = {name: masks[name].tolist() for name in _fixed_levels(masks)}
            runs: Iterable[Calibration] = (self._narrowed(tree, tables, masks) for tree, tables in parts)
        else:
            runs = [self._prior.given(masks)]
        for run in runs:
            if run.log_normaliser == -math.inf:
                return None
            found |= run.marginals()
        if not self.error:
            return found
        return {name: DiscreteBelief(self.levels[name], own, 2 * self.error) for name, own in found.items()}

    def draw(self, n: int, rng: np.random.Generator, condition: Event) -> dict[str, Array]:
        """``n`` exact draws of every variable's level, given a possible condition at one point."""
        masks, everything = self._masks(condition), range(len(self.scopes))
        fixed = _fixed_levels(masks)
        tree = self._tree_without(fixed, everything, self.sizes)
        run = self._narrowed(tree, everything, masks) if masks else self._prior
        return run.sample(n, rng) | {name: level.repeat(n) for name, level in fixed.items()}

    def trace(self, condition: Event) -> Trace:
        """Every message given a condition at one point: on the factor graph, unless that has a loop."""
        tree = factor_tree(self.scopes, self.sizes) or junction_tree(self.scopes, self.sizes)
        found = trace(tree, self.log_tables, self._masks(condition))
        require_possible(np.array(found.log_normaliser), condition, self.levels)
        return found

    @cached_property
    def _log_scales(self) -> list[float]:
        """Each potential's largest log. Dividing by it keeps the digits of long sums of logs."""
        return [0.0 if self.heads else float(table.max()) for table in self.log_tables]

    @cached_property
    def _scaled(self) -> list[Array]:
        return [
            table - top if top else table
            for table, top in zip(self.log_tables, self._log_scales, strict=True)
        ]

    @cached_property
    def _log_scaled_sum(self) -> float:
        return 0.0 if self.heads else self._prior.log_normaliser

    @cached_property
    def _prior(self) -> Calibration:
        return self._narrowed(self.tree, range(len(self.scopes)), {})

    def _masks(self, condition: Event) -> dict[str, Array]:
        return {name: _mask(self.sizes[name], *map(float, ends(role))) for name, role in condition.items()}

    def _tree_without(
        self,
        fixed: Collection[str],
        tables: Sequence[int],
        names: Collection[str],
        more: Sequence[Scope] = (),
    ) -> JunctionTree:
        """The plan for some tables and ``more`` on the variables ``names``, with the ``fixed`` cut out."""
        scopes = [tuple(name for name in self.scopes[place] if name not in fixed) for place in tables]
        sizes = {name: size for name, size in self.sizes.items() if name in names and name not in fixed}
        return junction_tree([*scopes, *more], sizes, _SMALL)

    def _cut(self, fixed: Mapping[str, Array], tables: Sequence[int]) -> list[Array]:
        """Some log tables at a batch of levels of the ``fixed`` variables. The batch is the last axis."""
        found = []
        for place in tables:
            scope, table = self.scopes[place], self._scaled[place]
            levels = [fixed[name] for name in scope if name in fixed]
            moved = table.transpose(sorted(range(len(scope)), key=lambda axis: scope[axis] in fixed))
            found.append(moved[(slice(None),) * (len(scope) - len(levels)) + (tuple(levels) or (None,))])
        return found

    def _narrowed(self, tree: JunctionTree, tables: Sequence[int], masks: Masks) -> Calibration:
        fixed = _fixed_levels(masks)
        cut = [table[..., 0] for table in self._cut(fixed, tables)]
        ranged = {name: mask for name, mask in masks.items() if name not in fixed}
        run = calibrate(tree, cut, ranged if masks else None)
        if run.log_normaliser == -math.inf and not masks:
            raise ModelError(
                "The factors contradict each other: their product is zero at every combination of levels. "
                "Make some of their zeros positive."
            )
        return run

    def _better_parts(self, masks: Masks) -> list[_Part]:
        """The narrowed parts, if the whole tree is too wide, or is large and has more cells than they do."""
        if not self.tree.fits:
            return self._parts(masks)
        if self.tree.cells > _PLANNING_CELLS * len(self.sizes):
            with suppress(TooWideError):
                parts = self._parts(masks)
                if sum(tree.cells for tree, _ in parts) < self.tree.cells:
                    return parts
        return []

    def _parts(self, masks: Masks) -> list[_Part]:
        """Trees and their tables that cover every variable. All are planned before any is run."""
        fixed = _fixed_levels(masks)
        if not self.heads:
            everything = range(len(self.scopes))
            return [(self._tree_without(fixed, everything, self.sizes), everything)]
        table_of = {name: place for place, head in enumerate(self.heads) for name in head}
        read = {name for place, scope in enumerate(self.scopes) for name in scope if table_of[name] != place}

        def plan(wanted: Sequence[str]) -> _Part:
            names = reachable([*masks, *wanted], lambda name: self.scopes[table_of[name]])
            tables = sorted({table_of[name] for name in names})
            return self._tree_without(fixed, tables, names), tables

        childless = [name for name in self.sizes if name not in read and name not in masks]
        whole = plan(childless)
        if not whole[0].fits:
            plan([])[0].require_fit("This evidence")
        parts, waiting = [], [(childless, whole)]
        while waiting:
            wanted, (tree, tables) = waiting.pop()
            if len(wanted) > 1 and (tree.cells > _CHUNK or not tree.fits):
                middle = len(wanted) // 2
                halves = [(half, plan(half)) for half in (wanted[:middle], wanted[middle:])]
                if not tree.fits or sum(own.cells for _, (own, _) in halves) < tree.cells:
                    waiting += sorted(halves, key=lambda half: half[1][0].cells)
                    continue
            if wanted:
                tree.require_fit(f"The distribution of {wanted[0]}")
            parts.append((tree, tables))
        return parts


@lru_cache(maxsize=1024)
def _mask(size: int, low: float, high: float) -> Array:
    return level_mask(size, low, high)[:, 0].astype(float)


def _fixed_levels(masks: Masks) -> dict[str, Array]:
    """The variables that are allowed just one level, with that level as a batch of one."""
    return {name: allowed for name, mask in masks.items() if len(allowed := mask.nonzero()[0]) == 1}
