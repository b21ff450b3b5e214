"""The kinds of question that apply to a model, and each as it starts: filled in from the page."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from cdn_core.drawing.diagram import edge_id
from cdn_core.errors import FormatError
from cdn_core.formats.document import Document
from cdn_core.graphs.ancestral import independence_basis, measured
from cdn_core.graphs.claim_syntax import write_name, write_value
from cdn_core.graphs.graphoid import MAX_VARIABLES
from explorer.lessons.expressions import MAX_EXPRESSION
from explorer.lessons.task import MAX_CLAIMS
from explorer.lessons.writing.draft import Table, with_fields
from explorer.state.edits.graph_edits import delete

FORMS = {
    "": "None",
    "implied": "Is a claim implied?",
    "holds": "Does a claim hold in numbers?",
    "number": "Type a number",
    "larger": "Which is larger?",
    "order": "Stochastic order",
    "district": "Tick a district",
    "blanket": "Tick a Markov blanket",
    "adjustment": "Tick an adjustment set",
    "equivalent_to": "Task: draw an equivalent graph",
    "implies_exactly": "Task: exactly these independences",
    "goals": "Task: meet goals",
}
"""The form's choices. That of a task is the key which says what is wanted."""


def form_of(question: Mapping[str, Any]) -> str:
    """The choice that a question's table belongs to."""
    if question.get("kind") != "task":
        return str(question.get("kind", ""))
    return next((key for key in ("equivalent_to", "implies_exactly") if key in question), "goals")


def ordered_variables(document: Document) -> list[str]:
    """Those that can be stochastically ordered."""
    return [name for name in document.model.variables if document.model.types[name].ordered]


def forms_for(document: Document) -> list[str]:
    """The choices that apply."""
    kind, observed = document.graph_kind, len(measured(document.model.graph))
    applies = {
        "order": len(ordered_variables(document)) > 1,
        "district": observed > 1 and kind.key not in ("dag", "factor"),
        "adjustment": observed > 1 and "directed" in kind.edges,
        "implies_exactly": 1 < observed <= MAX_VARIABLES,
    }
    return [
        key for key in FORMS if applies.get(key, observed > 1 or key in ("", "number", "larger", "goals"))
    ]


def first_question(form: str, document: Document, selection: tuple[str, ...], model: str) -> Table:
    """A question about what the page is showing. ``model`` is the name of the step's."""
    graph, claim = document.model.graph, document.claim
    observed = measured(graph) or graph.nodes
    names = list(dict.fromkeys(n for n in (*claim.a, *claim.b, *observed) if n in observed))
    variable = next((name for name in selection if name in observed), names[0])
    asked = str(claim) if claim.a and claim.b else " _||_ ".join(map(write_name, names[:2]))
    task = {"kind": "task", "within": "dag" if document.kind == "dag" else None}
    match form:
        case "implied" | "holds":
            return {"kind": form, "claim": asked}
        case "number":
            return {"kind": form, "value": _probability(document, variable)}
        case "larger":
            first, second = (_probability(document, name) for name in (names[0], names[:2][-1]))
            return {"kind": form, "first": first, "second": second}
        case "order":
            first, second, *_ = ordered_variables(document)
            return {"kind": form, "first": first, "second": second}
        case "district":
            return {"kind": form, "ask": "Tick the other members of the district.", "variable": variable}
        case "blanket":
            return {"kind": form, "variable": variable}
        case "adjustment":
            exposure = list(document.effect.exposure or names[:1])
            outcome = list(document.effect.outcome) or [name for name in names if name not in exposure][:1]
            return {"kind": form, "exposure": exposure, "outcome": outcome}
        case "equivalent_to":
            arrows = ", ".join(
                f"{write_name(a)} -> {write_name(b)}" for a, b in graph.edges.get("directed", ())
            )
            goal = f"not edges({arrows})"
            goals = [goal] if arrows and len(goal) <= MAX_EXPRESSION else None
            ask = "Draw a different graph with the same independences."
            return with_fields({}, {**task, "ask": ask, "equivalent_to": model, "goals": goals})
        case "implies_exactly":
            ask = "Draw a graph with exactly these independences."
            return with_fields({}, {**task, "ask": ask, "implies_exactly": claims_of(document)})
    goals = [f"implied({asked})"] if len(names) > 1 else []
    return with_fields({}, {**task, "goals": goals, "allow": []})


def _probability(document: Document, name: str) -> str:
    """That of a variable's first level, or of its being at most 0, given the values in the claim."""
    levels = document.model.levels.get(name)
    event = f"{write_name(name)} {f'= {write_value(levels[0])}' if levels else '<= 0'}"
    known = [each for each in document.claim.conditions if each.value is not None and each.name != name]
    return f"P({event} | {', '.join(map(str, known))})" if known else f"P({event})"


def claims_of(document: Document) -> list[str]:
    """Claims from which all the independences of the document's graph follow."""
    if len(measured(document.model.graph)) > MAX_VARIABLES:
        raise FormatError(f"A list of independences is about at most {MAX_VARIABLES} variables.")
    return [str(claim) for claim in islice(independence_basis(document.model), MAX_CLAIMS)]


def without_edges(document: Document) -> Document:
    """The document with its variables alone."""
    graph = document.model.graph
    if document.graph_kind.has_factors:
        return delete(document, list(graph.factors))
    return delete(document, [edge_id(kind, *ends) for kind, pairs in graph.edges.items() for ends in pairs])
