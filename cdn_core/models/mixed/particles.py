"""A weighted sample of a question's open variables, for when no exact answer is in reach."""

import numpy as np

from cdn_core.models.mixed.cubature import effective_size, locate, normalised
from cdn_core.models.mixed.forward import Forward, simulation_of
from cdn_core.models.mixed.question import Question
from cdn_core.types import Array

_HEALTHY = 0.02  # a share of the sample's size


def particles(question: Question, n: int, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
    """``n`` independent values of each open variable, and their shares of the weight, given one point."""
    coupled = simulation_of(question)
    best = _weighted(coupled, question, n, rng)
    if coupled.coupled and effective_size(best[1]) < _HEALTHY * n:
        # Draws from the copulas cannot be moved towards a far tail, but independent ones can.
        other = _weighted(simulation_of(question, couple=False), question, n, rng)
        best = max(best, other, key=lambda sample: float(effective_size(sample[1])))
    return best


def _weighted(
    forward: Forward, question: Question, n: int, rng: np.random.Generator
) -> tuple[dict[str, Array], Array]:
    dimensions = max(forward.dimensions, 1)
    centre = np.zeros((dimensions, 1))
    if question.roles:
        centre = locate(forward.bind(question.roles), dimensions, 1, 6)
    noise = rng.standard_normal((dimensions, n))
    values, log_weights = forward.run(question.roles, centre + noise, forward.draw_coupled(n, rng))
    shares = normalised(log_weights - centre[:, 0] @ noise)[1]
    return {name: values[name] for name in question.open}, shares
