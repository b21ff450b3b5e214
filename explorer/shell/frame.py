"""The frame of a page: a header, named regions that CSS lays out, notices and dialogs.

It is a plain template because Panel's own fetch fonts from outside and share a busy flag among visitors.
"""

from collections.abc import Mapping

import panel as pn
from panel.io.resources import LOCAL_DIST
from panel.viewable import Viewable

from explorer.shell.bridge import Bridge
from explorer.shell.overlay import overlay
from explorer.shell.resources import asset
from explorer.shell.visit import Visit


def frame(
    visit: Visit, bridge: Bridge, page: str, header: Viewable, regions: Mapping[str, tuple[str, Viewable]]
) -> pn.Template:
    """Assemble a page. ``regions`` maps an element id to its accessible name and content.

    ``assets/css/<page>-page.css`` places the regions by those ids.
    """
    if visit.bokeh_document is not None:
        # When the websocket reaches another process than the page did, Panel would take styles from a CDN.
        visit.bokeh_document.template_variables["dist_url"] = LOCAL_DIST
    contents = {name: content for name, (_, content) in regions.items()}
    items = {"header": header, **contents, "overlay": overlay(visit), "bridge": bridge}
    template = pn.Template(asset("shell/page.html"), items=items)
    template.add_variable("page", page)
    template.add_variable("regions", {name: label for name, (label, _) in regions.items()})
    template.add_variable("page_css", asset("css/page.css", f"css/{page}-page.css"))
    return template
