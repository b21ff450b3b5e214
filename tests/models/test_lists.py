"""Where a list is wanted, a container whose content would be dropped is refused."""

import networkx as nx
import pytest

import cdn_core as cdn
from cdn_core.factors.unit_copula import UnitCopula


@pytest.mark.parametrize(
    "build",
    [
        lambda: cdn.Gaussian({"X": 1, "Y": 2}),
        lambda: cdn.Gaussian(nx.Graph([("X", "Y")])),
        lambda: UnitCopula(nx.Graph([("X", "Y")])),
        lambda: cdn.Ordinal({"high": 1, "low": 0}),
        lambda: cdn.Ordinal(3, cutpoints={0: 5, 1: 6}),
        lambda: cdn.Ordinal(3, cutpoints="12"),
    ],
)
def test_a_mapping_a_graph_or_a_string_is_not_read_as_a_list(build):
    with pytest.raises(cdn.ModelError, match="must be a list"):
        build()
