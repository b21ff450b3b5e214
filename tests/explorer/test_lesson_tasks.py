"""Each bundled task accepts just the models that its words ask for, among all the small ones."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pytest

from cdn_core import ProbabilityTable, fit
from cdn_core.errors import GraphError
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.formats.document import Document, document_of
from cdn_core.graphs.claims import parse_claim
from cdn_core.graphs.graph import ADMG, Bipartite
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from explorer.lessons.lesson_file import bundled, parse_lesson, texts
from explorer.lessons.task import Task
from explorer.state.edits.carrying_over import with_graph
from explorer.state.edits.graph_edits import add_factor, add_variable, connect, delete
from explorer.state.edits.model_edits import move_level
from tests.oracles import small_graphs as oracle

NAMES = ["X1", "X2", "X3", "X4"]
PAIRS = list(combinations(NAMES, 2))
STEPS = {
    (key, number): step
    for key in texts()
    for number, step in enumerate(bundled(key).steps, 1)
    if isinstance(step.question, Task)
}
TASKS = {key: step for (key, _), step in STEPS.items()}
GOAL = re.compile(r"(not )?(implied|edges|adjusts|equivalent|count)\(([^()=]*)\)(?: (==|<|>|!=) (\d+))?")
COUNTED = {"arrows": "directed", "bidirected": "bidirected", "variables": "nodes", "latent": "latent"}


def accepts(key, document):
    return TASKS[key].question.solve(document).answer


def on_graph(key, graph):
    return replace(document_of(graph), view=TASKS[key].document.view)


def with_model(key, factors):
    return replace(TASKS[key].document, model=CDN(factors))


def networks(scopes=PAIRS):
    for size in range(len(scopes) + 1):
        for chosen in combinations(scopes, size):
            yield Bipartite(NAMES, {f"φ{number}": scope for number, scope in enumerate(chosen, 1)})


def mixed_graphs(max_edges):
    for ways, arcs in product(product([0, 1, -1], repeat=6), product([0, 1], repeat=6)):
        if sum(map(abs, ways)) + sum(arcs) <= max_edges:
            arrows = [pair[::way] for pair, way in zip(PAIRS, ways, strict=True) if way]
            try:
                yield ADMG(NAMES, arrows, [pair for pair, arc in zip(PAIRS, arcs, strict=True) if arc])
            except GraphError:
                continue


def latent_dag(graph):
    dag = nx.DiGraph(list(graph.directed))
    dag.add_nodes_from(graph.nodes)
    dag.add_edges_from((number, name) for number, scope in enumerate(graph.scopes) for name in scope)
    return dag


def separated(graph, a, b, *given):
    return nx.is_d_separator(latent_dag(graph), {a}, {b}, set(given))


def meets(goal, graph, models):
    """A goal about the graph alone, decided without the engine."""
    negated, call, inside, relation, number = GOAL.fullmatch(goal).groups()
    if call == "count":
        count, number = len(getattr(graph, COUNTED[inside])), int(number)
        return {"==": count == number, "!=": count != number, "<": count < number, ">": count > number}[
            relation
        ]
    if call == "edges":
        drawn = {f"{a} -> {b}" for a, b in graph.directed}
        drawn |= {" <-> ".join(ends) for pair in graph.bidirected for ends in permutations(pair)}
        met = drawn.issuperset(inside.split(", "))
    elif call == "equivalent":
        met = oracle.independences(graph) == oracle.independences(models[inside].model.graph)
    elif call == "adjusts":
        claim = parse_claim(inside.replace("->", "_||_"))
        met = oracle.is_valid_adjustment(graph, *claim.a, *claim.b, claim.given)
    else:
        claim = parse_claim(inside)
        met = oracle.separation_in(graph)(claim.a, claim.b, claim.given)
    return met != bool(negated)


def is_about_the_graph(step):
    goals = [GOAL.fullmatch(goal) for goal in step.question.goals]
    return all(goal and (goal[2] != "count" or goal[3] in COUNTED) for goal in goals)


def has_its_own_test(key, step):
    return f"test_{key.replace('-', '_')}" in globals() and TASKS[key] is step


@cache
def unplaced(graph):
    return Document("admg", MixedCDN(graph), {}) if isinstance(graph, ADMG) else document_of(graph)


def test_a_bundled_task_allows_only_the_changes_that_it_names():
    assert all(step.question.allow is not None or not step.question.allowed for step in STEPS.values())


@pytest.mark.parametrize(("key", "number"), STEPS)
def test_every_task_on_up_to_four_variables_accepts_just_the_right_graphs(key, number):
    step = STEPS[key, number]
    task, names = step.question, tuple(sorted(step.answered.model.graph.observed))
    if has_its_own_test(key, step) or len(names) > 4:
        assert task.model and task.solve(step.answered).answer and not task.solve(step.document).answer
        return
    assert is_about_the_graph(step), "a task about numbers needs a test of its own, named after its lesson"
    assert count_accepted(step, names)


@pytest.mark.parametrize(
    ("keys", "answers"),
    [
        ('equivalent_to = "chain", within = "dag", goals = ["not edges(A -> B, B -> C)"]', 2),
        ('implies_exactly = ["A _||_ C"]', 4),
        ('implies_exactly = ["A _||_ C | B"], within = "factor"', 1),
        ('goals = ["equivalent(chain)", "adjusts(A -> C | B)", "count(bidirected) == 0"]', 2),
        ('goals = ["implied(A _||_ B, C)", "not implied(B _||_ C)"], within = "cdn"', 1),
    ],
)
def test_each_form_of_task_on_three_variables(keys, answers):
    text = f"""title = "Forms"
models = {{ blank = "dag {{ A B C }}", chain = "dag {{ A -> B -> C }}" }}
step = [{{ title = "1", text = "", model = "blank", question = {{ kind = "task", ask = "", {keys} }} }}]"""
    assert count_accepted(parse_lesson(text).steps[0], tuple("ABC")) == answers


def count_accepted(step, names):
    """How many graphs of the task's kind it accepts. They must be those that the oracle does."""
    task, wanted = step.question, None
    if task.equivalent_to:
        wanted = oracle.independences(step.models[task.equivalent_to].model.graph)
    elif task.implies_exactly is not None:
        wanted = oracle.consequences(map(parse_claim, task.implies_exactly))
    accepted = 0
    for graph in oracle.graphs_of(task.within or step.document.kind, names):
        right = wanted is None or oracle.independences(graph) == wanted
        right = right and all(meets(goal, graph, step.models) for goal in task.goals)
        assert task.solve(unplaced(graph)).answer == right, graph
        accepted += right
    return accepted


def test_bayes_rule():
    start = TASKS["bayes-rule"].document
    for ill, true, false in product([0.1, 0.5], [0.9, 0.45], [0.05, 0.1, 0.2, 0.9]):
        tables = {
            "Sick": ProbabilityTable([], ["yes", "no"], [ill, 1 - ill]),
            "Test": ProbabilityTable(
                ["Sick"], ["positive", "negative"], [[true, 1 - true], [false, 1 - false]]
            ),
        }
        document = replace(start, model=MixedCDN(start.model.graph, tables))
        assert accepts("bayes-rule", document) == ((ill, true, false) == (0.1, 0.9, 0.1))


def test_front_door():
    start, found = TASKS["front-door"].document, set()
    for arrow in set(permutations(start.model.variables, 2)) - set(start.model.graph.directed):
        with suppress(GraphError):
            found |= {arrow} if accepts("front-door", connect(start, *arrow, "directed")) else set()
    assert found == {("Gene", "Tar"), ("Smoke", "Cough")}


def test_fitting():
    truth, start = bundled("fitting").steps[0].document, TASKS["fitting"].document
    for seed, source in product(range(1, 4), [truth, start]):
        fitted = fit(start.model.graph, source.model.sample(1000, rng=seed))
        assert accepts("fitting", replace(start, model=fitted)) == (source is truth)


def test_marginals():
    for graph in networks():
        right = [separated(graph, *pair) for pair in [("X1", "X3"), ("X3", "X4"), ("X1", "X4")]]
        assert accepts("marginals", on_graph("marginals", graph)) == (right == [False, False, True])


def test_separation():
    for graph in networks([*PAIRS, ("X1", "X2", "X3"), ("X2", "X3", "X4")]):
        right = [separated(graph, *claim) for claim in [("X1", "X4", "X2"), ("X1", "X4", "X3"), ("X1", "X2")]]
        assert accepts("separation", on_graph("separation", graph)) == (right == [True, False, False])


def test_min_independence():
    start = TASKS["min-independence"].document
    for order in permutations(["low", "mid", "high"]):
        document = start
        for place, level in enumerate(order):
            document = move_level(document, "X2", document.model.levels["X2"].index(level), place)
        assert accepts("min-independence", document) == (order[0] == "high")
        assert not accepts("min-independence", delete(document, ["φ1"]))
        assert not accepts("min-independence", connect(document, "X1", "X3", "plain"))


def test_latent_maximum():
    scopes = [scope for size in (1, 2) for scope in combinations(NAMES[:3], size)]
    for chosen in (each for size in range(2, 6) for each in combinations(scopes, size)):
        offers = [sum(name in scope for scope in chosen) for name in NAMES[:3]]
        if all(offers):
            document = with_model("latent-maximum", [Gaussian(scope) for scope in chosen])
            assert accepts("latent-maximum", document) == (offers == [1, 3, 1])
    assert not accepts("latent-maximum", add_factor(TASKS["latent-maximum"].document, ["X1"]))


@pytest.mark.parametrize("eta", np.linspace(0.05, 1, 20))
def test_gumbel(eta):
    factors = {**TASKS["gumbel"].document.model.factors, "φ2": Gumbel(["X", "Y"], eta=eta)}
    assert accepts("gumbel", with_model("gumbel", factors)) == (0.15 < 1 - 2 ** (eta - 1) < 0.25)


def test_stochastic_order():
    for mean, one, other in product([[0, 1], [0, 2], [-1, 1]], [1, 2], [0.99, 1, 1.01, 1.1, 2]):
        cov = [[one**2, 0.5 * one * other], [0.5 * one * other, other**2]]
        document = with_model("stochastic-order", [Gaussian(["X", "Y"], mean=mean, cov=cov)])
        assert accepts("stochastic-order", document) == (mean == [0, 1] and one == other)


def test_dsp_loop():
    for graph in networks([*PAIRS, ("X1", "X2", "X3")]):
        assert accepts("dsp-loop", on_graph("dsp-loop", graph)) == nx.is_tree(
            latent_dag(graph).to_undirected()
        )
    redrawn = add_variable(delete(TASKS["dsp-loop"].document, ["X1"]), (0, 0), "X2")
    assert accepts("dsp-loop", replace(redrawn, view={}))


def test_marginalising():
    claims = [
        (*pair, *given)
        for pair in PAIRS
        for size in range(3)
        for given in combinations([name for name in NAMES if name not in pair], size)
    ]
    start = TASKS["marginalising"].document
    wanted, found = [separated(start.model.graph, *claim) for claim in claims], []
    for graph in mixed_graphs(4):
        right = all(separated(graph, *claim) == each for claim, each in zip(claims, wanted, strict=True))
        assert accepts("marginalising", replace(start, model=type(start.model)(graph))) == right
        found += [graph] * right
    assert found and all(graph.bidirected for graph in found)


def verma_spread(graph):
    """How far the sum moves with x1, in a random model with one hidden binary cause for each arc."""
    rng, operands = np.random.default_rng(0), []
    dag = latent_dag(graph)
    axes = {name: axis for axis, name in enumerate(dag)}
    for name in dag:
        parents = list(dag.predecessors(name))
        operands += [rng.dirichlet([1, 1], [2] * len(parents)), [axes[each] for each in [*parents, name]]]
    joint = np.einsum(*operands, [axes[name] for name in NAMES])
    first_two = joint.sum((2, 3), keepdims=True)
    terms = joint / joint.sum(3, keepdims=True) * first_two / first_two.sum(1, keepdims=True)
    return np.ptp(terms.sum(1)[:, 1, 1])


def test_verma():
    start, found = TASKS["verma"].document, set()

    def edges(graph):
        return {" -> ".join(each) for each in graph.directed} | {
            " <-> ".join(each) for each in graph.bidirected
        }

    for graph in mixed_graphs(5):
        added, lost = edges(graph) - edges(start.model.graph), edges(start.model.graph) - edges(graph)
        if len(lost) <= 1:
            right = not lost and verma_spread(graph) > 1e-9 and separated(graph, "X1", "X3", "X2")
            assert accepts("verma", with_graph(start, graph)) == right
            found |= added if right else set()
    assert found == {"X1 -> X4", "X2 -> X4", "X1 <-> X4", "X3 <-> X4"}
    assert all(f"${edge}$" in TASKS["verma"].question.explain for edge in found)
