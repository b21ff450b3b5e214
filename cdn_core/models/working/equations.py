"""The product rule written out, with every number taken from the engine's trace.

Each message, cluster and root of derivative-sum-product is a mixed derivative of a product of tables
(thesis eq. 4.24). Its terms are the ways to hand each variable to one table that holds it. For an ordinal
variable the rule is Δ(fg) = Δf g + f⁻ Δg: the tables before the one that takes it are at the level below.

Nothing here computes a message. The left side of an `Equation` is the engine's own number, so that the
right side is a check on it.
"""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cdn_core.models.working.messages import Entries, Message

Kind = Literal["factor", "cluster", "message", "limit", "part", "share", "density", "conditional"]
"""A "limit" is a message at infinity, a "part" the density of one connected part, and a "share" what one
marginal of a mixed CDN contributes."""

MOST_QUANTITIES = 100
"""The longest right side that is written out."""


@dataclass(frozen=True)
class Quantity:
    """A named number. ``names`` are a message's two ends, or else one name, or none for the density.

    It is differentiated or differenced ``by`` some variables, and the ordinal variables in ``lowered`` are
    at the level below. So a message is lambda if it has ``by``, mu⁻ if it has ``lowered``, and otherwise mu.
    """

    kind: Kind
    names: tuple[str, ...]
    log: float
    by: tuple[str, ...] = ()
    lowered: tuple[str, ...] = ()


@dataclass(frozen=True)
class Equation:
    """``left`` is the sum of ``count`` products, divided by the product ``over``.

    The products are ``terms``, or None if they are too long to write out.
    """

    left: Quantity
    terms: tuple[tuple[Quantity, ...], ...] | None
    count: int = 1
    over: tuple[Quantity, ...] = ()


@dataclass(frozen=True)
class Operand:
    """A table of the trace on the variables ``scope``; those in ``ordinal`` are differenced."""

    kind: Kind
    names: tuple[str, ...]
    scope: tuple[str, ...]
    entries: Entries
    ordinal: Collection[str]

    def at(self, by: Collection[str] = (), lowered: Collection[str] = ()) -> Quantity:
        """One derivative. An ordinal variable that is in neither argument is at its level."""
        own_by = tuple(v for v in self.scope if v in by)
        own_lowered = tuple(v for v in self.scope if v in lowered and v in self.ordinal and v not in by)
        # The engine keeps an ordinal variable's level below and its difference, which add up to its level.
        choices = [
            [(v,)] if v in by else [(), (v,)] if v in self.ordinal and v not in lowered else [()]
            for v in self.scope
        ]
        logs = [self.entries[sum(key, ())] for key in itertools.product(*choices)]
        return Quantity(self.kind, self.names, float(np.logaddexp.reduce(logs)), own_by, own_lowered)


def message_operand(message: Message) -> Operand:
    """A message as a table on its variable."""
    scope, below = (message.variable,), message.log_mu_below
    entries = {(): message.log_mu if below is None else below, scope: message.log_lambda}
    return Operand(
        "message", (message.source, message.target), scope, entries, () if below is None else scope
    )


def product(left: Quantity, factors: Sequence[Quantity], over: Sequence[Quantity] = ()) -> Equation:
    """``left`` as one product over another."""
    if len(factors) + len(over) > MOST_QUANTITIES:
        return Equation(left, None)
    return Equation(left, (tuple(factors),), over=tuple(over))


def product_rule(left: Quantity, operands: Sequence[Operand], by: Sequence[str]) -> Equation:
    """``left`` as the derivative ``by`` some variables of the product of ``operands``.

    Examples
    --------
    >>> f, g = (Operand("factor", (name,), ("A",), {(): -1.0, ("A",): -2.0}, {"A"}) for name in "fg")
    >>> rule = product_rule(Quantity("density", (), 0.0), [f, g], ["A"])
    >>> [[(each.by, each.lowered) for each in term] for term in rule.terms]
    [[(('A',), ()), ((), ())], [((), ('A',)), (('A',), ())]]
    """
    holders = [[place for place, operand in enumerate(operands) if v in operand.scope] for v in by]
    count = math.prod(map(len, holders))
    if count * len(operands) > MOST_QUANTITIES or not all(operand.entries for operand in operands):
        return Equation(left, None, count)

    def term(takers: Sequence[int]) -> tuple[Quantity, ...]:
        handed = list(zip(by, takers, strict=True))
        return tuple(
            operand.at(
                [v for v, taker in handed if taker == place],
                [*left.lowered, *(v for v, taker in handed if taker > place)],
            )
            for place, operand in enumerate(operands)
        )

    return Equation(left, tuple(map(term, itertools.product(*holders))), count)
