"""A part's own density, as a kilobyte or two of SVG that takes the page's colours."""

import math
import textwrap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import htpy as h
import numpy as np
from contourpy import LineType
from htpy import Node
from markupsafe import Markup

from cdn_core.editing.editor import editor_of
from cdn_core.errors import QueryError
from cdn_core.factors.copula import Copula
from cdn_core.factors.factor import Family
from cdn_core.factors.kernel import Form
from cdn_core.factors.table import Table
from cdn_core.formats.document import Document
from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.types import Array
from explorer.inspector.subject import Subject
from explorer.plots.contours import contour_tracer
from explorer.plots.style import clipped
from explorer.shell import typeset
from explorer.state.edits.model_edits import mixed

_POINTS = 48
_DRAWS = 500
_SIDE = 200
_MAX_END = 1e15  # times the span
_PLACES = np.arange(-1, _POINTS + 1) * _SIDE / (_POINTS - 1)
_LETTERS_ALONG = 9  # past these, an axis's name has a line to itself
_LETTERS_A_LINE = 14
_HEIGHTS = (0.04, 0.15, 0.35, 0.6, 0.85)
"""The contours, as shares of the peak."""

_Ends = tuple[float, float]
_Axis = tuple[str, _Ends]


def thumbnail_task(document: Document, subject: Subject) -> Callable[[], Node] | None:
    """The work of drawing the subject's thumbnail, if it has one. A table is its own picture."""
    if subject.kind == "factor":
        factor = editor_of(document.model).parts()[subject.names[0]]
        if isinstance(factor, Family) and not isinstance(factor, Table):
            return partial(_factor, factor, "This factor's own density")
    elif subject.kind == "copula":
        bare = mixed(document).copulas[subject.copula]
        normal = Copula(bare.variables, bare.family, bare.theta)
        return partial(_factor, normal, "This copula's own density, with standard normal marginals")
    elif subject.kind in ("variable", "arrow") and isinstance(document.model, MixedCDN):
        *tail, name = subject.names
        if not document.model.types[name].discrete:
            return partial(_marginal, document.model, name, tail)
    return None


@dataclass(frozen=True)
class _Shape:
    """A factor's form, equal to those that differ from it only in locations and scales."""

    key: Hashable
    tied: bool
    form: Form = field(compare=False)


def _factor(factor: Family, title: str) -> Node:
    pair = factor.with_variables(factor.variables[:2]) if len(factor.variables) > 2 else factor
    form = pair._form
    shapes, spans = _standard_picture(_Shape(form.shape_key, pair.tied, form))
    axes, box = [], [0.0, 0.0, _SIDE, _SIDE]
    for i, (name, loc, scale) in enumerate(zip(pair.variables, form.loc, form.scale, strict=True)):
        ends = _round_ends(*(loc + scale * end for end in spans[i]))
        (low, high), (first, last) = ((end - loc) / scale for end in ends), _widened(*spans[i])
        unit = _SIDE / (last - first)
        box[i], box[i + 2] = unit * (last - high if i else low - first), unit * (high - low)
        axes.append((name, ends))
    if pair.tied:
        return _figure("All of this factor's mass lies on the diagonal", shapes, axes)
    title += ", in its first two variables" if len(factor.variables) > 2 else ""
    return _figure(title, shapes, axes, box)


@lru_cache(maxsize=64)
def _standard_picture(shape: _Shape) -> tuple[Node, list[_Ends]]:
    """The picture at location 0 and scale 1, which others only move and stretch, and its draws' spans."""
    arity = len(shape.form.loc)
    form = Form.plain(shape.form.kernel, arity, shape.form.margins)
    with np.errstate(all="ignore"):
        spans = [_span(draws) for draws in form.sample(_DRAWS, np.random.default_rng(0))]
    if shape.tied:
        return h.path(".line", d=f"M0 {_SIDE}L{_SIDE} 0"), spans
    grids = np.ix_(*(np.linspace(*_widened(*span), _POINTS) for span in spans))
    return _shapes(np.exp(form.log_partial(grids, range(arity)))), spans


def _widened(low: float, high: float) -> _Ends:
    room = (high - low) / 4 or 1.0
    return low - room, high + room


def _marginal(model: MixedCDN, name: str, tail: list[str]) -> Node:
    """The density given one continuous parent, if there is one; the others stand at their medians."""
    marginal = model.marginals[name]
    typical = (model if marginal.parents else MixedCDN(ADMG([name]), {name: marginal})).typical_sample()
    inputs = {parent: np.quantile(typical[parent], 0.5, method="lower") for parent in marginal.parents}
    across = [parent for parent in tail or marginal.parents if not model.types[parent].discrete][:1]
    axes = [(shown, _round_ends(*_span(typical[shown]))) for shown in (*across, name)]
    *grids, own = np.ix_(*(np.linspace(*ends, _POINTS) for _, ends in axes))
    density = np.exp(marginal.log_pdf(own, inputs | dict(zip(across, grids, strict=True))))
    given = " given do({})" if confounded_ancestors(model.graph, name) else " given {}"
    title = f"Density of {name}" + "".join(map(given.format, across))
    title += ", with other parents set to their medians" if len(inputs) > len(across) else ""
    return _figure(title, _shapes(density), axes)


def _span(draws: Array) -> _Ends:
    """That of most of the draws."""
    left_out = len(draws) // 100
    low, high = np.sort(draws)[[left_out, -1 - left_out]].tolist()
    return low, high


def _round_ends(low: float, high: float) -> _Ends:
    """An axis's ends are round, so that they stand still while a slider moves."""
    if not max(abs(low), abs(high)) < _MAX_END * min(high - low or 1.0, 1e15):
        raise QueryError("Its values are too large, or too close together for their size, to be drawn.")
    step = 10.0 ** math.floor(math.log10((high - low or 1.0) / 1.5))
    return math.floor(low / step - 0.2) * step, math.ceil(high / step + 0.2) * step


def _shapes(density: Array) -> Node:
    # A ring of zeros closes every contour. It lies just outside the picture.
    heights = np.zeros([_POINTS + 2] * density.ndim)
    heights[(slice(1, -1),) * density.ndim] = np.where(np.isfinite(density), density, 0.0)
    heights /= heights.max() or 1.0
    if density.ndim == 1:
        return h.path(".line", d=_outline(np.column_stack([_PLACES, _SIDE * (1 - 0.9 * heights)])))
    contours = contour_tracer(_PLACES, _SIDE - _PLACES, heights.T, LineType.Separate)
    paths = ("".join(map(_outline, lines)) for lines in contours.multi_lines(_HEIGHTS))
    return Markup("".join(f'<path d="{path}"></path>' for path in paths))  # nothing but numbers


def _outline(points: Any) -> str:
    return "M" + " ".join(map(str, points.round().astype(int).ravel().tolist()))


@lru_cache(maxsize=256)  # the ends stand still while a slider moves
def _axis_labels(name: str, ends: _Ends, style: str) -> Node:
    low, high = (h.span[typeset.number(end, 7)] for end in ends)
    long = len(f"{ends[0]:.7g}{name}{ends[1]:.7g}") > _LETTERS_ALONG
    words = " ".join(clipped(word, _LETTERS_A_LINE) for word in name.split())
    lines = textwrap.wrap(words, _LETTERS_A_LINE, max_lines=2, placeholder="…", break_on_hyphens=False)
    label = h.span(title=name)[typeset.math(typeset.name(" ".join(lines)))]
    return Markup(h.div(style + ".long" * long)[low, label, high])


def _figure(title: str, shapes: Node, axes: list[_Axis], box: Sequence[float] = (0, 0, _SIDE, _SIDE)) -> Node:
    """``box`` is the part of the shapes' plane that the axes span."""
    view = {"viewBox": " ".join(f"{x:.1f}" for x in box), "preserveAspectRatio": "none"}
    return h.figure(".thumbnail", data_row="thumbnail", title=title)[
        h.svg(view, role="img", aria_label=title)[shapes],
        [_axis_labels(*axis, style) for axis, style in zip(axes, (".axis", ".axis.up"), strict=False)],
    ]
