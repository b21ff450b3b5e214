"""A lesson that is being written: the tables of its file, which may still have faults.

The browser keeps it as JSON text, since it would turn a stored 1.0 into 1 and so change a step's key.
"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from cdn_core.errors import CDNError, FormatError
from explorer.lessons.expressions import models_in
from explorer.lessons.lesson import MAX_LESSON, MAX_MODELS, MAX_STEPS
from explorer.state.opening import examples

Table: TypeAlias = dict[str, Any]

MAX_DELETED = 10
_STEPS, _MODELS = "lesson-draft:steps", "lesson-draft:models"
SLOTS = _STEPS, _MODELS
"""Names in the browser's storage. The models stand apart, so that typing does not send them."""


def with_fields(table: Mapping[str, Any], fields: Mapping[str, Any]) -> Table:
    """The table with these fields changed. None removes one."""
    return {key: value for key, value in {**table, **fields}.items() if value is not None}


class DraftStep(BaseModel):
    """One ``[[step]]``.

    Attributes
    ----------
    entry
        Its table, which always names its model.
    source
        Its text in the file that was opened, with the comments.
    typed
        By field, what was typed for a list or a number.
    other_questions
        By kind, the questions that it had before, in case the author goes back to one.
    keeps_back
        Whether views that show the answer wait for it.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: int
    entry: Table
    source: str = ""
    typed: dict[str, str] = Field(default_factory=dict)
    other_questions: dict[str, Table] = Field(default_factory=dict)
    keeps_back: bool = True

    @property
    def title(self) -> str:
        """Its title, or a word in its place."""
        return str(self.entry.get("title", "")).strip() or "Untitled"

    @property
    def question(self) -> Table:
        """The question's table, which is empty if there is none."""
        return self.entry.get("question", {})

    def but(self, **changes: Any) -> Self:
        """A changed copy."""
        return self.model_copy(update=changes)

    def with_entry(self, fields: Mapping[str, Any]) -> Self:
        """The step with these fields changed."""
        return self.but(entry=with_fields(self.entry, fields))

    def with_question(self, fields: Mapping[str, Any]) -> Self:
        """The step with these fields of its question changed."""
        return self.with_entry({"question": with_fields(self.question, fields)})


def models_of(entry: Mapping[str, Any]) -> list[str]:
    """The names of the models that a step's table refers to."""
    names = []
    for table in entry, entry.get("question", {}):
        names += [table[key] for key in ("model", "compare", "equivalent_to") if table.get(key)]
        for statement in (*table.get("facts", ()), *table.get("goals", ())):
            with suppress(CDNError):
                names += models_in(statement)
    return names


class Draft(BaseModel):
    """``head`` has the file's own keys, and ``source`` its text without the steps.

    ``spare`` names the models that the opened file had no use for. ``deleted`` has the latest steps to be
    deleted, each with its place.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    head: Table = Field(default_factory=dict)
    steps: tuple[DraftStep, ...] = ()
    deleted: tuple[tuple[int, DraftStep], ...] = ()
    models: Table = Field(default_factory=dict)
    spare: tuple[str, ...] = ()
    source: str = ""

    @classmethod
    def read(cls, texts: Iterable[object]) -> Self:
        """The draft from what `SLOTS` hold."""
        try:
            return cls.model_validate(
                {k: v for text in texts if text for k, v in json.loads(str(text)).items()}
            )
        except (ValueError, AttributeError, RecursionError):
            raise FormatError("This browser's draft of a lesson is damaged. Open your saved file.") from None

    def texts(self) -> tuple[str, str]:
        """What `SLOTS` are to hold."""
        apart = {"models", "spare", "source"}
        return json.dumps(self.model_dump(exclude=apart)), json.dumps(self.model_dump(include=apart))

    @property
    def title(self) -> str:
        """The lesson's title, which may be empty."""
        return str(self.head.get("title", "")).strip()

    @property
    def used_models(self) -> Table:
        """The models that go into the file."""
        used = {*self.spare, *(name for step in self.steps for name in models_of(step.entry))}
        return {name: entry for name, entry in self.models.items() if name in used}

    @property
    def size(self) -> int:
        """About how many characters the file has: JSON with spaces is as long as the TOML."""
        tables = self.head, self.used_models, [step.entry for step in self.steps]
        return len(json.dumps(tables, ensure_ascii=False))

    def but(self, **changes: Any) -> Self:
        """A changed copy."""
        return self.model_copy(update=changes)

    def step(self, step_id: int | None) -> DraftStep | None:
        """The step with this id, if there is one."""
        return next((step for step in self.steps if step.id == step_id), None)

    def with_step(self, changed: DraftStep) -> Self:
        """The draft with this step in the place of the one that has its id."""
        return self.but(steps=tuple(changed if step.id == changed.id else step for step in self.steps))

    def with_new_step(self, entry: Table) -> Self:
        """The draft with a step at its end."""
        last = max((step.id for step in (*self.steps, *(step for _, step in self.deleted))), default=0)
        return self.but(steps=(*self.steps, DraftStep(id=last + 1, entry=entry)))

    def with_model(self, entry: Table, title: str) -> tuple[Self, str]:
        """The draft with a further model, and that model's name, which comes from ``title``."""
        stem = "_".join(re.findall("[a-z0-9]+", title.partition(":")[0].lower())[:3])[:30]
        stem = stem if stem[:1].isalpha() else "model"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in self.models and name not in examples())
        return self.but(models={**self.models, name: entry}), name

    def moved(self, step_id: int, places: int) -> Self:
        """The draft with a step further down, or up if ``places`` is negative."""
        steps = list(self.steps)
        if step := self.step(step_id):
            place = steps.index(step)
            steps.insert(max(place + places, 0), steps.pop(place))
        return self.but(steps=tuple(steps))

    def without(self, step: DraftStep) -> Self:
        """The draft with a step among the ``deleted``."""
        deleted = ((self.steps.index(step), step), *self.deleted)[:MAX_DELETED]
        return self.but(steps=tuple(each for each in self.steps if each != step), deleted=deleted)

    def restored(self, place: int, step: DraftStep) -> Self:
        """The draft with a deleted step back in its place."""
        deleted = tuple(each for each in self.deleted if each[1].id != step.id)
        return self.but(steps=(*self.steps[:place], step, *self.steps[place:]), deleted=deleted)

    def pruned(self, *also: DraftStep) -> Self:
        """The draft without the models that none of its steps, nor one of these, could need again."""
        used = set(self.spare)
        for step in (*self.steps, *(step for _, step in self.deleted), *also):
            for question in (step.question, *step.other_questions.values()):
                used.update(models_of({**step.entry, "question": question}))
        return self.but(models={name: entry for name, entry in self.models.items() if name in used})

    def check_limits(self, before: "Draft") -> None:
        """Refuse a draft that has grown past what a lesson file may hold."""
        for now, was, limit, what in (
            (len(self.steps), len(before.steps), MAX_STEPS, "steps"),
            (len(self.used_models), len(before.used_models), MAX_MODELS, "different models"),
            (self.size, before.size, MAX_LESSON, "characters"),
        ):
            if now > max(limit, was):
                raise FormatError(
                    f"The lesson would have {now:,} {what}, and the limit is {limit:,}. Nothing was changed. "
                    "Use a smaller model, delete a step, or go on in a second lesson."
                )
