"""The seven UCI tables of the slides' experiments, and the published figures for them.

The folder holds the files of the UCI Machine Learning Repository, in ``uci/``.
"""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class Published:
    """Mean held-out log-likelihoods: the slides' two columns, and a vine copula under our protocol."""

    title: str
    slides_baseline: float
    slides_mixed: float
    vine: float | None = None


PUBLISHED = {
    "spect": Published("SPECT", -11.32, -11.11),
    "cancer": Published("Breast cancer Wisconsin", -12.60, -12.77),
    "soybean": Published("Soybean (large)", -20.17, -17.71),
    "parkinsons": Published("Parkinsons", -11.65, -3.48, 1.78),
    "ionosphere": Published("Ionosphere", -41.10, -27.45, -15.95),
    "red": Published("Wine quality (red)", -13.72, -11.25, -10.23),
    "white": Published("Wine quality (white)", -13.76, -12.11, -11.55),
}


def load(folder: Path, key: str) -> pd.DataFrame:
    """One table's complete rows, with the columns that the protocol uses."""
    uci = folder / "uci"
    match key:
        case "spect":
            frame = pd.concat([pd.read_csv(uci / f"SPECT.{part}") for part in ("train", "test")])
        case "cancer":
            frame = pd.read_csv(uci / "breast-cancer-wisconsin.data", header=None, na_values="?").iloc[:, 1:]
        case "soybean":
            # The slides do not say which 33 columns they use. We keep all 35 attributes, which can only
            # lower the likelihood, and leave out the class, which has no order.
            frame = pd.read_csv(uci / "soybean-large.data", na_values="?").iloc[:, 1:]
        case "parkinsons":
            voice = pd.read_csv(uci / "parkinsons_updrs.data").iloc[:, 6:]
            frame = voice.drop(columns=["Jitter:DDP", "Shimmer:DDA"])
        case "ionosphere":
            frame = pd.read_csv(uci / "ionosphere.data", header=None).iloc[:, 2:34]
        case _:
            frame = pd.read_csv(uci / f"winequality-{key}.csv", sep=";").iloc[:, :11]
    return frame.dropna().reset_index(drop=True).rename(columns=str)
