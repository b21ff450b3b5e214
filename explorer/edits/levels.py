"""Edits of a variable's levels, in either kind of model. A claim that names a level follows it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from cdn_core.errors import ModelError
from cdn_core.formats.document import Document
from cdn_core.formats.limits import MAX_NAME
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.models import cdn_editing
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import level_names, with_levels, with_many_levels
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.ordinal import Ordinal, level_indices
from explorer.edits.regraph import with_model
from explorer.edits.tuning import check_table_fits, plain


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
