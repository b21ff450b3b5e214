"""The options that `fit` and `learn` share, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

import numpy as np

from cdn_core.errors import ModelError
from cdn_core.factors.copulas.families import checked_family
from cdn_core.types import Seed

Method = Literal["auto", "two-stage", "joint", "composite"]


@dataclass(frozen=True)
class FitOptions:
    """See `cdn_core.fitting.fit.fit`."""

    rng: np.random.Generator
    method: Method
    most_experts: int
    families: tuple[str, ...]


def checked_options(rng: Seed, method: Method, most_experts: int, families: Sequence[str]) -> FitOptions:
    """The settings, or an error that names the bad one."""
    if method not in get_args(Method):
        raise ModelError(f"method must be one of {', '.join(get_args(Method))}, got {method!r}.")
    require_count("most_experts", most_experts, 1, 32)
    names = tuple(map(checked_family, [families] if isinstance(families, str) else families))
    if not names:
        raise ModelError("copulas must name at least one family, such as 'frank'.")
    return FitOptions(np.random.default_rng(rng), method, most_experts, names)


def require_count(name: str, value: int, low: int, high: int) -> None:
    """Refuse anything but a whole number in this range."""
    if not isinstance(value, Integral) or not low <= value <= high:
        raise ModelError(f"{name} must be a whole number from {low:,} to {high:,}, got {value!r}.")
