"""Every reader, fed damaged input, gives a result or one of our own errors."""

import copy
import json
import random
from contextlib import suppress

import pytest

from cdn_core import CDNError, FormatError, read_table
from cdn_core.formats.graph_text import TextError, parse_drawing, to_text
from cdn_core.formats.link import from_link, to_link
from cdn_core.formats.model_file import from_json, to_json
from tests.formats.documents import DOCUMENTS
from tests.formats.test_graph_text import DAGITTY, DOT, OTHERS
from tests.formats.test_tables import SAVED, workbook

PIECES = [*"{}[]()<>-@o;,=:+\"'`\\#/* \n\r\t\0.1é²%|?", "->", "<->", "1e999", "nan", "c(", "dagitty(", "\n\n"]
VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    1e-320,
    "",
    " ",
    "A",
    "inf",
    "table",
    [],
    {},
    [[]],
    [1],
    [[1, 2], [3]],
    ["A", "A"],
]
ROUNDS = 3000


def mutated(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 20])
        elsewhere = rng.randrange(len(text) + 1)
        text = (
            text[:start] + rng.choice(["", rng.choice(PIECES), text[elsewhere : elsewhere + 8]]) + text[end:]
        )
    return text


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_graph_texts():
    rng, read = random.Random(0), 0
    seeds = [*DAGITTY, *DOT, *OTHERS, *OTHERS, 'cdn { U [u] f(X, U) [pos="1,2"] g(U, Y) }']
    for _ in range(3 * ROUNDS):
        with suppress(TextError):
            drawing = parse_drawing(mutated(rng.choice(seeds), rng))
            read += 1
            assert parse_drawing(to_text(drawing)).graph == drawing.graph
    assert read > ROUNDS / 4


def test_tables():
    rng, read = random.Random(0), 0
    for _ in range(ROUNDS):
        with suppress(CDNError):
            frame = read_table(mutated(rng.choice(list(SAVED.values())), rng).encode())
            read += 1
            assert len(frame) == len(frame.attrs["lines"]) > 0
    assert read > ROUNDS / 4


def test_workbooks():
    rng, data = random.Random(0), workbook(data=[["x", "y"], [1, 2.5], [3, 4.5]])
    for _ in range(ROUNDS // 20):
        at = rng.randrange(len(data))
        with suppress(CDNError):
            assert read_table(data[:at] + rng.randbytes(2) + data[at + 2 :])["y"].tolist() == [2.5, 4.5]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_model_files(name):
    rng, text = random.Random(0), to_json(DOCUMENTS[name]())
    for _ in range(ROUNDS // 8):
        contents = json.loads(text)
        box, key = rng.choice(every := list(places(contents)))
        other_box, other_key = rng.choice(every)
        box[key] = copy.deepcopy(rng.choice([rng.choice(VALUES), other_box[other_key]]))
        if rng.random() < 0.2:
            del box[key]
        for damaged in (json.dumps(contents), mutated(text, rng)):
            try:
                document = from_json(damaged)
            except FormatError:
                continue
            assert from_link(to_link(document)) == document
