"""How often the claim tests reject true claims, and how often they catch false ones. All data are simulated.

    python -m benchmarks.fitting_claims [level power effects graphs] [--scale 1] [--seed 0] [--network FILE]

level    One true claim in each of several hard designs, beside causal-learn's test.
power    The same designs with the claim made false.
effects  The coverage of the interval, and the power at the effect that is called detectable.
graphs   All the claims of random non-Gaussian models of every group, after Holm's correction.

With --network, each arrow of a Bayesian network's file is left out in turn, and looked for in its samples.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
from causallearn.utils.cit import CIT
from scipy import stats

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.fitting.claim_tests import ClaimResult, check_claims, minimal_basis
from cdn_core.fitting.covariance_measure import UntestableError, residual_test
from cdn_core.fitting.data.dataset import Dataset
from cdn_core.graphs.claims import Claim
from cdn_core.models.mixed.editing import default_marginal, with_levels, with_marginal
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.model import Model
from cdn_core.types import Array

GRAPH = cdn.parse_graph("dag { A -> C <- B; C -> D -> F; B -> E -> F; A <-> G <-> E }")
GROUPS = ("marginal", "conditional", "at-most", "min")


def experts(rng: np.random.Generator) -> cdn.MixedCDN:
    """A random mixed CDN in which every marginal is a gated mixture."""
    model = cdn.random_model(GRAPH, rng=rng)
    for name in GRAPH.order:
        model = with_marginal(model, name, default_marginal(model, name, "experts"))
    return model


def bent(rng: np.random.Generator) -> cdn.MixedCDN:
    """Each variable is V-shaped in its parents, with more noise on one arm."""
    marginals = {}
    for name in GRAPH.nodes:
        parents = GRAPH.parents(name)
        slopes = np.outer([-1, 1], rng.uniform(0.5, 1.2, len(parents)))
        marginals[name] = Experts(
            parents, [-1, -1], slopes.tolist(), [0.4, 0.9], [0, 0], (3 * slopes).tolist()
        )
    return cdn.MixedCDN(GRAPH, marginals)


def heavy_tails(rng: np.random.Generator) -> cdn.CDN:
    """A loop of Clayton and Gumbel copulas with Student and log-normal marginals."""
    marginals = {name: stats.t(2) if name in "ACE" else stats.lognorm(1) for name in "ABCDEF"}
    return cdn.CDN(
        cdn.Copula(
            list(pair), rng.choice(["clayton", "gumbel"]), rng.uniform(2, 6), [marginals[v] for v in pair]
        )
        for pair in ["AB", "BC", "CD", "DE", "EF", "FA"]
    )


MODELS: dict[str, Callable[[np.random.Generator], Model]] = {
    "Gated experts": experts,
    "V-shaped experts": bent,
    "Heavy-tailed CDN": heavy_tails,
    "Ordinal": lambda rng: cdn.random_model(GRAPH, levels=3, rng=rng),
    "Both types": lambda rng: with_levels(with_levels(experts(rng), "C", 3), "G", 2),
}


DESIGNS = (
    "Sine",
    "Ripple in two conditions",
    "Product of three",
    "Uneven Cauchy noise",
    "Nearly noiseless",
    "Blanks, ties and wild cells",
    "Five-point scales",
    "30 unordered levels",
    "Mixed conditions",
    "12 binary conditions",
)
RUNS = {100: 100, 1000: 60, 10_000: 10, 100_000: 1}


def table(design: str, rows: int, rng: np.random.Generator, linked: bool) -> Dataset:
    """A and B, then the conditions. If `linked`, the noises correlate by 0.2, or the odds ratio is 2."""
    z, noise = rng.normal(size=(3, rows)), rng.normal(size=(2, rows))
    noise[1] = 0.2 * noise[0] + np.sqrt(0.96) * noise[1] if linked else noise[1]
    counts: dict[int, int] = {}  # the number of levels of each discrete column
    match design:
        case "Sine":
            columns = [*(np.sin(2 * z[0]) + 0.3 * noise), z[0]]
        case "Ripple in two conditions":
            columns = [*(np.cos(2 * np.hypot(z[0], z[1])) + 0.4 * noise), *z[:2]]
        case "Product of three":
            columns = [*(z.prod(axis=0) + z[0] + noise), *z]
        case "Uneven Cauchy noise":
            cauchy = stats.cauchy.ppf(stats.norm.cdf(noise))
            columns = [*(2 * np.tanh(z[0]) + (0.2 + np.abs(z[1])) * cauchy), *z[:2]]
        case "Nearly noiseless":
            columns = [*(np.array([[5, 2, -3], [4, 3, -1]]) @ np.exp(z / 2) + 0.01 * noise), *np.exp(z / 2)]
        case "Blanks, ties and wild cells":
            cells = np.vstack([z[0] + z[1] + noise, z[:2]]).round(1)
            chance = rng.random(cells.shape)
            columns = list(np.where(chance < 0.003, 99999, np.where(chance > 0.95, np.nan, cells)))
        case "Five-point scales":
            scales = np.digitize(z, [-1, -0.3, 0.3, 1])
            columns = [*np.digitize(0.4 * scales.sum(axis=0) + noise, [1, 2, 3, 4]), *scales]
            counts = dict.fromkeys(range(5), 5)
        case "30 unordered levels":
            region = rng.choice(30, rows, p=rng.dirichlet(np.full(30, 2)))
            sides = np.digitize(rng.normal(size=30)[region] + noise, [-1.2, -0.6, 0, 0.6, 1.2])
            columns, counts = [*rng.permutation(6)[sides], region], {0: 6, 1: 6, 2: 30}
        case "Mixed conditions":
            group = rng.integers(4, size=rows)
            shared = np.sin(z[0] + group) + (group - 1.5) * z[1] / 2
            columns, counts = [shared + noise[0] > 0, np.exp(shared + noise[1]), group, *z[:2]], {0: 2, 2: 4}
        case _:
            coins = rng.integers(2, size=(12, rows))
            odds = 0.4 * (coins.sum(axis=0) - 6) + (coins[0] ^ coins[1]) - 0.5
            a = rng.logistic(size=rows) < odds
            columns = [a, rng.logistic(size=rows) < odds + linked * np.log(2) * (a - 0.5), *coins]
            counts = dict.fromkeys(range(14), 2)
    names = ["A", "B", *(f"Z{k}" for k in range(len(columns) - 2))]
    levels = {names[k]: tuple(map(str, range(count))) for k, count in counts.items()}
    return Dataset({name: x * 1.0 for name, x in zip(names, columns, strict=True)}, levels).complete(names)


def rejections(design: str, rows: int, runs: int, seed: int, linked: bool) -> Array:
    """How many tables we reject, the peer rejects, and we do not test; and our seconds."""
    rng, counts = np.random.default_rng([seed, rows, DESIGNS.index(design)]), np.zeros(4)
    for _ in range(runs):
        data = table(design, rows, rng, linked)
        unordered = data.names if "unordered" in design else ()
        start = time.process_time()
        try:
            counts[0] += residual_test(data, "A", "B", data.names[2:], unordered).p_value < 0.05
        except UntestableError:
            counts[2] += 1
        counts[3] += time.process_time() - start
        method = "gsq" if len(data.levels) == len(data.names) else "fisherz"
        with suppress(ValueError):  # it refuses a singular matrix
            peer = CIT(np.column_stack(list(data.values.values())), method)
            counts[1] += peer(0, 1, list(range(2, len(data.names)))) < 0.05
    return counts


def rates(runs: dict[int, int], seed: int, linked: bool) -> None:
    """Ours, and the peer's in brackets."""
    header("Design", *(f"{rows:,} rows, of {count}" for rows, count in runs.items()))
    totals = np.zeros((len(runs), 4))
    for design in DESIGNS:
        found = np.array([rejections(design, rows, count, seed, linked) for rows, count in runs.items()])
        row(design, *(f"{ours:.0f} ({peer:.0f})" for ours, peer, *_ in found))
        totals += found
    shares = totals / (len(DESIGNS) * np.array([*runs.values()]))[:, None]
    row("All", *(f"{ours:.1%} ({peer:.1%})" for ours, peer, *_ in shares))
    row("Not tested, in all", *(f"{count:.0f}" for count in totals[:, 2]))
    row("CPU seconds a test", *shares[:, 3])


def correlated(kind: str, rows: int, effect: float, rng: np.random.Generator) -> ClaimResult:
    """The result where the true effect is known: Spearman's correlation of the noises, or two coins' phi."""
    if kind == "Continuous":
        rho = 2 * np.sin(np.pi * effect / 6)
        z = rng.normal(size=(2, rows))
        a, b = z[0] + np.sin(2 * z[1]) + rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], rows).T
    else:
        z = rng.integers(2, size=(2, rows)) * 1.0
        a, other = rng.random((2, rows)) < 0.25 + 0.5 * z[0]
        b = np.where(rng.random(rows) < effect, a, other)
    frame = pd.DataFrame({"A": a, "B": b, "Y": z[0], "Z": z[1]})
    return check_claims(cdn.ADMG(list(frame)), frame, "A _||_ B | Y, Z").results[0]


def effects(runs: int, seed: int) -> None:
    sizes = (0, 0.2, 0.6)
    header("Columns", "Rows", *(f"Covers {size}" for size in sizes), "Detectable", "Found at that effect")
    rng = np.random.default_rng(seed)
    for kind in ("Continuous", "Binary"):
        for rows in (100, 1000):
            found = {size: [correlated(kind, rows, size, rng) for _ in range(runs)] for size in sizes}
            covered = [sum(r.low <= size <= r.high for r in found[size]) for size in sizes]
            least = float(np.nanmedian([r.detectable for r in found[0]]))
            caught = sum(correlated(kind, rows, least, rng).contradicted for _ in range(runs))
            row(
                kind, f"{rows:,}", *(f"{k} of {runs}" for k in covered), f"{least:.2f}", f"{caught} of {runs}"
            )


def graphs(tables: int, seed: int) -> None:
    """The false claims say that two adjacent variables are independent given their other parents."""
    header("Model", "Value claims", "At-most and min claims", "Tables, after Holm", "Power")
    for title, make in MODELS.items():
        rng = np.random.default_rng(seed)
        plain, special, any_alarm, caught = list[bool](), list[bool](), [], []
        for _ in range(tables):
            model = make(rng)
            frame, graph = model.sample(500, rng=rng), model.graph
            found = check_claims(model, frame, groups=GROUPS)
            any_alarm.append(bool(found.contradicted))
            for result in (result for result in found.results if not result.untestable):
                (special if result.claim.at_most or result.claim.at_min else plain).append(
                    result.p_value < 0.05
                )
            false = [
                Claim.of([a], [b], sorted({*graph.parents(a), *graph.parents(b)} - {a, b}))
                for a, b in (*graph.directed, *graph.bidirected)
            ]
            caught += [result.p_value < 0.05 for result in check_claims(model, frame, false).results]
        row(title, *(f"{sum(hits)} of {len(hits):,}" for hits in (plain, special, any_alarm, caught)))


def missing_arrows(path: str, seed: int) -> None:
    """An arrow counts as seen if its own pair's claim passes Bonferroni's bound for a whole run."""
    model = cdn.load_model(path)
    frame, graph = model.sample(5000, rng=seed), model.graph
    start = time.process_time()
    whole = check_claims(model, frame)
    header("Claims", "Pairs covered", "False alarms", "Little power", "CPU seconds", "Missing arrows seen")
    seconds, seen = time.process_time() - start, 0
    for arrow in graph.directed:
        without = cdn.ADMG(graph.nodes, [other for other in graph.directed if other != arrow])
        own = next(claim for claim in minimal_basis(without) if {*claim.a, *claim.b} == set(arrow))
        seen += check_claims(model, frame, own).results[0].p_value < 0.05 / (len(whole.results) + 1)
    counts = len(whole.contradicted), sum(result.low_power for result in whole.results)
    row(
        len(whole.results),
        f"{whole.pairs_tested} of {whole.pairs}",
        *counts,
        seconds,
        f"{seen} of {len(graph.directed)}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="*", default=["level", "power", "effects", "graphs"])
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of tables")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--network")
    arguments = parser.parse_args()
    scale, seed = arguments.scale, arguments.seed
    if arguments.network:
        missing_arrows(arguments.network, seed)
        return
    studies = {
        "level": lambda: rates({rows: int(np.ceil(k * scale)) for rows, k in RUNS.items()}, seed, False),
        "power": lambda: rates(dict.fromkeys((100, 1000), int(np.ceil(30 * scale))), seed, True),
        "effects": lambda: effects(int(np.ceil(100 * scale)), seed),
        "graphs": lambda: graphs(int(np.ceil(20 * scale)), seed),
    }
    for study in arguments.studies:
        studies[study]()


if __name__ == "__main__":
    main()
