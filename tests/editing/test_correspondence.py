import pytest

import cdn_core as cdn
from cdn_core.editing.correspondence import fitted_claim
from cdn_core.editing.editor import editor_of
from cdn_core.graphs.claims import Claim, Condition


@pytest.mark.parametrize("kind", ["value", "at_most"])
def test_a_condition_on_the_only_level_goes_when_its_variable_becomes_continuous(kind):
    before = cdn.CDN([cdn.Gaussian(["A", "B", "C"])], ordinal={"C": cdn.Ordinal(["all"])})
    after = editor_of(before).with_continuous(["C"])
    claim = Claim(["A"], ["B"], [Condition("C", kind, "all")])
    assert fitted_claim(claim, before, after) == Claim(["A"], ["B"])
