"""The slides' table of held-out likelihoods, ours beside theirs.

    python -m benchmarks.fitting DATA [--sets red white] [--aim read] [--dag] [--parents N] [--dask WORKERS]

Five folds by row index mod 5; the mean log-likelihood per row, with continuous columns z-scored on the
training folds. Each fold calls `learn` with its defaults, but for the aim.
"""

import argparse
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.fitting_data import PUBLISHED, load
from benchmarks.reporting import header, row
from cdn_core.fitting.marginals.selection import MAX_PARENTS
from cdn_core.fitting.validation import CrossValidation, cross_validate

HEADER = (
    "Data",
    "Slides: baseline",
    "Slides: mixed CDN",
    "Vine",
    "Full Gaussian",
    "Gaussian mixture",
    "Our baseline",
    "Ours",
    "From copulas",
    "Over best DAG",
    "Arrows",
    "Bidirected",
    "Slowest fold (CPU s)",
    "Converged",
)


def to_z_scores(frame: pd.DataFrame, found: CrossValidation) -> float:
    """What z-scoring on the training folds adds to the log-likelihood; a fit is the same in any units."""
    shifts = []
    for fold in found.folds:
        continuous = [column.source for column in fold.model.report.columns if column.levels is None]
        shifts.append(np.log(frame.drop(index=fold.scores.index)[continuous].std(ddof=0)).sum())
    return float(np.average(shifts, weights=[len(fold.scores) for fold in found.folds]))


def full_gaussian(frame: pd.DataFrame, found: CrossValidation) -> float:
    """The held-out log-likelihood of a normal with any covariance: a check on the protocol."""
    logs = []
    for fold in found.folds:
        train, test = frame.drop(index=fold.scores.index), frame.loc[fold.scores.index]
        z_train, z_test = ((part - train.mean()) / train.std(ddof=0) for part in (train, test))
        logs.append(stats.multivariate_normal(cov=z_train.cov(ddof=0)).logpdf(z_test))
    return float(np.concatenate(logs).mean())


def gaussian_mixture(frame: pd.DataFrame, found: CrossValidation) -> float:
    """That of a mixture of normals, tuned in each fold on a fifth of its training rows.

    The least variance on offer is our own floor.
    """
    from sklearn.mixture import GaussianMixture

    logs = []
    for fold in found.folds:
        train, test = frame.drop(index=fold.scores.index), frame.loc[fold.scores.index]
        z_train, z_test = (((part - train.mean()) / train.std(ddof=0)).to_numpy() for part in (train, test))
        held = np.arange(len(z_train)) % 5 == 0
        mixtures = [
            GaussianMixture(count, reg_covar=floor, random_state=0)
            for count in (2, 4, 8, 16, 32)
            for floor in (1e-3, 1e-2, 1e-1)
        ]
        best = max(mixtures, key=lambda mixture: mixture.fit(z_train[~held]).score(z_train[held]))
        logs.append(best.fit(z_train).score_samples(z_test))
    return float(np.concatenate(logs).mean())


def results(
    folder: Path, key: str, aim: str, with_dag: bool, parents: int, executor: Executor | None
) -> list[str]:
    """One line of the table."""
    frame, published = load(folder, key), PUBLISHED[key]
    validate = partial(cross_validate, None, frame, rng=0, executor=executor, aim=aim, most_parents=parents)
    found = validate()
    shift, models = to_z_scores(frame, found), [fold.model for fold in found.folds]
    over_dag = ""
    if with_dag:
        gain = found.scores["model"] - validate(most_width=0).scores["model"]
        over_dag = f"{gain.mean():.2f} ± {gain.sem():.2f}"
    return [
        f"{published.title}, {frame.shape[1]} columns",
        f"{published.slides_baseline:.2f}",
        f"{published.slides_mixed:.2f}",
        "" if published.vine is None else f"{published.vine:.2f}",
        "" if published.vine is None else f"{full_gaussian(frame, found):.2f}",
        "" if published.vine is None else f"{gaussian_mixture(frame, found):.2f}",
        f"{found.baseline.mean + shift:.2f}",
        f"{found.model.mean + shift:.2f} ± {found.model.error:.2f}",
        str(found.from_bidirected),
        over_dag,
        f"{np.mean([len(model.graph.directed) for model in models]):.1f}",
        f"{np.mean([len(model.graph.bidirected) for model in models]):.1f}",
        f"{max(fold.seconds for fold in found.folds):.1f}",
        f"{sum(model.report.converged for model in models)} of {len(models)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds uci/")
    parser.add_argument("--sets", nargs="+", choices=PUBLISHED, default=list(PUBLISHED))
    parser.add_argument("--aim", choices=("predict", "read"), default="predict")
    parser.add_argument("--dag", action="store_true", help="also learn with no bidirected edges")
    parser.add_argument("--parents", type=int, default=MAX_PARENTS, help="the most arrows into a variable")
    parser.add_argument("--dask", type=int, metavar="WORKERS", help="run the folds on a local Dask cluster")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        executor = None
        if arguments.dask:
            from distributed import Client, LocalCluster

            cluster = LocalCluster(
                n_workers=arguments.dask, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
            executor = stack.enter_context(Client(stack.enter_context(cluster))).get_executor()
        header(*HEADER)
        for key in arguments.sets:
            cells = results(arguments.data, key, arguments.aim, arguments.dag, arguments.parents, executor)
            row(*cells)


if __name__ == "__main__":
    main()
