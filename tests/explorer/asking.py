"""The Ask panel and the Independence tab on one workspace, worked without a browser."""

import html
import re
from dataclasses import replace

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource

from cdn_core.formats.document import document_of
from cdn_core.formats.model_file import parse_document
from cdn_core.graphs.claims import parse_claim
from explorer.shell.live import Live
from explorer.state.tab_settings import TAB, IndependenceSettings
from explorer.state.workspace import Workspace
from explorer.tabs.independence.independence_tab import independence_tab
from explorer.views.question_box import ask


def asking(source, claim=None, **settings):
    """A document from a graph text, a model or a document, with a typed claim and the tab's settings."""
    document = parse_document(source) if isinstance(source, str) else document_of(source)
    if claim is not None:
        document = replace(document, claim=parse_claim(claim, document.model))
    return IndependenceSettings.changed(document, **settings)


class Bench:
    def __init__(self, document, tab=TAB):
        self.workspace = Workspace(document)
        self.workspace.show(tab=tab)
        with self.workspace.handling():
            self.layout = pn.Column(ask(self.workspace), independence_tab(self.workspace))

    @property
    def document(self):
        return self.workspace.document

    @property
    def html(self):
        return " ".join(pane.html for pane in self.layout.select(Live) if pane.visible)

    @property
    def text(self):
        return html.unescape(re.sub(r"<[^>]*>", "", self.html))

    def marked(self, name):
        """The values of every ``data-<name>`` attribute on screen."""
        return [html.unescape(each) for each in re.findall(rf'data-{name}="([^"]*)"', self.html)]

    def send(self, key, value=None):
        (pane,) = [pane for pane in self.layout.select(Live) if key in pane._form.handlers]
        pane._handle_msg({"number": 1, "key": key, "value": value})

    def edit(self, change, *arguments):
        with self.workspace.handling():
            self.workspace.edit(change, *arguments)

    def column(self, source, column):
        query = {"type": ColumnDataSource, "name": f"independence-{source}"}
        (found,) = [each for pane in self.layout.select(pn.pane.Bokeh) for each in pane.object.select(query)]
        return np.squeeze(found.data[column])
