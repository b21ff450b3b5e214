"""Exact conversions to and from an ordinary factor graph, and summing variables out of one.

A mixed CDN is a product of one term for each district, so those are its factors; in a DAG they are the
conditional tables. The other way, eliminating a variable leaves its conditional given its neighbours, and
these make a DAG (Koller and Friedman 2009, section 4.5.2). The cost is that of the largest table.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import special

from cdn_core.editing.default_tables import check_cells
from cdn_core.errors import GraphError, ModelError
from cdn_core.factors.roles import Value
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.events import at_level
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.district_terms import connected_groups, districts_of
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_MAX_LOG = 300.0
"""A table whose largest entry has a log beyond this is scaled, which changes only the normaliser."""


def free_names(stem: str, taken: Collection[str]) -> Iterator[str]:
    """The stem with 1, 2, ... after it, less those that are taken."""
    return (name for index in count(1) if (name := f"{stem}{index}") not in taken)


def to_factor_graph(model: CDN | MixedCDN) -> MarkovNetwork:
    """The same distribution of discrete variables, with a factor for each district."""
    factors = dict(zip(free_names("ψ", model.graph.index), _district_tables(model), strict=False))
    return MarkovNetwork(factors, model.types, model.graph.latent)


def _district_tables(model: CDN | MixedCDN) -> Iterator[Potential]:
    def grid(scope: Sequence[str]) -> dict[str, Array]:
        checkpoint()
        shape = [len(model.levels[name]) for name in scope]
        check_cells(f"The factor on {in_words(list(scope))}", shape)
        return dict(zip(scope, np.indices(shape, dtype=float, sparse=True), strict=True))

    if isinstance(model, CDN):
        scopes = [*model.graph.scopes, *((name,) for name in model.variables)]
        for group in connected_groups(scopes, lambda scope: scope):
            cells = grid(list(dict.fromkeys(name for scope in group for name in scope)))
            logs = model.log_event({name: at_level(cell) for name, cell in cells.items()})
            yield Potential(tuple(cells), np.exp(np.asarray(logs)))
        return
    for district in districts_of(model.marginals, model.copulas):
        (name, first), *others = district.marginals.items()
        if isinstance(first, ProbabilityTable) and not others:
            yield Potential((*first.parents, name), first.probabilities)
        else:
            cells = grid(sorted(district.scope, key=district.marginals.__contains__))
            logs = district.log_term({name: Value(cell) for name, cell in cells.items()})
            shape = [cell.size for cell in cells.values()]
            yield Potential(tuple(cells), np.broadcast_to(np.exp(np.asarray(logs)), shape))


class _LogTable(NamedTuple):
    scope: tuple[str, ...]
    logs: Array


def _log_tables(model: MarkovNetwork) -> dict[str, _LogTable]:
    with np.errstate(divide="ignore"):
        return {name: _LogTable(one.variables, np.log(one.values)) for name, one in model.factors.items()}


def _eliminations(
    model: MarkovNetwork, tables: dict[str, _LogTable], names: Sequence[str]
) -> Iterator[_LogTable]:
    """Sum ``names`` out of ``tables``, in place and the cheapest first.

    Each step yields the product of the tables on its variable, which is the last axis. The sum takes the name
    of the first of them.
    """
    left, largest = list(names), max((table.logs.size for table in tables.values()), default=0)
    while left:
        checkpoint()
        near: dict[str, set[str]] = {name: {name} for name in model.variables}
        for table in tables.values():
            for variable in table.scope:
                near[variable].update(table.scope)
        name = min(reversed(left), key=lambda one: math.prod(len(model.levels[v]) for v in near[one]))
        left.remove(name)
        scope = (*sorted(near[name] - {name}, key=model.graph.index.__getitem__), name)
        shape = [len(model.levels[variable]) for variable in scope]
        check_cells(f"To sum {name} out, a table", shape, largest)
        cells, product = dict(zip(scope, np.indices(shape, sparse=True), strict=True)), np.zeros(shape)
        keys = [key for key in model.factors if key in tables and name in tables[key].scope]
        for own in map(tables.pop, keys):
            product += own.logs[tuple(cells[variable] for variable in own.scope)]
        if keys and len(scope) > 1:
            tables[keys[0]] = _LogTable(scope[:-1], special.logsumexp(product, axis=-1))
        yield _LogTable(scope, product)


def summed_out(model: MarkovNetwork, names: Sequence[str]) -> MarkovNetwork:
    """The marginal of the other variables. The factors on each of ``names`` merge into one."""
    before = _log_tables(model)
    tables = dict(before)
    for _ in _eliminations(model, tables, names):
        pass

    def potential(key: str) -> Potential:
        scope, logs = tables[key]
        shift = logs.max() if _MAX_LOG < abs(logs.max()) < math.inf else 0.0
        return model.factors[key] if tables[key] is before[key] else Potential(scope, np.exp(logs - shift))

    factors = {key: potential(key) for key in model.factors if key in tables}
    types = {name: own for name, own in model.types.items() if name not in names}
    return MarkovNetwork(factors, types, model.graph.latent.difference(names))


def to_dag(model: MarkovNetwork) -> MixedCDN:
    """The same distribution as a Bayesian network. Factors that are a DAG's tables give that DAG back."""
    factors = model.factors.values()
    one_each = sorted(one.variables[-1] for one in factors) == sorted(model.variables)
    if one_each and all(np.allclose(one.values.sum(axis=-1), 1, rtol=0, atol=1e-12) for one in factors):
        with suppress(GraphError):  # their arrows form a cycle
            return _bayesian_network(model, [(one.variables, one.values) for one in factors])
    conditionals = []
    for scope, logs in _eliminations(model, _log_tables(model), model.variables):
        possible = np.isfinite(logs).any(axis=-1, keepdims=True)
        if not possible.any():
            raise ModelError("The factors multiply to 0 everywhere, so they give no distribution.")
        conditionals.append((scope, special.softmax(np.where(possible, logs, 0.0), axis=-1)))
    return _bayesian_network(model, conditionals)


def _bayesian_network(model: MarkovNetwork, conditionals: Sequence[tuple[Sequence[str], Array]]) -> MixedCDN:
    tables = {
        name: ProbabilityTable(parents, model.levels[name], pmf, model.types[name].ordered)
        for (*parents, name), pmf in conditionals
    }
    arrows = [(parent, name) for name in model.variables for parent in tables[name].parents]
    return MixedCDN(ADMG(model.variables, arrows, (), model.graph.latent), tables)
