"""Keeps a computed picture in step with the document, off the page's thread. The latest request wins."""

import time
from dataclasses import dataclass, replace

from cdn_core.models.grids.window import sampled_windows
from explorer.shell.work import Latest
from explorer.state.workspace import Workspace
from explorer.tabs.density.choices import Choices, allowed, choices_of
from explorer.tabs.density.joint import at_point, joint
from explorer.tabs.density.order import order
from explorer.tabs.density.panels import factors, pairs
from explorer.tabs.density.shown import Shown, Windows, steadied

SLOW_SECONDS = 0.25


def picture_of(choices: Choices, before: Windows, selection: tuple[str, ...] = ()) -> Shown:
    """Compute the open view, keeping the ranges ``before`` where they still suit."""
    if not choices.variables:
        return Shown(None, None, guide="Draw a variable or two, and their density appears here.")
    if choices.view == "factors":
        return factors(choices, before, selection)
    return {"joint": joint, "point": at_point, "pairs": pairs, "order": order}[choices.view](choices, before)


@dataclass(frozen=True)
class _Painted:
    work: str
    subject: object
    shown: Shown
    seconds: float


class Painter:
    """Runs two computations: the sliders' ranges, and the picture, which for a point waits for them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ranger: Latest[tuple[str, Windows]] = Latest(workspace, self._has_sliders)
        self._latest: Latest[_Painted] = Latest(workspace, lambda: workspace.tab == "density")
        self._read_from, self._read_after = workspace.document, -1
        self._choices, self._refits = choices_of(workspace.document), 0
        workspace.watch_in_tab("density", self._span_inputs, self._request_spans)
        workspace.watch_in_tab("density", self._picture_inputs, self._request_picture)

    def refit(self) -> None:
        """Let go of the axes' ranges, which otherwise stay while they can."""
        self._refits += 1

    @property
    def choices(self) -> Choices:
        """The settings, with a typical value for each coordinate of the point that they leave open."""
        document = self._workspace.document
        if document is not self._read_from or self._ranger.finished != self._read_after:
            self._read_from, self._read_after = document, self._ranger.finished
            choices, model, spans = choices_of(document), document.model, self.spans
            if choices.view == "point":
                typical = {v: allowed(model, v, spans[v].middle) for v in model.variables if v in spans}
                choices = replace(choices, point=typical | dict(choices.point))
            self._choices = choices
        return self._choices

    @property
    def spans(self) -> Windows:
        """The ranges of the variables that have sliders, as far as they are known yet."""
        work, spans = self._ranger.result or ("", {})
        return spans if work == self._workspace.work else {}

    @property
    def shown(self) -> Shown | None:
        """The newest picture; None before the open work has one, and after a failure."""
        last = self._latest.result
        return last.shown if last and last.work == self._workspace.work and not self.error else None

    @property
    def error(self) -> str:
        """Why there is no picture."""
        return (self._ranger.error if self.choices.lacks_point else "") or self._latest.error

    @property
    def waiting(self) -> bool:
        """Whether to say that a picture is on its way. A quick one of the same subject needs no word."""
        last = self._latest.result
        slow = not last or last.subject != self._subject or last.seconds > SLOW_SECONDS
        return (self._latest.busy and slow) or (self.choices.lacks_point and self._ranger.busy)

    @property
    def _subject(self) -> object:
        """What the picture is of. While this stands still, so do the axes if they can."""
        choices = self.choices
        relations = {name: held.relation for name, held in choices.held.items()}
        return self._workspace.work, choices.view, choices.variables, relations, self._refits

    @property
    def _sliding(self) -> tuple[str, ...]:
        choices = self.choices
        return choices.model.variables if choices.view == "point" else tuple(choices.held)

    def _has_sliders(self) -> bool:
        return self._workspace.tab == "density" and bool(self._sliding)

    def _span_inputs(self) -> object:
        return self._sliding and (self._sliding, self.choices.model, self._workspace.work)

    def _request_spans(self) -> None:
        names, model, work, before = self._sliding, self.choices.model, self._workspace.work, self.spans
        if names:
            self._ranger.request(lambda: (work, steadied(sampled_windows(model, names), before)))

    def _picture_inputs(self) -> object:
        selection = self._workspace.selection if self.choices.view == "factors" else ()
        return self.choices, self._subject, selection

    def _request_picture(self) -> None:
        if self.choices.lacks_point:
            return
        choices, subject, last = self.choices, self._subject, self._latest.result
        before = last.shown.windows if last and last.subject == subject else {}
        work, selection = self._workspace.work, self._workspace.selection

        def compute() -> _Painted:
            start = time.monotonic()
            return _Painted(work, subject, picture_of(choices, before, selection), time.monotonic() - start)

        self._latest.request(compute)
