"""The Picture view: whether the claim holds with the current parameters, whatever the graph says of it."""

from contextlib import suppress
from functools import partial

import htpy as h
from htpy import Node

from cdn_core.editing.editor import AnyModel
from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, named_level, with_side_randomised
from cdn_core.graphs.names import Phrase, named
from cdn_core.models.checks.breaking import breaking_model
from cdn_core.models.checks.evidence import with_typical_values
from cdn_core.models.checks.gap import Gap
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.mixed.verma import randomised
from explorer.plots.zoom import Zoom
from explorer.shell import typeset
from explorer.shell.form import Form
from explorer.shell.work import Job
from explorer.state.computed import Computed, watch_while_shown
from explorer.state.edits.carrying_over import with_model
from explorer.state.tab_settings import IndependenceSettings
from explorer.state.workspace import Workspace
from explorer.tabs.independence.pair_controls import invitation, is_open, pair_choice, value_slider
from explorer.tabs.independence.picture_figures import (
    Check,
    CurveRequest,
    PictureFigures,
    PictureRequest,
    check,
    check_curve,
    curve_notes,
    drawn_curve,
    without_value,
)
from explorer.views.wording import phrase, statement, with_powers

_GAP = "The gap is 4 max |{0}(a, b) − {0}(a) {0}(b)| under the conditions: 0 for independence, and at most 1."
_PROBED = "Only some values of a and b are tried, so the true maximum may be larger."
_MIXED = "Here an unordered variable equals its value, and any other is at most it."


class PictureView:
    """While numbers change the last picture stays; for another claim or graph it goes at once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._experiment: tuple[AnyModel, str, AnyModel] | None = None
        self._zoom = Zoom(workspace, self._drawn_variables)
        shown = partial(is_open, workspace, "picture")
        self._checks = Computed(workspace, shown, self._request, check, PictureRequest.structure)
        self._curves = Computed(workspace, shown, self._curve_request, check_curve, CurveRequest.structure)
        self._breaking = Job(workspace)
        self.figures = PictureFigures(workspace, self._zoom)
        workspace.watch(shown, self._breaking.cancel)
        watch = partial(watch_while_shown, workspace, shown)
        watch(self._request, self._forget_search)
        watch(lambda: self._checks.result, lambda: self.figures.show(self._checks.result))
        watch(lambda: (self._checks.result, self._curves.result), self._show_curve)

    def inputs(self) -> object:
        """What the controls and the finding depend on."""
        work = self._checks.state, self._curves.state, self._breaking.status, self._breaking.error
        return self._request(), self._moving(), work

    def controls(self, form: Form) -> Node:
        """The pair, the conditioning values, and the choice of curve."""
        workspace, shown = self._workspace, self._checks.result
        if shown is None:
            return None
        (claim, at_random), levels = _pictured(workspace.document.asked), workspace.document.model.levels
        typical = {each.name: each for each in shown.claim.conditions}
        conditions = [
            typical[c.name] if c.value is None else named_level(c, levels) for c in claim.conditions
        ]
        pair = IndependenceSettings.of(workspace.document).pair(claim) or (
            shown.picture.gap.pair if shown.picture else (claim.a[0], claim.b[0])
        )
        sliders = [value_slider(form, workspace, each, shown.ranges[each.name]) for each in conditions]
        caption = shown.picture.caption if shown.picture else None
        names, (letter, reading) = {name: name for name in typical}, _function(shown)
        term = partial(_term, letter)
        choose = partial(workspace.edit, lambda d, name: IndependenceSettings.changed(d, curve_variable=name))
        return [
            pair_choice(form, workspace, claim, pair),
            at_random
            and h.p(".small", data_randomised=True)[phrase(_experiment(claim, at_random), claim.roles)],
            caption and h.p(".small", data_caption=True)[phrase(caption, claim.roles)],
            sliders and h.div(".values", data_row="values")[sliders],
            len(names) > 1 and form.select("curve", "Gap over", names, self._moving(), choose),
            self._saved_caption(shown, curve=True),
            not names
            and [
                h.p[typeset.math("gap = 4 max |", term("a", "b"), " − ", term("a"), term("b"), "|")],
                h.p(".muted")["It is 0 under independence, and at most 1. ", reading],
                h.p(".muted")["Add a condition to see the gap at each of its values."],
            ],
        ]

    def finding(self, form: Form) -> Node:
        """The gap and what it means, above the heatmaps."""
        shown, busy = self._checks.result, self._checks.busy
        if self._request() is None:
            return invitation(form, self._workspace)
        if shown is None and busy:
            return h.p(".muted.padded.slow", data_row="waiting")["Computing the picture…"]
        if shown is None or shown.picture is None:
            fault = shown.fault if shown else self._checks.error
            return h.p(".padded", data_fault=True)[
                h.span(".fault")["No picture: ", fault], " The graph’s verdict does not need one."
            ]
        gap, roles = shown.picture.gap, shown.claim.roles
        return h.div(".finding", data_row="finding", aria_busy=str(busy or self._curves.busy).lower())[
            _figure(gap, *_function(shown)),
            h.p(".grow", tabindex="0")[
                with_powers(gap.sentence, roles), " ", shown.remark, " ", self._curve_note()
            ],
            self._offer(form, shown),
            self._saved_caption(shown),
            # Each new result makes a new element, so a drag that keeps up never shows it.
            busy and h.span(".slow.stale", data_row=f"stale:{self._checks.finished}")["Updating…"],
            not busy
            and self._curves.busy
            and h.span(".slow.stale.corner", data_row=f"curve:{self._curves.finished}")[
                "Updating the curve…"
            ],
        ]

    def _saved_caption(self, shown: Check, *, curve: bool = False) -> Node:
        """What stands under the saved heatmaps or the saved curve."""
        if shown.picture is None:
            return None
        (claim, at_random), picture = _pictured(self._workspace.document.asked), shown.picture
        roles, gap = shown.claim.roles, picture.gap
        return h.div(data_plot_caption=True, hidden=True)[
            h.p["Checking the claim ", statement(shown.claim)],
            at_random and h.p[phrase(_experiment(claim, at_random), roles)],
            picture.caption and h.p[phrase(picture.caption, roles)],
            curve
            and [
                h.p["The curve is this claim’s gap as one condition varies. The dot is the claim."],
                h.p[self._curve_note()],
            ],
            h.p[with_powers(gap.sentence, roles)],
        ]

    def _request(self) -> PictureRequest | None:
        document = self._workspace.document
        model, (claim, at_random) = document.model, _pictured(document.asked)
        if at_random and isinstance(model, MixedCDN):
            if not self._experiment or self._experiment[0] is not model or self._experiment[1] != at_random:
                self._experiment = model, at_random, randomised(model, at_random)
            with suppress(QueryError):  # the picture says why
                claim = _pictured(with_typical_values(model, document.asked))[0]  # the drawing's values
            model = self._experiment[2]
        pair = IndependenceSettings.of(document).pair(claim)
        return PictureRequest(model, claim, pair, self._zoom.spans) if claim.a and claim.b else None

    def _drawn_variables(self) -> object:
        document = self._workspace.document
        claim = _pictured(document.asked)[0]
        return self._workspace.work, claim.a, claim.b, IndependenceSettings.of(document).pair(claim)

    def _moving(self) -> str | None:
        document = self._workspace.document
        return IndependenceSettings.of(document).moving(_pictured(document.asked)[0])

    def _forget_search(self) -> None:
        self._breaking.cancel()
        self._breaking.error = ""

    def _curve_request(self) -> CurveRequest | None:
        shown, name = self._checks.result, self._moving()
        if shown is None or shown.picture is None or name is None:
            return None
        return CurveRequest(
            PictureRequest(shown.request.model, without_value(shown.claim, name)), name, shown.picture.gap
        )

    def _show_curve(self) -> None:
        shown, curve = self._checks.result, self._curves.result
        self.figures.show_curve(
            drawn_curve(curve, shown.picture.gap) if curve and shown and shown.picture else None
        )

    def _curve_note(self) -> Node:
        if self._curves.error and not self._curves.busy:
            return h.span(".fault.small")["No curve: ", self._curves.error]
        notes = curve_notes(self._curves.result) if self._curves.result else ""
        return notes and h.span(".muted.small")[notes]

    def _offer(self, form: Form, shown: Check) -> Node:
        workspace, model = self._workspace, shown.request.model

        def take(found: AnyModel | None) -> None:
            if found is None:
                workspace.notify("A short search found no parameters that break it. Other families may.")
            elif workspace.document.model == model:
                workspace.edit(with_model, found)
                workspace.notify("These parameters break the claim. Undo brings yours back.")

        def search() -> None:
            self._breaking.start(lambda progress: breaking_model(model, shown.claim, 0, progress), take)

        own = not _pictured(workspace.document.asked)[1]
        button = form.button("break", "Find parameters that break it", search, class_="primary")
        return form.progress("breaking", self._breaking) or (shown.coincidence and own and button)


def _pictured(claim: Claim) -> tuple[Claim, str]:
    """The claim to draw, and the variable to randomise: with no B, the first that is set takes its place."""
    if claim.b or not (claim.a and claim.do):
        return with_side_randomised(claim), claim.set_side or ""
    name = claim.do[0]
    return Claim(claim.a, name, [each for each in claim.conditions if each.name != name]), name


def _experiment(claim: Claim, at_random: str) -> Phrase:
    a, b = named(claim.b if at_random in claim.a else claim.a), named([at_random])
    return Phrase(
        "Here ", b, " is set at random, to show whether the value that it is set to matters to ", a, "."
    )


def _function(shown: Check) -> tuple[str, str]:
    """The letter of the function that the gap compares, and how to read it if that needs saying."""
    ordered = {shown.request.model.types[name].ordered for name in shown.claim.a + shown.claim.b}
    return "F" if all(ordered) else "P", _MIXED if len(ordered) > 1 else ""


def _term(letter: str, *arguments: str) -> Node:
    return typeset.call(h.i[letter], typeset.joined(typeset.name(each, each) for each in arguments))


def _figure(gap: Gap, letter: str, reading: str) -> Node:
    """The one number. A gap within its tolerance is written as such, since its digits are noise."""
    shown: Node
    if gap.holds:
        shown = "unclear" if not gap.conclusive else "≈ 0" if gap.approximate or not gap.exhaustive else "0"
    elif gap.tolerance > max(gap.value / 4, 0.02):
        shown = ["≥ ", typeset.number(gap.least, 1)]
    elif gap.tolerance > gap.value / 1000 or not gap.exhaustive:
        shown = ["≈ ", typeset.number(gap.value, 2)]
    else:
        shown = typeset.number(gap.value, 3)
    attributes = {"data-gap": repr(gap.value), "data-holds": str(gap.holds).lower()}
    title = " ".join(filter(None, [_GAP.format(letter), reading, _PROBED * (not gap.exhaustive)]))
    return h.div(".gap", attributes, title=title)[h.h3["Gap"], h.strong[shown]]
