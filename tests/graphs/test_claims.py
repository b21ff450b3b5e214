import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdn_core import ADMG, CDN, Ordinal, QueryError, Sigmoid
from cdn_core.graphs.claim_latex import claim_to_latex, claims_to_latex
from cdn_core.graphs.claims import KINDS, Claim, Condition, parse_claim

FULL = Claim(["A", "B"], "C", [Condition("D"), Condition("E", "at_most", -0.5), Condition("F", "at_min")])
MODEL = CDN(
    [Sigmoid(["A", "B", "grade", "stars", "X"])],
    ordinal={"grade": Ordinal(["low", "min", "very high"]), "stars": Ordinal(["1", "2", "3"])},
)


@pytest.mark.parametrize(
    "text",
    [
        "A, B _||_ C | D, E <= -0.5, F = min",
        "A,B_||_C|D,E<=-.5,F=min",
        "{A, B} ⊥ {C} | {D, E ≤ −0.5, F = MIN}",
        "(A; B ⫫ C ∣ D; E =< - 5e-1; F == minimum,)",
        "\ufeff 'A' “B” ⊥⊥ \"C\" |\u00a0D,\r\n E <= -0.5, F <= min",
        r"$\{A, B\} \perp\!\!\!\perp C \mid D, E \leq -0.5, F = \min$",
        "A, B are independent of C given D, E <= -0.5, F = min",
    ],
)
def test_spellings(text):
    assert parse_claim(text) == FULL


def test_spaces_join_words_unless_the_graph_knows_each():
    graph = ADMG(["blood pressure", "A", "B", "log(x)", "x'"])
    assert parse_claim("blood pressure ⊥ A B | log(x) x'", graph) == Claim.of(
        "blood pressure", ["A", "B"], ["log(x)", "x'"]
    )
    assert parse_claim(" ") == parse_claim("{} _||_ {} | ∅") == Claim()


awkward = st.sampled_from(["min", "given", "is", "independent", "of", "_", "1", "?", 'a"b\\c', "_||_", "$x$"])
names = st.lists((awkward | st.text(min_size=1, max_size=6)).filter(str.strip), unique=True, max_size=6)
values = st.none() | st.floats(allow_nan=False, allow_infinity=False) | awkward | st.text(max_size=4)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(names, st.data())
def test_any_claim_parses_back(chosen, data):
    conditions = [
        Condition(name, data.draw(st.sampled_from(KINDS)), data.draw(values)) for name in chosen[3:]
    ]
    claim = Claim(chosen[:2], chosen[2:3], conditions)
    assert parse_claim(str(claim)) == parse_claim(str(claim), ADMG(chosen)) == claim


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("grade = very high", "very high"),
        ("grade = 0", "low"),
        ('grade = "min"', "min"),
        ("stars = 1.0", "1"),
    ],
)
def test_a_model_names_the_levels(text, value):
    claim = parse_claim(f"A ⊥ B | {text}", MODEL)
    assert claim.conditions[0].value == value
    assert parse_claim(str(claim), MODEL) == claim


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A B", "exactly one independence sign"),
        ("A ⊥ B | X | grade", "at most one bar"),
        ("A ⊥ B | X > 1", "cannot use >"),
        ('A ⊥ "B', "never closed"),
        ("A = 1 ⊥ B", "Unexpected ="),
        ("A ⊥ B | X =", 'Cannot read the condition "X ="'),
        ("A ⊥ B | X != 1", "cannot use !="),
        ("A ⊥ B | X = 1e999", "finite number"),
        ("A ⊥ B | X = high", '"X" is continuous'),
        ("A ⊥ B | stars = 0", "Its levels are 1, 2 and 3"),
        ("A ⊥ B | A", '"A" is both'),
        ("A ⊥ Grade", 'Did you mean "grade"'),
        pytest.param("A" * 1_000_001, "the limit", id="too long"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(QueryError, match=message):
        parse_claim(text, MODEL)


def test_renaming_keeps_the_values():
    assert str(FULL.renamed({"E": "e e", "A": "Z"})) == 'Z, B _||_ C | D, "e e" <= -0.5, F = min'


def test_latex_keeps_names_as_text():
    claim = Claim("a_b$", [r"\input", "X1"], [Condition("Z", "at_most", 1e-20)])
    assert claim_to_latex(claim) == (
        r"\textrm{a\_b\$} \mathrel{\perp\!\!\!\perp} \{\textrm{\textbackslash{}input}, X_{1}\} "
        r"\mid Z \leq 1 \times 10^{-20}"
    )
    assert claims_to_latex([claim, FULL]).count(r"\item") == 2
    assert "enumerate" not in claims_to_latex([])
