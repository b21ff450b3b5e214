"""A verdict's reasons in plain English: why each variable lets a path through, or stops it."""

from dataclasses import dataclass
from itertools import pairwise

from cdn_core.graphs.claim_syntax import show_name, show_value
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.paths import Gates, Link, Path
from cdn_core.graphs.phrases import Name, Phrase, in_words

_STATUS = {None: "unobserved", "value": "observed", "at_most": "bounded above", "at_min": "at its minimum"}


@dataclass(frozen=True)
class Note:
    """What one variable does to the paths through it.

    Attributes
    ----------
    name
        The variable.
    label
        Two or three words, to stand beside the node.
    text
        The full sentence.
    via
        The descendant or parent that opens it, if it takes one.
    """

    name: str
    label: str
    text: Phrase
    via: str | None = None


def claim_in_words(claim: Claim) -> Phrase:
    """Such as "A is independent of B given C observed and D at its minimum". It parses back."""
    verb = " is" if len(claim.a) == 1 else " are"
    a, b = (in_words(list(map(name_in_claim, side)), whole=True) for side in (claim.a, claim.b))
    mixed = not all(condition.is_bare for condition in claim.conditions)
    given = in_words([_condition_in_words(condition, mixed) for condition in claim.conditions], whole=True)
    return Phrase(a, verb, " independent of ", b, " given " if given else "", given)


def name_in_claim(name: str) -> Phrase:
    """A variable, in quotes if its name could be read as more than a name."""
    shown = show_name(name)
    if shown == name:
        return Phrase(Name(name))
    return Phrase('"', Name(name), '"') if shown[1:-1] == name else Phrase(Name(shown))


def passing_notes(gates: Gates, path: Path) -> tuple[Note, ...]:
    """Why each inner variable of an open path lets dependence through."""
    return tuple(_passing_note(gates, before, after) for before, after in pairwise(path.links))


def blocking_note(gates: Gates, name: str, as_collider: set[bool]) -> Note:
    """Why ``name`` stops the paths on which it is a collider (True), or is not one (False)."""
    kind, arrows = gates.kinds.get(name), bool(gates.graph.directed)
    if True not in as_collider:
        label, rest = _STATUS[kind], "so nothing passes along an arrow out of it"
    elif kind is None and arrows:
        label, rest = (
            "unobserved collider",
            "with nothing known of its descendants, so its causes stay unrelated",
        )
    elif kind is None:
        label, rest = "unobserved", "so the hidden causes that meet at it stay unrelated"
    else:
        label = _STATUS[kind]
        rest = "which bounds each of its hidden causes separately, so it does not tie them together"
        if gates.graph.parents(name):
            rest += " (its parents are all fixed)"
        if False in as_collider:
            rest += "; and being constant, it passes nothing to its children"
    what = "an unobserved collider" if label == "unobserved collider" else _STATUS[kind]
    return Note(name, label, Phrase(Name(name), f" is {what}, {rest}."))


def _condition_in_words(condition: Condition, mixed: bool) -> Phrase:
    if condition.kind == "at_min":
        rest = " at its minimum"
    elif condition.value is not None:
        rest = f" {'≤' if condition.kind == 'at_most' else '='} {show_value(condition.value)}"
    elif condition.kind == "at_most":
        rest = " at most some value"
    else:
        rest = " observed" if mixed else ""
    return Phrase(name_in_claim(condition.name), rest)


def _passing_note(gates: Gates, before: Link, after: Link) -> Note:
    name = Name(before.end)
    kind = gates.kinds.get(name)
    if before.sign == "←" or after.sign == "→":
        fork = before.sign == "←" and after.sign == "→"
        label, role = ("fork", "a common cause") if fork else ("chain", "a link in a chain")
        state = "is only bounded above" if kind else "is unobserved"
        text = Phrase(name, f" is {role} and {state}, so it still varies and passes dependence on.")
        return Note(before.end, f"open {label}", text)
    if kind == "value":
        meeting = f"where {before.factor} and {after.factor} meet" if before.factor else "a collider"
        text = Phrase(
            name, f" is {meeting} and is observed: if one cause explains its value, the other need not."
        )
        return Note(before.end, "observed collider", text)
    if kind and (before.sign, after.sign) != ("↔", "↔"):
        text = Phrase(name, f" is a collider and is {_STATUS[kind]}, which constrains its causes jointly.")
        return Note(before.end, "bounded collider", text)
    if kind and (parent := gates.free_parent(name)):
        text = Phrase(
            *(name, f" is {_STATUS[kind]}, which bounds each of its hidden causes; both bounds move with "),
            *("its parent ", Name(parent), ", which is not fixed, and that ties them together."),
        )
        return Note(before.end, f"opened by {parent}", text, parent)
    below = gates.conditioned_descendant(name)
    text = Phrase(
        *(name, " is a collider, and its descendant ", Name(below), f" is {_STATUS[gates.kinds[below]]}, "),
        *("which says something about ", name, " and so ties its causes together."),
    )
    return Note(before.end, f"opened by {below}", text, below)
