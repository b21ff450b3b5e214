"""What the Messages tab asks of the engine, read from the document, and the engine's answer.

The evidence is the claim's conditions and the root is the first of A, unless a file or a lesson has given the
tab a root or a point of its own. Derivative-sum-product needs a value for the other variables too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cdn_core.drawing.plot_windows import Window, typical_point
from cdn_core.errors import CDNError
from cdn_core.formats.document import Document
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.sample_selection import given_selection
from cdn_core.models.cdn import CDN
from cdn_core.models.checks.evidence import Evidence, coordinate_of, evidence_of
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.measure import work_limit
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.mixed_cdn import MixedCDN
from cdn_core.models.working.cross_checks import CrossCheck, compare, enumerated
from cdn_core.models.working.network import possible_roots
from cdn_core.models.working.sum_product import SumProductWalk, has_tables, sum_product_walk
from cdn_core.models.working.walk import Walk, walk
from explorer.state.tab_settings import MessagesSettings, point_in, value_at

MAX_WORK = 2e8
"""Multiplications in one trace. It runs in logarithms and follows sliders, so it gets less than a plot."""


@dataclass(frozen=True)
class WalkRequest:
    """All that the trace depends on, without stale names.

    ``moved`` and ``absent`` are the tab's choices for the variables without a condition. With ``own``, there
    are no conditions. ``sums`` tells sum-product from derivative-sum-product.
    """

    model: CDN | MixedCDN | MarkovNetwork
    sums: bool
    own: bool
    conditions: tuple[Condition, ...]
    root: str | None
    moved: Mapping[str, float]
    absent: tuple[str, ...]

    @classmethod
    def of(cls, document: Document) -> "WalkRequest":
        """Read the document. The root is by default the last variable that can be one."""
        model, settings, claim = document.model, MessagesSettings.of(document), document.claim
        own = settings.own and not isinstance(model, MarkovNetwork)
        sums = has_tables(model) and not own
        known = given_selection(Claim((), (), claim.conditions), model.graph).conditions
        conditions, wanted = ((), (settings.root_variable,)) if own else (known, claim.a)
        if own:
            point, absent = settings.point_variables, settings.absent_variables
        else:
            point, absent = ({}, ()) if sums else (settings.free_variables, settings.marginalised_variables)
        free = set(model.variables).difference(each.name for each in conditions)
        moved = {v: x for v, x in point_in(model, point).items() if v in free}
        absent = tuple(v for v in absent if v in free and isinstance(model, CDN))
        request = cls(model, sums, own, conditions, None, moved, absent)
        roots = request.roots
        default = [v for v in reversed(roots) if v in free] or roots
        return replace(request, root=next((v for v in (*wanted, *default) if v in roots), None))

    @property
    def roots(self) -> list[str]:
        """The variables that messages can flow to."""
        if self.sums or isinstance(self.model, MarkovNetwork):
            return list(self.model.variables)
        return possible_roots(self.model, (*self.absent, *self.bounded), self.done)

    @property
    def bounded(self) -> list[str]:
        """The variables that are known to be at most a value."""
        return [each.name for each in self.conditions if each.kind == "at_most"]

    @property
    def done(self) -> list[str]:
        """The variables that are set by do."""
        return [each.name for each in self.conditions if each.kind == "do"]

    def structure(self) -> object:
        """What is equal in two requests whose models differ in numbers only."""
        return self.model.graph, self.model.levels, self.sums, self.done


@dataclass(frozen=True, eq=False)
class WalkResult:
    """The walk with its cross-check, or else the ``fault`` that prevents it, and the controls' defaults."""

    request: WalkRequest
    evidence: Evidence | None = None
    typical: Mapping[str, float] = field(default_factory=dict)
    windows: Mapping[str, Window] = field(default_factory=dict)
    walk: Walk | SumProductWalk | None = None
    comparison: CrossCheck | None = None
    fault: CDNError | None = None

    @property
    def observed(self) -> dict[str, float]:
        """The coordinate of each variable with a condition."""
        conditions = self.evidence.conditions if self.evidence else ()
        return (
            {}
            if self.request.own
            else {each.name: coordinate_of(self.request.model, each) for each in conditions}
        )


def answer(request: WalkRequest, before: WalkResult | None) -> WalkResult:
    """Run the engine. The typical point of the result ``before`` is reused while the model is the same."""
    model, found = request.model, WalkResult(request)
    if before and before.request.model is model and before.typical:
        found = replace(found, typical=before.typical, windows=before.windows)
    elif not request.sums:
        found = WalkResult(request, None, *typical_point(model))
    try:
        evidence = evidence_of(model, Claim((), (), request.conditions))
        found = replace(found, evidence=evidence)
        if isinstance(model, CDN) or (isinstance(model, MixedCDN) and not request.sums):
            return _differentiated(found, model)
        summed = sum_product_walk(model, request.root, **evidence.keywords)
    except CDNError as fault:
        return replace(found, fault=fault)
    return replace(found, walk=summed, comparison=enumerated(summed))


def _differentiated(found: WalkResult, model: CDN | MixedCDN) -> WalkResult:
    """Derivative-sum-product. A mixed model is traced at a whole point, so there a bound is a value.

    Under do it runs on the model of the variables that are not set.
    """
    request = found.request
    point = {**found.typical, **request.moved, **found.observed}
    x = {v: value_at(model, v, value) for v, value in point.items() if v not in request.absent}
    at_most = {v: x.pop(v) for v in request.bounded if isinstance(model, CDN)}
    done = found.evidence.model if found.evidence and isinstance(found.evidence.model, Intervened) else None
    if done:
        model, x = done.rest, {v: value for v, value in x.items() if v not in done.interventions}
    if not x:
        return found
    with work_limit(MAX_WORK):
        traced = replace(walk(model, x, request.root, at_most), done=done)
    return replace(found, walk=traced, comparison=compare(traced))
