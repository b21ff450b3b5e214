"""The controls with which the Density and Messages tabs give variables values."""

from collections.abc import Callable, Iterable

from htpy import Node

from cdn_core.drawing.plot_windows import Window
from cdn_core.errors import CDNError
from cdn_core.models.model import Model
from explorer.shell.form import Form
from explorer.state.tab_settings import MAX_COORDINATE


def value_control(
    form: Form,
    prefix: str,
    model: Model,
    name: str,
    value: float,
    window: Window | None,
    on_change: Callable[[float], None],
) -> Node:
    """A list of the variable's levels, or else a slider over ``window``. Its key is ``prefix:name``."""
    key, label = f"{prefix}:{name}", f"Value of {name}"
    if levels := model.levels.get(name):
        return form.select(key, None, dict(enumerate(levels)), int(value), on_change, aria_label=label)

    def change(new: float) -> None:
        if abs(new) > MAX_COORDINATE:
            raise CDNError(f"The value of {name} can be at most {MAX_COORDINATE:g} in size.")
        on_change(new)

    span = (window.low, window.high) if window else (value - 1, value + 1)
    return form.slider(key, label, value, span, change)


def variable_picker(
    form: Form, prompt: str, names: Iterable[str], listed: Iterable[str], add: Callable[[str], None]
) -> Node:
    """A list of the variables that are not ``listed`` yet, if there are any."""
    taken = set(listed)
    options = {name: name for name in names if name not in taken}
    return bool(options) and form.select(
        "add", None, {"": prompt, **options}, "", lambda name: add(name) if name else None, aria_label=prompt
    )
