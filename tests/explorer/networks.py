"""Small models of unordered variables, with their joint tables worked out by hand."""

import numpy as np

import cdn_core as cdn
from cdn_core.models.ordinal import VariableType

LEVELS = {"size": ("small", "large"), "treatment": ("open", "keyhole", "none"), "cured": ("no", "yes")}
_SIZE = np.array([0.51, 0.49])
_TREATMENT = np.array([[0.25, 0.75, 0.0], [0.7, 0.2, 0.1]])
_CURED = np.array([[[0.07, 0.93], [0.13, 0.87], [0.5, 0.5]], [[0.27, 0.73], [0.31, 0.69], [0.8, 0.2]]])
JOINT = _SIZE[:, None, None] * _TREATMENT[:, :, None] * _CURED

STONES = cdn.MixedCDN(
    cdn.ADMG(list(LEVELS), [("size", "treatment"), ("size", "cured"), ("treatment", "cured")]),
    {
        name: cdn.ProbabilityTable(list(LEVELS)[:place], LEVELS[name], pmf, ordered=False)
        for place, (name, pmf) in enumerate(zip(LEVELS, (_SIZE, _TREATMENT, _CURED), strict=True))
    },
)
STONE_FACTORS = cdn.MarkovNetwork(
    {
        "f": cdn.Potential(["size", "treatment"], 10 * _SIZE[:, None] * _TREATMENT),
        "g": cdn.Potential(list(LEVELS), _CURED),
    },
    {name: VariableType(levels, ordered=False) for name, levels in LEVELS.items()},
)


def probability(**levels):
    """The sum of the cells of `JOINT` at these levels."""
    return JOINT[
        tuple(own.index(levels[name]) if name in levels else slice(None) for name, own in LEVELS.items())
    ].sum()
