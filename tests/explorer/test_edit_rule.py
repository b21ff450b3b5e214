"""The rule of all edits: one changes what it names, and says first whatever else it will lose.

Each edit is tried with seeded arguments on documents of every kind, and judged by the facts of the document
before and after it. An edit that is not in `EDITS` fails the last test.
"""

import importlib
import inspect
import pkgutil
import random
import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

import cdn_core as cdn
import explorer.state.edits
from cdn_core.drawing.diagram import edge_id
from cdn_core.editing.editor import editor_of, with_parameter
from cdn_core.editing.family_switching import with_tau
from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.formats.document import document_of
from cdn_core.formats.texts.drawing import Drawing
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.graphs.effect_marks import NODE_MARKS, EffectMarks
from cdn_core.graphs.kinds import GRAPH_KINDS
from cdn_core.models.checks import breaking
from cdn_core.models.mixed.editing import default_marginal, marginal_kinds, with_marginal
from cdn_core.models.ordinal import VariableType
from explorer.state.edits import (
    annotation_edits,
    carrying_over,
    claim_edits,
    effect_edits,
    graph_edits,
    model_edits,
    pasted_edits,
    reading,
)
from explorer.state.edits import graph_edits as conversions
from explorer.state.edits.carrying_over import losses
from explorer.state.workspace import Workspace
from explorer.views.confirmation import offer

WORDS = ["low", "mid", "high"]


@cache
def documents():
    """On A, B, C, L, M and the latent U, of which L and M at least are discrete."""
    factors = {
        "own": cdn.Sigmoid(["A"], 2),
        "f": cdn.Gaussian(["A", "B"], [1, 0], [[4, -1], [-1, 1]]),
        "g": cdn.Copula(["B", "L", "U"], "clayton", 2),
        "t": cdn.Table(["L", "M"], np.random.default_rng(0).dirichlet(np.ones(9)).reshape(3, 3)),
        "φ5": cdn.Gumbel(["M", "C"], eta=0.4),
    }
    models = [cdn.CDN(factors, ordinal=dict.fromkeys("LM", cdn.Ordinal(WORDS)), latent=["U"])]
    for text, ordinal in [
        ("A <-> B <-> L <-> U; L <-> M <-> C; B <-> U", "LM"),
        ("A -> B -> C; L -> M -> C; U -> B; U -> C; A <-> L", "LM"),
        ("L -> M -> C; A -> B; U -> A; U -> B; B -> C", "ABCLMU"),
    ]:
        graph = replace(cdn.parse_graph(text), latent=["U"])
        model = cdn.random_model(graph, dict.fromkeys(ordinal, WORDS), rng=0)
        if "A" not in ordinal:
            model = with_marginal(model, "A", default_marginal(model, "A", "experts"))
        models.append(replace(model, copulas=[UnitCopula(c.variables, "gaussian") for c in model.copulas]))
    types = dict.fromkeys("ABCMU", VariableType(WORDS, ordered=False)) | {"L": WORDS}
    for text in (
        "L -> M -> C; A -> B; U -> A; U -> B; B -> C",
        "graph { A -- B -- L -- U -- B; L -- M -- C }",
    ):
        models.append(cdn.random_model(replace(cdn.parse_graph(text), latent=["U"]), types, rng=0))
    found = []
    for model, asked in zip(models, (0, 3, 4, 2, 2, 0), strict=True):
        number = "mid" if "B" in model.levels else "0.3"
        given = ["L = min", "L = mid", "L <= mid, M = high", f"B = {number}", "U", "B"]
        pins = [parse_claim(f"A _||_ C | {each}", model) for each in given]
        found.append(replace(document_of(model), claim=pins[asked], pinned=pins, title="Mine"))
    found[2] = effect_edits.with_mark(replace(found[2], effect=EffectMarks("A", "C")), ["M"], "selected")
    return found


@dataclass
class Case:
    """Arguments for an edit, and what they name: nodes, and kinds of fact about those nodes."""

    arguments: tuple
    nodes: tuple = ()
    facts: str = ""
    """Of "claim", "pins", "kind", "edges", "latent", "marks", "place", "levels", "family", "parameters"."""
    renames: tuple = ()

    @property
    def keeps_distribution(self):
        return {"levels", "family", "parameters"}.isdisjoint(self.facts.split())


STRUCTURE = "edges parameters"


def variable(d, r):
    return r.choice(d.model.variables)


def ordinal(d, r):
    return r.choice(list(d.model.levels))


def on(name, facts, *arguments):
    return Case((name, *arguments), (name,), facts)


def on_all(names, facts, *arguments):
    return Case((names, *arguments), tuple(names), facts)


def nudged(part):
    if isinstance(part, cdn.Potential):
        return replace(part, values=part.values + 1)
    first = part.parameters()[0]
    return with_parameter(part, first.key, first.value * 0.9 + 0.01)


def connecting(d, r):
    ends = r.choice(list(d.positions)), variable(d, r)
    return Case((*ends, r.choice(["directed", "bidirected"])), ends, STRUCTURE)


def deleting(d, r):
    graph = d.model.graph
    if graph.directed and r.random() < 0.5:
        arrow = r.choice(graph.directed)
        return Case(([edge_id("directed", *arrow)],), arrow, STRUCTURE)
    return on_all([r.choice(list(d.positions))], STRUCTURE + " place levels latent marks")


def bending(d, r):
    kind, pair = r.choice([(kind, pair) for kind, pairs in d.model.graph.edges.items() for pair in pairs])
    return Case((edge_id(kind, *pair), pair[0], (0.1, 0.4)))


def renaming_one(d, r):
    name = r.choice(list(d.positions))
    return Case((name, "New"), renames=((name, "New"),))


def renaming_level(d, r):
    name, index = ordinal(d, r), r.randrange(3)
    return Case((name, index, "new"), (name,), "levels", (((name, WORDS[index]), "new"),))


def typing(d, r):
    """Several renames at once, or a graph of the other class."""
    if r.random() < 0.3:
        text = "A <-> B -> C; L -> M; U [latent]" if d.kind == "cdn" else "f(A, B); g(L, M); C; U [latent]"
        text = (
            "graph { A -- B -- C; L -- M; U [latent] }" if d.kind != "factor" and r.random() < 0.5 else text
        )
        return Case((Drawing(cdn.parse_graph(text)),), tuple(d.positions), STRUCTURE + " place marks")
    mapping = {name: f"{name} 2" for name in r.sample(list(d.positions), r.randint(2, 6))}
    drawing = replace(carrying_over.with_names(d, mapping).drawing, positions={})
    return Case((drawing,), renames=tuple(mapping.items()))


def breaking_it(d, r):
    """Any of the models that the search for a counterexample can end on."""
    verdict = cdn.independent(d.model, "A", "B")
    found = list(breaking._candidates(d.model, verdict, np.random.default_rng(r.randrange(99))))
    return Case((r.choice(found[-6:]),), tuple(d.positions), "parameters")


def cover(d, r):
    return Case((r.choice(["edges", "cliques"]),), d.model.variables, "parameters")


def part(d, r):
    """The key of a factor, a marginal or a copula, and the nodes that it names."""
    key, found = r.choice(list(editor_of(d.model).parts().items()))
    return key, found.variables if isinstance(key, int) else (key,)


def changing_part(d, r):
    key, nodes = part(d, r)
    return Case((key, with_tau, 0.2) if isinstance(key, int) else (key, nudged), nodes, "parameters")


def choosing_family(d, r):
    key, nodes = part(d, r)
    if d.kind == "factor":
        return Case(([key], "table"))
    if d.kind == "cdn":
        family, scope = r.choice([*FAMILIES, *["table"] * 9]), d.model.factors[key].variables
        return Case(([key], family), (key, *scope), "family parameters levels")
    family = "clayton" if isinstance(key, int) else r.choice(marginal_kinds(d.model, key))
    return Case(([key], family), nodes, "family parameters")


EDITS = {
    claim_edits.with_claim: lambda d, r: Case((Claim("A", "B"),), facts="claim"),
    claim_edits.with_role: lambda d, r: on_all([variable(d, r)], "claim", r.choice(["a", "b", "value"])),
    claim_edits.with_value: lambda d, r: on("L", "claim", "high"),
    claim_edits.with_evidence: lambda d, r: on("L", "claim", "high"),
    claim_edits.without_evidence: lambda d, r: Case((), facts="claim"),
    claim_edits.with_first: lambda d, r: Case((variable(d, r),), facts="claim"),
    claim_edits.with_question: lambda d, r: Case((Claim("A", "B"),), facts="claim"),
    claim_edits.with_pin: lambda d, r: Case((Claim("A", "B"),)),
    pasted_edits.with_pasted: lambda d, r: Case(("1. A _||_ B",)),
    pasted_edits.with_pins: lambda d, r: Case(([Claim("A", "B"), Claim("A", "C")],)),
    claim_edits.flagged: lambda d, r: Case((d,)),
    claim_edits.without_pin: lambda d, r: Case((r.choice(d.pinned),), facts="pins"),
    effect_edits.with_effect: lambda d, r: Case((EffectMarks("B", "A"),), d.model.variables, "marks"),
    effect_edits.with_adjusted: lambda d, r: Case((["L"],), ("L", "B"), "marks"),
    effect_edits.with_mark: lambda d, r: on_all([variable(d, r)], "marks", r.choice(NODE_MARKS)),
    conversions.as_kind: lambda d, r: Case(
        (r.choice(list(GRAPH_KINDS)),), tuple(d.model.variables), "kind edges"
    ),
    conversions.without_latents: lambda d, r: Case((), tuple(d.positions), "edges"),
    conversions.reverse: lambda d, r: Case(([arrow := r.choice(d.model.graph.directed)],), arrow, "edges"),
    graph_edits.add_variable: lambda d, r: Case(((9, 9), v := variable(d, r), "directed"), (v,), STRUCTURE),
    graph_edits.add_factor: lambda d, r: on_all(r.sample(d.model.variables, 2), STRUCTURE),
    graph_edits.connect: connecting,
    graph_edits.join_all: lambda d, r: d.model.copulas and on_all(r.sample(d.model.variables, 3), STRUCTURE),
    graph_edits.delete: deleting,
    graph_edits.rename: renaming_one,
    graph_edits.move: lambda d, r: Case(({(v := variable(d, r)): (1, 2)},), (v,), "place"),
    annotation_edits.bend: bending,
    annotation_edits.read_as_admg: lambda d, r: Case(()),
    graph_edits.lay_out: lambda d, r: Case((), tuple(d.positions), "place"),
    graph_edits.toggle_latent: lambda d, r: on_all([variable(d, r)], "latent"),
    model_edits.make_ordinal: lambda d, r: on_all(r.sample(["A", "B", "L"], 2), "levels parameters", 2),
    model_edits.make_discrete: lambda d, r: on_all([variable(d, r)], "levels parameters", r.random() < 0.5),
    model_edits.make_continuous: lambda d, r: on_all([ordinal(d, r)], "levels parameters"),
    model_edits.add_level: lambda d, r: on(ordinal(d, r), "levels parameters"),
    model_edits.remove_level: lambda d, r: on(ordinal(d, r), "levels parameters", r.randrange(3)),
    model_edits.move_level: lambda d, r: on(ordinal(d, r), "levels parameters", 1, r.choice([0, 2])),
    model_edits.rename_level: renaming_level,
    model_edits.set_cutpoint: lambda d, r: d.kind == "cdn" and on("L", "parameters", 0, -1.0),
    carrying_over.with_model: breaking_it,
    carrying_over.with_names: lambda d, r: Case(({"A": "Y", "L": "Z"},), renames=(("A", "Y"), ("L", "Z"))),
    carrying_over.with_graph: lambda d, r: Case((d.model.graph,)),
    carrying_over.following_renames: lambda d, r: Case(
        (d.model.graph.renamed({"B": "Z"}),), renames=(("B", "Z"),)
    ),
    conversions.with_drawing: typing,
    model_edits.change_part: changing_part,
    model_edits.choose_family: choosing_family,
    model_edits.choose_cover: lambda d, r: d.model.copulas and cover(d, r),
}


def facts(document):
    """Everything about each node, by kind of fact and node."""
    model, graph = document.model, document.model.graph
    found = {("place", name): at for name, at in document.positions.items()}
    for name in model.variables:
        found["levels", name] = model.types[name]
        found["latent", name] = name in graph.latent
        found["marks", name] = [mark for mark, names in document.marked.items() if name in names]
        found["edges", name] = set(graph.parents(name)), set(graph.spouses(name))
    if document.kind == "factor":
        found |= {("parameters", name): own for name, own in model.factors.items()}
    elif document.kind == "cdn":
        for name, own in model.factors.items():
            found["family", name] = family_of(own), [m.name for m in getattr(own, "marginals", ())]
            found["parameters", name] = own
    else:
        for name, own in model.marginals.items():
            on_it = [each for each in model.copulas if name in each.variables]
            found["family", name] = type(own), name in model.levels
            own = own.with_order(True) if own.key == "table" else own  # the order is a fact of its levels
            found["parameters", name] = own, set(on_it)
        found |= {("family", frozenset(each.variables)): each.family for each in model.copulas}
    return found


def expected_names(document, renames):
    """The document with nothing changed but these names, of nodes or of (variable, level)."""
    nodes = {old: new for old, new in renames if isinstance(old, str)}

    def follow(claim):
        values = [dict(renames).get((c.name, c.value), c.value) for c in claim.conditions]
        conditions = [replace(c, value=value) for c, value in zip(claim.conditions, values, strict=True)]
        return Claim(claim.a, claim.b, conditions).renamed(nodes)

    return replace(
        document,
        model=document.model.renamed(nodes),
        positions={nodes.get(name, name): at for name, at in document.positions.items()},
        claim=follow(document.claim),
        effect=document.effect.renamed(nodes),
        pinned=map(follow, document.pinned),
    )


def check(before, after, case, said):
    """Whatever differs is named by the case, or by a sentence."""
    text, named, graph = " ".join(said), case.facts.split(), before.model.graph
    converted = type(before.model) is not type(after.model)
    assert after.title == before.title
    assert after.kind == before.kind or "kind" in named or "changes kind" in text
    for pin in before.pinned:
        assert (pin not in after.pinned and "pins" not in named) == any(
            loss.startswith((f"The pinned claim {pin} goes", f"The pinned claim {pin} becomes"))
            for loss in said
        )
    deleted = "place" in named and not (after.claim.a and after.claim.b)  # with a whole side
    if "claim" not in named and not deleted:
        assert (after.claim != before.claim) == (f"The claim {before.claim} " in text)

    # A node's parameters and edges are shared with its neighbours.
    near = set(case.nodes)
    for name, scope in getattr(graph, "factors", {}).items():
        near |= {name, *scope} if {name, *scope} & set(case.nodes) else set()
    for name in set(case.nodes) & set(graph.nodes):
        near |= {*graph.children(name), *graph.spouses(name)}
    old, new = facts(before), facts(after)
    for (fact, node), value in old.items():
        if new.get((fact, node)) == value or (fact in named and node in case.nodes):
            continue
        if isinstance(node, frozenset):  # a copula may go with its edge, but not change family
            assert (fact, node) not in new or "family" in named
        elif node not in after.positions:  # a latent, a factor with its last variable, or a factor's name
            returns = converted and node in conversions.as_kind(after, before.kind)[0].positions
            assert node in text or returns or "changes kind" in text or (node in near and not converted)
        elif fact in ("edges", "parameters"):
            assert node in near or converted or case.keeps_distribution, (fact, node)
        elif fact == "family" and (converted or (node in case.nodes and "levels" in named)):
            continue
        else:
            assert node in text, (fact, node)
    if case.keeps_distribution and "distribution changes" not in text:
        points = after.model.sample(4, 0)
        np.testing.assert_allclose(after.model.logpdf(points), before.model.logpdf(points), atol=1e-4)


def offered(before, edit, case):
    """The document after the edit as the page makes it, and what the page said first."""
    if edit is conversions.with_drawing:
        after = edit(before, *case.arguments)
        return after, conversions.typing_losses(before, after, *case.arguments)
    outcome = edit(before, *case.arguments)
    after, known = outcome if isinstance(outcome, tuple) else (outcome, ())
    workspace, said = Workspace(before), (*known, *losses(before, after))
    offer(workspace, "", "", lambda _: (after, known))
    assert bool(workspace.dialog) == bool(said)
    if said:
        assert workspace.document == before
        workspace.dialog.on_confirm()
    return workspace.document, said


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
def test_an_edit_changes_what_it_names_or_says_first_what_else(edit):
    rng, seen = random.Random(0), []
    for before in documents():
        for _ in range(12 if edit in (model_edits.change_part, model_edits.choose_family) else 6):
            try:
                case = EDITS[edit](before, rng)
            except (AttributeError, IndexError, ValueError):
                continue  # this document has no such part
            if not case or (before, case) in seen:
                continue
            try:
                after, said = offered(before, edit, case)
            except cdn.GraphError:
                continue  # refused, as a cycle is
            except cdn.QueryError as error:
                assert re.search("M is selected|selected on M", str(error))
                continue
            except cdn.ModelError as error:
                assert re.search("cannot be (unordered|continuous)|is unordered", str(error))
                continue
            seen.append((before, case))
            check(expected_names(before, case.renames), after, case, said)
    assert seen


def test_rereading_says_nothing_first_because_the_way_back_loses_nothing():
    for before in (each for each in documents() if each.graph_kind.has_factors):
        after = reading.reread(reading.reread(before))
        assert replace(after, view=before.view) == before


def test_every_edit_is_held_to_the_rule():
    package = explorer.state.edits
    modules = [f"{package.__name__}.{each.name}" for each in pkgutil.iter_modules(package.__path__)]
    edits = {
        function
        for module in modules
        for name, function in inspect.getmembers(importlib.import_module(module), inspect.isfunction)
        if function.__module__ == module
        and not name.startswith("_")
        and "Document" in str(function.__annotations__.get("return"))
    }
    assert edits == {*EDITS, reading.reread}
