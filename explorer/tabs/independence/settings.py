"""What the Independence tab remembers. The claim and its values are the document's own."""

from typing import ClassVar, Literal

from cdn_core.graphs.claims import Claim
from cdn_core.graphs.implied import Group
from explorer.state.settings import Settings

TAB = "independence"

View = Literal["picture", "reason", "list"]


class Independence(Settings):
    """An empty or stale name leaves the choice to the page."""

    section: ClassVar[str] = TAB
    view: View = "picture"
    a_variable: str = ""
    b_variable: str = ""
    """With ``a_variable``, the pair to draw and to separate when a side is a set."""
    curve_variable: str = ""
    """The condition that the gap's curve runs over."""
    group: Group | Literal["all"] = "all"
    first_variable: str = ""
    second_variable: str = ""
    """With ``first_variable``, what the list's pairs must contain."""

    def pair(self, claim: Claim) -> tuple[str, str] | None:
        """The chosen pair, if it has a variable from each side of ``claim``."""
        pair = self.a_variable, self.b_variable
        return pair if pair[0] in claim.a and pair[1] in claim.b else None

    def moving(self, claim: Claim) -> str | None:
        """The condition that the curve runs over: the chosen one, else the first."""
        names = [condition.name for condition in claim.conditions]
        return self.curve_variable if self.curve_variable in names else next(iter(names), None)
