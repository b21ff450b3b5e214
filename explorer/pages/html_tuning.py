"""Cheaper HTML, for a process that does nothing but serve the pages.

The text stays the same. This rests on private parts of htpy, and is left out if a later version lacks them.
"""

import sys
from abc import ABCMeta
from collections.abc import Mapping
from functools import lru_cache

_SHORT = 100  # characters


class _HasHtml(metaclass=ABCMeta):  # noqa: B024
    """What htpy's protocol of that name tests for, but remembered for each class."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        return hasattr(other, "__html__")


def _remember_attributes() -> None:
    """Have htpy escape each attribute once, while it is in use. A form has the same ones at every render."""
    elements = vars(sys.modules["htpy._elements"]) if "htpy._elements" in sys.modules else {}
    write, read_classes = elements.get("attrs_string"), elements.get("id_class_names_from_css_str")
    if not (write and read_classes):
        return
    written = lru_cache(maxsize=2048)(lambda name, value: write({name: value}))

    def attributes(given: Mapping[str, object]) -> str:
        return "".join(
            [
                written(name, value) if type(value) is str and len(value) < _SHORT else write({name: value})
                for name, value in given.items()
            ]
        )

    elements.update(attrs_string=attributes, id_class_names_from_css_str=lru_cache(maxsize=512)(read_classes))


def tune_html() -> None:
    """Spare htpy its repeated work."""
    _remember_attributes()
    # Python 3.11 lists a protocol's members at every test, which was half the cost of rendering HTML.
    if renderer := sys.modules.get("htpy._render_sync"):
        vars(renderer)["HasHtml"] = _HasHtml
