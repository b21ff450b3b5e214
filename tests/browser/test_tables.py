"""Conditional tables in Chromium: typed on a network drawn from nothing, and pasted into the roomy editor."""

import numpy as np
import pytest
from playwright.sync_api import expect

import cdn_core as cdn
from cdn_core.formats.document import document_of
from cdn_core.models.ordinal import VariableType
from explorer.state.opening import examples
from tests.browser.accessibility import serious_faults
from tests.browser.canvas_driver import Drawer, drawn


def paste(visitor, text):
    visitor.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    visitor.page.keyboard.press("ControlOrMeta+v")


def test_a_collider_is_drawn_and_typed_with_one_number_a_row(visitor):
    drawer, page = Drawer(visitor, drawn(cdn.ADMG())), visitor.page
    for spot in ((0.3, 0.3), (0.8, 0.3), (0.55, 0.7)):
        page.mouse.dblclick(*drawer.spot(*spot))
        drawer.settle()
    drawer.connect("X1", "X3")
    drawer.connect("X2", "X3")
    for name, cell, numbers in [("X1", "1", "1%"), ("X2", "1", "1/50"), ("X3", "0.0.1", ".001 .29 .94 .95")]:
        visitor.control("part").select_option(f"variable:{name}")
        expect(visitor.control("name", "inspector")).to_have_value(name)
        visitor.control(f"cell:{cell}").click()
        page.keyboard.type(numbers.replace(" ", "\n") + "\n")
    wanted = np.array([[0.001, 0.29], [0.94, 0.95]])
    visitor.until(lambda: np.allclose(visitor.document.model.marginals["X3"].probabilities[..., 1], wanted))
    joint = wanted * np.outer([0.99, 0.01], [0.98, 0.02])
    belief = visitor.document.model.beliefs({"X3": "yes", "X2": "yes"})["X1"]["yes"]
    assert belief == pytest.approx(joint[1, 1] / joint[:, 1].sum())


def test_the_roomy_editor_takes_keys_and_a_pasted_block(visitor):
    model = cdn.random_model(cdn.parse_graph("A -> B"), VariableType(("no", "yes"), ordered=False), 0)
    visitor.open(document_of(model)).control("part").select_option("variable:B")
    expect(visitor.control("name", "inspector")).to_have_value("B")
    visitor.control("open-table").click()
    dialog, keys = visitor.page.locator("dialog.table"), visitor.page.keyboard
    expect(dialog.locator("[data-key='cell:0.1']")).to_be_focused()
    for key, cell in [("ArrowDown", "1.1"), ("ArrowLeft", "1.0"), ("ArrowUp", "0.0"), ("Tab", "0.1")]:
        keys.press(key)
        expect(visitor.control(f"cell:{cell}")).to_be_focused()
    before = visitor.control("cell:0.1").input_value()
    keys.type("0.123")
    keys.press("Escape")
    expect(visitor.control("cell:0.1")).to_have_value(before)

    paste(visitor, "1\t2\t3\n4\t5\t6\n7\t8\t9")
    expect(dialog.get_by_role("alert")).to_contain_text("3 rows and 3 columns")
    paste(visitor, "A\tyes\tno\r\nyes\t0,8\t0,2\r\nno\t10%\t90%\r\n")
    expect(visitor.control("cell:0.1")).to_have_value("0.1")
    expect(visitor.control("cell:1.1")).to_have_value("0.8")
    assert serious_faults(visitor.page, "#inspector") == []
    visitor.control("undo-cell").click()
    expect(dialog.locator("[data-key='cell:0.1']")).to_have_value(before)
    keys.press("Escape")
    expect(dialog).to_have_count(0)
    visitor.until(lambda: visitor.document.model == model)


def test_a_long_title_and_the_parents_names_are_shown_whole(new_visitor):
    visitor = new_visitor(size=(1280, 720)).open(examples()["burglary"])
    visitor.control("part").select_option("variable:Alarm")
    heads = visitor.page.locator(".grid th[rowspan]")
    expect(heads).to_have_text(["Burglary", "Earthquake"])
    for part in (*heads.all(), visitor.page.locator(".grid"), visitor.page.locator(".wrapping span")):
        assert part.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1")
