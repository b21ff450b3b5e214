"""The options that `fit` and `learn` share, checked once."""

from collections.abc import Sequence
from numbers import Integral
from typing import Literal, get_args

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.copulas.families import checked_family
from cdn_core.types import Seed

Method = Literal["auto", "two-stage", "joint", "composite"]


class FitOptions:
    """The arguments of `fit` that its stages read. A bad one raises an error that names it."""

    def __init__(self, rng: Seed, method: Method, most_experts: int, families: Sequence[str]) -> None:
        if method not in get_args(Method):
            raise ModelError(f"method must be one of {', '.join(get_args(Method))}, got {method!r}.")
        require_count("most_experts", most_experts, 1, 32)
        self.families = tuple(map(checked_family, [families] if isinstance(families, str) else families))
        if not self.families:
            raise ModelError("copulas must name at least one family, such as 'frank'.")
        self.rng, self.method, self.most_experts = np.random.default_rng(rng), method, most_experts


def require_count(name: str, value: int, low: int, high: int) -> None:
    """Refuse anything but a whole number in this range."""
    if not isinstance(value, Integral) or not low <= value <= high:
        raise ModelError(f"{name} must be a whole number from {low:,} to {high:,}, got {value!r}.")
