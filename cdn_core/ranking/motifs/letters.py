"""Nucleotide sequences as arrays: A, C, G and T (or U) are 0 to 3, and any unknown letter is 4."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cdn_core.types import Array

LETTERS = "ACGT"
UNKNOWN = 4
SEQUENCE = re.compile("[ACGTUNRYSWKMBDHV]+", re.IGNORECASE | re.ASCII)
"""Nucleotides, with IUPAC's codes for uncertain ones."""

_CODES = np.full(128, UNKNOWN, dtype=np.uint8)
_CODES[list(b"ACGTUacgtu")] = [0, 1, 2, 3, 3] * 2
_BATCH_LETTERS = 200_000


def windows(sequences: Sequence[str], width: int) -> tuple[Array, Array]:
    """Every run of ``width`` letters, one a row, and the index of its sequence.

    A shorter sequence is padded with unknown letters, so each has a window.

    >>> [part.tolist() for part in windows(["ACG", "T"], 2)]
    [[[0, 1], [1, 2], [3, 4]], [0, 0, 1]]
    """
    padded = [sequence.ljust(width, "N") for sequence in sequences]
    codes = _CODES[np.frombuffer("".join(padded).encode("ascii"), dtype=np.uint8)]
    owner = np.repeat(np.arange(len(padded)), [len(sequence) for sequence in padded])
    starts = np.flatnonzero(owner[: len(owner) - width + 1] == owner[width - 1 :])
    return sliding_window_view(codes, width)[starts], owner[starts]


def batches(sequences: Sequence[str]) -> Iterator[slice]:
    """Runs of sequences whose windows are few enough to hold at once."""
    batch = np.cumsum([len(sequence) for sequence in sequences]) // _BATCH_LETTERS
    edges = [0, *(np.flatnonzero(np.diff(batch)) + 1), len(sequences)]
    return map(slice, edges[:-1], edges[1:])
