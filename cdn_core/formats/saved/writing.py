"""From a document to the plain lists and dictionaries of its file.

Every parameter is written, defaults too, so that a file means the same in a release with other defaults.
"""

import math
from typing import Any

import numpy as np

from cdn_core.errors import FormatError
from cdn_core.factors.catalogue import family_of
from cdn_core.factors.distribution import Distribution
from cdn_core.formats.document import Document
from cdn_core.formats.limits import MAX_NAME, MAX_NODES, MAX_VIEW, check_size
from cdn_core.formats.saved.json_text import check_depth, compact
from cdn_core.formats.saved.saved_annotations import entry_of
from cdn_core.formats.saved.schema import FACTORS, FORMAT, MARGINALS, VERSION, saved_fields
from cdn_core.graphs.claims import Claim
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.mixed.support import Support
from cdn_core.models.mixed.transformed import Transformed, base_of


def contents_of(document: Document) -> dict[str, Any]:
    """The file's contents. Whatever could not be opened again is refused here."""
    model, view = document.model, dict(document.view)
    names = [*model.variables, *model.graph.factors]
    check_size("The model", len(names), MAX_NODES, "variables and factors")
    check_size("A name or the title", max(map(len, [*names, document.title])), MAX_NAME, "characters")
    if broken := next((name for name in names if "\n" in name or "\r" in name), None):
        raise FormatError(f"The name {broken!r} holds a line break, so it cannot be saved; rename it.")
    check_view(view)
    contents: dict[str, Any] = {"format": FORMAT, "version": VERSION, "title": document.title}
    contents.update(kind=document.kind, variables=[_variable(document, name) for name in model.variables])
    if isinstance(model, CDN | MarkovNetwork):
        contents["factors"] = [_factor(document, name, factor) for name, factor in model.factors.items()]
    else:
        contents.update(directed=model.graph.directed, bidirected=model.graph.bidirected)
        contents["copulas"] = [
            {"variables": copula.variables, "family": copula.family, "theta": copula.theta}
            for copula in model.copulas
        ]
    contents.update(claim=_claim(document.claim), pinned=list(map(_claim, document.pinned)))
    effect = {mark: marked for mark, marked in document.effect.by_mark.items() if marked}
    contents.update(effect=effect, annotations=entry_of(document.annotations.on(model.graph)), view=view)
    return {key: value for key, value in contents.items() if value}


def check_view(view: dict[str, Any]) -> None:
    """Refuse page settings that are not JSON, or are too large or deep."""
    check_depth(view, above=1)
    check_size("The view", len(compact(view)), MAX_VIEW, "characters")


def _named(document: Document, name: str) -> dict[str, Any]:
    if name not in document.positions:
        return {"name": name}
    position = [float(value) for value in document.positions[name]]
    return {"name": name, "position": [int(value) if value.is_integer() else value for value in position]}


def _variable(document: Document, name: str) -> dict[str, Any]:
    model, entry = document.model, _named(document, name)
    if name in model.graph.latent:
        entry["latent"] = True
    if name in model.graph.selected:
        entry["selected"] = True
    if isinstance(model, CDN):
        if ordinal := model.ordinal.get(name):
            entry.update(levels=ordinal.levels, cutpoints=ordinal.cutpoints)
        return entry
    if model.types[name].discrete:
        entry["levels"] = model.types[name].levels
    if not model.types[name].ordered:
        entry["ordered"] = False
    if isinstance(model, MarkovNetwork):
        return entry
    whole = model.marginals[name]
    marginal = base_of(whole)
    _require_built_in(marginal, MARGINALS, f"The marginal of {name}")
    parameters = {field: getattr(marginal, field) for field in ("parents", *marginal.saved_fields)}
    if isinstance(whole, Transformed):
        parameters["parents"] = whole.parents
        if any(whole.codings):
            parameters["codings"] = [_support(c) if isinstance(c, Support) else c for c in whole.codings]
        if whole.support:
            parameters["support"] = _support(whole.support)
    given = {field: value for field, value in parameters.items() if value != ()}
    return entry | {"marginal": {"family": marginal.saved_key} | given}


def _support(support: Support) -> dict[str, Any]:
    return {key: value for key, value in vars(support).items() if value is not None}


def _factor(document: Document, name: str, factor: Any) -> dict[str, Any]:
    if isinstance(factor, Potential):
        table = {"name": name, "variables": factor.variables, "values": factor.values.tolist()}
        return table | _named(document, name)
    _require_built_in(factor, FACTORS, f"The factor {name}")
    entry = {"name": name, "variables": factor.variables, "family": family_of(factor)}
    parameters = {field: _parameter(getattr(factor, field), name) for field in saved_fields(type(factor))}
    return entry | parameters | _named(document, name)


def _require_built_in(value: Any, families: dict[str, Any], owner: str) -> None:
    """A subclass is a user's own family, whose code we cannot save."""
    if type(value) not in families.values():
        raise FormatError(
            f"{owner} is a {type(value).__name__}, which is not a built-in family and cannot be saved. "
            f"The built-in ones are {', '.join(families)}."
        )


def _parameter(value: Any, factor: str) -> Any:
    if isinstance(value, tuple) and value and isinstance(value[0], Distribution):
        return [_distribution(each, factor) for each in value]
    if isinstance(value, Distribution):
        return _distribution(value, factor)
    return value.tolist() if isinstance(value, np.ndarray) else value


def _distribution(distribution: Distribution, factor: str) -> dict[str, Any]:
    """A SciPy distribution by its name and keywords."""
    if distribution.custom is not None:
        raise FormatError(
            f"The factor {factor} uses the distribution {distribution.name}, which cannot be saved: "
            "only those that scipy.stats names can, such as stats.t(2)."
        )
    keywords = distribution.keywords.items()
    return {"dist": distribution.name} | {key: v if math.isfinite(v) else str(v) for key, v in keywords}


def _claim(claim: Claim) -> dict[str, Any]:
    conditions = [
        {"name": each.name, "kind": each.kind} | ({} if each.value is None else {"value": each.value})
        for each in claim.conditions
    ]
    return {
        key: value for key, value in (("a", claim.a), ("b", claim.b), ("conditions", conditions)) if value
    }
