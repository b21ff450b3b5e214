"""Judged documents for learning to rank: a LETOR or SVMlight file, or a table.

A table has a ``query`` column, a ``label`` column and numeric features. One without a header is read as
OHSUMED is often laid out: query, document, all the features in one blank-separated cell, and label.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cdn_core.errors import DataError
from cdn_core.formats.limits import check_size, decode
from cdn_core.formats.ranking.rows import Reading, Sheet, Source, folded, without
from cdn_core.formats.ranking.svmlight import MAX_VALUES, is_svmlight, parse_svmlight
from cdn_core.formats.tabular.cells import table_bytes
from cdn_core.graphs.names import in_words
from cdn_core.progress import stage
from cdn_core.ranking.learning.judged import Judged
from cdn_core.types import Progress

_QUERY = ("query", "qid", "queryid", "group", "groups", "groupid")
_LABEL = ("label", "relevance", "rel", "grade", "target", "y", "rating")
_IDENTIFIERS = (*_QUERY, "doc", "docid", "document", "documentid", "id", "item", "itemid")


def read_judged(
    source: Source,
    name: str | None = None,
    *,
    features: Sequence[str] | None = None,
    skip_bad: bool = False,
    max_values: int = MAX_VALUES,
    progress: Progress | None = None,
) -> Reading[Judged]:
    """Read judged documents. A bad row is an error, or with ``skip_bad`` is left out.

    ``features`` names the features to keep, in order: give a training set's when reading its test set.
    ``max_values`` limits an SVMlight file's rows times features.

    >>> read_judged(b"query,doc,bm25,label\\nq,1,7.5,2\\nq,2,3.1,0\\n").value.feature_names
    ('bm25',)
    """
    name = name or ("The file" if isinstance(source, bytes) else Path(source).name)
    stage(progress)(0, "Reading the file")
    data = table_bytes(source, name)
    if not is_svmlight(data):
        return _from_table(Sheet(data, name, _IDENTIFIERS), features, skip_bad)
    reading = parse_svmlight(decode(data, name), skip_bad, progress, max_values)
    if features is None:
        return reading
    if not all(feature.isdecimal() for feature in features):
        raise DataError(f"{name} numbers its features, so it does not have {in_words(features)}.")
    found = reading.value
    check_size("The table", len(found) * len(features), max_values, "feature values")
    table = pd.DataFrame(found.features, columns=found.feature_names).reindex(
        columns=features, fill_value=0.0
    )
    return Reading(Judged(table, found.labels, found.groups, features), reading.notes)


def judged_table(judged: Judged) -> pd.DataFrame:
    """The documents as a table that `read_judged` reads."""
    keys = pd.DataFrame({"query": judged.groups, "label": judged.labels})
    return pd.concat([keys, pd.DataFrame(judged.features, columns=judged.feature_names)], axis=1)


def _from_table(sheet: Sheet, features: Sequence[str] | None, skip_bad: bool) -> Reading[Judged]:
    if not sheet.has_header:
        _unpack_features(sheet)
    query, label = sheet.find(_QUERY), sheet.find(_LABEL)
    others = [column for column in sheet.frame if column not in (query, label)]
    if features is None:
        features = [c for c in others if folded(c) not in _IDENTIFIERS and sheet.is_numeric(c)]
    if not (query and label and features):
        raise sheet.lacks("the columns query and label, and at least one of numbers")
    if absent := without(features, others):
        raise sheet.lacks(f"the features {in_words(absent)}")
    sheet.notes.append(f'Read with "{query}" as the query and "{label}" as the label.')
    if unused := without(others, features):
        sheet.notes.append(f"Not used as features: {in_words(unused)}.")
    groups, labels = np.array(sheet.names(query), dtype=object), sheet.numbers(label)
    table = np.column_stack([sheet.numbers(feature) for feature in features])
    good = sheet.good_rows(skip_bad)
    return Reading(Judged(table[good], labels[good], groups[good], features), tuple(sheet.notes))


def _unpack_features(sheet: Sheet) -> None:
    """Give a table in OHSUMED's layout its headings, and a column for each feature."""
    if sheet.frame.shape[1] != 4:
        return
    query, _, packed, label = (cells for _, cells in sheet.frame.items())
    words = [str(cell).split() for cell in packed]
    width = int(np.median([len(row) for row in words]))
    if width < 2:
        return
    for line, row in zip(sheet.lines, words, strict=True):
        if len(row) != width:
            sheet.faults.add(line, f"there are {len(row)} features, but most rows have {width}.")
    table = pd.DataFrame([row[:width] for row in words], columns=[str(n + 1) for n in range(width)])
    sheet.frame = table.assign(query=query, label=label)
    sheet.notes = ["The file has no header, and was read as query, document, features and label."]
