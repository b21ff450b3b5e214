"""The notation in which the page typesets an estimand."""

from cdn_core.graphs.estimand import Notation
from explorer.shell import typeset

_SUM = '<span class="sum">∑</span><sub>', "</sub> "
HTML = Notation(
    name=lambda name: str(typeset.name(name)),  # escaped; all else here is our own markup
    prime="′",
    bar="&nbsp;|&nbsp;",
    do="do",
    space=" ",
    sum_of_one=_SUM,
    sum=_SUM,
    group=("[", "]"),
    ratio=('<span class="fraction"><span>', "</span><span>", "</span></span>"),
    probability="<i>P</i>",
)
