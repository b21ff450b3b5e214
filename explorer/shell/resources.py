"""The scripts and style sheets in ``assets``, read once and sent inline."""

from functools import cache

from explorer.paths import ASSETS


@cache
def asset(*paths: str) -> str:
    """Return the text of these files, joined in order."""
    return "\n".join((ASSETS / path).read_text(encoding="utf-8") for path in paths)
