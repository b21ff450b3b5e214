"""The file's name for each family, and the parameters that it saves, which are its constructor's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from cdn_core.errors import FormatError
from cdn_core.factors.copula import Copula
from cdn_core.factors.gaussian import Gaussian
from cdn_core.factors.gumbel import Gumbel
from cdn_core.factors.minimum import Minimum
from cdn_core.factors.sigmoid import Sigmoid
from cdn_core.factors.table import Table
from cdn_core.models.mixed.experts import Experts
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.models.mixed.probability_table import ProbabilityTable


class Saved(NamedTuple):
    """A family's class and its parameters."""

    kind: Any
    parameters: tuple[str, ...]


FACTORS: Mapping[str, Saved] = {
    "gaussian": Saved(Gaussian, ("mean", "cov")),
    "sigmoid": Saved(Sigmoid, ("weights", "loc")),
    "gumbel": Saved(Gumbel, ("loc", "scale", "eta")),
    "minimum": Saved(Minimum, ("loc", "scale", "base")),
    "table": Saved(Table, ("pmf",)),
    **{
        f"copula-{key}": Saved(Copula, ("theta", "marginals"))
        for key in ("frank", "gaussian", "clayton", "gumbel")
    },
}
MARGINALS: Mapping[str, Saved] = {
    "linear-gaussian": Saved(LinearGaussian, ("intercept", "weights", "scale")),
    "experts": Saved(Experts, ("intercepts", "weights", "scales", "gate_intercepts", "gate_weights")),
    "table": Saved(ProbabilityTable, ("pmf",)),
    "ordered-probit": Saved(OrderedProbit, ("weights", "cutpoints")),
}


def key_of(value: Any, families: Mapping[str, Saved], owner: str) -> str:
    """The file's name for a value's family. A subclass is a user's own family, whose code we cannot save."""
    for key, saved in families.items():
        if type(value) is saved.kind:
            return f"copula-{value.family}" if saved.kind is Copula else key
    raise FormatError(
        f"{owner} is a {type(value).__name__}, which is not a built-in family and cannot be saved. "
        f"The built-in ones are {', '.join(families)}."
    )
