"""Stepping and playing. The step is saved with the document, but changing it is never an undo step."""

from collections.abc import Callable
from functools import partial

from cdn_core.models.working.walk import Walk
from explorer.state.workspace import Workspace
from explorer.tabs.messages.settings import MessagesSettings

STEP_MILLISECONDS = 1800


class Player:
    """The place in the walk that ``current`` returns. Playing pauses at the density and at the end."""

    def __init__(self, workspace: Workspace, current: Callable[[], Walk | None]) -> None:
        self._workspace, self._current = workspace, current
        self._run: object | None = None
        workspace.watch(lambda: (workspace.tab, workspace.work), self.pause)

    @property
    def playing(self) -> bool:
        """Whether the next step will come by itself."""
        return self._run is not None

    @property
    def number(self) -> int:
        """The number of the step on screen."""
        walk, step = self._current(), MessagesSettings.of(self._workspace.document).step
        if walk is None:
            return 0
        return walk.density_step if step < 0 else min(step, len(walk.steps) - 1)

    def go(self, number: int) -> None:
        """Show a step and stay there."""
        self.pause()
        self._show(number)

    def move(self, steps: int) -> None:
        """Go forwards or backwards from the step on screen."""
        self.go(self.number + steps)

    def toggle(self) -> None:
        """Pause, or play on; from the last step, play from the start."""
        if self.playing:
            self.pause()
            return
        if (walk := self._current()) and self.number == len(walk.steps) - 1:
            self._show(0)
        self._run = object()
        self._tick(self._run)

    def pause(self) -> None:
        """Stop playing."""
        self._run = None

    def _tick(self, run: object) -> None:
        if run is not self._run:
            return
        walk, workspace = self._current(), self._workspace
        self._show(self.number + 1)
        if walk is None or self.number in (walk.density_step, len(walk.steps) - 1):
            self.pause()
        elif workspace.bokeh_document is not None:
            # Each tick books only the next, and `later` does nothing once the visitor has left.
            tick = partial(workspace.later, partial(self._tick, run))
            workspace.bokeh_document.add_timeout_callback(tick, STEP_MILLISECONDS)

    def _show(self, number: int) -> None:
        if walk := self._current():
            number = min(max(number, 0), len(walk.steps) - 1)
            # The density stays on screen when an edit changes the number of steps before it.
            step = -1 if number == walk.density_step else number
            self._workspace.edit(MessagesSettings.changed, step=step)
