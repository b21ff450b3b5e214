"""The values that a plot's heading leaves out, for a saved plot, which is seen without its controls."""

from htpy import Node

from explorer.shell import typeset
from explorer.state.tab_settings import value_at
from explorer.tabs.density.captions import MAX_WRITTEN, SIGNS
from explorer.tabs.density.choices import Choices


def in_full(choices: Choices) -> Node:
    """A point's coordinates, or all the conditions if they are too many for a heading; else nothing."""
    if choices.view == "point":
        held = choices.at_point(choices.point).held
    elif len({*choices.held, *choices.evidence.names}) > MAX_WRITTEN:
        held = choices.filled().held
    else:
        return None

    def term(name: str) -> Node:
        relation, value = held[name].relation, value_at(choices.model, name, held[name].value)
        sign = "=" if relation == "do" else SIGNS[relation]
        stated = [typeset.name(name), f"\xa0{sign}\xa0", typeset.value(value)]
        return typeset.call("do", stated) if relation == "do" else stated

    return ["With ", typeset.math(typeset.joined(map(term, held))), "."]
