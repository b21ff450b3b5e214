"""How right `learn`'s graphs are on simulated tables, beside causal-learn's BOSS.

python -m benchmarks.fitting_graphs [--seed N] [--graphs N] [--small N]
"""

import argparse
import random
from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

import cdn_core as cdn
from benchmarks.reporting import header, row
from cdn_core.types import Array

Pairs = set[frozenset[str]]

CURVES: list[Callable[[Array], Array]] = [
    lambda x: x,
    lambda x: 1.5 * np.tanh(1.5 * x),
    lambda x: 0.7 * x**2,
    lambda x: 1.4 * np.sin(2 * x),
    lambda x: 1.6 * np.abs(x),
]
KINDS = (
    "linear Gaussian",
    "nonlinear",
    "linear, skewed noise",
    "nonlinear, products and skewed noise",
    "Gaussian process",
    "neural net",
)


def random_ancestral(size: int, arrows: int, arcs: int, rng: np.random.Generator) -> cdn.ADMG:
    """Random arrows, and bidirected edges between variables of which neither is the other's ancestor."""
    names = [f"V{k}" for k in rng.permutation(size)]
    pairs = [(str(a), str(b)) for a, b in rng.permutation(list(combinations(names, 2)))]
    dag = cdn.ADMG(sorted(names), pairs[:arrows])
    unrelated = [(a, b) for a, b in pairs if a not in dag.ancestors([b])]
    return cdn.ADMG(dag.nodes, dag.directed, unrelated[:arcs])


def joint_effect(inputs: Array, kind: str, rng: np.random.Generator) -> Array:
    """A random function of all the parents at once, which is no sum of separate effects.

    The Gaussian process has a squared-exponential kernel of length 1, drawn by random Fourier features. The
    net has one hidden layer of ten tanh units.
    """
    width = 100 if kind == "Gaussian process" else 10
    sums = rng.normal(size=(width, len(inputs))) @ inputs
    if kind == "Gaussian process":
        hidden = np.cos(sums + rng.uniform(0, 2 * np.pi, (width, 1)))
    else:
        hidden = np.tanh(sums + rng.normal(size=(width, 1)))
    effect = rng.normal(size=width) @ hidden
    return effect / effect.std()


def simulated(dag: cdn.ADMG, kind: str, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each variable is noise plus a `joint_effect` of its parents, or their effects weighted by 0.4 to 1."""
    values: dict[str, Array] = {}
    for name in dag.order:
        total = 0.8 * (rng.exponential(size=rows) if "skewed" in kind else rng.normal(size=rows))
        inputs = [values[parent] for parent in dag.parents(name)]
        if inputs and kind in ("Gaussian process", "neural net"):
            total, inputs = total + joint_effect(np.array(inputs), kind, rng), []
        for x in inputs:
            curve = CURVES[rng.integers(len(CURVES)) if "nonlinear" in kind else 0]
            total += rng.choice([-1, 1]) * rng.uniform(0.4, 1) * curve(x)
        if "products" in kind and len(inputs) > 1:
            total += 0.5 * inputs[0] * inputs[1]
        values[name] = (total - total.mean()) / total.std()
    return pd.DataFrame(values)[list(dag.nodes)]


def adjacencies(graph: cdn.ADMG) -> Pairs:
    """The pairs that share an edge."""
    return set(map(frozenset, [*graph.directed, *graph.bidirected]))


def boss_adjacencies(frame: pd.DataFrame) -> Pairs:
    """Those that BOSS finds with its defaults."""
    from causallearn.search.PermutationBased.BOSS import boss

    random.seed(0)
    marks = boss(frame.to_numpy(), verbose=False).graph
    return {frozenset(frame.columns[pair]) for pair in np.argwhere(marks)}


def beside_boss(seed: int, graphs: int) -> None:
    """DAGs of 10, 15 and 20 variables in turn, with 1.5 arrows a variable and 1,000 rows."""
    header("Data", "True adjacencies", "Ours: false + missed", "BOSS: false + missed")
    for kind in KINDS:
        rng, total, wrong = np.random.default_rng(seed), 0, np.zeros((2, 2), dtype=int)
        for size in np.resize([10, 15, 20], graphs).tolist():
            dag = random_ancestral(size, 3 * size // 2, 0, rng)
            frame, true = simulated(dag, kind, 1000, rng), adjacencies(dag)
            found = adjacencies(cdn.learn(frame, 0).graph), boss_adjacencies(frame)
            wrong += [(len(pairs - true), len(true - pairs)) for pairs in found]
            total += len(true)
        row(kind, total, *(f"{false} + {missed} = {false + missed}" for false, missed in wrong))


def recovery(seed: int, graphs: int) -> None:
    """Graphs of 7 variables, 6 arrows and 2 bidirected edges, with random parameters and 2,000 rows."""
    header("Variables", "Same independences", "Adjacencies found", "False adjacencies")
    for title, levels in {"continuous": None, "three levels": 3}.items():
        rng, same, found, false, total = np.random.default_rng(seed), 0, 0, 0, 0
        for _ in range(graphs):
            graph = random_ancestral(7, 6, 2, rng)
            learned = cdn.learn(cdn.random_model(graph, levels, rng).sample(2000, rng=rng), 0).graph
            true, ours = adjacencies(graph), adjacencies(learned)
            found, false, total = found + len(true & ours), false + len(ours - true), total + len(true)
            same += bool(cdn.equivalent(graph, learned))
        row(title, f"{same} of {graphs}", f"{found} of {total}", false)


def noise(seed: int, graphs: int) -> None:
    """Tables of 12 independent columns."""
    rng, sizes = np.random.default_rng(seed), (30, 150, 2000)
    kinds: dict[str, Callable[[tuple[int, int]], Array]] = {
        "normal": lambda shape: rng.normal(size=shape),
        "Cauchy": rng.standard_cauchy,
        "lognormal, 80% zeros": lambda shape: rng.lognormal(0, 2, shape) * (rng.random(shape) < 0.2),
        "five levels": lambda shape: rng.integers(5, size=shape),
        "six unordered levels": lambda shape: rng.choice(["ash", "elm", "fir", "oak", "yew", "box"], shape),
        "flags, 5% set": lambda shape: rng.random(shape) < 0.05,
        "normal, 25% blank": lambda shape: np.where(rng.random(shape) < 0.25, np.nan, rng.normal(size=shape)),
    }
    header(f"Edges in {graphs} tables of", *(f"{rows:,} rows" for rows in sizes))
    for title, draw in kinds.items():
        tables = ([pd.DataFrame(draw((rows, 12))) for _ in range(graphs)] for rows in sizes)
        row(title, *(sum(len(adjacencies(cdn.learn(frame, 0).graph)) for frame in part) for part in tables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--graphs", type=int, default=9, help="for each line beside BOSS, and of noise")
    parser.add_argument("--small", type=int, default=40, help="how many graphs of seven variables")
    arguments = parser.parse_args()
    beside_boss(arguments.seed, arguments.graphs)
    recovery(arguments.seed, arguments.small)
    noise(arguments.seed, arguments.graphs)


if __name__ == "__main__":
    main()
