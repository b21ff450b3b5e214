"""The list of all of a model's parts, so that the inspector works without the canvas."""

import htpy as h
from htpy import Node

from cdn_core.graphs.pictures.diagram import edge_id
from explorer.edits.parts import factors_of
from explorer.inspector.desk import Memory
from explorer.inspector.subject import Subject
from explorer.shell.form import Form
from explorer.state.workspace import Workspace
from explorer.views.terms import arcs_of, copula_causes


def picker(workspace: Workspace, form: Form, memory: Memory, subject: Subject) -> Node:
    """A drop-down list with the key ``part``. A value is ``kind:id``, or ``copula:index``."""
    graph, causes = workspace.document.model.graph, copula_causes(workspace.document)
    groups = {
        "Factors": {
            f"factor:{f}": f"Factor {f}({', '.join(scope)})" for f, scope in factors_of(graph).items()
        },
        "Copulas": {
            f"copula:{index}": f"Copula {cause.factor}: {' ↔ '.join(cause.scope)}"
            for index, cause in enumerate(causes)
            if len(cause.scope) > 1
        },
        "Variables": {f"variable:{name}": f"Variable {name}" for name in graph.nodes},
        "Arrows": {f"arrow:{edge_id('directed', *e)}": f"Arrow {' → '.join(e)}" for e in graph.directed},
    }

    def pick(value: str) -> None:
        kind, _, part = value.partition(":")
        if not any(value in options for options in groups.values()):
            return
        if kind == "copula":
            memory.choose("copula", int(part))
        workspace.select(arcs_of(causes[int(part)].scope) if kind == "copula" else [part])

    shown = _value(subject)
    blank = {"nothing": "Nothing is drawn yet", "several": f"{len(subject.names)} parts selected"}
    return h.select(".grow", form.on("part", pick), aria_label="Part to inspect")[
        subject.kind in blank and h.option(value="", selected=True)[blank[subject.kind]],
        [
            h.optgroup(label=title)[[h.option(value=v, selected=v == shown)[t] for v, t in options.items()]]
            for title, options in groups.items()
            if options
        ],
    ]


def _value(subject: Subject) -> str:
    if subject.kind == "copula":
        return f"copula:{subject.copula}"
    if subject.kind == "arrow":
        return f"arrow:{edge_id('directed', *subject.names)}"
    return f"{subject.kind}:{''.join(subject.names)}"
