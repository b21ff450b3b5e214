"""What the tab asks of the engine, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass

from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.models.cdn import CDN
from cdn_core.models.grids.window import Window
from cdn_core.models.measure import work_limit
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.working.comparison import Comparison, compare
from cdn_core.models.working.start import possible_roots, typical_point
from cdn_core.models.working.walk import Walk, walk
from explorer.tabs.messages.settings import MessagesSettings

MOST_WORK = 2e8
"""Multiplications in one trace. It runs in logarithms and follows sliders, so it gets less than a plot."""


@dataclass(frozen=True)
class Question:
    """The settings that the trace depends on, without stale names. ``moved`` is the point as chosen."""

    model: CDN | MixedCDN
    root: str | None
    moved: Mapping[str, float]
    absent: tuple[str, ...]

    @classmethod
    def of(cls, document: Document) -> "Question":
        """Read the document. The root is by default the last variable that can be one."""
        model, settings = document.model, MessagesSettings.of(document)
        known = model.graph.index
        absent = tuple(v for v in settings.absent_variables if v in known and isinstance(model, CDN))
        roots = possible_roots(model, absent)
        root = settings.root_variable if settings.root_variable in roots else next(reversed(roots), None)
        moved = {
            name: min(max(round(value), 0), len(model.levels[name]) - 1) if name in model.levels else value
            for name, value in settings.point_variables.items()
            if name in known
        }
        return cls(model, root, moved, absent)


@dataclass(frozen=True, eq=False)
class Answer:
    """The typical point and the sliders' ranges, with the walk or else the ``fault`` that prevents it."""

    question: Question
    typical: Mapping[str, float]
    windows: Mapping[str, Window]
    walk: Walk | None = None
    comparison: Comparison | None = None
    fault: CDNError | None = None


def answer(question: Question, before: Answer | None) -> Answer:
    """Run the engine. The answer ``before`` lends its typical point while the model is the same."""
    model = question.model
    if before and before.question.model is model:
        typical, windows = before.typical, before.windows
    else:
        typical, windows = typical_point(model)
    x = {
        name: model.levels[name][int(value)] if name in model.levels else value
        for name, value in {**typical, **question.moved}.items()
        if name not in question.absent
    }
    if not x:
        return Answer(question, typical, windows)
    try:
        with work_limit(MOST_WORK):
            found = walk(model, x, question.root)
    except CDNError as fault:
        return Answer(question, typical, windows, fault=fault)
    return Answer(question, typical, windows, found, compare(found))
