"""A document's annotations to and from their entry in the model file."""

from typing import Any

from cdn_core.drawing.bends import edge_key, seen_from
from cdn_core.formats.annotations import Annotations, Frame
from cdn_core.formats.saved import schema


def entry_of(annotations: Annotations) -> dict[str, Any]:
    """The entry, without its empty parts."""
    edges, bends, frame = annotations.edges, annotations.bends, annotations.frame
    entry = {
        "type": annotations.graph_type != "dag" and annotations.graph_type,
        "name": annotations.name,
        "settings": dict(annotations.settings),
        "nodes": {name: dict(values) for name, values in annotations.nodes.items()},
        "edges": [
            _filled({"kind": key[0], "ends": key[1:], "attributes": edges.get(key), "bend": bends.get(key)})
            for key in {**edges, **bends}
        ],
        "frame": frame
        and {
            "scale": frame.scale,
            "shift": frame.shift,
            "nodes": {name: (*at, *frame.placed[name]) for name, at in frame.written.items()},
        },
    }
    return _filled(entry)


def _filled(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value}


def annotations_from(entry: schema.Annotations) -> Annotations:
    """The inverse of `entry_of`."""
    edges, bends, frame = {}, {}, None
    for edge in entry.edges:
        key = edge_key(edge.kind, *edge.ends)
        if edge.attributes:
            edges[key] = edge.attributes
        if edge.bend:
            bends[key] = seen_from(edge.ends[0], key, (edge.bend[0], edge.bend[1]))
    if saved := entry.frame:
        written, placed = ({name: (at[i], at[i + 1]) for name, at in saved.nodes.items()} for i in (0, 2))
        frame = Frame((saved.scale[0], saved.scale[1]), (saved.shift[0], saved.shift[1]), written, placed)
    return Annotations(entry.type, entry.name, entry.settings, entry.nodes, edges, bends, frame)
