"""A graphical Gumbel distribution for the summer maxima of daily rainfall at 79 Swiss stations.

    python -m benchmarks.fitting_rainfall DATA

The data are from Mathieu Ribatet's SpatialExtremes. The graphs come from the stations' coordinates alone.
Figures are held-out log-likelihoods per station and year, in mm, over five folds of the 47 years.
"""

import argparse
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import spatial

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.fitting.validation import cross_validate
from cdn_core.models.graphical_gumbel import graphical_gumbel


def neighbour_graphs(places: pd.DataFrame) -> dict[str, nx.Graph]:
    """The shortest spanning tree, and the Gabriel graph, which has loops."""
    points, names = places[["lon", "lat"]].to_numpy(), places["station"].astype(str).tolist()
    squares = spatial.distance.cdist(points, points, "sqeuclidean")
    gabriel = nx.Graph()
    for i, j in zip(*np.triu_indices(len(points), 1), strict=True):
        if (squares[i] + squares[j]).min() >= squares[i, j]:
            gabriel.add_edge(names[i], names[j], weight=squares[i, j])
    return {"spanning tree": nx.minimum_spanning_tree(gabriel), "Gabriel graph": gabriel}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds extremes/")
    folder = parser.parse_args().data / "extremes"
    frame = pd.read_csv(folder / "swiss-rainfall.csv").drop(columns="year")
    graphs = neighbour_graphs(pd.read_csv(folder / "swiss-rainfall-stations.csv"))
    tree, loops = (graphical_gumbel(list(graph.edges), eta=0.5) for graph in graphs.values())
    targets: dict[str, tuple[cdn.CDN | cdn.ADMG, list[str]]] = {
        "Independent Gumbels": (graphical_gumbel([name] for name in frame.columns), []),
        "Graphical Gumbel, spanning tree": (tree, ["scale"]),
        "Graphical Gumbel, Gabriel graph": (loops, ["scale"]),
        "Spanning tree, a scale for each factor": (tree, []),
        "Mixed CDN, the tree as arrows": (
            cdn.ADMG(directed=nx.bfs_edges(graphs["spanning tree"], frame.columns[0])),
            [],
        ),
    }

    header("Model", "Held out", "Gaussian on that graph", "Parameters", "CPU s a fold", "Converged")
    for title, (target, shared) in targets.items():
        found, stations = cross_validate(target, frame, rng=0, shared=shared), frame.shape[1]
        reports = [fold.model.report for fold in found.folds]
        cells = [
            title + (" (composite)" if "composite" in reports[0].method else ""),
            f"{found.model.mean / stations:.3f} ± {found.model.error / stations:.3f}",
            f"{found.baseline.mean / stations:.3f}",
            f"{np.mean([report.parameters for report in reports]):.0f}",
            f"{np.mean([fold.seconds for fold in found.folds]):.1f}",
            f"{sum(report.converged for report in reports)} of {len(reports)}",
        ]
        row(*cells)


if __name__ == "__main__":
    main()
