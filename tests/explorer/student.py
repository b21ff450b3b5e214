"""A student who follows lessons without a browser."""

import json
import re
from types import SimpleNamespace
from urllib.parse import parse_qsl

import htpy as h

from explorer.lessons.questions import NO_SET, Ticking
from explorer.lessons.runner import LessonRunner
from explorer.lessons.task import Task
from explorer.shell.form import Form
from explorer.state.opening import examples
from explorer.state.workspace import Workspace
from tests.explorer.page_driver import PageDriver

OWN = examples()["verma"]


class Student(PageDriver):
    """One tab. It arrives with what the browser has ``stored``, by an ``address``."""

    def __init__(self, stored=None, **address):
        workspace, self.autosave = Workspace(OWN), SimpleNamespace(address_listeners=[])
        self.runner = LessonRunner(workspace, self.autosave)
        super().__init__(workspace, self.runner.pane)
        self.do(self.workspace.stored.update, stored or {})
        self.do(self.autosave.address_listeners[0], address)

    @property
    def stored(self):
        return json.loads(json.dumps(self.workspace.stored))

    @property
    def marks(self):
        return self.marked("mark")

    @property
    def progress(self):
        """What the menu says of each entry that has been begun."""
        menu = str(h.fragment[self.runner.menu(Form())])
        return dict(re.findall(r'data-key="([^"]*)"[^>]*><small data-progress[^>]*>([^<]*)', menu))

    def reloaded(self):
        return Student(self.stored, **self.workspace.address)

    def pick(self, key):
        form = Form()
        self.runner.menu(form)
        self.do(form.handlers[key], None)

    def answer(self, step):
        """Give the right answer to the step on screen."""
        asked, answer = step.question, step.question.solve(step.answered).answer
        if isinstance(asked, Task):
            self.do(self.workspace.edit, lambda _: step.answered)
        elif answer == NO_SET:
            self.use("no-set")
            return
        elif isinstance(asked, Ticking):
            for name in answer:
                self.use(f"member:{name}", True)
        elif not asked.choices:
            self.use("number", f"{answer:.4g}")
        self.use(f"answer:{answer}" if asked.choices else "check")

    def link(self):
        self.use("copy-link")
        return dict(parse_qsl(self.workspace.commands[-1]["fragment"]))
