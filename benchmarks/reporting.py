"""What the benchmark scripts share: a timer, and Markdown tables."""

import time
from collections.abc import Callable
from typing import Any


def seconds(job: Callable[..., Any], *arguments: Any, runs: int = 5, **keywords: Any) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        job(*arguments, **keywords)
        times.append(time.process_time() - start)
    return min(times)


def header(*cells: str) -> None:
    """Start a table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: str | float) -> None:
    """Print one row; a number gets three digits, or all that precede its point."""
    texts = (c if isinstance(c, str) else format(c, ",.0f" if c >= 100 else ".3g") for c in cells)
    print("|", " | ".join(texts), "|", flush=True)
