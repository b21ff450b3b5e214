"""What must hold of the manual's example family once it is listed. `test_catalogue.py` runs this."""

import re

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.editing.family_switching import with_family
from cdn_core.factors.catalogue import FAMILIES, default_factor, family_of
from cdn_core.formats.document import document_of
from cdn_core.formats.script import to_python
from explorer.inspector.formulas import factor_formula
from explorer.views.terms import Indexed


@pytest.fixture
def factor():
    return default_factor("logistic", ["X1", "X2"]).with_parameters([3, 2, 0.5])


def test_its_printed_formula_is_its_cdf(factor):
    text = re.sub("<.*?>", "", str(factor_formula("f", factor, Indexed(factor.variables))))
    assert text == "f(X1, X2) = (1 + e−(X1 − μ)/σ + e−(X2 − μ)/σ)−α"
    assert cdn.CDN([factor]).cdf({"X1": 1, "X2": 4}) == pytest.approx((1 + np.exp(1) + np.exp(-0.5)) ** -0.5)


def test_it_switches_to_and_from_every_family(factor):
    assert FAMILIES["logistic"] == "Generalised logistic"
    for key in FAMILIES:
        assert family_of(with_family(factor, key)) == key
        assert family_of(with_family(default_factor(key, factor.variables), "logistic")) == "logistic"
    copula = with_family(factor, "copula-clayton")
    assert copula.log_partial([1, 4], (0, 1)) == pytest.approx(factor.log_partial([1, 4], (0, 1)))
    back = with_family(with_family(factor, "gaussian"), "logistic")
    assert (back.loc, back.scale, back.alpha) == pytest.approx((3, 2, 0.5))


def test_a_fit_recovers_its_parameters(factor):
    start = cdn.CDN([default_factor("logistic", factor.variables)])
    [found] = cdn.fit(start, cdn.CDN([factor]).sample(4000, rng=0)).factors.values()
    assert (found.loc, found.scale, found.alpha) == pytest.approx((3, 2, 0.5), rel=0.1)


def test_it_is_saved_and_exported(factor, tmp_path):
    model, namespace = cdn.CDN([factor]), {}
    cdn.save_model(model, tmp_path / "model.json")
    assert cdn.load_model(tmp_path / "model.json") == model
    exec(to_python(document_of(model)), namespace)
    assert namespace["model"] == model
