"""Integrate out linear Gaussian variables, in closed form as far as it goes.

The noises z of linear Gaussian variables are linear in the open values h. If they were jointly normal, with
roughly the correlations that their copulas give, then h given the observed values would be normal, with a
known normalising constant. What that proposal leaves out (other copulas, other marginals, ranges) is an
expectation under it, and depends on h through a few linear forms only. Their rank is all that is left to
integrate numerically: 0 for a Gaussian DAG of any size. Ranges are drawn inside their ends, one after another
(Genz's separation of variables), so the integrand is smooth. The set-up is cubic in the open variables.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import linalg, special

from cdn_core.factors.normal.box import sample_box
from cdn_core.factors.roles import Value
from cdn_core.models.mixed.copula_cover import gaussian_district, rough_correlations
from cdn_core.models.mixed.district_terms import DistrictTerm, Roles, ends, map_arrays
from cdn_core.models.mixed.inference.cubature import Integrand
from cdn_core.models.mixed.inference.ridges import integrand_width
from cdn_core.models.mixed.linear_gaussian import LinearGaussian
from cdn_core.models.mixed.marginal import Inputs, Marginal, log_normal_mass, log_normal_pdf
from cdn_core.models.mixed.ordered_probit import OrderedProbit
from cdn_core.types import Array

_NEGLIGIBLE = 1e-11


class _Proposal:
    """The normal distribution put in place of a district's linear Gaussian members that have values."""

    def __init__(self, district: DistrictTerm, unvalued: set[str]) -> None:
        self.district = district
        self.marginals = {
            name: marginal
            for name, marginal in district.marginals.items()
            if isinstance(marginal, LinearGaussian) and name not in unvalued
        }
        self.exact = len(self.marginals) == len(district.marginals) and gaussian_district(district)
        root = np.linalg.cholesky(rough_correlations(district, list(self.marginals), self.exact))
        self.whitener = np.linalg.inv(root)
        scales = [marginal.scale for marginal in self.marginals.values()]
        self.log_scale = np.log(scales).sum() + np.log(root.diagonal()).sum()

    def noises(self, inputs: Inputs) -> list[Array]:
        """Its members' noises, made independent."""
        scores = [marginal.score(inputs[name], inputs) for name, marginal in self.marginals.items()]
        return [sum((row[i] * scores[i] for i in np.flatnonzero(row)), np.zeros(())) for row in self.whitener]

    def log_pdf(self, inputs: Inputs) -> Array:
        return sum(map(log_normal_pdf, self.noises(inputs)), -self.log_scale)


class GaussianIntegral:
    """The integral of some districts' terms over the linear Gaussian variables ``hidden``.

    ``ranged`` holds the continuous variables whose role is a range. Every other variable has a value.
    """

    def __init__(self, districts: Sequence[DistrictTerm], hidden: Sequence[str], ranged: set[str]) -> None:
        self._place = {name: place for place, name in enumerate(hidden)}
        self._ranged = [name for name in hidden if name in ranged]
        unvalued = ranged.difference(hidden)
        self._proposals = [_Proposal(district, unvalued) for district in districts]
        self._rest = [proposal for proposal in self._proposals if not proposal.exact]
        self._closed_form = self._take_closed_form()

        self._design = np.vstack([one.whitener @ self._score_forms(one) for one in self._proposals])
        orthogonal, triangle = np.linalg.qr(self._design)
        self.spread = linalg.solve_triangular(triangle, np.eye(len(hidden)))
        """h = (its mean) + spread @ (standard normal noise) under the proposal."""
        self._gain = -self.spread @ orthogonal.T
        self._log_constant = (
            len(hidden) * np.log(2 * np.pi) / 2
            - np.log(np.abs(triangle.diagonal())).sum()
            - sum(proposal.log_scale for proposal in self._proposals)
        )

        basis = self._basis()
        self._directions = self.spread @ basis
        # The last range needs only its probability if nothing is drawn after it.
        self.dimensions = basis.shape[1] - bool(self._ranged and not self._rest and not self._closed_form)
        districts_left = [proposal.district for proposal in self._rest] + [d for d, _ in self._closed_form]
        self._read = {name for district in districts_left for name in district.scope if name in self._place}
        self._widening = 1.0
        for _, marginal in self._closed_form:
            form = self._form(marginal.parents, marginal.weights) @ self.spread
            unexplained = np.linalg.norm(form - basis @ (form @ basis))
            self._widening = np.hypot(1, unexplained / getattr(marginal, "scale", 1.0))

    @property
    def normal(self) -> bool:
        """Whether h given the values is exactly the proposal's normal distribution."""
        return not (self._ranged or self._rest or self._closed_form)

    def width(self, sharp: Collection[str]) -> float:
        """That of the integrand's narrowest ridge, if the variables ``sharp`` can make one."""
        spreads = dict(zip(self._place, np.linalg.norm(self._directions, axis=1).tolist(), strict=True))
        standard = {name for proposal in self._rest for name in proposal.marginals}
        return integrand_width((proposal.district for proposal in self._rest), sharp, spreads, standard)

    def centre(self, roles: Roles) -> tuple[Array, Array]:
        """The proposal's mean of h (hidden, points) and its log density of the values (points)."""
        inputs = {name: role.x for name, role in roles.items() if isinstance(role, Value)}
        inputs |= dict.fromkeys(self._place, np.zeros(1))
        noises = (noise for proposal in self._proposals for noise in proposal.noises(inputs))
        offsets = np.array(np.broadcast_arrays(*noises))
        mean = self._gain @ offsets
        return mean, self._log_constant + log_normal_pdf(self._design @ mean + offsets).sum(axis=0)

    def bind(self, roles: Roles) -> Integrand:
        """The integrand, for roles whose fields are flat."""
        mean, log_constant = self.centre(roles)

        def log_f(which: Array, noise: Array) -> Array:
            here = map_arrays(roles, lambda field: field[which, None])
            start = (mean[:, which] if mean.shape[1] > 1 else mean)[..., None]
            total, steps = self._within_ranges(here, start, noise)
            for name in self._read:
                place = self._place[name]
                here[name] = Value(start[place] + np.tensordot(self._directions[place], steps, 1))
            inputs = {name: role.x for name, role in here.items() if isinstance(role, Value)}
            for proposal in self._rest:
                total = total + proposal.district.log_term(here) - proposal.log_pdf(inputs)
            for district, marginal in self._closed_form:
                low, high = (marginal.score(end, inputs) for end in ends(here[district.scope[0]]))
                total = total + log_normal_mass(low / self._widening, high / self._widening)
            total = total + (log_constant[which] if len(log_constant) > 1 else log_constant)[:, None]
            return np.broadcast_to(total, (len(which), noise.shape[-1]))

        return log_f

    def _within_ranges(self, roles: Roles, start: Array, noise: Array) -> tuple[Array, Array]:
        """The log probability of the ranges, and the noise transformed so that it lands inside them."""
        if not self._ranged:
            return np.zeros(()), noise
        places, count = [self._place[name] for name in self._ranged], len(self._ranged)
        limits = [[end - start[self._place[name]] for end in ends(roles[name])] for name in self._ranged]
        low, high = zip(*limits, strict=True)
        log_u, log_v = special.log_ndtr(noise[:count]), special.log_ndtr(-noise[:count])
        total, inside = sample_box(low, high, self._directions[places, :count], log_u, log_v)
        return total, np.array(np.broadcast_arrays(*inside, *noise[count:])) if inside else noise

    def _take_closed_form(self) -> list[tuple[DistrictTerm, LinearGaussian | OrderedProbit]]:
        """At most one lone normal CDF, which absorbs in closed form the noise that nothing else reads."""
        for proposal in reversed(self._rest):
            marginal, *others = proposal.district.marginals.values()
            if not others and isinstance(marginal, LinearGaussian | OrderedProbit):
                self._rest.remove(proposal)
                return [(proposal.district, marginal)]
        return []

    def _basis(self) -> Array:
        """Orthonormal directions of the noise: one for each range, then those that the rest reads."""
        ranges, triangle = np.linalg.qr(self.spread[[self._place[name] for name in self._ranged]].T)
        ranges = ranges * np.sign(triangle.diagonal())
        forms = np.vstack([np.empty((0, len(self._place))), *map(self._forms_read, self._rest)]) @ self.spread
        _, sizes, others = np.linalg.svd(forms - forms @ ranges @ ranges.T, full_matrices=False)
        return np.hstack([ranges, others[sizes > _NEGLIGIBLE * np.linalg.norm(forms)].T])

    def _forms_read(self, proposal: _Proposal) -> Array:
        others = (one for name, one in proposal.district.marginals.items() if name not in proposal.marginals)
        return np.vstack([self._score_forms(proposal), *map(self._parent_forms, others)])

    def _parent_forms(self, marginal: Marginal) -> Array:
        """The linear forms in h through which a marginal depends on its parents, in units of noise."""
        if isinstance(marginal, LinearGaussian | OrderedProbit):
            return self._form(marginal.parents, marginal.weights) / getattr(marginal, "scale", 1.0)
        forms = np.array([self._form([parent], [1.0]) for parent in marginal.parents])
        forms = forms.reshape(-1, len(self._place))
        return forms / np.maximum(np.linalg.norm(forms @ self.spread, axis=1, keepdims=True), 1e-300)

    def _score_forms(self, proposal: _Proposal) -> Array:
        forms = [
            self._form([name], [1 / marginal.scale]) - self._parent_forms(marginal)
            for name, marginal in proposal.marginals.items()
        ]
        return np.reshape(forms, (-1, len(self._place)))

    def _form(self, names: Sequence[str], weights: Sequence[float]) -> Array:
        form = np.zeros(len(self._place))
        for name, weight in zip(names, weights, strict=True):
            if name in self._place:
                form[self._place[name]] = weight
        return form
