"""Network files come in by drop and paste, outlast a reload, and go out as BIF."""

import gzip

from playwright.sync_api import expect

from cdn_core.formats.network_file import parse_network
from explorer.state.opening import examples
from tests.formats.test_networks import BIF, UAI, XDSL


def test_a_gzipped_network_opens_reloads_and_is_saved_as_bif(visitor):
    model = parse_network(BIF).model
    visitor.open(examples()["chain"]).menu("Open")
    upload = {"name": "three.bif.gz", "mimeType": "application/gzip", "buffer": gzip.compress(BIF.encode())}
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_text("A file…").click()
    chooser.value.set_files(upload)
    visitor.until(lambda: visitor.document.model == model)
    visitor.page.reload()
    expect(visitor.ready().node("C")).to_be_visible()
    visitor.menu("Save")
    name, content = visitor.download(visitor.control("save:bif"))
    assert (name, parse_network(content).model) == ("three-nodes.bif", model)


def test_a_network_is_pasted_or_dropped_and_a_damaged_one_changes_nothing(visitor):
    page = visitor.open(examples()["chain"]).page
    page.evaluate("text => navigator.clipboard.writeText(text)", XDSL)
    page.keyboard.press("ControlOrMeta+v")
    expect(visitor.node("Größe")).to_be_visible()
    visitor.drop("field.uai", UAI.replace("BAYES", "MARKOV"))
    visitor.until(lambda: visitor.document.kind == "factor")
    visitor.drop("three.bif", BIF.replace("0.4, 0.6", "0.4, 0.5"))
    expect(visitor.notice).to_contain_text("Line 12: the probabilities of C given A = no")
    assert visitor.document.kind == "factor"
