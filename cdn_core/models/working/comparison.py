"""A walk's result beside the slow routes to the same number, where the model is small enough for them."""

import math
from contextlib import suppress
from dataclasses import dataclass

from cdn_core.errors import TooWideError
from cdn_core.models.working.cross_checks import BruteForce, SumProduct, brute_force, latent_sum_product
from cdn_core.models.working.walk import Walk

MOST_VARIABLES = 40
MOST_TERMS = 4096
_LOG_RANGE = 690.0  # the slow routes work in plain doubles
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Comparison:
    """The slow routes that apply. ``out_of_range`` says that the result is beyond their plain doubles."""

    log_value: float
    log_error: float
    brute_force: BruteForce | None = None
    sum_product: SumProduct | None = None
    out_of_range: bool = False

    def agrees(self, value: float, error: float = 0.0) -> bool:
        """Whether ``value`` is the engine's, to within the errors of the two."""
        return math.isclose(
            value, math.exp(self.log_value), rel_tol=_ROUNDING + 2 * self.log_error, abs_tol=error
        )


def compare(walk: Walk) -> Comparison:
    """Run brute force and, if every variable is ordinal, sum-product on the latent factor graph."""
    log_value, log_error = walk.trace.log_value, walk.trace.log_error
    if len(walk.x) > MOST_VARIABLES:
        return Comparison(log_value, log_error)
    if _LOG_RANGE < abs(log_value) < math.inf:
        return Comparison(log_value, log_error, out_of_range=True)
    expanded = summed = None
    with suppress(TooWideError):
        expanded = brute_force(walk.network, MOST_TERMS)
    if walk.trace.tables and walk.x.keys() <= walk.model.levels.keys():
        with suppress(TooWideError):
            summed = latent_sum_product(walk.model, walk.x)
    return Comparison(log_value, log_error, expanded, summed)
