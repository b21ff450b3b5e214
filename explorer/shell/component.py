"""The base of the components whose JavaScript we write."""

from typing import Any

from panel.custom import JSComponent


class Component(JSComponent):
    """A component whose ``_esm`` is the finished script.

    For each instance, Panel would search the disk for a compiled bundle and work through the script's text.
    """

    _bundle_path: Any = None

    @classmethod
    def _render_esm(cls, *_: Any, **__: Any) -> str:
        return str(cls._esm)
