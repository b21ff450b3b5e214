"""The Ask panel and the Independence tab on one workspace, worked without a browser."""

from dataclasses import replace

import numpy as np

from cdn_core.formats.document import document_of
from cdn_core.formats.model_file import parse_document
from cdn_core.graphs.claims import parse_claim
from explorer.state.tab_settings import TAB, IndependenceSettings
from explorer.state.workspace import Workspace
from explorer.tabs.independence.independence_tab import independence_tab
from explorer.views.question_box import ask
from tests.explorer.page_driver import PageDriver


def asking(source, claim=None, **settings):
    """A document from a graph text, a model or a document, with a typed claim and the tab's settings."""
    document = parse_document(source) if isinstance(source, str) else document_of(source)
    if claim is not None:
        document = replace(document, claim=parse_claim(claim, document.model))
    return IndependenceSettings.changed(document, **settings)


class IndependencePage(PageDriver):
    def __init__(self, document, tab=TAB):
        super().__init__(Workspace(document), ask, independence_tab, tab=tab)

    def column(self, source, column):
        return np.squeeze(self.source(f"independence-{source}")[column])
