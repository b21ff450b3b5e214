"""What a user of any model sees: its types, its help, its completions and its errors."""

import inspect
import pydoc

import pytest

import cdn_core as cdn
from cdn_core.models.mixed.defaults import MARGINALS
from cdn_core.models.ordinal import CONTINUOUS, VariableType

PLAIN = cdn.CDN([cdn.Gaussian(["X", "Y"])], ordinal={"Y": cdn.Ordinal(["low", "high"])})
MIXED = cdn.MixedCDN(
    cdn.parse_graph("dag { X -> Y }"), {"Y": cdn.OrderedProbit(["X"], ["low", "high"], [1], [0])}
)
QUERIES = ["logpdf", "pdf", "logcdf", "cdf", "log_probability", "probability", "quantile", "sample"]

both = pytest.mark.parametrize("model", [PLAIN, MIXED])


@both
def test_levels_follow_from_types(model):
    assert model.types == {"X": CONTINUOUS, "Y": VariableType(("low", "high"))}
    assert model.levels == {"Y": ("low", "high")}


def test_discrete_and_ordered_are_separate_questions():
    types = [CONTINUOUS, VariableType(("a", "b")), VariableType(("a", "b"), ordered=False)]
    assert [(each.discrete, each.ordered, each.ordinal) for each in types] == [
        (False, True, False),
        (True, True, True),
        (True, False, False),
    ]


@pytest.mark.parametrize("family", MARGINALS.values())
def test_a_marginal_family_saves_all_of_its_own_arguments(family):
    shared = {"parents", "levels"} if family.discrete else {"parents"}
    shared |= {"ordered"} if family in (cdn.ProbabilityTable, cdn.Softmax) else set()  # saved with the levels
    assert set(inspect.signature(family).parameters) == shared | set(family.saved_fields)


@both
def test_tab_completion_lists_only_what_users_call(model):
    own = {"factors", "all_factors", "ordinal", "latent"} if model is PLAIN else {"marginals", "copulas"}
    shared = {*QUERIES, "beliefs", "conditional_cdfs", "do", "renamed"}
    shared |= {"graph", "variables", "types", "levels"}
    assert {name for name in dir(model) if not name.startswith("_")} == own | shared


@pytest.mark.parametrize(
    "query", [*(getattr(PLAIN, name) for name in QUERIES), PLAIN.beliefs, cdn.stochastic_order]
)
def test_help_names_and_explains_the_conditions(query):
    assert {"given", "at_most", "above", "between"} <= inspect.signature(query).parameters.keys()
    assert all(
        meaning in pydoc.render_doc(query) for meaning in ["Z = z", "Z ≤ z", "Z > z", "low < Z ≤ high"]
    )


@pytest.mark.parametrize(
    ("keyword", "hint"),
    [
        ("atmost", 'Did you mean "at_most"'),
        ("below", 'Did you mean "at_most"'),
        ("at_least", 'Did you mean "above"'),
        ("evidence", 'Did you mean "given"'),
        ("Y", "write given={'Y': ...}"),
        ("colour", '"colour". Its conditions are given, at_most, above, between and do.'),
    ],
)
def test_a_wrong_keyword_gets_a_suggestion(keyword, hint):
    with pytest.raises(cdn.QueryError, match=hint):
        PLAIN.logpdf({"X": 0}, **{keyword: {"Y": 0}})


def test_a_seed_by_another_name_gets_a_suggestion():
    with pytest.raises(cdn.QueryError, match='Did you mean "rng"'):
        PLAIN.sample(5, random_state=0)


def test_the_checks_take_a_claim_as_text():
    claim, text = cdn.Claim("X", "Y"), "X _||_ Y"
    assert cdn.measure_gap(MIXED, text) == cdn.measure_gap(MIXED, claim) == cdn.claim_picture(MIXED, text).gap


def test_a_curve_draws_a_gap_within_its_tolerance_as_zero():
    pmf = [[0.4, 0.1], [0.1, 0.4]]
    curve = cdn.gap_curve(
        cdn.CDN([cdn.Table(["A", "B"], pmf), cdn.Table(["B", "C"], pmf)]), "A _||_ C | B", "B"
    )
    assert curve.significant.tolist() == [0, curve.gaps[1]]
    assert 0 < curve.noise < 1e-8 < curve.gaps[1]
