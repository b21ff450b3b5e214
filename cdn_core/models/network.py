"""A model at one point, as the engine sees it: named factors, and a role for each variable."""

from collections.abc import Mapping
from dataclasses import dataclass

from cdn_core.errors import QueryError
from cdn_core.factors.factor import Factor
from cdn_core.graphs.names import fresh_name
from cdn_core.graphs.phrases import in_words
from cdn_core.models.cdn import CDN
from cdn_core.models.conditionals import with_axes
from cdn_core.models.events import Event, EventReader, Points, one_point
from cdn_core.models.mixed.districts import copula_roles
from cdn_core.models.mixed.model import MixedCDN


@dataclass(frozen=True)
class Network:
    """Named factors and an event at one point, as `log_measure` takes it; ``log_rest`` is added to that."""

    factors: Mapping[str, Factor]
    roles: Event
    level_roles: Event
    log_rest: float = 0.0


def network_at(model: CDN | MixedCDN, x: Points, at_most: Points | None = None) -> Network:
    """The network whose measure is the density of ``model`` at ``x``, jointly with ``at_most``.

    For a mixed CDN it is the network of the copulas, and ``x`` must give every variable. Its conditional
    CDFs are then those of each u given the other u's.
    """
    reader = EventReader(model.variables, model.levels)
    event = one_point(with_axes(reader.values(x, "x")) | reader.bounds(at_most, "at_most"))
    if isinstance(model, CDN):
        return Network(model.all_factors, *model.factor_roles(event))
    if missing := [name for name in model.variables if name not in x]:
        raise QueryError(
            f"The trace of a mixed CDN needs a value for every variable; give {in_words(missing)}."
        )
    taken = set(model.variables)
    copulas = {fresh_name(f"C{i}", taken): copula for i, copula in enumerate(model.copulas, 1)}
    rows = {name: role.arrays[-1] for name, role in event.items()}
    roles, log_rest = copula_roles(model.marginals, [copula.variables for copula in model.copulas], rows)
    return Network(copulas, roles, {}, float(log_rest))
