"""STORMSeq's scoring function: a position weight matrix, plus a linear term (thesis, eqs. 5.37 and 5.38).

A sequence scores the log probability that the matrix emits at least one of its windows. An unknown
letter is emitted with probability 1/4. A window may hang over either end by a third of its width, where
the letters are unknown: otherwise a wide matrix misses the sites near the ends.
Value and gradient cost O(letters x width).
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from cdn_core.ranking.learning.descent import Pullback
from cdn_core.ranking.motifs.letters import windows
from cdn_core.types import Array

_FLOOR = 1e-4
"""The least entry of a matrix. It keeps every window's probability away from 0 and 1."""


class Windows:
    """The windows of some sequences, ready to be scored by any matrix of their width."""

    def __init__(self, sequences: Sequence[str], width: int, both_strands: bool) -> None:
        overhang = "N" * (width // 3)
        letters, self._owner = windows([overhang + sequence + overhang for sequence in sequences], width)
        columns = (letters + 5 * np.arange(width, dtype=np.int32)).ravel()
        starts = np.arange(0, letters.size + 1, width, dtype=np.int32)
        self._one_hot = csr_array((np.ones(letters.size), columns, starts), shape=(len(letters), 5 * width))
        # Reversing both axes of a matrix in ACGT order reads the opposite strand.
        self._strands = (1, -1) if both_strands else (1,)

    def score(self, log_matrix: Array) -> tuple[Array, Pullback]:
        """Each sequence's score, and the map from a gradient by the scores to one by ``log_matrix``."""
        unknown = np.full((len(log_matrix), 1), np.log(0.25))
        tables = [np.hstack([log_matrix[::way, ::way], unknown]).ravel() for way in self._strands]
        emitted = [np.exp(self._one_hot @ table) for table in tables]
        log_none = np.bincount(self._owner, sum(np.log1p(-chance) for chance in emitted))
        some = -np.expm1(log_none)

        def pullback(by_score: Array) -> Array:
            by_window = (by_score * np.exp(log_none) / some)[self._owner]
            gradient = np.zeros_like(log_matrix)
            for way, chance in zip(self._strands, emitted, strict=True):
                by_table = self._one_hot.T @ (by_window * chance / (1 - chance))
                gradient[::way, ::way] += by_table.reshape(-1, 5)[:, :4]
            return gradient

        return np.log(some), pullback


class MotifScoring:
    """``slope * (sequence score) + features @ weights``.

    The parameters are the matrix's logits, the logit of the slope (the thesis's nu, at most 1), and
    the weights, which the L1 constraint holds.
    """

    def __init__(self, sequences: Sequence[str], features: Array, width: int, both_strands: bool) -> None:
        self._windows, self._features, self._width = Windows(sequences, width, both_strands), features, width
        self.bounded = slice(4 * width + 1, None)

    def start(self, word: str) -> Array:
        """Parameters whose matrix leans towards ``word`` in its middle."""
        logits = np.zeros((self._width, 4))
        (letters,), _ = windows([word], len(word))
        logits[(self._width - len(word)) // 2 + np.arange(len(word)), letters] = 2.0
        return np.concatenate([logits.ravel(), np.zeros(1 + self._features.shape[1])])

    def slid(self, parameters: Array, by: int) -> Array:
        """The parameters with the matrix moved one position right (1) or left (-1), or not at all (0)."""
        logits = np.pad(parameters[: 4 * self._width], 4)[4 * (1 - by) :][: 4 * self._width]
        return np.append(logits, parameters[4 * self._width :])

    def unpack(self, parameters: Array) -> tuple[Array, float, Array]:
        """The matrix, the slope and the weights."""
        matrix = _FLOOR + (1 - 4 * _FLOOR) * softmax(parameters[: 4 * self._width].reshape(-1, 4), axis=1)
        return matrix, float(expit(parameters[4 * self._width])), parameters[self.bounded]

    def __call__(self, parameters: Array) -> tuple[Array, Pullback]:
        matrix, slope, weights = self.unpack(parameters)
        scores, by_log_matrix = self._windows.score(np.log(matrix))

        def pullback(by_score: Array) -> Array:
            above_floor = matrix - _FLOOR
            pull = slope * by_log_matrix(by_score) * above_floor / matrix
            by_logits = pull - above_floor / (1 - 4 * _FLOOR) * pull.sum(axis=1, keepdims=True)
            by_slope = slope * (1 - slope) * (by_score @ scores)
            return np.concatenate([by_logits.ravel(), [by_slope], by_score @ self._features])

        return slope * scores + self._features @ weights, pullback
