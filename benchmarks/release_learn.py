"""`learn` with its defaults on simulated tables, and the log-likelihood of 2,000 further rows."""

import time

import numpy as np

import cdn_core as cdn
from benchmarks.fitting_graphs import random_ancestral, simulated

SHAPES = ((2400, 9), (7466, 11))


def measure() -> dict[str, float]:
    figures = {}
    cdn.learn(cdn.MixedCDN(cdn.parse_graph("A -> B")).sample(50, rng=0))  # the imports are not timed
    for rows, size in SHAPES:
        rng = np.random.default_rng(rows)
        dag = random_ancestral(size, 3 * size // 2, 0, rng)
        frame = simulated(dag, "nonlinear, products and skewed noise", rows + 2000, rng)
        start = time.process_time()
        model = cdn.learn(frame[:rows], 0)
        figures[f"`learn`, {rows:,} x {size}, s"] = time.process_time() - start
        figures[f"Held-out loss, {rows:,} x {size}, nats a row"] = -float(model.logpdf(frame[rows:]).mean())
    return figures
