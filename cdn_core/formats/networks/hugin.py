"""Hugin's NET language, as Hugin, SamIam, bnlearn, GeNIe and pyAgrum write it.

A table runs with the child fastest and then the last parent; its brackets mean nothing. Y grows upward.
"""

import re
from itertools import pairwise

from cdn_core.formats.networks.network import Network, NetworkBuilder
from cdn_core.formats.networks.scanner import Scanner, unquoted

_STRING = r'"(?:[^"\\]|\\(?s:.))*+"'
_COMMENTS = re.compile(rf"{_STRING}?|(?:%|//).*+")
_NET = re.compile(r"net\s*+\{")
_CLASS = re.compile(r"class\s++([^\s{]++)\s*+\{")
_NODE = re.compile(
    r"(?:(discrete|continuous)\s++)?(node|decision|utility|function|instance|temporal)\s++([^\s{:]++)\s*+\{?"
)
_POTENTIAL = re.compile(r"potential\s*+\(([^(){}]*+)\)\s*+\{")
_ATTRIBUTE = re.compile(rf'([\w.]++)\s*+=((?:{_STRING}|[^";{{}}]++)*+);')
_CLOSE = re.compile(r"\}")
_ITEM = re.compile(rf'{_STRING}|[^\s(),"]++')


def read_net(text: str) -> Network:
    """The network in a NET text."""
    scanner = Scanner(text, _COMMENTS)
    builder, potentials = scanner.builder, []
    if in_class := scanner.take(_CLASS):
        builder.title = in_class[1]
    while not (scanner.take(_CLOSE) if in_class else scanner.ended):
        at = scanner.at
        if in_class and scanner.take(_ATTRIBUTE):
            continue
        if scanner.take(_NET):
            found = _attributes(scanner)
            builder.title = _text(found, "label") or _text(found, "name")
        elif match := scanner.take(_POTENTIAL):
            potentials.append((match[1], _attributes(scanner), at))
        else:
            scale, kind, name = scanner.expect(_NODE, "a node or a potential").groups()
            if kind != "node" or scale == "continuous":
                raise builder.unmodelled(name, scale if kind == "node" else kind, at)
            _add_node(builder, name, _attributes(scanner), at)
    if not scanner.ended:
        raise scanner.unexpected("the end of the file, after its one class")
    for head, attributes, at in potentials:
        _add_potential(builder, head, attributes, at)
    return builder.bayesian_network()


def _attributes(scanner: Scanner) -> dict[str, re.Match[str]]:
    """The attributes up to the closing brace, by name."""
    found = {}
    while not scanner.take(_CLOSE):
        match = scanner.expect(_ATTRIBUTE, "an attribute such as 'name = value;', or '}'")
        found[match[1]] = match
    return found


def _text(attributes: dict[str, re.Match[str]], key: str) -> str:
    return unquoted(attributes[key][2]).replace("\\n", " ") if key in attributes else ""


def _items(attributes: dict[str, re.Match[str]], key: str) -> list[str]:
    return [unquoted(item) for item in _ITEM.findall(attributes[key][2])] if key in attributes else []


def _add_node(builder: NetworkBuilder, name: str, attributes: dict[str, re.Match[str]], at: int) -> None:
    levels, values = _items(attributes, "states"), _items(attributes, "state_values")
    if not any(levels):  # a numbered or interval node need not label its states
        if _text(attributes, "subtype") == "interval":
            values = [f"{low} to {high}" for low, high in pairwise(values)]
        levels = values or [str(k) for k in range(len(levels))]
    builder.add_variable(name, levels, at)
    builder.place(name, _items(attributes, "position"), y_up=True)
    builder.titles[name] = _text(attributes, "label")


def _add_potential(builder: NetworkBuilder, head: str, attributes: dict[str, re.Match[str]], at: int) -> None:
    children, _, given = (part.replace(",", " ").split() for part in head.partition("|"))
    if len(children) != 1:
        raise builder.error(at, f"a potential needs one variable before its '|', but has {len(children)}.")
    name = children[0]
    if data := attributes.get("data"):
        words = data[2].replace("(", " ").replace(")", " ").replace(",", " ").split()
        builder.add_flat_table(name, given, words, data.start())
    elif "model_data" in attributes:
        raise builder.error(at, f"{name} has an expression but no table. Save it with its table generated.")
    else:
        raise builder.error(at, f"the potential of {name} has no data.")
