"""Endless practice questions: does this graph imply this claim?

A question depends only on its level, number and seed. Each run of six has three of each answer, in a shuffled
order. The graph's size and the claim's form are drawn before the answer is looked at, so they give nothing
away, and every question is a near miss: changing what is known about one variable reverses its answer.
"""

from dataclasses import dataclass
from itertools import combinations
from random import Random

from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import ADMG, Bipartite, Graph
from cdn_core.graphs.kinds import OBSERVED_KINDS, ConditionKind
from cdn_core.graphs.separation import Verdict, judge

LEVELS = {1: "CDNs and bidirected graphs", 2: "Arrows and arcs", 3: "Bounds, minima and sets"}
"""What each level asks about."""

_RUN = 6
_TRIES_PER_GRAPH = 30


@dataclass(frozen=True)
class PracticeQuestion:
    """A graph and a claim; ``verdict`` is the answer with its explanation."""

    level: int
    number: int
    graph: Graph
    claim: Claim

    @property
    def verdict(self) -> Verdict:
        """True if the graph implies the claim."""
        return judge(self.graph, self.claim)


def question(level: int, number: int = 1, seed: int = 0) -> PracticeQuestion:
    """Question ``number`` (1, 2, ...) of the endless sequence for this level and seed.

    Examples
    --------
    >>> sum(bool(question(2, number).verdict) for number in range(1, 7))
    3
    """
    if level not in LEVELS:
        raise QueryError(f"There is no level {level!r}; the levels are {', '.join(map(str, LEVELS))}.")
    implied = is_implied(level, number, seed)
    rng = Random(f"question {seed} {level} {number}")
    style = rng.choice({1: ["cdn", "arcs"], 2: ["mixed"], 3: ["cdn", "mixed", "mixed"]}[level])
    kinds, sides = _kinds(level, style, rng), 3 if level == 3 and rng.random() < 0.4 else 2
    # With every variable observed, no claim about a connected CDN is implied; so at least one stays out.
    size = max(level + rng.choice([3, 4]), sides + len(kinds) + 1)
    names = [f"X{index}" for index in range(1, size + 1)]
    while True:
        graph = _graph(names, style, rng)
        for _ in range(_TRIES_PER_GRAPH):
            chosen = rng.sample(names, sides + len(kinds))
            conditions = [
                Condition(name, kind, 0 if kind == "at_most" else None)
                for name, kind in sorted(zip(chosen[sides:], kinds, strict=True))
            ]
            verdict = judge(graph, Claim(chosen[0], sorted(chosen[1:sides]), conditions))
            if bool(verdict) == implied and _instructive(verdict, level):
                return PracticeQuestion(level, number, graph, verdict.claim)


def is_implied(level: int, number: int, seed: int) -> bool:
    """The answer to a question, without the search for a graph and a claim that have this verdict."""
    run, place = divmod(number - 1, _RUN)
    return Random(f"answers {seed} {level} {run}").sample([True, False] * (_RUN // 2), _RUN)[place]


def _kinds(level: int, style: str, rng: Random) -> list[ConditionKind]:
    if level < 3:
        return ["value"] * rng.choice([1, 1, 2] if level == 1 else [1, 2, 2])
    # Only an observed value opens a path in a CDN, so without one the answer would always be yes.
    needed: list[ConditionKind] = ["value"] if style == "cdn" else []
    return [
        rng.choice(OBSERVED_KINDS[1:]),
        *needed,
        *rng.choices(OBSERVED_KINDS, k=rng.randint(0, 2 - len(needed))),
    ]


def _graph(names: list[str], style: str, rng: Random) -> Graph:
    """A random tree and a few more edges: connected, and sparse enough to read at a glance."""
    pairs = [(rng.choice(names[max(0, place - 3) : place]), names[place]) for place in range(1, len(names))]
    spare = [pair for pair in combinations(names, 2) if pair not in pairs]
    pairs = sorted(pairs + rng.sample(spare, rng.randint(0, len(names) // 3)))
    if style == "arcs":
        return ADMG(names, bidirected=pairs)
    if style == "mixed":
        arcs = sorted(rng.sample(pairs, rng.randint(1, len(pairs) // 2)))
        return ADMG(names, [pair for pair in pairs if pair not in arcs], arcs)
    scopes = [set(pair) for pair in pairs]
    one, other = rng.sample(scopes, 2)
    if one & other:  # now and then a function of three variables
        scopes = [scope for scope in scopes if not scope <= one | other] + [one | other]
    return Bipartite(names, {f"φ{number}": scope for number, scope in enumerate(scopes, 1)})


def _instructive(verdict: Verdict, level: int) -> bool:
    """Whether changing what is known of one variable reverses the answer; at level 3, a bounded one."""
    graph, claim = verdict.graph, verdict.claim
    known = {condition.name: condition.kind for condition in claim.conditions}
    kinds: list[ConditionKind | None] = [None, *(OBSERVED_KINDS if level == 3 else OBSERVED_KINDS[:1])]
    changes = [(name, kind) for name in graph.nodes if name not in claim.a + claim.b for kind in kinds]
    if level == 3:
        # In a CDN a bound opens nothing, so there the lesson may be that a value does.
        bounds = claim.at_most + claim.at_min + (() if graph.directed or verdict else claim.given)
        changes = [(name, kind) for name, kind in changes if name in bounds]
    for name, kind in changes:
        conditions = [Condition(other, each) for other, each in (known | {name: kind}).items() if each]
        if bool(judge(graph, Claim(claim.a, claim.b, conditions))) != bool(verdict):
            return True
    return False
