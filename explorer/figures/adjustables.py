"""What an audience's sliders can move: the values of conditions, and parameters.

The strip of sliders and the saved web page offer the same ones.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import htpy as h
import numpy as np
from htpy import Node

from cdn_core.drawing.plot_windows import sampled_windows
from cdn_core.editing.editor import AnyModel, editor_of, with_parameter
from cdn_core.editing.table_entries import with_entry
from cdn_core.factors.table import Table
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim
from cdn_core.models.markov_network import Potential
from cdn_core.models.mixed.probability_table import ProbabilityTable
from explorer.inspector.fields import parameter_caption, parameter_label, slider_span
from explorer.shell import typeset
from explorer.state.edits.claim_edits import with_value
from explorer.state.edits.model_edits import change_part
from explorer.state.tab_settings import Held, Relation, value_at
from explorer.tabs.density.captions import SIGNS, Windows, steadied
from explorer.tabs.density.choices import CONDITIONED, choices_of, held_evidence, stated_conditions
from explorer.tabs.density.plot_edits import with_condition
from explorer.views.terms import Indexed

_NEGATIVES = ("no", "0", "false", "absent", "off")


@dataclass(frozen=True, eq=False)
class Adjustable:
    """One number of a document. ``apply(document, value)`` sets it; with ``levels`` it is a level's index.

    Those with the same ``sums_with`` are cells of one table that sums to 1, so each moves the others.
    """

    key: str
    label: str
    caption: Node
    value: float
    span: tuple[float, float]
    apply: Callable[[Document, float], Document]
    levels: tuple[str, ...] = ()
    sums_with: str | None = None


class Conditions(NamedTuple):
    """The question's conditions, or else the ``own`` conditions of a plot that goes its own way."""

    model: AnyModel
    evidence: Claim
    own: Mapping[str, Held]

    @classmethod
    def of(cls, document: Document, *, plotted: bool) -> "Conditions":
        """Those that the Density tab uses if it is ``plotted``, and otherwise the question's."""
        choices = choices_of(document)
        if plotted and choices.asked is None:
            return cls(document.model, Claim(), choices.held if choices.view in CONDITIONED else {})
        return cls(document.model, Claim((), (), document.asked.conditions), {})

    @property
    def stated(self) -> Mapping[str, Held]:
        """The conditions that need no typical value."""
        return {**stated_conditions(self.model, self.evidence), **self.own}

    def structure(self) -> object:
        """What stays the same while sliders move."""
        relations = {name: held.relation for name, held in self.own.items()}
        return self.model.graph, self.model.levels, self.evidence.roles, relations


class ConditionValues(NamedTuple):
    """Each condition with its value, and the range of each that is continuous."""

    conditions: Conditions
    held: Mapping[str, Held]
    windows: Windows


def condition_values(conditions: Conditions, earlier: ConditionValues | None = None) -> ConditionValues:
    """Fill in typical values and find the ranges. Either takes a sample, so this may be slow."""
    model = conditions.model
    held = {**held_evidence(model, conditions.evidence), **conditions.own}
    names = [name for name in held if not model.types[name].discrete]
    windows = earlier.windows if earlier else {}
    if not earlier or earlier.conditions.model is not model or windows.keys() != set(names):
        windows = steadied(sampled_windows(model, names), windows) if names else {}
    return ConditionValues(conditions, held, windows)


def of_conditions(values: ConditionValues) -> Iterator[Adjustable]:
    """One for each condition."""
    model = values.conditions.model
    for name, held in values.held.items():
        levels, window = model.levels.get(name, ()), values.windows.get(name)
        sign, done = ("=", "do ") if held.relation == "do" else (SIGNS[held.relation], "")
        yield Adjustable(
            f"condition:{name}",
            f"{done}{name} {sign}",
            [done, typeset.math(typeset.name(name), f" {sign}")],
            held.value,
            rounded_span(window.low, window.high) if window else (0, len(levels) - 1),
            partial(_with_held, name, held.relation if name in values.conditions.own else None),
            tuple(levels),
        )


def rounded_span(low: float, high: float) -> tuple[float, float]:
    """The ends, to two digits of the distance between them."""
    decimals = 1 - int(np.floor(np.log10(high - low or 1.0)))
    return round(float(low), decimals), round(float(high), decimals)


def _with_held(name: str, own: Relation | None, document: Document, coordinate: float) -> Document:
    if own:
        return with_condition(document, name, own, coordinate)
    return with_value(document, name, value_at(document.model, name, coordinate))


def of_part(model: AnyModel, key: str | int) -> Iterator[Adjustable]:
    """One for each parameter or cell of a factor, a marginal or a copula."""
    part = editor_of(model).parts()[key]
    if isinstance(part, ProbabilityTable):
        yield from _of_table(model, str(key), part)
    elif isinstance(part, Table | Potential):
        yield from _of_cells(model, str(key), part)
    elif hasattr(part, "parameters"):
        of = Indexed(model.variables)
        owner = key if isinstance(key, str) else f"Copula of {', '.join(part.variables)}"
        for one in part.parameters():
            yield Adjustable(
                f"parameter:{key!r}:{one.key}",
                f"{owner}: {parameter_label(one)}",
                parameter_caption(of, one),
                one.value,
                slider_span(one),
                partial(_with_parameter, key, one.key, False),
            )


def _of_table(model: AnyModel, name: str, table: ProbabilityTable) -> Iterator[Adjustable]:
    """A row's parameters are the chance of each level given that it is none before it.

    A binary row that begins with "no" is turned round, to be the chance of "yes".
    """
    levels = table.levels
    turned = len(levels) == 2 and levels[0].casefold() in _NEGATIVES
    cells = np.ndindex(*table.probabilities.shape[:-1], len(levels) - 1)
    for (*row, k), one in zip(cells, table.parameters(), strict=True):
        given = [f"{v} = {model.levels[v][at]}" for v, at in zip(table.parents, row, strict=True)]
        given += [f"{name} ≠ {level}" for level in levels[:k]]
        label = f"P({name} = {levels[k + turned]}{' | ' * bool(given)}{', '.join(given)})"
        yield Adjustable(
            f"parameter:{name!r}:{one.key}",
            label,
            h.bdi[label],
            1 - one.value if turned else one.value,
            (0.0, 1.0),
            partial(_with_parameter, name, one.key, turned),
        )


def _of_cells(model: AnyModel, name: str, table: Table | Potential) -> Iterator[Adjustable]:
    """A factor's probabilities or weights. A slider does what typing in its cell does."""
    values, sums = (table.pmf, True) if isinstance(table, Table) else (table.values, False)
    span = 0.0, 1.0 if sums else float(f"{2 * values.max():.2g}")
    for cell, (place, value) in enumerate(np.ndenumerate(values)):
        at = ", ".join(f"{v} = {model.levels[v][k]}" for v, k in zip(table.variables, place, strict=True))
        label = f"{name}: {'probability' if sums else 'weight'} of {at}"
        apply = partial(_with_cell, name, cell)
        yield Adjustable(
            f"cell:{name!r}:{cell}",
            label,
            h.bdi[label],
            float(value),
            span,
            apply,
            sums_with=name if sums else None,
        )


def _with_cell(name: str, cell: int, document: Document, value: float) -> Document:
    def changed(table: Table | Potential) -> Table | Potential:
        if isinstance(table, Table):
            return replace(table, pmf=with_entry(table.pmf.ravel(), cell, value).reshape(table.shape))
        values = table.values.copy()
        values.flat[cell] = value
        return replace(table, values=values)

    return change_part(document, name, changed)


def _with_parameter(part: Any, key: str, complement: bool, document: Document, value: float) -> Document:
    return change_part(document, part, with_parameter, key, 1 - value if complement else value)
