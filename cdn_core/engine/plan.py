"""Plan variable elimination from structure alone.

Variables are eliminated in turn, and the tables that hold each are multiplied two at a time. On a tree that
is derivative-sum-product (thesis section 4.3); on loops it is still exact, at a cost exponential only in
the width. At a fixed width planning is linear in the number of tables, up to a logarithm. Plans are cached.

Eliminating a variable joins its neighbours; its *fill* is the number of new edges. The *min-fill* order takes
the least fill first, and of equals the one that has waited longest. It makes a lattice half as wide again as
it need be, so wide graphs also try a *sweep*: min-fill for trees and simple loops, then Cuthill-McKee order.
"""

import heapq
import itertools
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce

import networkx as nx
from networkx.utils import cuthill_mckee_ordering

from cdn_core.engine.product import INTERVAL, VALUE, Rule
from cdn_core.engine.schedule import Plan, Schedule
from cdn_core.errors import TooWideError
from cdn_core.progress import checkpoint

MAX_WIDTH = 22
"""The widest elimination: its largest table has about four million entries per point."""

MAX_COST = 10**9
"""The most multiplications per point."""

_MAX_MEASURED_WIDTH = 64
_CALL_COST = 50  # an array operation's overhead per point, in multiplications, in a typical batch
_MIN_SWEEP_WIDTH = 6
_MIN_STAGED_COST = 200
_MAX_SCORED_NEIGHBOURS = 24  # the fill of a variable with more is not computed


def eliminations(
    scopes: Iterable[Sequence[str]],
    sweep: bool = False,
    sizes: Mapping[str, int] | None = None,
    by_cells: bool = False,
) -> Iterator[tuple[str, int]]:
    """Yield each variable, in min-fill order or by a ``sweep``, with its number of neighbours by then.

    With ``sizes``, the numbers of levels, a new edge counts as the product of those at its ends; or else,
    ``by_cells``, the variable whose table is smallest goes first.

    >>> list(eliminations([("A", "B"), ("B", "C")]))
    [('A', 1), ('C', 1), ('B', 0)]
    """
    # Numbers, not names, fill the sets: their order does not change from one process to the next.
    numbers: dict[str, int] = {}
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        members = [numbers.setdefault(name, len(numbers)) for name in scope]
        for v in members:
            neighbours.setdefault(v, set()).update(members)
    for v, around in neighbours.items():
        around.discard(v)

    names, clock = list(numbers), itertools.count()
    size = [sizes[name] for name in names] if sizes else []
    latest: dict[int, int] = {}
    heap: list[tuple[float, int, int, int]] = []

    def score(v: int) -> None:
        around = neighbours[v]
        if len(around) > _MAX_SCORED_NEIGHBOURS:
            fill = math.inf
        elif by_cells:
            fill = size[v] * math.prod(size[u] for u in around)
        elif sizes:
            fill = sum(size[u] * size[w] for u in around for w in around - neighbours[u] if w != u)
        else:
            fill = sum(len(around - neighbours[u]) - 1 for u in around)
        latest[v] = next(clock)
        heapq.heappush(heap, (fill, len(around), latest[v], v))

    for v in neighbours:
        score(v)
    while neighbours:
        _, degree, stamp, v = heapq.heappop(heap)
        if latest[v] != stamp:
            continue
        if sweep and degree > 2:
            break
        yield names[v], degree
        for u in sorted(_remove(neighbours, v)):
            score(u)
    for v in list(cuthill_mckee_ordering(nx.Graph(neighbours))) if neighbours else ():
        yield names[v], len(neighbours[v])
        _remove(neighbours, v)


def _remove(neighbours: dict[int, set[int]], v: int) -> set[int]:
    """Eliminate ``v``, and return the variables whose score may have changed."""
    around = neighbours.pop(v)
    changed = set(around)
    for u in around:
        neighbours[u].discard(v)
    for u in around:
        new = around - neighbours[u] - {u}
        if len(around) <= _MAX_SCORED_NEIGHBOURS:
            changed.update(*(neighbours[u] & neighbours[w] for w in new))
        neighbours[u] |= new
    return changed


@lru_cache(maxsize=256)
def plan(
    scopes: tuple[tuple[str, ...], ...],
    intervals: frozenset[str] = frozenset(),
    limits: bool = False,
    grid: tuple[tuple[int, ...], ...] = (),
) -> Plan:
    """Plan the product of tables on ``scopes``.

    Parameters
    ----------
    scopes
        For each table, the variables that have an axis in it.
    intervals
        The variables that lie in an interval; the others are at a value.
    limits
        Whether every axis has a third entry, for its variable at infinity.
    grid
        Each table's batch shape, if they differ. Tables that vary alike may then be multiplied first.

    Raises
    ------
    TooWideError
        Past `MAX_WIDTH` or `MAX_COST`, before any table is built.

    Examples
    --------
    >>> plan((("A", "B"), ("B", "C"), ("C", "A")))
    Plan(2 products, width 2, 12 multiplications a point)
    """
    orders = [with_width(eliminations(scopes))]
    if orders[0][1] > _MIN_SWEEP_WIDTH:
        orders.append(with_width(eliminations(scopes, sweep=True)))
    width = min(own for _, own in orders)
    if width > MAX_WIDTH:
        raise _too_wide(f"width {'at least ' * (width > _MAX_MEASURED_WIDTH)}{width}", scopes)

    plans = []
    for order, own in orders:
        if own <= min(width + 3, MAX_WIDTH):
            schedule = Schedule(scopes, rules_of(order, intervals, limits))
            _eliminate(schedule, range(len(scopes)))
            plans.append(schedule.finish(own))
    best = min(plans, key=_work)
    if grid and best.cost > _MIN_STAGED_COST and len(best.order) <= MAX_WIDTH:
        staged = _staged(Schedule(scopes, rules_of(best.order, intervals, limits)), grid).finish(best.width)
        if _fits(staged) and (not _fits(best) or grid_cost(staged, grid) < grid_cost(best, grid)):
            best = staged
    if not _fits(best):
        raise _too_wide(f"width {best.width} and {best.cost:.1e} multiplications a point", scopes)
    return best


def with_width(steps: Iterable[tuple[str, int]]) -> tuple[list[str], int]:
    """An order and its width. A hopeless order is cut short, since finishing it can take cubic time."""
    order, width = [], 0
    for name, degree in steps:
        checkpoint()
        order.append(name)
        width = max(width, degree)
        if width > _MAX_MEASURED_WIDTH:
            break
    return order, width


def _work(candidate: Plan) -> int:
    return candidate.cost + _CALL_COST * candidate.calls


def _fits(candidate: Plan) -> bool:
    return _work(candidate) <= MAX_COST and max(candidate.sizes, default=0) <= 2 ** (MAX_WIDTH + 2)


def rules_of(order: Iterable[str], intervals: frozenset[str], limits: bool) -> Mapping[str, Rule]:
    """Give each variable the rule by which its entries multiply."""
    value, interval = (VALUE.with_limit(), INTERVAL.with_limit()) if limits else (VALUE, INTERVAL)
    return {name: interval if name in intervals else value for name in order}


def grid_cost(candidate: Plan, grid: Sequence[tuple[int, ...]]) -> int:
    """Count the multiplications on tables of these batch shapes, which have equal lengths."""
    batches = [*grid, (1,) * len(grid[0])]
    total = 0
    for step in candidate.steps:
        batches.append(tuple(map(max, batches[step.left], batches[step.right])))
        total += step.product.folded_cost * math.prod(batches[-1])
    return total


def _eliminate(schedule: Schedule, slots: Iterable[int]) -> list[int]:
    """Close every variable that only ``slots`` hold, and return the slots left with axes."""
    buckets: dict[str, dict[int, None]] = defaultdict(dict)

    def add_to_buckets(slot: int) -> None:
        for name in schedule.slots[slot]:
            buckets[name][slot] = None

    for slot in slots:
        add_to_buckets(slot)
    for name in schedule.rules:
        checkpoint()
        bucket = list(buckets[name])
        # A variable in one table closes for free in that table's next product, if there is one.
        alone = len(bucket) == 1 and all(schedule.holders[v] == 1 for v in schedule.slots[bucket[0]])
        if alone or len(bucket) == schedule.holders[name] > 1:
            for slot in bucket:
                for other in schedule.slots[slot]:
                    del buckets[other][slot]
            merged = schedule.multiply(bucket[0], schedule.one) if alone else _combine(schedule, bucket)
            add_to_buckets(merged)
    return sorted({slot for bucket in buckets.values() for slot in bucket})


def _combine(schedule: Schedule, slots: Sequence[int]) -> int:
    """Multiply ``slots`` into one, in the cheapest of a few orders."""
    if len(slots) > 2:
        by_scope: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        for slot in slots:
            by_scope[tuple(v for v in schedule.slots[slot] if schedule.holders[v] > 1)].append(slot)
        # Pairing off keeps a hub's thousand messages ten products deep.
        for queue in by_scope.values():
            while len(queue) > 1:
                queue.append(schedule.multiply(queue.popleft(), queue.popleft()))
        rising = sorted((queue[0] for queue in by_scope.values()), key=lambda slot: len(schedule.slots[slot]))
        orders = (rising, [rising[-1], *rising[:-1]], rising[::-1])
        slots = min(orders, key=lambda order: _order_work(schedule, order))
    return reduce(schedule.multiply, slots)


def _order_work(schedule: Schedule, slots: Sequence[int]) -> int:
    used: Counter[str] = Counter()
    scope, total = schedule.slots[slots[0]], 0
    for slot in slots[1:]:
        pattern, scope = schedule.preview(scope, schedule.slots[slot], used)
        total += pattern.cost + _CALL_COST * pattern.calls
    return total


def _staged(schedule: Schedule, grid: Sequence[tuple[int, ...]]) -> Schedule:
    """Multiply the constant tables, the rows and the columns apart, so that few steps span the grid."""
    groups = defaultdict(list)
    for slot, batch in enumerate(grid):
        groups[batch].append(slot)
    parts: list[int] = []
    constant = False
    for batch in sorted(groups, key=math.prod):
        if rest := _eliminate(schedule, groups[batch]):
            # The constant part takes in the next tables singly, which beats joining two large ones.
            first = [parts.pop()] if constant else []
            parts.append(_combine(schedule, [*first, *rest]))
            constant = math.prod(batch) == 1
    if parts:
        reduce(schedule.multiply, parts)
    return schedule


def _too_wide(size: str, scopes: Sequence[Sequence[str]]) -> TooWideError:
    links: Counter[str] = Counter()
    for scope in scopes:
        links.update(dict.fromkeys(scope, len(scope) - 1))
    busiest = ", ".join(name for name, _ in links.most_common(3))
    return TooWideError(
        f"This query is too wide to answer exactly: it has {size}, and the limits are width {MAX_WIDTH} and "
        f"{MAX_COST:.0e} multiplications a point. Variables that are marginalised or 'at most' cost nothing: "
        f"make some so (the most connected are {busiest}), or remove factors to break loops."
    )
