"""True beliefs of small mixed CDNs, from their joint density on a dense grid, and of long normal chains."""

import numpy as np
from scipy import stats

import cdn_core as cdn
from cdn_core.models.mixed.defaults import default_experts
from tests.oracles.mixed import gaussian_moments, random_admg


def coverage_cases():
    """Each takes a generator, and gives a model, its conditions, and the truth of each free variable."""
    return [_copulas, _hybrid, _mixtures, _bounded, _sharp_chain]


def errors_and_bounds(seed):
    """For each stated error of one case: what it is of, the true error, and itself, relative to its scale."""
    cases = coverage_cases()
    model, conditions, truths = cases[seed % len(cases)](np.random.default_rng(seed))
    beliefs, found = model.beliefs(**conditions), []
    for name, (x, weights, density) in truths.items():
        belief = beliefs[name]
        if name in model.levels:
            found.append(("probability", np.abs(belief.probabilities - weights).max(), belief.error))
            continue
        mean = x @ weights
        sd, peak = np.sqrt((x - mean) ** 2 @ weights), density.max()
        curve = np.asarray(belief.density(x))
        found += [
            ("mean", abs(belief.mean - mean) / sd, belief.mean_error / sd),
            ("sd", abs(belief.sd - sd) / sd, belief.sd_error / sd),
            ("density", np.abs(curve - density).max() / peak, belief.error / peak),
        ]
    return found


def _on_grid(model, given, spans=None, nodes=96):
    """Each free variable's nodes, masses and densities, by a Gauss rule on every axis of the joint."""
    spans, draws = spans or {}, model.sample(2000, rng=0)
    free = [name for name in model.variables if name not in given]
    base, volumes = np.polynomial.legendre.leggauss(nodes)
    rules = {}
    for name in free:
        if name in model.levels:
            rules[name] = np.arange(len(model.levels[name])), np.ones(len(model.levels[name]))
        else:
            low, high = spans.get(name, draws[name].mean() + np.array([-6.5, 6.5]) * draws[name].std())
            rules[name] = low + (high - low) * (base + 1) / 2, volumes * (high - low) / 2
    points, volumes = (
        np.meshgrid(*part, indexing="ij", sparse=True) for part in zip(*rules.values(), strict=True)
    )
    joint = model.pdf(dict(zip(free, points, strict=True)) | given)
    for volume in volumes:
        joint = joint * volume
    masses = {name: np.einsum(joint, range(len(free)), [i]) / joint.sum() for i, name in enumerate(free)}
    return {name: (x, masses[name], masses[name] / volume) for name, (x, volume) in rules.items()}


def _random(rng, levels=0, size=4):
    graph = random_admg(size, rng, arrows=0.7, arcs=0.35)
    discrete = rng.choice(graph.nodes, levels, replace=False).tolist()
    model = cdn.random_model(graph, dict.fromkeys(discrete, 3), rng=rng)
    name = graph.order[rng.integers(size - 2, size)]
    return model, {name: model.sample(1, rng=rng)[name].iloc[0]}


def _copulas(rng):
    model, given = _random(rng)
    return model, {"given": given}, _on_grid(model, given)


def _hybrid(rng):
    model, given = _random(rng, levels=2, size=5)
    return model, {"given": given}, _on_grid(model, given, nodes=72)


def _mixtures(rng):
    model, given = _random(rng)
    typical = model.typical_sample()
    experts = {name: default_experts(line, typical) for name, line in model.marginals.items()}
    model = cdn.MixedCDN(model.graph, experts)
    return model, {"given": given}, _on_grid(model, given, nodes=128)


def _bounded(rng):
    model, given = _random(rng)
    name, low = model.graph.order[1], rng.uniform(-1, 1)
    between = {name: (low, low + 1.5)}
    return model, {"given": given, "between": between}, _on_grid(model, given, between)


def _sharp_chain(rng, size=16):
    """Normal variables seen through precise and surprising readings. Mixtures of one hide the closed form."""
    names = [f"X{i}" for i in range(size)]
    lines = {
        name: cdn.LinearGaussian(names[max(i - 1, 0) : i], 0, [0.8][:i], 0.6) for i, name in enumerate(names)
    }
    read = rng.choice(names, 3, replace=False).tolist()
    lines |= {f"Y{name}": cdn.LinearGaussian([name], 0, [1], 10 ** rng.uniform(-2, 0)) for name in read}
    graph = cdn.ADMG(list(lines), [(parent, name) for name, line in lines.items() for parent in line.parents])
    given = {f"Y{name}": rng.normal(0, 2) for name in read}
    mean, cov = gaussian_moments(cdn.MixedCDN(graph, lines))
    gain = np.linalg.solve(cov[size:, size:], cov[size:, :size]).T
    means, sds = (
        gain @ (list(given.values()) - mean[size:]),
        np.sqrt(np.diag(cov[:size, :size] - gain @ cov[size:, :size])),
    )
    z = np.linspace(-7, 7, 141)
    truths = {
        name: (m + s * z, stats.norm.pdf(z) / 10, stats.norm.pdf(z) / s)
        for name, m, s in zip(names, means, sds, strict=True)
    }
    mixtures = {
        name: cdn.Experts(one.parents, [0], [one.weights], [one.scale], [0], [[0] * len(one.parents)])
        for name, one in lines.items()
    }
    return cdn.MixedCDN(graph, mixtures), {"given": given}, truths
