"""A gap's value ± tolerance covers the largest difference at its probes, by normal theory."""

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.factors.roles import Value
from cdn_core.models.checks import gap
from cdn_core.models.checks.gap import Gap, gaps_at
from tests.oracles.disguise import disguised

NAMES = list("ABCDEF")
WEIGHTS = np.diag([0.8] * 5, -1) + np.diag([-0.35, 0.3, -0.5, 0.4], -2)
SCORES = stats.norm.ppf([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])


def measured(a, b, given, values):
    """The gaps of a linear model that has to be simulated, and the true one, which no value alters."""
    lines = {
        name: cdn.LinearGaussian([NAMES[j] for j in np.flatnonzero(row)], 0, row[row != 0], 1)
        for name, row in zip(NAMES, WEIGHTS, strict=True)
    }
    graph = cdn.ADMG(NAMES, [(parent, name) for name, line in lines.items() for parent in line.parents])
    root = np.linalg.inv(np.eye(len(NAMES)) - WEIGHTS)[[NAMES.index(name) for name in (a, b, given)]]
    cov = root @ root.T
    slopes = cov[:2, 2] / cov[2, 2]
    rest = cov[:2, :2] - np.outer(slopes, cov[2, :2])
    deviations = np.sqrt(np.diag(rest))
    marks = {v: slopes[i] * values + deviations[i] * SCORES[:, None] for i, v in enumerate((a, b))}
    model, claim = disguised(cdn.MixedCDN(graph, lines)), cdn.Claim.of(a, b, given)
    found = gaps_at(model, claim, {given: Value(values)}, marks, len(values))
    return found, 2 / np.pi * abs(np.arcsin(rest[0, 1] / deviations.prod()))


@pytest.mark.parametrize("names", ["AFC", "BED"])
def test_a_sampled_curve_covers_the_true_gap_closely(names):
    found, truth = measured(*names, np.array([-1.0, 0.0, 2.0]))
    assert all(abs(each.value - truth) < each.tolerance < 0.02 and not each.holds for each in found)


def test_coarse_integrals_cover_it_too(monkeypatch):
    monkeypatch.setattr(gap, "sampled_differences", lambda *_: {})
    monkeypatch.setattr(gap, "_CAREFUL_QUERIES", 1)
    found, truth = measured(*"AFC", np.array([-1.0, 0.0, 2.0]))
    assert all(abs(each.value - truth) <= each.tolerance <= 1 for each in found)


@pytest.mark.parametrize(
    ("value", "tolerance", "words"),
    [
        (0.0133, 0.004, "are dependent: at the points tried the gap is 0.013 ± 0.005,"),
        (0.3449, 0.016, "the gap is 0.34 ± 0.03,"),
        (0.0133, 0.0116, "the gap is between 0.001 and 0.025,"),
        (0.003, 0.004, "the gap is 0, to within an error of 0.007."),
        (0.05, 0.2, "is between 0 and 0.3: too coarse"),
    ],
)
def test_the_sentence_leaves_out_nothing_that_the_tolerance_allows(value, tolerance, words):
    assert words in Gap(cdn.Claim("A", "B"), value, tolerance, ("A", "B"), exhaustive=False).sentence
