"""The tabs, in order: each one's key, title and maker."""

from collections.abc import Callable

from panel.viewable import Viewable

from explorer.state.workspace import Workspace
from explorer.tabs.data.tab import data_tab
from explorer.tabs.density.tab import density_tab
from explorer.tabs.independence.tab import independence_tab
from explorer.tabs.messages.tab import messages_tab
from explorer.tabs.text import text_tab

TABS: dict[str, tuple[str, Callable[[Workspace], Viewable]]] = {
    "density": ("Density", density_tab),
    "independence": ("Independence", independence_tab),
    "messages": ("Messages", messages_tab),
    "data": ("Data", data_tab),
    "text": ("Text", text_tab),
}
