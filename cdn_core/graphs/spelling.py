"""The ways to write one name: with or without subscripts, as a symbol, and in LaTeX.

Claims and pictures both use these, so that whatever is printed can be read back.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property

_SYMBOL = re.compile(r"([A-Za-zΓΔΘΛΞΠΣΥΦΨΩα-ξπρσ-ω])([0-9]{0,3})")
_MATH_COMMANDS = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ≤≥≠→↔−×",
        [
            *("alpha", "beta", "gamma", "delta", "varepsilon", "zeta", "eta", "theta", "iota", "kappa"),
            *("lambda", "mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "varphi", "phi", "chi"),
            *("psi", "omega", "Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi"),
            *("Psi", "Omega", "leq", "geq", "neq", "rightarrow", "leftrightarrow", "mathord-", "times"),
        ],
        strict=True,
    )
)
# TeX has no command for a Greek letter that looks Latin, and sets an accent on a Greek one as mathematics.
_GREEK = {letter: f"\\{command}" for letter, command in _MATH_COMMANDS.items() if letter.isalpha()}
_GREEK |= {
    letter: rf"\mathrm {latin}" for letter, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
}
_GREEK |= {"ο": "o", "ς": r"\varsigma", "ϑ": r"\vartheta", "ϵ": r"\epsilon", "ϖ": r"\varpi", "ϱ": r"\varrho"}
_ACCENTS = {"\u0301": "acute", "\u0300": "grave", "\u0308": "ddot", "\u0342": "tilde", "\u0304": "bar"}


def _greek_letters() -> dict[str, str]:
    """The LaTeX of each Greek letter. Breathings and the iota subscript, which it lacks, are left off."""
    found = {}
    for letter in map(chr, [*range(0x1F00, 0x2000), *range(0x386, 0x3F6)]):
        base, *accents = list(unicodedata.normalize("NFD", letter))
        if latex := _GREEK.get(base):
            for accent in filter(None, map(_ACCENTS.get, accents)):
                latex = rf"\{accent}{latex}" if re.fullmatch(r"\\\w+", latex) else rf"\{accent}{{{latex}}}"
            found[letter] = rf"\ensuremath{{{latex}}}"
    return found


_ESCAPES = str.maketrans(
    {
        **_greek_letters(),
        **{character: "\\" + character for character in "#$%&_{}"},
        **{character: rf"\ensuremath{{\{command}}}" for character, command in _MATH_COMMANDS.items()},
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

_COMMANDS = {
    f"\\{command}": character for character, command in _MATH_COMMANDS.items() if character.isalpha()
}
_COMMANDS |= {r"\epsilon": "ε", r"\vartheta": "θ", r"\prime": "′", r"\ast": "*"}
_PRINTED = {latex: chr(code) for code, latex in _ESCAPES.items()} | _COMMANDS
_PRINTED |= dict.fromkeys(("\\ ", r"\,", r"\;", "~"), " ")

FONT = r"\\(?:text(?:rm|it|bf|sf|tt|sc)?|math(?:rm|it|bf|sf|tt|cal)|boldsymbol|bm|mbox|operatorname)\b"
"""A pattern for a command that sets its argument in some font."""
LATEX_LETTER = (
    rf"\\ensuremath\{{\\[a-zA-Z]+\}}|\\[#$%&_]|"
    rf"(?:{'|'.join(map(re.escape, _COMMANDS))})(?![a-zA-Z])"
)
"""A pattern for a command that prints one character of a name."""

_MARKUP = re.compile(
    "|".join(map(re.escape, sorted(_PRINTED, key=len, reverse=True)))
    + rf"|{FONT}\s*|_(?=\{{\d+\}})|\^(?=\{{?(?:\\prime|\\ast|\*))|[{{}}$]"
)


class Spellings:
    """Finds a ``known`` name however its subscripts and spaces are written: X1, X_1, X₁ and 𝑋 1 are one."""

    def __init__(self, known: Collection[str]) -> None:
        self.known = known

    def find(self, typed: str) -> str | None:
        """``typed`` if it is known, else the only known name that it could spell."""
        return typed if typed in self.known else self._by_outline.get(_outline(typed))

    @cached_property
    def _by_outline(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in self.known:
            outline = _outline(name)
            found[outline] = None if outline in found else name
        return found


def _outline(name: str) -> str:
    # A power stays apart from a subscript. The apostrophe is the one with which a CSV file guards a formula.
    name = unicodedata.normalize("NFKC", re.sub("(?=[²³¹⁰⁴-⁹])", "^", name)).replace("′", "'")
    return re.sub(r"(?<=[;\t\r\n])'(?=[=+\-@])|[\s_\x00-\x1f\x7f-\x9f\u200b]", "", name)


def as_symbol(name: str) -> tuple[str, str] | None:
    """The letter and subscript of a name that is set as mathematics, such as X₁; None for any other."""
    symbol = _SYMBOL.fullmatch(name)
    return (symbol[1], symbol[2]) if symbol else None


def printable(text: str) -> str:
    """Return the text with a space for each character that XML or TeX cannot hold."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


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


def latex_symbol(letter: str, subscript: str) -> str:
    """Return the mathematics-mode LaTeX of a name that `as_symbol` has split."""
    return latex_text(letter) + (f"_{{{subscript}}}" if subscript else "")


def plain_text(latex: str) -> str:
    r"""Return the name that a piece of LaTeX prints. A subscript number joins its letter.

    Examples
    --------
    >>> plain_text(r"\mathbf{X}_{1}"), plain_text(latex_text("$x_1$ & φ"))
    ('X1', '$x_1$ & φ')
    """
    return _MARKUP.sub(lambda markup: _PRINTED.get(markup[0], ""), latex)
