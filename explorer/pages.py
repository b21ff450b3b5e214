"""The two pages, as the app scripts and the server ask for them."""

import panel as pn

from cdn_core.formats.document import Document
from explorer.explore_page import explore_page
from explorer.ranking.page import rank_page
from explorer.shell.site import Site

TITLES = {"explore": "CDN Explorer", "rank": "Ranking lab · CDN Explorer"}


def page(name: str, site: Site, document: Document | None = None) -> pn.Template:
    """Build a page for one visitor. The explorer opens on ``document`` if one is given."""
    return rank_page(site) if name == "rank" else explore_page(site, document)


def serve_script(default: str) -> None:
    """Serve a page from an app script: ``default``, unless the address asks for the other."""
    name = "rank" if pn.state.session_args.get("page", [default.encode()]) == [b"rank"] else "explore"
    page(name, Site()).servable(title=TITLES[name])
