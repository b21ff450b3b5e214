"""The two XML formats: XMLBIF (Weka, pgmpy, pyAgrum, AIspace) and GeNIe's XDSL.

In both a table runs with the child fastest, and then the last parent. The exception is XDSL that says it
is from pyAgrum, which (up to 3.3 at least) runs the first parent fastest, unlike GeNIe and pgmpy.

A file that declares an entity is refused, so none is ever expanded, and nothing outside the file is read.
"""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_NESTING
from cdn_core.formats.networks.network import Network, NetworkBuilder
from cdn_core.formats.texts.drawing import shown
from cdn_core.progress import checkpoint
from cdn_core.types import Array

MAX_ELEMENTS = 2_000_000
_LINE = " line"  # no attribute in a file can have this name
_XDSL_KINDS = {"mau": "utility", "noisyadder": "noisy-adder", "equation": "continuous (equation)"}


def read_xml(content: str | bytes) -> Network:
    """The network in an XMLBIF or XDSL file. Bytes are in the encoding that they declare."""
    root, builder = _tree(content), NetworkBuilder(lambda line: line)
    if root.tag == "smile":
        _read_xdsl(root, builder)
    elif root.tag == "bif":
        _read_xmlbif(root, builder)
    else:
        raise builder.error(
            _line(root), f"this XML holds {shown(root.tag)}, so it is neither XMLBIF nor GeNIe's XDSL."
        )
    return builder.bayesian_network()


def _tree(content: str | bytes) -> Element:
    """The elements, with their lines and with tags in lower case."""
    body = content.lstrip()  # XML allows no space before its declaration, but a pasted text often has some
    padding = content[: len(content) - len(body)]
    skipped = padding.count("\n") if isinstance(padding, str) else padding.count(b"\n")
    parser, tree = expat.ParserCreate(), TreeBuilder()
    depth = count = 0

    def error(message: str) -> FormatError:
        return FormatError(f"Line {parser.CurrentLineNumber + skipped}: {message}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        checkpoint()
        depth, count = depth + 1, count + 1
        if depth > MAX_NESTING or count > MAX_ELEMENTS:
            raise error(f"the XML is too large: the limit is {MAX_ELEMENTS:,} elements, {MAX_NESTING} deep.")
        folded = {key.lower(): value for key, value in attributes.items()}
        tree.start(tag.lower(), folded | {_LINE: str(parser.CurrentLineNumber + skipped)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        tree.end(tag.lower())

    def refuse_entity(name: str, *_: object) -> None:
        raise error(f"the file has the XML entity {shown(name)}. Entities are not expanded; write it out.")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(body, True)
    except FormatError:
        raise
    except expat.ExpatError as fault:
        raise error(f"the XML is damaged or cut short ({expat.ErrorString(fault.code)}).") from None
    except (LookupError, ValueError):
        raise error("the file's encoding cannot be read. Save it with the UTF-8 encoding.") from None
    return tree.close()


def _line(element: Element) -> int:
    return int(element.attrib[_LINE])


def _texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.iterfind(tag)]


def _words(element: Element, tag: str) -> list[str]:
    return element.findtext(tag, "").replace(",", " ").split()


def _line_of_part(element: Element, tag: str) -> int:
    return _line(next(element.iterfind(tag), element))


def _read_xmlbif(root: Element, builder: NetworkBuilder) -> None:
    networks = root.findall("network")
    if len(networks) != 1:
        raise builder.error(_line(root), f"the file needs one NETWORK, but has {len(networks)}.")
    builder.title = networks[0].findtext("name", "")
    for variable in networks[0].iterfind("variable"):
        name, kind = variable.findtext("name", "").strip(), variable.get("type", "nature").lower()
        if kind not in ("nature", "chance", "discrete"):
            raise builder.unmodelled(name, kind, _line(variable))
        builder.add_variable(name, _texts(variable, "outcome") or _texts(variable, "value"), _line(variable))
        for text in _texts(variable, "property"):
            builder.place_by_property(name, text)
    for table in networks[0]:
        if table.tag in ("definition", "probability"):
            name, parents = table.findtext("for", "").strip(), _texts(table, "given")
            builder.add_flat_table(name, parents, _words(table, "table"), _line_of_part(table, "table"))


def _read_xdsl(root: Element, builder: NetworkBuilder) -> None:
    for dynamic in root.iterfind("dynamic"):
        raise builder.error(_line(dynamic), "this is a dynamic network. Unroll it in GeNIe, and save that.")
    nodes = [(node.get("id", ""), node) for node in root.iterfind("nodes/*")]
    for name, node in nodes:
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise builder.unmodelled(name, _XDSL_KINDS.get(node.tag, node.tag), _line(node))
        builder.add_variable(name, [state.get("id", "") for state in node.iterfind("state")], _line(node))
    by_agrum = any(each.get("app", "").startswith("aGrUM") for each in root.iterfind("extensions/genie"))
    for name, node in nodes:
        parents = _words(node, "parents")
        if node.tag == "cpt":
            at = _line_of_part(node, "probabilities")
            builder.add_flat_table(name, parents[:: -1 if by_agrum else 1], _words(node, "probabilities"), at)
        else:
            shape = builder.shape([*parents, name], _line(node))
            table = _deterministic if node.tag == "deterministic" else _noisy_max
            builder.add_table(name, parents, table(builder, name, node, shape), _line(node))
    if by_agrum and any(len(_words(node, "parents")) > 1 for _, node in nodes):
        builder.notes.append(
            "The file says that pyAgrum wrote it, so its tables are read in pyAgrum's order, which is not "
            'GeNIe\'s. If another program wrote them, delete app="aGrUM ..." from the file.'
        )
    builder.title = root.get("id", "")
    for genie in root.iterfind("extensions/genie"):
        builder.title = genie.get("name", builder.title)
        for node in genie.iter("node"):
            builder.titles[node.get("id", "")] = node.findtext("name", "")
        # Each submodel has a window and coordinates of its own, so its nodes are placed afresh.
        for node in genie.iterfind("node"):
            builder.place(node.get("id", ""), _words(node, "position"))


def _deterministic(builder: NetworkBuilder, name: str, node: Element, shape: Sequence[int]) -> Array:
    """The table that gives one level for each row."""
    states, at = _words(node, "resultingstates"), _line_of_part(node, "resultingstates")
    index = {level: k for k, level in enumerate(builder.levels[name])}
    if len(states) != (rows := math.prod(shape[:-1])):
        raise builder.error(at, f"{name} needs {rows:,} resulting states, but has {len(states):,}.")
    for state in states:
        if state not in index:
            raise builder.error(at, f"{name} has no level {shown(state)}.")
    return np.eye(shape[-1])[[index[state] for state in states]].reshape(shape)


def _noisy_max(builder: NetworkBuilder, name: str, node: Element, shape: Sequence[int]) -> Array:
    """The table of the strongest of independent effects: one from each parent, and a leak.

    The child's levels are listed from strongest to absent, so its chance of being at level k or later is the
    product of the effects' chances. ``strengths`` lists each parent's levels in the order in which
    ``parameters`` gives the distributions of their effects; the leak's comes last.
    """
    *sizes, size = shape
    at, what = _line_of_part(node, "parameters"), f"the noisy-max table of {name}"
    effects = builder.numbers(_words(node, "parameters"), (sum(sizes) + 1) * size, what, at).reshape(-1, size)
    effects = builder.normalised(effects, lambda row: (at, f"column {row + 1} of {what}"), name)
    tails = effects[:, ::-1].cumsum(axis=1)[:, ::-1]
    strengths, start, tail = _words(node, "strengths"), 0, tails[-1]
    for count in sizes:
        order = strengths[start : start + count] if strengths else [str(k) for k in range(count)]
        if sorted(order) != sorted(map(str, range(count))):
            message = f"the strengths of {name} must list each parent's levels once, by number."
            raise builder.error(_line_of_part(node, "strengths"), message)
        if effects[start + count - 1, :-1].any():
            raise builder.error(at, f"in {what}, each parent's weakest level must have no effect.")
        tail = tail[..., None, :] * tails[start + np.argsort([int(k) for k in order])]
        start += count
    return np.maximum(-np.diff(tail, append=0.0), 0.0)
