"""Effects the slow way: from the cut equations, from whole tables, and from an estimand's printed text."""

import re
from itertools import combinations, product

import numpy as np

import cdn_core as cdn
from cdn_core.models.mixed.inference.simulation import draw_log_u


def cut_equations(model, values, n, seed):
    """Draw every u of the uncut model, and solve its equations with ``values`` in place of some."""
    log_u = draw_log_u(model.variables, model.copulas, n, np.random.default_rng(seed))
    drawn = {name: np.full(n, x) for name, x in values.items()}
    for name in model.graph.order:
        if name not in values:
            drawn[name] = model.marginals[name].quantile(log_u[name], drawn)
    return drawn


def table_of(model, names):
    """The mass function of some binary variables, with an axis for each."""
    return np.asarray(model.pdf(dict(zip(names, np.indices([2] * len(names), sparse=True), strict=True))))


def complete_model(table, names):
    """A complete DAG that holds a binary table and knows nothing of its causes."""
    marginals = {}
    for k, name in enumerate(names):
        head = table.sum(tuple(range(k + 1, len(names))))
        head = head + (head.sum(-1, keepdims=True) == 0)
        marginals[name] = cdn.ProbabilityTable(names[:k], ["0", "1"], head / head.sum(-1, keepdims=True))
    return cdn.MixedCDN(cdn.ADMG(names, combinations(names, 2)), marginals)


def printed_value(text, table, names, values):
    """The value of the right side of a printed estimand of binary variables."""
    tokens = re.findall(r"P\([^)]*\)|Σ_\{[^}]*\}|Σ_\S+|[\[\]/]", text)

    def mass(listed, at):
        levels = {name.rstrip("′"): at[name] for name in listed}
        return table[tuple(levels.get(name, slice(None)) for name in names)].sum()

    def read(place, at):
        total = 1.0
        while place < len(tokens) and tokens[place] != "]":
            token = tokens[place]
            listed = re.findall(r"\w+′*", token[2:])
            if token[0] == "Σ":
                assert at.keys().isdisjoint(listed)
                cells = product((0, 1), repeat=len(listed))
                parts = [read(place + 1, at | dict(zip(listed, cell, strict=True))) for cell in cells]
                return total * sum(value for value, _ in parts), parts[0][1]
            if token[0] == "P":
                total *= mass(listed, at) / mass(re.findall(r"\w+′*", token.partition("|")[2]), at)
            else:
                value, place = read(place + (2 if token == "/" else 1), at)
                total *= 1 / value if token == "/" else value
            place += 1
        return total, place

    return read(0, values)[0]
