"""The algebra of estimands: products and sums that come out simplified.

- Equal terms above and below cancel, and P(a, b | c) / P(a | c) is P(b | a, c).
- A sum splits into parts that share none of its variables, and terms without them move out.
- If the terms that hold a summed variable are, by the graph's independences, the chain rule of one joint
  conditional, they become that one without the variable: Σ_m P(y | m) P(m | x) is P(y | x) on a chain.

The result is short, but not always the shortest.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from cdn_core.graphs.adjustment import open_path
from cdn_core.graphs.estimand import Probability, Product, Sum, Term
from cdn_core.graphs.graph import ADMG
from cdn_core.graphs.structure import reachable
from cdn_core.progress import checkpoint


class Algebra:
    """Builds estimands for distributions on ``graph``. Lists of variables start with the ``exposures``."""

    def __init__(self, graph: ADMG, exposures: Collection[str]) -> None:
        self.graph = graph
        self.place = {name: place for place, name in enumerate(graph.order)}
        self._rank = self.place | {name: self.place[name] - len(graph) for name in exposures}
        self._connected_sum = cache(self._simplified_sum)
        self._separated = cache(lambda a, b, given: open_path(graph, a, tuple(b), given) is None)

    def probability(self, of: Iterable[str], given: Iterable[str] = ()) -> Probability:
        """A conditional, with its variables in the standard order. It is given the graph's selection."""
        return Probability(self._sorted(of), self._sorted(self.graph.selected.union(given)))

    def product(self, above: Iterable[Product], below: Iterable[Product] = ()) -> Product:
        """The product of ``above`` over that of ``below``."""
        powers: Counter[Term] = Counter()
        for one in [*above, *(Product(one.below, one.above) for one in below)]:
            powers.update(one.above)
            powers.subtract(one.below)
        for part in [term for term in (-powers).elements() if isinstance(term, Probability)]:
            for joint in +powers:
                if isinstance(joint, Probability) and joint.given == part.given and part.free < joint.free:
                    rest = self.probability(joint.free - part.free, part.free)
                    powers.update({joint: -1, part: 1, rest: 1})
                    break
        return Product(self._in_order(powers.elements()), self._in_order((-powers).elements()))

    def sum(self, over: Iterable[str], body: Product) -> Product:
        """The sum of ``body`` over some of its variables."""
        bound = frozenset(over)
        if not bound:
            return body
        terms, holders = body.above + body.below, defaultdict(list)
        for place, term in enumerate(terms):
            for name in term.free & bound:
                holders[name].append(place)

        def sharing(place: int) -> list[int]:
            return [other for name in terms[place].free & bound for other in holders.pop(name, ())]

        parts, seen, count = [], set[int](), len(body.above)
        for first in range(len(terms)):
            if first not in seen:
                seen.update(group := sorted(reachable([first], sharing)))
                above, below = (tuple(terms[k] for k in group if (k < count) == up) for up in (True, False))
                part = Product(above, below)
                inside = part.free & bound
                parts.append(self._connected_sum(inside, part) if inside else part)
        return self.product(parts)

    def _simplified_sum(self, over: frozenset[str], body: Product) -> Product:
        left, terms = set(over), list(body.above)
        for name in sorted(over - Product(body.below).free, key=self.place.__getitem__, reverse=True):
            checkpoint()
            holding = [term for term in terms if name in term.free]
            if (summed := self._without(name, holding)) is not None:
                terms = [term for term in terms if name not in term.free] + summed
                left.remove(name)
        if len(left) == len(over):
            return Product((Sum(self._sorted(over), body),))
        return self.sum(left, self.product([Product(tuple(terms), body.below)]))

    def _without(self, name: str, terms: Sequence[Term]) -> list[Term] | None:
        """The sum of a product over ``name``, if that takes no new summation sign."""
        if len(terms) == 1 and isinstance(inner := terms[0], Sum):
            merged = self.sum([name, *inner.over], inner.body)
            return None if merged.below else list(merged.above)
        chain = [term for term in terms if isinstance(term, Probability)]
        heads = [head for term in chain for head in term.of]
        if len(chain) < len(terms) or name not in heads or len(set(heads)) < len(heads):
            return None
        given = frozenset(one for term in chain for one in term.given).difference(heads)
        known = given
        for term in reversed(self._in_order(chain)):
            assert isinstance(term, Probability)
            unused = known.difference(term.given)
            if not known.issuperset(term.given) or (
                unused and not self._separated(term.of, unused, term.given)
            ):
                return None
            known = known.union(term.of)
        heads.remove(name)
        return [self.probability(heads, given)] if heads else []

    def _sorted(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(names, key=self._rank.__getitem__))

    def _in_order(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        """Conditionals before sums, and effects before their causes."""

        def key(term: Term) -> tuple[bool, int]:
            names = term.of if isinstance(term, Probability) else term.free
            return isinstance(term, Sum), -max(map(self.place.__getitem__, names), default=0)

        return tuple(sorted(terms, key=key))
