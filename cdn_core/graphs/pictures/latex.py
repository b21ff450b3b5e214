"""Names as LaTeX that prints them and does nothing else, and the way back."""

import re

from cdn_core.graphs.pictures.labels import printable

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
