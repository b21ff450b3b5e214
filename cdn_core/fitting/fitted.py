"""Fitted models: ordinary models that carry a report, and read tables as their fit did.

They compare equal to the plain model with the same parameters. Editing or saving one gives a plain model.
"""

from dataclasses import replace
from typing import Any, Self, Unpack

import pandas as pd

from cdn_core.fitting.dataset import encode
from cdn_core.fitting.report import Report
from cdn_core.fitting.rows import row_log_likelihood
from cdn_core.fitting.ticker import Ticker
from cdn_core.models.cdn import CDN
from cdn_core.models.events import Points
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.models.model import Conditions, Model
from cdn_core.types import Array, Progress


class Fitted(Model):
    """What a fit adds to a model."""

    report: Report

    def reporting(self, report: Report) -> Self:
        """Attach the report to a model that has just been built."""
        vars(self)["report"] = report
        return self

    def score(self, frame: pd.DataFrame, progress: Progress | None = None) -> Array:
        """Each row's log-likelihood. The table is read as in fitting, and missing values are marginalised."""
        return row_log_likelihood(self, encode(frame, self.report.columns), Ticker(progress))

    def logpdf(self, x: Points, given: Points | None = None, **conditions: Unpack[Conditions]) -> Array:
        """As for any model, except that a table of whole rows may have other columns and missing values.

        Its columns may be named after the variables, or else as in the table that was fitted.
        """
        if isinstance(x, pd.DataFrame) and len(x) and given is None and not conditions:
            fitted = self.report.columns
            for columns in ([replace(column, source=column.variable) for column in fitted], fitted):
                if all(column.source in x.columns for column in columns):
                    return row_log_likelihood(self, encode(x, columns), Ticker())
        return super().logpdf(x, given, **conditions)


class FittedCDN(Fitted, CDN):
    """A `CDN` with a `report`."""


class FittedMixedCDN(Fitted, MixedCDN):
    """A `MixedCDN` with a `report`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MixedCDN) and self._arguments(self) == self._arguments(other)

    __hash__ = MixedCDN.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedMixedCDN, self._arguments(self), {"report": self.report}

    @staticmethod
    def _arguments(model: MixedCDN) -> tuple[Any, ...]:
        return model.graph, dict(model.marginals), model.copulas
