"""Work that follows the document only while its own view of the tab is on screen."""

from collections.abc import Callable

from explorer.state.workspace import Workspace
from explorer.tabs.independence.settings import TAB, Independence, View


def is_open(workspace: Workspace, view: View) -> bool:
    """Whether ``view`` is on screen."""
    return workspace.tab == TAB and Independence.of(workspace.document).view == view


def while_open(workspace: Workspace, view: View, inputs: Callable[[], object]) -> Callable[[], object]:
    """Wrap ``inputs`` so that its value stands still while ``view`` is closed."""
    value: object = None

    def latest() -> object:
        nonlocal value
        if is_open(workspace, view):
            value = (inputs(),)
        return value

    return latest


def follow(
    workspace: Workspace, view: View, inputs: Callable[[], object], update: Callable[[], None]
) -> None:
    """Run ``update`` when ``view`` is first opened, and after that when ``inputs()`` has changed."""
    workspace.watch(
        while_open(workspace, view, inputs), lambda: update() if is_open(workspace, view) else None
    )
