"""The dialog of "Save as a web page": the choice of sliders and their ranges, and the work's progress."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import htpy as h
from htpy import Node

from cdn_core.editing.editor import editor_of
from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from explorer.figures.adjustables import Adjustable, Conditions, condition_values, of_conditions, of_part
from explorer.figures.slider_strip import part_key
from explorer.figures.web_frames import STOPS, Sweep, frame_count, sweep
from explorer.figures.web_page import MAX_BYTES, web_page
from explorer.inspector.subject import subject_of
from explorer.shell.form import Form, typed_number
from explorer.shell.work import Job, run_in_background
from explorer.state.workspace import Workspace
from explorer.tabs.density.choices import CONDITIONED, choices_of
from explorer.views.files import file_stem

MAX_OFFERED = 400


@dataclass(frozen=True)
class _Slider:
    """A choice in the dialog, with the ends of its range as they were typed."""

    key: str = ""
    low: str = ""
    high: str = ""


def offered(document: Document, selection: tuple[str, ...] = ()) -> dict[str, Adjustable]:
    """The plot's conditions, then the parameters, with those of the selected part first."""
    model, first = document.model, part_key(document, subject_of(document, selection))
    conditions: list[Adjustable] = []
    if choices_of(document).view in (*CONDITIONED, "point"):
        conditions += of_conditions(condition_values(Conditions.of(document, plotted=True)))
    parts = sorted(editor_of(model).parts(), key=lambda key: key != first)
    every = chain(conditions, chain.from_iterable(of_part(model, key) for key in parts))
    return {each.key: each for each in islice(every, MAX_OFFERED)}


class WebPageDialog:
    """It is open while it has a document, which stays as it was at the opening."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._job = workspace, Job(workspace)
        self._document: Document | None = None
        self._offered: dict[str, Adjustable] = {}
        self._sliders = (_Slider(), _Slider())

    def inputs(self) -> object:
        """What the dialog depends on."""
        return self._document is not None, self._sliders, self._job.status, self._job.error

    def open(self) -> None:
        """Find what can be moved, then show the dialog."""
        workspace, document = self._workspace, self._workspace.document

        def show(found: dict[str, Adjustable]) -> None:
            self._document, self._offered, self._job.error = document, found, ""
            self._choose(0, next(iter(found), ""))
            self._choose(1, "")

        run_in_background(workspace, partial(offered, document, workspace.selection), show)

    def render(self, form: Form) -> Node:
        """The dialog, if it is open."""
        if self._document is None:
            return None
        try:
            count, fault = frame_count(self._sweeps()), ""
        except CDNError as error:
            count, fault = 0, str(error)
        busy = self._job.status is not None
        return h.dialog(".web-page", form.on("web", lambda _: self._close()), aria_labelledby="web-title")[
            h.h2("#web-title")["Save as a web page"],
            h.div(".body.stack")[
                h.p[
                    "One file that needs no server and no network: the graph, the verdict, and the Density "
                    "tab's plot at every stop of its sliders."
                ],
                [self._row(form, place) for place in range(2)],
                h.p(".fault", role="alert")[fault]
                if fault
                else h.p(".muted")[
                    f"{count} frame{'s' * (count > 1)}. The limit for the file is {MAX_BYTES / 1e6:g} MB."
                ],
                form.progress("web:work", self._job),
            ],
            h.div(".row.end")[
                form.button("web:close", "Close", self._close),
                form.button(
                    "web:save",
                    "Save",
                    self._save,
                    class_="primary",
                    data_stays=True,
                    disabled=busy or not count,
                ),
            ],
        ]

    def _row(self, form: Form, place: int) -> Node:
        slider, other = self._sliders[place], self._sliders[1 - place]
        options = {"": "(none)"} | {key: one.label for key, one in self._offered.items() if key != other.key}

        def end(side: str, label: str) -> Node:
            def take(text: str) -> None:
                self._set(place, replace(self._sliders[place], **{side: text}))

            return form.text(f"web:{side}:{place}", label, getattr(slider, side), take, data_live=True)

        label = ("First slider", "Second slider")[place]
        return h.div(".stack", data_row=f"slider:{place}")[
            form.select(f"web:slider:{place}", label, options, slider.key, partial(self._choose, place)),
            bool(slider.key)
            and not self._offered[slider.key].levels
            and h.div(".row.range")[end("low", "From"), end("high", "to")],
        ]

    def _choose(self, place: int, key: str) -> None:
        low, high = self._offered[key].span if key else (0, 0)
        self._set(place, _Slider(key, f"{low:.12g}", f"{high:.12g}"))

    def _set(self, place: int, slider: _Slider) -> None:
        self._sliders = (slider, self._sliders[1]) if place == 0 else (self._sliders[0], slider)
        self._job.error = ""

    def _sweeps(self) -> list[Sweep]:
        chosen = [each for each in self._sliders if each.key]
        return [
            sweep(
                self._offered[each.key], STOPS[len(chosen)], (typed_number(each.low), typed_number(each.high))
            )
            for each in chosen
        ]

    def _close(self) -> None:
        self._job.cancel()
        self._document, self._offered = None, {}

    def _save(self) -> None:
        if (document := self._document) is None:
            return

        def done(text: str) -> None:
            self._close()
            name = f"{file_stem(document)}.html"
            self._workspace.download(name, text)
            self._workspace.notify(f"Saved {name}, {len(text.encode()) / 1e6:.1f} MB.")

        self._job.start(partial(web_page, document, self._sweeps()), done)
