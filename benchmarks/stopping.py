"""The longest that heavy calls run without a checkpoint: ``python -m benchmarks.stopping [NAME...]``."""

import sys
import time
from contextlib import suppress
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pandas as pd
from scipy import stats

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.drawing.plot_grids import tabulate
from cdn_core.drawing.plot_windows import windows_of
from cdn_core.progress import watched_by

SECONDS = 2.0


class Enough(BaseException):
    pass


def names(count):
    return [f"V{i}" for i in range(count)]


def gaussian(arity, common=False):
    steps = np.abs(np.subtract.outer(range(arity), range(arity)))
    return cdn.CDN([cdn.Gaussian(names(arity), cov=0.5 ** (steps > 0) if common else (-0.6) ** steps)])


def shared(arity, common=False):
    """A second factor on the same variables makes the Gaussian need its whole table."""
    return cdn.CDN([*gaussian(arity, common).factors.values(), cdn.Sigmoid(names(arity))])


def lattice(side):
    return cdn.CDN([cdn.Sigmoid([str(a), str(b)]) for a, b in nx.grid_2d_graph(side, side).edges])


def chain(length):
    return cdn.CDN([cdn.Gaussian(pair, cov=[[1, 0.5], [0.5, 1]]) for pair in pairwise(names(length))])


def copula(family, arity, marginal=None):
    return cdn.CDN([cdn.Copula(names(arity), family, marginals=marginal and [marginal] * arity)])


def table(arity, levels):
    return cdn.CDN([cdn.Table(names(arity), np.full((levels,) * arity, levels**-arity))])


def mixed(size, levels=None):
    arrows, arcs = pairwise(names(size)), combinations(names(size)[::2], 2)
    text = "; ".join([*(f"{a} -> {b}" for a, b in arrows), *(f"{a} <-> {b}" for a, b in arcs)])
    return cdn.random_model(cdn.parse_graph(text), levels, rng=0)


def points(model, count, scale=1.0):
    rows = scale * np.random.default_rng(0).normal(size=(len(model.variables), count))
    return dict(zip(model.variables, rows, strict=True))


def noise(columns, rows):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)), columns=names(columns))


def density(model, count, scale=1.0):
    return model.logpdf(points(model, count, scale))


def boxes(model, count, width):
    return model.probability({v: (x, x + width) for v, x in points(model, count).items()})


def given_all_but(model, count):
    return dict.fromkeys(model.variables[count:], 0.3)


def plot(model, given):
    axes, condition = model.variables[:2], model._reader().conditions(given)
    windows = windows_of(model, axes, condition)
    return tabulate(model, [windows[name].axis(name, 128) for name in axes], condition)


CALLS = {
    "Gaussian of 3, tails": lambda: density(shared(3), 50_000, scale=8),
    "Gaussian of 5": lambda: density(shared(5), 16_000),
    "Gaussian of 10": lambda: density(shared(10), 16_000),
    "Gaussian of 10, CDF": lambda: gaussian(10).cdf(points(gaussian(10), 100_000)),
    "Gaussian of 10, one correlation": lambda: density(shared(10, common=True), 16_000),
    "Gaussian of 10, slice": lambda: plot(shared(10, common=True), given_all_but(gaussian(10), 2)),
    "Gaussian of 3, boxes": lambda: boxes(gaussian(3), 20_000, 0.01),
    "Gaussian of 8, boxes": lambda: boxes(gaussian(8), 2_000, 0.5),
    "Gaussian of 2, tails": lambda: density(shared(2), 1_000_000, scale=10),
    "Gaussian of 8, sample given": lambda: gaussian(8).sample(5_000, 0, {"V0": 1.0}),
    "Gaussian of 6, quantiles": lambda: shared(6).quantile(
        "V0", np.arange(1, 999) / 999, given_all_but(gaussian(6), 1)
    ),
    "Frank of 10, boxes": lambda: boxes(copula("frank", 10), 4_000, 0.1),
    "Gumbel of 10": lambda: density(copula("gumbel", 10), 100_000),
    "Clayton, t margins, sample": lambda: copula("clayton", 10, stats.t(3)).sample(100_000, 0),
    "Clayton, skew-normal margins": lambda: density(copula("clayton", 4, stats.skewnorm(4)), 20_000, scale=3),
    "Clayton, skew-normal, sample": lambda: copula("clayton", 4, stats.skewnorm(4)).sample(100_000, 0),
    "Sigmoid of 10, boxes": lambda: boxes(cdn.CDN([cdn.Sigmoid(names(10))]), 4_000, 0.01),
    "Table of 6": lambda: table(6, 4).logpdf(table(6, 4).sample(100_000, 0)),
    "Chain of 500": lambda: density(chain(500), 20_000),
    "Chain of 500, sample": lambda: chain(500).sample(20_000, 0),
    "Chain of 100, sample given": lambda: chain(100).sample(10_000, 0, dict.fromkeys(names(100)[::2], 1.0)),
    "Chain of 500, conditionals": lambda: chain(500).conditional_cdfs(points(chain(500), 2_000)),
    "Lattice of 10 x 10": lambda: density(lattice(10), 16_000),
    "Lattice of 17 x 17": lambda: density(lattice(17), 2),
    "Lattice of 9 x 9, conditionals": lambda: lattice(9).conditional_cdfs(points(lattice(9), 100)),
    "Lattice of 11 x 11, sample given": lambda: lattice(11).sample(1_000, 0, given_all_but(lattice(11), 1)),
    "Complete graph of 16": lambda: density(cdn.CDN(map(cdn.Sigmoid, combinations(names(16), 2))), 1_000),
    "Mixed, marginal": lambda: mixed(9).logpdf({"V8": np.linspace(-2, 2, 5_000)}),
    "Mixed, sample": lambda: mixed(21).sample(100_000, 0),
    "Mixed, sample given": lambda: mixed(9).sample(20_000, 0, {"V8": 1.0}),
    "Mixed, ordinal": lambda: mixed(19, 3).logpdf({"V18": "1"}),
    "Claim's gap": lambda: cdn.measure_gap(shared(8), cdn.parse_claim("V0 _||_ V1 | V2, V3, V4, V5, V6, V7")),
    "Claim's picture": lambda: cdn.claim_picture(mixed(7), cdn.parse_claim("V0 _||_ V6 | V3")),
    "Stochastic order": lambda: cdn.stochastic_order(shared(7), "V0", "V1", given_all_but(gaussian(7), 2)),
    "Fit": lambda: cdn.fit(gaussian(4), gaussian(4).sample(20_000, 0)),
    "Learn": lambda: cdn.learn(chain(12).sample(20_000, 0)),
    "Learn, 150 columns": lambda: cdn.learn(noise(150, 20_000)),
    "Fit, mixed": lambda: cdn.fit(mixed(7).graph, noise(7, 100_000)),
    "Fit, ordinal": lambda: cdn.fit(mixed(7).graph, noise(7, 100_000).round()),
    "Cross-validate": lambda: cdn.cross_validate(mixed(5), noise(5, 50_000)),
    "Check claims": lambda: cdn.check_claims(mixed(12).graph, noise(12, 20_000)),
    "Posterior": lambda: cdn.sample_posterior(mixed(5), noise(5, 20_000)),
    "Ranking, losses": lambda: cdn.ranking.compare_losses(cdn.ranking.simulated_queries(20_000)),
    "Ranking, kernel": lambda: cdn.ranking.compare_losses(
        cdn.ranking.simulated_queries(5_000), scorer="nadaraya-watson"
    ),
    "Ranking, motifs": lambda: cdn.ranking.compare_motifs(cdn.ranking.simulated_probes(40_000)),
    "Ranking, season": lambda: cdn.ranking.replay(cdn.ranking.simulated_games(2_000, 400, 20), "thesis"),
}


def longest_gap(call):
    """The most CPU time between two checkpoints in the first `SECONDS` of a call, and where it ended."""
    start = last = time.thread_time()
    longest = 0.0, ""

    def watch():
        nonlocal last, longest
        now = time.thread_time()
        if now - last > longest[0]:
            longest = now - last, sys._getframe(2).f_code.co_name
        last = now
        if now - start > SECONDS:
            raise Enough

    with suppress(Enough), watched_by(watch):
        call()
    return max(longest, (time.thread_time() - last, "the end"))


if __name__ == "__main__":
    header("Call", "Longest gap, CPU s", "Ended in")
    for name, call in CALLS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            seconds, place = longest_gap(call)
            row(name, f"{seconds:.2f}", place)
