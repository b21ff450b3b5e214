"""Network files: one network written by hand in every format, what is refused, and BIF as we write it."""

import gzip
import itertools
import random
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import cdn_core as cdn
from cdn_core.formats import network_file
from cdn_core.formats.document import document_of
from cdn_core.formats.model_file import parse_document, read_document
from cdn_core.formats.network_file import is_network, parse_network, to_bif
from explorer.state.opening import example_groups, examples, open_file
from tests.formats.documents import AWKWARD, bayesian_network, factor_graph
from tests.formats.test_mutations import mutated

# P(C = its first level | A, B). No two rows are alike, so any other order shows.
FIRST = np.array([[0.1, 0.2, 0.3], [0.4, 0.6, 0.7]])
FLAT = "0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.6 0.4 0.7 0.3"
FIRST_PARENT_FASTEST = "0.1 0.9 0.4 0.6 0.2 0.8 0.6 0.4 0.3 0.7 0.7 0.3"

BIF = """// by hand
network "Three nodes" { property "a; {remark}"; }
variable A { type discrete [ 2 ] { yes, no }; property position = (10, 20) ; }
variable B { type discrete [ 3 ] { <5, Asy/Patch, (9_12] }; property "position = (150, 20)"; }
variable C { /* the
child */ type discrete[2] { "on" "off" }; }
probability ( A ) { table 0.25, 0.75; }
probability ( B ) { table 0.2, 0.3, 0.5; }
probability ( C | A, B ) {
  (no, (9_12]) 0.7, 0.3;
  (yes, Asy/Patch) 0.2, 0.8;
  (no, <5) 0.4, 0.6;
  default 0.1, 0.9;
  (yes, (9_12]) 0.3, 0.7;
  (no, Asy/Patch) 0.6, 0.4;
}
"""
FLAT_BIF = (
    BIF.partition("probability ( C")[0]
    + 'probability ( "C" "A" "B" ) { table .1 .2 .3 .4 .6 .7 .9 .8 .7 .6 .4 .3; }'
)
NET = """% by hand
net { name = "Three nodes"; node_size = (80 40); }
node A { label = "Is it 5% \\"A\\"?"; position = (10 -20); states = ("yes" "no"); }
discrete node B { position = (150 -20); states = ("" "" ""); subtype = number; state_values = (1 2 4); }
node C { states = (on off); }
potential (A |) { data = (0.25 0.75); }
potential (B) { data = (0.2 0.3 0.5); }
potential (C | A B) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))  % A = yes
          ((0.4 0.6) (0.6 0.4) (0.7 0.3)));
}
"""
XMLBIF = f"""<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3"><NETWORK><NAME>Three nodes</NAME>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME>
<PROPERTY>position = (10, 20)</PROPERTY></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>b</OUTCOME><OUTCOME>c</OUTCOME>
<PROPERTY>position = (150.0, 20.0)</PROPERTY></VARIABLE>
<VARIABLE><NAME>C</NAME><OUTCOME>on</OUTCOME><OUTCOME>off</OUTCOME></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.2 0.3 0.5</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN>B</GIVEN><TABLE>{FLAT}</TABLE></DEFINITION>
</NETWORK></BIF>
"""
CHILD = f'<cpt id="C"><state id="on"/><state id="off"/><parents>A B</parents><probabilities>{FLAT}</probabilities></cpt>'  # noqa: E501
XDSL = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="Network1"><nodes>
<cpt id="A"><state id="yes"/><state id="no"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="a"/><state id="b"/><state id="c"/><probabilities>0.2 0.3 0.5</probabilities></cpt>
{CHILD}
</nodes><extensions><genie app="GeNIe 4" name="Three nodes">
<node id="A"><name>Größe</name><position>0 10 20 30</position></node>
<node id="B"><name>B</name><position>140 10 160 30</position></node>
<submodel id="S"><node id="C"><name>The child</name><position>0 10 20 30</position></node></submodel>
</genie></extensions></smile>
"""
UAI = f"BAYES\n3\n2 3 2\n3\n1 0\n1 1\n3 0 1 2\n\n2\n0.25 0.75\n3\n0.2 0.3 0.5\n12\n{FLAT}\n"
TEXTS = {
    "bif": BIF,
    "flat bif": FLAT_BIF,
    "net": NET,
    "xmlbif": XMLBIF,
    "xdsl": XDSL,
    "pyAgrum's xdsl": XDSL.replace("GeNIe 4", "aGrUM 3.3.1").replace(FLAT, FIRST_PARENT_FASTEST),
    "uai": UAI,
    "markov uai": UAI.replace("BAYES", "MARKOV"),
    "pyAgrum's uai": re.sub(r"(?m)^(1 \d|3 0 1 2)$", r"\1   # v", UAI).replace(FLAT, FIRST_PARENT_FASTEST),
    "commented uai": re.sub(r"(?m)^(1 \d)$", r"\1   # P(v)", UAI).replace(
        "0 1 2\n", "0 1 2   # P(C | A, B)\n"
    ),
    "pyAgrum's markov uai": (
        "MARKOV\n3 # nbr Nodes\n2 3 2\n3 # nbr Factors \n1 0\n1 1\n3 1 0 2\n\n2 # {0}\n0.25 0.75\n"
        "3 # {1}\n0.2 0.3 0.5\n12 # {0, 1, 2}\n.1 .4 .2 .6 .3 .7 .9 .6 .8 .4 .7 .3\n"
    ),
}


def joint(model):
    sizes = [len(model.levels[name]) for name in model.variables]
    rows = itertools.product(*(model.levels[name] for name in model.variables))
    return np.reshape([model.pdf(dict(zip(model.variables, row, strict=True))) for row in rows], sizes)


@pytest.mark.parametrize("key", TEXTS)
def test_an_order_that_is_not_the_standard_one_is_told(key):
    assert any("pyAgrum's order" in note for note in parse_network(TEXTS[key]).notes) == ("pyAgrum" in key)


def test_pyagrums_markov_network_needs_its_comments():
    with pytest.raises(cdn.FormatError, match="lists its variables"):
        parse_network(TEXTS["pyAgrum's markov uai"].replace("# {0, 1, 2}", ""))


@pytest.mark.parametrize("name", ["a.xdsl", "a.NET", "a.uai.gz"])
def test_the_model_file_is_not_saved_under_another_formats_name(name, tmp_path):
    with pytest.raises(cdn.FormatError, match="read but not written"):
        cdn.save_model(parse_network(BIF).model, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*pyAgrum's order")
@pytest.mark.parametrize("key", TEXTS)
def test_every_format_gives_the_same_distribution(key, tmp_path):
    text, path = TEXTS[key], tmp_path / "network"
    encoding = "latin-1" if "xdsl" in key else "utf-8-sig"
    path.write_bytes(gzip.compress(text.replace("\n", "\r\n").encode(encoding)))
    model = cdn.load_model(path)
    expected = np.einsum("a,b,abc->abc", [0.25, 0.75], [0.2, 0.3, 0.5], np.stack([FIRST, 1 - FIRST], -1))
    np.testing.assert_allclose(joint(model), expected)
    assert not any(own.ordered for own in model.types.values())
    assert parse_document(f"\n```\n{text}```\n").model == model
    assert cdn.read_graph(path) == model.graph
    if "uai" not in key:
        document = read_document(path)
        assert (document.kind, document.title) == ("dag", "Three nodes")
        assert (document.positions["A"], document.positions["B"]) == ((10, 20), (150, 20))


def test_the_page_names_variables_by_their_titles_and_asks_a_question():
    for name, content in (("a.xdsl", XDSL.encode("latin-1")), ("", XDSL.encode())):
        document, notes = open_file(name, content)
        assert document.model.variables == ("Größe", "B", "The child")
        assert (document.claim.b, document.claim.a) == (("Größe",), ("The child",))
        assert "titles" in notes[0]
    assert open_file("a.net", NET.encode())[0].model.levels['Is it 5% "A"?'] == ("yes", "no")
    assert open_file("a.xdsl", XDSL.replace("Größe", "B").encode())[0].model.variables == ("A", "B", "C")


def test_the_page_refuses_a_network_that_its_address_cannot_hold(monkeypatch):
    monkeypatch.setattr("explorer.state.opening.MAX_LINK", 100)
    with pytest.raises(cdn.FormatError, match="too large for the page"):
        open_file("a.bif", BIF.encode())


def test_nodes_that_would_overlap_are_moved_apart():
    text = XDSL.replace("Größe", "A rather long title").replace("140 10 160 30", "60 10 80 30")
    document = open_file("", text.encode())[0]
    (x, y), (u, v) = document.positions["A rather long title"], document.positions["B"]
    assert abs(u - x) > 70 or abs(v - y) > 45


def test_a_deterministic_node_becomes_a_table():
    node = re.sub(
        "<probabilities>.*</probabilities>", "<resultingstates>on off off on on off</resultingstates>", CHILD
    )
    model = parse_network(XDSL.replace(CHILD, node.replace("cpt", "deterministic"))).model
    assert model.marginals["C"].probabilities[..., 0].tolist() == [[1, 0, 0], [1, 1, 0]]


def test_a_noisy_max_node_is_the_strongest_of_its_causes_effects():
    of_a = {1: [0.5, 0.3, 0.2], 0: [0, 0, 1]}
    of_b = {2: [0.7, 0.2, 0.1], 0: [0.1, 0.4, 0.5], 1: [0, 0, 1]}
    leak = [0.01, 0.04, 0.95]
    numbers = " ".join(map(str, itertools.chain(*of_a.values(), *of_b.values(), leak)))
    node = (
        '<noisymax id="C"><state id="high"/><state id="low"/><state id="none"/><parents>A B</parents>'
        f"<strengths>1 0 2 0 1</strengths><parameters>{numbers}</parameters></noisymax>"
    )
    expected = np.zeros((2, 3, 3))
    for a, b, i, j, k in np.ndindex(2, 3, 3, 3, 3):
        expected[a, b, min(i, j, k)] += of_a[a][i] * of_b[b][j] * leak[k]
    found = parse_network(XDSL.replace(CHILD, node)).model.marginals["C"].probabilities
    np.testing.assert_allclose(found, expected, atol=1e-15)
    with pytest.raises(cdn.FormatError, match="weakest level"):
        parse_network(XDSL.replace(CHILD, node.replace("0.2 0 0 1", "0.2 0 1 0")))


def test_rounded_rows_are_rescaled():
    network = parse_network(BIF.replace("0.2, 0.3, 0.5", "0.33, 0.33, 0.33"))
    np.testing.assert_allclose(network.model.marginals["B"].probabilities, 1 / 3)
    assert "rows of B" in network.notes[0]


def test_a_constant_factor_counts_in_the_normaliser():
    model = parse_network("MARKOV 2 2 1 2 0 1 0 1 5 2 1 3").model
    assert model.log_normaliser == pytest.approx(np.log(20))


REFUSED = [
    (BIF, "0.4, 0.6", "0.4, 0.5", "Line 12: the probabilities of C given A = no and B = <5 sum to 0.9"),
    (BIF, "0.4, 0.6", "0.4, O.6", "Line 12: the row of C given A = no and B = <5 holds 'O.6'"),
    (BIF, "0.4, 0.6", "1.4, -0.4", "Line 12: .* holds '-0.4'"),
    (BIF, "0.4, 0.6", "0,4, 0,6", "Line 12: .* needs 2 numbers, but has 4"),
    (BIF, "0.4, 0.6;", "0.4, 0.6", "Line 12: "),
    (BIF, "(no, <5)", "(no, <6)", "Line 12: B, a parent of C, has no level '<6'"),
    (BIF, "(no, <5)", "(yes, Asy/Patch)", "Line 12: .* comes twice"),
    (BIF, "default 0.1, 0.9;", "", "Line 9: the probabilities of C given A = yes and B = <5 are missing"),
    (BIF, "0.4;\n}", "0.4;", "Line 15: the file is cut short"),
    (BIF, "[ 3 ]", "[ 4 ]", "Line 4: B has 4 levels, but lists 3"),
    (BIF, "( A ) { table", "( A | C ) { default", "Line 9: the arrows .* form a cycle"),
    (BIF, "C | A, B", "C | A, D", "Line 9: a table names 'D'"),
    (BIF, "probability ( A ) { table 0.25, 0.75; }", "", "Line 3: A has no table"),
    (BIF, "type discrete[2]", "type continuous;", "Line 5: 'C' is a continuous node"),
    (NET, "node C", "decision C", "Line 5: 'C' is a decision node"),
    (NET, "node C", "utility C", "Line 5: 'C' is a utility node"),
    (NET, "node C", "continuous node C", "Line 5: 'C' is a continuous node"),
    (NET, "(0.7 0.3)", "", "Line 9: the table of C needs 12 numbers, but has 10"),
    (XMLBIF, '"nature"', '"decision"', "Line 4: 'A' is a decision node"),
    (XMLBIF, "</NETWORK>", "", "Line 12: the XML is damaged"),
    (XMLBIF, "<!ELEMENT BIF (NETWORK)*>", '<!ENTITY yes "no">', "Line 2: the file has the XML entity 'yes'"),
    (XDSL, CHILD, '<utility id="Gain"/>', "Line 5: 'Gain' is a utility node"),
    (XDSL, CHILD, '<equation id="E"/>', r"Line 5: 'E' is a continuous \(equation\) node"),
    (XDSL, CHILD, "<a>" * 40, "Line 5: the XML is too large"),
    (UAI, "\n12\n", "\n11\n", "Line 13: the number of cells in table 3 must be 12"),
    (UAI, "3 0 1 2", "3 0 1 3", "Line 7: a variable of table 3 must be from 0 to 2"),
    (UAI, " 0.7 0.3", "", "Line 13: table 3 needs 12 numbers, but has 10"),
    (UAI, UAI, "MARKOV 3 500 500 500 1\n3 0 1 2", "Line 2: the tables are too large"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "old", "new", "message"), REFUSED, ids=[case[3] for case in REFUSED])
def test_a_fault_is_told_by_its_line_and_name(text, old, new, message):
    with pytest.raises(cdn.FormatError, match=message):
        parse_network(text.replace(old, new, 1))


def test_a_damaged_or_huge_gzip_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(BIF.encode())[:-30])
    with pytest.raises(cdn.FormatError, match="cut short"):
        cdn.load_model(path)
    monkeypatch.setattr(network_file, "MAX_NETWORK", 1000)
    path.write_bytes(gzip.compress(BIF.encode() + b" " * 1000))
    with pytest.raises(cdn.FormatError, match="unpacked, is too large"):
        cdn.load_model(path)


@pytest.mark.parametrize(
    "text", ["network -> {A B}", "net -> node", "variable -> {type x}", "MARKOV -> 1", "dag {}"]
)
def test_a_graph_text_is_no_network(text):
    assert not is_network(text)


@pytest.mark.parametrize("key", TEXTS)
def test_damage_gives_a_network_or_one_of_our_errors(key):
    rng, read = random.Random(0), 0
    for _ in range(400):
        with suppress(cdn.CDNError):
            read += bool(parse_network(mutated(TEXTS[key], rng).encode()))
    assert 0 < read < 400


def awkward_network():
    names = [*AWKWARD, "a b", "a_b", "a-b", "variable", "my table", "x1"]
    rng, levels = np.random.default_rng(0), ["<5", ">5", "x_5", "1", "01", "default", "a, b)"]
    tables = {
        name: cdn.ProbabilityTable(names[:k][-1:], levels, rng.dirichlet(np.ones(7), 7 if k else None), False)
        for k, name in enumerate(names)
    }
    return cdn.MixedCDN(cdn.ADMG(names, list(itertools.pairwise(names))), tables)


def test_bif_has_plain_names_and_reads_back_whole(tmp_path):
    document = replace(document_of(awkward_network()), title='A "variable" network; {1}')
    cdn.save_model(document, tmp_path / "a.bif.gz")
    assert read_document(tmp_path / "a.bif.gz") == document
    plain = parse_network(re.sub(".*cdn_names.*", "", to_bif(document))).model
    assert {"a_b", "x1", "node"} <= set(plain.variables)
    for name, levels in plain.levels.items():
        assert all(re.fullmatch(r"[A-Za-z]\w*|\d", word, re.ASCII) for word in (name, *levels))


def test_bif_tabulates_a_probit_and_refuses_what_it_cannot_hold():
    marginals = {"A": cdn.ProbabilityTable([], ["a", "b"], [0.3, 0.7])}
    marginals["B"] = cdn.OrderedProbit(["A"], ["x", "y", "z"], [0.8], [-0.2, 0.9])
    model = cdn.MixedCDN(cdn.parse_graph("A -> B"), marginals)
    np.testing.assert_allclose(joint(parse_network(to_bif(model)).model), joint(model))
    for source, reason in ((bayesian_network(), "Depth is continuous"), (factor_graph(), "a MarkovNetwork")):
        with pytest.raises(cdn.FormatError, match=reason):
            to_bif(source)


def test_the_examples_show_what_their_titles_say():
    def chance(key, name, level, **given):
        return examples()[key].model.beliefs(given=given)[name][level]

    assert [key for keys in example_groups().values() for key in keys] == list(examples())
    assert chance("burglary", "Burglary", "yes", Alarm="yes") > 0.5
    assert chance("burglary", "Burglary", "yes", Alarm="yes", Earthquake="yes") < 0.05
    for given, better in (({}, "none"), ({"Severity": "mild"}, "drug"), ({"Severity": "severe"}, "drug")):
        rates = {t: chance("simpson", "Recovery", "yes", Treatment=t, **given) for t in ("drug", "none")}
        assert max(rates, key=rates.get) == better
    for key, holds in (("sprinkler", False), ("hidden-markov", False), ("ising", True)):
        assert bool(cdn.judge(examples()[key].model, examples()[key].claim)) == holds
