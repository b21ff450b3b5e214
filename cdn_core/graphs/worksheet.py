"""A set of practice questions, with their solutions on later pages, as a LaTeX document with TikZ figures."""

from collections.abc import Iterable

from cdn_core.drawing.tikz import to_tikz
from cdn_core.graphs.claim_latex import claim_to_latex, phrase_to_latex
from cdn_core.graphs.practice import PracticeQuestion
from cdn_core.graphs.spelling import latex_text
from cdn_core.graphs.views import own_diagram, verdict_marks

_PREAMBLE = r"""\documentclass[a4paper,11pt]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{tikz}
\usetikzlibrary{arrows.meta, shapes.geometric, shapes.misc}
\setlength{\parindent}{0pt}
\newsavebox{\drawing}
% \exercise{number}{text}{figure}: the figure shrinks if it is wider than its column.
\newcommand{\exercise}[3]{\par\bigskip\sbox{\drawing}{#3}%
  \begin{minipage}[c]{0.47\linewidth}\raggedright\textbf{#1.}\enspace #2\end{minipage}\hfill
  \begin{minipage}[c]{0.5\linewidth}\centering
    \ifdim\wd\drawing>\linewidth\resizebox{\linewidth}{!}{\usebox{\drawing}}\else\usebox{\drawing}\fi
  \end{minipage}\par\bigskip\hrule}
\begin{document}"""

_INSTRUCTIONS = r"""Does each graph imply the claim beside it? If not, give an open path; if so, say where the
paths are blocked. Take the distribution to be a cumulative distribution network (CDN) on the graph, or a
mixed CDN if the graph has arrows. Circles are variables and diamonds are CDN functions. After the bar, a bare
name or $X = {\cdot}$ is observed at a value, $X \leq 0$ is only bounded, and $X = \min$ is an ordinal
variable at its lowest level."""


def worksheet(
    questions: Iterable[PracticeQuestion], title: str = "Independence in graphs", solutions: bool = True
) -> str:
    r"""A whole document for ``pdflatex``; give it finitely many questions.

    Examples
    --------
    >>> from cdn_core.graphs.practice import question
    >>> worksheet([question(1, number) for number in (1, 2)]).count(r"\begin{tikzpicture}")
    4
    """
    asked, answered = [], []
    for number, question in enumerate(questions, 1):
        diagram, verdict = own_diagram(question.graph), question.verdict
        claim = f"${claim_to_latex(question.claim)}$"
        asked.append(_exercise(number, claim, to_tikz(diagram)))
        answer = rf"\textbf{{{'Implied' if verdict else 'Not implied'}.}} {phrase_to_latex(verdict.reason)}"
        figure = to_tikz(diagram, verdict_marks(diagram, verdict))
        answered.append(_exercise(number, rf"{claim}\par\smallskip\small {answer}", figure))
    parts = [_PREAMBLE, rf"\section*{{{latex_text(title)}}}", _INSTRUCTIONS, *asked]
    if solutions:
        parts += [r"\clearpage", r"\section*{Solutions}", *answered]
    return "\n\n".join([*parts, "\\end{document}\n"])


def _exercise(number: int, text: str, figure: str) -> str:
    return f"\\exercise{{{number}}}{{{text}}}{{%\n{figure.rstrip()}}}"
