"""The Data tab and the fitting functions on Bayesian and Markov networks."""

import numpy as np
import pytest

import cdn_core as cdn
from explorer.state.opening import examples
from explorer.state.tab_settings import DataSettings
from tests.explorer.test_data_tab import Page


@pytest.mark.parametrize("families", ["keep", "choose"])
def test_a_fitted_dag_keeps_its_kind_and_types(families):
    before = DataSettings.changed(examples()["sprinkler"], families=families)
    page = Page(before).use("rows", "5000").use("simulate")
    assert "unordered" in page.text and "Intervals" not in page.text
    page.use("fit")
    assert page.model != before.model
    assert (page.workspace.document.kind, page.model.types) == ("dag", before.model.types)
    for name, table in before.model.marginals.items():
        np.testing.assert_allclose(page.model.marginals[name].probabilities, table.probabilities, atol=0.06)
    page.use("view:held-out").use("run:held-out")
    assert not page.study.error and "held-out" in page.study.findings


@pytest.mark.parametrize("key", ["hidden-markov", "ising"])
def test_simulated_rows_bear_out_the_claims(key):
    page = Page(examples()[key]).use("simulate").use("view:claims").use("run:claims")
    assert "The data contradict none of" in page.text
    assert "also at-most" not in page.text
    assert ("Fit the drawing" in page.text) == ("Held-out" in page.text) == (key != "ising")


def test_a_factor_graph_is_tested_but_not_fitted():
    model = examples()["ising"].model
    frame = model.sample(2000, rng=0)
    assert cdn.check_claims(model, frame, "S1 _||_ S5 | S2").contradicted
    for target in (model, model.graph):
        with pytest.raises(cdn.ModelError, match="A factor graph cannot be fitted"):
            cdn.fit(target, frame)


def test_an_unordered_condition_is_never_a_minimum():
    model = examples()["burglary"].model
    (result,) = cdn.check_claims(model, model.sample(500, rng=0), examples()["burglary"].claim).results
    assert result.claim.given == ("Alarm",) and not result.claim.at_min


def test_a_parent_of_a_continuous_column_enters_by_level():
    tables = {
        "A": cdn.ProbabilityTable([], ["p", "q", "r"], [0.2, 0.3, 0.5], ordered=False),
        "B": cdn.ProbabilityTable(["A"], ["x", "y"], [[0.5, 0.5]] * 3, ordered=False),
    }
    model = cdn.MixedCDN(cdn.parse_graph("A -> B"), tables)
    frame = model.sample(200, rng=0).assign(B=np.random.default_rng(0).normal(size=200))
    fitted = cdn.fit(model, frame)
    assert not fitted.types["A"].ordered
    assert fitted.marginals["B"].codings == (("p", "q", "r"),)
