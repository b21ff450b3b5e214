"""A graph inside R code, with the marks and coordinates that the script sets on it.

It may be in ``dagitty('...')``, ggdag's ``dagify(...)`` or ``dag("...")``, DiagrammeR's ``grViz("...")``, or
bare formulas.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from cdn_core.formats.texts.drawing import DrawingBuilder, Mark, Source, shown
from cdn_core.formats.texts.r_code import Items, RCode, RToken
from cdn_core.formats.texts.r_formulas import add_formula, has_formula, read_formulas, unexpected

_SETTERS: Mapping[str, Mark] = {
    "latents": "latent",
    "exposures": "exposure",
    "outcomes": "outcome",
    "adjustedNodes": "conditioned",
}
_DAGIFY_MARKS: Mapping[str, Mark] = {"exposure": "exposure", "outcome": "outcome", "latent": "latent"}
_CHANGES = (
    *("setVariableStatus", "adjust_for", "control_for", "dag_prune", "dag_saturate", "canonicalize"),
    *("moralize", "ancestorGraph", "backDoorGraph", "equivalenceClass", "toMAG", "orientPDAG"),
)
_HINT = re.compile(r"dagitty|dagify|grViz|dag\s*+\(|~")
_FOOTNOTE = re.compile(r"^[ \t]*+\[(\d++)\]:(.*)$", re.MULTILINE)
_REFERENCE = re.compile(r"@@(\d{1,9})(?:-(\d{1,9}))?")


def is_r_script(source: Source) -> bool:
    """Whether the text, outside its comments and strings, has a call that makes a graph, or a formula."""
    if not _HINT.search(source.text):
        return False
    code = RCode(source)
    return bool(_graph_calls(code)) or has_formula(_model_string(code))


def _model_string(code: RCode) -> RCode:
    """The script's one named string of formulas, as lavaan's models are written; or else the script."""
    bound = (code.tokens[index] for index in code.bindings.values() if index < len(code.tokens))
    strings = [token for token in bound if token.kind == "string" and "~" in token.text]
    is_script = not {"{", "[", ">"}.intersection(token.text for token in code.tokens)
    return RCode(code.inner(strings[0])) if is_script and len(strings) == 1 else code


def _graph_calls(code: RCode) -> list[int]:
    """In a CDN text ``dag(A, B)`` is a factor, so that call counts only with a string."""
    strings = {index for index, token in enumerate(code.tokens) if token.kind in ("string", "raw")}
    calls = code.calls(("dagitty", "dagify", "grViz", "dag"))
    return [call for call in calls if not code.reads(call, "dag") or call + 2 in strings]


def read_r_script(source: Source, read: Callable[[Source], DrawingBuilder]) -> DrawingBuilder:
    """Read the script's one graph, with ``read`` if it is in a string, then apply the script's setters."""
    code, outer = RCode(source), DrawingBuilder(source)
    calls = _graph_calls(code)
    if not calls:
        return read_formulas(_model_string(code))
    if len(calls) > 1:
        raise source.error(code.tokens[calls[1]].at, "a second graph starts here. A text holds one graph.")
    function = code.tokens[calls[0]].text
    if function == "dagify":
        builder = _dagify(code, calls[0], outer)
    else:
        text = _string_argument(code, calls[0])
        builder = read(_from_diagrammer(text) if function == "grViz" else text)
    for setter, items in code.settings([*_SETTERS, "coordinates"]):
        if setter.text == "coordinates":
            _set_coordinates(code, builder, outer, setter, items, y_up=function == "dagify")
        else:
            _set_marks(code, builder, setter, items, _SETTERS[setter.text])
    for call in code.calls(_CHANGES):
        token = code.tokens[call]
        outer.note(token.at, f"{token.text}() was not run, so the graph is as it was before that call.")
    builder.positions.update(outer.positions)
    builder.notes += outer.notes
    return builder


def _string_argument(code: RCode, call: int) -> Source:
    start, function = call + 2, code.tokens[call]
    if code.reads(start, "x", "=") or code.reads(start, "diagram", "="):
        start += 2
    items = code.literal(start)
    several = function.text == "dag" and not code.reads(start + 1, ")")
    if not items or len(items) > 1 or items[0][1].kind == "word" or several:
        raise code.source.error(function.at, f"{function.text}( must be followed by one quoted string.")
    return code.inner(items[0][1])


def _from_diagrammer(source: Source) -> Source:
    """DOT as DiagrammeR hands it on: ``@@1`` becomes the footnote ``[1]:``, and single quotes double ones."""
    footnotes = {}
    for footnote in _FOOTNOTE.finditer(source.text):
        code = RCode(Source(footnote[2]))
        footnotes[int(footnote[1][:9])] = [code.text_of(token) for _, token in code.literal(0) or ()]

    def value(reference: re.Match[str]) -> str:
        values, index = footnotes.get(int(reference[1]), []), int(reference[2] or 1)
        if not 1 <= index <= len(values):
            fault = f"{reference[0]} needs a footnote that is a quoted string, since no R is run."
            raise source.error(reference.start(), fault)
        return values[index - 1].replace("'", "’").replace('"', '\\"')

    source = replace(source, text=_FOOTNOTE.sub(lambda line: " " * len(line[0]), source.text))
    source = source.substituted(_REFERENCE, value)
    return replace(source, text=source.text.replace("'", '"'))


def _dagify(code: RCode, call: int, outer: DrawingBuilder) -> DrawingBuilder:
    builder, options = DrawingBuilder(code.source), []
    for keyword, start, end in code.arguments(call):
        if keyword in (*_DAGIFY_MARKS, "labels", "coords"):
            options.append((code.tokens[start - 2]._replace(text=keyword), code.literal(start)))
        elif keyword and not any(token.text == "~" for token in code.tokens[start:end]):
            outer.note(code.tokens[start - 2].at, f"the argument {shown(keyword)} was left out.")
        elif (stop := add_formula(builder, code, start, end)) < end:
            raise unexpected(code, stop)
    if not builder.nodes:
        raise code.source.error(code.tokens[call].at, "dagify( must be followed by formulas, as in y ~ x.")
    for option, items in options:
        if option.text == "coords":
            if items != []:
                _set_coordinates(code, builder, outer, option, items, y_up=True)
        elif option.text != "labels":
            _set_marks(code, builder, option, items, _DAGIFY_MARKS[option.text])
        elif items is None or not all(keys for keys, _ in items):
            outer.note(option.at, 'the labels were left out; write them as c(x = "Smoking").')
        else:
            for keys, token in items:
                builder.keep(keys[-1], {"label": " ".join(code.text_of(token).split())}, token.at)
    return builder


def _set_marks(code: RCode, builder: DrawingBuilder, setter: RToken, items: Items | None, mark: Mark) -> None:
    what = setter.text + "()" * (setter.text in _SETTERS)
    if items is None:
        raise code.source.error(setter.at, f'{what} must be set to names, as in c("U", "V").')
    builder.marks[mark].clear()  # as in R, setting replaces
    for _, token in items:
        name = code.text_of(token)
        if name not in builder.nodes:
            raise code.source.error(token.at, f"{what} names {shown(name)}, which is not in the graph.")
        builder.mark(name, mark)


def _set_coordinates(
    code: RCode,
    builder: DrawingBuilder,
    outer: DrawingBuilder,
    setter: RToken,
    items: Items | None,
    y_up: bool,
) -> None:
    """Coordinates are two named vectors, or a data frame's columns. ggdag draws y upward."""
    numbers = {keys: token.text.rstrip("L") for keys, token in items or ()}
    names, xs, ys = ([token for keys, token in items or () if keys == (key,)] for key in ("name", "x", "y"))
    for row, x, y in zip(names, xs, ys, strict=False):
        numbers["x", code.text_of(row)], numbers["y", code.text_of(row)] = (
            x.text.rstrip("L"),
            y.text.rstrip("L"),
        )
    for name in builder.nodes:
        if ("x", name) in numbers and ("y", name) in numbers:
            outer.place(name, f"{numbers['x', name]},{numbers['y', name]}", setter.at, y_up)
    if not outer.positions:
        outer.note(setter.at, "the coordinates were left out; write them as list(x=c(A=0), y=c(A=1)).")
