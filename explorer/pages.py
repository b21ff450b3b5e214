"""The two pages, as the app scripts and the server ask for them."""

import re
import time
from typing import Any

import panel as pn
from bokeh.util.token import generate_jwt_token, get_session_id, get_token_payload

from cdn_core.formats.document import Document
from explorer.explore_page import explore_page
from explorer.ranking.page import rank_page
from explorer.shell.site import Site

TITLES = {"explore": "CDN Explorer", "rank": "Ranking lab · CDN Explorer"}

_DROP_SLASH = (
    "<!doctype html><link rel=icon href=data:,>"
    "<script>location.replace(location.pathname.slice(0, -1) + location.search + location.hash)</script>"
)
_CLEAN_TOKEN = "{% extends whole_page %}{% set plot_script = with_clean_token(plot_script) %}"


def page(name: str, site: Site, document: Document | None = None) -> pn.Template:
    """Build a page for one visitor. The explorer opens on ``document`` if one is given."""
    if _has_stray_slash():
        return pn.Template(_DROP_SLASH)
    return rank_page(site) if name == "rank" else explore_page(site, document)


def serve_script(default: str) -> None:
    """Serve a page from an app script: ``default``, unless the address asks for the other."""
    name = "rank" if pn.state.session_args.get("page", [default.encode()]) == [b"rank"] else "explore"
    served = page(name, Site())
    # A script cannot set the server's options, and its session's token is made before it runs.
    served.add_variable("whole_page", served.template)
    served.add_variable("with_clean_token", _with_clean_token)
    served.template = served.template.environment.from_string(_CLEAN_TOKEN)
    served.servable(title=TITLES[name])


def _has_stray_slash() -> bool:
    """Whether the address is like ``/rank/``. Bokeh answers it, but with links that suit only ``/rank``."""
    session: Any = pn.state.curdoc and pn.state.curdoc.session_context
    if not (session and session.server_context):
        return False
    return session.request.path.endswith("/") and session.server_context.application_context.url != "/"


def _with_clean_token(script: str) -> str:
    """The script that starts a page, with the request's headers and cookies taken out of its token."""

    def cleaned(match: re.Match[str]) -> str:
        token = match[0]
        payload = {**get_token_payload(token), "headers": {}, "cookies": {}}
        seconds = payload.pop("session_expiry") - int(time.time())
        signed = "." in token
        return generate_jwt_token(
            get_session_id(token), signed=signed, expiration=seconds, extra_payload=payload
        )

    return re.sub(r'(?<="token":")[^"]+', cleaned, script)
