"""The tabs, in order: each one's key, title and maker."""

from collections.abc import Callable

from panel.viewable import Viewable

from explorer.state.workspace import Workspace
from explorer.tabs.data.data_tab import data_tab
from explorer.tabs.density.density_tab import density_tab
from explorer.tabs.effect.effect_tab import effect_tab
from explorer.tabs.independence.independence_tab import independence_tab
from explorer.tabs.messages.messages_tab import messages_tab
from explorer.tabs.text_tab import text_tab

TABS: dict[str, tuple[str, Callable[[Workspace], Viewable]]] = {
    "density": ("Density", density_tab),
    "independence": ("Independence", independence_tab),
    "effect": ("Effect", effect_tab),
    "messages": ("Messages", messages_tab),
    "data": ("Data", data_tab),
    "text": ("Text", text_tab),
}
