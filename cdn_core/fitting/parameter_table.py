"""A model's parameters as one table, under the names of its variables and levels."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cdn_core.factors.factor import Family
from cdn_core.factors.parameters import Parameter
from cdn_core.factors.table import Table
from cdn_core.models.cdn import CDN
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.probability_table import ProbabilityTable
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import LevelWeight, Transformed, codings_of, support_of
from cdn_core.models.model import Model

_Row = tuple[str, str, str, float]


def parameter_table(model: CDN | MixedCDN) -> pd.DataFrame:
    """A row for each scalar: the variables that it is ``of``, their ``family``, its name and its value."""
    rows = _of_factors(model) if isinstance(model, CDN) else _of_marginals(model)
    return pd.DataFrame(rows, columns=["of", "family", "parameter", "value"])


def _of_factors(model: CDN) -> Iterator[_Row]:
    cut: dict[str, None] = {}
    for name, factor in model.factors.items():
        owner = f"{name}({', '.join(factor.variables)})"
        if isinstance(factor, Table):
            for cell, value in np.ndenumerate(factor.pmf):
                yield owner, factor.title, f"P({_setting(model, factor.variables, cell)})", value
        elif isinstance(factor, Family):
            yield from ((owner, factor.title, _label(each), each.value) for each in factor.parameters())
            cut |= {variable: None for variable in factor.variables if variable in model.ordinal}
    for name in cut:
        for level, point in zip(model.levels[name], model.ordinal[name].cutpoints, strict=False):
            yield name, "Ordinal", f"cutpoint above {level}", point


def _of_marginals(model: MixedCDN) -> Iterator[_Row]:
    for name, marginal in model.marginals.items():
        if isinstance(marginal, ProbabilityTable):
            for (*row, level), value in np.ndenumerate(marginal.probabilities):
                given = f" | {_setting(model, marginal.parents, row)}" * bool(row)
                yield name, marginal.title, f"P({_setting(model, [name], [level])}{given})", value
            continue
        codings = codings_of(marginal) if isinstance(marginal, Transformed) else {}
        warped = [parent for parent, coding in codings.items() if isinstance(coding, Support)]
        family = marginal.title + ", on a warped scale" * bool(support_of(marginal))
        yield from ((name, family, _label(each, warped), each.value) for each in marginal.parameters())
    for copula in model.copulas:
        owner, family = " ↔ ".join(copula.variables), f"{copula.family} copula"
        yield from ((owner, family, _label(each), each.value) for each in copula.parameters())


def _label(parameter: Parameter, warped: Sequence[str] = ()) -> str:
    names = ", ".join(f"warped {name}" if name in warped else name for name in parameter.variables)
    level = f" = {parameter.level}" if isinstance(parameter, LevelWeight) else ""
    return f"{parameter.label} of {names}{level}" if names else parameter.label


def _setting(model: Model, names: Sequence[str], indices: Sequence[int]) -> str:
    return ", ".join(f"{name} = {model.levels[name][k]}" for name, k in zip(names, indices, strict=True))
