"""How often the claim tests reject true claims, and how often they catch false ones.

    python -m benchmarks.fitting_claims [--tables 60] [--seed 0] [--models TITLE ...]

Every table is simulated from a new non-Gaussian model. The true claims are all that its graph implies, of
every group. The false ones say that two adjacent variables are independent given their other parents.
Fisher's z test of the partial correlation is run on the same true claims.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.fitting.claim_tests import check_claims
from cdn_core.fitting.columns import infer_columns
from cdn_core.fitting.data.dataset import encode
from cdn_core.graphs.claims import Claim
from cdn_core.models.mixed.editing import default_marginal, with_levels, with_marginal
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.model import Model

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


def fisher_z(frame: pd.DataFrame, claim: Claim) -> float:
    """The p-value of the test that assumes normality."""
    precision = np.linalg.inv(frame[list(claim.names)].corr())
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    return float(2 * stats.norm.sf(abs(np.arctanh(partial)) * np.sqrt(len(frame) - len(claim.given) - 3)))


def simulate(make: Callable[[np.random.Generator], Model], rows: int, tables: int, seed: int) -> list[str]:
    """The rates for one kind of model and one size of table."""
    rng = np.random.default_rng(seed)
    plain, special, fisher, any_alarm, caught = [], [], [], [], []
    for _ in range(tables):
        model = make(rng)
        frame, graph = model.sample(rows, rng=rng), model.graph
        found = check_claims(model, frame, groups=GROUPS)
        any_alarm.append(bool(found.contradicted))
        numbers = pd.DataFrame(encode(frame, infer_columns(frame)).values)
        for result in (result for result in found.results if not result.untestable):
            if result.claim.at_most or result.claim.at_min:
                special.append(result.p_value < 0.05)
            else:
                plain.append(result.p_value < 0.05)
                fisher.append(fisher_z(numbers, result.claim) < 0.05)
        false = [
            Claim.of([a], [b], sorted({*graph.parents(a), *graph.parents(b)} - {a, b}))
            for a, b in (*graph.directed, *graph.bidirected)
        ]
        caught += [result.p_value < 0.05 for result in check_claims(model, frame, false).results]
    return [f"{np.mean(hits):.1%} of {len(hits):,}" for hits in (plain, special, any_alarm, fisher, caught)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    header(
        "Model", "Rows", "Value claims", "At-most and min claims", "Tables, after Holm", "Fisher's z", "Power"
    )
    for title in arguments.models:
        for rows in (200, 2000):
            cells = [title, f"{rows:,}", *simulate(MODELS[title], rows, arguments.tables, arguments.seed)]
            row(*cells)


if __name__ == "__main__":
    main()
