"""What a fit says about itself."""

import math
from dataclasses import dataclass

from cdn_core.fitting.columns import Column


@dataclass(frozen=True)
class Report:
    """How a model was fitted, and how well it fits the rows that it was fitted to.

    Attributes
    ----------
    method
        A sentence.
    converged, reason
        Whether every optimiser converged, and why they stopped.
    log_likelihood
        The exact total over the rows used, in the data's units; None if the model is too wide to evaluate.
    parameters
        How many free parameters the model has.
    rows_used, rows_dropped
        They add up to the table's length.
    rows_partial
        How many of the rows used have missing values, which were marginalised.
    columns
        The column of each variable.
    notes
        Anything else that a reader should know, such as columns left out, as sentences.
    """

    method: str
    converged: bool
    reason: str
    log_likelihood: float | None
    parameters: int
    rows_used: int
    rows_dropped: int
    rows_partial: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()

    @property
    def bic(self) -> float | None:
        """``parameters * log(rows_used) - 2 * log_likelihood``; lower is better."""
        if self.log_likelihood is None:
            return None
        return self.parameters * math.log(self.rows_used) - 2 * self.log_likelihood

    def __str__(self) -> str:
        fit = "The model is too wide for an exact log-likelihood"
        if self.log_likelihood is not None:
            fit = f"Log-likelihood {self.log_likelihood:,.1f}, BIC {self.bic:,.1f}"
        rows = f"{self.rows_used:,} rows used"
        rows += f" ({self.rows_partial:,} with missing values)" if self.rows_partial else ""
        lines = [
            self.method,
            f"{'Converged' if self.converged else 'Not converged'}. {self.reason}",
            f"{fit}; {self.parameters:,} parameters; {rows}, {self.rows_dropped:,} dropped.",
        ]
        return "\n".join([*lines, *self.notes])
