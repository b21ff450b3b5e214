"""How a name is set in a picture, and how much room it takes.

A letter with an optional number is set as mathematics (X₁); any other name is upright text,
wrapped when long. Widths are estimates for a common sans-serif face, so no font is needed.

Names as LaTeX that prints them and does nothing else, and the way back.
"""

import math
import re
import textwrap
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from cdn_core.drawing.diagram import Point, Shape

RADIUS = 20.0
MARK_RADIUS = {"function": 13.0, "factor": 8.0}
LINE_HEIGHT = 1.15
SUBSCRIPT = 0.7
ENLARGEMENTS = (1.8, 1.6, 1.45, 1.3, 1.15)
"""The factors by which the type of a large drawing may grow, largest first."""

_SYMBOL = re.compile(r"([A-Za-zΑ-Ωα-ω])([0-9]{0,3})")
_LINE_LENGTH = 18
_MAX_LINES = 3
_LARGEST_SYMBOL = 1.4  # a letter and its subscript still fit a circle


@dataclass(frozen=True)
class Label:
    """A name ready to set: its lines, or a symbol and its subscript, at a type size in pixels."""

    lines: tuple[str, ...]
    size: float
    symbol: bool = False
    subscript: str = ""

    @property
    def width(self) -> float:
        """The estimated width in pixels."""
        ems = max(map(text_width, self.lines), default=0.0) + SUBSCRIPT * text_width(self.subscript)
        return ems * self.size

    @property
    def height(self) -> float:
        """The height in pixels."""
        return len(self.lines) * LINE_HEIGHT * self.size


def printable(text: str) -> str:
    """Return the text with a space for each character that XML or TeX cannot hold."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def text_width(text: str) -> float:
    """Estimate the width of a line of text, in ems."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " .,:;'!|()[]/\\-fijlrtI":
        return 0.32
    if character in "mwMW@%":
        return 0.88
    return 0.68 if character.isupper() else 0.57


@lru_cache(maxsize=8192)
def label_of(name: str, shape: Shape = "variable", enlarged: float = 1.0) -> Label:
    """Return the way a name is set on a node of this shape.

    Examples
    --------
    >>> label_of("X12").subscript, label_of("Age at first diagnosis").lines
    ('12', ('Age at first ', 'diagnosis'))
    """
    enlarged *= 1.0 if shape == "variable" else 0.88
    if symbol := _SYMBOL.fullmatch(name):
        return Label((symbol[1],), 19 * min(enlarged, _LARGEST_SYMBOL), symbol=True, subscript=symbol[2])
    length = max(_LINE_LENGTH, math.ceil(1.3 * len(name) / _MAX_LINES))
    longest_word = max(map(len, name.split()), default=0)
    length = max(length, min(longest_word, 24))
    lines = textwrap.wrap(printable(name), length, drop_whitespace=False)
    return Label(tuple(lines), 15 * enlarged)


@lru_cache(maxsize=8192)
def half_size(label: Label, shape: Shape) -> Point:
    """Return half the width and height of a node: a circle grows into a pill to hold its name."""
    if shape != "variable":
        return MARK_RADIUS[shape], MARK_RADIUS[shape]
    half_height = max(RADIUS, label.height / 2 + 4)
    padding = 3 if label.symbol else 7 + 4 * (len(label.lines) - 1)
    half_width = label.width / 2 + padding
    return (half_width if half_width > half_height + 2 else half_height), half_height


_SYMBOLS = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ≤≥→↔−×",
        [
            *("alpha", "beta", "gamma", "delta", "varepsilon", "zeta", "eta", "theta", "iota", "kappa"),
            *("lambda", "mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "varphi", "phi", "chi"),
            *("psi", "omega", "Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi"),
            *("Psi", "Omega", "leq", "geq", "rightarrow", "leftrightarrow", "mathord-", "times"),
        ],
        strict=True,
    )
)
_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        **{character: rf"\ensuremath{{\{command}}}" for character, command in _SYMBOLS.items()},
        **{digit: rf"\ensuremath{{_{value}}}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        "\\": r"\textbackslash{}",
        "′": r"\ensuremath{'}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",  # the default text font has no straight quote
        "`": r"\textasciigrave{}",
        "-": "-{}",  # or two would join into a dash
        "[": "{[}",  # or it could be read as an option of the command before it
        "*": "{*}",
    }
)

_COMMANDS = {f"\\{command}": character for character, command in _SYMBOLS.items() if character.isalpha()}
_COMMANDS |= {r"\epsilon": "ε", r"\vartheta": "θ", r"\prime": "′", r"\ast": "*"}
_PRINTED = {latex: chr(code) for code, latex in _ESCAPES.items()} | _COMMANDS
_PRINTED |= dict.fromkeys(("\\ ", r"\,", r"\;", "~"), " ")

FONT = r"\\(?:text(?:rm|it|bf|sf|tt|sc)?|math(?:rm|it|bf|sf|tt|cal)|boldsymbol|bm|mbox|operatorname)\b"
"""A pattern for a command that sets its argument in some font."""
LATEX_LETTER = (
    rf"\\ensuremath\{{\\[a-zA-Z]+\}}|\\[#$%&_]|(?:{'|'.join(map(re.escape, _COMMANDS))})(?![a-zA-Z])"
)
"""A pattern for a command that prints one character of a name."""

_MARKUP = re.compile(
    "|".join(map(re.escape, sorted(_PRINTED, key=len, reverse=True)))
    + rf"|{FONT}\s*|_(?=\{{\d+\}})|\^(?=\{{?(?:\\prime|\\ast|\*))|[{{}}$]"
)


def latex_text(name: str) -> str:
    r"""Return text-mode LaTeX that prints the name as it is.

    Latin and mathematical Greek letters work in any engine; other scripts are left as they are,
    and need XeLaTeX or LuaLaTeX with a font that has them.

    Examples
    --------
    >>> print(latex_text("$x_1$ & φ"))
    \$x\_1\$ \& \ensuremath{\varphi}
    """
    return printable(name).translate(_ESCAPES)


def plain_text(latex: str) -> str:
    r"""Return the name that a piece of LaTeX prints. A subscript number joins its letter.

    Examples
    --------
    >>> plain_text(r"\mathbf{X}_{1}"), plain_text(latex_text("$x_1$ & φ"))
    ('X1', '$x_1$ & φ')
    """
    return _MARKUP.sub(lambda markup: _PRINTED.get(markup[0], ""), latex)
