"""What ``count(...)`` can count in a model. Each count comes with a sentence that says what was counted."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from cdn_core.errors import QueryError
from cdn_core.formats.document import Document
from cdn_core.graphs.phrases import Name, Phrase, in_words, joined, named
from cdn_core.graphs.projection import latent_projection
from cdn_core.models.mixed.moebius import compare_with_moebius, connected_sets
from cdn_core.models.working.cross_checks import brute_force
from cdn_core.models.working.messages import trace
from cdn_core.models.working.network import Network, network_at
from cdn_core.models.working.start import typical_point
from explorer.tabs.messages.settings import MessagesSettings

Count = tuple[int, str]


def traced_network(document: Document, *, any_point: bool = False) -> Network:
    """The model at the point that the step gives the Messages tab.

    A count is the same at ``any_point``, so it needs no value for a variable that a student has added.
    """
    model, point = document.model, MessagesSettings.of(document).point_variables
    if missing := [name for name in model.variables if name not in point]:
        if not any_point:
            raise QueryError(f"view.messages.point_variables needs a value for {in_words(missing)}.")
        point = {**typical_point(model)[0], **point}

    def value(name: str) -> float | str:
        levels = dict(enumerate(model.levels.get(name, ())))
        return levels.get(int(point[name]), point[name])

    return network_at(model, {name: value(name) for name in model.variables})


def braced(names: Iterable[str]) -> Phrase:
    """A set of variables."""
    return Phrase("{", joined(", ", map(Name, names)), "}")


def _listed(what: str, items: Sequence[str]) -> Count:
    return len(items), Phrase(f"{what}: ", in_words(items) or "none", ".")


def _edges(what: str, sign: str, pairs: Iterable[tuple[str, str]]) -> Count:
    return _listed(what, [Phrase(Name(one), f" {sign} ", Name(other)) for one, other in pairs])


def _moebius(document: Document) -> Count:
    sizes = Counter(map(len, connected_sets(document.model.graph)))
    by_size = in_words([f"{count} of size {size}" for size, count in sizes.items()])
    return sizes.total(), f"There is a Möbius parameter for each connected set: {by_size}."


def _cdn(document: Document) -> Count:
    found = compare_with_moebius(document.model)
    words = f"Of the {found.moebius_count} Möbius parameters, a CDN fixes {len(found.constraints)}"
    return found.cdn_count, words + "".join(f", such as {each}" for each in found.constraints[:1]) + "."


def _gaussian(document: Document) -> Count:
    graph = document.model.graph
    if graph.directed:
        raise QueryError("count(gaussian) needs a graph without arrows.")
    variables, edges = len(graph.nodes), len(graph.bidirected)
    return variables + edges, f"There are {variables} variances and {edges} covariances, means aside."


def _terms(document: Document) -> Count:
    terms = brute_force(traced_network(document, any_point=True)).terms
    return terms, f"Written out by the product rule, the density has {terms:,} terms."


def _width(document: Document) -> Count:
    steps = trace(traced_network(document, any_point=True))
    return steps.width, Phrase("Eliminating ", named(steps.order), f" has the width {steps.width}.")


def _clusters(document: Document) -> Count:
    steps = trace(traced_network(document, any_point=True))
    count = 0 if steps.is_tree else len(steps.clusters)
    return count, f"The graph has a loop, and takes {count} clusters." if count else "The graph has no loop."


COUNTS: dict[str, Callable[[Document], Count]] = {
    "variables": lambda d: _listed("Variables", [Name(name) for name in d.model.variables]),
    "latent": lambda d: _listed("Latent variables", [Name(name) for name in sorted(d.model.graph.latent)]),
    "arrows": lambda d: _edges("Arrows", "→", d.model.graph.directed),
    "bidirected": lambda d: _edges("Bidirected edges", "↔", d.model.graph.bidirected),
    "projected bidirected": lambda d: _edges(
        "Bidirected edges of the latent projection", "↔", latent_projection(d.model.graph).bidirected
    ),
    "districts": lambda d: _listed("Districts", [braced(each) for each in d.model.graph.districts]),
    "moebius": _moebius,
    "cdn": _cdn,
    "gaussian": _gaussian,
    "terms": _terms,
    "width": _width,
    "clusters": _clusters,
}
