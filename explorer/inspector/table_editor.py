"""The editor of a table of probabilities. Columns are the last variable's levels, and rows the others'."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import htpy as h
import numpy as np
from htpy import Node

from cdn_core.editing.table_entries import with_entries
from cdn_core.types import Array
from explorer.inspector.fields import Change, RenderContext, note, paged
from explorer.shell import typeset

_CELLS_A_PAGE = 120
_SAME = 1e-12


def grid(context: RenderContext, owner: str, variables: Sequence[str], pmf: Array, change: Change) -> Node:
    """The table of a factor, which sums to 1, or of the last variable, each of whose rows does.

    Cells have the keys ``cell:i.j``.
    """
    memory, levels = context.memory, context.document.model.levels
    *outer, last = variables
    width, peak = pmf.shape[-1], pmf.max()
    pager, rows = paged(context, "Rows", pmf.size // width, max(_CELLS_A_PAGE // width, 1))
    whole, pmfs = ("each row", pmf.reshape(-1, width)) if owner == last else ("the table", pmf.reshape(1, -1))
    typed = {cell: value for cell, value in memory.entered.get(owner, {}).items() if cell < pmf.size}
    kept = {cell: value for cell, value in typed.items() if abs(pmf.flat[cell] - value) < _SAME}
    if np.abs(with_entries(pmfs, typed) - pmfs).max() > _SAME:
        typed = kept  # an undo or another edit has changed the table since

    def enter(cell: int, value: float) -> None:
        entries = {other: earlier for other, earlier in typed.items() if other != cell} | {cell: value}
        change(partial(replace, pmf=with_entries(pmfs, entries).reshape(pmf.shape)))
        memory.entered = {**memory.entered, owner: entries}

    def label(cell: int) -> str:
        place = np.unravel_index(cell, pmf.shape)
        return ", ".join(f"{name} = {levels[name][k]}" for name, k in zip(variables, place, strict=True))

    def field(cell: int) -> Node:
        place = np.unravel_index(cell, pmf.shape)
        key, share = f"cell:{'.'.join(map(str, place))}", f"--share: {pmf[place] / peak:.0%}"
        attributes: dict[str, Any] = {"aria_label": label(cell), "style": share, "data_entered": cell in kept}
        return h.td[context.form.number(key, None, pmf[place], partial(enter, cell), **attributes)]

    def moved(first: int, *others: int) -> Node:
        more = f", and {typeset.counted(len(others), 'other typed cell')} moved too" if others else ""
        return h.p(".small", role="status", data_moved=True)[
            f"What you typed does not sum to 1. So the cell {label(first)} holds {pmf.flat[first]:.5g} ",
            f"in place of your {typed[first]:.5g}{more}.",
        ]

    def row(index: int) -> Node:
        place = np.unravel_index(index * width, pmf.shape)
        heads = [_head(levels[name][k], "row") for name, k in zip(outer, place, strict=False)]
        return h.tr[heads, map(field, range(index * width, (index + 1) * width))]

    head = h.thead[
        h.tr[
            [
                h.th(".clipped", scope="col", rowspan=2, title=name)[typeset.math(typeset.name(name))]
                for name in outer
            ],
            h.th(scope="colgroup", colspan=width)[typeset.math(typeset.name(last))],
        ],
        h.tr[[_head(level, "col") for level in levels[last]]],
    ]
    return [
        pager,
        h.div(".grid", data_row="grid")[h.table[head, h.tbody[map(row, rows)]]],
        len(kept) < len(typed) and moved(*(cell for cell in typed if cell not in kept)),
        note(f"What you type stays (in bold). The other cells move so that {whole} sums to 1."),
    ]


def _head(level: str, scope: str) -> Node:
    return h.th(".clipped", scope=scope, title=level)[level]
