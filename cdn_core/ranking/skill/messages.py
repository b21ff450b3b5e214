"""Derivative-sum-product on the thesis's game CDN (Tables 5.1 to 5.3), without sampling.

A team factor's message sums over the 2^n ways to share the derivatives between it and the skill functions.
Each player contributes one measure: a point mass at the score (the derivative fell on the team factor) plus
a normal cut off at the score (it fell on the skill function). The sum over subsets is the convolution of
these, so it is a product of characteristic functions, and Gil-Pelaez's formula turns that back into
probabilities. The noise damps high frequencies, so the midpoint rule is exact to about 1e-12. The chain of
ordering factors goes through the engine. A game costs O(players).
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import pi, sqrt

import numpy as np
from scipy.special import erfcx, log_ndtr, wofz

from cdn_core.engine.backward import backward
from cdn_core.engine.plan import plan
from cdn_core.factors.roles import Interval
from cdn_core.factors.tables import log_tables
from cdn_core.ranking.skill.cutpoints import Cutpoints
from cdn_core.ranking.skill.network import ordering_factor
from cdn_core.types import Array

GRID = np.linspace(-8, 8, 161)
"""The standardised scores at which messages and skill functions are kept."""

_FLOOR = 1e-12


def reversed_hazard(x: Array) -> Array:
    """The slope of the standard normal's log CDF."""
    return sqrt(2 / pi) / erfcx(-x / sqrt(2))


STANDARD = np.stack([log_ndtr(GRID), reversed_hazard(GRID)])
"""The standard normal CDF in the form of every CDF here: its log on the grid, above the slope of that."""


def game_messages(
    scores: Sequence[Array], slopes: Sequence[Array], levels: Sequence[int], cutpoints: Cutpoints
) -> list[Array]:
    """The normalised message from each team factor to each of its players: shape (players, 2, grid) a team.

    Teams come in the order of their performances ``levels``. ``scores`` are standardised, and ``slopes``
    are those of the players' log skill functions at their scores.
    """
    teams = [
        _Team(score, slope, cutpoints.interval(level), cutpoints.noise)
        for score, slope, level in zip(scores, slopes, levels, strict=True)
    ]
    names = [str(number) for number in range(len(teams))]
    schedule = plan((*((name,) for name in names), *pairwise(names)), frozenset(names))
    tables = [np.log(team.table) for team in teams] + [
        _ordering_table(pair, cutpoints) for pair in pairwise(levels)
    ]
    _, shares = backward(schedule, tables)
    # An entry's share of the whole, over the entry, is the message that the chain sends to it.
    return [team.messages(share / team.table) for team, share in zip(teams, shares, strict=False)]


class _Team:
    """A team factor times its players' skill functions, differentiated by their scores."""

    def __init__(self, scores: Array, slopes: Array, interval: tuple[float, float], noise: float) -> None:
        size, hazard = len(scores), reversed_hazard(scores)
        frequencies, damping, self._on_grid = _spectrum(size, noise)
        at_score = hazard / (hazard + slopes)
        point, cut_off = _characteristic(scores, frequencies / sqrt(size))
        self._players = at_score[:, None] * point + (1 - at_score[:, None]) * cut_off
        # A cutpoint beyond the reach of the sum would wrap around; moving it in changes no probability.
        mean = (at_score @ scores - (1 - at_score) @ hazard) / sqrt(size)
        ends = np.clip(interval, mean - _reach(noise), mean + _reach(noise))
        self._ends = np.exp(-1j * np.outer(ends, frequencies)) * damping
        low, high = 0.5 - (self._ends @ self._players.prod(axis=0)).imag
        self.table = np.maximum([low, high - low], _FLOOR)

    def messages(self, incoming: Array) -> Array:
        below, inside = incoming / incoming.max()
        ones = np.ones_like(self._players[:1])
        earlier = np.cumprod(np.vstack([ones, self._players[:-1]]), axis=0)
        later = np.cumprod(np.vstack([ones, self._players[:0:-1]]), axis=0)[::-1]
        teammates = earlier * later * ((below - inside) * self._ends[0] + inside * self._ends[1])
        weights = np.maximum(below / 2 - (teammates @ self._on_grid).imag, _FLOOR)
        at, up_to = weights[:, : len(GRID)], weights[:, len(GRID) :]
        return np.stack([STANDARD[0] + np.log(up_to / up_to[:, -1:]), STANDARD[1] * at / up_to], axis=1)


def _reach(noise: float) -> float:
    return 30 + 8 * noise


def _characteristic(scores: Array, frequencies: Array) -> tuple[Array, Array]:
    """The characteristic functions of a point mass at each score, and of a normal cut off there."""
    x = scores[:, None]
    point = np.exp(1j * x * frequencies)
    return point, point * wofz(-(frequencies + 1j * x) / sqrt(2)) / erfcx(-x / sqrt(2))


@lru_cache(maxsize=32)
def _spectrum(size: int, noise: float) -> tuple[Array, Array, Array]:
    """The midpoint rule's frequencies and weights, and both characteristic functions at each grid point."""
    step = pi / _reach(noise)
    halves = np.arange(0.5, 8 / noise / step)
    frequencies = halves * step
    damping = np.exp(-((noise * frequencies) ** 2) / 2) / (pi * halves)
    return frequencies, damping, np.vstack(_characteristic(GRID, frequencies / sqrt(size))).T


@lru_cache(maxsize=4096)
def _ordering_table(pair: tuple[int, int], cutpoints: Cutpoints) -> Array:
    roles = {name: Interval(*cutpoints.interval(level)) for name, level in zip("ab", pair, strict=True)}
    return log_tables([ordering_factor("ab", pair, cutpoints)], roles)[0]
