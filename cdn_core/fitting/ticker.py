"""Progress reports from nested work, passed on often enough for a page to cancel and no more often."""

import time

from cdn_core.types import Progress

_PAUSE = 0.05


class Ticker:
    """Call it freely from inner loops; it passes the latest share and message to `progress`."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress
        self._share, self._message, self._due = 0.0, "Starting", 0.0

    def __call__(self) -> None:
        if self._progress and time.monotonic() >= self._due:
            self._progress(self._share, self._message)
            self._due = time.monotonic() + _PAUSE

    def at(self, share: float, message: str) -> None:
        """Report a new step at once. The share never moves backwards."""
        self._share, self._message, self._due = max(self._share, min(share, 1.0)), message, 0.0
        self()

    def part(self, start: float, stop: float, prefix: str = "") -> "Ticker":
        """A ticker whose whole range is this part of ours."""
        if self._progress is None:
            return self
        return Ticker(lambda share, message: self.at(start + share * (stop - start), prefix + message))
