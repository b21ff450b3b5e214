"""The views "factors" and "pairs": several small pictures at once."""

from collections.abc import Collection, Sequence
from itertools import combinations

from cdn_core.models.grids.grid import Grid, tabulate
from cdn_core.models.grids.overlay import steady_draws
from cdn_core.models.grids.pieces import marginal_grid, marginal_variables, pieces_of
from cdn_core.models.grids.window import Window, sampled_windows, windows_of
from cdn_core.models.mixed.model import MixedCDN
from explorer.plots.mosaic import Box, Tile, tiles
from explorer.shell import typeset
from explorer.tabs.density.choices import Choices
from explorer.tabs.density.joint import DOTS
from explorer.tabs.density.shown import Shown, Windows, cautions, function, quantity, steadied

MOST_PIECES = 4
PIECE_SIZE = 64
_ROW_GAP = 0.075
_MATRIX_GAP = 0.012
_MATRIX_CELLS = 200  # along the whole matrix's side
_NORMAL = Window(-3.2, 3.2, 0.0, (-1.6, 1.6))


def factors(choices: Choices, before: Windows, selection: Collection[str] = ()) -> Shown:
    """The joint of the axes beside the pieces that hold them. Of too many pieces, selected ones are kept."""
    model, names = choices.model, choices.variables
    every = pieces_of(model, names)
    marginals = (
        [marginal_variables(model, name, names) for name in names] if isinstance(model, MixedCDN) else []
    )
    first = sorted(every, key=lambda piece: piece.name not in selection)[: MOST_PIECES - len(marginals)]
    pieces = [piece for piece in every if piece in first]

    # A variable has one range in all the tiles, so that they can be compared.
    parents = [parent for name in names for parent in model.graph.parents(name)] if marginals else []
    windows = windows_of(model, list(dict.fromkeys([*names, *parents])), {})
    for piece in (piece for piece in pieces if piece.kind == "factor"):
        for name, own in windows_of(piece.model, piece.shown, {}).items():
            windows[name] = windows.get(name, own).joined(own)
    windows = steadied(windows, before)
    axes = {name: window.axis(name, PIECE_SIZE) for name, window in windows.items()}

    grids = [("joint", tabulate(model, [axes[name] for name in names], {}, choices.scale))]
    for piece in pieces:
        scales = [axes[v] if piece.kind == "factor" else _NORMAL.axis(v, PIECE_SIZE) for v in piece.shown]
        grids.append((piece.name, tabulate(piece.model, scales, {}, choices.scale)))
    if isinstance(model, MixedCDN):
        ordinal = [name for name in parents if name in model.levels]
        modes = sampled_windows(model, ordinal) if ordinal else {}
        middles = {name: window.middle for name, window in (windows | modes).items()}
        for shown in marginals:
            grid = marginal_grid(model, [axes[name] for name in shown], middles, choices.scale)
            grids.append((" given ".join(reversed(shown)), grid))

    notes = cautions([grid for _, grid in grids], windows.values())
    if hidden := len(every) - len(pieces):
        hint = "" if marginals else " Select one in the drawing to bring it in."
        notes.append(f"There is no room for {hidden} more of the factors on these variables.{hint}")
    heading = [function(model, grids[0][1].scale, typeset.names(names), {}), " beside its factors"]
    guide = _MIXED_GUIDE if marginals else _CDN_GUIDE
    return Shown(tiles(_in_a_row(choices, grids)), heading, (), notes, guide, windows, wide=True)


_CDN_GUIDE = (
    "Each factor is a distribution of its own, on its own colour scale. Their CDFs multiply, so each "
    "variable is the largest of its factors' draws."
)
_MIXED_GUIDE = "Copulas are drawn with normal marginals, and any further parents are at typical values."


def _in_a_row(choices: Choices, grids: Sequence[tuple[str, Grid]]) -> list[Tile]:
    width, dots = (1 + _ROW_GAP) / len(grids) - _ROW_GAP, None
    if len(choices.variables) == 2 and (choices.samples or grids[0][1].singular):
        draws = steady_draws(choices.model, choices.variables, DOTS // 2, {})
        dots = draws[choices.variables[0]], draws[choices.variables[1]]
    return [
        Tile(
            grid,
            (place * (width + _ROW_GAP), 0.0, width, 1.0),
            quantity(grid),
            f"{title} (CDF)" if grid.singular else title,
            points=None if place else dots,
        )
        for place, (title, grid) in enumerate(grids)
    ]


def pairs(choices: Choices, before: Windows) -> Shown:
    """Every pair of the chosen variables below the diagonal, and each one's marginal on it."""
    model, names = choices.model, choices.variables
    count = len(names)
    windows = steadied(windows_of(model, names, {}), before)
    axes = [windows[name].axis(name, min(max(_MATRIX_CELLS // count, 33), PIECE_SIZE)) for name in names]
    side = (1 + _MATRIX_GAP) / count - _MATRIX_GAP

    def box(column: int, row: int) -> Box:
        return column * (side + _MATRIX_GAP), (count - 1 - row) * (side + _MATRIX_GAP), side, side

    cells = [(place, place) for place in range(count)] + list(combinations(range(count), 2))
    grids = [tabulate(model, [axes[i] for i in dict.fromkeys(cell)], {}, choices.scale) for cell in cells]
    draws = steady_draws(model, names, DOTS // max(count - 1, 1), {})
    drawn = [
        Tile(
            grid,
            box(column, row),
            quantity(grid),
            title=names[row] if row == column == 0 else "",
            x_labelled=row == count - 1,
            y_labelled=column == 0,
            points=(draws[names[column]], draws[names[row]]) if choices.samples or grid.singular else None,
        )
        for (column, row), grid in zip(cells, grids, strict=True)
    ]
    notes = cautions(grids, windows.values())
    if any(grid.singular for grid in grids):
        notes.append("Such pairs show their CDF and samples.")
    whole = count == len(model.variables)
    heading = (
        "Every pair of variables"
        if whole
        else f"Every pair among {count} of {len(model.variables)} variables"
    )
    guide = (
        "Each picture is the joint distribution of one pair with all else marginalised, on its own colour "
        "scale. The diagonal holds the marginals."
    )
    return Shown(tiles(drawn), heading, (), notes, guide, windows)
