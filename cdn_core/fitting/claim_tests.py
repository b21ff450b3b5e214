"""Which of a graph's independence claims the data contradict.

"At most" and "at its minimum" conditions select rows, as does one on the lowest level; a condition on any
other value is tested at all its values at once. The p-values are corrected for their number. A claim that is
not contradicted is not thereby proved.

The test needs no normality: it looks at the covariances of residual rank features.
Each side is described by low-order polynomials of its ranks, so the test sees monotone, U-shaped and
variance effects. The features are regressed on the conditioning variables: exactly, by strata, for ordinal
ones, and on splines and random Fourier features for continuous ones. Under independence every product of two
residuals has mean zero (the generalised covariance measure), also when weighted by a conditioning variable,
which shows effects that change sign. The means are referred to a chi-square distribution under two estimates
of their covariance, and the smaller statistic counts: the sandwich estimate fails for rare levels, and the
pooled one when variances depend on the conditions. The cost is O(n B^2) for B basis functions.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from cdn_core.errors import QueryError
from cdn_core.fitting.columns import Column, Levels, listed
from cdn_core.fitting.data.dataset import Dataset, encode, normal_scores, orthonormal
from cdn_core.fitting.matching import columns_for, default_columns, unordered_in
from cdn_core.graphs.claims import Claim, Condition, named_level, parse_claim
from cdn_core.graphs.graph import Graph, HasGraph, graph_of
from cdn_core.graphs.implied import implied_independencies
from cdn_core.graphs.sample_selection import given_selection
from cdn_core.models.ordinal import level_indices
from cdn_core.progress import checkpoint, reporting
from cdn_core.types import Array, Progress

Correction = Literal["holm", "bh", "none"]

MAX_CLAIMS = 300
MAX_ROWS = 20_000
MIN_FREE_ROWS = 10
_MAX_WAVES = 120

ASSUMPTIONS = (
    "The rows are independent draws from one distribution, and values are missing completely at random.",
    "No variable is assumed normal. The p-values are large-sample approximations, and err on the safe side "
    "with few rows or rare levels.",
    "Ordinal conditions are held fixed exactly. Continuous ones must act smoothly: a variable that is nearly "
    "a function of several of them can raise false alarms.",
    "The test sees monotone, U-shaped and variance effects, and effects that change sign with a condition. "
    "A claim that is not contradicted is not proved.",
)


@dataclass(frozen=True)
class Dependence:
    """The evidence against independence; `effect` is the largest partial correlation of two features."""

    effect: float
    statistic: float
    degrees: int
    p_value: float


def residual_test(
    data: Dataset, a: Sequence[str], b: Sequence[str], given: Sequence[str]
) -> Dependence | None:
    """Test on rows with no missing values; None if the conditions leave too little variation."""
    rows = len(data)
    if rows <= MIN_FREE_ROWS:
        return None
    ordinal = [data.values[name] for name in given if data.types[name].discrete]
    strata = np.unique(np.column_stack([np.zeros(rows), *ordinal]), axis=0, return_inverse=True)[1].ravel()
    sizes = np.bincount(strata)

    def centred(features: Array) -> Array:
        return features - np.stack([np.bincount(strata, row) / sizes for row in features])[:, strata]

    basis = np.empty((0, rows))
    if len(ordinal) < len(given):
        basis = orthonormal(centred(_basis(data, [*a, *b], given, rows - len(sizes))))
    freedom = 1 - 1 / sizes[strata] - (basis**2).sum(axis=0)  # one less each row's leverage
    if freedom.sum() < MIN_FREE_ROWS:
        return None

    def residuals(names: Sequence[str]) -> Array:
        checkpoint()
        features = centred(np.vstack([_features(data, name) for name in names]))
        features -= (features @ basis.T) @ basis
        lengths = np.linalg.norm(features, axis=1)
        return features[lengths > 1e-6] / lengths[lengths > 1e-6, None]

    left, right = residuals(a), residuals(b)
    if not (len(left) and len(right)):
        return None
    # Moment m is the sum over the rows of left[i[m]] * right[j[m]] * weights[k[m]].
    weights = np.vstack([np.ones(rows), *(_ranks(data.values[name]) for name in given)])
    pairs = [(i, j, 0) for i in range(len(left)) for j in range(len(right))]
    i, j, k = np.array(pairs + [(0, 0, k) for k in range(1, len(weights))]).T
    products = left[i] * right[j] * weights[k]
    sandwich = (products / np.maximum(freedom, 1e-6)) @ products.T
    pooled = (left @ left.T)[np.ix_(i, i)] * (right @ right.T)[np.ix_(j, j)] / freedom.sum() ** 2
    pooled *= ((weights * freedom) @ weights.T)[np.ix_(k, k)]
    moments = products.sum(axis=1)
    statistic = min(moments @ np.linalg.pinv(v, 1e-9, hermitian=True) @ moments for v in (sandwich, pooled))
    degrees = int(np.linalg.matrix_rank(pooled, rtol=1e-9, hermitian=True))
    sizes_of_moments = np.abs(moments) / np.sqrt(np.maximum((weights**2).mean(axis=1), 1e-12))[k]
    effect = min(float(sizes_of_moments.max()), 1.0)
    return Dependence(effect, float(statistic), degrees, float(stats.chi2.sf(statistic, degrees)))


def _ranks(x: Array) -> Array:
    """Mid-ranks on a scale from -1 to 1."""
    return 2 * stats.rankdata(x) / (len(x) + 1) - 1


def _features(data: Dataset, name: str) -> Array:
    """Orthonormal polynomials of the ranks: two, or up to three for an ordinal variable."""
    x = data.values[name]
    degree = min(3 if data.types[name].discrete else 2, len(np.unique(x)) - 1)
    if not degree:
        return np.zeros((1, len(x)))
    return np.linalg.qr(np.vander(_ranks(x), degree + 1, increasing=True))[0].T[1:]


def _basis(data: Dataset, tested: Sequence[str], given: Sequence[str], free_rows: int) -> Array:
    """Functions of the conditioning variables, the most useful first, as many as the rows can bear."""
    scores = np.stack([normal_scores(data.values[name]) for name in given])
    linear = np.vstack([scores, *(np.clip(data.standard[name], -5, 5) for name in given)])
    # What a linear regression predicts for each tested variable is the direction that matters most.
    span = orthonormal(linear - linear.mean(axis=1, keepdims=True))
    indices = [
        normal_scores(((span @ np.clip(data.standard[name], -5, 5)) @ span).round(9)) for name in tested
    ]
    curves = np.vstack([*indices, scores])
    knots = stats.norm.ppf(np.linspace(0, 1, int(np.clip(len(data) ** (1 / 3), 3, 12)) + 2)[1:-1])
    hinges = np.maximum(curves[:, None] - knots[:, None], 0).reshape(-1, len(data))
    rng = np.random.default_rng(0)  # the waves are part of the test's definition, not a source of chance
    count = min(_MAX_WAVES, 30 * (len(given) - 1))
    frequencies = rng.normal(size=(count, len(given))) * 1.2 / np.sqrt(len(given))
    waves = np.cos(frequencies @ scores + rng.uniform(0, 2 * np.pi, (count, 1)))
    return np.vstack([linear, *indices, hinges, waves])[: max(len(linear), free_rows // 5)]


@dataclass(frozen=True)
class ClaimResult:
    """One claim against the data.

    Attributes
    ----------
    claim
        As tested: each "at most" has the threshold that was used.
    rows
        How many rows meet its conditions and hold its variables.
    effect
        The largest partial correlation between rank features of the two sides, from 0 to 1.
    p_value, adjusted
        Before and after the correction for the number of claims. Like `effect`, NaN if it is untestable.
    untestable
        Why it could not be tested; empty if it was.
    """

    claim: Claim
    rows: int
    effect: float = np.nan
    p_value: float = np.nan
    adjusted: float = np.nan
    contradicted: bool = False
    untestable: str = ""


@dataclass(frozen=True)
class ClaimResults:
    """The claims in the order tested; `truncated` says that the graph implies more than were tried."""

    results: tuple[ClaimResult, ...]
    alpha: float
    correction: Correction
    truncated: bool
    assumptions: tuple[str, ...] = ASSUMPTIONS

    @property
    def contradicted(self) -> tuple[ClaimResult, ...]:
        """The claims that the data reject, the clearest first."""
        return tuple(
            sorted((r for r in self.results if r.contradicted), key=lambda r: (r.p_value, -r.effect))
        )

    def to_frame(self) -> pd.DataFrame:
        """One row for each claim."""
        rows = [vars(result) | {"claim": str(result.claim)} for result in self.results]
        return pd.DataFrame(rows, columns=list(ClaimResult.__dataclass_fields__))


def check_claims(
    graph_or_model: Graph | HasGraph,
    frame: pd.DataFrame,
    claims: Claim | str | Iterable[Claim | str] | None = None,
    *,
    groups: Sequence[str] = ("marginal", "conditional"),
    alpha: float = 0.05,
    correction: Correction = "holm",
    most: int = MAX_CLAIMS,
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    progress: Progress | None = None,
) -> ClaimResults:
    """Test independence claims against a table.

    Parameters
    ----------
    graph_or_model
        The graph, or a model of it.
    frame
        The table, with a column for each observed variable.
    claims
        One claim or several, each a `Claim` or its text. An "at most" with no threshold takes the median.
    groups
        With no ``claims``, those that the graph implies in these groups are tested: any of "marginal",
        "conditional", "at-most" and "min". The last two hold for CDNs only.
    alpha, correction
        With "holm", the chance of any false alarm is at most `alpha`. With "bh" (Benjamini-Hochberg),
        the expected share of false alarms among the alarms is.
    most
        The most claims to test.
    columns, levels, progress
        As for `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import cdn_core as cdn
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> frame = pd.DataFrame({"X": x, "Y": x**2 + noise})
    >>> found = cdn.check_claims(cdn.ADMG(["X", "Y"]), frame, "X _||_ Y")
    >>> [str(result.claim) for result in found.contradicted]
    ['X _||_ Y']
    """
    if not 0 < alpha < 1 or correction not in ("holm", "bh", "none") or most < 1:
        raise QueryError(
            'alpha must be between 0 and 1, correction "holm", "bh" or "none", and most at least 1; '
            f"got {alpha!r}, {correction!r} and {most!r}."
        )
    with reporting(progress) as report:
        report(0.0, "Listing the claims")
        columns = default_columns(graph_or_model, frame, columns, levels)
        unordered = unordered_in(graph_or_model)
        if claims is None:
            continuous = {column.variable for column in columns if column.levels is None}
            implied = chain.from_iterable(implied_independencies(graph_or_model, [group]) for group in groups)
            claims = (
                claim
                for claim in implied
                if continuous.isdisjoint(claim.at_min)
                and unordered.isdisjoint((*claim.at_min, *claim.at_most))
            )
        elif isinstance(claims, str | Claim):
            claims = [claims]
        chosen = [_as_claim(claim, graph_or_model) for claim in islice(claims, most + 1)]
        graph = graph_of(graph_or_model)
        if graph.selected:
            chosen = _within_selection(chosen, graph, frame, columns)
        names = [name for name in graph.observed if name not in graph.selected]
        names += [name for claim in chosen for name in claim.names]
        data = encode(frame, columns_for(columns, list(dict.fromkeys(names))))
        results = []
        for place, claim in enumerate(chosen[:most]):
            report(place / len(chosen), f"Testing {claim}")
            results.append(_checked(data, claim, unordered))
        tested = [place for place, result in enumerate(results) if not result.untestable]
        p_values = np.array([results[place].p_value for place in tested])
        for place, p in zip(tested, adjusted(p_values, correction).tolist(), strict=True):
            results[place] = replace(results[place], adjusted=p, contradicted=p <= alpha)
        return ClaimResults(tuple(results), alpha, correction, truncated=len(chosen) > most)


def adjusted(p_values: Array, correction: Correction) -> Array:
    """The p-values corrected for their number.

    Examples
    --------
    >>> adjusted(np.array([0.04, 0.01, 0.03]), "holm")
    array([0.06, 0.03, 0.06])
    """
    if correction == "none" or not len(p_values):
        return p_values
    if correction == "bh":
        return stats.false_discovery_control(p_values)
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)]


def _within_selection(
    claims: Sequence[Claim], graph: Graph, frame: pd.DataFrame, columns: Sequence[Column]
) -> list[Claim]:
    """The claims, given the selected variables that vary in the table. It is selected on the rest already."""
    sources = {column.variable: column.source for column in columns}
    selected = (name for name in graph.selected if name in sources)
    varying = graph.subgraph([name for name in selected if frame[sources[name]].nunique() > 1])
    return [given_selection(claim, varying) for claim in claims]


def _as_claim(claim: Claim | str, graph_or_model: Graph | HasGraph) -> Claim:
    checkpoint()
    if not isinstance(claim, Claim | str):
        raise QueryError(f'Each claim must be a Claim, or text such as "A _||_ B | C"; got {claim!r}.')
    return parse_claim(claim, graph_or_model) if isinstance(claim, str) else claim


def _checked(data: Dataset, claim: Claim, unordered: Collection[str]) -> ClaimResult:
    if not (claim.a and claim.b):
        raise QueryError(f"The claim {claim} needs a variable on each side.")
    if claim.do:
        return ClaimResult(
            claim, 0, untestable=f"it sets {listed(claim.do)} by do, and the rows only observe"
        )
    if bounded := [name for name in (*claim.at_min, *claim.at_most) if name in unordered]:
        return ClaimResult(claim, 0, untestable=f"the levels of {listed(bounded)} have no order")
    if continuous := [name for name in claim.at_min if not data.types[name].ordinal]:
        return ClaimResult(claim, 0, untestable=f"{listed(continuous)} is continuous and has no lowest level")
    data = data.complete(claim.names)
    if not len(data):
        return ClaimResult(claim, 0, untestable="no row holds all its variables")
    keep, conditions = np.ones(len(data), dtype=bool), []
    for each in claim.conditions:
        condition = each if each.name in unordered else _with_minimum(data, each)
        levels, value = data.levels.get(condition.name), None
        if condition.kind != "value":
            bound = _upper_bound(data, condition)
            keep &= data.values[condition.name] <= bound
            value = levels[int(bound)] if levels else bound
        conditions.append(replace(condition, value=value))
    claim = Claim(claim.a, claim.b, conditions)
    data = data.rows(keep).at_most(MAX_ROWS, np.random.default_rng(0))
    found = residual_test(data, claim.a, claim.b, claim.given)
    if found is None:
        return ClaimResult(claim, len(data), untestable="too few rows vary under its conditions")
    return ClaimResult(claim, len(data), found.effect, found.p_value)


def _upper_bound(data: Dataset, condition: Condition) -> float:
    """The largest value or level index that the condition allows."""
    levels, value = data.levels.get(condition.name, ()), condition.value
    if condition.kind == "at_min":
        return 0.0
    if value is None:
        median = float(np.quantile(data.values[condition.name], 0.5, method="lower"))
        return min(median, len(levels) - 2) if levels else median  # the top level would exclude nothing
    if not levels:
        if isinstance(value, str):
            raise QueryError(f"{condition.name} cannot be at most {value!r}; give a number.")
        return value
    with suppress(QueryError):
        if (index := float(level_indices(condition.name, levels, value, open_ends=True))) >= 0:
            return index
    raise QueryError(
        f"{condition.name} cannot be at most {value!r}; give one of the levels {listed(levels)}."
    )


def _with_minimum(data: Dataset, condition: Condition) -> Condition:
    """To equal the lowest level is to be at the minimum, where a CDN implies more than at the others."""
    if condition.kind == "value" and data.types[condition.name].ordinal:
        with suppress(QueryError):  # any other value, level or not, stands for them all
            if named_level(condition, data.levels).value == data.levels[condition.name][0]:
                return Condition(condition.name, "at_min")
    return condition
