"""One interface to the edits of every kind of model.

An `Editor` wraps a model, and each of its methods returns a new model that keeps every parameter that still
applies. A further kind of model needs one more implementation, listed in `editor_of`.

Examples
--------
>>> import cdn_core as cdn
>>> for model in (cdn.CDN(variables=["X"]), cdn.MixedCDN(cdn.ADMG(["X"]))):
...     binary = editor_of(model).with_ordinal(["X"], 2)
...     print(editor_of(binary).with_level_renamed("X", 1, "high").levels["X"])
('0', 'high')
('0', 'high')
"""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from cdn_core.editing.cdn_editor import CDNEditor
from cdn_core.editing.change_report import Conversion
from cdn_core.editing.markov_editor import MarkovEditor
from cdn_core.editing.mixed_editor import MixedEditor
from cdn_core.errors import ModelError
from cdn_core.graphs.kinds import GraphKind
from cdn_core.models.cdn import CDN
from cdn_core.models.markov_network import MarkovNetwork
from cdn_core.models.mixed.intervention import Intervened
from cdn_core.models.mixed.mixed_cdn import MixedCDN

AnyModel: TypeAlias = CDN | MixedCDN | MarkovNetwork


class Editor(Protocol):
    """The edits that every kind of model has.

    A *part* is what holds parameters: a factor, under its name, or in a mixed CDN a marginal, under its
    variable's name, and a copula, under its index.
    """

    def on_graph(self, graph: Any, binary: bool = False) -> AnyModel:
        """The model on another graph of the same class. Nodes are matched by name.

        With ``binary``, a mixed CDN's new variables are binary, and a new arrow overwrites no typed numbers.
        """

    def converted(self, kind: GraphKind) -> Conversion[AnyModel]:
        """The nearest model of this kind."""

    def marginalised(self) -> Conversion[AnyModel]:
        """The model of the variables that are not latent."""

    def parts(self) -> Mapping[Any, Any]:
        """Every part, by its key."""

    def with_parts(self, parts: Mapping[Any, Any]) -> AnyModel:
        """The model with these parts, on the same variables and levels as those that they replace."""

    def with_family(self, keys: Collection[Any], family: str) -> AnyModel:
        """The model with each of these parts replaced by the most similar one of ``family``."""

    def forced_families(self, edited: Any) -> Mapping[str, tuple[str, str]]:
        """The old and new family, by title, of each part that an edit of graph or levels had to change."""

    def with_ordinal(self, names: Sequence[str], count: int) -> AnyModel:
        """Give continuous variables ``count`` levels that are about equally likely."""

    def with_continuous(self, names: Sequence[str]) -> AnyModel:
        """Take away the variables' levels."""

    def with_order(self, names: Sequence[str], ordered: bool) -> AnyModel:
        """Make discrete variables ordinal or unordered, which changes no probability."""

    def with_level_added(self, name: str, level: str) -> AnyModel:
        """Add a level at the top."""

    def with_level_removed(self, name: str, index: int) -> AnyModel:
        """Remove a level. At least two must remain."""

    def with_level_renamed(self, name: str, index: int, level: str) -> AnyModel:
        """Rename a level, which changes no probability."""

    def with_levels_ordered(self, name: str, levels: Sequence[str]) -> AnyModel:
        """Put the same levels in another order. In tables each keeps its probabilities."""

    def cutpoints(self, name: str, continuous: Any) -> tuple[float, ...]:
        """Where the levels of ``name`` end, on the scale that it has in the model ``continuous``."""


def editor_of(model: AnyModel) -> Editor:
    """The editor for this kind of model."""
    if isinstance(model, Intervened):
        raise ModelError("A model made by do cannot be edited or converted. Use its .original or its .rest.")
    if isinstance(model, MarkovNetwork):
        return MarkovEditor(model)
    return CDNEditor(model) if isinstance(model, CDN) else MixedEditor(model)


def next_level(levels: Sequence[str]) -> str:
    """A name for a new top level. Numbered levels go on rising, so that a number can still bound them."""
    start = int(levels[-1]) + 1 if levels[-1].isdecimal() else len(levels)
    return next(str(number) for number in itertools.count(start) if str(number) not in levels)


def with_parameter(part: Any, key: str, value: float) -> Any:
    """A factor, copula or marginal with one parameter set."""
    values = [
        one.domain.check(value, f"The {one.label}") if one.key == key else one.value
        for one in part.parameters()
    ]
    return part.with_parameters(values)
