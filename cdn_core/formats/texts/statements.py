"""The first pass over a text in braces: from statements to nodes, edges and factors with their attributes.

Defaults, groups, named subgraphs and ``strict`` are resolved here, as Graphviz resolves them.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from cdn_core.formats.texts.drawing import DrawingBuilder, Mark, shown
from cdn_core.formats.texts.syntax import (
    Attributes,
    Chain,
    Comma,
    EdgeToken,
    Factor,
    Group,
    NameToken,
    Setting,
    Statement,
)

FLAGS: Mapping[str, Mark] = {
    **dict.fromkeys(("latent", "l", "unobserved", "u", "hidden"), "latent"),
    **dict.fromkeys(("exposure", "source", "e"), "exposure"),
    **dict.fromkeys(("outcome", "target", "o"), "outcome"),
    **dict.fromkeys(("adjusted", "a"), "conditioned"),
    **dict.fromkeys(("selected", "s"), "selected"),
}
MODELLED = {*FLAGS, "factor", "potential", "observed", "pos"}
"""The attributes of a node that become part of the drawing."""
_KEYS = {*MODELLED, "label", "name", "shape", "style", "dir", "arrowhead", "arrowtail", "key"}


class WrittenEdge(NamedTuple):
    """An edge with the attributes that can bear on the graph, and the whole list that DAGitty gives it."""

    left: str
    right: str
    link: EdgeToken
    attributes: Attributes
    listed: Attributes


@dataclass
class _Subgraph:
    """What a subgraph remembers, for when its name opens it again."""

    members: dict[str, None] = field(default_factory=dict)
    defaults: dict[str, Attributes] = field(default_factory=lambda: {"node": {}, "edge": {}})
    named: dict[str, _Subgraph] = field(default_factory=dict)


class Statements:
    """What a text's statements come to. ``dagitty_only`` tells whether Graphviz could not have read them."""

    def __init__(self, builder: DrawingBuilder, body: list[Statement], dot: bool, strict: bool) -> None:
        self._builder, self._dot, self._strict = builder, dot, strict
        self.nodes: dict[str, Attributes] = {}
        self.first_use: dict[str, NameToken] = {}
        self.node_lists: list[tuple[list[str], Attributes]] = []
        self.edges: list[WrittenEdge] = []
        self.factors: list[Factor] = []
        self.settings: Attributes = {}
        self.dagitty_only = False
        self._same_edge: dict[tuple[object, ...], int] = {}
        self._gather(body, _Subgraph(), {"node": {}, "edge": {}})

    def _gather(self, body: list[Statement], scope: _Subgraph, outer: dict[str, Attributes]) -> None:
        defaults = {part: {**outer[part], **own} for part, own in scope.defaults.items()}
        for statement in self._without_commas(body):
            if isinstance(statement, Setting):
                self.settings[statement.key.text] = statement.value
                self.dagitty_only |= statement.key.text == "bb"
            elif isinstance(statement, Factor):
                self.factors.append(statement)
                for name in (statement.name, *statement.scope):
                    self._end(name, scope, defaults)
                self.nodes[statement.name.text].update(self._relevant(statement.attributes))
            elif (keyword := self._keyword(statement)) == "graph":
                self.settings.update(statement.attributes)
            elif keyword:
                scope.defaults[keyword].update(self._relevant(statement.attributes))
                defaults[keyword].update(scope.defaults[keyword])
            else:
                self._chain(statement, scope, defaults)

    def _keyword(self, chain: Chain) -> str | None:
        """Which defaults a statement such as ``node [shape=box]`` sets, if any."""
        name = chain.ends[0][0]
        if chain.links or not isinstance(name, NameToken) or name.quoted:
            return None
        word = name.text.lower() if self._dot else name.text
        if self._dot and word == "subgraph":
            raise self._builder.source.error(name.at, "a subgraph needs braces, as in subgraph s { A B }.")
        # In dagitty these words may name a variable, which has other attributes than DOT's defaults.
        described = any(key == "pos" or key in FLAGS for key in self._relevant(chain.attributes))
        is_variable = not self._dot and (described or not chain.attributes or word == "edge")
        is_variable &= described or not {"dir", "arrowhead", "arrowtail", "style"} & chain.attributes.keys()
        return word if word in ("graph", "node", "edge") and not is_variable else None

    def _end(
        self, end: NameToken | Group, scope: _Subgraph, defaults: dict[str, Attributes]
    ) -> dict[str, None]:
        """The nodes that one end of an edge stands for."""
        if isinstance(end, Group):
            inner = scope.named.setdefault(end.name, _Subgraph()) if end.name else _Subgraph()
            known = len(inner.members)
            self._gather(end.body, inner, defaults)
            added = zip(range(len(inner.members) - known), reversed(inner.members), strict=False)
            scope.members.update(dict.fromkeys(reversed([name for _, name in added])))
            return inner.members
        if end.text not in self.nodes:
            self.nodes[end.text] = dict(defaults["node"])
            self.first_use[end.text] = end
        scope.members[end.text] = None
        return {end.text: None}

    def _chain(self, chain: Chain, scope: _Subgraph, defaults: dict[str, Attributes]) -> None:
        groups = [[self._end(item, scope, defaults) for item in end] for end in chain.ends]
        # Graphviz gives the list after a lone subgraph to none of its nodes.
        lone = not chain.links and self._dot and isinstance(chain.ends[0][0], Group)
        if not (chain.links or chain.attributes) or (lone and None not in chain.attributes.values()):
            return
        ends = [[name for group in end for name in group] for end in groups]
        self._note_unknown_flags(chain, ends[-1])
        self.dagitty_only |= None in chain.attributes.values()
        own = self._relevant(chain.attributes)
        if not chain.links:
            self.node_lists.append((ends[0], chain.attributes))
            for name in ends[0]:
                self.nodes[name].update(own)
        attributes = {**defaults["edge"], **own}
        for link, (lefts, rights) in zip(chain.links, pairwise(ends), strict=True):
            self._builder.count_edges(len(lefts) * len(rights), link.at)
            self.dagitty_only |= link.text.startswith("<")
            for left, right in product(lefts, rights):
                last = left == lefts[-1] and right == rights[-1]
                self._add(WrittenEdge(left, right, link, attributes, chain.attributes if last else {}), own)

    def _add(self, edge: WrittenEdge, own: Attributes) -> None:
        """In a strict graph, or under one key, a repeated edge only changes the first one's attributes."""
        key = None if self._strict else own.get("key")
        if self._dot and (self._strict or key):
            ends = (edge.left, edge.right)
            same = (key and key.text, edge.link.text, frozenset(ends) if edge.link.text == "--" else ends)
            if (index := self._same_edge.setdefault(same, len(self.edges))) < len(self.edges):
                first = self.edges[index]
                self.edges[index] = first._replace(attributes={**first.attributes, **own})
                return
        self.edges.append(edge)

    def _note_unknown_flags(self, chain: Chain, last: list[str]) -> None:
        at = chain.ends[-1][0].at
        for key in (key for key, value in chain.attributes.items() if value is None):
            if key.lower() not in FLAGS:
                self._builder.note(at, f"the mark {shown(key)} is unknown, and has no effect here.")
            elif chain.links and last:
                advice = f"Write it apart: {last[-1]} [{key}]."
                self._builder.note(at, f"[{key}] after an edge marks no variable. {advice}")

    def _without_commas(self, body: list[Statement]) -> list[Chain | Factor | Setting]:
        """Resolve commas: in DOT they list the nodes at one end, and elsewhere they part statements."""
        result: list[Chain | Factor | Setting] = []
        comma = None
        for statement in body:
            if isinstance(statement, Comma):
                comma = statement
                continue
            left = result[-1] if comma and result else None
            if comma and isinstance(left, Chain) and isinstance(statement, Chain) and not left.attributes:
                with_edges = bool(left.links) + bool(statement.links)
                if with_edges == (2 if self._dot else 1):
                    raise self._builder.source.error(
                        comma.at,
                        "this comma is ambiguous. Write A -> {B C} for a group, or ; between statements.",
                    )
                if self._dot:
                    left.ends[-1] += statement.ends[0]
                    left.ends += statement.ends[1:]
                    left.links += statement.links
                    left.attributes, comma = statement.attributes, None
                    continue
            result.append(statement)
            comma = None
        return result

    def _relevant(self, attributes: Attributes) -> Attributes:
        """The attributes that can bear on the graph. Graphviz knows its own only in lower case."""
        any_case = MODELLED if self._dot else _KEYS
        return {
            key.lower(): value for key, value in attributes.items() if key in _KEYS or key.lower() in any_case
        }
