"""Refinement: asking the same questions again and again, for simulated answers that get better each time.

The first round is short. Each later one adds to the draws of those before, which the `Refinement` keeps, so
nothing outlives it and nobody else sees them. Outside a round, a simulation has its usual effort.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_FIRST_EFFORT = 1 / 16
_GROWTH = 4.0
_ROUND_EFFORT = 3.0  # the most that one round adds, for all its simulations together
_MAX_ROUNDS = 100

_current: ContextVar["Refinement | None"] = ContextVar("refinement", default=None)


class Refinement:
    """The simulations behind one result.

    Attributes
    ----------
    rounds
        How many have begun.
    effort
        What a simulation may have spent by the end of this round, as a multiple of its usual effort.
    """

    def __init__(self) -> None:
        self.rounds, self.effort = 0, _FIRST_EFFORT
        self._kept: dict[Hashable, Any] = {}
        self._rough: set[Hashable] = set()

    @property
    def unfinished(self) -> bool:
        """Whether another round would improve on the last."""
        return bool(self._rough) and self.rounds < _MAX_ROUNDS

    @contextmanager
    def round(self) -> Iterator[None]:
        """Within this block, in this thread, simulations go on from where the last round left them."""
        self.rounds += 1
        self._rough, token = set(), _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
        self.effort = min(_GROWTH * self.effort, self.effort + _ROUND_EFFORT / max(len(self._rough), 1))

    def ask_again(self, key: Hashable) -> None:
        """Note that the simulation ``key`` is still rough."""
        self._rough.add(key)


def current_refinement() -> Refinement | None:
    """The refinement whose round this is, if any."""
    return _current.get()


def refining() -> bool:
    """Whether this is a round after the first, in which an answer remembered from before will not do."""
    return (refinement := _current.get()) is not None and refinement.rounds > 1


def kept(key: Callable[[], Hashable], make: Callable[[], T]) -> T:
    """``make()``, or what it gave for an equal ``key()`` earlier in the current refinement."""
    if (refinement := _current.get()) is None:
        return make()
    if (own := key()) not in refinement._kept:
        refinement._kept[own] = make()
    found: T = refinement._kept[own]
    return found
