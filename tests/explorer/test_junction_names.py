"""The junction tree has room for the names that the Messages tab writes under its cliques."""

import numpy as np

from cdn_core.drawing.junction_view import junction_view
from cdn_core.drawing.spacing import half_sizes
from explorer.state.opening import examples


def test_no_clique_hides_the_name_of_another():
    model = examples()["ising"].model
    boxes = junction_view(model.graph, model).nodes
    centres, halves = np.array([box.position for box in boxes]), half_sizes(boxes)
    for centre, half in zip(centres, halves, strict=True):
        foot_of_note = centre + np.array([0, half[1] + 26])
        assert not (np.abs(centres - foot_of_note) < halves).all(axis=1).any()
