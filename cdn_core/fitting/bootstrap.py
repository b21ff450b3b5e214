"""How sure each edge of a learned graph is: the share of resampled tables in which the search finds it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from cdn_core.fitting.columns import Column, Levels
from cdn_core.fitting.data.dataset import encode
from cdn_core.fitting.learn import MAX_WIDTH, search_rows
from cdn_core.fitting.marginals.selection import MAX_PARENTS
from cdn_core.fitting.matching import default_columns
from cdn_core.fitting.options import require_count
from cdn_core.fitting.structure.graph_search import search_graph
from cdn_core.fitting.structure.knowledge import Arrow, Knowledge, KnownEdge
from cdn_core.progress import reporting
from cdn_core.types import Progress, Seed

MAX_RESAMPLES = 10_000
FORMS = ("forward", "backward", "bidirected", "unoriented")


def bootstrap_edges(
    frame: pd.DataFrame,
    resamples: int = 100,
    rng: Seed = None,
    *,
    tiers: Iterable[Iterable[str]] = (),
    required: Iterable[KnownEdge] = (),
    forbidden: Iterable[KnownEdge] = (),
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    most_parents: int = MAX_PARENTS,
    most_width: int = MAX_WIDTH,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Repeat `learn`'s search for a graph to read on rows drawn with replacement, and count its edges.

    The result has a row for each pair ``a``, ``b`` that was ever joined, the surest first. ``joined`` is the
    share of resamples with any edge between them, and ``error`` its standard error. That share is split into
    ``forward`` (a → b), ``backward``, ``bidirected`` and ``unoriented`` (an arrow whose direction the
    independences leave open). A share measures stability; it is not the probability that an edge is true.

    Parameters
    ----------
    resamples
        How many tables to draw.
    frame, rng, tiers, required, forbidden, columns, levels, most_parents, most_width, progress
        As for `learn`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import cdn_core as cdn
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 200))
    >>> found = cdn.bootstrap_edges(pd.DataFrame({"X": x, "Y": x + noise}), 10, rng=0)
    >>> found[["a", "b", "joined", "unoriented"]]
       a  b  joined  unoriented
    0  X  Y     1.0         1.0
    """
    require_count("resamples", resamples, 2, MAX_RESAMPLES)
    knowledge, random = Knowledge(tiers, required, forbidden), np.random.default_rng(rng)
    counts: dict[Arrow, Counter[str]] = defaultdict(Counter)
    with reporting(progress) as report:
        data = encode(frame, default_columns(None, frame, columns, levels))
        data = search_rows(data, most_parents, most_width, random)
        for done in range(resamples):
            report(done / resamples, f"Resample {done + 1} of {resamples}")
            rows = data.rows(random.integers(len(data), size=len(data)))
            graph = search_graph(rows, knowledge, most_parents, most_width, lambda *_: None, True).graph
            forms = dict.fromkeys(graph.bidirected, "bidirected")
            forms |= dict.fromkeys(knowledge.unoriented(graph), "unoriented")
            for edge in (*graph.directed, *graph.bidirected):
                a, b = sorted(edge, key=data.names.index)
                counts[a, b][forms.get(edge, "forward" if a == edge[0] else "backward")] += 1
    lines = []
    for pair in sorted(counts, key=lambda pair: (-counts[pair].total(), *map(data.names.index, pair))):
        joined = counts[pair].total() / resamples
        error = np.sqrt(joined * (1 - joined) / resamples)
        lines.append((*pair, joined, error, *(counts[pair][form] / resamples for form in FORMS)))
    return pd.DataFrame(lines, columns=["a", "b", "joined", "error", *FORMS])
