"""GML, the graph text of DoWhy, NetworkX, igraph and yEd. NetworkX parses and writes it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import networkx as nx

from cdn_core.errors import GraphError
from cdn_core.formats.limits import MAX_NESTING
from cdn_core.formats.texts.drawing import (
    Drawing,
    DrawingBuilder,
    Mark,
    Source,
    TextError,
    UnmodelledError,
    drawing_of,
)
from cdn_core.formats.texts.graphviz import distinct_names
from cdn_core.formats.texts.latent_nodes import with_latent_nodes
from cdn_core.graphs.graph import Graph, HasGraph
from cdn_core.graphs.networkx_conversion import from_networkx, to_networkx

# dagitty's ``graph [bb="..."]`` has an equals sign where GML has a value.
_OPENING = re.compile(r"(?:\s++|(?:#|Creator\b|Version\b)[^\n]*+)*+graph\s*+\[\s*+(?:#|\w++\s*+[^=\s,;\]])")
_BRACKET = re.compile(r'"[^"]*+"|#[^\n]*+|[][]')
_MARKS: Mapping[str, Mark] = {"exposure": "exposure", "outcome": "outcome", "adjusted": "conditioned"}


def is_gml(source: Source) -> bool:
    """Whether the text opens as GML does."""
    return bool(_OPENING.match(source.text))


def read_gml(source: Source) -> Drawing:
    """Read GML. Labels are names, ``observed "no"`` is latent, and the rest is as in `from_networkx`."""
    parsed, builder = _parsed(source), DrawingBuilder(source)
    builder.count_edges(parsed.number_of_edges(), 0)
    labels = {repr(key): (str(key), str(label)) for key, label in parsed.nodes(data="label")}
    labels |= {repr(key): (str(key), str(key)) for key, own in parsed.nodes.items() if "label" not in own}
    names = distinct_names(
        {key: (text, " ".join(label.splitlines())) for key, (text, label) in labels.items()}
    )
    notes = [remark[0].upper() + remark[1:] for _, remark in names.values() if remark][:10]
    network = nx.relabel_nodes(parsed, {key: names[repr(key)][0] for key in parsed})
    network.graph.pop("factors", None)
    for name, own in network.nodes.items():
        builder.add_node(name, 0)
        own["latent"] = _is_set(own.get("latent")) or not _is_set(own.get("observed", 1))
        own.update({key: _is_set(own.get(key)) for key in ("selected", "hidden_cause")})
        for key, mark in _MARKS.items():
            builder.mark(name, mark, _is_set(own.get(key)))
        if isinstance(graphics := own.get("graphics"), dict) and {"x", "y"} <= graphics.keys():
            builder.place(name, f"{graphics['x']},{graphics['y']}", 0)
    if not network.is_directed():
        notes.append('The GML does not say "directed 1", so it was read as a Markov network.')
    try:
        graph = from_networkx(network)
    except GraphError as error:
        raise source.error(0, str(error), UnmodelledError) from None
    adjusted, exposure, outcome = (
        tuple(name for name in builder.marks[_MARKS[key]] if name in graph.index)
        for key in ("adjusted", "exposure", "outcome")
    )
    positions = {
        name: at for name, at in builder.positions.items() if name in graph.index or name in graph.factors
    }
    drawing = Drawing(graph, positions, adjusted, exposure, outcome, tuple(notes))
    return replace(drawing, unnamed=tuple(graph.factors)) if graph.undirected else drawing


def _is_set(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes")


def _parsed(source: Source) -> "nx.Graph[Any]":
    depth = 0
    for bracket in _BRACKET.finditer(source.text):
        depth += (bracket[0] == "[") - (bracket[0] == "]")
        if depth > MAX_NESTING:
            raise source.error(bracket.start(), f"brackets are nested more than {MAX_NESTING} deep.")
    try:
        return nx.parse_gml(source.text, label=None)
    except nx.NetworkXError as error:
        fault = str(error).splitlines()[0]
    except (AttributeError, IndexError, TypeError, ValueError):  # NetworkX trusts the shape of each entry
        fault = "each node needs one id, and each edge one source and one target, within square brackets"
    place = re.search(r" at \((\d+), (\d+)\)$", fault)
    line, column = map(int, place.groups()) if place else (1, 1)
    raise TextError.at(
        line, column, f"this GML cannot be read: {fault[: place.start() if place else None][:200]}."
    )


def to_gml(drawing: Drawing | Graph | HasGraph) -> str:
    """The graph for DoWhy, with a latent node for each bidirected edge, which DoWhy would otherwise drop.

    `parse_graph` turns those nodes back into edges. A factor graph is written as its Markov network.

    Parameters
    ----------
    drawing
        A graph, a model, or a drawing from `parse_drawing`, whose positions and marks are written too.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> graph = cdn.parse_graph("X -> Y; X <-> Y")
    >>> cdn.to_gml(graph).count('observed "no"'), cdn.parse_graph(cdn.to_gml(graph)) == graph
    (1, True)
    """
    drawing = drawing_of(drawing)
    network = to_networkx(drawing.graph)
    network.graph.pop("factors", None)
    positions = drawing.positions if drawing.graph.undirected else with_latent_nodes(drawing).positions
    for key in _MARKS:
        nx.set_node_attributes(network, dict.fromkeys(getattr(drawing, key), 1), key)
    for name, own in network.nodes.items():
        own["observed"] = "no" if own.pop("latent") else "yes"
        if name in positions:
            own["graphics"] = dict(zip("xy", map(float, positions[name]), strict=True))
    return "\n".join(nx.generate_gml(network))
