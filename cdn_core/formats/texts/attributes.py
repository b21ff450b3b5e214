"""What the attributes in square brackets say about a node or an edge.

DOT has no standard for bidirected edges or latent variables, so this follows the programs that write it:
ananke, Tetrad, causal-learn and DoWhy.
"""

from __future__ import annotations

from collections.abc import Mapping

from cdn_core.formats.texts.drawing import End, Mark, Sketch, end_of, shown
from cdn_core.formats.texts.syntax import Attributes, EdgeToken

FLAGS: Mapping[str, Mark] = {
    **dict.fromkeys(("latent", "l", "unobserved", "u", "hidden"), "latent"),
    **dict.fromkeys(("exposure", "source", "e"), "exposure"),
    **dict.fromkeys(("outcome", "target", "o"), "outcome"),
    **dict.fromkeys(("adjusted", "a", "selected", "s"), "conditioned"),
}
_KEYS = {*FLAGS, "observed", "factor", "pos", "label", "shape", "style", "dir", "arrowhead", "arrowtail"}
_TRUTH = {**dict.fromkeys(("", "true", "yes", "1"), True), **dict.fromkeys(("false", "no", "0"), False)}


def known(attributes: Attributes) -> Attributes:
    """The attributes that can bear on the graph; colours, fonts and the like do not."""
    return {key: value for key, value in attributes.items() if key in _KEYS}


def describes_variable(attributes: Attributes) -> bool:
    """Whether these are a dagitty variable's attributes, rather than DOT's defaults."""
    return any(key == "pos" or key in FLAGS for key in attributes)


def _word(attributes: Attributes, key: str) -> str:
    value = attributes.get(key)
    return value.text.strip().lower() if value else ""


def is_invisible(attributes: Attributes) -> bool:
    """Whether an edge is there only to steer the layout."""
    return "invis" in _word(attributes, "style")


def ends(link: EdgeToken, attributes: Attributes, sketch: Sketch) -> tuple[End, End]:
    """The two ends of an edge, as Graphviz would draw them."""
    written = end_of(link.text[0]), end_of(link.text[-1])
    if not attributes or written[0] != "tail" or written[1] == "circle":
        return written
    direction = _word(attributes, "dir") or ("forward" if written[1] == "arrow" else "none")
    if direction not in ("forward", "back", "both", "none"):
        raise sketch.source.error(
            link.at, f"dir must be forward, back, both or none, got {shown(direction)}."
        )
    if "dir" not in attributes and _word(attributes, "arrowtail") not in ("", "none"):
        sketch.note(link.at, "arrowtail has no effect without dir=both, so it was left out.")
    return (
        _end(_word(attributes, "arrowtail")) if direction in ("back", "both") else "tail",
        _end(_word(attributes, "arrowhead")) if direction in ("forward", "both") else "tail",
    )


def _end(shape: str) -> End:
    return "tail" if shape == "none" else "circle" if "dot" in shape else "arrow"


def add_nodes(
    sketch: Sketch, nodes: Mapping[str, Attributes], first_use: Mapping[str, int], dot: bool
) -> dict[str, str]:
    """Add the nodes with their marks and positions, and return the name of each."""
    names = {}
    # ananke draws variables as plain text, and only the fixed ones as squares.
    from_ananke = any(_word(attributes, "shape") == "plaintext" for attributes in nodes.values())
    for key, attributes in nodes.items():
        at, label = first_use[key], attributes.get("label")
        # causal-learn numbers its nodes, and draws the latent ones as squares.
        numbered = dot and key.isdecimal() and label is not None and label.text.strip() not in ("", r"\N")
        name = names[key] = " ".join(label.text.replace(r"\n", " ").split()) if label and numbered else key
        if name in sketch.nodes:
            raise sketch.source.error(at, f"two nodes are both named {name}; give each its own label.")
        sketch.add_node(name, at)
        if dot and _word(attributes, "shape") == "square" and (numbered or from_ananke):
            sketch.mark(name, "latent" if numbered else "conditioned")
            sketch.note(
                at, f"{name} is drawn as a square, and was read as {'latent' if numbered else 'given'}."
            )
        if attributes:
            _describe(sketch, name, attributes, at, dot)
    return names


def _describe(sketch: Sketch, name: str, attributes: Attributes, at: int, dot: bool) -> None:
    for key, value in attributes.items():
        truth = _TRUTH.get(_word(attributes, key))
        if key in FLAGS and not (dot and truth is None):  # target="_blank" in DOT marks no outcome
            sketch.mark(name, FLAGS[key], truth is not False)
        elif key == "observed" and truth is not None:
            sketch.mark(name, "latent", not truth)
        elif key == "factor" and truth:
            sketch.factors[name] = {}
        elif key == "pos":
            sketch.place(name, value.text.rstrip("! ") if value else "", value.at if value else at, y_up=dot)
    style = _word(attributes, "style")
    if ("dashed" in style or "dotted" in style) and name not in sketch.marks["latent"]:
        sketch.note(at, f"{name} has a broken rim but was read as observed. Add latent=true if it is hidden.")
