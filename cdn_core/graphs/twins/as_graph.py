"""A view read back as a graph, so that the separation rule can be run on what is drawn.

A view can have other paths than the drawing: one copula on a clique is a star and not a triangle, a starred
copy carries some of its variable's arrows, and a projection has no latent variables.
"""

from collections import defaultdict

from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Diagram
from cdn_core.graphs.structure import Structure


class DrawnGraph(Structure):
    """The variables, arrows and hidden causes in ``diagram``, which is some view of ``graph``.

    Attributes
    ----------
    originals
        For each variable that is drawn, the one in ``graph`` that it is or is a copy of.
    factors
        For each variable, the factor where its causes meet, if the view has one.
    """

    def __init__(self, diagram: Diagram, graph: Graph) -> None:
        owners = {node: node.refs[0] for node in diagram.nodes if node.refs and node.refs[0] in graph.index}
        self.originals = {node.id: name for node, name in owners.items() if node.shape == "variable"}
        self.factors = {name: node.id for node, name in owners.items() if node.shape == "factor"}
        variable = {name: name for name in self.originals} | {id_: n for n, id_ in self.factors.items()}
        arrows, arcs, causes = [], [], defaultdict(list)
        for edge in diagram.edges:
            if edge.kind == "bidirected":
                arcs.append((edge.source, edge.target))
            elif edge.source in self.originals:
                arrows.append((edge.source, variable[edge.target]))
            elif edge.source not in variable:
                causes[edge.source].append(variable[edge.target])
        self.nodes, self.directed = tuple(self.originals), tuple(arrows)
        self._scopes = (*arcs, *map(tuple, causes.values()))

    @property
    def scopes(self) -> tuple[tuple[str, ...], ...]:
        """The ends of each arc, and the variables of each function or latent vector."""
        return self._scopes
