"""Slow, obvious versions of what a mixed CDN computes, straight from the slides."""

from itertools import combinations, product

import numpy as np

from cdn_core.graphs.graph import ADMG

VERMA = ADMG(directed=[("A", "B"), ("B", "C"), ("C", "D")], bidirected=[("B", "D")])
INSTRUMENT = ADMG(directed=[("Z", "X"), ("X", "Y")], bidirected=[("X", "Y")])
FOUR_CYCLE = ADMG(["A", "B", "C", "D"], bidirected=[("A", "B"), ("B", "D"), ("C", "D"), ("A", "C")])


def random_admg(size, rng, arrows=0.35, arcs=0.3):
    names = [f"V{index}" for index in range(size)]
    pairs = list(combinations(map(str, rng.permutation(names)), 2))
    return ADMG(names, [p for p in pairs if rng.random() < arrows], [p for p in pairs if rng.random() < arcs])


def frank_cdf(us, theta):
    return (
        -np.log1p(np.prod([np.expm1(-theta * u) for u in us], axis=0) / np.expm1(-theta) ** (len(us) - 1))
        / theta
    )


def inclusion_exclusion(model):
    """The PMF of a model of tables and Frank copulas: the signed sum of its CDF over each cell's corners."""
    names = model.variables
    index = dict(zip(names, np.indices([len(model.levels[name]) for name in names]), strict=True))
    degree = {name: sum(name in copula.variables for copula in model.copulas) for name in names}
    total = 0
    for corner in product((0, 1), repeat=len(names)):
        u = {}
        for name, step in zip(names, corner, strict=True):
            table = model.marginals[name]
            cdf = np.insert(np.cumsum(table.pmf, axis=-1), 0, 0, axis=-1)
            u[name] = cdf[*(index[parent] for parent in table.parents), index[name] + 1 - step]
        term = (-1) ** sum(corner)
        for copula in model.copulas:
            term = term * frank_cdf(
                [u[name] ** (1 / degree[name]) for name in copula.variables], copula.theta
            )
        for name in names:
            term = term * (1 if degree[name] else u[name])
        total = total + term
    return total


def joint_table(model):
    """The model's own PMF, with an axis for each variable."""
    shape = [len(model.levels[name]) for name in model.variables]
    return model.pdf(dict(zip(model.variables, np.indices(shape, sparse=True), strict=True)))


def dependence(table, a, b, given):
    """The largest relative gap between P(a, b, given) P(given) and P(a, given) P(b, given), by axis."""
    joint = table.sum(axis=tuple(set(range(table.ndim)) - {a, b, *given}), keepdims=True)
    apart = joint.sum(axis=a, keepdims=True) * joint.sum(axis=b, keepdims=True)
    return np.abs(joint * joint.sum(axis=(a, b), keepdims=True) / apart - 1).max()


def gaussian_moments(model):
    """The mean and covariance of linear Gaussians whose noises are joined by disjoint Gaussian pairs."""
    place = model.graph.index
    weights, noise = np.zeros((len(place), len(place))), np.eye(len(place))
    for name, line in model.marginals.items():
        weights[place[name], [place[parent] for parent in line.parents]] = line.weights
    for copula in model.copulas:
        one, other = map(place.get, copula.variables)
        noise[one, other] = noise[other, one] = copula.theta
    total = np.linalg.inv(np.eye(len(place)) - weights)
    loadings = total * [line.scale for line in model.marginals.values()]
    return total @ [line.intercept for line in model.marginals.values()], loadings @ noise @ loadings.T


def integrated(model, fixed, spans, nodes=60):
    """The joint density-mass at ``fixed``, summed or integrated over all other variables."""
    points, weight = dict(fixed), 1.0
    base, weights = np.polynomial.legendre.leggauss(nodes)
    for axis, (name, (low, high)) in enumerate(spans.items()):
        shape = [-1] + [1] * axis
        if name in model.levels:
            points[name] = np.arange(low + 1, high + 1).reshape(shape)
        else:
            points[name] = (low + (high - low) * (base + 1) / 2).reshape(shape)
            weight = weight * (weights * (high - low) / 2).reshape(shape)
    assert points.keys() == set(model.variables)
    return float((model.pdf(points) * weight).sum())
