"""A list of claims gives the same verdicts however it was copied."""

import csv
import io

import pytest

import cdn_core as cdn
from cdn_core.formats.pasted_claims import MAX_CLAIMS, verdicts_csv

GRAPH = cdn.parse_graph("dag { A -> B -> C -> D }")
FIRST, SECOND = "A _||_ C | B", "A _||_ D"


def read(text, graph=GRAPH):
    return [
        (str(each.claim), each.negated) if each.claim else each.message
        for each in cdn.judge_list(graph, text)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1. A ⊥ C | B,\r\n\r\n2. A ⊥ D.\r\n",
        "(a) A ⊥⊥ C | B;\n(b) A ⊥⊥ D, and",
        "i) A ⫫ C | B\nii) A ⫫ D",
        "• A ⊥ C | B\n- A ⊥ D",
        "* **H1:** A is independent of C given B.\n* H2: A and D are independent.",
        "1\tA ⊥ C | B\n2\tA ⊥ D",
        "1.A ⊥ C | B\n[2] A ⊥ D",
        "𝐴 ⊥ 𝐶 ∣ 𝐵,   (3.1)\n𝐴 ⊥ 𝐷.   (3.2)",
        "A ⊥ C | B; A ⊥ D",
        r"$A \perp C \mid B$, and $A \perp D$.",
        r"$A \perp\!\!\!\perp C \mid B$, \\ $A \perp D$. \\",
        "\\begin{align*}\n A &\\indep C \\mid B, \\label{eq:1} \\\\[2pt]\n% no\n"
        " A &\\indep D. \\nonumber\n\\end{align*}",
        "\\begin{itemize}\n\\item[(i)] $A \\perp C \\mid B$;\n\\item \\(A \\perp D.\\)\n\\end{itemize}",
        "The model implies the following conditional independences:\nA ⊥ C | B\nA ⊥ D",
        "> impliedConditionalIndependencies(g)\n## A _||_ C | B\n#> A _||_ D",
        '[1] "A _||_ C | B"\n[2] "A _||_ D"',
        "      estimate p.value 2.5% 97.5%\nA _||_ C | B -0.01 0.65 -0.07 0.04\nA _||_ D 0.3 1.2e-09 0.2 0.4",
        "# A tibble: 2 × 5\n independence estimate p.value `2.5%` `97.5%`\n <chr> <dbl> <dbl> <dbl> <dbl>\n"
        "1 A _||_ C | B 0.01 0.6 -0.1 0.1\n2 A _||_ D 0.3 0.001 0.2 0.4",
        "  set a b conditioning_set conditioned_on\n1 1 A C {B} <chr [1]>\n2 2 A D <NA> <chr [0]>",
    ],
)
def test_a_list_as_it_is_copied(text):
    assert read(text) == [(FIRST, False), (SECOND, False)]


@pytest.mark.parametrize(
    "text",
    [
        r"1. $A \not\perp C \mid B$,",
        r"A \not\!\perp\!\!\!\perp C \mid B",
        r"A \nperp C \mid B",
        "A ⊥\u0338 C | B",
        "A \u0338⊥⊥ C | B",
        "A 6⊥⊥ C | B",
        "A _|/|_ C | B",
        "¬(A ⊥ C | B)",
        "A is not independent of C given B.",
        "A and C aren't d-separated given B",
        "A and C are conditionally dependent given B",
        "A is d-connected to C given B",
    ],
)
def test_a_negated_claim(text):
    (found,) = cdn.judge_list(GRAPH, text)
    assert (str(found.claim), found.negated, found.outcome, found.agrees) == (FIRST, True, "ruled out", False)


def test_a_bad_line_has_its_own_message_and_is_kept():
    found = cdn.judge_list(GRAPH, f"1. A ⊥ Z,\n\n=1+1\n{SECOND}\n{'A' * 3000}\nA \\not\\perp Y\nA ⊥ C | B; Z")
    assert [each.line for each in found] == [1, 3, 4, 5, 6, 7]
    faults = ['named "Z"', "independence sign", "", "limit is 2,000", 'named "Y"', 'named "Z"']
    assert all(fault in each.message for fault, each in zip(faults, found, strict=True))
    rows = list(csv.DictReader(io.StringIO(verdicts_csv(found))))
    assert [(row["text"], row["verdict"]) for row in rows[:3]] == [
        ("1. A ⊥ Z,", "not read"),
        ("'=1+1", "not read"),
        (SECOND, "not implied"),
    ]


def test_names_that_look_like_numbering_stay_names():
    graph = cdn.ADMG([*"123456a", "R&D"])
    text = "1 _||_ 2 | 3 4 5\n(a) ⊥ 6\n(1), 2 ⊥ R&D\n2. 1 ⊥ 2 | (3)\n1 6⊥ 2"
    wanted = ["1 _||_ 2 | 3, 4, 5", "a _||_ 6", '1, 2 _||_ "R&D"', "1 _||_ 2 | 3", "1, 6 _||_ 2"]
    assert read(text, graph) == [(claim, False) for claim in wanted]


def test_an_abbreviation_by_r_is_read_only_if_it_has_one_meaning():
    graph = cdn.ADMG(["Coach", "Genetics", "Smoking", "Smoked", "Var10"])
    first, *others = cdn.judge_list(graph, "Coch _||_ Gntc\nCoch _||_ Smok\nCoch _||_ Var1")
    assert str(first.claim) == "Coach _||_ Genetics" and "Gntc is read as Genetics" in first.message
    assert [each.outcome for each in others] == ["not read"] * 2


def test_limits():
    for text, fault in (("A ⊥ C\n" * (MAX_CLAIMS + 1), "1,000 claims"), ("\n" * 200_001, "200,000")):
        with pytest.raises(cdn.QueryError, match=fault):
            cdn.judge_list(GRAPH, text)


def test_r_tables_that_are_wrapped_or_cut_short():
    wrapped = "  rmsea x2 df p.value\nA _||_ C | B 0.01 1.2 2 0.5\n  rmsea 97.5%\nA _||_ D 0.0712"
    assert read(wrapped) == [(FIRST, False), (SECOND, False)]
    for row in ("1 A _||_ C~ 0.01 0.6 -0.1 0.1", "1 A _||_ C | B,… 0.01 0.6 -0.1 0.1"):
        assert "cut this claim short" in read(row)[0]
    tibble = "set a b conditioning_set conditioned_on\n1 1 Blood pressure Age {} <chr [0]>"
    assert read(tibble, cdn.ADMG(["Age", "Blood pressure"])) == [('"Blood pressure" _||_ Age', False)]
