"""Edits of families and parameters: of a CDN's factors, and of a mixed model's copulas and marginals.

Edits of a variable's levels, in either kind of model. A claim that names a level follows it.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from cdn_core.editing import cdn_edits as cdn_editing
from cdn_core.editing.cdn_edits import cut_evenly, tabulated, with_parts
from cdn_core.editing.family_switching import with_copula_family, with_family
from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import MAX_TABLE_CELLS
from cdn_core.factors.factor import Family
from cdn_core.factors.table import DEFAULT_LEVELS, Table
from cdn_core.formats.document import Document
from cdn_core.formats.limits import MAX_NAME
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed import editing
from cdn_core.models.mixed.editing import level_names, with_levels, with_many_levels
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.ordinal import Ordinal, level_indices
from cdn_core.types import Array
from explorer.state.edits.carrying_over import with_model

Owner = TypeVar("Owner", bound=Family | Marginal)


def plain(document: Document) -> CDN:
    """The model of a document that is known to be a CDN."""
    assert isinstance(document.model, CDN)
    return document.model


def mixed(document: Document) -> MixedCDN:
    """The model of a document that is known to be a bidirected graph or an ADMG."""
    assert isinstance(document.model, MixedCDN)
    return document.model


def change_factor(document: Document, name: str, change: Callable[..., Family], *arguments: Any) -> Document:
    """Replace a factor by ``change(factor, *arguments)``."""
    model = plain(document)
    return with_model(document, with_parts(model, {name: change(model.factors[name], *arguments)}))


def change_copula(document: Document, index: int, change: Callable[..., Any], *arguments: Any) -> Document:
    """Replace a mixed model's copula by ``change(copula, *arguments)``."""
    model = mixed(document)
    return with_model(document, editing.with_copula(model, index, change(model.copulas[index], *arguments)))


def change_marginal(document: Document, name: str, change: Callable[..., Any], *arguments: Any) -> Document:
    """Replace a variable's conditional marginal by ``change(marginal, *arguments)``."""
    model = mixed(document)
    return with_model(document, editing.with_marginal(model, name, change(model.marginals[name], *arguments)))


def with_parameter(owner: Owner, key: str, value: float) -> Owner:
    """A factor, copula or marginal with one parameter set."""
    values = [
        one.domain.check(value, f"The {one.label}") if one.key == key else one.value
        for one in owner.parameters()
    ]
    return owner.with_parameters(values)  # type: ignore[return-value]


def with_pmf(table: Table | ProbabilityTable, pmf: Array) -> Any:
    """A table with other probabilities."""
    return replace(table, pmf=pmf)


def check_table_fits(name: str, counts: Iterable[int]) -> None:
    """Refuse a table factor with too many cells."""
    if (cells := math.prod(counts)) > MAX_TABLE_CELLS:
        raise ModelError(
            f"As a table, {name} would have {cells:,} cells, and the page makes at most {MAX_TABLE_CELLS:,}. "
            "Use fewer levels or arguments, or another family."
        )


def choose_family(document: Document, names: Iterable[str], key: str) -> Document:
    """Give factors the family ``key``. A table makes its variables ordinal."""
    model = plain(document)
    for name in names:
        factor = model.factors[name]
        assert isinstance(factor, Family)
        if key != "table" or isinstance(factor, Table):
            model = with_parts(model, {name: with_family(factor, key)})
            continue
        check_table_fits(name, (len(model.levels.get(v, ())) or DEFAULT_LEVELS for v in factor.variables))
        model = cut_evenly(model, [v for v in factor.variables if v not in model.levels], DEFAULT_LEVELS)
        model = with_parts(model, {name: tabulated(factor, model.ordinal)})
    return with_model(document, model)


def choose_copula_family(document: Document, indices: Iterable[int], family: str) -> Document:
    """Give some of a mixed model's copulas this family, at the strength that each has."""
    model, chosen = mixed(document), set(indices)
    copulas = [with_copula_family(c, family) if i in chosen else c for i, c in enumerate(model.copulas)]
    return with_model(document, MixedCDN(model.graph, model.marginals, copulas))


def choose_marginal(document: Document, name: str, key: str) -> Document:
    """Give a variable of a mixed model a marginal of this kind, like the one that it has."""
    return change_marginal(document, name, lambda _: editing.default_marginal(mixed(document), name, key))


def choose_cover(document: Document, cover: str) -> Document:
    """Put the copulas on "edges" or on maximal "cliques"."""
    return with_model(document, editing.with_cover(mixed(document), cover))


def make_ordinal(document: Document, names: Sequence[str], size: int) -> Document:
    """Give each variable ``size`` levels. One that has levels gains or loses them at the top."""
    model = document.model
    continuous = [name for name in names if name not in model.levels]
    if isinstance(model, CDN):
        document = with_model(document, cdn_editing.cut_evenly(model, continuous, size))
    else:
        document = with_model(document, with_many_levels(model, dict.fromkeys(continuous, size)))
    for name in names:
        while (present := len(document.model.levels[name])) != size:
            grows = present < size
            document = add_level(document, name) if grows else remove_level(document, name, present - 1)
    return document


def make_continuous(document: Document, names: Sequence[str]) -> Document:
    """Take away the variables' levels."""
    model = document.model
    if isinstance(model, CDN):
        return with_model(document, cdn_editing.uncut(model, names))
    return with_model(document, with_many_levels(model, dict.fromkeys(names)))


def add_level(document: Document, name: str) -> Document:
    """Add a level at the top."""
    model, old = document.model, document.model.levels[name]
    # Numbered levels go on rising, so that a number can still bound them.
    start = int(old[-1]) + 1 if old[-1].isdecimal() else len(old)
    new = next(str(number) for number in count(start) if str(number) not in old)
    levels = level_names([*old, new])
    if not isinstance(model, CDN):
        return _carried(document, with_levels(model, name, levels), name)
    for key, table in cdn_editing.tables_on(model, name).items():
        check_table_fits(key, [table.pmf.size // len(old), len(old) + 1])
    return _carried(document, cdn_editing.with_level_added(model, name, new), name)


def remove_level(document: Document, name: str, index: int) -> Document:
    """Remove a level. A claim about it becomes one about a typical value."""
    model, old = document.model, document.model.levels[name]
    if isinstance(model, CDN):
        return _carried(document, cdn_editing.with_level_removed(model, name, index), name)
    return _carried(document, with_levels(model, name, old[:index] + old[index + 1 :]), name)


def move_level(document: Document, name: str, index: int, place: int) -> Document:
    """Move a level to another place in the order."""
    model, levels = document.model, list(document.model.levels[name])
    levels.insert(place, levels.pop(index))
    if isinstance(model, CDN):
        return _carried(document, cdn_editing.with_levels_ordered(model, name, levels), name)
    return _carried(document, with_levels(model, name, levels), name)


def rename_level(document: Document, name: str, index: int, typed: str) -> Document:
    """Rename a level."""
    levels, new = list(document.model.levels[name]), typed.strip()
    if not 0 < len(new) <= MAX_NAME:
        raise ModelError(f"A level's name needs between 1 and {MAX_NAME:,} characters.")
    old, levels[index] = levels[index], new
    if not isinstance(model := document.model, CDN):
        return _carried(document, with_levels(model, name, levels), name, {old: new})
    ordinal = Ordinal(levels, model.ordinal[name].cutpoints)
    return _carried(document, cdn_editing.with_parts(model, ordinal={name: ordinal}), name, {old: new})


def set_cutpoint(document: Document, name: str, index: int, value: float) -> Document:
    """Move the upper end of one level of a CDN's variable."""
    model = plain(document)
    cutpoints = list(model.ordinal[name].cutpoints)
    cutpoints[index] = value
    ordinal = Ordinal(model.levels[name], cutpoints)
    return with_model(document, cdn_editing.with_parts(model, ordinal={name: ordinal}))


def _carried(
    document: Document, model: CDN | MixedCDN, name: str, renamed: Mapping[str, str] | None = None
) -> Document:
    """The document around ``model``, with claims about ``name`` on the same levels, now by name."""
    old = document.model.levels[name]

    def followed(condition: Condition) -> Condition:
        if condition.name != name or condition.value is None:
            return condition
        level = old[int(level_indices(name, old, condition.value))]
        return replace(condition, value=(renamed or {}).get(level, level))

    claim, *pinned = (
        Claim(one.a, one.b, map(followed, one.conditions)) for one in (document.claim, *document.pinned)
    )
    return with_model(replace(document, claim=claim, pinned=tuple(pinned)), model)
