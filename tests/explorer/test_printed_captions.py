"""The formulas beside the Density and Independence plots, read as printed and then worked out.

The model is one Gaussian factor, so every density and CDF is an integral of SciPy's normal density, or one
table, so every probability is a sum of its cells.
"""

import itertools
import json
import math
import re

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core.models.checks.gap import Gap
from explorer.tabs.independence.picture_view import _figure
from tests.explorer.asking import IndependencePage, asking
from tests.explorer.networks import LEVELS, STONE_FACTORS, STONES, probability
from tests.explorer.test_density_tab import Tab
from tests.oracles.formulas import evaluate
from tests.oracles.printed import number, parse

MEAN = np.array([0.3, -0.5, 1.0])
COV = np.array([[1, 0.5, 0.3], [0.5, 2, -0.6], [0.3, -0.6, 1.5]])
NORMAL = cdn.CDN([cdn.Gaussian(list("XYZ"), mean=MEAN, cov=COV)])
CELLS = np.random.default_rng(3).dirichlet(np.ones(27)).reshape(3, 3, 3)
TABLE = cdn.CDN([cdn.Table(list("XYZ"), CELLS)])
POINTS = {NORMAL: {"X": 0.4, "Y": -1.25, "Z": 0.75}, TABLE: {"X": 2, "Y": 0, "Z": 1}}
_COMPARE = {"=": np.equal, "≤": np.less_equal, ">": np.greater}


def measure(model, event):
    """The probability of an event, which maps a name to (sign, value); a density in each continuous "="."""
    if model is TABLE:
        inside = np.ones(CELLS.shape, bool)
        for name, (sign, value) in event.items():
            inside &= _COMPARE[sign](np.indices(CELLS.shape)["XYZ".index(name)], value)
        return CELLS[inside].sum()
    if not event:
        return 1.0
    places = ["XYZ".index(name) for name in event]
    nodes, weights = zip(*(_quadrature(*condition) for condition in event.values()), strict=True)
    density = stats.multivariate_normal(MEAN[places], COV[np.ix_(places, places)]).pdf
    values = density(np.array(list(itertools.product(*nodes))))
    return float(np.sum(values * np.prod(list(itertools.product(*weights)), axis=1)))


def _quadrature(sign, value):
    if sign == "=":
        return [value], [1.0]
    low, high = (-10, value) if sign == "≤" else (value, 10)
    nodes, weights = np.polynomial.legendre.leggauss(32)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


def read(model, text):
    """The names of the arguments of a formula such as "log p(X, Y | Z ≤ 0.5)", and its function of them."""
    log, letter, arguments, given = re.fullmatch(r"(log )?([pF])\(([^|]*?)(?: \| (.*))?\)", text).groups()
    names, terms = arguments.split(", "), [term.split("\xa0") for term in (given or "").split(", ") if term]
    condition = {name: (sign, number(value)) for name, sign, value in terms}

    def function(*values):
        event = {name: ("≤" if letter == "F" else "=", x) for name, x in zip(names, values, strict=True)}
        value = measure(model, event | condition) / measure(model, condition)
        return math.log(value) if log else value

    return names, function


def formulas(tab, part):
    return [each.text for line in parse(tab.caption).find(part) for each in line.find("math")]


def assert_plotted(tab, model, text):
    """The heatmap holds the values of the formula."""
    names, function = read(model, text)
    (xs, ys), data = tab.points, tab.data()
    assert data["x_name"] + data["y_name"] == names
    for i, j in (len(xs) // 2, len(ys) // 3), (2 * len(xs) // 3, len(ys) // 2):
        assert data["image"][0][j, i] == pytest.approx(function(xs[i], ys[j, 0]), rel=1e-4)


each_model = pytest.mark.parametrize("model", [NORMAL, TABLE], ids=["normal", "table"])
each_scale = pytest.mark.parametrize("scale", ["pdf", "log", "cdf"])
each_relation = pytest.mark.parametrize("relation", [None, "value", "at_most", "above"])


def held(model, relation):
    return {"Z": {"relation": relation, "value": POINTS[model]["Z"]}} if relation else {}


@each_model
@each_scale
@each_relation
def test_the_heading_of_joint_is_what_is_plotted(model, scale, relation):
    tab = Tab(model, x_variable="Y", y_variable="X", scale=scale, held_variables=held(model, relation))
    (heading,) = formulas(tab, "heading")
    assert_plotted(tab, model, heading)


@each_model
@each_scale
def test_the_heading_of_factors_is_the_first_tile(model, scale):
    tab = Tab(model, view="factors", scale=scale)
    (names, function), tiles = read(model, *formulas(tab, "heading")), tab.data("density-tiles")
    xs, ys = (parse_labels(tiles[key][0]) for key in ("x_labels", "y_labels"))
    i, j = len(xs) // 2, len(ys) // 3
    assert [tiles["x_name"][0], tiles["y_name"][0]] == names
    assert tiles["values"][0][j, i] == pytest.approx(function(xs[i], ys[j]), rel=1e-3)


def parse_labels(text):
    return [number(label) for label in json.loads(text)]


@each_model
@each_relation
def test_the_heading_of_order_is_the_two_curves(model, relation):
    compared = {"first_variables": ["X"], "second_variables": ["Y"]}
    tab = Tab(model, view="order", held_variables=held(model, relation), **compared)
    for text, source in zip(formulas(tab, "heading"), ("density-curve", "density-curve:second"), strict=True):
        (names, function), curve = read(model, text), tab.data(source)
        place = len(curve["at"]) // 2
        assert names == curve["name"][:1]
        assert curve["value"][place] == pytest.approx(function(number(curve["at"][place])), rel=1e-3)


@each_model
@each_scale
def test_the_equations_at_a_point_and_its_slice(model, scale):
    tab = Tab(model, view="point", scale=scale, point_variables=POINTS[model])
    (arguments,), findings = formulas(tab, "heading"), formulas(tab, "finding")
    *equations, plotted = findings
    assert len(equations) == (3 if scale == "cdf" else 2)
    for equation in equations:
        left, value, *error = re.split(" = | ± ", equation)
        names, function = read(model, left + arguments)
        wanted = function(*(POINTS[model][name] for name in names))
        assert number(value) == pytest.approx(wanted, rel=1e-5, abs=sum(map(number, error)))
    assert_plotted(tab, model, plotted)


@pytest.mark.parametrize("given", ["", " | Z = 1", " | Z <= 1"])
def test_the_gap_is_what_its_definition_gives(given):
    page = IndependencePage(asking(TABLE, "X _||_ Y" + given))
    screen = parse(page.html)
    (figure,) = screen.find("gap")
    definitions = re.findall(
        r"gap (?:is|=) (\d+) max \|(.*?)\|", f"{figure.attributes['title']} {screen.text}"
    )
    assert len(definitions) == (1 if given else 2)
    condition = {"Z": ("≤" if "<" in given else "=", 1)} if given else {}

    def cdf(*arguments):
        return measure(TABLE, dict(arguments) | condition) / measure(TABLE, condition)

    for factor, difference in definitions:
        differences = [
            evaluate(difference, {"F": cdf, "a": ("X", ("≤", x)), "b": ("Y", ("≤", y))})
            for x, y in np.ndindex(3, 3)
        ]
        gap = int(factor) * np.abs(differences).max()
        assert number(figure.find("strong")[0].text) == pytest.approx(gap, rel=5e-3)
        assert number(re.search(r"the gap is (\S+), out of 1", screen.text)[1]) == pytest.approx(
            gap, rel=5e-3
        )


@each_scale
@each_relation
@pytest.mark.parametrize("given", ["Y", "Z"])
def test_the_heading_of_a_conditional_is_what_is_plotted(scale, relation, given):
    conditions = held(NORMAL, relation)
    tab = Tab(
        NORMAL, view="conditional", x_variable="X", y_variable=given, scale=scale, held_variables=conditions
    )
    (heading,), (xs, ys) = formulas(tab, "heading"), tab.points
    for i, j in (len(xs) // 2, len(ys) // 3), (2 * len(xs) // 3, len(ys) // 2):
        names, function = read(NORMAL, heading.replace(f"| {given}", f"| {given}\xa0=\xa0{ys[j, 0]}"))
        assert names == ["X"]
        assert tab.data()["image"][0][j, i] == pytest.approx(function(xs[i]), rel=1e-4)


def test_each_tile_of_a_conditional_is_at_the_values_in_its_title():
    tab = Tab(asking(NORMAL, "X _||_ Y, Z"), view="conditional")
    assert formulas(tab, "heading") == ["p(X | Y)", "p(X | Y, Z)"]
    tiles = tab.data("density-tiles")
    titles = [json.loads(tile)["title"] for tile in tab.data("density-tiles:frames")["tile"]]
    assert len(titles) == len(tiles["values"]) == 4
    for place, title in enumerate(titles):
        xs, ys = (parse_labels(tiles[key][place]) for key in ("x_labels", "y_labels"))
        group = "" if title == "overall" else ", " + title.replace(" ", "\xa0")
        _, function = read(NORMAL, f"p(X | Y\xa0=\xa0{ys[20]}{group})")
        assert tiles["values"][place][20, 30] == pytest.approx(function(xs[30]), rel=1e-3)


@pytest.mark.parametrize("claim", ["X _||_ Y", "Y _||_ X"])
def test_a_conditional_of_a_discrete_and_a_continuous_variable(claim):
    model = cdn.CDN(NORMAL.factors, ordinal={"Y": cdn.Ordinal(2, [0.0])})
    tab = Tab(asking(model, claim), view="conditional")
    x = tab.points[0][50]
    for level, side in enumerate([("≤", 0), (">", 0)]):
        given = {"Y": side} if claim[0] == "X" else {"X": ("=", x)}
        wanted = measure(NORMAL, {"X": ("=", x), "Y": side}) / measure(NORMAL, given)
        assert tab.data()["image"][0][level, 50] == pytest.approx(wanted, rel=1e-4)


def table_rows(table):
    """The texts of the cells of each row, with the heads first."""
    rows = re.findall(r"<tr.*?</tr>", table)
    return [[re.sub("<[^>]*>", "", cell) for cell in re.findall(r"<t[hd]\b.*?</t[hd]>", row)] for row in rows]


@pytest.mark.parametrize("model", [STONES, STONE_FACTORS], ids=["dag", "factor"])
def test_the_rates_overall_and_within_each_group(model):
    tab = Tab(asking(model, "cured _||_ treatment, size"), view="conditional")
    assert formulas(tab, "heading") == ["p(cured | treatment)", "p(cured | treatment, size)"]
    heads, *rows = table_rows(tab.caption)
    assert heads == ["size", "treatment", "cured\xa0= no", "cured\xa0= yes", "share"] and len(rows) == 9
    for size, treatment, *rates, share in rows:
        given = {"treatment": treatment} | ({} if size == "overall" else {"size": size})
        assert number(share) == pytest.approx(probability(**given), abs=5.1e-4)
        if probability(**given) == 0:
            assert rates == ["cannot occur"]
            continue
        wanted = [probability(cured=level, **given) / probability(**given) for level in LEVELS["cured"]]
        assert list(map(number, rates)) == pytest.approx(wanted, abs=5.1e-4)


@pytest.mark.parametrize(("model", "normaliser"), [(STONES, 1), (STONE_FACTORS, 10)], ids=["dag", "factor"])
def test_the_printed_tables_multiply_to_the_joint(model, normaliser):
    tab = Tab(asking(model, "cured _||_ size"), view="factors")
    tables = [table_rows(each) for each in re.findall(r"<table.*?</table>", tab.caption)]
    for levels in itertools.product(*LEVELS.values()):
        at, product = dict(zip(LEVELS, levels, strict=True)), 1.0
        for heads, *rows in tables:
            names = [head for head in heads if head in at]
            (row,) = [row for row in rows if row[: len(names)] == [at[name] for name in names]]
            last = heads[-1].partition("\xa0")[0]
            product *= number(row[heads.index(f"{last}\xa0= {at[last]}")])
        assert product / normaliser == pytest.approx(probability(**at))


def test_the_numbers_on_the_margins_of_a_joint_table():
    numbers = Tab(TABLE, x_variable="X", y_variable="Z").data("density:numbers")["text"]
    assert list(map(number, numbers)) == pytest.approx([*CELLS.sum((1, 2)), *CELLS.sum((0, 1))], abs=5e-4)


def test_the_gap_of_unordered_variables_is_what_its_definition_gives():
    screen = parse(IndependencePage(asking(STONES, "treatment _||_ cured")).html)
    (figure,) = screen.find("gap")
    factor, difference = re.search(r"gap = (\d+) max \|(.*?)\|", screen.text).groups()
    names = {"P": lambda *arguments: probability(**dict(arguments))}
    differences = [
        evaluate(difference, {**names, "a": ("treatment", a), "b": ("cured", b)})
        for a, b in itertools.product(LEVELS["treatment"], LEVELS["cured"])
    ]
    assert number(figure.find("strong")[0].text) == pytest.approx(
        int(factor) * np.abs(differences).max(), rel=5e-3
    )


@pytest.mark.parametrize(
    "value, tolerance, shown", [(0.63, 0.37, "≥ 0.2"), (0.034, 0.031, "≥ 0.003"), (0.63, 0.02, "≈ 0.63")]
)
def test_a_coarse_gap_is_headed_by_its_lower_bound(value, tolerance, shown):
    gap = Gap(cdn.parse_claim("A _||_ B"), value, tolerance, ("A", "B"), False)
    assert parse(str(_figure(gap, "F", ""))).find("strong")[0].text == shown
