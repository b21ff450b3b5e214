"""Model files, links and scripts hold everything, for good, and refuse what is damaged."""

import base64
import json
import math
import re
import runpy
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from scipy import stats

import cdn_core as cdn
from cdn_core import FormatError
from cdn_core.factors.catalogue import FAMILIES, default_factor
from cdn_core.formats.document import Document, document_of
from cdn_core.formats.link import from_link, to_link
from cdn_core.formats.model_file import from_json, load_model, read_document, save_model, to_json
from cdn_core.formats.saved.schema import FACTORS, MARGINALS
from cdn_core.formats.script import to_python
from cdn_core.graphs.claims import Claim
from cdn_core.models.mixed import defaults
from tests.formats.documents import DOCUMENTS, every_family, every_marginal

VERSION_1 = Path(__file__).parent / "version1"


def written(**parts):
    return json.dumps({"format": "cdn-explorer", "version": 1, "kind": "cdn", **parts})


def factor(**parts):
    return written(factors=[{"name": "f", "variables": ["X", "Y"], **parts}])


def packed(data):
    return base64.urlsafe_b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize("name", DOCUMENTS)
def test_version_1_files_and_links_open_whole(name):
    document = DOCUMENTS[name]()
    assert read_document(VERSION_1 / f"{name}.json") == document
    assert from_link((VERSION_1 / f"{name}.link").read_text()) == document


def test_the_frozen_files_cover_every_family():
    assert {entry["family"] for entry in json.loads(to_json(every_family()))["factors"]} == set(FAMILIES)
    assert set(FACTORS) == set(FAMILIES)
    variables = [
        v
        for make in (every_marginal, DOCUMENTS["transformed_marginals"])
        for v in json.loads(to_json(make()))["variables"]
    ]
    assert {entry["marginal"]["family"] for entry in variables} == set(MARGINALS)
    assert len(MARGINALS) == len(defaults.MARGINALS)


def generated():
    graph = cdn.parse_graph("dag { A -> B -> C <-> A  B <-> D  E }")
    yield from (make() for make in DOCUMENTS.values())
    yield from (document_of(cdn.random_model(graph, levels=levels, rng=1)) for levels in (None, 3))
    yield from map(document_of, (graph, cdn.ADMG(), cdn.Bipartite()))
    for key in FAMILIES:
        yield document_of(cdn.CDN([default_factor(key, list("XYZ")), default_factor(key, ["U", "V"])]))


@pytest.mark.parametrize("document", list(generated()))
def test_file_link_and_script_round_trip(document, tmp_path):
    assert from_json(to_json(document)) == document
    assert re.fullmatch(r"[A-Za-z0-9_-]+", to_link(document))
    assert from_link(to_link(document)) == document
    (tmp_path / "script.py").write_text(to_python(document), encoding="utf-8")
    assert runpy.run_path(tmp_path / "script.py")["model"] == document.model


def test_the_script_asks_the_claims(capsys):
    document = replace(every_family(), pinned=(Claim("A", "Q"), Claim.of("A", "Q", at_min="B")))
    exec(to_python(document), {})
    assert cdn.independent(document.model, "A", "Q").sentence in capsys.readouterr().out


def test_save_and_load(tmp_path):
    model = every_marginal().model
    save_model(model, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json") == model


def test_a_hand_written_cdn_gets_defaults():
    factors = [{"variables": ["X", "Y"]}, {"variables": ["Y", "Z"], "family": "sigmoid", "weights": 2}]
    variables = ["X", {"name": "Y", "position": [5, 6]}, {"name": "Z", "levels": [1, 2]}]
    document = from_json(written(variables=variables, factors=factors, claim="X _||_ Z | Y"))
    expected = [default_factor("gaussian", ["X", "Y"]), cdn.Sigmoid(["Y", "Z"], 2)]
    assert document.model == cdn.CDN(expected, ordinal={"Z": cdn.Ordinal(["1", "2"])})
    assert document.positions.keys() == {"X", "Y", "Z", "φ1", "φ2"}
    assert document.positions["Y"] == (5, 6)
    assert document.claim == Claim.of("X", "Z", given="Y")


def test_a_hand_written_admg_gets_defaults():
    variables = ["A", {"name": "B", "levels": ["no", "yes"]}, "C"]
    model = from_json(
        written(kind="admg", variables=variables, directed=[["A", "B"]], bidirected=[["B", "C"]])
    ).model
    assert model.levels == {"B": ("no", "yes")}
    assert [copula.variables for copula in model.copulas] == [("B", "C")]


def test_a_hand_written_factor_graph_gets_defaults():
    factors = [{"variables": ["A", "B"], "values": [[1, 2, 3], [4, 5, 6]]}, {"variables": ["B", "C"]}]
    model = from_json(written(kind="factor", factors=factors)).model
    assert model.levels == {"A": ("0", "1"), "B": ("0", "1", "2"), "C": ("0", "1")}
    assert model.log_normaliser == pytest.approx(math.log(42))


DAMAGED = {
    "a family in a factor graph": (
        written(kind="factor", factors=[{"variables": ["X"], "family": "gumbel"}]),
        "cannot have family",
    ),
    "values in a CDN": (factor(values=[[1, 2], [3, 4]]), "but no values"),
    "unordered in a CDN": (written(variables=[{"name": "X", "ordered": False}]), "unordered variable X"),
    "unordered without levels": (
        written(kind="dag", variables=[{"name": "X", "ordered": False}]),
        "variable X: the family table needs levels",
    ),
    "newer": (written(version=2, novelty=1), "version 2 by a newer"),
    "no version": (written(version="1"), "whole number"),
    "other JSON": ("[1, 2]", "not a CDN Explorer model file"),
    "cut short": (written()[:-5], "Line 1, column"),
    "deep": ("[" * 100_000, "deep"),
    "deep view": (written(view={"a": json.loads("[" * 40 + "]" * 40)}), "deep"),
    "large view": (written(view={"a": "x" * 300_000}), "view is too large"),
    "NaN": (factor(mean=float("nan")), "NaN"),
    "overflow": (factor(mean=7).replace("7", "1e999"), "finite"),
    "long integer": (factor(mean=7).replace("7", "9" * 5000), "finite"),
    "repeated key": (written()[:-1] + ', "kind": "admg"}', "'kind' twice"),
    "misspelt key": (factor(means=0), r"factors\[0\].means .* Did you mean mean\?"),
    "foreign parameter": (factor(eta=0.5), "no eta"),
    "text for a number": (factor(mean=["1", "2"]), r"factors\[0\].mean"),
    "bad value": (factor(cov=[[1, 2], [2, 1]]), "factor f"),
    "unknown family": (factor(family="os.system"), "'os.system'"),
    "unknown SciPy name": (factor(family="copula-frank", marginals=["norm", "test"]), "'test'"),
    "missing shape": (factor(family="copula-frank", marginals=["norm", "t"]), "t takes df"),
    "unlisted variable": (written(variables=["X"], factors=[{"variables": ["x"]}]), '"x"'),
    "broken name": (written(variables=["a\nb"]), "line break"),
    "repeated variable": (written(variables=["X", "X"]), "2 variables named X"),
    "unknown in claim": (written(claim={"a": ["Q"]}), '"Q"'),
    "edges in a CDN": (written(directed=[["A", "B"]]), "cannot have directed"),
    "arrows in a bidirected graph": (written(kind="bidirected", directed=[["A", "B"]]), "A -> B"),
    "cycle": (written(kind="admg", directed=[["A", "B"], ["B", "A"]]), "cycle"),
    "many tables": (
        written(factors=[{"variables": list("abcdefghij"), "family": "table"}] * 999),
        "too large",
    ),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_damaged_file_is_refused_with_its_cause(case):
    text, words = DAMAGED[case]
    with pytest.raises(FormatError, match=words):
        from_json(text)
    with pytest.raises(FormatError, match=words):
        from_link(packed(text.encode()))


def test_a_damaged_link_is_never_misread():
    link = to_link(every_marginal())
    changed = [
        link[:i] + ("B" if link[i] == "A" else "A") + link[i + 1 :] for i in range(0, len(link) - 2, 7)
    ]
    for damaged in ["", "é", "a b!", packed(b"\xff"), *changed, *(link[:i] for i in range(1, len(link), 7))]:
        with pytest.raises(FormatError, match="damaged"):
            from_link(damaged)
    assert from_link(f"#{link[:70]}\r\n{link[70:]} ") == every_marginal()


def test_a_decompression_bomb_is_refused():
    with pytest.raises(FormatError, match="unpacked, is too large"):
        from_link(packed(b" " * 20_000_000))


def test_the_graph_can_be_refused_before_the_model_is_built():
    def refuse(graph):
        raise cdn.GraphError(f"{len(graph.nodes)} is too many")

    with pytest.raises(cdn.GraphError, match="2 is too many"):
        from_json(factor(cov=[[1, 2], [2, 1]]), check_graph=refuse)


class Homemade(cdn.Gumbel):
    pass


class Tent(stats.rv_continuous):
    def _cdf(self, x):
        return x**2


@pytest.mark.parametrize("write", [to_json, to_link, to_python])
def test_what_could_not_be_opened_again_is_refused_on_saving(write):
    own_marginal = cdn.Copula(["X", "Y"], marginals=[stats.norm(), Tent(a=0, b=1, name="tent")()])
    for own, words in ((Homemade(["X", "Y"]), "mine is a Homemade"), (own_marginal, "mine .* tent")):
        with pytest.raises(FormatError, match=words):
            write(Document("cdn", cdn.CDN({"mine": own}), {}))
    with pytest.raises(FormatError, match="JSON"):
        write(replace(every_family(), view={"zoom": float("nan")}))


def test_a_document_checks_its_kind():
    with pytest.raises(cdn.ModelError, match="holds a CDN"):
        Document("cdn", every_marginal().model, {})


@pytest.mark.parametrize("condition", [{"kind": "at_min"}, {"kind": "value", "value": "high"}])
def test_a_condition_that_a_continuous_variable_cannot_have_is_refused(condition):
    claim = {"a": ["A"], "b": ["C"], "conditions": [{"name": "B", **condition}]}
    contents = {"format": "cdn-explorer", "version": 1, "kind": "cdn", "variables": ["A", "B", "C"]}
    with pytest.raises(cdn.FormatError, match="continuous"):
        from_json(json.dumps({**contents, "claim": claim}))
