"""Changing the number of experts in a mixture while keeping about its shape."""

import math

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.models.mixed.experts import Experts


def with_expert_count(experts: Experts, count: int) -> Experts:
    """Drop the last experts, or split the widest in two, either side of it, until there are ``count``.

    A split keeps the mixture's mean and variance given the parents.

    Examples
    --------
    >>> with_expert_count(Experts([], [0], [[]], [1], [0], [[]]), 2).intercepts
    (-0.8, 0.8)
    """
    if count < 1:
        raise ModelError(f"A mixture needs at least one expert, got {count}.")
    fields = (
        experts.intercepts,
        experts.weights,
        experts.scales,
        experts.gate_intercepts,
        experts.gate_weights,
    )
    rows = list(zip(*fields, strict=True))[:count]
    while len(rows) < count:
        widest = int(np.argmax([row[2] for row in rows]))
        intercept, weights, scale, gate, gate_weights = rows[widest]
        rows[widest], twin = (
            (intercept + side * 0.8 * scale, weights, 0.6 * scale, gate - math.log(2), gate_weights)
            for side in (-1, 1)
        )
        rows.append(twin)
    return Experts(experts.parents, *zip(*rows, strict=True))
