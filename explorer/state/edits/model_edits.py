"""The inspector's edits, of parameters, families and levels. The model's `Editor` does the work."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, cast

from cdn_core.editing.cdn_editor import CDNEditor
from cdn_core.editing.correspondence import on_same_levels
from cdn_core.editing.editor import AnyModel, editor_of, next_level
from cdn_core.errors import ModelError
from cdn_core.factors.table import DEFAULT_LEVELS
from cdn_core.formats.document import Document
from cdn_core.formats.limits import MAX_NAME
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import with_cover
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from explorer.state.edits.carrying_over import with_model


def plain(document: Document) -> CDN:
    """The model of a document that is known to be a CDN."""
    return cast(CDN, document.model)


def mixed(document: Document) -> MixedCDN:
    """The model of a document that is known to be a bidirected graph, a DAG or an ADMG."""
    return cast(MixedCDN, document.model)


def change_part(document: Document, key: str | int, change: Callable[..., Any], *arguments: Any) -> Document:
    """Replace a factor, a marginal or a copula by ``change(part, *arguments)``."""
    old, editor = document.model, editor_of(document.model)
    new = editor.with_parts({key: change(editor.parts()[key], *arguments)})
    if new.graph is old.graph and new.types == old.types:
        return replace(document, model=new)
    return with_model(document, new)


def choose_family(document: Document, keys: Collection[str | int], family: str) -> Document:
    """Replace each of these parts by the most similar one of ``family``."""
    return with_model(document, editor_of(document.model).with_family(keys, family))


def choose_cover(document: Document, cover: str) -> Document:
    """Put a mixed model's copulas on "edges" or on maximal "cliques"."""
    return with_model(document, with_cover(mixed(document), cover))


def set_cutpoint(document: Document, name: str, index: int, value: float) -> Document:
    """Move the upper end of one level of a CDN's variable."""
    return with_model(document, CDNEditor(plain(document)).with_cutpoint(name, index, value))


def make_ordinal(document: Document, names: Sequence[str], size: int) -> Document:
    """Give each variable ``size`` levels. One that has levels gains or loses them at the top."""
    continuous = [name for name in names if not document.model.types[name].discrete]
    document = with_model(document, editor_of(document.model).with_ordinal(continuous, size))
    for name in names:
        while (present := len(document.model.levels[name])) != size:
            grows = present < size
            document = add_level(document, name) if grows else remove_level(document, name, present - 1)
    return document


def make_discrete(document: Document, names: Sequence[str], ordered: bool) -> Document:
    """Make the variables ordinal or unordered. A continuous one gets the usual number of levels."""
    continuous = [name for name in names if not document.model.types[name].discrete]
    if continuous:
        document = make_ordinal(document, continuous, DEFAULT_LEVELS if ordered else 2)
    return with_model(document, editor_of(document.model).with_order(names, ordered))


def make_continuous(document: Document, names: Sequence[str]) -> Document:
    """Take away the variables' levels."""
    return with_model(document, editor_of(document.model).with_continuous(names))


def add_level(document: Document, name: str) -> Document:
    """Add a level at the top."""
    level = next_level(document.model.levels[name])
    return _with_levels(document, editor_of(document.model).with_level_added(name, level))


def remove_level(document: Document, name: str, index: int) -> Document:
    """Remove a level. A claim about it becomes one about a typical value."""
    return _with_levels(document, editor_of(document.model).with_level_removed(name, index))


def move_level(document: Document, name: str, index: int, place: int) -> Document:
    """Move a level to another place in the order."""
    levels = list(document.model.levels[name])
    levels.insert(place, levels.pop(index))
    return _with_levels(document, editor_of(document.model).with_levels_ordered(name, levels))


def rename_level(document: Document, name: str, index: int, typed: str) -> Document:
    """Rename a level."""
    if not 0 < len(level := typed.strip()) <= MAX_NAME:
        raise ModelError(f"A level's name needs between 1 and {MAX_NAME:,} characters.")
    return _with_levels(document, editor_of(document.model).with_level_renamed(name, index, level))


def _with_levels(document: Document, model: AnyModel) -> Document:
    """The document around ``model``, with every claim on the levels that it was on."""
    claim, *pinned = (on_same_levels(c, document.model, model) for c in (document.claim, *document.pinned))
    return with_model(replace(document, claim=claim, pinned=tuple(pinned)), model)
