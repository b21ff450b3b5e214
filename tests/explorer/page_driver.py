"""Working views without a browser: their controls are found by key, and sent what a browser would send."""

import base64
import html
import re
from html.parser import HTMLParser

import panel as pn

from explorer.shell.live import Live


class _Controls(HTMLParser):
    """The attributes of each enabled control, by key; a list has its ``options``."""

    def __init__(self, markup):
        super().__init__()
        self.found, self._last = {}, None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "option":
            self._last["options"].append(attributes["value"])
        elif "data-key" in attributes:
            self._last = {"tag": tag, "options": [], **attributes}
            if "disabled" not in attributes:
                assert attributes["data-key"] not in self.found
                self.found[attributes["data-key"]] = self._last


class PageDriver:
    """Some views of one workspace. Each of ``views`` is a Panel object, or makes one from the workspace."""

    def __init__(self, workspace, *views, tab=None):
        self.workspace = workspace
        if tab:
            workspace.show(tab=tab)
        with workspace.handling():
            self.views = [view(workspace) if callable(view) else view for view in views]

    @property
    def document(self):
        return self.workspace.document

    @property
    def model(self):
        return self.document.model

    @property
    def panes(self):
        """The panes of HTML on screen."""
        return [pane for view in self.views for pane in view.select(Live) if pane.visible]

    @property
    def html(self):
        return " ".join(pane.html for pane in self.panes)

    @property
    def text(self):
        """The HTML without its tags, and with a space after each cell of a table."""
        return html.unescape(re.sub("<[^>]*>", "", self.html.replace("</td>", " ")))

    def marked(self, name):
        """The values of every ``data-<name>`` attribute on screen."""
        return [html.unescape(each) for each in re.findall(f'data-{name}="([^"]*)"', self.html)]

    def controls(self):
        """By key, the attributes of each enabled control, with its ``tag``, ``options`` and ``pane``."""
        return {
            key: {**control, "pane": pane}
            for pane in self.panes
            for key, control in _Controls(pane.html).found.items()
        }

    def source(self, name):
        """The columns of the one Bokeh data source of this name."""
        figures = [pane.object for view in self.views for pane in view.select(pn.pane.Bokeh) if pane.object]
        (found,) = {source for figure in figures for source in figure.select({"name": name})}
        return found.data

    def use(self, key, value=None, gesture=None):
        """Press or change a control, which must be on screen and enabled."""
        (pane,) = [pane for pane in self.panes if key in pane._form.handlers]
        assert key in _Controls(pane.html).found, f"{key} is disabled"
        pane._handle_msg({"number": 1, "key": key, "value": value, "gesture": gesture})
        return self

    def upload(self, name, content, key="upload", size=None):
        """Choose a file, given as text or bytes. ``size`` is what the browser says of it."""
        content = content.encode() if isinstance(content, str) else content
        encoded = base64.b64encode(content).decode()
        return self.use(key, {"name": name, "size": size or len(content), "content": encoded})

    def do(self, action, *arguments, **options):
        """Call ``action`` as one event, after which the views catch up."""
        with self.workspace.handling():
            action(*arguments, **options)
        return self

    def edit(self, change, *arguments, **options):
        return self.do(self.workspace.edit, change, *arguments, **options)

    def select(self, *parts):
        return self.do(self.workspace.select, parts)

    def confirm(self):
        """Close the dialog with its yes, if it has one."""
        dialog, self.workspace.dialog = self.workspace.dialog, None
        return self.do(dialog.on_confirm or (lambda: None))
