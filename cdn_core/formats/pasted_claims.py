r"""A list of claims as it is copied from a paper or from R, one a line, and its table of verdicts.

What surrounds a claim is dropped: numbering, bullets, R's prompts and columns of test results, LaTeX's
``\\``, ``&`` and labels, and closing punctuation. A claim may be negated. A line that cannot be read gets its
own message, and spoils no other. Each line is read a bounded number of times.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType

import pandas as pd

from cdn_core.display import Block, Displayed, Rows, Stated
from cdn_core.errors import QueryError
from cdn_core.formats.spreadsheet import to_csv
from cdn_core.graphs.claim_syntax import write_name
from cdn_core.graphs.claims import Claim, parse_claim
from cdn_core.graphs.graph import ADMG, Graph, HasGraph, graph_of
from cdn_core.graphs.names import type_in_words
from cdn_core.graphs.separation import Verdict, judge
from cdn_core.progress import checkpoint

MAX_CLAIMS = 1000
MAX_CHARACTERS = 200_000
MAX_LINE = 2000

_PROMPT = re.compile(r"\A(?:\s*(?:#>|##))?(?:\s*\[\d+\](?=\s))?\s*")
_NO_CLAIM = re.compile(
    r"""(?:\\(?:begin|end)\{[^{}]*\}(?:\{[^{}]*\}|\[[^\[\]]*\])?|\\[\[\]\\]|\\(?:hline|[a-z]+rule)|[\s$`*_=-])*+
    |%.*|\#\s(?:A\stibble|ℹ|…|i\s\d|\.\.\.).*|(?:<\w+>\s*)+|Show\sall\s\.\.\.|Export\sR\scode
    |(?:(?:independence|estimate|std\.error|rmsea|x2|df|p\.value|`?(?:rmsea\s)?[\d.]++%`?)(?:\s++|\Z))++
    |The\smodel\simplies\sthe\sfollowing\sconditional\sindependences:|>\s*[\w.:]+\(.*""",
    re.VERBOSE,
)
_TIBBLE_HEADER = re.compile(r"set\s+a\s+b\s+condition.*")
_TIBBLE_ROW = re.compile(r"\d+\s+\S+\s+(?P<pair>[^{<]++)(?P<given>\{.*\}|<NA>|<NULL>|<chr \[0\]>)?.*")
_ROMAN = r"(?i:[ivxl]{1,6})"
_LABEL = rf"(?:[A-Z]{{0,2}}\d+(?:\.\d+)*[a-z]?|[A-Za-z]|{_ROMAN})"
_LEADER = re.compile(
    rf"""\A(?:\\item\s*(?:\[[^\]]*\])?|[•◦▪▫‣●○■·∙]|[-–—*+](?=\s)|\({_LABEL}\)(?=[\s$])|\[{_LABEL}\](?=[\s$])
    |(?:(?:Claim|Assumption|Hypothesis)\s+)?{_LABEL}(?:[):]|\.(?!\d)(?=[\s$])|(?<=\d)\.(?=[^\W\d]))|\d+\t)\s*+(?![,;]|and\s)""",
    re.VERBOSE,
)
_ROW_NUMBER = re.compile(r"\A\d+\s+")
_LATEX = re.compile(r"\\(?:label|tag\*?)\{[^{}]*\}|\\(?:nonumber|notag)\b|(?<!\\)&|\s%.*|`|\*\*")
_NUMBER = r"(?:[-−+<]?(?:\d++(?:\.\d++)?|\.\d++)(?:e\s?[-−+]?\s?\d+)?|NA|NaN)"
# R wraps a wide table, which leaves as little as one column.
_RESULTS = re.compile(
    rf"(?<![=≤\s])(?=\s++(?:\d++\.\d{{3}}|\S++\s++\S++\s++\S))(?>\s++{_NUMBER}(?!\S)){{1,12}}+\Z"
)
_CUT_SHORT = re.compile(rf"_\|\|_.*[…~]\s++{_NUMBER}\s")
_EQUATION_NUMBER = re.compile(r"(?<![=≤\s])\s+\((?:[A-Z]\.)?\d+(?:\.\d+)*[a-z]?\)\Z")
_CLOSING = re.compile(r"(?:[,;.]|\s(?:and|or)(?=\s*\Z))(?=[\s$]*(?:\\[\])])?\Z)")
_ROW_END = re.compile(r"\\\\(?:\[[\d.]+[a-z]+\])?")
_BETWEEN = re.compile(r";|\\q?quad\b|(?<=\$)\s*(?:,\s*(?:and)?|and)\s*(?=\$)")
_ADVERB = r"(?:(?:conditionally|marginally|statistically|unconditionally)\s+)?"
_NEGATIONS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\(?:centernot|not|cancel)(?![A-Za-z])", " "),
        (
            r"\\(?:nperp|nindep|notindep|notperp|nci|nCI|dep)(?![A-Za-z])|_\|/\|_|_/\|\|_|_\|\|/_|!_\|\|_",
            " ⊥ ",
        ),
        (r"\u0338", ""),
        (r"(?<=\s)6(?=[⊥⟂⫫])", ""),  # how the stroke of TeX's \not is copied from a PDF
        (rf"(?i)\b(is|are)(?:\s+not|n['’]t)(?=\s+{_ADVERB}(?:independent|[dm]-separated))", r"\1"),
        (rf"(?i)\bnot\s+(?={_ADVERB}(?:independent|[dm]-separated))", ""),
        (
            rf"(?i)\b(is|are)\s+{_ADVERB}(?:dependent\s+on|[dm]-connected\s+(?:to|with))\b",
            r"\1 independent of",
        ),
        (rf"(?i)\bare\s+{_ADVERB}(?:dependent|[dm]-connected)\b", "are independent"),
        (r"\A[$\s]*(?:¬|\\neg|\\lnot|[Nn]ot)\s*(?=\(|\\left)", ""),
    )
]


@dataclass(frozen=True, repr=False)
class PastedClaim(Stated):
    """One claim of a pasted list.

    Attributes
    ----------
    line, text
        Where it stands, counted from 1, and how it is written.
    claim, verdict
        The independence and the graph's verdict on it, or None if the text could not be read.
    negated
        Whether the text denies that independence.
    message
        Why it could not be read, or which names were taken for which.
    """

    line: int
    text: str
    claim: Claim | None = None
    verdict: Verdict | None = None
    negated: bool = False
    message: str = ""

    @property
    def agrees(self) -> bool:
        """Whether the graph bears the text out: it implies an independence, or allows a dependence."""
        return self.verdict is not None and bool(self.verdict) != self.negated

    @property
    def outcome(self) -> str:
        """The verdict on the text in a word or two. No graph implies a dependence; it can only allow it."""
        if self.verdict is None:
            return "not read"
        if self.negated:
            return "ruled out" if self.verdict else "allowed"
        return "implied" if self.verdict else "not implied"

    def __str__(self) -> str:
        return f"line {self.line}, {self.text}: {self.outcome}"


class PastedClaims(Displayed, list[PastedClaim]):
    """A list that displays as a table of verdicts."""

    def _blocks(self) -> list[Block]:
        rows = ((each.line, each.text, each.outcome, each.message) for each in self)
        return [Rows(["line", "claim", "verdict", "note"], rows, len(self)) if self else "There is no claim."]


def judge_list(
    graph_or_model: Graph | HasGraph, text: str, renamed: Mapping[str, str] = MappingProxyType({})
) -> list[PastedClaim]:
    r"""Judge a list of claims, one a line, as it was copied from a paper, DAGitty or ggdag.

    Parameters
    ----------
    graph_or_model
        Any kind of graph, or a model.
    text
        At most 1,000 claims and 200,000 characters, with 2,000 in a line.
    renamed
        The present name of each variable that the text knows by another.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> text = "1. $A \\perp C \\mid B$,\n2. A is not independent of C.\n3. A _||_ Z"
    >>> [each.outcome for each in cdn.judge_list(cdn.parse_graph("dag { A -> B -> C }"), text)]
    ['implied', 'allowed', 'not read']
    """
    check_length(text)
    lines = [
        (number, _PROMPT.sub("", line).strip())
        for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1)
    ]
    lines = [
        (number, line) for number, line in lines if len(line) > MAX_LINE or not _NO_CLAIM.fullmatch(line)
    ]
    _check_count(len(lines))
    reader, tibble = _Reader(graph_or_model, renamed), False
    found = PastedClaims()
    for number, line in lines:
        if _TIBBLE_HEADER.fullmatch(line):
            tibble = True
        elif len(line) > MAX_LINE:
            message = f"The line has {len(line):,} characters; the limit is {MAX_LINE:,}."
            found.append(PastedClaim(number, line, message=message))
        else:
            found += reader.line(number, line, tibble)
        _check_count(len(found))
    return found


def verdicts_csv(claims: Iterable[PastedClaim]) -> str:
    """The table for a spreadsheet, with every line as it was written."""
    rows = []
    for each in claims:
        checkpoint()
        claim, negated, reason = "", "", ""
        if each.verdict is not None:
            claim, negated, reason = (
                str(each.claim),
                "yes" if each.negated else "no",
                str(each.verdict.reason),
            )
        rows.append((each.line, each.text, claim, negated, each.outcome, reason, each.message))
    columns = ["line", "text", "independence", "negated", "verdict", "reason", "message"]
    return to_csv(pd.DataFrame(rows, columns=columns))


def check_length(text: str) -> None:
    """Refuse a list that is too long to read, or is no text."""
    if not isinstance(text, str):
        raise QueryError(f"Expected the list as one string, got {type_in_words(text)}.")
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"The list has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")


def _check_count(count: int) -> None:
    if count > MAX_CLAIMS:
        raise QueryError(f"The list has over {MAX_CLAIMS:,} claims, which is the limit. Check it in parts.")


class _Reader:
    def __init__(self, graph_or_model: Graph | HasGraph, renamed: Mapping[str, str]) -> None:
        self.source, self.graph = graph_or_model, graph_of(graph_or_model)
        known = self.graph.index
        self.renamed = {old: new for old, new in renamed.items() if old not in known and new in known}

    def line(self, number: int, line: str, tibble: bool) -> list[PastedClaim]:
        """The claims of a line, which may hold several rows of LaTeX, or several formulas."""
        if tibble and (row := _TIBBLE_ROW.fullmatch(line)):
            if row["given"] is None:
                message = "R has not printed this row's conditions. Paste impliedConditionalIndependencies()."
                return [PastedClaim(number, line, message=message)]
            given = "" if row["given"].startswith("<") else row["given"]
            return [replace(self._claim(number, f"{self._pair(row['pair'])} | {given}"), text=line)]
        if _CUT_SHORT.search(line):
            message = "R has cut this claim short. Print the table with as.data.frame() and paste that."
            return [PastedClaim(number, line, message=message)]
        rows = (
            [line] if '"' in line else [row for row in _ROW_END.split(line) if not _NO_CLAIM.fullmatch(row)]
        )
        found = []
        for text in map(str.strip, rows):
            claims = [self._claim(number, text)]
            if claims[0].verdict is None:
                parts = [part.strip() for part in _BETWEEN.split(text) if part.strip(" $,.")]
                if len(parts) > 1:
                    apart = [self._claim(number, part) for part in parts]
                    # A semicolon may also stand within a set, and then its sides must not be read apart.
                    claims = apart if all(each.verdict is not None for each in apart) else claims
            found += claims
        return found

    def _pair(self, columns: str) -> str:
        """Two of a tibble's columns as a claim. R does not quote a name that has spaces."""
        words = columns.split()
        cuts = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words))]
        known = [pair for pair in cuts if all(name.strip('"') in self.graph for name in pair)] or cuts
        return " _||_ ".join(known[0]) if len(known) == 1 else columns

    def _claim(self, number: int, text: str) -> PastedClaim:
        checkpoint()
        bare = _bare(text)
        # A variable may be named like a label or a column of results, so the text's own end is tried first.
        spellings = _unled(text), _unled(bare), _ROW_NUMBER.sub("", bare), bare, text
        # Mathematical letters, as a PDF's formulas are copied, become plain ones.
        readings = list(_readings([*spellings, unicodedata.normalize("NFKC", _unled(bare))]))
        faults = {}
        for candidate, negated in readings:
            try:
                return PastedClaim(number, text, *self._judged(candidate), negated)
            except QueryError as error:
                faults[candidate] = str(error)
        for candidate, negated in readings:
            with suppress(QueryError):
                if others := self._other_names(candidate):
                    claim = parse_claim(candidate, ADMG([*self.graph.nodes, *others], self.graph.directed))
                    used = (name for name in claim.names if name in others)
                    note = " ".join(
                        f"{write_name(old)} is read as {write_name(others[old])}." for old in used
                    )
                    return PastedClaim(number, text, *self._judged(str(claim.renamed(others))), negated, note)
        *_, (plainest, _) = _readings([_unled(bare)])
        return PastedClaim(number, text, message=faults[plainest])

    def _judged(self, text: str) -> tuple[Claim, Verdict]:
        claim = parse_claim(text, self.source)
        return claim, judge(self.source, claim)

    def _other_names(self, text: str) -> dict[str, str]:
        """The earlier names and, in what DAGitty's R package printed, the abbreviations with one meaning."""
        others = dict(self.renamed)
        for short in parse_claim(text).names if "_||_" in text else ():
            if len(short) >= 4 and short not in self.graph and short not in others:
                meanings = [name for name in self.graph if _abbreviates(short, name)]
                others.update({short: meanings[0]} if len(meanings) == 1 else {})
        return others


def _abbreviates(short: str, name: str) -> bool:
    """Whether ``short`` is ``name`` less some of its spaces and small letters, other than the first."""

    def capitals(text: str) -> list[str]:
        return [letter for letter in text if not (letter.islower() or letter in " _.")]

    letters = iter(name)
    return short[0] == name[0] and capitals(short) == capitals(name) and all(one in letters for one in short)


def _bare(text: str) -> str:
    """A line without LaTeX's layout, and without what follows its claim."""
    text = _RESULTS.sub("", _LATEX.sub(" ", text).strip())
    return _CLOSING.sub("", _EQUATION_NUMBER.sub("", text).rstrip()).strip()


def _unled(text: str) -> str:
    """A line without its bullet and its number."""
    return _LEADER.sub("", _LEADER.sub("", text))


def _readings(spellings: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each text as it is and, if it has a negation, without it; and whether it then denies the claim."""
    for text in dict.fromkeys(spellings):
        yield text, False
        plain, negations = text, 0
        for pattern, replacement in _NEGATIONS:
            plain, count = pattern.subn(replacement, plain)
            negations += bool(count)
        if negations:
            yield plain, negations % 2 == 1
