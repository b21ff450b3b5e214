"""The meaning of dagitty, DOT and CDN texts: statements within braces become nodes, edges and factors.

Reading takes two passes, because DOT may give a node its name (``label=``) or its kind after using it:
the first gathers nodes and edges with their attributes, and the second interprets them.

DOT has no standard for bidirected edges or latent variables, so the attributes in square brackets are read as
ananke, Tetrad, causal-learn and DoWhy write them.

A ``graph { }`` with an undirected edge or a factor is an ordinary factor graph, unless it is marked as a CDN
by its title or by a node with ``factor=true``.
"""

import re
from collections.abc import Mapping
from itertools import pairwise, product
from typing import NamedTuple

from cdn_core.formats.texts.drawing import DrawingBuilder, End, Mark, Source, UnmodelledError, end_of, shown
from cdn_core.formats.texts.syntax import (
    HEADER,
    Attributes,
    Chain,
    Comma,
    EdgeToken,
    Factor,
    Group,
    NameToken,
    Statement,
    parse,
)
from cdn_core.graphs.graph import Bipartite, FactorGraph

_DOT_TYPES = ("digraph", "graph")
TYPES = ("dag", "admg", "mag", "pdag", "cpdag", "pag", "cdn", *_DOT_TYPES)
_MERMAID = re.compile(r"\s*+(graph|flowchart) ++(?:TD|TB|BT|LR|RL) *+[;\n]")
_FLAGS: Mapping[str, Mark] = {
    **dict.fromkeys(("latent", "l", "unobserved", "u", "hidden"), "latent"),
    **dict.fromkeys(("exposure", "source", "e"), "exposure"),
    **dict.fromkeys(("outcome", "target", "o"), "outcome"),
    **dict.fromkeys(("adjusted", "a"), "conditioned"),
    **dict.fromkeys(("selected", "s"), "selected"),
}
_FACTOR_KEYS = ("factor", "potential")  # which mark a node as a CDN's function, and as an ordinary factor
_KEYS = {
    *_FLAGS,
    *_FACTOR_KEYS,
    "observed",
    "pos",
    "label",
    "shape",
    "style",
    "dir",
    "arrowhead",
    "arrowtail",
}
_TRUTH = {**dict.fromkeys(("", "true", "yes", "1"), True), **dict.fromkeys(("false", "no", "0"), False)}


class _Edge(NamedTuple):
    left: str
    right: str
    link: EdgeToken
    attributes: Attributes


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
    reader = _Reader(source, dot=kind in _DOT_TYPES)
    body = parse(source, header.end() if header else 0, reader.dot)
    if header:
        _check_wrapper(source, body)
    reader.gather(body, {"graph": {}, "node": {}, "edge": {}})
    if not (header or reader.edges or reader.factors):
        raise source.error(
            0, "no graph was found. Expected dagitty (dag { A -> B }), DOT, Tetrad text or cdn { f(A, B) }."
        )
    if kind == "pag" and "o" in reader.nodes:
        raise source.error(
            reader.first_use["o"], "o reads as a circle mark here, and those are not modelled."
        )
    if not header:
        reader.note_prose()
        return reader.interpret(None if reader.edges else Bipartite)
    title = header["title"].strip()
    if kind == "cdn" or (kind, title) == ("graph", "cdn"):
        return reader.interpret(Bipartite)
    if kind == "graph" and reader.is_undirected(title) and not reader.marked("factor"):
        # DAGitty's y grows downward. Unlike Graphviz, it writes no title, and no semicolon after a list.
        return reader.interpret(FactorGraph, y_up=bool(title) or "];" in source.text)
    return reader.interpret(None)


def _check_wrapper(source: Source, body: list[Statement]) -> None:
    first, *rest = body
    assert isinstance(first, Chain)
    for extra in [*first.links, *rest]:
        if isinstance(extra, Chain):
            at = extra.ends[0][0].at
        else:
            at = extra.name.at if isinstance(extra, Factor) else extra.at
        raise source.error(at, "this comes after the graph's closing brace. A text holds one graph.")


class _Reader:
    def __init__(self, source: Source, dot: bool) -> None:
        self.source, self.dot = source, dot
        self.builder = DrawingBuilder(source)
        self.nodes: dict[str, Attributes] = {}
        self.first_use: dict[str, int] = {}
        self.edges: list[_Edge] = []
        self.factors: list[Factor] = []

    def gather(self, body: list[Statement], defaults: dict[str, Attributes]) -> list[str]:
        """Record a body's nodes and edges, and return the nodes that it names."""
        members: list[str] = []
        for statement in self._without_commas(body):
            if isinstance(statement, Factor):
                self.factors.append(statement)
                for name in (statement.name, *statement.scope):
                    self._end(name, defaults)
                self.nodes[statement.name.text].update(statement.attributes)
            elif keyword := self._keyword(statement):
                defaults = {**defaults, keyword: _relevant({**defaults[keyword], **statement.attributes})}
            else:
                members += self._chain(statement, defaults)
        return list(dict.fromkeys(members))

    def _keyword(self, chain: Chain) -> str | None:
        """Which defaults a statement such as ``node [shape=box]`` sets, if any."""
        name = chain.ends[0][0]
        if chain.links or not isinstance(name, NameToken) or name.quoted:
            return None
        word = name.text.lower() if self.dot else name.text
        # In dagitty these words may name a variable, which has other attributes than DOT's defaults.
        described = any(key == "pos" or key in _FLAGS for key in chain.attributes)
        is_variable = not self.dot and (described or not chain.attributes)
        return word if word in ("graph", "node", "edge") and not is_variable else None

    def _end(self, end: NameToken | Group, defaults: dict[str, Attributes]) -> list[str]:
        if isinstance(end, Group):
            return self.gather(end.body, defaults)
        if end.text not in self.nodes:
            self.nodes[end.text] = dict(defaults["node"])
            self.first_use[end.text] = end.at
        return [end.text]

    def _chain(self, chain: Chain, defaults: dict[str, Attributes]) -> list[str]:
        ends = [[name for item in end for name in self._end(item, defaults)] for end in chain.ends]
        self._note_unknown_flags(chain, ends[-1])
        own = _relevant(chain.attributes)
        if not chain.links and own:
            for name in ends[0]:
                self.nodes[name].update(own)
        attributes = {**defaults["edge"], **own}
        for link, (lefts, rights) in zip(chain.links, pairwise(ends), strict=True):
            self.builder.count_edges(len(lefts) * len(rights), link.at)
            self.edges += [_Edge(left, right, link, attributes) for left, right in product(lefts, rights)]
        return [name for end in ends for name in end]

    def _note_unknown_flags(self, chain: Chain, last: list[str]) -> None:
        at = chain.ends[-1][0].at
        for key, value in chain.attributes.items():
            if chain.links and value is None and key in _FLAGS and last:
                self.builder.note(
                    at,
                    f"[{key}] after an edge marks no variable. Write it apart: {last[-1]} [{key}].",
                )
            elif value is None and key not in _FLAGS:
                self.builder.note(at, f"the mark {shown(key)} is unknown and was left out.")

    def _without_commas(self, body: list[Statement]) -> list[Chain | Factor]:
        """Resolve commas: in DOT they list the nodes at one end, and elsewhere they part statements."""
        result: list[Chain | Factor] = []
        comma = None
        for statement in body:
            if isinstance(statement, Comma):
                comma = statement
                continue
            left = result[-1] if comma and result else None
            if comma and isinstance(left, Chain) and isinstance(statement, Chain) and not left.attributes:
                with_edges = bool(left.links) + bool(statement.links)
                if with_edges == (2 if self.dot else 1):
                    raise self.source.error(
                        comma.at,
                        "this comma is ambiguous. Write A -> {B C} for a group, or ; between statements.",
                    )
                if self.dot:
                    left.ends[-1] += statement.ends[0]
                    left.ends += statement.ends[1:]
                    left.links += statement.links
                    left.attributes, comma = statement.attributes, None
                    continue
            result.append(statement)
            comma = None
        return result

    def note_prose(self) -> None:
        """Edges with no wrapper are often typed as prose, whose loose words and full stops become names."""
        joined = {name for edge in self.edges for name in (edge.left, edge.right)}
        for name, at in self.first_use.items() if self.edges else ():
            if not self.source.text.startswith(name, at):  # quoted
                continue
            if name not in joined and not self.nodes[name]:
                self.builder.note(
                    at, f"{shown(name)} was read as a variable with no edges. Quote a name that has spaces."
                )
            elif name.endswith("."):
                self.builder.note(at, f"the full stop was read as part of the name {shown(name)}.")

    def marked(self, key: str) -> list[str]:
        """The nodes for which this attribute is true."""
        return [name for name, own in self.nodes.items() if key in own and _TRUTH.get(_word(own, key))]

    def is_undirected(self, title: str) -> bool:
        """Whether a ``graph { }`` is an ordinary factor graph. With no edge, only its title can say so."""
        return bool(self.factors) or any(map(_is_line, self.edges)) or (title == "factors" and not self.edges)

    def interpret(self, bipartite: type[Bipartite] | None, y_up: bool = True) -> DrawingBuilder:
        """Give the gathered nodes and edges their meaning, in a graph of this class or else an ADMG."""
        builder = self.builder
        names = _add_nodes(builder, self.nodes, self.first_use, self.dot, y_up and self.dot)
        builder.bipartite = Bipartite if self.marked("factor") else bipartite
        undirected = builder.bipartite is FactorGraph
        builder.factors = {names[key]: {} for key in self.marked("potential" if undirected else "factor")}
        for factor in self.factors:
            self._add_factor(factor)
        for left, right, link, attributes in self.edges:
            left, right = names[left], names[right]
            if "invis" in _word(attributes, "style"):  # the edge is there only to steer the layout
                builder.note(link.at, f"the invisible edge between {left} and {right} was left out.")
            elif undirected:
                self._join(left, right, link, _edge_ends(link, attributes, builder))
            elif builder.bipartite:
                self._attach(left, right, link)
            else:
                builder.add_edge(left, right, _edge_ends(link, attributes, builder), link.at)
        return builder

    def _add_factor(self, factor: Factor) -> None:
        name, at = factor.name.text, factor.name.at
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
            if variable.text in scope:
                raise self.source.error(variable.at, f"{name} lists {variable.text} twice.")
            scope[variable.text] = None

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


def _is_line(edge: _Edge) -> bool:
    """Whether an edge is written without heads, and is drawn so."""
    headless = not edge.link.text.strip("-") and _word(edge.attributes, "dir") in ("", "none")
    return headless and "invis" not in _word(edge.attributes, "style")


def _relevant(attributes: Attributes) -> Attributes:
    """The attributes that can bear on the graph; colours, fonts and the like do not."""
    return {key: value for key, value in attributes.items() if key in _KEYS}


def _word(attributes: Attributes, key: str) -> str:
    value = attributes.get(key)
    return value.text.strip().lower() if value else ""


def _edge_ends(link: EdgeToken, attributes: Attributes, builder: DrawingBuilder) -> tuple[End, End]:
    """The two ends of an edge, as Graphviz would draw them."""
    written = end_of(link.text[0]), end_of(link.text[-1])
    if not attributes or written[0] != "tail" or written[1] == "circle":
        return written
    direction = _word(attributes, "dir") or ("forward" if written[1] == "arrow" else "none")
    if direction not in ("forward", "back", "both", "none"):
        raise builder.source.error(
            link.at, f"dir must be forward, back, both or none, got {shown(direction)}."
        )
    if "dir" not in attributes and _word(attributes, "arrowtail") not in ("", "none"):
        builder.note(link.at, "arrowtail has no effect without dir=both, so it was left out.")
    return (
        _arrow_end(_word(attributes, "arrowtail")) if direction in ("back", "both") else "tail",
        _arrow_end(_word(attributes, "arrowhead")) if direction in ("forward", "both") else "tail",
    )


def _arrow_end(shape: str) -> End:
    return "tail" if shape == "none" else "circle" if "dot" in shape else "arrow"


def _add_nodes(
    builder: DrawingBuilder,
    nodes: Mapping[str, Attributes],
    first_use: Mapping[str, int],
    dot: bool,
    y_up: bool,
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
        if name in builder.nodes:
            raise builder.source.error(at, f"two nodes are both named {name}; give each its own label.")
        builder.add_node(name, at)
        if (
            dot
            and _word(attributes, "shape") == "square"
            and (numbered or from_ananke)
            and "potential" not in attributes
        ):
            builder.mark(name, "latent" if numbered else "conditioned")
            builder.note(
                at, f"{name} is drawn as a square, and was read as {'latent' if numbered else 'adjusted'}."
            )
        if attributes:
            _describe(builder, name, attributes, at, dot, y_up)
    return names


def _describe(
    builder: DrawingBuilder, name: str, attributes: Attributes, at: int, dot: bool, y_up: bool
) -> None:
    for key, value in attributes.items():
        truth = _TRUTH.get(_word(attributes, key))
        if key in _FLAGS and not (dot and truth is None):  # target="_blank" in DOT marks no outcome
            builder.mark(name, _FLAGS[key], truth is not False)
        elif key == "observed" and truth is not None:
            builder.mark(name, "latent", not truth)
        elif key == "pos":
            builder.place(name, value.text.rstrip("! ") if value else "", value.at if value else at, y_up)
    style = _word(attributes, "style")
    if ("dashed" in style or "dotted" in style) and name not in builder.marks["latent"]:
        builder.note(
            at, f"{name} has a broken rim but was read as observed. Add latent=true if it is hidden."
        )
