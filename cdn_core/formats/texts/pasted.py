"""What clings to a graph that is copied from an R console, a list or a LaTeX source.

It is overwritten by blanks, so that every line and column stays where the user sees it.
"""

import re

_PROMPT = re.compile(r"^[>+](?= |$)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++\))(?=[ \t])", re.MULTILINE)
_LATEX = re.compile(
    r"\\(?:long)?(?P<arrow>leftrightarrow|rightarrow|leftarrow|to|gets)(?![a-zA-Z])"
    r"|_\{(?P<subscript>\w++)\}(?!\w)|\$|\\[][(),;\\]|\\q?quad\b"
)
_ARROWS = {"leftrightarrow": "<->", "rightarrow": "->", "to": "->", "leftarrow": "<-", "gets": "<-"}


def without_prompts(text: str) -> str:
    """R code without the console's ``>`` and ``+``."""
    return _PROMPT.sub(" ", text) if text.lstrip().startswith("> ") else text


def plain_edges(text: str) -> str:
    """Edges with no wrapper, without their bullets or LaTeX. A text that quotes a name is left as it is."""
    if re.search("[\"'“‘]", text):
        return text
    text = _BULLET.sub(lambda bullet: " " * len(bullet[0]), text)
    is_latex = any(match["arrow"] for match in _LATEX.finditer(text))
    return _LATEX.sub(_from_latex, text) if is_latex else text


def _from_latex(match: re.Match[str]) -> str:
    plain = f"_{match['subscript']}" if match["subscript"] else _ARROWS.get(match["arrow"], "")
    return plain.ljust(len(match[0]))
