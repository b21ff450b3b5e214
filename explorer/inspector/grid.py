"""The editor of a table of probabilities. Columns are the last variable's levels, and rows the others'."""

from collections.abc import Sequence
from functools import partial

import htpy as h
import numpy as np
from htpy import Node

from cdn_core.types import Array
from explorer.edits.tuning import with_cell
from explorer.inspector.controls import note, paged
from explorer.inspector.desk import Change, Desk
from explorer.shell import typeset

CELLS_A_PAGE = 120


def grid(desk: Desk, variables: Sequence[str], pmf: Array, change: Change, whole: str) -> Node:
    """Cells have the keys ``cell:i.j``. ``whole`` names what sums to 1."""
    memory, levels = desk.memory, desk.document.model.levels
    *outer, last = variables
    width, peak = pmf.shape[-1], pmf.max()
    pager, rows = paged(desk, "Rows", pmf.size // width, max(CELLS_A_PAGE // width, 1))

    def enter(cell: int, value: float) -> None:
        earlier = tuple(other for other in memory.entered if other != cell and other < pmf.size)
        change(with_cell, cell, value, earlier)
        memory.entered = (*earlier, cell)

    def field(cell: int) -> Node:
        place = np.unravel_index(cell, pmf.shape)
        label = ", ".join(f"{name} = {levels[name][k]}" for name, k in zip(variables, place, strict=True))
        key, share = f"cell:{'.'.join(map(str, place))}", f"--share: {pmf[place] / peak:.0%}"
        attributes = {"aria_label": label, "style": share, "data_entered": cell in memory.entered}
        return h.td[desk.form.number(key, None, pmf[place], partial(enter, cell), **attributes)]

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
        note(f"What you type stays (in bold). The other cells move so that {whole} sums to 1."),
    ]


def _head(level: str, scope: str) -> Node:
    return h.th(".clipped", scope=scope, title=level)[level]
