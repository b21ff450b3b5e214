"""A drawing with a latent parent for each bidirected edge, for programs that know only DAGs."""

from dataclasses import replace
from statistics import fmean

from cdn_core.drawing.bends import control_point, edge_key
from cdn_core.errors import FormatError
from cdn_core.formats.texts.drawing import Drawing, drawing_of
from cdn_core.graphs.graph import ADMG, Graph, HasGraph
from cdn_core.graphs.networkx_conversion import to_networkx

_USUAL_BEND = (0.0, 0.5)


def with_latent_nodes(source: Drawing | Graph | HasGraph) -> Drawing:
    """The canonical DAG of `to_networkx`. Each new node sits halfway along its arc."""
    drawing = drawing_of(source)
    graph, positions = drawing.graph, dict(drawing.positions)
    if graph.undirected:
        raise FormatError("An ordinary factor graph has no bidirected edges to write as latent nodes.")
    if graph.ancestral and graph.directed:
        raise FormatError(
            "The arrows of an ancestral graph may also be confounded, so it stands for no one DAG. "
            "To export it as one, first change its type to dag."
        )
    dag = to_networkx(graph)
    added = [name for name in dag if name not in graph.index]
    for name in added:
        if name not in positions and all(child in positions for child in dag[name]):
            points = [positions[child] for child in sorted(dag[name])]
            if len(points) == 2:
                bend = drawing.annotations.bends.get(edge_key("bidirected", *dag[name]), _USUAL_BEND)
                points += [control_point(points[0], points[1], bend)] * 2
            x, y = (round(fmean(axis), 6) for axis in zip(*points, strict=True))
            positions[name] = x, y
    whole = ADMG(tuple(dag), tuple(dag.edges), (), graph.latent.union(added), graph.selected)
    annotations = replace(drawing.annotations.on(whole), graph_type="dag")
    return replace(drawing, graph=whole, positions=positions, annotations=annotations)
