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
from cdn_core.formats.ranking.games import read_games
from cdn_core.formats.ranking.judged import read_judged
from cdn_core.formats.ranking.orders import order_text, parse_order
from cdn_core.formats.ranking.probes import read_probes
from cdn_core.graphs.claims import parse_claim
from explorer.lessons.lesson_file import parse_lesson, texts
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


GAMES = [
    "game,team,player,score\n1,red,Ann,3\n1,red,Bo,1\n1,blue,Cy,2\n2,red,Ann,0\n2,blue,Bo,5\n",
    "date,home_team,away_team,home_score,away_score\n2020-01-02,A,B,1,0\n2020-01-03,B,C,2,2\n",
]
JUDGED = [
    "2 qid:7 1:0.5 3:1 # first\n0 qid:7 2:4\n1 qid:8 1:2 2:1\n0 qid:8 1:1\n",
    "query,label,x,y\n1,2,0.5,1\n1,0,0.1,3\n2,1,0.7,2\n2,0,0.2,1\n",
]
PROBES = ["sequence,intensity\nACGTACGTAC,1.5\nTTGACCGTAA,20\nGGGTACGTCC,3\nACGTTTTTAC,4\n"]
CLAIMS = ["A, B _||_ C | D, E = 1.5, F <= 0, G = min", '{"x y"} ⊥ B | C ≤ high']


@pytest.mark.parametrize(
    ("read", "seeds"), [(read_games, GAMES), (read_judged, JUDGED), (read_probes, PROBES)]
)
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("skip_bad", [False, True])
def test_ranking_files(read, seeds, skip_bad):
    rng, rounds, accepted = random.Random(0), ROUNDS // 10, 0
    for _ in range(rounds):
        with suppress(CDNError):
            read(mutated(rng.choice(seeds), rng).encode(), skip_bad=skip_bad)
            accepted += 1
    assert 0 < accepted < rounds


@pytest.mark.parametrize(
    ("parse", "write", "meaning", "seeds"),
    [
        (parse_claim, str, vars, CLAIMS),
        (
            parse_order,
            order_text,
            lambda order: {*order.items, *order.edges},
            ['gold > silver, bronze > tin\n"a b" > tin'],
        ),
    ],
)
def test_typed_claims_and_orderings(parse, write, meaning, seeds):
    rng, read = random.Random(0), 0
    for _ in range(ROUNDS):
        try:
            found = parse(mutated(rng.choice(seeds), rng))
        except CDNError:
            continue
        read += 1
        assert meaning(parse(write(found))) == meaning(found)
    assert read > ROUNDS / 10


def test_lessons():
    rng, rounds, read = random.Random(0), ROUNDS // 10, 0
    for _ in range(rounds):
        with suppress(CDNError):
            parse_lesson(mutated(rng.choice(list(texts().values())), rng))
            read += 1
    assert 0 < read < rounds
