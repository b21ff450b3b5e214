"""Time the beliefs of models with continuous variables, and measure how often stated errors cover the truth.

python -m benchmarks.continuous_beliefs [CASES]
"""

import sys
from collections import defaultdict
from itertools import pairwise

import numpy as np

import cdn_core as cdn
from benchmarks.reporting import header, row, seconds
from cdn_core.models.mixed.defaults import default_experts
from tests.oracles.beliefs import errors_and_bounds

NAMES = [f"X{i}" for i in range(40)]
ORACLE_ERROR = 1e-4
"""Stated errors below this are finer than the oracle's grid can check."""


def ladder(arcs: int) -> cdn.ADMG:
    """Each variable has up to two parents among the five before it, and arcs join near ones."""
    rng = np.random.default_rng(0)
    arrows = {(NAMES[j], NAMES[i]) for i in range(1, 40) for j in rng.integers(max(0, i - 5), i, 2)}
    pairs = {(NAMES[i], NAMES[i + rng.integers(1, 4)]) for i in rng.integers(0, 36, arcs)}
    return cdn.ADMG(NAMES, sorted(arrows), sorted(pairs))


def models() -> dict[str, cdn.CDN | cdn.MixedCDN]:
    links = [cdn.Gaussian(pair, cov=[[1, 0.6], [0.6, 1]]) for pair in pairwise(NAMES)]
    normal = cdn.MixedCDN(ladder(0))
    typical = normal.typical_sample()
    experts = {name: default_experts(line, typical) for name, line in normal.marginals.items()}
    return {
        "CDN, chain of 3": cdn.CDN(links[:2]),
        "Verma graph": cdn.MixedCDN(cdn.parse_graph("dag { A -> B -> C -> D; B <-> D }")),
        "CDN, chain of 40": cdn.CDN(links),
        "Linear Gaussian DAG of 40": normal,
        "The same with experts": cdn.MixedCDN(normal.graph, experts),
        "The same with 10 arcs": cdn.MixedCDN(ladder(10)),
        "The same with 30 arcs": cdn.MixedCDN(ladder(30)),
        "8 arcs, half ordinal": cdn.random_model(ladder(8), dict.fromkeys(NAMES[::2], 3), rng=0),
    }


def curve_errors(model: cdn.CDN | cdn.MixedCDN, given: dict[str, float]) -> list[float]:
    """Each curve's stated error as a share of its peak, from a model that has kept nothing."""
    beliefs = model.renamed({}).beliefs(given)
    return [beliefs[name].error / beliefs[name].pdf.max() for name in beliefs.ranges]


def main(cases: int) -> None:
    header("Model", "Observed", "Time (ms)", "Largest error of a curve")
    for title, model in models().items():
        draw = model.sample(1, rng=1).iloc[0]
        for seen in ([], model.variables[-1::-8]):
            given = {name: draw[name] for name in seen}
            worst, time = max(curve_errors(model, given)), seconds(curve_errors, model, given, runs=2)
            row(title, len(given), 1000 * time, f"{worst:.1%}" if worst else "exact")

    found = defaultdict(list)
    for seed in range(cases):
        for what, error, bound in errors_and_bounds(seed):
            if bound > ORACLE_ERROR:
                found[what].append((error <= bound, bound, error / bound))
    header("Of", "Stated errors", "Covered", "Median stated error", "Largest ratio of true to stated")
    for what, rows in found.items():
        covered, bounds, ratios = np.transpose(rows)
        row(what, len(rows), f"{covered.mean():.1%}", f"{np.median(bounds):.1%}", ratios.max())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
