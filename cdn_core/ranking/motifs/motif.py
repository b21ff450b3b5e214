"""A learned motif: its scores for new sequences, and its logo."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import DataError
from cdn_core.ranking.motifs.letters import LETTERS, batches
from cdn_core.ranking.motifs.probes import checked_features, checked_sequences
from cdn_core.ranking.motifs.scorer import Windows
from cdn_core.types import Array, Progress


@dataclass(frozen=True, eq=False)
class Motif:
    """A position weight matrix with the rest of its scoring function.

    Attributes
    ----------
    matrix
        One row a position: the probabilities of A, C, G and T.
    slope, weights
        A score is ``slope`` times eq. 5.38, plus ``weights`` times the features in their own units.
    losses, converged
        The training loss after each step, and whether it had stopped falling.
    """

    matrix: Array
    slope: float
    weights: Array
    both_strands: bool
    losses: tuple[float, ...]
    converged: bool

    @property
    def consensus(self) -> str:
        """The likeliest letter at each position."""
        return "".join(LETTERS[letter] for letter in self.matrix.argmax(axis=1))

    @property
    def heights(self) -> Array:
        """Each letter's height in the logo: its share of the position's information, of at most 2 bits."""
        information = 2 + (self.matrix * np.log2(self.matrix)).sum(axis=1, keepdims=True)
        return self.matrix * np.maximum(information, 0)

    def reverse_complement(self) -> "Motif":
        """The motif as read on the other strand."""
        return replace(self, matrix=self.matrix[::-1, ::-1])

    def logo(self) -> list[tuple[int, str, float, float]]:
        """The position (from 1), letter, bottom and height of each glyph; the tallest is on top."""
        glyphs = []
        for position, heights in enumerate(self.heights.tolist(), start=1):
            bottom = 0.0
            for height, letter in sorted(zip(heights, LETTERS, strict=True)):
                glyphs.append((position, letter, bottom, height))
                bottom += height
        return glyphs

    def predict(
        self, sequences: Iterable[str], features: ArrayLike | None = None, progress: Progress | None = None
    ) -> Array:
        """One score a sequence; higher ranks first."""
        listed = checked_sequences(sequences)
        table = checked_features(features, len(listed))
        if table.shape[1] != len(self.weights):
            raise DataError(
                f"The sequences have {table.shape[1]} features; training had {len(self.weights)}."
            )
        scores = table @ self.weights
        for batch in batches(listed):
            if progress:
                progress(batch.start / len(listed), "Scoring sequences")
            windows = Windows(listed[batch], len(self.matrix), self.both_strands)
            scores[batch] += self.slope * windows.score(np.log(self.matrix))[0]
        return scores
