"""What an edit loses beyond what it names, worked out by comparing the document before and after it.

An edit that leaves the graph and the levels alone sets parameters, families or claims, and so names all that
it changes. Any other should keep the claim, the pins, and the kind of each variable, factor and marginal.
What a conversion does to the distribution, only the conversion can say.
"""

from collections.abc import Iterator
from dataclasses import replace

from cdn_core.factors.catalogue import FAMILIES, family_of
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition, named_level
from cdn_core.graphs.phrases import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.editing import MARGINALS, kind_of
from cdn_core.models.mixed.model import MixedCDN
from explorer.edits.regraph import fitted_claim, followed_level, restricted
from explorer.edits.renaming import following_renames

Outcome = tuple[Document, tuple[str, ...]]
"""An edited document, and what the edit itself knows that it has lost."""


def losses(before: Document, after: Document) -> tuple[str, ...]:
    """One sentence for each loss."""
    old, new = before.model, after.model
    if old.graph == new.graph and old.levels == new.levels:
        return ()
    before = following_renames(before, new.graph)
    return (*_families(before.model, new), *_claims(before, after))


def _families(old: CDN | MixedCDN, new: CDN | MixedCDN) -> Iterator[str]:
    same_graph = old.graph == new.graph
    if not same_graph and (cut := [v for v in new.levels if v in old.graph.index and v not in old.levels]):
        yield f"A table needs levels, so they are given to {in_words(cut)}."
    if isinstance(old, CDN) and isinstance(new, CDN):
        for name in filter(new.factors.__contains__, old.factors):
            was, now = family_of(old.factors[name]), family_of(new.factors[name])
            if was != now and now != "table":  # a table comes only by choice
                yield f"{name} cannot keep its family: {FAMILIES[was]} becomes {FAMILIES[now]}."
    elif isinstance(old, MixedCDN) and isinstance(new, MixedCDN):
        for name in filter(new.graph.index.__contains__, old.variables):
            was, now = kind_of(old.marginals[name]), kind_of(new.marginals[name])
            if was != now and (name in old.levels) == (name in new.levels):
                yield f"{name} cannot keep its family: {MARGINALS[was]} becomes {MARGINALS[now]}."


def _claims(before: Document, after: Document) -> Iterator[str]:
    old, new = before.model, after.model

    def followed(condition: Condition) -> Condition:
        """The same condition, on its level's new name."""
        name, levels = condition.name, old.levels.get(condition.name)
        if levels is None or condition.value is None:
            return condition
        index = followed_level(old, new, name, levels.index(str(named_level(condition, old.levels).value)))
        return condition if index is None else replace(condition, value=new.levels[name][int(index)])

    def same(claim: Claim) -> Claim:
        return Claim(claim.a, claim.b, map(followed, claim.conditions))

    def fate(heir: Claim) -> str:
        return f"becomes {heir}" if heir.names else "goes"

    # A deleted variable takes along the mark on its node. That is said if another whole claim is left.
    claim = same(before.claim)
    left = restricted(claim, new.graph)
    if after.claim != (claim if left.a and left.b else left):
        yield f"The claim {before.claim} {fate(after.claim)}."
    for pin in (pin for pin in map(same, before.pinned) if pin not in after.pinned):
        heir = fitted_claim(pin, old, new) if set(pin.names) <= set(new.variables) else Claim()
        yield f"The pinned claim {pin} {fate(heir)}."
