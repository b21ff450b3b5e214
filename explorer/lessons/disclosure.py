"""Which part of the page, if any, is showing the answer to a question that is still open.

Every control works during a lesson, so a student can look an answer up. The question then says so.
"""

from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim
from explorer.lessons.questions import (
    AboutClaim,
    Adjustment,
    Blanket,
    DistrictQuestion,
    Question,
    claim_structure,
)
from explorer.state.settings import Showing
from explorer.state.tab_settings import TAB, EffectSettings, IndependenceSettings
from explorer.views.diagrams import twin_view


def disclosure(question: Question, shown: Document, asked: Document) -> str:
    """A sentence, if the document ``shown`` gives away the answer about the document ``asked``."""
    if isinstance(question, AboutClaim):
        return claim_disclosure(shown, asked)
    if isinstance(question, Adjustment):
        return effect_disclosure(shown, asked)
    if shown.model.graph != asked.model.graph:
        return ""
    if isinstance(question, Blanket) and shown.claim.a == (question.variable,):
        if not shown.claim.b:
            return "The shading and the Markov blanket link give this answer away."
        if Showing.of(shown).tab == TAB:
            return "The Independence tab can give this answer away."
    if isinstance(question, Blanket) and twin_view(shown) == "moral":
        return "The equivalent view may give this answer away."
    if isinstance(question, DistrictQuestion) and twin_view(shown) == "districts":
        return "The Districts view gives this answer away."
    return ""


def claim_disclosure(shown: Document, asked: Document) -> str:
    """The same for a question about the claim of ``asked``."""
    if shown.model.graph != asked.model.graph:
        return ""
    wanted = claim_structure(asked.claim, asked.model)
    if any(claim_structure(claim, shown.model) == wanted for claim in (shown.claim, *shown.pinned)):
        return "The page’s verdict on this claim is on screen."
    if shades_answer(shown, asked):
        return "The shading gives the graph’s verdict away."
    if Showing.of(shown).tab == TAB and IndependenceSettings.of(shown).view == "list":
        return "The list of independences may give this answer away."
    return ""


def shades_answer(shown: Document, asked: Document) -> bool:
    """Whether ``shown`` shades what one side of the asked claim can depend on, under the same conditions."""
    own, claim = claim_structure(shown.claim, shown.model), asked.claim
    halves = (Claim(side, (), claim.conditions) for side in (claim.a, claim.b))
    return any(claim_structure(half, asked.model) == own for half in halves)


def effect_disclosure(shown: Document, asked: Document) -> str:
    """The same for a question about the effect that ``asked`` marks."""
    ours, theirs = (
        (each.model.graph, {*each.effect.exposure}, {*each.effect.outcome}) for each in (shown, asked)
    )
    is_open = Showing.of(shown).tab == EffectSettings.section
    return "The Effect tab gives this answer away." if is_open and ours == theirs else ""
