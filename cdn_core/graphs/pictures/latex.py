"""Names as LaTeX that prints them and does nothing else."""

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
