import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdn_core import ADMG, CDN, Ordinal, QueryError, Sigmoid, independent, judge
from cdn_core.graphs.claim_latex import claim_to_latex, claims_to_latex
from cdn_core.graphs.claims import Claim, Condition, parse_claim
from cdn_core.graphs.kinds import CONDITION_KINDS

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
        "A and B are conditionally independent of C, given D observed, E at most −0.5 and F at its minimum.",
        "{A, B} and C are independent conditional on D, E <= -0.5, and F = min",
        r"\[ A \cup B \perp_d C \;\middle|\; D,\ E \leqslant -5 \times 10^{-1},\ F = \text{min}. \]",
        '"A, B _||_ C | D, ""E"" <= -0.5, F = min"',
    ],
)
def test_spellings(text):
    assert parse_claim(text) == FULL


PRINTED = [
    r"$X_{1} \perp X_{3} \,|\, X_{2}$",
    r"$$X_1 \perp \!\!\! \perp X_3 \mid X_2$$",
    r"\(X_1\perp\mkern-10mu\perp X_3\vert X_2\)",
    r"\left(\mathbf{X}_1 \mathbin{\bot} \mathbf{X_3} \big| \mathit{X}_{2}\right)",
    r"X_1~\indep~X_3~\given~X_2,",
    r"\begin{equation} X_1 \perp_{\mathcal{G}} X_3 \text{ given } X_2. \end{equation}",
    r"\ensuremath{X_1 \Perp X_3 \mid X_2}",
    "$X_1$ is independent of $X_3$ given $X_2$.",
    "X₁ ⫫ X₃ ∣ X₂.",
    "✕\nX1⫫X3 | X2\n",
    "𝑋 1 ⊥ ⊥ 𝑋 3 | 𝑋 2",
    "X1 and X3 are conditionally independent of each other given X2.",
    "Given X2, X1 is independent of X3",
    "Is X1 independent of X3 given X2?",
    "X1 is d-separated from X3 given the value of X2",
]


@pytest.mark.parametrize("text", PRINTED)
@pytest.mark.parametrize("names", [("X1", "X2", "X3"), ("X_1", "X_2", "X_3"), ("X₁", "X₂", "X₃")])
def test_claims_as_papers_print_them(text, names):
    assert parse_claim(text, ADMG(names)) == Claim.of(names[0], names[2], names[1])


def test_printed_names():
    assert parse_claim(r"X₁ \perp \text{blood pressure} | \theta_{2}, \textbf{age}") == Claim.of(
        "X1", "blood pressure", ["θ2", "age"]
    )
    assert parse_claim("A is conditionally independent of D given B and C") == Claim.of("A", "D", ["B", "C"])
    assert parse_claim(r"A \perp B \mid X = x", MODEL) == Claim.of("A", "B", "X")


@pytest.mark.parametrize(
    "name", ["X_1", "X₁", "X.", "and", "observed", "cost$", "df$x", "salt and pepper", "BP at most", "a~"]
)
def test_a_known_name_needs_no_quotes(name):
    graph = ADMG(["A", "B", "X1", "X", name])
    assert parse_claim(f"A _||_ B | {name}", graph) == Claim.of("A", "B", name)
    assert parse_claim(f"A, {name} _||_ B", graph) == Claim.of(["A", name], "B")


@pytest.mark.parametrize(
    "given",
    ["{B, D} <= 0", "{D, B} <= 0", "(B D) ≤ 0", r"\{B, D\} \leq 0", "{{B, D} <= 0}", "(B, D) <= (0, 0)"],
)
def test_a_relation_applies_to_the_whole_group(given):
    graph = ADMG(bidirected=[("A", "B"), ("B", "C"), ("C", "D")])
    claim = parse_claim(f"A _||_ C | {given}", graph)
    assert set(claim.conditions) == {Condition("B", "at_most", 0), Condition("D", "at_most", 0)}
    assert judge(graph, claim)


def test_groups_among_other_conditions():
    assert str(parse_claim("A ⊥ B | {C, D} = min, (E, F) = (1, high) and {G, H} <= ?, {I, J}")) == (
        "A _||_ B | C = min, D = min, E = 1, F = high, G <= ?, H <= ?, I, J"
    )


def test_a_full_stop_is_kept_where_it_may_be_part_of_a_level():
    graph = ADMG(["A", "B", "C"])
    assert parse_claim("A _||_ B | C = approx.", graph).conditions == (Condition("C", "value", "approx."),)
    assert parse_claim("A _||_ B | C = min.", graph).at_min == ("C",)
    assert parse_claim("A _||_ B | grade = low.", MODEL).conditions[0].value == "low"


def test_a_mapping_keeps_its_values():
    chain = CDN([Sigmoid(["A", "B"]), Sigmoid(["B", "C"])], ordinal={"B": Ordinal(["low", "high"])})
    assert independent(chain, "A", "C", given={"B": "low"})
    assert not independent(chain, "A", "C", given={"B": "high"})
    with pytest.raises(QueryError, match=r"use Claim\.of"):
        Claim("A", "C", "B")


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
        Condition(name, data.draw(st.sampled_from(CONDITION_KINDS)), data.draw(values)) for name in chosen[3:]
    ]
    claim = Claim(chosen[:2], chosen[2:3], conditions)
    assert (
        parse_claim(str(claim)) == parse_claim(str(claim), ADMG(chosen, [("tail end", "head end")])) == claim
    )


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
        (r"A \not\perp B", 'Leave out the "not"'),
        ("A ⊥\u0338 B", 'Leave out the "not"'),
        ("A is not conditionally independent of B", 'Leave out the "not"'),
        ("A ⊥ B given grade and X <= 0", "apply to grade as well as X"),
        ("A ⊥ B | (grade, X) = (1, 2, 3)", "one for each; got 3"),
        ("A ⊥ B | grade, X} <= 0", "never opened"),
        ("A ⊥ B | {grade = 1, X} <= 0", "Unexpected ="),
        ("A, B and X are independent", "each set in braces"),
        (r"A ⊥ B | X \geq 1", "cannot use"),
        (r"A ⊥ B, \dots", r"Unexpected \\dots"),
        ("A ⊥ B | A", '"A" is both'),
        ("A ⊥ Grade", 'Did you mean "grade"'),
        pytest.param("A" * 1_000_001, "the limit", id="too long"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(QueryError, match=message):
        parse_claim(text, MODEL)


def test_renaming_keeps_the_values():
    assert str(FULL.renamed({"E": "e e", "A": "Z"})) == 'Z, B _||_ C | D = ?, "e e" <= -0.5, F = min'


def test_latex_keeps_names_as_text():
    claim = Claim("a_b$", [r"\input", "X1"], [Condition("Z", "at_most", 1e-20)])
    assert claim_to_latex(claim) == (
        r"\textrm{a\_b\$} \mathrel{\perp\!\!\!\perp} \{\textrm{\textbackslash{}input}, X_{1}\} "
        r"\mid Z \leq 1 \times 10^{-20}"
    )
    assert claims_to_latex([claim, FULL]).count(r"\item") == 2
    assert "enumerate" not in claims_to_latex([])
