"""What the visitor has said about a table's columns, laid over the guesses."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cdn_core.fitting.columns import Column, match_columns
from explorer.tabs.data.table import Table


@dataclass(frozen=True)
class Corrections:
    """By column: its levels (None for continuous), its variable (None to leave it out), and the distinct
    values that it had when its levels were set. All of it is JSON, for the browser to keep.
    """

    levels: Mapping[Hashable, Sequence[str] | None] = field(default_factory=dict)
    variables: Mapping[Hashable, str | None] = field(default_factory=dict)
    values: Mapping[Hashable, list[str]] = field(default_factory=dict)

    def carried_to(self, table: Table) -> "Corrections":
        """These for a new reading of the file. A column keeps its levels while it has the same values.

        Guessed levels are kept too, since a later guess would follow whatever model is then on screen.
        """
        values = {label: list(contents.levels or ()) for label, contents in table.contents.items()}
        kept = {
            label: levels for label, levels in self.levels.items() if self.values[label] == values.get(label)
        }
        variables = {label: name for label, name in self.variables.items() if label in values}
        return Corrections({guess.source: guess.levels for guess in table.guesses} | kept, variables, values)

    def typed(self, source: Hashable, levels: tuple[str, ...] | None) -> "Corrections":
        """Give a column these levels."""
        return replace(self, levels={**self.levels, source: levels})

    def matched(self, source: Hashable, variable: str | None) -> "Corrections":
        """Give a column this variable, which any other column gives up."""
        others = {label: name for label, name in self.variables.items() if name is None or name != variable}
        return replace(self, variables={**others, source: variable})

    def applied(self, guesses: Sequence[Column], drawn: Sequence[str]) -> tuple[Column, ...]:
        """The columns as they stand, no two with the same variable.

        One that the visitor has not matched takes the ``drawn`` variable of its name, or else is a new one.
        """
        chosen = set(self.variables.values())
        free = [guess for guess in guesses if guess.source not in self.variables and not guess.problem]
        variables = dict(self.variables)
        for column in match_columns(free, [name for name in drawn if name not in chosen]):
            own = str(column.source)
            variables[column.source] = column.variable or (None if own in chosen else own)
        return tuple(
            replace(
                guess,
                variable=variables.get(guess.source),
                levels=tuple(self.levels.get(guess.source, guess.levels) or ()) or None,
            )
            for guess in guesses
        )
