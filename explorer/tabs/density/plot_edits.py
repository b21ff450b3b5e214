"""The edits of the tab's controls: of the question while the plot follows it, else of its own settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim
from explorer.state.edits.claim_edits import with_claim, with_evidence, without_evidence
from explorer.state.tab_settings import DensitySettings, Held, Relation, value_at
from explorer.tabs.density.choices import choices_of, held_evidence


def following(document: Document, follow: bool) -> Document:
    """Make the plot follow the question, or let it go its own way from where it is."""
    settings = DensitySettings.of(document)
    if follow:
        defaults = {key: value for key, value in DensitySettings() if key in DensitySettings.own_fields}
        return DensitySettings.changed(document, free_variables=settings.moved, **defaults)
    if settings.own:
        return document
    choices = choices_of(document)
    x, y, *groups = (*choices.variables, "")[:2] + choices.variables[2:] if choices.variables else ("", "")
    own: dict[str, Any] = {"x_variable": x, "y_variable": y, "one_axis": not y}
    own["point_variables"] = settings.moved
    if choices.view == "conditional":
        own["group_variables"] = groups
    elif choices.view == "order":
        own["first_variables"], own["second_variables"] = choices.compared
    held = held_evidence(document.model, document.claim)
    if choices.view == "point":
        observed = {name: one.value for name, one in held.items() if one.relation in ("value", "do")}
        own["point_variables"] = settings.moved | observed
    return DensitySettings.changed(document, held_variables=held, **own)


def with_axes(document: Document, x: str, y: str) -> Document:
    """Plot ``x`` against ``y``, or alone if that is "". They head A and B, whose other members stay."""
    claim = document.claim
    if DensitySettings.of(document).own:
        held = _held_except(document, x, y)
        return DensitySettings.changed(
            document, x_variable=x, y_variable=y, one_axis=not y, held_variables=held
        )

    def headed(side: tuple[str, ...], name: str) -> list[str]:
        rest = side if name in side else side[1:]
        return [name, *(other for other in rest if other not in (x, y))]

    if x in claim.b and y in claim.a:
        claim = Claim(claim.b, claim.a, claim.conditions)
    return (
        _with_sides(document, headed(claim.a, x), headed(claim.b, y)) if y else _with_sides(document, [x], [])
    )


def with_point(document: Document, coordinates: Mapping[str, float]) -> Document:
    """Move these coordinates of the point."""
    settings = DensitySettings.of(document)
    field = "point_variables" if settings.own else "free_variables"
    return DensitySettings.changed(document, **{field: {**settings.moved, **coordinates}})


def with_groups(document: Document, groups: Sequence[str]) -> Document:
    """Show p(A | B) within each value of these further variables of B."""
    x, y = choices_of(document).variables[:2]
    if DensitySettings.of(document).own:
        return DensitySettings.changed(
            document,
            x_variable=x,
            y_variable=y,
            group_variables=groups,
            held_variables=_held_except(document, *groups),
        )
    rest = [name for name in document.claim.a if name not in (x, y, *groups)]
    return _with_sides(document, [x, *rest], [y, *groups])


def with_compared(document: Document, first: Sequence[str], second: Sequence[str]) -> Document:
    """Compare two sets. If they share a variable they cannot be A and B, so the plot goes its own way."""
    if DensitySettings.of(document).own or set(first) & set(second):
        return DensitySettings.changed(
            following(document, False), first_variables=first, second_variables=second
        )
    return _with_sides(document, first, second)


def with_condition(document: Document, name: str, relation: Relation, coordinate: float | None) -> Document:
    """Hold ``name``. Only the question can leave its value to be a typical one, and it has no "above"."""
    if relation == "above" or DensitySettings.of(document).own:
        document = following(document, False)
        held = {**_held_except(document), name: {"relation": relation, "value": coordinate}}
        return DensitySettings.changed(document, held_variables=held)
    value = None if coordinate is None else value_at(document.model, name, coordinate)
    return with_evidence(document, name, value, relation)


def without_condition(document: Document, name: str) -> Document:
    """Marginalise ``name``."""
    if DensitySettings.of(document).own:
        choices = choices_of(document)
        document = DensitySettings.changed(document, held_variables=_held_except(document, name))
        # If that was the last of its own settings, the plot must not turn to the question unasked.
        if not DensitySettings.of(document).own:
            x, y = (*choices.variables, "")[:2]
            return DensitySettings.changed(document, x_variable=x, y_variable=y)
        return document
    return without_evidence(document, name)


def _with_sides(document: Document, a: Sequence[str], b: Sequence[str]) -> Document:
    kept = [each for each in document.claim.conditions if each.name not in (*a, *b)]
    return with_claim(document, Claim(a, b, kept))


def _held_except(document: Document, *names: str) -> Mapping[str, Held]:
    held = DensitySettings.of(document).held_variables
    return {name: one for name, one in held.items() if name not in names}
