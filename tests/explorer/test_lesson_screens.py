"""What each bundled step puts beside its question: nothing about another claim, and not the answer."""

import re

import htpy as h
import pytest

from cdn_core.graphs.claims import parse_claim
from explorer.lessons.lesson_file import bundled, texts
from explorer.lessons.questions import AboutClaim, DistrictQuestion, Number, Order, claim_structure
from explorer.lessons.task import Task
from explorer.pages.explore_page import explore_page
from explorer.shell import typeset
from explorer.shell.frame import Site
from explorer.shell.live import Live
from explorer.shell.prose import prose
from explorer.state.settings import Showing
from explorer.state.tab_settings import DensitySettings, IndependenceSettings
from explorer.tabs.density.choices import choices_of
from explorer.views.diagrams import twin_view

STEPS = {f"{key}-{n}": step for key in texts() for n, step in enumerate(bundled(key).steps, 1)}


def steps(*kinds):
    chosen = {name: step for name, step in STEPS.items() if isinstance(step.question, kinds)}
    return pytest.mark.parametrize("step", chosen.values(), ids=chosen)


def open_view(document):
    tab = Showing.of(document).tab
    settings = {"density": DensitySettings, "independence": IndependenceSettings}.get(tab)
    return settings.of(document).view if settings else tab


def words(html):
    return re.sub(r"<sub>\d+</sub>|(?<=ψ)\d+|<[^>]*>", " ", str(html))  # the index of a name is no number


@pytest.fixture
def page_text(monkeypatch):
    def text_of(document):
        panes, build = [], Live.__init__
        monkeypatch.setattr(
            Live, "__init__", lambda pane, *a, **k: build(pane, *a, **k) or panes.append(pane)
        )
        explore_page(Site(), document)
        monkeypatch.undo()
        with panes[0]._visit.handling():
            pass
        return " ".join(words(pane.html) for pane in panes if "data-lesson" not in pane.html)

    return text_of


@steps(object)
def test_only_a_tasks_own_goals_have_a_verdict_on_screen(step):
    document, model = step.document, step.document.model
    goals = re.findall(r"(?:implied|holds)\((.*?)\)", " ".join(getattr(step.question, "goals", [])))
    for claim in [document.claim, *document.pinned]:
        assert not (claim.a and claim.b) or any(
            claim_structure(claim, model) == claim_structure(parse_claim(goal, model), model)
            for goal in goals
        )
    assert isinstance(step.question, Task) or open_view(document) not in ("list", "order")
    assert twin_view(document) != "projection"


@steps(AboutClaim)
def test_the_two_sides_are_pictured_only_with_the_answer_and_only_as_asked(step):
    claim = step.answered.claim
    assert open_view(step.document) in ("joint", "reason", "data")
    if open_view(step.document) == "joint":
        axes = set(choices_of(step.document).variables)
        assert not (axes & set(claim.a) and axes & set(claim.b))
    assert open_view(step.answered) in ("joint", "picture", "reason", "data")
    if open_view(step.answered) == "joint":
        held = DensitySettings.of(step.answered).held_variables
        assert choices_of(step.answered).variables == claim.a + claim.b
        assert {name: each.relation for name, each in held.items()} == {
            c.name: c.kind for c in claim.conditions
        }


@steps(Order)
def test_the_order_that_is_shown_is_the_one_that_was_asked(step):
    assert open_view(step.answered) == "order"
    assert choices_of(step.answered).compared == ((step.question.first,), (step.question.second,))


@steps(DistrictQuestion)
def test_the_district_is_not_drawn(step):
    assert step.question.variable not in step.document.model.variables


def shows(text, number):
    return bool(
        re.search(rf"(?<![\d.]){re.escape(words(h.fragment[typeset.number(number)]).strip())}(?!\.?\d)", text)
    )


@steps(Number)
def test_the_number_is_not_printed(step, page_text):
    solution = step.question.solve(step.answered)
    said = words(h.fragment[[prose(text) for text in (step.title, step.text, step.try_this)]])
    text = said + page_text(step.document)
    if solution.answer in range(5):  # any page has these as indices, so look for the thing counted as well
        assert (
            f"{solution.answer:g} {step.question.value.removeprefix('count(')[:-1].split()[-1]}" not in text
        )
    else:
        assert not shows(text, solution.answer)


@pytest.mark.parametrize("name", ["dsp-chain-2", "dsp-loop-1"])
def test_a_printed_number_would_be_found(name, page_text):
    step = STEPS[name]
    assert shows(page_text(step.answered), step.question.solve(step.answered).answer)
