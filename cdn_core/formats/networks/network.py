"""What a network file describes: discrete variables with their tables, positions and titles.

Every reader fills in a `NetworkBuilder`. So all formats share the limits, the check of each row, the refusal
of what we do not model, and errors that give a line.
"""

import graphlib
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cdn_core.drawing.diagram import Point
from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_CELLS, MAX_EDGES, MAX_NAME, MAX_NODES, MAX_SCOPE
from cdn_core.formats.texts.drawing import shown
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.names import in_words
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.ordinal import MAX_LEVELS
from cdn_core.progress import checkpoint
from cdn_core.types import Array

_ROUNDING = 0.005  # of one probability that is written to two decimals
_MAX_ROUNDING = 0.05  # of a whole row
_NOTED_ROUNDING = 0.002
_NO_TITLES = {"unknown", "unnamed", "no_name", "network", "network1", "untitled", "internalnetwork"}
_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_POSITION = re.compile(rf"""[\s"]*+position\s*+=?[\s"]*+\(\s*+({_NUMBER})[\s,]++({_NUMBER})\s*+\)""")


@dataclass(frozen=True)
class Network:
    """The contents of a network file.

    Parameters
    ----------
    model
        A Bayesian or Markov network, whose variables are unordered and have the file's identifiers.
    positions
        Where variables sit, in the file's own units with y growing downward. Some or all may be missing.
    title, titles
        The name of the whole, and the names that the file's program shows in place of identifiers.
    notes
        Sentences about whatever the reader left out or adjusted.
    """

    model: MixedCDN | MarkovNetwork
    positions: Mapping[str, Point]
    title: str
    titles: Mapping[str, str]
    notes: tuple[str, ...]


class _Table(NamedTuple):
    parents: tuple[str, ...]
    pmf: Array
    at: int


class NetworkBuilder:
    """A network under construction. Every ``at`` is a place in the file, whose line ``line_of`` gives."""

    def __init__(self, line_of: Callable[[int], int]) -> None:
        self.levels: dict[str, tuple[str, ...]] = {}
        self.positions: dict[str, Point] = {}
        self.title = ""
        self.titles: dict[str, str] = {}
        self.notes: list[str] = []
        self._line_of = line_of
        self._declared: dict[str, int] = {}
        self._tables: dict[str, _Table] = {}
        self._rescaled: list[str] = []
        self._cells = self._edges = 0

    def error(self, at: int, message: str) -> FormatError:
        """The error for a fault at this place."""
        return FormatError(f"Line {self._line_of(at)}: {message}")

    def unmodelled(self, name: str, kind: str, at: int) -> FormatError:
        """The error for a node of a ``kind`` such as "decision"."""
        article = "an" if kind.startswith(tuple("aeio")) else "a"
        return self.error(
            at, f"{shown(name)} is {article} {kind[:60]} node. Only discrete chance nodes can be opened."
        )

    def add_variable(self, name: str, levels: Sequence[str], at: int) -> None:
        """Declare a variable."""
        checkpoint()
        for text in (name, *levels):
            if not text.strip() or len(text) > MAX_NAME or "\n" in text or "\r" in text:
                what = "a variable" if text is name else f"each level of {name}"
                raise self.error(
                    at, f"{what} needs a name, on one line and of at most {MAX_NAME:,} characters."
                )
        if name in self.levels:
            raise self.error(at, f"the variable {name} is declared twice.")
        if not 0 < len(levels) <= MAX_LEVELS:
            raise self.error(at, f"{name} has {len(levels):,} levels, and needs from 1 to {MAX_LEVELS}.")
        if len(set(levels)) < len(levels):
            raise self.error(at, f"{name} has the level {shown(Counter(levels).most_common(1)[0][0])} twice.")
        if len(self.levels) == MAX_NODES:
            raise self.error(at, f"the network is too large: the limit is {MAX_NODES:,} variables.")
        self.levels[name], self._declared[name] = tuple(levels), at

    def place(self, name: str, coordinates: Sequence[str], y_up: bool = False) -> None:
        """Put a variable at a point, or in the middle of a box. An unreadable position is left out."""
        with suppress(ValueError):
            numbers = [float(each) for each in coordinates]
            if len(numbers) in (2, 4) and all(abs(each) < 1e9 for each in numbers):
                x, y = (sum(numbers[axis::2]) * 2 / len(numbers) for axis in (0, 1))
                self.positions[name] = (x, 0.0 - y if y_up else y)

    def place_by_property(self, name: str, text: str) -> None:
        """Heed a property of BIF or XMLBIF if it reads ``position = (x, y)``."""
        if match := _POSITION.match(text):
            self.place(name, match.groups())

    def shape(self, scope: Sequence[str], at: int) -> tuple[int, ...]:
        """The shape of a new table on ``scope``, which is counted against the limits before it is made."""
        checkpoint()
        for name in scope:
            if name not in self.levels:
                raise self.error(at, f"a table names {shown(name)}, which is not declared as a variable.")
        if len(set(scope)) < len(scope):
            raise self.error(at, f"a table names {Counter(scope).most_common(1)[0][0]} twice.")
        if len(scope) > MAX_SCOPE:
            raise self.error(at, f"a table is too large: the limit is {MAX_SCOPE} variables.")
        shape = tuple(len(self.levels[name]) for name in scope)
        self._cells += math.prod(shape)
        self._edges += len(scope)
        if self._cells > MAX_CELLS:
            raise self.error(at, f"the tables are too large: the limit is {MAX_CELLS:,} cells in all.")
        if self._edges > MAX_EDGES:
            raise self.error(at, f"the network is too large: the limit is {MAX_EDGES:,} edges.")
        return shape

    def numbers(self, words: Sequence[str], count: int, what: str, at: int) -> Array:
        """Exactly ``count`` finite numbers, none negative. ``what`` is such as "the table of A"."""
        try:
            values = np.array(words, dtype=float)
        except ValueError:
            values = np.array([_number_or_nan(word) for word in words])
        if not (good := np.isfinite(values) & (values >= 0)).all():
            wrong = shown(words[int(good.argmin())])
            raise self.error(at, f"{what} holds {wrong}, where a number of 0 or more is needed.")
        if len(words) != count:
            raise self.error(at, f"{what} needs {count:,} numbers, but has {len(words):,}.")
        return values

    def add_flat_table(self, name: str, parents: Sequence[str], words: Sequence[str], at: int) -> None:
        """Add a table that is written with the child fastest, and then the last parent."""
        shape = self.shape([*parents, name], at)
        pmf = self.numbers(words, math.prod(shape), f"the table of {name}", at)
        self.add_table(name, parents, pmf.reshape(shape), at)

    def add_table(
        self, name: str, parents: Sequence[str], pmf: Array, at: int, rows_at: Sequence[int] = ()
    ) -> None:
        """Add a table, with an axis for each parent and then one for ``name``. Rounded rows are rescaled."""
        if name in self._tables:
            raise self.error(at, f"{name} has a second table.")

        def place_of(row: int) -> tuple[int, str]:
            return rows_at[row] if rows_at else at, self.row_name(name, parents, row)

        self._tables[name] = _Table(tuple(parents), self.normalised(pmf, place_of, name), at)

    def normalised(self, pmf: Array, place_of: Callable[[int], tuple[int, str]], name: str) -> Array:
        """Rows of ``name`` that sum to 1. One that rounding cannot explain is refused by name."""
        with np.errstate(over="ignore"):
            totals = pmf.sum(axis=-1, keepdims=True)
        gaps = np.abs(totals - 1)
        if (wrong := gaps > min(_ROUNDING * pmf.shape[-1], _MAX_ROUNDING) + 1e-9).any():
            row = int(wrong.argmax())
            at, what = place_of(row)
            raise self.error(at, f"the probabilities of {what} sum to {totals.flat[row]:.6g}, not 1.")
        if gaps.max() > _NOTED_ROUNDING:
            self._rescaled.append(name)
        # Rows that are right to the last digits stay untouched, so that what we write reads back equal.
        return np.where(gaps > 1e-13, pmf / totals, pmf)

    def row_name(self, name: str, parents: Sequence[str], row: int) -> str:
        """Such as "C given A = yes and B = no", for a row's number with the last parent fastest."""
        if not parents:
            return name
        places = np.unravel_index(row, [len(self.levels[parent]) for parent in parents])
        given = [f"{parent} = {self.levels[parent][k]}" for parent, k in zip(parents, places, strict=True)]
        return f"{name} given {in_words(given)}"

    def bayesian_network(self) -> Network:
        """The finished value, once every variable has its table."""
        for name, at in self._declared.items():
            if name not in self._tables:
                raise self.error(at, f"{name} has no table. Is the file cut short?")
        try:
            graphlib.TopologicalSorter({name: one.parents for name, one in self._tables.items()}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            at = max(self._tables[name].at for name in cycle)
            raise self.error(at, f"the arrows {' -> '.join(cycle[:20])} form a cycle.") from None
        tables = {}
        for name, levels in self.levels.items():
            checkpoint()
            parents, pmf, _ = self._tables[name]
            tables[name] = ProbabilityTable(parents, levels, pmf, ordered=False)
        if self._rescaled:
            self.notes.append(f"Rounded rows of {in_words(self._rescaled)} were rescaled to sum to 1.")
        arrows = [(parent, name) for name, table in tables.items() for parent in table.parents]
        return self.network(MixedCDN(ADMG(tuple(tables), arrows), tables))

    def network(self, model: MixedCDN | MarkovNetwork) -> Network:
        """The finished value around ``model``."""
        if not model.variables:
            raise FormatError("The file's network has no variables. Is the file cut short?")
        kept = set(model.variables)
        positions = {name: point for name, point in self.positions.items() if name in kept}
        if len(set(positions.values())) == 1 and len(kept) > 1:  # a program that does not draw wrote them
            positions = {}
        title = " ".join(self.title.split())[:MAX_NAME]
        titles = {name: " ".join(text.split()) for name, text in self.titles.items() if name in kept}
        return Network(
            model, positions, "" if title.lower() in _NO_TITLES else title, titles, tuple(self.notes)
        )


def _number_or_nan(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan
