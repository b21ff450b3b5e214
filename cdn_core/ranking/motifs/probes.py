"""Measured sequences, and the MAD rule that turns their intensities into preferences (thesis, 5.5.6)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import median_abs_deviation

from cdn_core.errors import DataError
from cdn_core.ranking.checks import numbers
from cdn_core.ranking.learning.preferences import Ordering
from cdn_core.ranking.motifs.letters import SEQUENCE
from cdn_core.types import Array, Seed

MAX_LENGTH = 100_000
"""Letters in one sequence."""
POSITIVES = 250


@dataclass(frozen=True, eq=False, init=False)
class Probes:
    """Sequences with their intensities and, if any, further features.

    ``intensities`` has one column for each ordering (an experiment, or another method's predictions),
    with NaN where it says nothing of a sequence. Columns need not share a scale.
    """

    sequences: tuple[str, ...]
    intensities: Array
    features: Array

    def __init__(
        self, sequences: Iterable[str], intensities: ArrayLike, features: ArrayLike | None = None
    ) -> None:
        checked = checked_sequences(sequences)
        table = numbers("intensities", intensities, 2, len(checked), gaps=True)
        if (empty := np.isnan(table).all(axis=0)).any():
            raise DataError(f"Ordering {empty.argmax() + 1} has no intensity for any sequence.")
        object.__setattr__(self, "sequences", checked)
        object.__setattr__(self, "intensities", table)
        object.__setattr__(self, "features", checked_features(features, len(checked)))

    def __len__(self) -> int:
        return len(self.sequences)

    def only(self, rows: Array) -> "Probes":
        """The probes with these indices."""
        return Probes([self.sequences[row] for row in rows], self.intensities[rows], self.features[rows])

    def split(self, rng: Seed = None) -> tuple["Probes", "Probes"]:
        """Two thirds of the probes, drawn at random, to train on; and the rest to test on."""
        if len(self) < 6:
            raise DataError(f"There are {len(self)} sequences; holding some out needs at least 6.")
        order = np.random.default_rng(rng).permutation(len(self))
        return self.only(order[len(self) // 3 :]), self.only(order[: len(self) // 3])


def checked_sequences(sequences: Iterable[str]) -> tuple[str, ...]:
    """The sequences as a tuple, once each is known to be nucleotides."""
    listed = (sequences,) if isinstance(sequences, str) else tuple(sequences)
    if not listed:
        raise DataError("There are no sequences.")
    for row, sequence in enumerate(listed):
        if not isinstance(sequence, str) or len(sequence) > MAX_LENGTH or not SEQUENCE.fullmatch(sequence):
            raise DataError(
                f"Sequence {row} (counting from 0) is {str(sequence)[:40]!r}; "
                f"expected 1 to {MAX_LENGTH:,} letters such as A, C, G, T, U or N."
            )
    return listed


def checked_features(features: ArrayLike | None, rows: int) -> Array:
    """The features as a table, which has no columns if there are none."""
    if features is None or not np.size(features):
        return np.empty((rows, 0))
    return numbers("features", features, 2, rows)


def positive(intensities: Array, most: int = POSITIVES) -> Array:
    """Which probes are positives: the ``most`` brightest but at most a tenth, and any tied with them."""
    measured = np.sort(intensities[~np.isnan(intensities)])
    floor = measured[-min(most, max(len(measured) // 10, 1))]
    return (intensities >= floor) & (intensities > measured[0])


def mad_ordering(intensities: Array, positives: int = POSITIVES, sigmas: float = 3.0) -> Ordering:
    """Prefer a positive to any probe whose log intensity is lower by more than ``sigmas`` deviations.

    Intensities are shifted so that the least is 1 before the log is taken. The deviation is the median
    absolute deviation of all the probes over 0.6745.
    """
    rows = np.flatnonzero(~np.isnan(intensities))
    values = np.log1p(intensities[rows] - intensities[rows].min())
    floor = values[positive(intensities[rows], positives)].min(initial=np.inf)
    return Ordering(rows, values, sigmas * float(median_abs_deviation(values, scale="normal")), floor)
