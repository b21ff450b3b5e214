"""The manual's examples run, its links lead somewhere, its walks add up, and its reference is current."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cdn_core as cdn
import explorer
from docs.scripts.reference import Reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = ROOT / "docs" / "reference"


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


def name_of(page):
    return str(page.relative_to(ROOT))


def without_code_blocks(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """The headings as a git host names them in an address."""
    headings = re.findall(r"(?m)^#+ (.*)", without_code_blocks(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link or picture within the project, as its file and heading."""
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose)
    return {((page.parent / path).resolve() if path else page, heading) for path, heading in found}


def walk(name):
    return " ".join((ROOT / "docs" / "walks" / f"{name}.md").read_text(encoding="utf-8").split())


def example_file(key):
    (path,) = (ROOT / "assets" / "examples").glob(f"??-{key}.json")
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, name_of(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{target}#{heading}"
        for target, heading in links(page)
        if not target.exists() or (heading and heading not in anchors(target))
    ]
    assert broken == []


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert {*PAGES, *(ROOT / "docs").rglob("*.png")} - linked == set()


def test_the_beliefs_in_the_walk_are_those_of_the_joint_table():
    tables = [each["marginal"]["pmf"] for each in example_file("burglary")["variables"]]
    joint = np.einsum("b,e,bea,an,er->beanr", *tables)

    def chance(letter, given=""):
        """Of yes, the first level, when the given variables are yes too."""
        both, seen = (
            joint[tuple(0 if each in yes else slice(None) for each in "beanr")].sum()
            for yes in (letter + given, given)
        )
        return f"{both / seen:.3f}"

    for sentence in (
        f"burglary reads {chance('b')},",
        f"Burglary jumps to {chance('b', 'a')}, and Earthquake to {chance('e', 'a')}.",
        f"Burglary falls to {chance('b', 'ar')}:",
        f"Burglary returns to {chance('b', 'r')},",
    ):
        assert sentence in walk("explaining-away")


def test_the_gap_in_the_walk_is_that_of_the_product_rule():
    gaussian, gumbel = example_file("chain")["factors"]
    assert gaussian["mean"] == [0, 0] and np.diag(gaussian["cov"]).tolist() == [1, 1]
    axis, step = np.append(np.linspace(-2, 1, 61), 30), 1e-5

    def joint_cdf(x2):
        first = stats.multivariate_normal(cov=gaussian["cov"]).cdf([[x1, x2] for x1 in axis])
        terms = [np.exp((gumbel["loc"] - x) / (gumbel["scale"] * gumbel["eta"])) for x in (x2, axis)]
        return np.outer(first, np.exp(-(sum(terms) ** gumbel["eta"])))

    given = joint_cdf(0.1 + step) - joint_cdf(0.1 - step)
    given /= given[-1, -1]
    gap = 4 * np.abs(given - np.outer(given[:, -1], given[-1])).max()
    stated = re.search(r"The gap.*? reads ≈ (\d\.\d+)", walk("what-is-a-cdn"))[1]
    assert 0.95 * gap < float(stated) <= gap  # the page tries fewer points


def test_the_reference_is_current():
    written = {page.name: page.read_text(encoding="utf-8") for page in REFERENCE.iterdir()}
    fresh = Reference().files()
    stale = [name for name in written.keys() | fresh.keys() if written.get(name) != fresh.get(name)]
    assert stale == [], "Run `make reference`."


def test_the_reference_has_every_public_name():
    names = {*cdn.__all__, *cdn.ranking.__all__, *explorer.__all__} - {"ranking"}
    for page in (ROOT / "docs").glob("*.md"):
        for imported in re.findall(r"from (?:cdn_core|explorer)\.\S+ import (.+)", "".join(examples(page))):
            names.update(imported.split(", "))
    text = "".join(map(without_code_blocks, REFERENCE.iterdir()))
    assert names - set(re.findall(r"(?m)^## (\w+)$", text)) == set()
