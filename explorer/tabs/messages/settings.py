"""The Messages tab's own choices."""

from typing import ClassVar

from pydantic import Field

from explorer.state.settings import Settings
from explorer.tabs.density.settings import Coordinate

LAST_STEP = 100_000


class MessagesSettings(Settings):
    """What the tab shows. An empty or stale name leaves the choice to the tab."""

    section: ClassVar[str] = "messages"
    root_variable: str = ""
    point_variables: dict[str, Coordinate] = Field(default_factory=dict)
    """The point: a value, or the index of a level. A variable that is not listed is at a typical value."""
    absent_variables: tuple[str, ...] = ()
    """The variables of a CDN that are marginalised."""
    step: int = Field(default=0, ge=-1, le=LAST_STEP)
    """0 is the overview and 1 the first message or cluster; -1 is the density. Not an undo step."""
