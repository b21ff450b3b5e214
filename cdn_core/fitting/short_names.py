"""Short names for the variables of long headings, such as a survey's questions."""

import re
from collections.abc import Iterable

MAX_NAME = 24
_WORD = re.compile(r"[^\W_]+(?:['’.-][^\W_]+)*")
_FILLER = re.compile(
    "a|about|all|am|an|and|any|apply|are|as|at|be|been|by|can|could|describe|describes|best|did|do|does|extent"
    "|following|for|from|had|has|have|how|i|if|in|indicate|is|it|many|me|much|my|of|on|one|or|our|per|please"
    "|rate|scale|select|that|the|there|these|this|to|us|was|we|were|what|when|where|which|who|will|with|would"
    "|you|your|yourself|consider|opinion|think|level|makes|state|whether",
    re.IGNORECASE,
)


def short_names(headings: Iterable[str]) -> dict[str, str]:
    """A distinct name for each heading: itself if it is short, and else its first telling words.

    Examples
    --------
    >>> list(short_names(["Age", "How many hours do you sleep?", "Please rate the course [Pace]"]).values())
    ['Age', 'Hours sleep', 'Pace']
    """
    headings = list(headings)
    taken = {heading for heading in headings if len(heading) <= MAX_NAME}
    names: dict[str, str] = {}
    first: dict[str, str] = {}
    for heading in headings:
        name = heading
        if len(heading) > MAX_NAME:
            name = stem = _shortened(heading)
            if name in first:  # two questions that start alike are told apart by what follows
                name = stem = _shortened(heading, first[name])
            first.setdefault(name, heading)
            count = 1
            while name in taken:
                name = f"{stem} {(count := count + 1)}"
            taken.add(name)
        names[heading] = name
    return names


def _shortened(heading: str, rival: str = "") -> str:
    item = re.search(r"\[([^\[\]]+)\]$", heading)  # one row of a grid of questions
    text = item[1] if item else re.sub(r"\([^()]*\)|^\d+[.)](?!\d)", "", heading)
    if rival and item and item[0] in rival:
        text = f"{item[1][: MAX_NAME // 2]} {heading[: item.start()]}"
        rival = rival.replace(item[0], "")
    shared = set(_WORD.findall(rival))
    words = [word for word in _WORD.findall(text) if word not in shared] or _WORD.findall(text)
    telling = [word for word in words if not _FILLER.fullmatch(word)] or words or [heading]
    if len(" ".join(words)) <= MAX_NAME and words:
        telling = words
    name = telling[0][:MAX_NAME]
    for word in telling[1:]:
        if len(name) + len(word) >= MAX_NAME:
            break
        name += f" {word}"
    return name[0].upper() + name[1:] if text[:1].isupper() else name
