"""The marks that say which effect a graph is drawn for: exposure, outcome and adjusted.

They change no independence, so they stand beside the graph. Selection does, and is part of the graph.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from cdn_core.graphs.names import Names, as_names

EffectMark: TypeAlias = Literal["exposure", "outcome", "adjusted"]
EFFECT_MARKS: tuple[EffectMark, ...] = get_args(EffectMark)
NodeMark: TypeAlias = EffectMark | Literal["selected"]
NODE_MARKS: tuple[NodeMark, ...] = (*EFFECT_MARKS, "selected")


@dataclass(frozen=True, init=False)
class EffectMarks:
    """The variables under each mark; true if there are any.

    A file may mark a variable twice. That is kept, and it is for a question about the effect to refuse it.

    Examples
    --------
    >>> EffectMarks("X", "Y", ["Z"]).renamed({"Z": "age"})
    EffectMarks(exposure=('X',), outcome=('Y',), adjusted=('age',))
    """

    exposure: tuple[str, ...]
    outcome: tuple[str, ...]
    adjusted: tuple[str, ...]

    def __init__(self, exposure: Names = (), outcome: Names = (), adjusted: Names = ()) -> None:
        for mark, names in zip(EFFECT_MARKS, (exposure, outcome, adjusted), strict=True):
            object.__setattr__(self, mark, as_names(names))

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def by_mark(self) -> dict[EffectMark, tuple[str, ...]]:
        """The variables under each mark."""
        return {mark: getattr(self, mark) for mark in EFFECT_MARKS}

    @property
    def names(self) -> tuple[str, ...]:
        """Every variable that has a mark."""
        return (*self.exposure, *self.outcome, *self.adjusted)

    def renamed(self, mapping: Mapping[str, str]) -> "EffectMarks":
        """The same marks with the names in ``mapping`` replaced."""
        return self._each(lambda names: (mapping.get(name, name) for name in names))

    def among(self, kept: Container[str]) -> "EffectMarks":
        """The marks of these variables alone."""
        return self._each(lambda names: (name for name in names if name in kept))

    def without(self, gone: Container[str]) -> "EffectMarks":
        """The marks of all other variables."""
        return self._each(lambda names: (name for name in names if name not in gone))

    def _each(self, change: Callable[[tuple[str, ...]], Iterable[str]]) -> "EffectMarks":
        return EffectMarks(*(tuple(change(names)) for names in self.by_mark.values()))
