"""Adjustment sets and instruments, as separators in the back-door graph.

A causal path is *proper* if only its first variable is an exposure. Z adjusts for the total effect if and
only if no member is, or descends from, a later variable of such a path, and Z m-separates the exposures from
the outcomes once the first arrow of each such path is removed. Then P(y | do(x)) = Σ_z P(y | x, z) P(z).

For the direct effect, the arrows from exposures to outcomes are removed and the outcomes' descendants are
forbidden. In a linear model, the regression on X and Z then gives the weight of the arrow X → Y.
No set will do if such an arrow leads on to another outcome: only a forbidden variable could block that path.

In a selected sample, Z must separate them given the selected variables S too, and the outcomes must be
separated from S given nothing, or else the sample's effect is not the population's. Then P(y | do(x)) =
Σ_z P(y | x, z, s) P(z | s) (Correa, Tian and Bareinboim 2018, with no data from outside the sample). A weight
of a linear model is the same at every s, so for the direct effect and for instruments it is enough that S be
a set that could be adjusted for.

A verdict is one search of `paths`, in linear time. The minimal sets are listed by `implied`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, pairwise
from typing import Literal, TypeAlias

from cdn_core.display import LazyList, Stated, set_row
from cdn_core.errors import QueryError
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.graphs.graph import ADMG, Graph, HasGraph, graph_of
from cdn_core.graphs.implied import separators_among
from cdn_core.graphs.mutilation import ANCESTRAL_NOTE
from cdn_core.graphs.names import Name, Names, Phrase, as_names, joined, named, require_known
from cdn_core.graphs.paths import Conditioning, Link, Path, PathSearch
from cdn_core.graphs.sample_selection import require_unselected, selected_in_order
from cdn_core.graphs.separation import Note, in_sample, passing_notes
from cdn_core.graphs.structure import Pair, path_back, reachable
from cdn_core.progress import checkpoint

EffectKind: TypeAlias = Literal["total", "direct"]


@dataclass(frozen=True)
class CausalQuery:
    """The total or direct ``effect`` of the exposures ``x`` on the outcomes ``y``."""

    graph: ADMG = field(repr=False)
    x: tuple[str, ...]
    y: tuple[str, ...]
    effect: EffectKind = "total"

    @cached_property
    def causes(self) -> frozenset[str]:
        """The outcomes, and all that has a directed path to one through no exposure."""
        x, parents = set(self.x), self.graph.parents
        return frozenset(reachable(self.y, lambda name: (one for one in parents(name) if one not in x)))

    @cached_property
    def causal_arrows(self) -> tuple[Pair, ...]:
        """The arrows that carry the effect: those of the proper causal paths, or the direct ones."""
        heads, children = self.causes if self.effect == "total" else set(self.y), self.graph.children
        tails = self.x
        if self.effect == "total":
            tails = tuple(reachable(tails, lambda name: filter(heads.__contains__, children(name))))
        return tuple((tail, head) for tail in tails for head in children(tail) if head in heads)

    @cached_property
    def forbidden(self) -> dict[str, str | None]:
        """What may not be adjusted for: mediators and outcomes, then each descendant with a parent."""
        starts = self.y if self.effect == "direct" else [head for _, head in self.causal_arrows]
        return reachable(starts, self.graph.children)

    @cached_property
    def allowed(self) -> tuple[str, ...]:
        """The variables that an adjustment set may hold."""
        barred = {*self.x, *self.y, *self.forbidden, *self.graph.selected}
        return tuple(name for name in self.graph.observed if name not in barred)

    @cached_property
    def back_door_graph(self) -> ADMG:
        """The graph without the first arrow of each causal path."""
        x = set(self.x)
        return self.graph.without_arrows(arrow for arrow in self.causal_arrows if arrow[0] in x)

    @cached_property
    def path_through_outcome(self) -> Path | None:
        """For the direct effect, a directed path from an exposure through one outcome to another."""
        if self.effect == "total" or len(self.y) == 1:
            return None
        tails, y = {head: tail for tail, head in self.causal_arrows}, set(self.y)
        below = reachable(tails, lambda name: filter(self.causes.__contains__, self.graph.children(name)))
        for name in below:
            for end in filter(y.__contains__, self.graph.children(name)):
                descent = path_back(below, name)[::-1]
                return _directed_path([tails[descent[0]], *descent, end])
        return None

    @cached_property
    def forbidden_selection(self) -> tuple[str, ...]:
        """The selected variables that may not be given, as they must be."""
        return tuple(filter(self.forbidden.__contains__, selected_in_order(self.graph)))

    @cached_property
    def selection_path(self) -> Path | None:
        """For the total effect, a path that makes the outcomes in the sample unlike those outside it."""
        if self.effect == "direct" or not self.graph.selected:
            return None
        return open_path(self.back_door_graph.without_selection(), self.y, selected_in_order(self.graph), ())

    def minimal_sets(self) -> Iterator[tuple[str, ...]]:
        """The minimal adjustment sets, the one nearest to the exposures first."""
        if self.path_through_outcome or self.forbidden_selection or self.selection_path:
            return iter(())
        return separators_among(self.back_door_graph, self.allowed)(self.x, self.y)

    @property
    def text(self) -> Phrase:
        """Such as "the total effect of X on Y"."""
        return Phrase(f"the {self.effect} effect of ", named(self.x), " on ", named(self.y))


def causal_query(
    graph_or_model: Graph | HasGraph, x: Names, y: Names, effect: EffectKind = "total", given: Names = ()
) -> CausalQuery:
    """Check what a user asks about an effect, with any variables ``given`` to adjust for."""
    graph = graph_of(graph_or_model)
    if not isinstance(graph, ADMG):
        what = "A factor graph" if graph.undirected else "The graph of a CDN"
        raise QueryError(f"{what} has no arrows, so it says nothing of effects. Use a DAG or an ADMG.")
    if graph.ancestral:
        raise QueryError(ANCESTRAL_NOTE)
    if effect not in ("total", "direct"):
        raise QueryError(f'The effect must be "total" or "direct", got {effect!r}.')
    x, y, given = (as_names(names, QueryError) for names in (x, y, given))
    if not (x and y):
        raise QueryError(f"An effect needs at least one {'outcome' if x else 'exposure'}.")
    roles = {"an exposure": x, "an outcome": y, "adjusted for": given}
    for role, names in roles.items():
        require_known(names, graph.index, QueryError)
        for name in filter(graph.latent.__contains__, names):
            raise QueryError(f"{name} is latent, so it cannot be {role}. Only an observed variable can.")
    require_unselected(x, graph, "an exposure")
    require_unselected(y, graph, "an outcome")
    for name in filter(getattr(graph_or_model, "interventions", {}).__contains__, x):
        raise QueryError(f"{name} is already set by do. Ask for its effect in the original model.")
    for one, other in combinations(roles, 2):
        for name in filter(set(roles[one]).__contains__, roles[other]):
            raise QueryError(f"{name} is both {one} and {other}; the sets must not overlap.")
    return CausalQuery(graph, x, y, effect)


@dataclass(frozen=True, repr=False)
class AdjustmentVerdict(Stated):
    """Whether adjusting for ``given`` yields the effect in every model on the graph; true if it does.

    Attributes
    ----------
    query
        The effect. Its ``causal_arrows`` are those that carry it.
    given
        The set that was judged.
    forbidden
        For each member or selected variable that may not be given, the variables on a directed path to it
        from a mediator or an outcome. A mediator's path is itself alone.
    path
        If no member is forbidden, an open biasing path, or else the query's ``selection_path``.
    """

    query: CausalQuery
    given: tuple[str, ...]
    forbidden: dict[str, tuple[str, ...]] = field(hash=False)
    path: Path | None

    def __bool__(self) -> bool:
        return self.path is None and not self.forbidden

    def __str__(self) -> str:
        return f"{self.sentence} {self.reason}"

    @property
    def sentence(self) -> Phrase:
        """The verdict in one sentence."""
        action = Phrase("Adjusting for ", named(self.given) or "nothing")
        if sample := in_sample(self.query.graph):
            action = Phrase(action, ", ", sample, ",")
        return Phrase(action, " is valid for " if self else " is not valid for ", self.query.text, ".")

    @property
    def only_in_sample(self) -> bool:
        """Whether the set gives the effect among the selected, which need not be that in the population."""
        return self.path is not None and self.path is self.query.selection_path

    @property
    def reason(self) -> Phrase:
        """The forbidden members, or else the open biasing path."""
        if self.forbidden:
            return joined(" ", [note.text for note in self.notes])
        if self.path is not None and self.only_in_sample:
            return Phrase(
                *(
                    "Every biasing path is blocked, but the path ",
                    self.path.text,
                    " ties the outcome to the ",
                ),
                "selection. So this gives the effect among the selected, which need not be the population's.",
            )
        if self.path is not None:
            kind = "biasing path" if self.query.effect == "total" else "path"
            return Phrase(f"The {kind} ", self.path.text, " is open.")
        if self.query.effect == "direct":
            return Phrase(
                "Every path but a direct arrow is blocked, and nothing given descends from an outcome."
            )
        return Phrase(
            "Every biasing path is blocked, and nothing given is a mediator or descends from one.",
            " Only the exposure's effect can tie the outcome to the selection."
            * bool(self.query.graph.selected),
        )

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Why each forbidden member is so, or why each inner variable of `path` lets bias through."""
        if self.path is None:
            return tuple(map(self._forbidden_note, self.forbidden.values()))
        graph = self.query.back_door_graph
        if self.only_in_sample:
            return passing_notes(_conditioning(graph.without_selection(), ()), self.path)
        return passing_notes(_conditioning(graph, self.given), self.path)

    def _forbidden_note(self, descent: tuple[str, ...]) -> Note:
        source, name = descent[0], descent[-1]
        subject = Phrase(Name(name), " is selected, and" * (name in self.query.graph.selected))
        if source == name:
            return Note(name, "mediator", Phrase(subject, " is a mediator: it lies on a causal path."))
        role = "outcome" if source in self.query.y else "mediator"
        path = _directed_path(descent)
        text = Phrase(subject, f" descends from the {role} ", Name(source), ", by ", path.text, ".")
        return Note(name, f"descends from {source}", text, source)


def check_adjustment(
    graph_or_model: Graph | HasGraph, x: Names, y: Names, given: Names = (), effect: EffectKind = "total"
) -> AdjustmentVerdict:
    """Decide whether one set adjusts for an effect, and say why, in time linear in the size of the graph.

    Parameters
    ----------
    graph_or_model
        A DAG or an ADMG, or a model on one.
    x, y
        The exposures and the outcomes; a bare string is one name.
    given
        The variables to adjust for.
    effect
        "total" or "direct".

    Examples
    --------
    >>> import cdn_core as cdn
    >>> graph = cdn.parse_graph("dag { X -> M -> Y; X <-> C <-> Y }")
    >>> bool(cdn.check_adjustment(graph, "X", "Y"))
    True
    >>> print(cdn.check_adjustment(graph, "X", "Y", given="C").reason)
    The biasing path X ↔ C ↔ Y is open.
    >>> print(cdn.check_adjustment(graph, "X", "Y", given="M").reason)
    M is a mediator: it lies on a causal path.
    """
    given = as_names(given, QueryError)
    query = causal_query(graph_or_model, x, y, effect, given)
    barred = (*filter(query.forbidden.__contains__, given), *query.forbidden_selection)
    forbidden = {name: tuple(path_back(query.forbidden, name)[::-1]) for name in barred}
    if forbidden:
        return AdjustmentVerdict(query, given, forbidden, None)
    path = query.path_through_outcome or open_path(query.back_door_graph, query.x, query.y, given)
    return AdjustmentVerdict(query, given, {}, path or query.selection_path)


def adjustment_sets(
    graph_or_model: Graph | HasGraph, x: Names, y: Names, effect: EffectKind = "total"
) -> Iterator[tuple[str, ...]]:
    """Yield each minimal adjustment set of observed variables, lazily and with polynomial delay.

    If no adjustment is needed it yields the empty set, ``()``. If no set will do it yields nothing, though
    `identify` may still find the effect.

    Parameters
    ----------
    graph_or_model
        A DAG or an ADMG, or a model on one.
    x, y
        The exposures and the outcomes; a bare string is one name.
    effect
        "total", or "direct" for the weights of the arrows from ``x`` to ``y`` in a linear model.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> graph = cdn.parse_graph("dag { X <- A -> B -> Y; X -> M -> Y; X -> Y }")
    >>> list(cdn.adjustment_sets(graph, "X", "Y"))
    [('A',), ('B',)]
    >>> list(cdn.adjustment_sets(graph, "X", "Y", effect="direct"))
    [('A', 'M'), ('B', 'M')]
    """
    sets = causal_query(graph_or_model, x, y, effect).minimal_sets()
    return LazyList(sets, ["minimal adjustment set"], set_row, "No adjustment set gives this effect.")


def instruments(graph_or_model: Graph | HasGraph, x: Names, y: Names) -> dict[str, tuple[str, ...]]:
    """Map each instrument for the total effect to a minimal set to condition on.

    Given that set, the instrument is connected to the exposure, and reaches the outcome only through the
    exposure's effect. In a linear model the effect is then the ratio of their partial covariances with it.

    Parameters
    ----------
    graph_or_model
        A DAG or an ADMG, or a model on one.
    x, y
        One exposure and one outcome.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.instruments(cdn.parse_graph("dag { Z -> X -> Y; X <-> Y; Z <- W -> Y }"), "X", "Y")
    {'Z': ('W',)}
    """
    query = causal_query(graph_or_model, x, y)
    if len(query.x) > 1 or len(query.y) > 1:
        raise QueryError(f"Instruments are for one exposure and one outcome, not for {query.text}.")
    graph, found = query.back_door_graph, {}
    separators = separators_among(graph, query.allowed)
    for name in () if query.forbidden_selection else query.allowed:
        checkpoint()
        # If any separator among their ancestors leaves it connected to X, the one nearest to Y does.
        nearest = next(separators(query.y, (name,)), None)
        if nearest is not None and open_path(graph, (name,), query.x, nearest):
            found[name] = nearest
    return found


def open_path(graph: ADMG, a: tuple[str, ...], b: tuple[str, ...], given: tuple[str, ...]) -> Path | None:
    """A shortest path from ``a`` to ``b`` that the values of ``given``, and selection, leave open."""
    return PathSearch(_conditioning(graph, given), a).path_to(b)


def _directed_path(names: Iterable[str]) -> Path:
    return Path(tuple(Link(tail, "→", head) for tail, head in pairwise(names)))


def _conditioning(graph: ADMG, given: tuple[str, ...]) -> Conditioning:
    return Conditioning(graph, Claim(conditions=map(Condition, given)), cdn=False)
