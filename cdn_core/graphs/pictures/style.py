"""The colours, badges and legend that the canvas and the exported pictures share."""

from cdn_core.graphs.pictures.diagram import NO_MARKS, Diagram, Marks

COLOURS = {
    "panel": "#ffffff",
    "ink": "#1f2328",
    "muted": "#5c636b",
    "a": "#0072b2",
    "b": "#b84f00",
    "given": "#00795a",
    "lit": "#a8367f",
    "danger": "#b3261e",
}
ROLE_COLOURS = {"a": "a", "b": "b", "value": "given", "at_most": "given", "at_min": "given"}
REGION_COLOURS = ("a", "b", "given", "lit", "muted")
BADGES = {"a": "A", "b": "B", "value": "=", "at_most": "≤", "at_min": "min"}

MEANINGS = {
    "variable": "variable",
    "latent": "latent",
    "function": "CDN function",
    "factor": "factor",
    "directed": "directed",
    "bidirected": "bidirected",
    "a": "set A",
    "b": "set B",
    "value": "given value",
    "at_most": "given at most",
    "at_min": "given minimum",
    "lit": NO_MARKS.lit_means,
    "blocked": "blocks",
}


def legend_of(diagram: Diagram, marks: Marks) -> dict[str, str]:
    """Return the meaning of each sign that this picture uses, and of no other."""
    ids = {node.id for node in diagram.nodes}
    used: set[str] = {"latent" if node.latent else node.shape for node in diagram.nodes}
    used.update(edge.kind for edge in diagram.edges)
    used.update(role for name, role in marks.roles.items() if name in ids)
    used.update(sign for sign, marked in (("lit", marks.lit), ("blocked", marks.blocked)) if marked & ids)
    meanings = MEANINGS | {"lit": marks.lit_means}
    return {sign: meaning for sign, meaning in meanings.items() if sign in used}


def node_colour(node_id: str, marks: Marks) -> str:
    """Return the name of the colour of a node's rim."""
    if node_id in marks.roles:
        return ROLE_COLOURS[marks.roles[node_id]]
    return "lit" if node_id in marks.lit else "ink"
