"""A continuous SciPy distribution as a value: it compares by content, is saved by name and has parameters."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from cdn_core.errors import ModelError
from cdn_core.factors.margins import Margin, standard_margin
from cdn_core.factors.parameters import POSITIVE, REAL, Domain, Parameter, location_and_scale

_DEGREES_OF_FREEDOM = Domain(0.0, slider=(1.0, 30.0))


@dataclass(frozen=True)
class Distribution:
    """``scipy.stats.<name>(*shapes, loc=loc, scale=scale)``.

    Parameters
    ----------
    name
        That of a continuous distribution in ``scipy.stats``.
    shapes, loc, scale
        Its arguments.
    custom
        The SciPy object itself if it has no such name: a user's ``rv_continuous``, or a newer random
        variable other than ``stats.Normal``. Such a marginal compares by identity and cannot be saved.

    Examples
    --------
    >>> Distribution.of(stats.t(2, scale=3)) == Distribution("t", (2,), scale=3)
    True
    """

    name: str = "norm"
    shapes: tuple[float, ...] = ()
    loc: float = 0.0
    scale: float = 1.0
    custom: Any = None

    def __post_init__(self) -> None:
        if self.custom is None:
            _named_source(self.name)
        title, names = f"Marginal {self.name}", self.shape_names
        if len(self.shapes) != len(names):
            raise ModelError(f"{title} takes the shape parameters {list(names)}, got {self.shapes!r}.")
        # An infinite shape is legitimate: it is how truncnorm is left open on one side.
        anything = Domain(includes_low=True, includes_high=True)
        shapes = tuple(anything.check(v, f"{title}: {n}") for n, v in zip(names, self.shapes, strict=True))
        object.__setattr__(self, "shapes", shapes)
        object.__setattr__(self, "loc", REAL.check(self.loc, f"{title}: loc"))
        object.__setattr__(self, "scale", POSITIVE.check(self.scale, f"{title}: scale"))
        if shapes and np.isnan(self._source.support(*shapes)).any():
            given = ", ".join(f"{name} = {value:g}" for name, value in zip(names, shapes, strict=True))
            raise ModelError(f"{title}: SciPy does not allow {given}; see scipy.stats.{self.name}.")

    @classmethod
    def of(cls, marginal: Any) -> "Distribution":
        """The value of a frozen SciPy distribution, such as ``stats.t(2)``, or of a name, such as "norm"."""
        if isinstance(marginal, Distribution):
            return marginal
        if isinstance(marginal, str):
            return cls(marginal)
        if isinstance(marginal, stats.Normal):
            return cls("norm", (), marginal.mean(), marginal.standard_deviation())
        if hasattr(marginal, "iccdf") and np.isfinite(marginal.pdf(marginal.median())).all():
            return cls(type(marginal).__name__, custom=marginal)
        source = getattr(marginal, "dist", marginal)
        if not isinstance(source, stats.rv_continuous):
            raise ModelError(
                "A marginal must be a frozen continuous SciPy distribution, such as stats.norm(0, 1) or "
                f"stats.t(2), got {type(source).__name__}."
            )
        names = _shape_names(source)
        given = dict(zip((*names, "loc", "scale"), getattr(marginal, "args", ()), strict=False))
        given |= getattr(marginal, "kwds", {})
        shapes = tuple(given[name] for name in names if name in given)
        own = type(getattr(stats, source.name, None)) is type(source)
        return cls(
            source.name, shapes, given.get("loc", 0.0), given.get("scale", 1.0), None if own else source
        )

    @classmethod
    def from_keywords(cls, name: str, keywords: Mapping[str, float]) -> "Distribution":
        """The distribution with this name and these `keywords`; ``loc`` and ``scale`` may be left out."""
        names, shapes = _shape_names(_named_source(name)), dict(keywords)
        loc, scale = shapes.pop("loc", 0.0), shapes.pop("scale", 1.0)
        if shapes.keys() != set(names):
            raise ModelError(f"{name} takes {', '.join([*names, 'loc', 'scale'])}; got {list(shapes)}.")
        return cls(name, tuple(shapes[key] for key in names), loc, scale)

    @property
    def _source(self) -> Any:
        return _named_source(self.name) if self.custom is None else self.custom

    @property
    def shape_names(self) -> tuple[str, ...]:
        """SciPy's names for the `shapes`."""
        return _shape_names(self._source)

    @property
    def keywords(self) -> dict[str, float]:
        """The keyword arguments that freeze the SciPy distribution."""
        return dict(zip(self.shape_names, self.shapes, strict=True)) | {"loc": self.loc, "scale": self.scale}

    @property
    def margin(self) -> Margin:
        """The distribution of (X - loc) / scale."""
        return standard_margin(self._source, self.shapes)

    def frozen(self) -> Any:
        """The frozen SciPy distribution."""
        if isinstance(self._source, stats.rv_continuous):
            return self._source(**self.keywords)
        return self._source * self.scale + self.loc

    def parameters(self, prefix: str, variables: tuple[str, ...]) -> tuple[Parameter, ...]:
        """Its location, its scale and its finite shapes, with keys that begin with ``prefix``."""
        parameters = list(location_and_scale(self.loc, self.scale, prefix, variables))
        for name, value in zip(self.shape_names, self.shapes, strict=True):
            if math.isfinite(value):
                label = "degrees of freedom" if name == "df" else f"shape {name}"
                parameters.append(
                    Parameter(prefix + name, label, value, self._shape_domain(name, value), variables)
                )
        return tuple(parameters)

    def _shape_domain(self, name: str, value: float) -> Domain:
        """Positive if SciPy refuses the negative value; a narrower range is left to its own check."""
        mirrored = [
            -abs(v) - 1 if n == name else v for n, v in zip(self.shape_names, self.shapes, strict=True)
        ]
        if value <= 0 or not np.isnan(self._source.support(*mirrored)).any():
            return REAL
        return _DEGREES_OF_FREEDOM if name == "df" else POSITIVE

    def with_parameters(self, values: Iterator[float]) -> "Distribution":
        """The same distribution with the next few of ``values``, in the order of `parameters`."""
        loc, scale = next(values), next(values)
        shapes = tuple(next(values) if math.isfinite(old) else old for old in self.shapes)
        return replace(self, shapes=shapes, loc=loc, scale=scale)


def _named_source(name: str) -> Any:
    source = vars(stats).get(str(name))
    if not isinstance(source, stats.rv_continuous):
        raise ModelError(f"{name!r} is not a continuous distribution of scipy.stats, such as 'norm'.")
    return source


def _shape_names(source: Any) -> tuple[str, ...]:
    return tuple((getattr(source, "shapes", None) or "").replace(",", " ").split())
