"""From a lesson file to a draft, and back.

The file is cut into its head and its steps, each with the comments above it. A part that has not changed is
written as it was read. TOML Kit edits the others in place, and lays out the new ones.
"""

import json
import re
import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table as TomlTable

from cdn_core.errors import FormatError
from cdn_core.formats.limits import check_size, unfenced
from cdn_core.formats.saved.json_text import compact
from cdn_core.progress import checkpoint
from explorer.lessons.lesson import MAX_LESSON, MAX_STEPS, LessonFile, StepEntry, parse_file
from explorer.lessons.writing.draft import Draft, DraftStep, Table, models_of, with_fields
from explorer.lessons.writing.keeping_back import as_written, giveaways
from explorer.lessons.writing.step_checks import schema_faults

_WIDTH = 100
_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+'
    |(?P<comment>(?:^[ \t]*+\#[^\n]*+\n)++|\#[^\n]*+)
    |^[ \t]*+\[(?:(?P<step>\[[ \t]*step[ \t]*\]\])|\[?[ \t]*(?P<table>models|step)\b)''',
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_STEP_ORDER = [field.alias or key for key, field in StepEntry.model_fields.items()]
_UNFINISHED = {"missing", "string_too_short", "string_too_long", "too_short", "too_long", "value_error"}
"""The faults that a draft can have, and that the page's form can mend."""


def read_draft(text: str) -> Draft:
    """Open a lesson file for editing. It may be unfinished, but must have a lesson's shape."""
    text = unfenced(text).replace("\r\n", "\n")
    try:
        parse_file(text)
    except FormatError as error:
        if not (isinstance(error.__context__, ValidationError) and _is_unfinished(tomllib.loads(text))):
            raise
    contents = tomllib.loads(text)
    compact(contents)  # refuses dates and NaN
    entries, models = contents.get("step", []), contents.get("models", {})
    source, *sources = _parts(text, contents)
    steps, name = [], ""
    for number, (entry, own) in enumerate(zip(entries, sources, strict=True), 1):
        name = entry.get("model") or name
        step = DraftStep(id=number, entry={**entry, "model": name}, source=own)
        steps.append(step.but(keeps_back=not giveaways(step, models)))  # what a file shows, it means to
    used = {name for step in steps for name in models_of(step.entry)}
    head = with_fields(contents, {"step": None, "models": None})
    spare = tuple(name for name in models if name not in used)
    draft = Draft(head=head, steps=tuple(steps), models=models, spare=spare, source=source)
    draft.check_limits(Draft())
    return draft


def _is_unfinished(contents: Table) -> bool:
    """Whether the form can mend every fault. The schema stops at a faulty step, so each goes alone."""
    steps = contents.get("step", [])
    if not (isinstance(steps, list) and len(steps) <= MAX_STEPS and ("title" in contents or steps)):
        return False
    faults = schema_faults(LessonFile, {**contents, "step": []})
    faults += [fault for step in steps for fault in schema_faults(StepEntry, step)]
    return all(each["type"] in _UNFINISHED or each["loc"][-1:] == ("tolerance",) for each in faults)


def _parts(text: str, contents: Table) -> list[str]:
    """The text of the head, then that of each step. If it cannot be cut so, the head has the comments."""
    parts, owner, start, comment = [""], 0, 0, (0, 0)
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            comment = token.span()
        elif token["step"] or token["table"]:
            cut = comment[0] if comment[1] == token.start() else token.start()
            parts[owner] += text[start:cut]
            parts += [""] * bool(token["step"])
            owner, start = 0 if token["table"] == "models" else len(parts) - 1, cut
    parts[owner] += text[start:]
    steps = contents.get("step", [])
    wanted = [with_fields(contents, {"step": None}), *({"step": [step]} for step in steps)]
    return parts if list(map(_loaded, parts)) == wanted else [_comments(text), *[""] * len(steps)]


def _loaded(text: str) -> Table | None:
    with suppress(ValueError):
        return tomllib.loads(text)
    return None


def _comments(text: str) -> str:
    return "".join(f"{token[0].rstrip()}\n" for token in _TOKEN.finditer(text) if token["comment"])


def draft_text(draft: Draft) -> str:
    """The lesson's file."""
    head = {"title": "", **draft.head} | ({"models": models} if (models := draft.used_models) else {})
    parts, name = [_part(draft.source, head)], ""
    for step in draft.steps:
        checkpoint()
        entry = as_written(step, draft.models)
        if step.source and entry["model"] == name and "model" not in tomllib.loads(step.source)["step"][0]:
            entry = with_fields(entry, {"model": None})
        name = step.entry["model"]
        parts.append(_part(step.source, {"step": [entry]}))
    text = "\n".join(part.strip("\n") + "\n" for part in parts)
    check_size("The lesson", len(text), MAX_LESSON, "characters")
    return text


def _part(source: str, contents: Table) -> str:
    """A text with just these contents, as near to ``source`` as can be."""

    def is_right(text: str) -> bool:  # 1 == 1.0, but a step's key tells them apart
        return json.dumps(_loaded(text), sort_keys=True) == json.dumps(contents, sort_keys=True)

    if is_right(source):
        return source
    if before := _loaded(source):
        with suppress(TOMLKitError, ValueError, KeyError):
            document: Any = tomlkit.parse(source)
            if "step" in contents:
                _revise(document["step"][0], before["step"][0], contents["step"][0])
            else:
                _revise(document, before, contents)
            if is_right(text := document.as_string()):
                return text
    return _comments(source) + _laid_out(contents)


def _revise(table: MutableMapping[str, Any], before: Table, after: Table, *, models: bool = False) -> None:
    for key in before.keys() - after.keys():
        del table[key]
    for key, value in after.items():
        if key in before and compact(before[key]) == compact(value):
            continue
        if key in ("models", "question") and isinstance(table.get(key), TomlTable):
            _revise(table[key], before[key], value, models=key == "models")
        elif key == "models":
            table[key] = _models(value)
        else:
            table[key] = (
                _table(value) if isinstance(value, dict) and (models or key == "question") else _item(value)
            )


def _laid_out(contents: Table) -> str:
    document = tomlkit.document()
    for key, value in contents.items():
        if key == "step":
            (entry,), steps = value, tomlkit.aot()
            steps.append(_table({key: entry[key] for key in sorted(entry, key=_STEP_ORDER.index)}))
            document.add(key, steps)
        else:
            document.add(key, _models(value) if key == "models" else _item(value))
    return document.as_string()


def _models(models: Table) -> TomlTable:
    table = tomlkit.table()
    for name, entry in models.items():
        checkpoint()
        table.add(name, _table(entry) if isinstance(entry, dict) else _item(entry))
    return table


def _table(fields: Mapping[str, Any]) -> TomlTable:
    table = tomlkit.table(is_super_table=False)
    for key, value in fields.items():
        if key == "view" and value:
            for section, settings in value.items():
                table.add(tomlkit.key([key, section]), _item(settings, inline=True))
        else:
            table.add(key, _table(_asking_first(value)) if key == "question" else _item(value))
    return table


def _asking_first(question: Table) -> Table:
    return {key: question[key] for key in ("kind", "ask") if key in question} | question


def _item(value: Any, *, inline: bool = False) -> Any:
    """A value on one line, except that a long list, or a text of several lines, may have more."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(each, inline=True) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend([_item(each, inline=True) for each in value])
        return array.multiline(not inline and len(json.dumps(value)) > _WIDTH)
    if isinstance(value, str):
        return tomlkit.string(value, multiline=not inline and "\n" in value and "\r" not in value)
    return tomlkit.item(value)
