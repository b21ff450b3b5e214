"""The slides' baseline: a Gaussian ADMG, or for ordinal data a probit one.

Each variable is linear in its parents, or is a linear term cut into levels, and the noises are jointly
normal with zero correlation off the bidirected edges. With continuous data the fit is maximum likelihood, by
RICF. With any ordinal column it is two-stage: the marginals, and then each edge's polychoric correlation.
A row's probability is a normal rectangle for each district, which the GHK simulator estimates on scrambled
Sobol points; it is exact for one ordinal variable in a district.

RICF is residual iterative conditional fitting.
Its model is ``X = B X + e`` with ``e ~ N(0, Omega)``, where B is zero off the arrows and Omega off the
bidirected edges (slides, "The Gaussian bi-directed case"). Each step regresses one variable on its parents
and on its spouses' whitened residuals (Drton, Eichler and Richardson's RICF), which never lowers the
likelihood. It needs only the covariance matrix; a sweep costs O(p d^3) for districts of d variables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from cdn_core.errors import DataError
from cdn_core.factors.normal.box import sample_box, sobol_points
from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.columns import Column, Levels
from cdn_core.fitting.data.dataset import Dataset, encode, require_variation
from cdn_core.fitting.marginals.continuous_fit import fit_linear
from cdn_core.fitting.marginals.ordinal_fit import fit_probit
from cdn_core.fitting.matching import columns_for, default_columns, observed_graph
from cdn_core.fitting.parameters.copula_fit import Uniforms, best_copula
from cdn_core.graphs.graph import ADMG, Graph, HasGraph, graph_of
from cdn_core.models.approximate import Approximate
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import log_normal_pdf
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.progress import checkpoint, reporting
from cdn_core.types import Array, Progress

_MAX_SWEEPS = 1000
_MIN_EIGENVALUE = 0.02
_POINTS, _REPEATS = 64, 4
_ROWS_AT_ONCE = 500

Marginals = Mapping[str, LinearGaussian | OrderedProbit]


def ricf(graph: ADMG, covariance: Array, floors: Array) -> tuple[Array, Array, bool]:
    """B, Omega and whether they converged. Rows follow `graph.nodes`; `floors` are the least variances."""
    identity = np.eye(len(graph.nodes))
    weights, noise = np.zeros_like(identity), np.diag(np.diag(covariance))
    district_of = {name: district for district in graph.districts for name in district}
    for _ in range(_MAX_SWEEPS):
        before = np.stack([weights, noise])
        for v, name in enumerate(graph.nodes):
            checkpoint()
            parents = [graph.index[parent] for parent in graph.parents(name)]
            others = [graph.index[other] for other in district_of[name] if other != name]
            places = [others.index(graph.index[spouse]) for spouse in graph.spouses(name)]
            spouses = [others[place] for place in places]
            precision = np.linalg.inv(noise[np.ix_(others, others)])[places]
            # Each regressor is a linear function of X: one row of this matrix.
            regressors = np.vstack([identity[parents], precision @ (identity - weights)[others]])
            moments = regressors @ covariance[v]
            solution = np.linalg.lstsq(regressors @ covariance @ regressors.T, moments, rcond=1e-12)[0]
            weights[v, parents], shared = np.split(solution, [len(parents)])
            noise[v, spouses] = noise[spouses, v] = shared
            own = max(covariance[v, v] - solution @ moments, floors[v])
            noise[v, v] = own + shared @ precision[:, places] @ shared
        if np.abs(np.stack([weights, noise]) - before).max() < 1e-8:
            return weights, noise, True
    return weights, noise, False


@dataclass(frozen=True, eq=False)
class Baseline:
    """A fitted Gaussian or probit ADMG; `correlation` is the noises', in the order of `graph.nodes`."""

    graph: ADMG
    columns: tuple[Column, ...]
    marginals: Marginals
    correlation: Array
    converged: bool

    @property
    def title(self) -> str:
        """ "Gaussian ADMG", or "probit ADMG" if any variable is ordinal."""
        return "probit ADMG" if any(column.levels for column in self.columns) else "Gaussian ADMG"

    def logpdf(self, frame: pd.DataFrame, progress: Progress | None = None) -> Array:
        """Each complete row's log density or mass; `Approximate` if that took simulation."""
        data = encode(frame, self.columns)
        if not data.observed(data.names).all():
            raise DataError("The baseline scores complete rows only; drop those with missing values.")
        found = np.zeros((2, len(data)))
        with reporting(progress) as report:
            for start in range(0, len(data), _ROWS_AT_ONCE):
                report(start / len(data), "Scoring the rows")
                part = np.arange(start, min(start + _ROWS_AT_ONCE, len(data)))
                rows = data.rows(part)
                for district in self.graph.districts:
                    found[:, part] += self._log_district(district, rows)
            return Approximate(*found) if found[1].any() else found[0]

    def _log_district(self, district: Sequence[str], data: Dataset) -> Array:
        """The log measure of each row and its error: the continuous noises, then the others given them."""
        checkpoint()
        names = sorted(district, key=lambda name: data.types[name].discrete)
        places = [self.graph.index[name] for name in names]
        root = np.linalg.cholesky(self.correlation[np.ix_(places, places)])
        marginals = [self.marginals[name] for name in names]
        scales = [marginal.scale for marginal in marginals if isinstance(marginal, LinearGaussian)]
        real, drawn = len(scales), len(names) - len(scales) - 1
        high = np.array([self.marginals[v].score(data.values[v], data.values) for v in names])
        whitened = np.linalg.solve(root[:real, :real], high[:real])
        total = log_normal_pdf(whitened).sum(axis=0) - np.log(scales * np.diag(root)[:real]).sum()
        if names[real:]:
            low = np.array([self.marginals[v].score(data.values[v] - 1, data.values) for v in names[real:]])
            mean, u = root[real:, :real] @ whitened, sobol_points(drawn, _POINTS, _REPEATS)[..., None]
            box = list(low - mean), list(high[real:] - mean), root[real:, real:]
            total = total + sample_box(*box, np.log(u), np.log1p(-u))[0]
        if drawn < 1:
            return np.stack([total, np.zeros_like(total)])
        estimates = special.logsumexp(total, axis=1) - np.log(_POINTS)
        error = 3 * estimates.std(axis=0, ddof=1) / np.sqrt(_REPEATS)
        return np.stack([special.logsumexp(estimates, axis=0) - np.log(_REPEATS), error])


def fit_baseline(
    graph_or_model: Graph | HasGraph,
    frame: pd.DataFrame,
    *,
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    progress: Progress | None = None,
) -> Baseline:
    """Fit the Gaussian or probit ADMG with this graph's edges to the complete rows."""
    with reporting(progress) as report:
        report(0.0, "Fitting the baseline")
        columns = default_columns(graph_or_model, frame, columns, levels)
        observed = observed_graph(graph_of(graph_or_model), columns)[0]
        graph = ADMG(observed.nodes, observed.directed, observed.bidirected)
        used = columns_for(columns, graph.nodes)
        everything = encode(frame, used).plain()
        data = everything.complete(graph.nodes)
        data.require_rows("The baseline", everything)
        require_variation(data)
        return Baseline(graph, used, *(_probit if data.levels else _gaussian)(graph, data))


def _gaussian(graph: ADMG, data: Dataset) -> tuple[Marginals, Array, bool]:
    z, floors = data.design(graph.nodes)[1:], np.array([data.floor[name] for name in graph.nodes])
    weights, noise, converged = ricf(graph, z @ z.T / len(data), floors)
    scales, marginals = np.sqrt(np.diag(noise)), {}
    for v, name in enumerate(graph.nodes):
        parents, spread = graph.parents(name), data.spread[name]
        own = np.r_[0.0, weights[v, [graph.index[parent] for parent in parents]]]
        shift, slopes = data.unstandardised(parents, spread * own)
        marginals[name] = LinearGaussian(
            parents, data.centre[name] + float(shift), slopes.tolist(), spread * scales[v]
        )
    return marginals, noise / np.outer(scales, scales), converged


def _probit(graph: ADMG, data: Dataset) -> tuple[Marginals, Array, bool]:
    fits = [
        fit_probit(data, v, graph.parents(v))
        if data.types[v].discrete
        else fit_linear(data, v, graph.parents(v))
        for v in graph.nodes
    ]
    marginals: dict = {fit.name: fit.marginal(data) for fit in fits}
    uniforms, converged = Uniforms(marginals, data), all(fit.converged for fit in fits)
    shared = np.zeros((len(fits), len(fits)))
    for edge in graph.bidirected:
        copula, _, outcome = best_copula(uniforms, [UnitCopula(edge, "gaussian")], 0, None)
        i, j = (graph.index[name] for name in edge)
        shared[i, j] = shared[j, i] = copula.parameters()[0].value
        converged &= outcome.converged
    # Pairwise estimates need not form a correlation matrix; shrinking a district's keeps its zeros.
    for district in graph.districts:
        block = np.ix_(*[[graph.index[name] for name in district]] * 2)
        shared[block] /= max(1.0, -np.linalg.eigvalsh(shared[block])[0] / (1 - _MIN_EIGENVALUE))
    return marginals, shared + np.eye(len(fits)), converged
