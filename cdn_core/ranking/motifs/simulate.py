"""A simulated protein-binding microarray."""

import numpy as np

from cdn_core.ranking.motifs.letters import LETTERS, windows
from cdn_core.ranking.motifs.probes import Probes
from cdn_core.ranking.motifs.scorer import Windows
from cdn_core.types import Seed

SIMULATED_SITE = "TGACGCAT"
_CERTAINTY = np.array([0.7, 0.9, 0.94, 0.85, 0.94, 0.6, 0.9, 0.7])
_LENGTH = 35


def simulated_probes(count: int = 3000, rng: Seed = 0) -> Probes:
    """Random 35-mers, a sixth with a loose copy of `SIMULATED_SITE`; they shine with their affinity."""
    rng = np.random.default_rng(rng)
    (site,), _ = windows([SIMULATED_SITE], len(SIMULATED_SITE))
    matrix = np.where(site[:, None] == np.arange(4), _CERTAINTY[:, None], (1 - _CERTAINTY[:, None]) / 3)
    letters = rng.integers(4, size=(count, _LENGTH))
    for row in letters[::6]:
        copy = rng.multinomial(1, matrix).argmax(axis=1)
        start = rng.integers(_LENGTH - len(site) + 1)
        row[start : start + len(site)] = copy if rng.random() < 0.5 else 3 - copy[::-1]
    sequences = ["".join(row) for row in np.array(list(LETTERS))[rng.permutation(letters)]]
    scores, _ = Windows(sequences, len(site), both_strands=True).score(np.log(matrix))
    intensities = (500 + 20_000 * np.exp(0.7 * scores)) * rng.lognormal(0, 0.35, count)
    return Probes(sequences, np.round(intensities, 1))
