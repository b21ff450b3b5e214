"""What `Copula` and `UnitCopula` share: a family and its theta."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cdn_core.factors.copulas.families import Theta, checked_family, checked_theta, theta_domain
from cdn_core.factors.copulas.gaussian import NormalKernel
from cdn_core.factors.factor import Family
from cdn_core.factors.normal.correlation import as_matrix, correlation_from, correlation_parameters
from cdn_core.factors.parameters import Parameter, in_order


class CopulaFactor(Family):
    """A factor whose dependence is one of the four copula families."""

    family: str
    theta: Theta

    def _set_copula(self, variables: Sequence[str], family: str, theta: Any) -> None:
        self._set_variables(variables)
        family, theta = checked_family(family), in_order(theta, self.variables)
        self._set(family=family, theta=checked_theta(family, theta, len(self.variables), self._title))

    @property
    def accuracy(self) -> float:
        kernel = self.form.kernel
        return kernel.accuracy if isinstance(kernel, NormalKernel) else 0.0

    def _theta_parameters(self) -> tuple[Parameter, ...]:
        if isinstance(self.theta, tuple):
            return correlation_parameters(np.array(self.theta), self.variables)
        label = "correlation" if self.family == "gaussian" else "theta"
        return (Parameter("theta", label, self.theta, theta_domain(self.family, len(self.variables))),)

    def _theta_from(self, values: Sequence[float]) -> Theta:
        if isinstance(self.theta, tuple):
            return as_matrix(correlation_from(values, len(self.variables)))
        return values[0]
