"""Sum-product on a junction tree, in logs: the normaliser of a batch, or every message of one run.

A clique's message to a neighbour is the product of its own tables and of the messages from its other
neighbours, summed down to the variables that the two share. In logs nothing underflows or overflows, and
zero is -inf. A *mask* is evidence: for each level of a variable, 1 if it is allowed and else 0.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np

from cdn_core.engine.junction_tree import ROOT, JunctionTree, Scope
from cdn_core.progress import checkpoint
from cdn_core.types import Array

Masks: TypeAlias = Mapping[str, Array]

_LARGEST = np.finfo(float).max
_LOG_ONE = np.zeros(1)


class Collected(NamedTuple):
    """A clique after the inward pass. The axes are: its own variables, its separator, and the batch.

    ``logs`` is the product of all that it has received, ``weights`` is that scaled to at most 1 along the
    first axis. Their sums along that axis are ``log_message`` and ``totals``.
    """

    logs: Array
    weights: Array
    totals: Array
    log_message: Array


def log_normaliser(tree: JunctionTree, log_tables: Sequence[Array]) -> Array:
    """The log of the sum of the tables' product. Each has a last axis for the batch, which broadcasts.

    >>> from cdn_core.engine.junction_tree import junction_tree
    >>> np.exp(log_normaliser(junction_tree(["AB"], {"A": 2, "B": 3}), [np.zeros((2, 3, 1))]))
    array([6.])
    """
    inputs = clique_inputs(tree, log_tables, {})
    for _ in collect(tree, inputs):
        pass
    return sum(inputs[ROOT], _LOG_ONE)


def clique_inputs(tree: JunctionTree, log_tables: Sequence[Array], masks: Masks) -> list[list[Array]]:
    """For each clique its log tables and evidence, on its own axes; and last, at `ROOT`, the constants."""
    tree.require_fit()
    inputs: list[list[Array]] = [[] for _ in range(len(tree.cliques) + 1)]
    for scope, home, table in zip(tree.scopes, tree.homes, log_tables, strict=True):
        inputs[home].append(_aligned(tree, table, scope, home))
    for name, mask in masks.items():
        home = tree.holders[name]
        inputs[home].append(_aligned(tree, np.where(mask, 0.0, -np.inf)[:, None], (name,), home))
    return inputs


def collect(tree: JunctionTree, inputs: list[list[Array]]) -> Iterator[Collected]:
    """The inward pass. It uses up ``inputs``, and leaves the terms of the log normaliser at `ROOT`."""
    for place, (separator, parent) in enumerate(zip(tree.separators, tree.parents, strict=True)):
        checkpoint()
        shape = tree.shape(separator)
        logs = _product(tree, inputs[place], place)
        inputs[place] = []
        found = _summed(logs.reshape(-1, math.prod(shape), logs.shape[-1]))
        inputs[parent].append(_aligned(tree, found.log_message.reshape(*shape, -1), separator, parent))
        yield found


def _summed(logs: Array) -> Collected:
    top = np.minimum(np.maximum(logs.max(axis=0), -_LARGEST), _LARGEST)
    weights = logs - top
    with np.errstate(divide="ignore", under="ignore"):
        totals = np.exp(weights, out=weights).sum(axis=0)
        return Collected(logs, weights, totals, np.log(totals) + top)


def _product(tree: JunctionTree, log_tables: Sequence[Array], place: int) -> Array:
    """The log product in the clique's full shape. Small tables go first, while the product is small too."""
    logs = sum(sorted(map(np.ascontiguousarray, log_tables), key=lambda table: table.size), _LOG_ONE)
    shape = (*tree.shape(tree.cliques[place]), logs.shape[-1])
    return logs if logs.shape == shape else np.broadcast_to(logs, shape)


def _aligned(tree: JunctionTree, table: Array, scope: Scope, place: int) -> Array:
    """A table on ``scope`` and the batch, with an axis for each variable of a clique."""
    clique = () if place == ROOT else tree.cliques[place]
    moved = table.transpose(*(scope.index(name) for name in clique if name in scope), -1)
    return moved[tuple(slice(None) if name in scope else None for name in clique)]


class Message(NamedTuple):
    """What the clique ``source`` sends to ``target``: a log table on ``variables``, not normalised."""

    source: int
    target: int
    variables: Scope
    log_values: Array


@dataclass(frozen=True, eq=False)
class Trace:
    """A run with all its working.

    Attributes
    ----------
    messages
        Inwards and then outwards, each after those that it is made from.
    log_potentials
        For each clique, the product of its tables and its evidence.
    log_beliefs
        For each clique, its potential times all the messages to it.
    log_normaliser
        The sum of the whole product over all that the evidence allows.
    """

    tree: JunctionTree
    messages: tuple[Message, ...]
    log_potentials: tuple[Array, ...]
    log_beliefs: tuple[Array, ...]
    log_normaliser: float


def trace(tree: JunctionTree, log_tables: Sequence[Array], masks: Masks) -> Trace:
    """Send every message both ways, for tables without a batch.

    The outward messages are made without division, so they are right even where an inward one is zero.
    """
    inputs = clique_inputs(tree, [table[..., None] for table in log_tables], masks)
    potentials = [_product(tree, own, place) for place, own in enumerate(inputs[:ROOT])]
    inward = [
        found.log_message.reshape(*tree.shape(separator), 1)
        for separator, found in zip(tree.separators, collect(tree, inputs), strict=True)
    ]
    messages = [Message(a, b, tree.separators[a], inward[a][..., 0]) for a, b in tree.edges]
    beliefs = list(potentials)
    for place in reversed(range(len(tree.cliques))):
        clique, children = tree.cliques[place], tree.children[place]
        received = [_aligned(tree, inward[child], tree.separators[child], place) for child in children]
        later = list(accumulate(reversed(received), initial=_LOG_ONE))[-2::-1]
        for child, own, rest in zip(children, received, later, strict=False):
            checkpoint()
            separator = tree.separators[child]
            shape = tree.shape(separator)
            logs = np.moveaxis(
                beliefs[place] + rest, list(map(clique.index, separator)), range(-len(shape), 0)
            )
            sent = _summed(logs.reshape(-1, math.prod(shape))).log_message.reshape(shape)
            messages.append(Message(place, child, separator, sent))
            beliefs[child] = beliefs[child] + _aligned(tree, sent[..., None], separator, child)
            beliefs[place] = beliefs[place] + own
    return Trace(
        tree,
        tuple(messages),
        tuple(table[..., 0] for table in potentials),
        tuple(table[..., 0] for table in beliefs),
        sum(inputs[ROOT], _LOG_ONE).item(),
    )
