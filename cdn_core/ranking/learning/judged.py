"""A data set for learning to rank."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cdn_core.errors import DataError
from cdn_core.ranking.checks import group_codes, numbers
from cdn_core.types import Array, Seed


@dataclass(frozen=True, eq=False, init=False)
class Judged:
    """Rows of features, each with a relevance label and the name of its group (its query)."""

    features: Array
    labels: Array
    groups: Array
    feature_names: tuple[str, ...]

    def __init__(
        self, features: ArrayLike, labels: ArrayLike, groups: ArrayLike, feature_names: Sequence[str] = ()
    ) -> None:
        table = numbers("features", features, 2)
        group_codes(groups, len(table))
        names = tuple(feature_names) or tuple(str(column + 1) for column in range(table.shape[1]))
        if len(names) != table.shape[1]:
            raise DataError(f"There are {table.shape[1]} features but {len(names)} feature names.")
        object.__setattr__(self, "features", table)
        object.__setattr__(self, "labels", numbers("labels", labels, 1, len(table)))
        object.__setattr__(self, "groups", np.asarray(groups))
        object.__setattr__(self, "feature_names", names)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def group_count(self) -> int:
        """The number of groups."""
        return int(group_codes(self.groups, len(self)).max()) + 1

    def split(self, rng: Seed = None) -> tuple["Judged", "Judged"]:
        """Two thirds of the groups, drawn at random, to train on; and the rest to test on."""
        count = self.group_count
        if count < 2:
            raise DataError("There is only one group; testing needs a second one to hold out.")
        chosen = np.random.default_rng(rng).permutation(count)[: max(count // 3, 1)]
        held = np.isin(group_codes(self.groups, len(self)), chosen)
        return self._rows(~held), self._rows(held)

    def _rows(self, kept: Array) -> "Judged":
        return Judged(self.features[kept], self.labels[kept], self.groups[kept], self.feature_names)
