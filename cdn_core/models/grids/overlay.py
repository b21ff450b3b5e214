"""Samples to lay over a plot. Their seed is fixed, so they glide with a parameter rather than flicker."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from cdn_core.models.events import Event
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.mixed.sampling import conditional_draws
from cdn_core.models.model import Model
from cdn_core.types import Array


def steady_draws(model: Model, names: Collection[str], count: int, condition: Event) -> Mapping[str, Array]:
    """Draws of at least the variables ``names``, given a possible condition; ordinal ones as level indices.

    Without a condition they are the model's generative story: for a CDN, maxima of its factors' draws.

    Examples
    --------
    >>> from cdn_core import CDN, Gaussian
    >>> here, there = (steady_draws(CDN([Gaussian(["X"], mean=m)]), ["X"], 3, {})["X"] for m in (0, 1))
    >>> (there - here).round(9)
    array([1., 1., 1.])
    """
    rng = np.random.default_rng(0)
    if not condition:
        return model.draw(count, rng)
    if not isinstance(model, MixedCDN):
        return model.draw_given(count, rng, condition)
    # Each further variable of a district would cost an inversion of its conditional CDF.
    ancestors = model.network.question(condition, names).marginals
    return conditional_draws(replace(model.network, marginals=ancestors), count, rng, condition)
