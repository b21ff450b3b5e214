"""What the cards show under some evidence: every length, point and number, ready for the page or a figure.

Each variable's belief is drawn over a faint outline of its belief before the latest piece of evidence. A
curve's axis is that of the variable with no evidence at all, so that a curve which moves is seen to move.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cdn_core.drawing.cards import Box, Card, card_of
from cdn_core.graphs.claim_syntax import show_value
from cdn_core.graphs.claims import Claim, Condition
from cdn_core.models.approximate import rounded_up
from cdn_core.models.beliefs import Beliefs, ContinuousBelief, DiscreteBelief
from cdn_core.models.checks.evidence import evidence_of
from cdn_core.models.model import Model
from cdn_core.models.refinement import refining

_DECIMALS = 3


@dataclass(frozen=True)
class Bars:
    """For each level its probability, that ``before``, its number as printed, and a fuller one."""

    shares: tuple[float, ...]
    before: tuple[float, ...]
    numbers: tuple[str, ...]
    details: tuple[str, ...]


@dataclass(frozen=True)
class Curve:
    """A density and that ``before`` as SVG paths, in which a point mass is an upright line.

    ``span`` holds the values at the ends of the axis and ``ticks`` prints them. ``step`` is a round number
    of about a pixel.
    """

    path: str
    before: str
    span: tuple[float, float]
    step: float
    ticks: tuple[str, str]
    summary: str


@dataclass(frozen=True)
class Faces:
    """Each variable's card and its face, the `marked_values`, what the outline is, and any error."""

    cards: Mapping[str, Card] = field(default_factory=dict)
    of: Mapping[str, Bars | Curve] = field(default_factory=dict)
    given: Mapping[str, float | str] = field(default_factory=dict)
    outline: str = ""
    accuracy: str = ""

    @property
    def caption(self) -> str:
        """What a figure must say of them."""
        return " ".join(
            [f"Dashed: {self.outline}."] * bool(self.outline)
            + [f"Beliefs are {self.accuracy}."] * bool(self.accuracy)
        )


class BeliefHistory:
    """A model's beliefs under the last few sets of conditions. One answer is the next one's outline."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._known: dict[frozenset[Condition], Beliefs] = {}

    def faces(self, conditions: Sequence[Condition]) -> Faces:
        """The faces under conditions that all have their values, of which the last is the latest."""
        model = self.model
        continuous = len(model.levels) < len(model.variables)
        wanted = [conditions, conditions[:-1], () if continuous else conditions]
        known = {} if refining() else dict(self._known)
        for each in wanted:
            if frozenset(each) not in known:
                evidence = evidence_of(model, Claim((), (), each), selection=False)
                known[frozenset(each)] = evidence.model.beliefs_given(evidence.event)
        self._known = {frozenset(each): known[frozenset(each)] for each in wanted}
        now, before, prior = (known[frozenset(each)] for each in wanted)

        given = {each.name: each for each in conditions}
        cards = {name: card_of(name, tuple(model.levels.get(name, ()))) for name in model.variables}
        faces: dict[str, Bars | Curve] = {}
        for name in model.variables:
            belief, earlier, first = now[name], before[name] if conditions else None, prior[name]
            if isinstance(belief, DiscreteBelief):
                assert not isinstance(earlier, ContinuousBelief)
                faces[name] = _bars(belief, earlier)
            else:
                assert isinstance(first, ContinuousBelief) and not isinstance(earlier, DiscreteBelief)
                faces[name] = _curve(cards[name], belief, earlier, first, given.get(name))
        latest = conditions and f"before {condition_text(conditions[-1])}"
        return Faces(cards, faces, marked_values(conditions, model), latest or "", _accuracy([now, before]))


def marked_values(conditions: Sequence[Condition], model: Model) -> dict[str, float | str]:
    """The level or the place on its curve that each card marks. A bound on levels marks none."""
    return {
        each.name: model.levels[each.name][0] if each.value is None else each.value
        for each in conditions
        if each.kind != "at_most" or each.name not in model.levels
    }


def value_text(condition: Condition) -> str:
    """What a condition that has its value says of its variable, such as "= yes" or "≤ 0.5"."""
    value = "min" if condition.value is None else condition.value
    shown = value if isinstance(value, str) else show_value(value)
    return f"{'≤' if condition.kind == 'at_most' else '='} {shown}"


def condition_text(condition: Condition) -> str:
    """A condition that has its value, such as "Rain = yes" or "do(X = 1)"."""
    text = f"{condition.name} {value_text(condition)}"
    return f"do({text})" if condition.kind == "do" else text


def probability_text(probability: float, error: float = 0.0) -> str:
    """A probability as a card prints it. Only what is certain reads 0 or 1.

    Examples
    --------
    >>> [probability_text(p) for p in (0, 1e-9, 0.28417, 0.99999, 1)], probability_text(0.28417, 0.004)
    (['0', '<.001', '0.284', '>.999', '1'], '≈0.28')
    """
    if error > 0.5 * 10**-_DECIMALS:
        return f"≈{probability:.2f}"
    text = f"{probability:.{_DECIMALS}f}"
    if probability in (0, 1):
        return text[0]
    return {"0.000": "<.001", "1.000": ">.999"}.get(text, text)


def _bars(belief: DiscreteBelief, before: DiscreteBelief | None) -> Bars:
    shares, earlier = list(belief.values()), [] if before is None else list(before.values())
    error = f" ± {rounded_up(belief.error):g}" if belief.error else ""
    details = [f"{share:.6g}{error}" for share in shares]
    # Rounding can take a sure level just below 1, or a doubtful one up to it.
    sure = sum(share > 0 for share in shares) == 1
    printed = [float(share > 0) if sure else min(share, 1 - 1e-9) for share in shares]
    if earlier:
        details = [f"{now} (before: {then:.6g})" for now, then in zip(details, earlier, strict=True)]
    return Bars(
        tuple(round(share, 4) for share in shares),
        tuple(round(share, 4) for share in earlier),
        tuple(probability_text(share, belief.error) for share in printed),
        tuple(details),
    )


def _curve(
    card: Card,
    belief: ContinuousBelief,
    before: ContinuousBelief | None,
    prior: ContinuousBelief,
    condition: Condition | None,
) -> Curve:
    assert card.plot
    drawn = [belief] if before is None else [belief, before]
    ends = [prior.low, prior.high, *(x for each in drawn for x in _bulk(each))]
    ends += [float(condition.value or 0)] if condition else []
    unit = 10.0 ** math.floor(math.log10((max(ends) - min(ends) or 1.0) / 3))
    low, high = math.floor(min(ends) / unit + 1e-9) * unit, math.ceil(max(ends) / unit - 1e-9) * unit
    span = low, max(high, low + unit)
    peak = max(float(each.pdf[np.isfinite(each.pdf)].max(initial=0)) for each in drawn) or 1.0
    paths = [_path(each, card.plot, span, peak) for each in drawn]
    decimals = max(0, round(2 - math.log10(unit)))
    observed = condition and condition.kind in ("value", "do")
    return Curve(
        paths[0],
        "".join(paths[1:]),
        span,
        unit / 10,
        (_number(span[0], max(0, decimals - 2)), _number(span[1], max(0, decimals - 2))),
        value_text(condition) if condition and observed else _moments(belief, decimals),
    )


def _bulk(belief: ContinuousBelief) -> list[float]:
    """The points that an axis must hold: the point masses, and where the density is a tenth of its peak."""
    high = belief.x[belief.pdf >= 0.1 * belief.pdf.max(initial=0)]
    return [*belief.atoms, *high[:1].tolist(), *high[-1:].tolist()]


def _path(belief: ContinuousBelief, plot: Box, span: tuple[float, float], peak: float) -> str:
    scale, floor = plot.width / (span[1] - span[0]), plot.y + plot.height
    path = "".join(
        f"M{plot.x + (x - span[0]) * scale:.1f},{floor:.1f}v{-mass * plot.height:.1f}"
        for x, mass in belief.atoms.items()
    )
    if len(belief.x):
        x = np.unique(np.clip(belief.x, *span))
        heights = np.minimum(np.interp(x, belief.x, belief.pdf) / peak, 1) * plot.height
        across = plot.x + (x - span[0]) * scale
        points = " ".join(
            f"{a:.1f},{b:.1f}" for a, b in zip(across.tolist(), (floor - heights).tolist(), strict=True)
        )
        path += f"M{across[0]:.1f},{floor:.1f} {points} {across[-1]:.1f},{floor:.1f}"
    return path


def _moments(belief: ContinuousBelief, decimals: int) -> str:
    def shown(name: str, value: float | None, error: float) -> str:
        if value is None:
            return f"no {name}"
        return f"{name} {'≈' * (error > 0.5 * 10**-decimals)}{_number(value, decimals)}"

    return f"{shown('mean', belief.mean, belief.mean_error)}, {shown('sd', belief.sd, belief.sd_error)}"


def _number(value: float, decimals: int) -> str:
    text = f"{value:z.{decimals}f}"
    return (text if len(text) <= 7 else f"{value:.3g}").replace("-", "−")


def _accuracy(drawn: Sequence[Beliefs]) -> str:
    """The largest error of a probability, of a density and of a moment, if any belief is approximate."""
    beliefs = [belief for each in drawn for belief in each.values()]
    curves = [belief for belief in beliefs if isinstance(belief, ContinuousBelief)]
    errors = {
        "bars": [belief.error for belief in beliefs if isinstance(belief, DiscreteBelief)],
        "curves": [belief.error for belief in curves],
        "moments": [max(belief.mean_error, belief.sd_error) for belief in curves],
    }
    parts = [f"{noun} ± {rounded_up(max(each)):g}" for noun, each in errors.items() if any(each)]
    return f"approximate: {', '.join(parts)}" if parts else ""
