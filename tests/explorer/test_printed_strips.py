"""The product formula and the story, read from their HTML and evaluated on both sides."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import product

import htpy as h
import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.graphs.districts import factorisation, starred
from cdn_core.graphs.views import view_names
from cdn_core.models.mixed.editing import with_cover
from cdn_core.models.mixed.probability_table import ProbabilityTable
from explorer.state.workspace import Workspace
from explorer.views.formula import formula
from explorer.views.story import story
from tests.explorer.page_driver import PageDriver
from tests.oracles.formulas import evaluate, names_in, spelled_out
from tests.oracles.interventions import distribution, needs_do
from tests.oracles.mixed import VERMA, frank_cdf, inclusion_exclusion, random_admg
from tests.oracles.printed import number, parse

FRONT_DOOR = cdn.parse_graph("dag { X -> M -> Y; X <-> Y }")
CIRCULAR = cdn.parse_graph("dag { X1 -> X3; X4 -> X2; X1 <-> X2; X3 <-> X4 }")


def as_admg(model):
    """A document that keeps the copula machinery even if the model has no arcs."""
    document = document_of(model)
    return replace(document, kind="admg") if document.kind == "dag" else document


def mixed_model(seed):
    """A model of tables, and a point. The first few graphs are the usual ones."""
    rng = np.random.default_rng(seed)
    graph = random_admg(4, rng, arrows=0.5 * (seed % 5 > 0), arcs=0.4)
    graph = dict(enumerate([FRONT_DOOR, VERMA, CIRCULAR])).get(seed, graph.renamed({"V0": "X0"}))
    if seed % 2 and seed > 2:
        graph = graph.renamed({name: f"X{name[1]}" for name in graph.nodes})
    model = cdn.random_model(graph, 2, rng)
    model = with_cover(model, "cliques") if seed % 3 == 0 else model
    return model, {name: int(rng.integers(2)) for name in graph.nodes}


def printed(pane, model, view="factor", selection=(), document_of=as_admg):
    """The strip, and the dialog behind its button if it has one."""
    workspace = Workspace(document_of(model))
    workspace.show(twin=view)
    workspace.select(selection)
    page, key = PageDriver(workspace, pane), f"whole-{pane.__name__}"
    if key in page.controls():
        page.use(key)
    return parse(page.html), parse(str(h.div[workspace.dialog and workspace.dialog.body]))


def formulas(element):
    return [spelled_out(each.formula).strip() for each in element.find("math")]


def copulas(model):
    def cdf(theta, *us):
        return frank_cdf(us, theta)

    return {f"C{i}": partial(cdf, copula.theta) for i, copula in enumerate(model.copulas, 1)}


def kernels(model, text, x):
    """The product of the printed p(… | …), each of which has do() only if it needs it."""
    value = 1.0
    for members, given in re.findall(r"p\(([^|)]*)(?: \| (do\(.*?\)|[^)]*))?\)", text):
        names = names_in(members)
        assert given.startswith("do(") == needs_do(model, names, given, x), text
        value *= distribution(model, names, given, x)[*(x[name] for name in names)]
    return value


def mass(cdf_of_ranks, steps, x):
    """The probability that each variable's u is on the step of its CDF that inverts to ``x``."""
    return sum(
        (-1) ** sum(lows)
        * cdf_of_ranks({f"u_{{{v}}}": steps[v][x[v] + 1 - low] for v, low in zip(steps, lows, strict=True)})
        for lows in product((0, 1), repeat=len(steps))
    )


def steps_of(model, name, given, x):
    return np.clip([0, *distribution(model, [name], given, x).cumsum()], 0, 1)


def test_a_term_whose_parent_descends_from_it_is_no_conditional():
    model, _ = mixed_model(0)
    strip, dialog = printed(formula, model)
    assert "p(X, M, Y) = p(X, Y | do(M)) p(M | X)" in strip.text
    assert "set from outside" in dialog.text
    assert "set from outside" not in printed(formula, mixed_model(2)[0])[1].text
    assert list(map(str, factorisation(model))) == ["P(X, Y | do(M))", "P(M | X)"]


@pytest.mark.parametrize("seed", range(16))
def test_the_formula_of_a_mixed_model_is_its_distribution(seed):
    model, x = mixed_model(seed)
    joint, graph = inclusion_exclusion(model), model.graph
    for page in printed(formula, model, selection=graph.nodes[-1:]):
        first, *within = formulas(page)
        left, right = first.split(" = ", 1)
        assert names_in(left) == list(graph.nodes)
        if not graph.directed:
            right, definition = right.rsplit(" ", 3)[0], first[first.rindex("u_{v}") :]
            assert definition == "u_{v} = F_{v}(v)"
            ranks = {f"u_{{{v}}}": steps_of(model, v, "", x)[x[v] + 1] for v in x}
            below = joint[*(slice(x[v] + 1) for v in graph.nodes)].sum()
            assert evaluate(right, copulas(model) | ranks) == pytest.approx(below)
            continue
        assert kernels(model, left, x) == pytest.approx(joint[*x.values()])
        assert kernels(model, right, x) == pytest.approx(joint[*x.values()])
        for line in within:
            law, bar = re.fullmatch(r"u ~ (.*) v = F_\{v\}\^\{−1\}\(u_\{v\} \| (.*)\)", line).groups()
            [district] = [d for d in factorisation(graph) if set(d.members) == x.keys() & names_in(law)]
            parents = {v: "".join(f"⟨{p}⟩" for p in graph.parents(v)) for v in district.members}
            steps = {v: steps_of(model, v, bar.replace("parents", parents[v]), x) for v in parents}
            term = distribution(model, parents, f"do({''.join(f'⟨{p}⟩' for p in district.parents)})", x)
            found = mass(lambda ranks, law=law: evaluate(law, copulas(model) | ranks), steps, x)
            assert found == pytest.approx(term[*(x[v] for v in parents)])


def with_copies(model):
    """The model on the starred graph."""
    graph, copies = starred(model.graph)
    marginals = {
        name: table.renamed({p: copies[p] for p in table.parents if p not in graph.parents(name)})
        for name, table in model.marginals.items()
    }
    marginals |= {copy: ProbabilityTable([v], model.levels[v], np.eye(2)) for v, copy in copies.items()}
    return cdn.MixedCDN(graph, marginals, model.copulas)


def latent_cdf(clauses, bounds, functions, scopes):
    """The probability, by the printed draws and maxima, that every left side is at most its bound."""
    caps, value = {}, 1.0
    for left, right in re.findall(r"(⟨[^⟩]*⟩|u_\S+) = (.*\]\)*)", "\n".join(clauses)):
        for cut, latent, name in re.findall(r"(level\()?⟨([^⟩]*)⟩\[⟨(.*?)⟩\]", right):
            caps[latent, name] = bounds(left, bool(cut))
    for latent, function in re.findall(r"⟨([^⟩]*)⟩ ~ ⟨(.*?)⟩", "\n".join(clauses)):
        value *= functions[function](*(caps.pop((latent, name)) for name in scopes[function]))
    assert not caps
    return value


@pytest.mark.parametrize("seed", range(16))
def test_every_story_of_a_mixed_model_draws_from_it(seed):
    model, x = mixed_model(seed)
    expected = inclusion_exclusion(model)[*x.values()]
    scopes = {f"C{i}": copula.variables for i, copula in enumerate(model.copulas, 1)}
    for view in view_names(model.graph, as_admg(model).graph_kind):
        strip, dialog = printed(story, model, view)
        clauses, world = formulas(dialog), with_copies(model) if view == "starred" else model
        for clause in strip.find("clause"):
            terms = spelled_out(clause.formula).split(" ")
            assert any(set(terms) == set(whole.split(" ")) for whole in clauses), clause.text
        told = "\n".join(clauses)
        at = x | {copy: x[name] for copy, name in re.findall(r"^⟨([^⟩]*)⟩ = ⟨([^⟩]*)⟩$", told, re.MULTILINE)}
        if view in ("districts", "starred"):
            assert kernels(world, told, at) == pytest.approx(expected)
        steps = {}
        for name, given in re.findall(r"⟨(\w+)⟩ = F_\{⟨\1⟩\}\^\{−1\}\(u_\{⟨\1⟩\}(?: \| (.*))?\)", told):
            assert given.startswith("do(") == needs_do(world, [name], given, at)
            steps[name] = steps_of(world, name, given, at)
        assert steps.keys() == x.keys()
        laws = re.findall(r"^u ~ (.*)", told, re.MULTILINE) + re.findall(r"(\S+) ~ uniform", told)

        def cdf(ranks, clauses=clauses, laws=laws):
            symbols = copulas(model) | ranks
            drawn = latent_cdf(clauses, lambda left, _: evaluate(left, symbols), symbols, scopes)
            return drawn * math.prod(evaluate(law, symbols) for law in laws)

        assert mass(cdf, steps, x) == pytest.approx(expected), view


def plain_model(seed):
    """Sigmoid factors on continuous and ordinal variables, a table, and two variables with no factor."""
    rng = np.random.default_rng(seed)
    scopes = [rng.choice(list("ABCD"), rng.integers(1, 4), replace=False).tolist() for _ in range(3)]
    factors = [cdn.Sigmoid(scope, rng.uniform(0.5, 2, len(scope))) for scope in scopes]
    factors.append(cdn.Table(["D"], rng.dirichlet([2] * 3)))
    cuts = {name: cdn.Ordinal(3, sorted(rng.normal(size=2))) for name in "CDF"}
    x = {name: int(rng.integers(2)) if name in cuts else rng.normal() for name in "ABCDEF"}
    return cdn.CDN(factors, list("ABCDEF"), cuts), x


@pytest.mark.parametrize("seed", range(6))
def test_the_formula_and_every_story_of_a_cdn_give_its_cdf(seed):
    model, x = plain_model(seed)
    cut = {v: model.ordinal[v].cutpoints[at] if v in model.levels else at for v, at in x.items()}
    functions = {
        name: lambda *at, f=factor: 1 / (1 + np.exp(-np.multiply(f.weights, at)).sum())
        for name, factor in model.factors.items()
    }
    table, expected = model.factors["φ4"].pmf.cumsum(), pytest.approx(float(model.cdf(x)))
    # In a product, a continuous factor is read at a level's cutpoint.
    symbols = cut | functions | {"φ4": lambda _: table[x["D"]]}
    for page in printed(formula, model):
        [(left, right)] = [line.split(" = ") for line in formulas(page)]
        assert (left[0], names_in(left), evaluate(right, symbols)) == ("F", list(x), expected)
    for view in view_names(model.graph):
        clauses = formulas(printed(story, model, view)[1])
        if view == "districts":
            parts = [clause.split(" = ") for clause in clauses if clause.startswith("F(")]
            for left, right in parts:
                assert evaluate(right, symbols) == pytest.approx(model.cdf({v: x[v] for v in names_in(left)}))
            assert math.prod(evaluate(right, symbols) for _, right in parts) == expected
            continue

        def bound(left, is_cut):
            return (cut if is_cut else x)[left.strip("⟨⟩")]

        scopes = {name: factor.variables for name, factor in model.factors.items()}
        value = latent_cdf(clauses, bound, functions | {"φ4": table.__getitem__}, scopes)
        for name, is_cut in re.findall(r"(⟨\w⟩) = (level\()?ε_\{\1\}", "\n".join(clauses)):
            assert f"ε_{{{name}}} ~ Φ" in clauses
            value *= stats.norm.cdf(bound(name, is_cut))
        assert value == expected, view


def check_draws(clauses, variables, joint):
    """Each draw conditions on earlier ones only, and together they give the joint table."""
    drawn, found = [], np.ones_like(joint)
    for clause in clauses:
        left, of, given = map(names_in, re.fullmatch(r"(?:.*: )?(.*) ~ p\(([^|]*)(.*)\)", clause).groups())
        assert left == of and set(given) <= set(drawn)
        drawn += left
        others = [tuple(k for k, v in enumerate(variables) if v not in kept) for kept in (of + given, given)]
        found *= joint.sum(others[0], keepdims=True) / joint.sum(others[1], keepdims=True)
    assert sorted(drawn) == sorted(variables)
    assert found == pytest.approx(joint)


def check_stories(model, joint):
    for view in view_names(model.graph):
        strip, dialog = printed(story, model, view, model.variables[-1:], document_of)
        clauses = list(filter(None, formulas(dialog)))
        assert [each.formula for each in strip.find("clause")] == clauses
        assert not re.search(r"u_|uniform|C\d|F_|max", strip.text + dialog.text)
        check_draws(clauses, model.variables, joint)


@pytest.mark.parametrize("seed", range(6))
def test_a_dag_is_a_product_of_conditionals_drawn_parents_first(seed):
    rng = np.random.default_rng(seed)
    model = cdn.random_model(random_admg(4, rng, arrows=0.6 * (seed > 0), arcs=0), 2, rng)
    joint, x = inclusion_exclusion(model), {name: int(rng.integers(2)) for name in model.variables}
    for page in printed(formula, model, document_of=document_of):
        [(left, right)] = [line.split(" = ") for line in formulas(page)]
        assert right.count("p(") == len(x) and "do(" not in right
        for side in (left, right):
            assert kernels(model, side, x) == pytest.approx(joint[*x.values()])
    check_stories(model, joint)


@pytest.mark.parametrize("seed", range(6))
def test_a_factor_graph_is_its_product_over_z_drawn_clique_by_clique(seed):
    rng = np.random.default_rng(seed)
    scopes = [rng.choice(list("ABCDE"), rng.integers(1, 4), replace=False).tolist() for _ in range(seed)]
    tables = {f"φ{k}": rng.uniform(0.1, 9, [2] * len(scope)) for k, scope in enumerate(scopes, 1)}
    factors = {name: cdn.Potential(scope, tables[name]) for name, scope in zip(tables, scopes, strict=True)}
    model = cdn.MarkovNetwork(factors, dict.fromkeys("ABCDEF", ("no", "yes")))
    weights = np.einsum(
        ",".join([*map("".join, scopes), "ABCDEF"]) + "->ABCDEF", *tables.values(), np.ones([2] * 6)
    )
    x = {name: int(rng.integers(2)) for name in "ABCDEF"}
    functions = {name: lambda *at, table=table: table[at] for name, table in tables.items()}
    for page in printed(formula, model)[: 1 + (seed > 2)]:
        (left, right), (letter, z) = (line.split(" = ") for line in formulas(page))
        assert (left[0], names_in(left), letter, number(z)) == (
            "p",
            list(x),
            "Z",
            pytest.approx(weights.sum(), rel=1e-5),
        )
        value = evaluate(right, x | functions | {"Z": number(z)})
        assert value == pytest.approx(weights[*x.values()] / weights.sum(), rel=1e-5)
    check_stories(model, weights / weights.sum())


@pytest.mark.parametrize("entry", [1e-200, 1e200])
def test_z_is_printed_beyond_the_range_of_a_float(entry):
    factors = {f"f{name}": cdn.Potential([name], [entry, 2 * entry]) for name in "ABC"}
    strip, _ = printed(formula, cdn.MarkovNetwork(factors, dict.fromkeys("ABC", ("no", "yes"))))
    z = re.sub(r" × 10\^\{(.*)\}", r"e\1", formulas(strip)[1].removeprefix("Z = ")).replace("−", "-")
    assert float(Decimal(z) / (3 * Decimal(entry)) ** 3) == pytest.approx(1, rel=1e-5)
