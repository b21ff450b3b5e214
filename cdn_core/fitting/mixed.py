"""Fitting a mixed CDN: the slides' two stages, and the joint fit where those would be biased."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from cdn_core.factors.unit_copula import UnitCopula
from cdn_core.fitting.climb import Outcome, worst_of
from cdn_core.fitting.columns import Column, listed
from cdn_core.fitting.copulas import CopulaFit, Uniforms, finished, pairwise_fit
from cdn_core.fitting.dataset import Dataset
from cdn_core.fitting.fitted import FittedMixedCDN
from cdn_core.fitting.joint import JOINT_ROWS, MOST_JOINT_PARAMETERS, is_confounded, joint_fit
from cdn_core.fitting.marginals import MarginalFit, can_keep, choose_marginal, keep_marginal
from cdn_core.fitting.report import Report
from cdn_core.fitting.rows import Rows
from cdn_core.fitting.settings import Settings
from cdn_core.graphs.admg import ADMG
from cdn_core.models.mixed.copulas import cliques_among
from cdn_core.models.mixed.model import MixedCDN
from cdn_core.progress import Ticker

_LARGEST_CHOSEN_CLIQUE = 6


@dataclass(frozen=True)
class DistrictFit:
    """A district's marginals and copulas; `joint` says that they were fitted together."""

    marginals: dict[str, MarginalFit]
    copulas: CopulaFit
    joint: bool = False
    note: str = ""


def fit_mixed(
    graph: ADMG,
    like: MixedCDN | None,
    rows: Rows,
    columns: Sequence[Column],
    settings: Settings,
    tick: Ticker,
) -> FittedMixedCDN:
    """Fit on this graph, with the families of `like` if it is given, or else those that score best."""
    data, marginals, notes = rows.data, {}, []
    for place, name in enumerate(graph.nodes):
        tick.at(0.5 * place / len(graph.nodes), f"Fitting the marginal of {name}")
        parents = graph.parents(name)
        own = data.complete([name, *parents])
        own.require_rows(f"The marginal of {name!r}", data)
        if like is not None and can_keep(like.marginals[name], own, name):
            marginals[name] = keep_marginal(own, name, like.marginals[name], settings.rng, tick)
        else:
            marginals[name] = choose_marginal(own, name, parents, settings.most_experts, settings.rng, tick)
            if like is not None:
                notes.append(f"The marginal of {name!r} changed family, to suit the types of the columns.")

    districts = []
    for place, members in enumerate(graph.districts):
        tick.at(0.5 + 0.45 * place / len(graph.districts), f"Fitting the copulas on {', '.join(members[:4])}")
        kept = None if like is None else [c for c in like.copulas if c.variables[0] in members]
        districts.append(_fit_district(graph, {v: marginals[v] for v in members}, kept, data, settings, tick))
    return assemble(graph, districts, replace(rows, notes=(*rows.notes, *notes)), columns, "", tick)


def uniforms_of(marginals: Mapping[str, MarginalFit], data: Dataset) -> Uniforms:
    """The rows' places in these fitted marginals."""
    return Uniforms({name: fit.marginal for name, fit in marginals.items()}, data)


def assemble(
    graph: ADMG,
    districts: Sequence[DistrictFit],
    rows: Rows,
    columns: Sequence[Column],
    lead: str,
    tick: Ticker,
) -> FittedMixedCDN:
    """The model and its report; `lead` opens the report's account of the method."""
    tick.at(0.95, "Scoring the model")
    fits = {name: fit for district in districts for name, fit in district.marginals.items()}
    marginals = {name: fits[name].marginal for name in graph.nodes}
    copulas = [copula for district in districts for copula in district.copulas.copulas]
    gains = [district.copulas.gain for district in districts]
    total = sum(gain for gain in gains if gain is not None)
    for name, fit in fits.items():
        tick()
        total += float(marginals[name].log_pdf(fit.rows.values[name], fit.rows.values).sum())

    slow = [name for name, fit in fits.items() if not fit.conditional.converged]
    outcomes = [Outcome(not slow, f"The marginal of {listed(slow)} was still improving at the step limit.")]
    outcome = worst_of([*(district.copulas.outcome for district in districts), *outcomes])
    method = lead + "Marginals were fitted under weak priors"
    method += ", then copulas by maximum likelihood" if copulas else ""
    ordinal = any(name in rows.data.levels for copula in copulas for name in copula.variables)
    method += ", with one imaginary row for each pair that has levels." if ordinal else "."
    if wide := [next(iter(d.marginals)) for d in districts if d.copulas.composite]:
        method += f" The district of {listed(wide)} used the pairwise composite likelihood."
    if joint := [next(iter(d.marginals)) for d in districts if d.joint]:
        method += f" In the district of {listed(joint)}, both were then fitted jointly."
    notes = [*rows.notes, *(district.note for district in districts if district.note)]
    if floored := [name for name, fit in fits.items() if fit.is_floored]:
        notes.append(f"The variance floor holds an expert of {listed(floored)}.")
    report = Report(
        method,
        outcome.converged,
        outcome.reason,
        log_likelihood=None if None in gains else total,
        parameters=sum(f.conditional.size for f in fits.values()) + sum(len(c.parameters()) for c in copulas),
        rows_used=len(rows.data),
        rows_dropped=rows.dropped,
        rows_partial=rows.partial,
        columns=tuple(columns),
        notes=tuple(notes),
    )
    return FittedMixedCDN(graph, marginals, copulas).reporting(report)


def _fit_district(
    graph: ADMG,
    marginals: dict[str, MarginalFit],
    kept: Sequence[UnitCopula] | None,
    data: Dataset,
    settings: Settings,
    tick: Ticker,
) -> DistrictFit:
    members = tuple(marginals)
    if len(members) == 1:
        return DistrictFit(marginals, CopulaFit((), 0.0))
    covers = _covers(graph, members) if kept is None else [list(kept)]
    families = settings.families if kept is None else None

    def second_stage(fits: dict[str, MarginalFit]) -> CopulaFit:
        uniforms = uniforms_of(fits, data)
        start, _ = max((pairwise_fit(uniforms, cover, families, tick) for cover in covers), key=itemgetter(1))
        return finished(uniforms, start, settings.method == "composite", tick)

    copulas = second_stage(marginals)
    confounded = is_confounded(graph, members)
    if not (settings.method == "joint" or (confounded and settings.method == "auto")):
        return DistrictFit(
            marginals, copulas, note=_unjoined(members, "that was not asked for", True) if confounded else ""
        )
    complete = data.complete(list(dict.fromkeys(v for name in members for v in (name, *graph.parents(name)))))
    if copulas.composite or sum(fit.conditional.size for fit in marginals.values()) > MOST_JOINT_PARAMETERS:
        return DistrictFit(marginals, copulas, note=_unjoined(members, "it is too large", confounded))
    complete.require_rows(f"The district of {members[0]!r}", data)
    complete = complete.at_most(JOINT_ROWS, settings.rng)
    # The families were chosen on biased marginals, so they are chosen once more on better ones.
    for _ in range(2):
        tried = [(c.variables, c.family) for c in copulas.copulas]
        marginals, outcome = joint_fit(marginals, copulas.copulas, complete, tick)
        copulas = second_stage(marginals)
        if copulas.composite or tried == [(c.variables, c.family) for c in copulas.copulas]:
            break
    return DistrictFit(marginals, replace(copulas, outcome=worst_of([outcome, copulas.outcome])), joint=True)


def _covers(graph: ADMG, members: tuple[str, ...]) -> list[list[UnitCopula]]:
    """One copula for each edge, and, if that differs, one for each maximal clique."""
    covers: list[Sequence[Sequence[str]]] = [[edge for edge in graph.bidirected if edge[0] in members]]
    cliques = cliques_among(members, graph)
    if 2 < max(map(len, cliques)) <= _LARGEST_CHOSEN_CLIQUE:
        covers.append(cliques)
    return [[UnitCopula(scope) for scope in cover] for cover in covers]


def _unjoined(members: Sequence[str], why: str, confounded: bool) -> str:
    note = f"The district of {members[0]!r} was fitted in two stages, not jointly, because {why}."
    bias = " The effect of an arrow that runs beside a bidirected edge is then biased."
    return note + bias if confounded else note
