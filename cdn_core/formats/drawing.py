"""A graph as a text describes it: its structure, where its nodes sit, and the roles given to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cdn_core.graphs.graph import Graph
from cdn_core.graphs.pictures.diagram import Point


@dataclass(frozen=True)
class Drawing:
    """A graph with what graph texts say besides its structure.

    Parameters
    ----------
    graph
        The structure, with its latent marks.
    positions
        Where nodes sit, in the text's own units with y growing downward. Some or all may be missing.
    conditioned
        The variables marked ``adjusted`` or ``selected``.
    exposure, outcome
        The variables so marked: the two sides of the question that the author had in mind.
    notes
        Sentences about whatever the reader left out or could have read another way.
    """

    graph: Graph
    positions: Mapping[str, Point] = field(default_factory=dict)
    conditioned: tuple[str, ...] = ()
    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)
