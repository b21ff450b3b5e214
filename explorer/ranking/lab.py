"""One visitor's ranking lab.

The order graph is kept as the DAG of an ordinary document, and each tab's choices as a section of its view,
so that drawing, undo and the address work as they do in the explorer. Uploads stay outside the document.
"""

from collections.abc import Callable

from cdn_core.errors import GraphError
from cdn_core.formats.document import Document
from cdn_core.graphs.admg import ADMG
from cdn_core.ranking import OrderGraph
from explorer.shell.site import Site
from explorer.shell.uploads import received
from explorer.state.history import Step
from explorer.state.settings import Settings
from explorer.state.workspace import Workspace


def order_of(document: Document) -> OrderGraph:
    """The order graph that a document of the lab holds."""
    graph = document.model.graph
    if document.kind != "admg" or not isinstance(graph, ADMG) or graph.bidirected or graph.latent:
        raise GraphError("That link holds a model for the explorer, not an ordering. Open it there.")
    return OrderGraph(graph.directed, graph.nodes)


class Lab(Workspace):
    """A workspace that holds only orderings. ``readers`` has, by tab, what takes a file's name and bytes."""

    def __init__(self, site: Site, document: Document) -> None:
        super().__init__(document)
        self.site = site
        self.readers: dict[str, Callable[[str, bytes], None]] = {}

    def load(self, document: Document, *, edited: bool = False) -> None:
        """Open another ordering, as one undo step."""
        order_of(document)
        super().load(document, edited=edited)

    def resume(self, step: Step) -> None:
        """Start the visit from an earlier ordering."""
        order_of(step.document)
        super().resume(step)

    def setter(self, section: type[Settings], field: str) -> Callable[[object], None]:
        """A handler that changes one setting."""
        return lambda value: self.edit(section.changed, **{field: value})

    def drop(self, upload: dict[str, object]) -> None:
        """Hand a dropped file, or pasted text, to the open tab."""
        if reader := self.readers.get(self.tab):
            name, content = received(upload)
            reader(name or "Pasted text", content)
        else:
            self.notify(
                "Type or paste an ordering into the box. Files go to the other three tabs.", "warning"
            )
