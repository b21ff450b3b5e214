"""The Order view's verdict, which may be refused without taking the picture with it."""

import time

from cdn_core.errors import QueryError, TooWideError
from cdn_core.models.ordering import Ordering, stochastic_order, undecided_order
from cdn_core.models.refinement import kept, refining
from cdn_core.progress import reporting
from explorer.shell.work import MAX_VIEW_SECONDS
from explorer.tabs.density.choices import Choices

MAX_SECONDS = MAX_VIEW_SECONDS - 5
"""Processor time for the verdict. The rest of the view's is for the picture."""


def order_verdict(choices: Choices) -> Ordering:
    """The order of the compared variables; an undecided one if it is too hard or too slow to find."""
    (a, b), start = choices.compared, time.thread_time()
    too_slow: list[str] = kept(lambda: "slow order", list)  # so that refining the picture need not wait again

    def watch(_share: float, _doing: str) -> None:
        if not refining() and time.thread_time() - start > MAX_SECONDS:
            too_slow.append(
                f"Finding the order takes more than {MAX_SECONDS:g} seconds, which is the page's limit. "
                "Try fewer variables, or use the Python library, which has no limit."
            )
            raise TooWideError(too_slow[0])

    if too_slow:
        return undecided_order(choices.model, a, b, too_slow[0])
    try:
        with reporting(watch):
            return stochastic_order(choices.model, a, b, **choices.keywords)
    except QueryError as error:
        return undecided_order(choices.model, a, b, str(error))
