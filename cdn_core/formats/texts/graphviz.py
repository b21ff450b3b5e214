"""What Graphviz draws for a node or an edge with given attributes: its text, its ends, or nothing at all."""

import html
import re
from collections import Counter
from collections.abc import Mapping

from cdn_core.formats.limits import MAX_NAME
from cdn_core.formats.texts.drawing import DrawingBuilder, End, end_of, shown
from cdn_core.formats.texts.syntax import Attributes, EdgeToken, NameToken
from cdn_core.graphs.names import fresh_name

ENTITY = re.compile(r"&#?\w{1,32};")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_RECORD_SIGN = re.compile(r"(\\.)|<[^<>]*+>|[{}|]", re.DOTALL)


def word(attributes: Attributes, key: str) -> str:
    """An attribute's value in lower case, or nothing."""
    value = attributes.get(key)
    return value.text.strip().lower() if value else ""


def is_invisible(attributes: Attributes) -> bool:
    """Whether a node or an edge is there only to steer the layout."""
    return "invis" in word(attributes, "style")


def drawn_text(token: NameToken, node: str = "", graph: str = "", record: bool = False) -> str:
    r"""The text of an identifier or a label, on one line. ``\N`` and ``\G`` are the node and the graph."""
    if token.source is None:
        return token.text
    text = _RECORD_SIGN.sub(lambda sign: sign[1] or "\n", token.source) if record else token.source
    escapes = {"N": node, "G": graph, "\n": "", **dict.fromkeys("nlr", "\n")}
    text = _ESCAPE.sub(lambda escape: escapes.get(escape[1], escape[1]), text)
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(text.split()) if "\n" in text else text


def label_text(attributes: Attributes, node: str, graph: str) -> str:
    """What is written in a node whose identifier is drawn as ``node``; nothing if that could be no name."""
    label = attributes.get("label")
    if label is None or label.source == r"\N":
        return node
    if len(label.text) > MAX_NAME:
        return ""
    record = word(attributes, "shape") in ("record", "mrecord")
    text = " ".join(drawn_text(label, node, graph, record).split())
    return text if len(text) <= MAX_NAME else ""


def distinct_names(labels: Mapping[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """From each node's identifier and label, its name, and a note if that is not just the label.

    Examples
    --------
    >>> [name for name, _ in distinct_names({"a": ("a", "U"), "b": ("b", "U"), "c": ("c", "")}).values()]
    ['U (a)', 'U (b)', 'c']
    """
    counts = Counter(label for _, label in labels.values())
    taken, names = set(counts), {}
    for key, (identifier, label) in labels.items():
        if label and counts[label] == 1:
            names[key] = label, ""
        elif label:
            name = fresh_name(f"{label} ({identifier})", taken)
            names[key] = name, f"several nodes are labelled {shown(label)}, so this one is {shown(name)}."
        else:
            name = fresh_name(identifier, taken) if identifier.strip() else identifier
            names[key] = name, f"{shown(name)} has no label that can be a name, so it keeps its identifier."
        taken.add(names[key][0])
    return names


def is_line(link: EdgeToken, attributes: Attributes) -> bool:
    """Whether an edge is written without heads, and is drawn so."""
    return (
        not link.text.strip("-") and word(attributes, "dir") in ("", "none") and not is_invisible(attributes)
    )


def edge_ends(link: EdgeToken, attributes: Attributes, builder: DrawingBuilder) -> tuple[End, End]:
    """The two ends of an edge."""
    written = end_of(link.text[0]), end_of(link.text[-1])
    if not attributes or written[0] != "tail" or written[1] == "circle":
        return written
    direction = word(attributes, "dir") or ("forward" if written[1] == "arrow" else "none")
    if direction not in ("forward", "back", "both", "none"):
        raise builder.source.error(
            link.at, f"dir must be forward, back, both or none, got {shown(direction)}."
        )
    if "dir" not in attributes and word(attributes, "arrowtail") not in ("", "none"):
        builder.note(link.at, "arrowtail has no effect without dir=both, so it was left out.")
    return (
        _arrow_end(word(attributes, "arrowtail")) if direction in ("back", "both") else "tail",
        _arrow_end(word(attributes, "arrowhead")) if direction in ("forward", "both") else "tail",
    )


def _arrow_end(shape: str) -> End:
    return "tail" if shape and not shape.replace("none", "") else "circle" if "dot" in shape else "arrow"
