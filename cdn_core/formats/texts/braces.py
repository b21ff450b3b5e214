"""The meaning of dagitty, DOT and CDN texts: statements within braces become nodes, edges and factors.

Reading takes two passes, because DOT may give a node its name (``label=``) or its kind after using it:
`statements` gathers nodes and edges with their attributes, and this module interprets them.

DOT has no standard for bidirected edges or latent variables, so the attributes in square brackets are read as
ananke, Tetrad, causal-learn and DoWhy write them. DAGitty also has the types ``digraph`` and ``graph``: such
a text is dagitty if it has syntax that only DAGitty writes.

A ``graph { }`` with an undirected edge or a factor is an ordinary factor graph, unless it is marked as a CDN
by its title or by a node with ``factor=true``.
"""

import re
from collections.abc import Collection, Mapping
from typing import get_args

from cdn_core.drawing.bends import edge_key
from cdn_core.formats.annotations import Annotations, GraphType, Values
from cdn_core.formats.texts.drawing import DrawingBuilder, End, Source, UnmodelledError, shown
from cdn_core.formats.texts.graph_writers import stands_in
from cdn_core.formats.texts.graphviz import (
    distinct_names,
    drawn_text,
    edge_ends,
    is_invisible,
    is_line,
    label_text,
    word,
)
from cdn_core.formats.texts.statements import FLAGS, MODELLED, Statements, WrittenEdge
from cdn_core.formats.texts.syntax import (
    HEADER,
    Attributes,
    Chain,
    EdgeToken,
    Factor,
    Setting,
    Statement,
    parse,
    title_of,
)
from cdn_core.graphs.graph import Bipartite, FactorGraph

_DOT_TYPES = ("digraph", "graph")
TYPES = ("dag", "admg", "mag", "pdag", "cpdag", "pag", "cdn", *_DOT_TYPES)
_MERMAID = re.compile(r"\s*+(graph|flowchart) ++(?:TD|TB|BT|LR|RL) *+[;\n]")
_DAGITTY_TYPES: Mapping[str | None, GraphType] = {
    "cpdag": "pdag",
    **{key: key for key in get_args(GraphType)},
}
_EDGE_ENDS = ("dir", "arrowhead", "arrowtail")
_GRAPH_SYNTAX = re.compile(r"->|<-|--|[{~]|\]\[")
_FUNCTION = re.compile(
    r"library|require|source|print|plot|cat|summary|head|str|View|display|lm|glm|ggdag\w*|ggplot"
    r"|(?:set|install|read|as|plt|nx)\.\w+"
)
_TRUTH = {**dict.fromkeys(("", "true", "yes", "1"), True), **dict.fromkeys(("false", "no", "0"), False)}


def graph_type(text: str) -> str | None:
    """The word before the opening brace, in lower case, if the text begins that way."""
    header = HEADER.match(text)
    return header["type"].lower() if header else None


def read_braces(source: Source) -> DrawingBuilder:
    """Read a dagitty, DOT or CDN text, with or without its ``dag { }`` wrapper."""
    header = HEADER.match(source.text)
    kind = graph_type(source.text)
    if header and kind not in TYPES:
        raise source.error(
            header.start("type"),
            f"{shown(header['type'])} is not a type of graph; write dag, digraph, graph or cdn.",
        )
    if mermaid := None if header else _MERMAID.match(source.text):
        raise source.error(
            mermaid.start(1), "this is Mermaid, which is not read. Keep only the edges, as in A --> B."
        )
    dot, builder = kind in _DOT_TYPES, DrawingBuilder(source)
    body = parse(source, header.end() if header else 0, dot)
    if header:
        _check_wrapper(source, body)
    found = Statements(builder, body, dot, strict=bool(header and header["strict"]))
    title = title_of(header["title"]) if header else ""
    reader = _Reader(builder, found, kind, title)
    if not header:
        reader.check_unwrapped()
        return reader.interpret(None if found.edges else Bipartite)
    if kind == "pag" and "o" in found.nodes:
        raise source.error(
            found.first_use["o"].at, "o reads as a circle mark here, and those are not modelled."
        )
    if kind == "cdn" or (kind, title) == ("graph", "cdn"):
        return reader.interpret(Bipartite)
    if kind == "graph" and reader.is_undirected() and not reader.marked("factor"):
        # DAGitty's y grows downward. Unlike Graphviz, it writes no title, and no semicolon after a list.
        return reader.interpret(FactorGraph, y_up=bool(title) or "];" in source.text)
    return reader.interpret(None)


def _check_wrapper(source: Source, body: list[Statement]) -> None:
    first, *rest = body
    assert isinstance(first, Chain)
    for extra in [*first.links, *rest]:
        if isinstance(extra, Setting):
            at = extra.key.at
        elif isinstance(extra, Chain):
            at = extra.ends[0][0].at
        else:
            at = extra.name.at if isinstance(extra, Factor) else extra.at
        raise source.error(at, "this comes after the graph's closing brace. A text holds one graph.")


class _Reader:
    def __init__(self, builder: DrawingBuilder, found: Statements, kind: str | None, title: str) -> None:
        self.builder, self.source, self.found = builder, builder.source, found
        self.kind, self.title = kind, title
        self.dot = kind in _DOT_TYPES
        self.graphviz = self.dot and not found.dagitty_only
        self.names: dict[str, str] = {}

    def check_unwrapped(self) -> None:
        """Text with no wrapper may be prose, whose loose words become names, or code that calls functions."""
        found = self.found
        joined = {name for edge in found.edges for name in (edge.left, edge.right)}
        arguments = (name.text for factor in found.factors for name in factor.scope)
        functions = {factor.name.text for factor in found.factors}
        is_code = any(map(_GRAPH_SYNTAX.search, arguments)) or any(map(_FUNCTION.fullmatch, functions))
        if not joined and (is_code or not functions or len(found.nodes.keys() - functions) < 2):
            raise self.source.error(
                0,
                "no graph was found. Expected dagitty (dag { A -> B }), DOT, GML, Tetrad text, formulas "
                "(y ~ x) or cdn { f(A, B) }.",
            )
        for name, token in found.first_use.items() if joined else ():
            if token.quoted:
                continue
            if name not in joined and not found.nodes[name]:
                advice = "Quote a name that has spaces."
                self.builder.note(token.at, f"{shown(name)} was read as a variable with no edges. {advice}")
            elif name.endswith("."):
                self.builder.note(token.at, f"the full stop was read as part of the name {shown(name)}.")

    def marked(self, key: str) -> list[str]:
        """The nodes for which this attribute is true."""
        return [name for name, own in self.found.nodes.items() if key in own and _TRUTH.get(word(own, key))]

    def is_undirected(self) -> bool:
        """Whether a ``graph { }`` is an ordinary factor graph. With no edge, only its title can say so."""
        edges = self.found.edges
        lines = (is_line(edge.link, edge.attributes) for edge in edges)
        return bool(self.found.factors) or any(lines) or (self.title == "factors" and not edges)

    def interpret(self, bipartite: type[Bipartite] | None, y_up: bool = True) -> DrawingBuilder:
        """Give the gathered nodes and edges their meaning, in a graph of this class or else an ADMG."""
        builder, found = self.builder, self.found
        edges = [edge for edge in found.edges if self._is_drawn(edge)]
        pinned = any(word(own, "pos").endswith("!") for own in found.nodes.values())  # as only neato has it
        self._add_nodes(
            {name for edge in edges for name in edge[:2]}, y_up and (self.graphviz or (self.dot and pinned))
        )
        builder.bipartite = Bipartite if self.marked("factor") else bipartite
        undirected = builder.bipartite is FactorGraph
        factors = self.marked("potential" if undirected else "factor")
        builder.factors = {self.names[key]: {} for key in factors if key in self.names}
        for factor in found.factors:
            self._add_factor(factor)
        for left, right, link, attributes, listed in edges:
            left, right = self.names[left], self.names[right]
            if undirected:
                self._join(left, right, link, edge_ends(link, attributes, builder))
                key = edge_key("plain", left, right)
            elif builder.bipartite:
                self._attach(left, right, link)
                continue
            else:
                key = builder.add_edge(left, right, edge_ends(link, attributes, builder), link.at)
            if listed:
                builder.keep(key, self._kept(listed, _EDGE_ENDS), link.at)
        self._keep_the_rest()
        return builder

    def _is_drawn(self, edge: WrittenEdge) -> bool:
        hidden = self.dot and is_invisible(edge.attributes)
        if hidden:
            self.builder.note(
                edge.link.at, f"the invisible edge between {edge.left} and {edge.right} was left out."
            )
        return not hidden

    def _kept(self, listed: Attributes, modelled: Collection[str]) -> Values:
        """The attributes to write back. Those for Graphviz's own drawing mean nothing to DAGitty."""
        keys = [key for key in ("beta", "eps") if key in listed] if self.graphviz else listed
        values = ((key, listed[key]) for key in keys if key.lower() not in modelled)
        return {key: value.text if value else None for key, value in values}

    def _keep_the_rest(self) -> None:
        builder = self.builder
        for keys, listed in self.found.node_lists:
            values = self._kept(listed, MODELLED)
            for key in filter(self.names.__contains__, keys if values else ()):
                name, own = self.names[key], values
                if name != key and values.get("name") == name:  # these only say what it stands in for
                    own = {
                        k: value for k, value in values.items() if k not in ("name", "label") or value != name
                    }
                builder.keep(name, own, self.found.first_use[key].at)
        if not self.graphviz:
            settings = {key: value.text for key, value in self.found.settings.items() if value}
            name = "" if builder.bipartite else self.title
            builder.heading = Annotations(_DAGITTY_TYPES.get(self.kind, "dag"), name, settings)

    def _add_nodes(self, joined: set[str], y_up: bool) -> None:
        """Add the nodes with their marks and positions, and settle the name of each."""
        builder, found = self.builder, self.found
        joined |= {name.text for factor in found.factors for name in (factor.name, *factor.scope)}
        labels = {}
        for key, attributes in found.nodes.items():
            identifier, original = drawn_text(found.first_use[key]), attributes.get("name")
            if self.graphviz and is_invisible(attributes) and key not in joined:
                builder.note(found.first_use[key].at, f"the invisible node {shown(key)} was left out.")
            elif self.graphviz:
                labels[key] = identifier, label_text(attributes, identifier, self.title)
            else:
                labels[key] = (
                    identifier,
                    original.text if original and stands_in(key, original.text) else identifier,
                )
        # ananke draws variables as plain text, and only the fixed ones as squares.
        from_ananke = any(word(attributes, "shape") == "plaintext" for attributes in found.nodes.values())
        for key, (name, remark) in distinct_names(labels).items():
            at, attributes, self.names[key] = found.first_use[key].at, found.nodes[key], name
            builder.add_node(name, at)
            if remark:
                builder.note(at, remark)
            # causal-learn numbers its nodes, and draws the latent ones as squares.
            numbered = key.isdecimal() and name != key
            square = self.dot and word(attributes, "shape") == "square" and "potential" not in attributes
            if square and (numbered or from_ananke):
                builder.mark(name, "latent" if numbered else "conditioned")
                reading = "latent" if numbered else "adjusted"
                builder.note(at, f"{name} is drawn as a square, and was read as {reading}.")
            if self.graphviz and is_invisible(attributes):
                builder.mark(name, "latent")
                builder.note(at, f"{name} is invisible but its edges are drawn, so it was read as latent.")
            if attributes:
                _describe(builder, name, attributes, at, self.dot, y_up)

    def _add_factor(self, factor: Factor) -> None:
        name, at = self.names[factor.name.text], factor.name.at
        if not self.builder.bipartite:
            raise self.source.error(
                at,
                f"{name}(...) is a factor, which only cdn {{ }} and graph {{ }} hold. "
                "Quote a name that has brackets.",
            )
        if self.builder.factors.get(name):
            raise self.source.error(at, f"there are two factors named {name}; rename one.")
        self.builder.count_edges(len(factor.scope), at)
        scope = self.builder.factors[name] = {}
        for variable in factor.scope:
            if self.names[variable.text] in scope:
                raise self.source.error(variable.at, f"{name} lists {variable.text} twice.")
            scope[self.names[variable.text]] = None

    def _join(self, left: str, right: str, link: EdgeToken, ends: tuple[End, End]) -> None:
        """Read an edge of an ordinary factor graph: between two variables, or a factor and a variable."""
        factors = self.builder.factors
        if ends != ("tail", "tail"):
            fault = f"the edge between {left} and {right} is not undirected, as all in a Markov network are."
            raise self.source.error(link.at, f"{fault} For arrows alone, write dag {{ }}.", UnmodelledError)
        if left in factors and right in factors:
            raise self.source.error(link.at, f"{left} and {right} are both factors.", UnmodelledError)
        if left in factors or right in factors:
            factor, variable = (left, right) if left in factors else (right, left)
            factors[factor][variable] = None
        else:
            self.builder.add_line(left, right, link.at)

    def _attach(self, left: str, right: str, link: EdgeToken) -> None:
        """Read the edge of a CDN in DOT, which joins a node marked ``factor`` to a variable."""
        factors = self.builder.factors
        if link.text != "--" or (left in factors) == (right in factors):
            raise self.source.error(
                link.at,
                f"a CDN has no edge {left} {link.text} {right}. Write a factor: f({left}, {right}).",
                UnmodelledError,
            )
        factor, variable = (left, right) if left in factors else (right, left)
        factors[factor][variable] = None


def _describe(
    builder: DrawingBuilder, name: str, attributes: Attributes, at: int, dot: bool, y_up: bool
) -> None:
    for key, value in attributes.items():
        truth = _TRUTH.get(word(attributes, key))
        if key in FLAGS and not (dot and truth is None):  # target="_blank" in DOT marks no outcome
            builder.mark(name, FLAGS[key], truth is not False)
        elif key == "observed" and truth is not None:
            builder.mark(name, "latent", not truth)
        elif key == "pos":
            builder.place(name, value.text.rstrip("! ") if value else "", value.at if value else at, y_up)
    style = word(attributes, "style")
    if ("dashed" in style or "dotted" in style) and name not in builder.marks["latent"]:
        builder.note(
            at, f"{name} has a broken rim but was read as observed. Add latent=true if it is hidden."
        )
