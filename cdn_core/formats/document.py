"""The document: everything that a user has made, as one frozen value.

Undo, the model file, share links and the examples all hold this value and nothing else.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cdn_core.display import Stated, counted
from cdn_core.drawing.diagram import Point
from cdn_core.drawing.layout import place, rescaled
from cdn_core.editing.default_tables import default_network
from cdn_core.errors import ModelError
from cdn_core.factors.catalogue import default_factor, default_family
from cdn_core.formats.annotations import Annotations
from cdn_core.formats.texts.drawing import Drawing, drawing_of
from cdn_core.graphs.claims import Claim
from cdn_core.graphs.effect_marks import EffectMarks, NodeMark
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.graphs.kinds import GraphKind, KindKey, graph_kind
from cdn_core.graphs.names import require_known
from cdn_core.graphs.sample_selection import given_selection, selected_in_order
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.mixed_cdn import MixedCDN


@dataclass(frozen=True, repr=False)
class Document(Stated):
    """A model, its picture, and the questions asked of it.

    Parameters
    ----------
    kind
        The key of a kind of graph that allows the model's own; `graph_kind` has what it allows.
    model
        The graph with its families and parameters.
    positions
        Where each variable and factor sits, in pixels.
    claim
        The independence claim being asked.
    pinned
        Claims kept in sight while the graph is edited.
    view
        The page's own settings: any JSON values.
    title
        A name for the whole.
    effect
        The exposures, the outcomes and what is adjusted for. Like selection, they need a kind with arrows.
    annotations
        The bends of edges, and whatever else a graph text said that the model has no place for.
    """

    kind: KindKey
    model: CDN | MixedCDN | MarkovNetwork
    positions: Mapping[str, Point]
    claim: Claim = field(default_factory=Claim)
    pinned: tuple[Claim, ...] = ()
    view: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    effect: EffectMarks = field(default_factory=EffectMarks)
    annotations: Annotations = field(default_factory=Annotations)

    def __post_init__(self) -> None:
        kind = self.graph_kind
        wanted = MarkovNetwork if kind.undirected else CDN if kind.has_factors else MixedCDN
        if not isinstance(self.model, wanted):
            raise ModelError(
                f"The kind {self.kind!r} holds a {wanted.__name__}, got {type(self.model).__name__}."
            )
        graph = self.model.graph
        for edge_kind, pairs in graph.edges.items():
            if pairs and edge_kind not in kind.edges:
                edge = (" -> " if edge_kind == "directed" else " <-> ").join(pairs[0])
                subject = kind.noun[0].upper() + kind.noun[1:]
                raise ModelError(f"{subject} cannot hold {edge}; use the kind {graph.kind.key!r}.")
        require_known(self.effect.names, graph.index, ModelError)
        if (self.effect or graph.selected) and "directed" not in kind.edges:
            mark = next(mark for mark, names in self.marked.items() if names)
            raise ModelError(f'The mark "{mark}" needs a kind with arrows, which {kind.noun} is not.')
        object.__setattr__(self, "pinned", tuple(self.pinned))

    @property
    def graph_kind(self) -> GraphKind:
        """What the document's kind allows."""
        return graph_kind(self.kind)

    @property
    def asked(self) -> Claim:
        """The claim as every view takes it: given the graph's selection too."""
        return given_selection(self.claim, self.model.graph)

    @property
    def marked(self) -> dict[NodeMark, tuple[str, ...]]:
        """The variables under each mark: those of the effect, and selection."""
        effect = self.effect
        return {
            "exposure": effect.exposure,
            "outcome": effect.outcome,
            "adjusted": effect.adjusted,
            "selected": selected_in_order(self.model.graph),
        }

    @property
    def drawing(self) -> Drawing:
        """What a graph text can hold of this document: graph, positions, marks and annotations.

        If the document came from a text, the positions are in that text's coordinates.
        """
        graph, marks = self.model.graph, (self.effect.adjusted, self.effect.exposure, self.effect.outcome)
        positions, annotations = self.annotations.on(graph).as_written(self.positions)
        return Drawing(graph, positions, *marks, annotations=annotations)

    def __str__(self) -> str:
        return f"{self.title or self.graph_kind.noun}, {counted(len(self.model.variables), 'variable')}"


def document_of(source: Graph | CDN | MixedCDN | MarkovNetwork | Drawing | Document) -> Document:
    """A document around a graph, drawing or model, with default parameters and every node placed."""
    if isinstance(source, Document):
        return source
    if isinstance(source, CDN | MixedCDN | MarkovNetwork):
        graph = source.graph
        return Document(kind_for(graph), source, place(graph), annotations=Annotations().on(graph))
    if isinstance(source, Intervened):
        raise ModelError(
            "A model made by do cannot be saved whole. Save its .original, or its .rest: the model of "
            "the variables that are not set."
        )
    drawing = drawing_of(source)
    graph = drawing.graph
    model: CDN | MixedCDN | MarkovNetwork
    if isinstance(graph, ADMG):
        model = MixedCDN(graph)
    elif graph.undirected:
        model = default_network(graph)
    else:
        factors = {
            name: default_factor(default_family(scope), scope) for name, scope in graph.factors.items()
        }
        model = CDN(factors, variables=graph.nodes, latent=graph.latent)
    claim, effect = questions_of(drawing)
    positions = place(graph, rescaled(drawing.positions))
    written = {name: at for name, at in drawing.positions.items() if name in positions}
    annotations = drawing.annotations.on(graph).in_pixels(written, positions)
    return Document(kind_for(graph, effect), model, positions, claim, effect=effect, annotations=annotations)


def kind_for(graph: Graph, effect: EffectMarks | None = None) -> KindKey:
    """The graph's own kind, or "admg" if that has no arrows and its marks need them."""
    return "admg" if graph.kind.key == "bidirected" and (effect or graph.selected) else graph.kind.key


def questions_of(drawing: Drawing) -> tuple[Claim, EffectMarks]:
    """What a text's marks ask: an effect or, of a graph with factors, which has no effects, a claim."""
    if isinstance(drawing.graph, ADMG):
        return Claim(), EffectMarks(drawing.exposure, drawing.outcome, drawing.adjusted)
    # A text may mark a variable twice, but it can have one part in a claim: being given comes first.
    parts = dict.fromkeys(drawing.outcome, "b") | dict.fromkeys(drawing.exposure, "a")
    parts |= dict.fromkeys(drawing.adjusted, "given")
    a, b = ([name for name, part in parts.items() if part == side] for side in "ab")
    return Claim.of(a, b, given=drawing.adjusted), EffectMarks()
