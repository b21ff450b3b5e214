"""The picture's figures: three heatmaps, and the gap's curve."""

import panel as pn
from bokeh.models import GridPlot, PlainText, SaveTool, Toolbar
from bokeh.models.annotations.labels import Title

from explorer.plots.heatmap import Heatmap
from explorer.plots.profile import Curves, Profile
from explorer.shell.visit import Visit
from explorer.tabs.independence.measuring import PANELS, Check

_JOINT = {"density": "density", "hybrid": "density by level", "mass": "probabilities", "cdf": "CDF"}


class Figures:
    """The data sources are ``independence-joint``, ``-product``, ``-difference`` and ``-curve``."""

    def __init__(self, visit: Visit) -> None:
        self._titles = {key: PlainText(text="") for key in PANELS}
        # The three share a vertical axis, and the first two a colour bar; they save as one picture.
        self._heatmaps = {
            key: Heatmap(
                visit,
                f"independence-{key}",
                thumbnail=key == "joint",
                title=Title(text=title),
                toolbar_location=None,
                min_border_left=8,
            )
            for key, title in self._titles.items()
        }
        plots = [heatmap.figure for heatmap in self._heatmaps.values()]
        for plot in plots:
            plot.yaxis.visible = plot is plots[0]
            plot.xaxis[0].ticker.desired_num_ticks = 4  # type: ignore[union-attr]
        grid = GridPlot(
            children=[(plot, 0, place) for place, plot in enumerate(plots)],
            cols="minmax(0, 1fr)",  # type: ignore[arg-type]
            toolbar=Toolbar(tools=[SaveTool(filename="independence")], logo=None),
            toolbar_location="right",
            sizing_mode="stretch_both",
        )
        self.heatmaps = pn.Column(
            pn.pane.Bokeh(grid, margin=0), sizing_mode="stretch_both", margin=(0, 0, 0, 4)
        )
        self._profile = Profile(visit, "independence-curve")
        curve = self._profile.pane.object
        curve.update(min_border_left=48, min_border_top=8, toolbar_inner=True)
        curve.toolbar.autohide = True
        curve.xaxis[0].ticker.desired_num_ticks = curve.yaxis[0].ticker.desired_num_ticks = 4
        self.curve = pn.Column(
            self._profile.pane, sizing_mode="stretch_both", margin=(0, 6, 0, 2), visible=False
        )

    def show(self, check: Check | None) -> None:
        """Draw a check's picture, or nothing."""
        picture = check.picture if check else None
        self.heatmaps.visible = picture is not None
        if check is None or picture is None:
            return
        for key, heatmap in self._heatmaps.items():
            heatmap.show(check.surfaces[key])
        self._titles["joint"].text = f"Joint {_JOINT[picture.kind]}"
        self._titles["product"].text = "Product of marginals"
        seen = ": within error" if picture.rough else ": none seen"
        self._titles["difference"].text = "Difference" + (seen if picture.flat else "")

    def show_curve(self, curve: Curves | None) -> None:
        """Draw the gap's curve, or nothing."""
        self.curve.visible = curve is not None
        if curve is not None:
            self._profile.show(curve)
