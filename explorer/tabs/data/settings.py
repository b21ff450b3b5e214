"""The Data tab's own choices. They go into share links, so nothing here comes from a table."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from cdn_core.fitting.claim_tests import Correction
from explorer.state.settings import Settings

FEWEST_ROWS, MOST_ROWS = 10, 100_000


class DataSettings(Settings):
    """How to simulate, fit, learn and check."""

    section: ClassVar[str] = "data"
    rows: Annotated[int, Field(ge=FEWEST_ROWS, le=MOST_ROWS)] = 1000
    """How many to simulate."""
    most_parents: Literal[0, 1, 2, 3, 5, 10] = 3
    families: Literal["keep", "choose"] = "keep"
    x_variable: str = ""
    y_variable: str = ""
    one_axis: bool = False
    folds: Literal[3, 5, 10] = 5
    claims: Literal["usual", "all", "own"] = "usual"
    """The marginal and conditional claims of the graph; all four groups; or the asked and pinned ones."""
    correction: Correction = "holm"
    draws: Literal[500, 2000, 8000] = 2000
    """The length of each MCMC chain."""
