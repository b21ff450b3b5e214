"""LETOR and SVMlight files: ``label qid:query index:value ... # comment``, one document a line.

A feature that a line leaves out is 0. Time and memory are linear in the rows times the features.
"""

import re
from array import array

import numpy as np

from cdn_core.formats.limits import MAX_COLUMNS, check_size
from cdn_core.formats.ranking.rows import Faults, Reading
from cdn_core.progress import paced
from cdn_core.ranking.checks import LARGEST
from cdn_core.ranking.learning.judged import Judged
from cdn_core.types import Progress

MAX_VALUES = 50_000_000
"""Rows times features, with the zeros filled in."""

_OPENING = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*[-+.\d]+[ \t]+(?:qid:\S|\d+:[-+.\deE]+(?:\s|$))", re.MULTILINE
)


def is_svmlight(data: bytes) -> bool:
    """Whether a file's first lines look like this format."""
    return bool(_OPENING.search(data[:20_000]))


def parse_svmlight(
    text: str, skip_bad: bool = False, progress: Progress | None = None, max_values: int = MAX_VALUES
) -> Reading[Judged]:
    """Read the documents. The features are named by their indices.

    >>> parse_svmlight("2 qid:7 1:0.5 3:1 # first\\n0 qid:7 2:4").value.features.tolist()
    [[0.5, 0.0, 1.0], [0.0, 4.0, 0.0]]
    """
    lines, faults, report = re.split(r"\r\n?|\n", text), Faults(), paced(progress)
    labels, queries, counts = [], [], []
    indices, values = array("i"), array("d")
    has_queries, first, last = "qid:" in text, 1, 0
    for number, line in enumerate(lines, start=1):
        report(number / len(lines), "Reading documents")
        if words := line.partition("#")[0].split():
            try:
                label, query, features = _document(words, has_queries)
            except ValueError as error:
                faults.add(number, str(error))
                continue
            labels.append(label)
            first, last = 0 if 0 in features else first, max(last, max(features, default=0))
            check_size("The table", len(labels) * (last - first + 1), max_values, "feature values")
            queries.append(query)
            counts.append(len(features))
            indices.extend(features)
            values.extend(features.values())
    notes = faults.settle(skip_bad, bool(labels))
    if not has_queries:
        notes.append("No line has a qid, so all the documents are ranked as one query.")
    table = np.zeros((len(labels), last - first + 1))
    table[np.repeat(np.arange(len(labels)), counts), np.asarray(indices) - first] = values
    names = [str(index) for index in range(first, last + 1)]
    return Reading(Judged(table, labels, np.array(queries, dtype=object), names), tuple(notes))


def _document(words: list[str], has_query: bool) -> tuple[float, str, dict[int, float]]:
    label, query = _number(words[0], "the label"), ""
    if has_query:
        if len(words) < 2 or not words[1].startswith("qid:") or words[1] == "qid:":
            raise ValueError('the label must be followed by the query, as in "qid:7".')
        query = words[1].removeprefix("qid:")
    features: dict[int, float] = {}
    for word in words[1 + has_query :]:
        index, colon, value = word.partition(":")
        if not (colon and index.isdecimal() and len(index) < 10 and (column := int(index)) <= MAX_COLUMNS):
            raise ValueError(f'"{word[:40]}" should be index:value, with an index up to {MAX_COLUMNS:,}.')
        if column in features:
            raise ValueError(f"feature {index} is given twice.")
        features[column] = _number(value, "a feature")
    return label, query, features


def _number(word: str, what: str) -> float:
    try:
        if abs(number := float(word)) <= LARGEST:
            return number
    except ValueError:
        pass
    raise ValueError(f'{what} is "{word[:40]}", not a finite number.')
