"""The small line drawings on buttons."""

import htpy as h
from htpy import Node


def icon(path: str) -> Node:
    """A small line drawing, from the data of an SVG path."""
    return h.svg(".icon", viewBox="0 0 16 16", aria_hidden="true")[h.path(d=path)]
