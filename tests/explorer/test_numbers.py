"""What is typed in a number field or a table is what the model gets."""

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.errors import CDNError
from cdn_core.formats.document import document_of
from explorer.shell.form import typed_number
from tests.explorer.test_inspector import InspectorPage

READ = {
    **dict.fromkeys(
        ["0.25", " .25 ", "0,25", "1/4", "1 / 4", "25%", "25 %", "2.5e-1", "+0.25", "0,5/2"], 0.25
    ),
    "1/6": 1 / 6,
    "−1/3": -1 / 3,
    "12,5%": 0.125,
    "0,125": 0.125,
    "1.234": 1.234,
    "1e-05": 1e-5,
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "10 000": 10_000,
    "1.2346e+05": 123_460,
    "-0": 0,
    "5.": 5,
}
REFUSED = [
    "1,234",
    "1/0",
    "1/2/3",
    "1 1/2",
    "1½",
    "/2",
    "1/",
    "10²",
    "5-",
    "(5)",
    "$5",
    "inf",
    "nan",
    "1e999",
    "1_0",
]


@pytest.mark.parametrize("text", READ)
def test_a_number_is_read_as_it_was_meant(text):
    assert typed_number(text) == READ[text]


@pytest.mark.parametrize("text", REFUSED)
def test_anything_doubtful_is_refused_by_name(text):
    with pytest.raises(CDNError) as caught:
        typed_number(text)
    assert f"“{text}”" in str(caught.value)


class Typist(InspectorPage):
    """On a CDN's table of nine cells, or on a conditional table of three rows."""

    def __init__(self, conditional):
        table = cdn.CDN([cdn.Table(["A", "B"], np.full((3, 3), 1 / 9))])
        rows = cdn.random_model(cdn.parse_graph("dag { A -> B }"), 3, 0)
        self.owner = "B" if conditional else "φ1"
        super().__init__(document_of(rows if conditional else table), self.owner)

    @property
    def pmf(self):
        return np.array((self.model.marginals if self.owner == "B" else self.model.factors)[self.owner].pmf)

    def type(self, cell, text):
        self.use("cell:{}.{}".format(*divmod(cell, 3)), text)


@pytest.mark.parametrize("conditional", [False, True])
def test_a_table_typed_in_any_order_with_slips_and_breaks_is_the_table(conditional):
    rng, typist = np.random.default_rng(0), Typist(conditional)
    for _ in range(12):
        counts = rng.multinomial(12, [1 / 3] * 3, 3) if conditional else rng.multinomial(12, [1 / 9] * 9)
        slip = rng.integers(9)
        for cell in rng.permutation(9):
            typist.type(cell, "0.99" if cell == slip else f"{counts.flat[cell]}/12")
            if rng.random() < 0.2:
                typist.select("A")
                typist.select(typist.owner)
        typist.type(slip, f"{counts.flat[slip]}/12")
        np.testing.assert_allclose(typist.pmf.flat, counts.ravel() / 12, atol=1e-13)
        assert "does not sum" not in typist.text


def test_a_typed_cell_gives_way_only_when_it_must_and_says_so():
    typist = Typist(conditional=True)
    typist.type(0, "0.7")
    typist.type(1, "0.6")
    np.testing.assert_allclose(typist.pmf[0], [0.4, 0.6, 0])
    assert "A = 0, B = 0 holds 0.4 in place of your 0.7" in typist.text
    assert [key for key, one in typist.controls().items() if "data-entered" in one] == ["cell:0.1"]


def test_an_undone_cell_does_not_come_back():
    typist = Typist(conditional=False)
    typist.type(0, "0.5")
    with typist.workspace.handling():
        typist.workspace.undo()
    typist.type(1, "0.2")
    assert typist.pmf.flat[:2] == pytest.approx([1 / 9, 0.2])
