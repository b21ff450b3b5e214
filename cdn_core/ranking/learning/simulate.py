"""Simulated search queries."""

import numpy as np

from cdn_core.ranking.learning.judged import Judged
from cdn_core.types import Seed

_FEATURES = {  # name: (effect on relevance, unit)
    "title match": (1.0, 1.0),
    "body match": (0.7, 20.0),
    "links in": (0.4, 500.0),
    "age": (-0.3, 365.0),
    "length": (0.0, 2000.0),
    "pictures": (0.0, 3.0),
}


def simulated_queries(queries: int = 60, documents: int = 30, rng: Seed = 0) -> Judged:
    """Documents judged 0, 1 or 2 by a noisy linear rule. Features differ in units; two are irrelevant."""
    rng = np.random.default_rng(rng)
    effects, units = np.array(list(_FEATURES.values())).T
    groups = np.repeat(np.arange(queries), documents)
    standard = rng.normal(size=(len(groups), len(effects)))
    generosity = rng.normal(0, 0.4, queries)[groups]
    relevance = standard @ effects + generosity + rng.normal(size=len(groups))
    features = np.round((standard + 5) * units, 3)
    return Judged(features, np.digitize(relevance, [0.9, 2.0]), groups + 1, list(_FEATURES))
