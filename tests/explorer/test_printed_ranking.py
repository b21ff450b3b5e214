"""The ranking lab's formulas, evaluated at the numbers that the page shows beside them."""

import json
import math
import re
from itertools import combinations, permutations

import numpy as np
import pytest

from explorer.views.canvas import Canvas
from tests.explorer.test_ranking_lab import Tab
from tests.oracles.formulas import evaluate
from tests.oracles.printed import number, parse

# Each ordering, with every preference that it implies as a winner's letter and a loser's.
ORDERINGS = {
    "a > b > c > d": ["ab", "ac", "ad", "bc", "bd", "cd"],
    "a > b, c, d": ["ab", "ac", "ad"],
    "a, b > c": ["ac", "bc"],
    "a > b, c > d": ["ab", "ac", "ad", "bd", "cd"],
    "a > b; c > d": ["ab", "cd"],
    "a > b": ["ab"],
}


class Reader(Tab):
    """The Orderings tab with an ordering typed in, and scores drawn at random."""

    def __init__(self, text):
        super().__init__("orderings")
        self.use("order", text)
        rng = np.random.default_rng(0)
        self.scores = {item: round(rng.uniform(-2, 2), 2) for item in sorted(set(re.findall("[a-d]", text)))}
        for item, score in self.scores.items():
            self.use(f"score:{item}", str(score))
        (self.page,) = parse(next(p.html for p in self.panes if "data-probability" in p.html)).find(
            "probabilities"
        )
        self.margins = {pair: self.margin(*pair) for pair in ORDERINGS[text]}

    def margin(self, winner, loser):
        (right,) = re.findall(r"m = (.*?)\. ", self.page.text)
        return evaluate(right.replace("score", "s"), {"s": self.scores.get, "a": winner, "b": loser})

    def row(self, title):
        """A model's probability, what it has one function for, and that function."""
        rows = [row.find("td") for row in self.page.find("tbody")[0].find("tr")]
        (cells,) = (cells for cells in rows if cells[0].text.startswith(title))
        return number(cells[1].text), cells[2].text, cells[3].formula

    def product(self, title):
        """The product of a model's printed function, taken as often as its row says."""
        _, scope, formula = self.row(title)
        margins = self.margins
        groups = {
            "each preference": [[m] for m in margins.values()],
            "two preferences": list(combinations(margins.values(), 2)),
            "each winner": [[m for pair, m in margins.items() if pair[0] == w] for w in self.scores],
        }[scope]
        return math.prod(function(formula, group) for group in groups if group)


def function(formula, margins):
    """A printed function at these margins, which m and m′ name in turn, and over which Σ sums."""
    formula = formula.replace("m′", "n")
    if summed := re.search(r"Σ (.*)\)", formula):
        total = sum(evaluate(summed[1], {"m": m}) for m in margins)
        return evaluate(formula.replace(f"Σ {summed[1]}", "S"), {"S": total})
    return evaluate(formula, dict(zip("mn", margins, strict=False)))


@pytest.mark.parametrize("text", ORDERINGS)
@pytest.mark.parametrize("title", ["Bradley-Terry", "All pairs"])
def test_the_printed_functions_multiply_to_the_printed_probability(text, title):
    reader = Reader(text)
    assert reader.product(title) == pytest.approx(reader.row(title)[0], rel=1e-3)


@pytest.mark.parametrize("text", ORDERINGS)
def test_plackett_luce_is_the_sum_over_complete_orderings_and_any_other_product_is_shown(text):
    reader, total = Reader(text), 0.0
    for order in permutations(reader.scores):
        if all(order.index(winner) < order.index(loser) for winner, loser in ORDERINGS[text]):
            weights = [math.exp(reader.scores[item]) for item in order]
            total += math.prod(weight / sum(weights[k:]) for k, weight in enumerate(weights))
    probability = reader.row("Plackett-Luce")[0]
    assert probability == pytest.approx(total, rel=1e-3)
    product = re.search(r"product is (.*?)\. It", reader.page.text)
    assert reader.product("Plackett-Luce") == pytest.approx(
        number(product[1]) if product else total, rel=1e-3
    )


def test_the_numbers_on_the_drawn_cdn_are_the_printed_margins():
    reader = Reader("a > b, c > d")
    notes = dict(json.loads(reader.views[0].select(Canvas)[1].marking)["notes"])
    shown = {name.replace("≻", ""): number(note) for name, note in notes.items()}
    assert shown == pytest.approx(reader.margins, abs=0.005)
