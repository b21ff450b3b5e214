"""Tasks about whole graphs, blankets and adjustment sets, for lecturers and students."""

from dataclasses import replace
from random import Random

import pytest

from cdn_core import ADMG, MixedCDN, parse_graph
from cdn_core.errors import FormatError
from cdn_core.formats.document import Document, document_of
from cdn_core.formats.link import packed
from cdn_core.graphs.claims import Claim, parse_claim
from explorer.lessons.lesson import parse_file
from explorer.lessons.lesson_file import answer_key, faults_of, parse_lesson
from explorer.lessons.questions import NO_SET, Adjustment, Blanket
from explorer.state.edits.claim_edits import with_claim
from explorer.state.edits.graph_edits import connect
from explorer.state.held_graph import held_in
from explorer.state.settings import Showing
from tests.explorer.student import Student
from tests.oracles import small_graphs as oracle

NAMES = tuple("ABCD")
EXACTLY = 'kind = "task"\nimplies_exactly = ["A _||_ B", "D _||_ A, B | C"]\n'
EQUIVALENT = 'kind = "task"\nequivalent_to = "fork"\n'
ADJUST = 'kind = "adjustment"\nexposure = "X"\noutcome = "Y"\n'


def lesson(question, model="blank", step=""):
    return f"""title = "Whole graphs"
[models]
blank = "dag {{ A B C D }}"
fork = "dag {{ A <- B -> C -> D }}"
chain = "dag {{ A -> B -> C -> D }}"
hidden = "dag {{ A -> B <-> C <- D }}"
causes = "dag {{ X <- Z -> Y; X -> M -> Y; W -> X }}"
front = "dag {{ X -> M -> Y; X <-> Y }}"
[[step]]
title = "One"
text = "Text."
model = "{model}"
{step}
[step.question]
ask = "Do it."
{question}"""


def step_of(*parts, **options):
    return parse_lesson(lesson(*parts, **options)).steps[0]


def student_at(*parts, **options):
    return Student(**{"lesson-text": packed(lesson(*parts, **options))})


def unplaced(graph):
    return Document("admg", MixedCDN(graph), {})


def faults(*parts, **options):
    try:
        return " ".join(faults_of(parse_lesson(lesson(*parts, **options))))
    except FormatError as error:
        return str(error)


@pytest.mark.parametrize(
    ("question", "target", "answers"),
    [(EXACTLY, "A -> C <- B; C -> D", 1), (EQUIVALENT, "A -> B -> C -> D", 4)],
)
def test_just_the_right_dags_pass_and_the_others_get_a_simplest_counterexample(question, target, answers):
    task, right = step_of(question).question, 0
    wanted = oracle.independences(parse_graph(f"dag {{ {target} }}"))
    for graph in oracle.graphs_of("dag", NAMES):
        solution, differing = task.solve(unplaced(graph)), oracle.independences(graph) ^ wanted
        assert solution.answer == (not differing)
        right += solution.answer
        if differing:
            verdict = solution.counterexample.verdict
            shown = oracle.elementary(*verdict.claim.a, *verdict.claim.b, verdict.claim.given)
            assert shown in differing and len(shown[1]) == min(len(given) for _, given in differing)
            assert bool(verdict) != (shown in wanted)
    assert right == answers


@pytest.mark.parametrize(
    ("text", "leave", "words"),
    [
        ("dag { A -> B -> C }", None, "needs D"),
        ("dag { A -> B -> C -> E }", None, "needs D"),
        ("dag { A -> B -> C -> D; E }", None, "add E"),
        ("dag { A -> B -> C -> D; D [latent] }", None, "make D latent"),
        ("dag { A -> B -> C -> D; D [selected] }", None, "make D selected"),
        ("dag { A <- U -> B -> C -> D; U [latent] }", "latent", "make U latent"),
        ("dag { A -> B -> C -> D -> S; S [selected] }", "selected", "make S selected"),
        ("graph { A -- B -- C -- D }", "kind", "this is a factor graph"),
    ],
)
def test_no_other_change_passes_without_leave(text, leave, words):
    drawn = document_of(parse_graph(text))
    refused = step_of(EQUIVALENT).question.solve(drawn)
    assert not refused.answer and words in refused.counterexample.words
    allowed = f'["{leave}"]' if leave else '["variables", "latent", "selected", "kind"]'
    assert step_of(f"{EQUIVALENT}allow = {allowed}").question.solve(drawn).answer == bool(leave)


def test_within_restricts_the_edges():
    drawn = document_of(parse_graph("dag { A <-> B -> C -> D }"))
    step = step_of(f'{EQUIVALENT}within = "dag"')
    assert step.document.kind == "dag" and step_of(EQUIVALENT).question.solve(drawn).answer
    assert len(step.question.solve(drawn).counterexample.marks(drawn).lit) == 1


def test_goals_alone_accept_any_model_that_meets_them():
    goals = 'kind = "task"\ngoals = ["not implied(A _||_ B)"]\n'
    drawn = document_of(parse_graph("dag { A -> C <- B; D; C [selected] }"))
    assert step_of(goals).question.solve(drawn).answer
    solved = step_of(f'{goals}model = "chain"').question
    assert solved.solve(drawn).answer and solved.solve(document_of(parse_graph("graph { A -- B }"))).answer
    for rule in ("allow = []", 'within = "dag"'):
        assert not step_of(goals + rule).question.solve(drawn).answer


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ('kind = "task"', "needs goals, equivalent_to or implies_exactly"),
        ('kind = "task"\nequivalent_to = "none"', "equivalent_to: there is no model 'none'"),
        ('kind = "task"\nequivalent_to = "hidden"\nwithin = "dag"', "no DAG on A, B, C and D"),
        ('kind = "task"\nimplies_exactly = ["A _||_ B", "A _||_ B | C"]', "no ADMG on"),
        (f'{EXACTLY}within = "factor"', "no factor graph on"),
        ('kind = "task"\nimplies_exactly = ["A _||_ B | C <= 0"]', "only names"),
        ('kind = "task"\nequivalent_to = "blank"', "is an answer already"),
        (
            f'{EXACTLY}model = "chain"',
            "it is no solution. The graph does not imply that A is independent of B.",
        ),
        ('kind = "blanket"\nvariable = "Q"', "Q"),
        (ADJUST, "X"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(question, words):
    assert words in faults(question)


def test_work_is_not_kept_for_another_target():
    text = lesson(EQUIVALENT)
    assert parse_file(text).step_keys() != parse_file(text.replace("A <- B", "A B")).step_keys()


def test_work_is_not_kept_for_a_message_at_another_point():
    def keys(value, x):
        point = f"view.messages.point_variables = {{ A = {x} }}"
        return parse_file(lesson(f'kind = "number"\nvalue = "{value}"', step=point)).step_keys()

    assert keys("2 * mu(φ1 -> A)", 0) != keys("2 * mu(φ1 -> A)", 1)
    assert keys("P(A <= 0)", 0) == keys("P(A <= 0)", 1)


def test_facts_views_and_marks():
    facts = """facts = ["equivalent(chain, fork)", "not equivalent(hidden, fork)", "equivalent(causes)",
      "adjusts(X -> Y | Z)", "not adjusts(X -> Y)", "not adjusts(X -> Y | Z, M)",
      "adjusts_direct(X -> Y | Z, M)",
      "identified(X -> Y)", "P(Z <= 0 | do(X = 2)) == 0.5", "implied(do(X) _||_ Z)"]
marks = { exposure = "X", outcome = "Y", adjusted = ["Z"] }
view = { showing.tab = "effect", effect.view = "estimand" }
compare = "front"
"""
    question = 'kind = "blanket"\nvariable = "X"\nview.showing.twin = "cpdag"'
    assert faults(question, "causes", facts) == ""
    step = step_of(question, "causes", facts)
    assert step.document.effect.adjusted == ("Z",) and held_in(step.document).graph.bidirected
    assert (Showing.of(step.document).twin, Showing.of(step.answered).twin) == ("compare", "cpdag")
    assert "Only “hidden” implies" in faults(question, "causes", 'facts = ["equivalent(hidden, fork)"]')
    assert list(answer_key(parse_lesson(lesson(ADJUST, "front")))) == ["1. One: no set will do"]


def test_just_the_right_sets_are_accepted():
    names, rng = tuple("XYABC"), Random(0)
    for _ in range(30):
        order = rng.sample(names, 5)
        pairs = [(a, b) for place, a in enumerate(order) for b in order[place + 1 :]]
        graph = ADMG(names, rng.sample(pairs, 5), rng.sample(pairs, rng.randint(0, 1)))
        document, separated = unplaced(graph), oracle.separation_in(graph)
        valid = [{*z} for z in oracle.subsets("ABC") if oracle.is_valid_adjustment(graph, "X", "Y", z)]
        for minimal in (False, True):
            asked = Adjustment(kind="adjustment", exposure="X", outcome="Y", minimal=minimal)
            solution = asked.solve(document)
            assert asked.accepts(solution, NO_SET) == (not valid)
            for z in map(frozenset, oracle.subsets("ABC")):
                right = z in valid and not (minimal and any(other < z for other in valid))
                assert asked.accepts(solution, z) == right == (asked.counterexample(solution, z) is None)
        asked, guesses = Blanket(kind="blanket", variable="X"), list(map(frozenset, oracle.subsets("YABC")))
        blanket = next(z for z in guesses if separated("X", {*"YABC"} - z, z))
        solution = asked.solve(document)
        for z in guesses:
            wrong = asked.counterexample(solution, z)
            assert asked.accepts(solution, z) == (z == blanket) == (wrong is None)
            if wrong:
                claim = wrong.verdict.claim
                assert (
                    separated(claim.a, claim.b, claim.given) == (claim.b[0] in z) != (claim.b[0] in blanket)
                )


def test_the_page_says_when_it_shows_the_answer():
    student = student_at(ADJUST, "causes")
    assert student.document.effect.exposure == ("X",) and "data-disclosed" not in student.html
    assert "The Effect tab gives" in student.do(student.workspace.show, tab="effect").text
    student = student_at('kind = "blanket"\nvariable = "X"', "causes", 'claim = "X _||_ {}"')
    assert not student.document.claim.a
    assert "Markov blanket link" in student.edit(with_claim, Claim("X")).text
    student = student_at('kind = "implied"\nclaim = "A _||_ C | B"', "chain")
    assert "The shading" in student.edit(with_claim, Claim.of("C", (), "B")).text
    assert "verdict on this claim" in student.edit(with_claim, parse_claim("C _||_ A | B")).text
    assert "data-disclosed" not in student.use("answer:yes").html


def test_the_counterexample_is_lit_and_follows_the_edits():
    student = student_at(EXACTLY)
    workspace = student.workspace
    for tail, head in ("AC", "CB", "CD"):
        student.edit(connect, tail, head, "directed")
    assert workspace.counterexample is None
    student.use("check")
    assert student.html.count("data-counterexample") == 1 and "A → C → B is open" in student.text
    assert workspace.counterexample.lit & {*NAMES} == {*"ABC"}
    student.edit(with_claim, parse_claim("A _||_ D"))
    assert workspace.counterexample is None
    student.use("check")
    assert workspace.counterexample.lit
    right = document_of(parse_graph("dag { A -> C <- B; C -> D }")).model
    student.edit(replace, model=right)
    assert student.marks == ["right"] and workspace.counterexample is None
    student.do(workspace.undo)
    assert workspace.counterexample.lit
    student.use("close")
    assert workspace.counterexample is None


def test_a_wrong_set_is_lit_also_after_a_reload():
    student = student_at(ADJUST, "causes").use("member:W", True).use("check").reloaded()
    assert student.marks == ["wrong"] and "X ← Z → Y is open" in student.text
    assert "Z" in student.workspace.counterexample.lit
    assert student_at(ADJUST, "front").use("no-set").reloaded().marks == ["right"]
