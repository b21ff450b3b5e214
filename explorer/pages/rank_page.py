"""The ranking lab, put together for one visitor."""

from functools import partial

import htpy as h
import panel as pn
from htpy import Node

from explorer.ranking.lab import Lab
from explorer.ranking.learning_tab import learning_tab
from explorer.ranking.motifs_tab import motifs_tab
from explorer.ranking.orderings.order_edits import opening_document
from explorer.ranking.orderings.orderings_tab import orderings_tab
from explorer.ranking.skill.skill_tab import skill_tab
from explorer.shell.bridge import Bridge
from explorer.shell.form import Form
from explorer.shell.frame import Site, frame, icon_button, look_buttons, tabs
from explorer.shell.live import Live
from explorer.state.autosave import Autosave, fragment_of
from explorer.views.canvas import SHORTCUTS
from explorer.views.header import shortcut_sheet

TABS = {
    "orderings": ("Orderings", orderings_tab),
    "skill": ("Skill", skill_tab),
    "learning": ("Rank learning", learning_tab),
    "motifs": ("Motifs", motifs_tab),
}
_MODEL_KEYS = frozenset("TFLAVX")
"""Keys of the canvas for what an ordering lacks: kinds of edge, factors, latents and claims."""


def rank_page(site: Site) -> pn.Template:
    """Open on the work in the address, or else the visitor's stored work, or else the examples."""
    lab = Lab(site, opening_document())
    bridge = Bridge(lab)
    Autosave(lab, bridge, recover=True)
    bridge.listeners.update(
        undo=lambda _: lab.undo(), redo=lambda _: lab.redo(), help=lambda _: _show_keys(lab), drop=lab.drop
    )
    strip, tab = tabs(
        lab,
        {key: (title, partial(build, lab)) for key, (title, build) in TABS.items()},
        lambda: lab.tab,
        lambda key: lab.show(tab=key),
    )
    return frame(lab, bridge, "rank", _header(lab), {"tabs": ("Tabs", strip), "tab": ("Open tab", tab)})


def _show_keys(lab: Lab) -> None:
    drawing = [(keys, meaning) for keys, meaning in SHORTCUTS if keys.partition(",")[0] not in _MODEL_KEYS]
    lab.dialog = shortcut_sheet(drawing, "Open the table on the clipboard")


def _header(lab: Lab) -> Live:
    def share() -> None:
        lab.copy_link(fragment_of(lab.document))

    def render(form: Form) -> Node:
        hint = "Copy a link to the ordering and the settings. It holds none of your files."
        return h.nav(".bar", aria_label="Main")[
            h.h1["Ranking lab"],
            h.a(href=lab.site.explore, target="_blank")["CDN Explorer"],
            icon_button(form, "undo", "Undo", lab.undo, disabled=not lab.history.past),
            icon_button(form, "redo", "Redo", lab.redo, disabled=not lab.history.future),
            h.span(".grow"),
            form.button("share", "Share", share, class_="quiet", title=hint),
            h.span(".divider"),
            look_buttons(lab, form),
            icon_button(form, "help", "Shortcuts", partial(_show_keys, lab)),
        ]

    def inputs() -> object:
        return bool(lab.history.past), bool(lab.history.future), lab.dark, lab.presenting

    return Live(lab, inputs, render, css=("header",))
