"""The drawing surface: a diagram as plain SVG, with every gesture running in the browser.

Python is the authority. The browser sends one action per finished gesture and shows its likely
effect meanwhile; once the action is handled it shows what `Canvas.show` was last given, so a
refused edit leaves the drawing as it was. The scripts are in ``assets/canvas``.

===============  ==========================================================================
Action ``type``  Other keys
===============  ==========================================================================
add_variable     ``at``; also ``from`` and ``edge`` when a connection ends on empty space
add_factor       ``variables``
connect          ``source``, ``target``, ``edge`` ("plain", "directed" or "bidirected")
move             ``positions``, by id
bend             ``id``, ``source``, ``bend`` (as measured from that end, or None for the usual route)
rename           ``id``, ``name``
delete           ``ids`` of nodes and edges
select           ``ids``; a canvas that is not editable sends the parts' ``refs``
toggle_latent    ``ids``
mark             ``ids``, ``mark`` ("exposure", "outcome", "adjusted" or "selected")
role             ``ids``, ``role`` (None takes them out of the claim)
evidence         ``id``, ``value`` (a level, a number, or None to take it back), ``gesture``,
                 ``kind`` ("value" or "do"; without it the variable keeps the kind that it has)
layout           none
===============  ==========================================================================
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import param
from panel.io import hold

from cdn_core.drawing.card_faces import Faces
from cdn_core.drawing.cards import Card
from cdn_core.drawing.diagram import BADGES, MEANINGS, NO_MARKS, Diagram, Marks, RoleName, legend_of
from cdn_core.drawing.scene import Scene
from cdn_core.graphs.kinds import GRAPH_KINDS
from explorer.shell.assets import asset
from explorer.shell.component import Component
from explorer.views.drawing_delta import TAG_LOOKS, DrawingDelta, as_json

SHORTCUTS: tuple[tuple[str, str], ...] = (
    ("Double-click, or N", "Add a variable"),
    ("Drag a node, or Shift+arrows", "Move it; Alt turns snapping off"),
    ("Drag an edge, or Shift+arrows", "Bend it"),
    ("Double-click an edge, or |", "Straighten it"),
    ("Drag a node's ring, or drop it on another", "Connect; ending on empty space adds a variable"),
    ("C, arrows, Enter", "Connect by keyboard"),
    ("T, or Shift while connecting", "Switch between → and ↔ in an ADMG"),
    ("F", "Put a factor on the selected variables of a CDN or a factor graph"),
    ("Double-click a node, F2 or Enter", "Rename"),
    ("Delete", "Delete the selection"),
    ("L", "Mark as latent, or take that back"),
    ("I, O, J, S, or right-click", "In a graph with arrows, mark as exposure, outcome, adjusted or selected"),
    ("Arrows", "Go from node to node"),
    ("E", "Go through a node's edges"),
    ("Shift+click, or Space", "Add to the selection, or take out of it"),
    ("Drag on empty space (touch: hold first)", "Select a box"),
    ("Ctrl/Cmd+A", "Select every node"),
    ("A, B", "Put in set A or set B of the question"),
    ("V, U, M", "Condition on its value, on at most a value, or on its minimum"),
    (
        "Click a bar, or drag on a curve",
        "With Beliefs on, take that value as given; click again to take it back",
    ),
    ("D, or Alt+click a bar", "In a graph with arrows, set it by do, which cuts the edges into it"),
    ("1 to 9, [ and ]", "Give that level or tenth of the curve, or the previous or next"),
    ("X", "Take out of the question"),
    ("R", "Rearrange the whole graph"),
    ("Wheel, pinch, + and −", "Zoom"),
    ("Right-drag, or Ctrl/Cmd+arrows", "Pan"),
    ("0", "Fit the graph in view"),
    ("Esc", "Cancel, or clear the selection"),
)

_KINDS: dict[str, dict[str, object]] = {
    **{
        key: {
            "edges": kind.edges,
            "factors": kind.factor_shape,
            "conditions": kind.conditions,
            "items": False,
            "tags": TAG_LOOKS if "directed" in kind.edges else None,
        }
        for key, kind in GRAPH_KINDS.items()
    },
    "order": {"edges": ["directed"], "factors": None, "conditions": [], "items": True},
}
"""What can be drawn in each kind of graph, and in an order of items, which are never latent."""

_SCRIPTS = (
    *("dom", "geometry", "state", "cards", "viewport", "nodes", "edges", "painter", "preview", "moving"),
    *("commands", "renamer", "drags", "bending", "pointer", "keyboard", "tools", "hints", "legend"),
    *("marks", "overview", "off_view", "main"),
)


def _module() -> str:
    """Join the scripts into the one module that Panel takes, which makes their imports needless."""
    scripts = asset("shell/touch.js", *(f"canvas/{name}.js" for name in _SCRIPTS))
    return re.sub(r'(?m)^import [^"]*"[^"]*"\n', "", scripts)


class Canvas(Component):
    """A diagram to look at or, if ``editable``, to draw in. It fills its parent.

    Parameters
    ----------
    canvas_id
        The value of the root's ``data-canvas``. The "twin" lines up with the "editor" when it can.
    on_action
        Called with each action. Whatever it shows, it must show before it returns.
    enqueue
        Queues the handling of an action, as `Visit.enqueue` does; by default, at once.
    """

    canvas_id = param.String("editor")
    editable = param.Boolean(False)

    # JSON text, so that users' names are never keys of an object that Bokeh interprets.
    drawing = param.String()
    changes = param.String()
    marking = param.String()
    beliefs = param.String()
    selection = param.String()
    kind = param.String()

    picking = param.String("")
    handled = param.Integer(0, doc="The serial number of the last action handled.")
    fits = param.Integer(0, doc="How often a fit has been asked for.")

    _esm = _module()
    _stylesheets: ClassVar[list[Any]] = [
        asset("canvas/drawing.css", "canvas/controls.css", "canvas/marks.css", "canvas/viewport.css")
    ]

    def __init__(
        self,
        on_action: Callable[[dict[str, Any]], None] = lambda _: None,
        enqueue: Callable[[Callable[[], None], int], None] = lambda event, _: event(),
        **params: Any,
    ) -> None:
        super().__init__(**{"sizing_mode": "stretch_both", "margin": 0, **params})
        self._on_action, self._enqueue = on_action, enqueue
        self._delta = DrawingDelta()
        self.show(Diagram())
        self.show_beliefs()

    def show(  # type: ignore[override]  # Panel's own show() serves a component by itself
        self,
        diagram: Diagram,
        marks: Marks = NO_MARKS,
        selection: Iterable[str] = (),
        kind: str = "cdn",
        picking: RoleName | None = None,
        cards: Mapping[str, Card] | None = None,
    ) -> None:
        """Show a diagram. Only those of the arguments that changed travel to the browser.

        ``kind`` (a key of `GRAPH_KINDS`, or "order") decides which tools there are. While
        ``picking``, a click on a variable gives it that role instead of selecting it.
        ``cards`` are those that the diagram has been spread for.
        """
        self._delta.follow(diagram, cards or {})
        self._set_data(
            drawing=self._delta.whole,
            changes=self._delta.changes,
            marking=as_json(_marking(diagram, self._delta.scene, marks)),
            selection=as_json(list(selection)),
            kind=as_json(_KINDS[kind]),
            picking=picking or "",
        )

    def show_beliefs(
        self,
        faces: Faces | None = None,
        given: Mapping[str, float | str] | None = None,
        fault: str = "",
        *,
        busy: bool = False,
    ) -> None:
        """Fill the cards, and mark the values that are ``given``. While ``busy``, newer faces are coming."""
        faces = faces or Faces()
        legend = {"approximate": faces.accuracy, "before": faces.outline}
        beliefs = as_json(
            {
                "faces": [(name, vars(face)) for name, face in faces.of.items()],
                "given": list((given or {}).items()),
                "legend": [(sign, meaning) for sign, meaning in legend.items() if meaning],
                "fault": fault,
                "busy": busy,
            }
        )
        self._set_data(beliefs=beliefs)

    def fit(self) -> None:
        """Show the diagram as it is first shown: whole, unless its names would then be too small."""
        self._set_data(fits=self.fits + 1)

    def _handle_msg(self, data: dict[str, Any]) -> None:
        self._enqueue(lambda: self._answer(data), data.get("event", 0))

    def _answer(self, data: dict[str, Any]) -> None:
        try:
            self._on_action(json.loads(data["action"]))
        finally:
            with hold():  # or it would be sent after the drawing of a later action
                self._set_data(handled=data["serial"])


def _marking(diagram: Diagram, scene: Scene, marks: Marks) -> dict[str, object]:
    badged = [name for name in scene.figures if name in marks.roles or name in marks.blocked]
    places = scene.places(marks)
    return {
        "badgeSpots": list(places.badges.items()),
        "roles": [
            (name, {"name": role, "badge": BADGES[role], "meaning": MEANINGS[role]})
            for name, role in marks.roles.items()
            if name in scene.figures
        ],
        "lit": sorted(marks.lit),
        "shaded": sorted(marks.shaded),
        "causal": sorted(marks.causal),
        "cut": sorted(marks.cut),
        "weak": sorted(marks.weak),
        "differing": sorted(marks.differing),
        "litMeans": marks.lit_means,
        "flows": list(marks.flows.items()),
        "blocked": [name for name in badged if name in marks.blocked],
        "notes": list(marks.notes.items()),
        "noteBoxes": [
            (name, {"at": at, "half": scene.note_half(marks.notes[name])})
            for name, at in places.notes.items()
        ],
        "captionShares": list(places.captions.items()),
        "caption": marks.caption,
        "legend": [
            (sign, meaning, BADGES.get(sign), TAG_LOOKS.get(sign))
            for sign, meaning in legend_of(diagram, marks).items()
        ],
    }
