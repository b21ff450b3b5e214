"""Time the readers and writers, beside pydot, pyAgrum and pandas where they do the same job.

Run as ``python -m benchmarks.formats``. Times are the least CPU time of three runs. All inputs are generated,
but any ``.bif.gz`` files that are named on the command line are timed too.
"""

import gzip
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum
import pydot

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.formats.document import Document
from cdn_core.formats.graph_text import Drawing, parse_drawing, to_dagitty, to_dot
from cdn_core.formats.link import from_link, to_link


def milliseconds(job: Callable[[], object]) -> str:
    """The cost of one call, repeated until the clock can measure it."""
    times = []
    for _ in range(3):
        start, calls = time.process_time(), 0
        while (spent := time.process_time() - start) < 0.05:
            job()
            calls += 1
        times.append(1000 * spent / calls)
    return f"{min(times):,.2f}" if min(times) < 10 else f"{min(times):,.0f}"


def drawing_of(count: int) -> Drawing:
    """A placed random tree, with a bidirected edge at every fourth node."""
    rng, names = np.random.default_rng(0), [f"X{i}" for i in range(count)]
    directed = [(names[rng.integers(i)], names[i]) for i in range(1, count)]
    bidirected = [(names[i - 1], names[i]) for i in range(1, count, 4)]
    positions = {name: (float(rng.integers(900)), float(rng.integers(600))) for name in names}
    return Drawing(cdn.ADMG(names, directed, bidirected), positions)


def graph_texts() -> None:
    """Reading grows linearly with the graph."""
    header("Nodes", "Read dagitty (ms)", "Read DOT (ms)", "pydot (ms)", "Write dagitty (ms)")
    for count in (10, 100, 1000, 10_000):
        drawing = drawing_of(count)
        texts = to_dagitty(drawing), to_dot(drawing)
        peer = milliseconds(partial(pydot.graph_from_dot_data, texts[1])) if count <= 1000 else "not run"
        ours = [milliseconds(partial(parse_drawing, text)) for text in texts]
        row(f"{count:,}", *ours, peer, milliseconds(partial(to_dagitty, drawing)))


def bif_of(count: int) -> str:
    """A random network whose variables have five levels and two parents."""
    rng, names, tables = np.random.default_rng(0), [f"X{i}" for i in range(count)], {}
    for i, name in enumerate(names):
        parents = [names[k] for k in rng.choice(i, min(i, 2), replace=False)]
        pmf = rng.multinomial(10_000, [0.2] * 5, [5] * len(parents)) / 10_000
        tables[name] = cdn.ProbabilityTable(parents, list("abcde"), pmf)
    arrows = [(parent, name) for name, table in tables.items() for parent in table.parents]
    return cdn.to_bif(cdn.MixedCDN(cdn.ADMG(names, arrows), tables))


def networks() -> None:
    """Both read the same unzipped file."""
    header("Network", "Variables", "MB", "`load_model` (ms)", "pyAgrum (ms)")
    files = {f"random {count:,}": bif_of(count).encode() for count in (100, 1000)}
    files |= {path.name: gzip.decompress(path.read_bytes()) for path in map(Path, sys.argv[1:])}
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            (path := Path(folder, "network.bif")).write_bytes(data)
            try:
                peer = milliseconds(partial(pyagrum.loadBN, str(path)))
            except pyagrum.GumException:
                peer = "refused"
            count, ours = len(cdn.load_model(path).variables), milliseconds(partial(cdn.load_model, path))
            row(name.removesuffix(".bif.gz"), f"{count:,}", len(data) / 1e6, ours, peer)


def links() -> None:
    """The page writes a link after every edit."""
    header("Variables", "Link (characters)", "`to_link` (ms)", "`from_link` (ms)")
    for count in (10, 100, 500):
        drawing = drawing_of(count)
        assert isinstance(drawing.graph, cdn.ADMG)
        document = Document("admg", cdn.MixedCDN(drawing.graph), drawing.positions)
        link = to_link(document)
        row(
            count,
            f"{len(link):,}",
            milliseconds(partial(to_link, document)),
            milliseconds(partial(from_link, link)),
        )


def tables() -> None:
    """pandas is told the delimiter and decimal mark; we work them out."""
    header("Table", "`read_table` (ms)", "pandas (ms)")
    for rows, sep, decimal in ((1000, ",", "."), (100_000, ",", "."), (100_000, ";", ",")):
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 12)).round(4)).add_prefix("x")
        data = frame.to_csv(index=False, sep=sep, decimal=decimal).encode()
        peer = milliseconds(partial(pandas_table, data, sep, decimal))
        row(f"{rows:,} x 12, decimal mark `{decimal}`", milliseconds(partial(cdn.read_table, data)), peer)


def pandas_table(data: bytes, sep: str, decimal: str) -> pd.DataFrame:
    """What pandas reads when it is told the separator and the decimal mark."""
    return pd.read_csv(BytesIO(data), sep=sep, decimal=decimal)


def refusal(text: str) -> None:
    """Read a text that is past a limit."""
    with suppress(cdn.FormatError):
        parse_drawing(text)
        raise AssertionError("The text was accepted.")


def refusals() -> None:
    """Input past a limit costs little."""
    header("Refused", "ms")
    group = "{" + " ".join(f"X{i}" for i in range(1000)) + "}"
    for what, text in (
        ("A million opening braces", "{" * 10**6),
        ("A million edges by groups", f"{group} -> {group}"),
    ):
        row(what, milliseconds(partial(refusal, text)))


if __name__ == "__main__":
    for section in (graph_texts, networks, links, tables, refusals):
        section()
