"""The inspector, put together: a picker and the comparisons above, and the part on show below.

The part has a thumbnail of its own density: a kilobyte or two of SVG that takes the page's colours.
"""

import textwrap
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import htpy as h
import numpy as np
import panel as pn
from contourpy import LineType
from htpy import Node
from markupsafe import Markup

from cdn_core.editing.editor import editor_of
from cdn_core.factors.copula import Copula
from cdn_core.factors.factor import Family
from cdn_core.factors.table import Table
from cdn_core.formats.document import Document
from cdn_core.graphs.districts import confounded_ancestors
from cdn_core.graphs.graph import ADMG
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.types import Array
from explorer.inspector.comparisons import Comparisons
from explorer.inspector.edge_parts import arrow_part, copula_part, several_parts
from explorer.inspector.factor_part import factor_part
from explorer.inspector.fields import Memory, RenderContext, note
from explorer.inspector.subject import Subject, asked_about, picker, subject_of
from explorer.inspector.variable_part import variable_part
from explorer.plots.contours import contour_tracer
from explorer.plots.style import clipped
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.live import Live
from explorer.shell.work import Latest
from explorer.state.edits.model_edits import mixed
from explorer.state.workspace import Workspace
from explorer.views.diagrams import copula_scopes

_POINTS = 48
_DRAWS = 500
_SIDE = 200
_PLACES = np.arange(-1, _POINTS + 1) * _SIDE / (_POINTS - 1)
_LETTERS_ALONG = 9  # past these, an axis's name has a line to itself
_LETTERS_A_LINE = 14
_HEIGHTS = (0.04, 0.15, 0.35, 0.6, 0.85)
"""The contours, as shares of the peak."""

_Axis = tuple[str, Array]

_PARTS: dict[str, Callable[[RenderContext, Subject], Node]] = {
    "nothing": lambda context, subject: note("What you select in the drawing can be edited here."),
    "factor": lambda context, subject: factor_part(context, *subject.names),
    "variable": lambda context, subject: variable_part(context, *subject.names),
    "copula": copula_part,
    "arrow": lambda context, subject: arrow_part(context, *subject.names),
    "several": lambda context, subject: several_parts(context, subject.names),
}


def _thumbnail_task(document: Document, subject: Subject) -> Callable[[], Node] | None:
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


def _factor(factor: Family, title: str) -> Node:
    pair = factor.with_variables(factor.variables[:2]) if len(factor.variables) > 2 else factor
    axes = [(name, _grid(draws)) for name, draws in zip(pair.variables, pair.sample(_DRAWS, 0), strict=True)]
    if pair.tied:
        diagonal = h.path(".line", d=f"M0 {_SIDE}L{_SIDE} 0")
        return _figure("All of this factor's mass lies on the diagonal", diagonal, axes)
    density = np.exp(pair.log_partial(np.ix_(*(grid for _, grid in axes)), tuple(range(len(axes)))))
    title += ", in its first two variables" if len(factor.variables) > 2 else ""
    return _figure(title, _shapes(density), axes)


def _marginal(model: MixedCDN, name: str, tail: list[str]) -> Node:
    """The density given one continuous parent, if there is one; the others stand at their medians."""
    marginal = model.marginals[name]
    typical = (model if marginal.parents else MixedCDN(ADMG([name]), {name: marginal})).typical_sample()
    inputs = {parent: np.quantile(typical[parent], 0.5, method="lower") for parent in marginal.parents}
    across = [parent for parent in tail or marginal.parents if not model.types[parent].discrete][:1]
    axes = [(shown, _grid(typical[shown])) for shown in (*across, name)]
    *grids, own = np.ix_(*(grid for _, grid in axes))
    density = np.exp(marginal.log_pdf(own, inputs | dict(zip(across, grids, strict=True))))
    given = " given do({})" if confounded_ancestors(model.graph, name) else " given {}"
    title = f"Density of {name}" + "".join(map(given.format, across))
    title += ", with other parents set to their medians" if len(inputs) > len(across) else ""
    return _figure(title, _shapes(density), axes)


def _grid(draws: Array) -> Array:
    """Points over most of the draws. The ends are round, so that they stand still while a slider moves."""
    left_out = len(draws) // 100
    low, high = np.sort(draws)[[left_out, -1 - left_out]]
    step = 10 ** np.floor(np.log10((high - low or 1.0) / 1.5))
    return np.linspace(np.floor(low / step - 0.2) * step, np.ceil(high / step + 0.2) * step, _POINTS)


def _shapes(density: Array) -> Node:
    # A ring of zeros closes every contour. It lies just outside the picture.
    heights = np.zeros([_POINTS + 2] * density.ndim)
    heights[(slice(1, -1),) * density.ndim] = np.where(np.isfinite(density), density, 0.0)
    heights /= heights.max() or 1.0
    if density.ndim == 1:
        return h.path(".line", d=_outline(np.column_stack([_PLACES, _SIDE * (1 - 0.9 * heights)])))
    contours = contour_tracer(_PLACES, _SIDE - _PLACES, heights.T, LineType.Separate)
    return [h.path(d=Markup("".join(map(_outline, contours.lines(height))))) for height in _HEIGHTS]


def _outline(points: Any) -> str:
    return "M" + ("%d " * points.size)[:-1] % tuple(points.round().ravel().tolist())


@lru_cache(maxsize=256)  # the ends stand still while a slider moves
def _axis_labels(name: str, ends: tuple[float, float], style: str) -> Node:
    low, high = (h.span[typeset.number(end, 7)] for end in ends)
    long = len(f"{ends[0]:.7g}{name}{ends[1]:.7g}") > _LETTERS_ALONG
    words = " ".join(clipped(word, _LETTERS_A_LINE) for word in name.split())
    lines = textwrap.wrap(words, _LETTERS_A_LINE, max_lines=2, placeholder="…", break_on_hyphens=False)
    label = h.span(title=name)[typeset.math(typeset.name(" ".join(lines)))]
    return Markup(h.div(style + ".long" * long)[low, label, high])


def _figure(title: str, shapes: Node, axes: list[_Axis]) -> Node:
    def labels(axis: _Axis, style: str) -> Node:
        name, grid = axis
        return _axis_labels(name, (grid[0], grid[-1]), style)

    return h.figure(".thumbnail", data_row="thumbnail", title=title)[
        h.svg(viewBox=f"0 0 {_SIDE} {_SIDE}", role="img", aria_label=title)[shapes],
        list(map(labels, axes, (".axis", ".axis.up"))),  # kept and drawn again, so no iterator
    ]


class _Inspector:
    """``bar`` and ``body`` are separate panes, so that a slider does not redraw the list of all parts."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._memory = workspace, Memory()
        self._subject = Subject("nothing")
        self._pictured = False
        self._picture: Latest[tuple[object, Node]] = Latest(workspace, shown=lambda: self._pictured)
        self._comparisons = Comparisons(workspace)
        followed = workspace.drag.held_back(
            lambda: (workspace.document.model, workspace.selection, self._preferred, self._about)
        )
        workspace.watch(followed, self._follow)
        workspace.watch(lambda: workspace.work, self._memory.forget_cells)
        self.bar = Live(workspace, self._bar_inputs, self._bar, css=("overlay", "inspector", "comparisons"))
        self.body = Live(
            workspace, self._inputs, self._body, css=("overlay", "inspector"), sizing_mode="stretch_both"
        )

    @property
    def _preferred(self) -> int:
        return self._memory.choices.get("copula", 0)

    @property
    def _about(self) -> tuple[str, ...]:
        return () if self._workspace.selection else asked_about(self._workspace)

    def _follow(self) -> None:
        document = self._workspace.document
        self._subject = subject_of(document, self._workspace.selection, self._preferred, self._about)
        if self._memory.open_table not in self._subject.names[-1:]:
            self._memory.open_table = ""
        draw, subject = _thumbnail_task(document, self._subject), self._subject
        self._pictured = draw is not None
        if draw:
            self._picture.request(lambda: (subject, draw()))

    def _bar_inputs(self) -> object:
        document = self._workspace.document
        return (
            document.kind,
            document.model.graph.as_written,
            copula_scopes(document),
            self._subject,
            self._comparisons.inputs(),
        )

    def _bar(self, form: Form) -> Node:
        parts = picker(self._workspace, form, self._memory, self._subject)
        return [h.div(".picker.row")[parts, self._comparisons.menu(form)], self._comparisons.dialog(form)]

    def _inputs(self) -> object:
        workspace, memory = self._workspace, self._memory
        dialog = memory.open_table and (memory.open_table, workspace.notice, bool(workspace.history.past))
        model = workspace.document.kind, workspace.document.model, workspace.document.effect
        subject = self._subject, self._label()
        return model, subject, self._picture.finished, memory.entered, memory.choices, dialog

    def _label(self) -> str | None:
        """The label that a graph text gave the variable on show."""
        if self._subject.kind != "variable":
            return None
        return self._workspace.document.annotations.nodes.get(self._subject.names[0], {}).get("label")

    def _body(self, form: Form) -> Node:
        context = RenderContext(self._workspace, form, self._memory, self._pictured and self._thumbnail())
        return h.div(".part.stack", data_part=self._subject.kind)[
            (label := self._label()) and note("Label: ", label),
            _PARTS[self._subject.kind](context, self._subject),
        ]

    def _thumbnail(self) -> Node:
        subject, picture = self._picture.result or (None, None)
        if subject == self._subject:
            return picture
        # It keeps its place while there is no picture, so that nothing jumps when that comes.
        reason = self._picture.error
        return h.figure(".thumbnail", data_row="thumbnail", title=reason)[h.p(".muted")[reason]]


def inspector(workspace: Workspace) -> pn.Column:
    """The settings of whatever is selected; with nothing selected, of a part that the question is about."""
    panes = _Inspector(workspace)
    return pn.Column(panes.bar, panes.body, sizing_mode="stretch_both", margin=0)
