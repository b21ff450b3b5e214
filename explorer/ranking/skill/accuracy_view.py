"""How well a season was predicted: the running error, and the calibration of the chances."""

import htpy as h
import panel as pn
from htpy import Node
from panel.viewable import Viewable

from cdn_core.ranking.skill.chances import DRAW
from explorer.plots.chart import Chart, Curve, Curves
from explorer.ranking.analysis import Analysis
from explorer.ranking.analysis_views import result_sheet
from explorer.ranking.skill.game_view import Games, Standings
from explorer.ranking.tab_layout import cell, table, text
from explorer.shell.form import Form

MIN_PLOTTED = 10
"""A tenth with fewer forecasts than this is in the table only."""
_VIEWS = {"error": "Running error", "calibration": "Calibration", "table": "Reliability table"}
_GREY = 4


def accuracy_cell(analysis: Analysis[Games, Standings]) -> Viewable:
    """The cell, with the choice of its three views."""
    lab, view = analysis.lab, "error"

    def choose(chosen: str) -> None:
        nonlocal view
        view = chosen

    def drawing() -> Curves | None:
        if analysis.result is None or view == "table":
            return None
        return _errors(analysis.result) if view == "error" else _calibration(analysis.result)

    def title(form: Form) -> Node:
        return h.div(".heading.row")[
            form.segmented("accuracy", "Accuracy", _VIEWS, view, choose),
            h.h2(data_plot_caption=True, hidden=True)[_VIEWS[view]],
        ]

    def footer(_: Form) -> Node:
        if analysis.result is None or view == "error":
            return h.p(".footer.muted", data_plot_caption=True)[
                "Each game is predicted before it is learned from. Elo is tuned as it goes."
            ]
        own, elo = analysis.result.season.forecasts.values()
        return h.p(
            ".footer.muted", title="Over wins, draws and losses. Lower is better.", data_plot_caption=True
        )[
            f"Log loss {own.log_loss:.3f} (Elo {elo.log_loss:.3f}), ",
            f"Brier score {own.brier:.3f} (Elo {elo.brier:.3f}).",
        ]

    chart = Chart(lab, "accuracy", lambda: (analysis.shown, view), drawing)
    tables = result_sheet(analysis, lambda _, standings: _tables(standings))
    body = pn.Column(chart.pane, sizing_mode="stretch_both", margin=0, styles={"min-height": "0"})
    lab.watch(
        lambda: view == "table", lambda: setattr(body, "objects", [tables if view == "table" else chart.pane])
    )
    return cell(text(lab, lambda: view, title), body, text(lab, lambda: (analysis.shown, view), footer))


def _errors(standings: Standings) -> Curves | None:
    errors = standings.running_error.dropna()
    if errors.empty:
        return None
    # The first few games swing between 0 and 1, which would flatten all the rest.
    settled = errors.iloc[len(errors) // 25 :].to_numpy()
    span = max(settled.min() - 0.02, 0), settled.max() + 0.02
    curves = tuple(Curve(name, errors.index, errors[name]) for name in errors)
    return Curves(curves, "game", "error so far", "error", y_range=span, whole_x=True, percent_y=True)


def _calibration(standings: Standings) -> Curves:
    curves = [Curve("", [0, 100], [0, 1], _GREY, "dotted", width=1)]
    for place, name in enumerate(standings.season.forecasts):
        bins = standings.reliability[name, False]
        bins = bins[bins["forecasts"] >= MIN_PLOTTED]
        curves.append(
            Curve(name, 100 * bins["predicted"], bins["observed"], place, "dashed" if place else "solid")
        )
    return Curves(
        tuple(curves),
        "chance of a win given beforehand, %",
        "games won",
        "calibration",
        "top_left",
        (0, 100),
        (0, 1),
        percent_y=True,
    )


def _tables(standings: Standings) -> Node:
    drawn = (standings.season.forecasts["CDN"].results == DRAW).any()
    parts = []
    for (name, draws), bins in standings.reliability.items():
        if draws and not drawn:
            continue
        title = f"{name}: {'draw' if draws else 'win'}"
        rows = [
            [tenth, f"{count:,}", f"{predicted:.1%}", f"{observed:.1%}", f"{error:.1%}"]
            for tenth, count, predicted, observed, error in bins.itertuples()
        ]
        parts.append(table(title, [title, "Forecasts", "Given", "Happened", "Std. error"], rows))
    return h.div(".inset.stack")[parts]
