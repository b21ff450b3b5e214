"""CPU time on simulated tables.

python -m benchmarks.fitting_scale
"""

import time
from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np

import cdn_core as cdn
from benchmarks.fitting_graphs import random_ancestral
from benchmarks.reporting import header, row
from cdn_core.factors.catalogue import default_factor
from cdn_core.fitting.claim_tests import check_claims
from cdn_core.fitting.mcmc import sample_posterior

GRAPH = cdn.parse_graph("dag { A -> B <-> C <- D; C -> E; B -> F; E -> F }")


def timed(title: str, job: Callable[..., object]) -> None:
    """Print a job's CPU time, and its longest stretch without a progress report."""
    moments = [time.process_time()]
    job(progress=lambda *_: moments.append(time.process_time()))
    moments.append(time.process_time())
    row(title, f"{moments[-1] - moments[0]:.1f}", f"{np.diff(moments).max():.2f}")


def timings() -> None:
    """Each kind of work on a small and a large table."""
    header("Job", "CPU s", "Longest silence, s")
    truth = cdn.random_model(GRAPH, rng=2)
    for rows in (1000, 100_000):
        frame = truth.sample(rows, rng=0)
        timed(f"`fit`, 6 variables, {rows:,} rows", partial(cdn.fit, GRAPH, frame, 0))
        timed(f"`learn`, 6 variables, {rows:,} rows", partial(cdn.learn, frame, 0))
        timed(f"`check_claims`, 6 variables, {rows:,} rows", partial(check_claims, GRAPH, frame))
    timed("`sample_posterior`, one copula, 1,000 rows", partial(sample_posterior, truth, frame[:1000], rng=0))
    wide = cdn.random_model(random_ancestral(100, 140, 10, np.random.default_rng(1)), rng=1)
    timed("`learn`, 100 variables, 1,000 rows", partial(cdn.learn, wide.sample(1000, rng=0), 0))
    for title, shape in {"chain of 10": nx.path_graph(10), "5 x 5 grid": nx.grid_2d_graph(5, 5)}.items():
        plain = cdn.CDN([default_factor("gaussian", [str(a), str(b)]) for a, b in shape.edges])
        timed(f"`fit`, Gaussian CDN, {title}, 1,000 rows", partial(cdn.fit, plain, plain.sample(1000, rng=1)))


if __name__ == "__main__":
    timings()
