"""Edits of families and parameters: of a CDN's factors, and of a mixed model's copulas and marginals."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import MAX_TABLE_CELLS
from cdn_core.factors.factor import Family
from cdn_core.factors.switching import with_copula_family, with_family
from cdn_core.factors.table import DEFAULT_LEVELS, Table
from cdn_core.formats.document import Document
from cdn_core.models.cdn import CDN
from cdn_core.models.cdn_editing import cut_evenly, tabulated, with_parts
from cdn_core.models.mixed import editing
from cdn_core.models.mixed.marginal import Marginal
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.types import Array
from explorer.edits.regraph import with_model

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
