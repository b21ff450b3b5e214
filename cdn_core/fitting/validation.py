"""Held-out likelihood by cross-validation, beside the Gaussian or probit baseline.

Row i is held out in fold ``i mod folds``. Everything, the graph included when it is learned, is fitted on the
other rows, and so are guessed supports and wild cells. Only the columns' levels come from the whole table, so
that none is unseen. Rows are scored as by `Fitted.score`. A row with a cell that is wild in the whole table
is not scored, since it would swamp the mean; no fit learns of that.
"""

import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cdn_core.display import Block, Displayed, Rows, Stated
from cdn_core.fitting.baseline import fit_baseline
from cdn_core.fitting.columns import Column, Levels, as_frame, continuous_column
from cdn_core.fitting.data.dataset import Dataset, encode
from cdn_core.fitting.data.missing_values import row_log_likelihood
from cdn_core.fitting.data.support_scores import log_likelihood
from cdn_core.fitting.fit import fit
from cdn_core.fitting.fitted import FittedCDN, FittedMixedCDN
from cdn_core.fitting.learn import learn
from cdn_core.fitting.matching import default_columns
from cdn_core.fitting.options import require_count
from cdn_core.graphs.graph import ADMG, Graph
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.progress import reporting, stage
from cdn_core.types import Array, Progress, Seed

Target = Graph | CDN | MixedCDN | MarkovNetwork | None


@dataclass(frozen=True)
class Estimate:
    """A mean over the held-out rows, and its standard error."""

    mean: float
    error: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} ± {self.error:.2f}"


@dataclass(frozen=True, eq=False, repr=False)
class Fold(Stated):
    """One fold's model, the CPU seconds that it took, and its rows of `CrossValidation.scores`."""

    model: FittedCDN | FittedMixedCDN
    seconds: float
    scores: pd.DataFrame
    baseline_title: str

    def __str__(self) -> str:
        return f"{len(self.scores):,} held-out rows, fitted in {self.seconds:.2g} s"


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Displayed):
    """Log-likelihoods of the complete rows, each under the fold that did not see it."""

    folds: tuple[Fold, ...]

    @property
    def scores(self) -> pd.DataFrame:
        """By the row's position in the table: "model", "baseline", and "no_bidirected".

        The last is the same marginals without the bidirected edges, or a CDN's margins as independent.
        """
        return pd.concat([fold.scores for fold in self.folds]).sort_index()

    @property
    def baseline_title(self) -> str:
        """ "Gaussian ADMG" or "probit ADMG"."""
        return self.folds[0].baseline_title

    @property
    def model(self) -> Estimate:
        """The model's log-likelihood per row; higher is better."""
        return _estimate(self.scores["model"])

    @property
    def baseline(self) -> Estimate:
        """That of the Gaussian or probit ADMG on the same graph."""
        return _estimate(self.scores["baseline"])

    @property
    def over_baseline(self) -> Estimate:
        """The model's gain over the baseline, paired by row."""
        return _estimate(self.scores["model"] - self.scores["baseline"])

    @property
    def from_bidirected(self) -> Estimate:
        """What the bidirected edges add to the same marginals, paired by row."""
        return _estimate(self.scores["model"] - self.scores["no_bidirected"])

    def _blocks(self) -> list[Block]:
        estimates = {
            "model": self.model,
            f"baseline ({self.baseline_title})": self.baseline,
            "gain over the baseline": self.over_baseline,
            "gain from bidirected edges": self.from_bidirected,
        }
        rows = [(name, round(each.mean, 3), round(each.error, 3)) for name, each in estimates.items()]
        return [
            f"Held-out log-likelihood of {len(self.scores):,} rows in {len(self.folds)} folds; "
            "higher is better.",
            Rows(["", "per row", "standard error"], rows, len(rows)),
        ]


def cross_validate(
    graph_or_model: Target,
    frame: pd.DataFrame,
    folds: int = 5,
    rng: Seed = None,
    *,
    executor: Executor | None = None,
    columns: Sequence[Column] | None = None,
    levels: Levels | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> CrossValidation:
    """Cross-validate `fit` on a graph or model, or with None, `learn`.

    Parameters
    ----------
    graph_or_model, frame, rng, columns, levels, progress
        As for `fit`.
    folds
        The number of folds. Row i is held out in fold ``i mod folds``.
    executor
        Any `concurrent.futures.Executor`, such as a process pool or Dask's ``client.get_executor()``.
        By default the folds run here, one after another. The answer is the same.
    options
        Passed on to `fit` or `learn`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import cdn_core as cdn
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 400))
    >>> found = cdn.cross_validate(None, pd.DataFrame({"X": x, "Y": abs(x) + 0.1 * noise}), folds=2, rng=0)
    >>> found.over_baseline.mean > 1
    True
    """
    frame = as_frame(frame)
    require_count("folds", folds, 2, max(len(frame), 2))
    with reporting(progress) as report:
        columns = default_columns(graph_or_model, frame, columns, levels)
        seeds = np.random.default_rng(rng).integers(2**32, size=folds).tolist()
        job = partial(_run_fold, graph_or_model, frame, columns, options, folds)
        if executor is None:
            parts = [
                stage(report, k / folds, (k + 1) / folds, f"Fold {k + 1} of {folds}: ") for k in range(folds)
            ]
            return CrossValidation(tuple(job(k, seeds[k], parts[k]) for k in range(folds)))
        futures = [executor.submit(job, k, seeds[k], None) for k in range(folds)]
        return CrossValidation(_gathered(futures, report))


def _gathered(futures: Sequence[Future[Fold]], report: Progress) -> tuple[Fold, ...]:
    try:
        while True:
            done, waiting = wait(futures, timeout=0.1, return_when=FIRST_EXCEPTION)
            results = tuple(future.result() for future in futures if future in done)
            if not waiting:
                return results
            report(len(done) / len(futures), f"{len(done)} of {len(futures)} folds are done")
    finally:
        for future in futures:
            future.cancel()


def _run_fold(
    target: Target,
    frame: pd.DataFrame,
    columns: Sequence[Column],
    options: dict[str, Any],
    folds: int,
    fold: int,
    seed: int,
    progress: Progress | None,
) -> Fold:
    held = np.arange(len(frame)) % folds == fold
    start = time.thread_time()
    method = learn if target is None else partial(fit, target)
    own = [_as_seen_in(column, frame, ~held) for column in columns]
    model = method(frame[~held], seed, columns=own, progress=stage(progress, 0.0, 0.9), **options)
    seconds = time.thread_time() - start

    used, scoring = model.report.columns, stage(progress, 0.9, 1.0)
    baseline = fit_baseline(model, frame[~held], columns=used, progress=scoring)
    wild = {column.source: column.wild for column in columns}
    everything = encode(frame, [replace(c, wild=(*c.wild, *wild[c.source])) for c in used])
    places = np.flatnonzero(held & everything.observed(everything.names))
    test = everything.rows(places)
    scores = pd.DataFrame(index=places, columns=["model", "baseline", "no_bidirected"], dtype=float)
    if len(places):
        scoring(0.5, "Scoring the held-out rows")
        scores["model"] = np.asarray(log_likelihood(model, model.report.ranges, test, True))
        scores["baseline"] = np.asarray(baseline.logpdf(frame.iloc[places]))
        scores["no_bidirected"] = _without_bidirected(model, test)
    return Fold(model, seconds, scores, baseline.title)


def _as_seen_in(column: Column, frame: pd.DataFrame, rows: Array) -> Column:
    """The column with the support and wild cells of these rows, unless its own are not the table's guess."""
    if column.levels or column.variable is None or column.source not in frame.columns:
        return column
    cells = frame[column.source]
    whole, part = (continuous_column(column.source, own) for own in (cells, cells[rows]))
    is_guess = (column.support, column.wild) == (whole.support, whole.wild)
    return replace(column, support=part.support, wild=part.wild) if is_guess else column


def _without_bidirected(model: FittedCDN | FittedMixedCDN, data: Dataset) -> Array:
    if isinstance(model, MixedCDN):
        arrows_only = MixedCDN(ADMG(model.graph.nodes, model.graph.directed), model.marginals, ())
        return np.asarray(log_likelihood(arrows_only, model.report.ranges, data, True))
    return np.sum([row_log_likelihood(model, data.complete([name])) for name in data.names], axis=0)


def _estimate(values: pd.Series) -> Estimate:
    with np.errstate(invalid="ignore"):  # an impossible row makes the mean -inf and its error NaN
        return Estimate(float(values.mean()), float(values.sem()))
