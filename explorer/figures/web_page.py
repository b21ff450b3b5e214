"""One HTML file with the graph, the verdict and the plot over precomputed frames. It fetches nothing.

The plot is the live page's own Bokeh figure. For each frame the file holds the values of those of the
figure's properties that any frame changes, and ``assets/shell/web_page.js`` sets them.
"""

from collections.abc import Sequence
from typing import Any

import htpy as h
import panel as pn
from bokeh.core.json_encoder import serialize_json
from bokeh.document import Document as BokehDocument
from bokeh.models import CustomJS
from bokeh.util.paths import static_path
from htpy import Node
from markupsafe import Markup

from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.graphs.separation import Verdict
from cdn_core.progress import Progress
from explorer.figures.web_frames import Frame, Sweep, frame_count, frames
from explorer.plots.figure_holder import FigureHolder
from explorer.shell.assets import asset
from explorer.shell.visit import Visit
from explorer.state.settings import Showing
from explorer.tabs.density.captions import Shown
from explorer.views.beliefs import own_svg
from explorer.views.question_box import verdict_line, verdict_of

MAX_BYTES = 20_000_000
_POLICY = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob:; style-src 'unsafe-inline'; "
_POLICY += "img-src data: blob:"
_SHEETS = "page", "controls", "typeset", "verdict", "density", "web-page"


def web_page(document: Document, sweeps: Sequence[Sweep], progress: Progress = lambda *_: None) -> str:
    """The file's text. One that would pass `MAX_BYTES` is refused, as soon as that can be foreseen."""
    count = frame_count(sweeps)
    pictures: list[Any] = []
    texts: dict[str, int] = {}  # most frames have the same graph and verdict
    parts: list[list[int]] = []
    faults: list[str] = []
    for done, frame in enumerate(frames(document, sweeps), 1):
        progress(done / (count + 1), f"Frame {done} of {count}")
        pictures.append(frame.shown.picture)
        parts.append([texts.setdefault(text, len(texts)) for text in _parts(frame)])
        if frame.shown.heading is None:
            faults.append(next(iter(frame.shown.notes), frame.shown.guide))
        if done == 3:
            _check_size((sum(map(_size, pictures)) / done) * count)
        _check_size(sum(map(len, texts)))
    if len(faults) == count:
        raise CDNError(f"There is no plot to save. {faults[0]}")
    data = {
        "stops": [each.texts for each in sweeps],
        "texts": list(texts),
        "frames": parts,
        "drawn": [picture is not None for picture in pictures],
        "plot": _plot(pictures),
    }
    text = str(_html(document, sweeps, data))
    _check_size(len(text.encode()))
    return text


def _size(picture: Any) -> float:
    """The least that a picture adds to the file: its arrays, in base 64."""
    columns = [column for layer in picture.layers.values() for column in layer.values()] if picture else []
    return sum(getattr(item, "nbytes", 0) for column in columns for item in column) * 4 / 3


def _check_size(size: float) -> None:
    if size > MAX_BYTES:
        raise CDNError(
            f"The page would take {size / 1e6:.0f} MB or more, and the limit is {MAX_BYTES / 1e6:g} MB. "
            "Use one slider, or a view with fewer pictures."
        )


def _parts(frame: Frame) -> list[str]:
    """The HTML of the graph, the verdict and the caption."""
    verdict = verdict_of(frame.document)
    judged = isinstance(verdict, Verdict) and verdict_line(verdict)
    try:
        graph = own_svg(frame.document, True)
    except CDNError:  # beliefs under evidence that cannot occur, which the caption names
        graph = own_svg(Showing.changed(frame.document, beliefs=False), True)
    return [graph, str(h.fragment[judged]), str(h.fragment[_caption(frame.shown)])]


def _caption(shown: Shown) -> Node:
    return [
        h.p(".heading")[shown.heading],
        [h.p(".finding")[finding] for finding in shown.findings],
        [h.p(".note")[note] for note in shown.notes],
        shown.tables and h.div(".tables")[shown.tables],
        h.p(".guide.muted")[shown.guide],
    ]


def _plot(pictures: Sequence[Any]) -> dict[str, Any] | None:
    """The figure as Bokeh embeds it. Once it is ready it calls ``takeFrames``."""
    first = next(filter(None, pictures), None)
    if first is None:
        return None
    column = pn.Column()
    holder = FigureHolder(Visit(), "density", column)
    holder.show(first)
    plot, bokeh_document = column.objects[0].object, BokehDocument()
    bokeh_document.add_root(plot)
    changed: dict[tuple[Any, str], None] = {}
    bokeh_document.on_change(lambda event: changed.setdefault((event.model, event.attr)))  # type: ignore[attr-defined]
    for picture in filter(None, pictures):
        holder.show(picture)
    targets = sorted(changed, key=lambda target: target[1] == "data")  # a new layout paints at once

    def state(picture: Any) -> list[Any]:
        holder.show(picture or first)
        return [dict(model.data) if name == "data" else getattr(model, name) for model, name in targets]

    arguments = {"targets": targets, "states": [state(picture) for picture in pictures]}
    bokeh_document.js_on_event("document_ready", CustomJS(args=arguments, code="takeFrames(targets, states)"))
    return {"doc": bokeh_document.to_json(deferred=False), "root_id": plot.id}


def _html(document: Document, sweeps: Sequence[Sweep], data: dict[str, Any]) -> Node:
    title = document.title or "A figure from CDN Explorer"
    sliders = [
        h.label(".slider")[
            h.bdi[each.label],
            h.input(type="range", min="0", max=str(len(each.values) - 1), value=str(each.start)),
            h.output,
        ]
        for each in sweeps
    ]
    scripts = asset("shell/saving.js", "shell/plot_saving.js", "shell/web_page.js")
    return h.html(lang="en")[
        h.head[
            h.meta(charset="utf-8"),
            h.meta(http_equiv="Content-Security-Policy", content=_POLICY),
            h.meta(name="viewport", content="width=device-width, initial-scale=1"),
            h.link(rel="icon", href="data:,"),
            h.title[title],
            h.style[Markup(asset(*(f"css/{name}.css" for name in _SHEETS)))],
        ],
        h.body[
            h.h1(data_plot_context=bool(document.title))[title],
            h.main[
                h.section("#model", aria_label="The model")[
                    h.div("#graph"), h.div("#verdict"), h.div("#sliders.stack")[sliders]
                ],
                h.section("#picture", aria_label="The plot")[
                    h.div("#caption.density-caption", data_plot_caption=True), h.div("#plot")
                ],
            ],
            h.noscript["This page needs JavaScript."],
            # With no "<" in it, no text can end the script.
            h.script("#data", type="application/json")[Markup(serialize_json(data).replace("<", "\\u003c"))],
            # Bokeh's own `Resources` would add Panel's scripts, which load from the server.
            h.script[Markup((static_path() / "js" / "bokeh.min.js").read_text(encoding="utf-8"))],
            h.script(type="module")[Markup(scripts)],
        ],
    ]
