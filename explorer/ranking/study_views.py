"""The controls and the status line that the three tabs with data share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import htpy as h
from htpy import Node
from panel.viewable import Viewable

from cdn_core.formats.spreadsheet import to_csv
from explorer.plots.chart import Chart, Drawing
from explorer.ranking.layout import cell, heading, sheet, text
from explorer.ranking.study import Study, Upload
from explorer.shell.form import Form
from explorer.shell.uploads import MAX_UPLOAD_BYTES

Result = TypeVar("Result")


def controls(
    study: Study[Any, Any], settings: Callable[[Form], Node], inputs: Callable[[], object] = tuple
) -> Viewable:
    """The column at the left: the data, then the tab's own ``settings``, then what a file should hold."""

    def render(form: Form) -> Node:
        return h.div(".side.stack.padded")[
            h.section(".stack", data_row="data")[h.h3["Data"], _data(study, form), _reading(study, form)],
            h.section(".stack", data_row="settings")[settings(form)],
            h.section(".stack", data_row="files")[h.h3["Your own file"], _file_help(study, form)],
        ]

    return sheet(study.lab, lambda: (study.status(), inputs()), render)


def status_line(study: Study[Any, Result], summary: Callable[[Result], Node]) -> Viewable:
    """The line above the results: what they are of, and whether newer ones are on their way."""

    def render(form: Form) -> Node:
        shown, job = study.shown, study.working
        if shown == study.wanted and study.result is not None:
            words: Node = [h.strong[shown.source], ". ", summary(study.result)]
            return h.div(".status.row", data_state="current")[h.p(role="status")[words]]
        earlier = (
            h.span(".earlier.clipped")[f"Below is the earlier result: {shown.source}"] if shown else None
        )
        if job.status:
            return h.div(".status.row", data_state="working")[form.progress("work", job), earlier]
        return h.div(".status.row", data_state="stopped")[
            form.progress("work", job) or [h.span["Cancelled."], form.button("run", "Run again", study.run)],
            earlier,
        ]

    return text(study.lab, study.status, render)


def chart_cell(
    study: Study[Any, Result],
    filename: str,
    title: tuple[str, str],
    drawing: Callable[[Result], Drawing | None],
    inputs: Callable[[], object] = tuple,
) -> Viewable:
    """A chart of the study's result under a title and a remark."""
    chart = Chart(
        study.lab,
        filename,
        lambda: (study.shown, inputs()),
        lambda: None if study.result is None else drawing(study.result),
    )
    return cell(text(study.lab, tuple, lambda _: heading(*title)), chart.pane)


def result_sheet(
    study: Study[Any, Result], render: Callable[[Form, Result], Node], inputs: Callable[[], object] = tuple
) -> Viewable:
    """A scrolling pane about the study's result, empty until there is one."""
    return sheet(
        study.lab,
        lambda: (study.shown, inputs()),
        lambda form: None if study.result is None else render(form, study.result),
    )


def _data(study: Study[Any, Any], form: Form) -> Node:
    task, topic = study.wanted, study.topic
    choose = form.file("upload", "Open a file…", study.open, class_="primary")
    if task.train is None:
        return [
            h.p(".source")[h.strong["A simulated example"], h.br, topic.size(topic.example())],
            h.div(".row")[choose, h.span(".muted")["or drop one on the page"]],
        ]
    test: Node = None
    if task.test:
        hold_out = form.button("hold-out", "Hold out a third instead", partial(study.close, only_test=True))
        test = [_source(task.test, "Tested on "), h.div[hold_out]]
    elif topic.test_options:
        test = h.div[form.file("test", "Test on another file…", partial(study.open, as_test=True))]
    return [_source(task.train), h.div(".row")[choose, form.button("example", "Example", study.close)], test]


def _source(upload: Upload[Any], prefix: str = "") -> Node:
    return [
        h.p(".source")[prefix, h.strong[upload.name], h.br, upload.size],
        bool(upload.notes) and h.ul(".notes.small.muted")[[h.li[note] for note in upload.notes]],
    ]


def _reading(study: Study[Any, Any], form: Form) -> Node:
    if not study.reading.error:
        return form.progress("reading", study.reading)
    skip = study.skip_bad_rows
    return h.div(".refusal.stack", data_row="refusal")[
        h.p[h.strong[study.last_file], " was not opened."],
        h.div(".row")[
            skip and form.button("skip", "Skip bad rows", skip),
            form.button("forget", "Dismiss", study.dismiss),
        ],
        form.progress("reading", study.reading),
    ]


def _file_help(study: Study[Any, Any], form: Form) -> Node:
    topic = study.topic

    def download() -> None:
        study.lab.download(f"simulated-{topic.key}.csv", to_csv(topic.table(topic.example())))

    return [
        h.dl(".small")[
            [[h.dt(".muted")[meaning], h.dd[h.code[columns]]] for meaning, columns in topic.layouts]
        ],
        h.p(".small.muted")[
            f"CSV, TSV or Excel, up to {MAX_UPLOAD_BYTES / 1e6:.0f} MB; text may be gzipped. ",
            "The server holds it in memory until you leave or reload.",
        ],
        form.button("sample", "Download the example to copy from", download, class_="link"),
    ]
