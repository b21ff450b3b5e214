"""What the question box says while there is no B: what A can depend on, and the way to its Markov blanket."""

from functools import partial

import htpy as h
from htpy import Node

from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.dependence import dependents, markov_blanket
from cdn_core.graphs.names import Phrase, named
from explorer.shell.form import Form
from explorer.state.edits.claim_edits import with_claim
from explorer.state.workspace import Workspace
from explorer.views.wording import phrase


def shaded_variables(document: Document) -> tuple[str, ...] | None:
    """The variables that A can depend on, or None unless A is asked about alone."""
    claim = document.claim
    alone = claim.a and not claim.b and document.model.graph.selected.isdisjoint(claim.a)
    return dependents(document.model, claim) if alone else None


def dependence_note(document: Document) -> Node:
    """The shading in words."""
    claim, shaded = document.claim, shaded_variables(document)
    if shaded is None:
        return None
    under = " under these conditions" if claim.conditions or document.model.graph.selected else ""
    what = Phrase(named(shaded), " (shaded)") if shaded else "no other variable"
    sentence = Phrase(named(claim.a), " can depend on ", what, under, ".")
    return h.p(data_dependents=str(len(shaded)))[phrase(sentence, claim.roles)]


def blanket_button(form: Form, workspace: Workspace) -> Node:
    """The link that asks about A given its Markov blanket."""
    hint = "Ask about A given its Markov blanket, in place of the present conditions"
    return form.button(
        "blanket", "Markov blanket", partial(_ask_blanket, workspace), class_="link", title=hint
    )


def _ask_blanket(workspace: Workspace) -> None:
    model, claim = workspace.document.model, workspace.document.claim
    blanket = markov_blanket(model, claim.a)
    kept = {each.name: each for each in claim.conditions if each.kind == "value"}
    sample = [each for each in claim.conditions if each.name in model.graph.selected]
    given = [kept.get(name, Condition(name)) for name in blanket]
    workspace.edit(with_claim, Claim(claim.a, (), [*given, *sample]))
    rest = f"{named(blanket)}. Given that, no" if blanket else "empty. No"
    workspace.notify(f"The Markov blanket of {named(claim.a)} is {rest} other observed variable matters.")
