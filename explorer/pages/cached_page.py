"""Answering a page's HTTP request without building the page.

Bokeh builds a session for the request, and another if the websocket reaches a different process. But the HTML
is the same for everybody apart from its token, so only the websocket need build one.
"""

import re
from typing import Any

from bokeh.server.server import Server
from bokeh.util.token import generate_jwt_token, generate_session_id
from panel.io.server import DocHandler

TOKEN = re.compile(r'(?<="token":")[^"]+')


class _CachedPage(DocHandler):
    """Has Panel answer the first request, and keeps its HTML in ``kept``, in two parts around the token."""

    def initialize(self, kept: list[str], **options: Any) -> None:  # type: ignore[override]
        super().initialize(**options)
        self._kept = kept

    async def get(self, *args: Any, **kwargs: Any) -> None:
        self.request.arguments.clear()  # the pages take none, and Panel's would shape everybody's copy
        if not self._kept:
            await super().get(*args, **kwargs)  # type: ignore[misc]
            return
        app = self.application
        signing: dict[str, Any] = {"secret_key": app.secret_key, "signed": app.sign_sessions}
        token = generate_jwt_token(
            generate_session_id(**signing),
            expiration=app.session_token_expiration,
            extra_payload={"headers": {}, "cookies": {}, "arguments": {}},
            **signing,
        )
        self.set_header("Cache-Control", "no-store")
        self.write(token.join(self._kept))

    def write(self, chunk: Any) -> None:
        # Kept without finding its token, a page would give everybody the first visitor's session.
        if not self._kept and self.get_status() == 200 and len(parts := TOKEN.split(chunk)) == 2:
            self._kept[:] = parts
        super().write(chunk)


def cache_pages(server: Server) -> None:
    """Have ``server`` render the HTML of each of its pages once."""
    app = server._tornado
    for path, context in app.applications.items():
        socket_path = f"{server.prefix}{path.rstrip('/')}/ws"
        options = {"kept": [], "application_context": context, "bokeh_websocket_path": socket_path}
        app.add_handlers(".*", [(re.escape(server.prefix + path), _CachedPage, options)])
