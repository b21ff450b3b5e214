"""After any edits, what a canvas has been sent is what a fresh drawing gives."""

import json
import random
from contextlib import suppress
from functools import partial

import networkx as nx
import numpy as np
import pytest

from cdn_core.drawing import added_nodes, equivalent_views, label_placement, routing, scene, spacing
from cdn_core.drawing.diagram import Marks
from cdn_core.errors import CDNError
from cdn_core.formats.document import document_of
from cdn_core.graphs.graph import ADMG, Bipartite
from explorer.state.edits import graph_edits
from explorer.state.workspace import Workspace
from explorer.views.diagrams import own_picture, twin_picture
from explorer.views.drawing_delta import DrawingDelta
from explorer.views.graph_panes import act, editor


def seeded(kind, count):
    names = [f"X{number}" for number in range(count)]
    pairs = [(names[min(e)], names[max(e)]) for e in nx.gnm_random_graph(count, count + 8, 3).edges]
    if kind == "cdn":
        return Bipartite(names, {f"φ{number}": pair for number, pair in enumerate(pairs)})
    return ADMG(names, pairs[8:], pairs[:8])


def step(workspace, rng):
    one, other = rng.sample(workspace.document.model.variables, 2)
    at = rng.uniform(0, 600), rng.uniform(0, 400)
    edits = [
        (graph_edits.move, {one: at}),
        (graph_edits.add_variable, at),
        (graph_edits.connect, one, other, rng.choice(["directed", "bidirected"])),
        (graph_edits.delete, [one]),
        (graph_edits.rename, one, f"{one} renamed"),
        (graph_edits.toggle_latent, [one]),
    ]
    if rng.random() < 0.3:
        rng.choice([workspace.undo, workspace.undo, workspace.redo])()
        return
    with suppress(CDNError):
        workspace.edit(*rng.choice(edits))


def read(delta):
    whole, changes = json.loads(delta.whole), json.loads(delta.changes)
    assert whole["version"] == changes.pop("version")
    for name in ("nodes", "edges"):
        runs = ([item] if isinstance(item, dict) else whole[name][slice(*item)] for item in changes[name])
        changes[name] = [part for run in runs for part in run]
    return changes


@pytest.mark.parametrize("kind", ["admg", "cdn"])
def test_a_walk_of_edits_draws_what_a_fresh_drawing_does(kind, monkeypatch):
    workspace, rng = Workspace(document_of(seeded(kind, 24))), random.Random(kind)
    canvases, wholes = {own_picture: DrawingDelta(), twin_picture: DrawingDelta()}, set()
    for _ in range(12):
        step(workspace, rng)
        for picture, delta in canvases.items():
            delta.follow(picture(workspace.document).diagram, {})
            wholes.add(delta.whole)
            with monkeypatch.context() as unmemoised:
                for module in added_nodes, equivalent_views, label_placement, routing, scene, spacing:
                    for name, value in list(vars(module).items()):
                        if hasattr(value, "__wrapped__"):
                            unmemoised.setattr(module, name, value.__wrapped__)
                unmemoised.setattr("explorer.views.drawing_delta.scene_of", scene.scene_of)
                fresh = DrawingDelta()
                fresh.follow(picture(workspace.document).diagram, {})
            assert read(delta) == read(fresh)
    assert 2 < len(wholes) < 20  # both ways of sending were used


@pytest.mark.parametrize("kind", ["admg", "cdn"])
def test_a_large_view_that_starts_from_an_earlier_one_is_that_of_a_fresh_start(kind, monkeypatch):
    workspace, rng = Workspace(document_of(seeded(kind, 90))), random.Random(kind)
    resume, resumed = added_nodes._Placing._resume, []
    monkeypatch.setattr(added_nodes._Placing, "_resume", lambda *given: resumed.append(resume(*given)))
    for _ in range(10):
        step(workspace, rng)
        diagram = twin_picture(workspace.document).diagram
        with monkeypatch.context() as afresh:
            afresh.setattr(added_nodes, "_latest", [])
            assert twin_picture(workspace.document).diagram == diagram
    assert len(resumed) > 5


def test_a_move_sends_little():
    document, delta = document_of(seeded("admg", 100)), DrawingDelta()
    delta.follow(own_picture(document).diagram, {})
    whole, (x, y) = delta.whole, document.positions["X5"]
    delta.follow(own_picture(graph_edits.move(document, {"X5": (x + 9, y)})).diagram, {})
    assert delta.whole is whole
    assert len(delta.changes) < len(whole) / 20


@pytest.mark.parametrize(
    ("count", "marked", "first"), [(90, False, True), (90, True, False), (9, False, False)]
)
def test_a_large_drawing_goes_ahead_of_the_other_views_unless_one_marks_it(count, marked, first, monkeypatch):
    workspace, waiting, seen = Workspace(document_of(seeded("admg", count))), [], []
    monkeypatch.setattr(workspace, "later", waiting.append)
    with workspace.urgent_views():
        canvas = editor(workspace)
    workspace.watch(lambda: workspace.document, lambda: seen.append(len(workspace.document.positions)))
    if marked:
        workspace.tab_marks[workspace.tab] = Marks()

    def undo():
        with workspace.handling():
            workspace.undo()

    for event, size in (
        (partial(act, workspace, {"type": "add_variable", "at": [-99, 0]}), count + 1),
        (undo, count),
    ):
        event()
        assert len(read(canvas._delta)["nodes"]) == size and (seen[-1] != size) == first
        while waiting:
            with workspace.handling():
                waiting.pop()()
        assert seen[-1] == size


def test_bends_are_those_that_a_look_at_every_node_gives(monkeypatch):
    def every_other(ends, outlines, *_):
        return (np.arange(len(outlines))[:, None] != ends[:, None]).all(axis=2)

    diagram = twin_picture(document_of(seeded("admg", 60))).diagram
    bends = scene.scene_of(diagram).bends
    monkeypatch.setattr(routing, "near_edges", every_other)
    assert scene.scene_of.__wrapped__(diagram).bends == bends
