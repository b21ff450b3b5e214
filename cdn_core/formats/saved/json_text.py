"""Strict JSON in, readable JSON out: no NaN, no repeated key, bounded depth, and exact floats."""

import json
import math
from collections import Counter
from typing import Any

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_NESTING, MAX_TEXT, check_size, unfenced
from cdn_core.formats.texts.drawing import TextError, shown

_WIDTH = 110
_BOXES = (dict, list, tuple)
_TOO_DEEP = f"The model file is nested more than {MAX_NESTING} deep."


def loads(text: str) -> Any:
    """The value of a JSON text."""
    check_size("The model file", len(text), MAX_TEXT, "characters")
    try:
        value = json.loads(
            unfenced(text.removeprefix("\ufeff")),
            object_pairs_hook=_object,
            parse_constant=_finite,
            parse_float=_finite,
            parse_int=_whole,
        )
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at")
        raise TextError.at(
            error.lineno, error.colno, f"the model file is not valid JSON ({reason})."
        ) from None
    except RecursionError:
        raise FormatError(_TOO_DEEP) from None
    check_depth(value)
    return value


def check_depth(value: Any, above: int = 0) -> None:
    """Refuse a value that nests too deep when it stands ``above`` levels down."""
    level = [value]
    for _ in range(MAX_NESTING - above):
        boxes = (box.values() if isinstance(box, dict) else box for box in level if isinstance(box, _BOXES))
        if not (level := [item for box in boxes for item in box if isinstance(item, _BOXES)]):
            return
    raise FormatError(_TOO_DEEP)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise FormatError(f"The model file gives {shown(key)} twice in one place; keep one.")
    return result


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise FormatError(f"The model file holds {shown(written)}; its numbers must be finite.")
    return number


def _whole(written: str) -> int:
    _finite(written)
    return int(written)


def compact(value: Any, separators: tuple[str, str] = (",", ":")) -> str:
    """A value on one line."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=separators)
    except (TypeError, ValueError) as error:
        raise FormatError(f"The document holds a value that JSON cannot: {error}.") from None


def pretty(value: Any, indent: str = "", used: int = 0) -> str:
    """A value with each part on one line where it fits. A list of plain values is never broken."""
    line = compact(value, (", ", ": "))
    if not isinstance(value, _BOXES) or (indent and len(indent) + used + len(line) < _WIDTH):
        return line
    inner = indent + "  "
    if isinstance(value, dict):
        keys = [compact(str(key)) + ": " for key in value]
        parts = [key + pretty(item, inner, len(key)) for key, item in zip(keys, value.values(), strict=True)]
    elif any(isinstance(item, _BOXES) for item in value):
        parts = [pretty(item, inner) for item in value]
    else:
        return line
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{line[-1]}"
