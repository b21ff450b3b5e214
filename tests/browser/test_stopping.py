"""A computation that would run for minutes stops when nobody wants it, by the server's own CPU time."""

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

import cdn_core as cdn
from cdn_core.formats.document import document_of

WIDE = document_of(cdn.CDN([cdn.Gaussian([f"V{i}" for i in range(10)], cov=0.5 + 0.5 * np.eye(10))]))

LEAVING = {
    "view": lambda visitor: visitor.control("view:joint", "tab").click(),
    "tab": lambda visitor: visitor.control("tab:text").click(),
    "page": lambda visitor: visitor.page.close(),
    "address": lambda visitor: visitor.page.goto("about:blank"),
}


@pytest.mark.parametrize("left", LEAVING)
def test_a_wide_query_stops_when_it_is_left(visitor, server, left):
    process = psutil.Process(server.process.pid)

    def seconds():
        return sum(process.cpu_times()[:2])

    def wait_for_rest():
        while process.cpu_percent(0.5) > 5:
            pass

    visitor.open(WIDE)
    wait_for_rest()
    start = seconds()
    visitor.control("view:point", "tab").click()
    visitor.until(lambda: seconds() > start + 1.5)
    LEAVING[left](visitor)
    start = seconds()
    wait_for_rest()
    assert seconds() - start < 1


def test_a_slow_export_can_be_stopped(visitor):
    saved = []
    visitor.open(WIDE).page.on("download", lambda download: saved.append(download))
    visitor.control("view:point", "tab").click()
    expect(visitor.page.locator("#tab input[type=range]")).to_have_count(10)
    visitor.control("csv", "tab").click()
    visitor.control("stop", "overlay").click()
    expect(visitor.control("stop", "overlay")).to_have_count(0)
    assert saved == []
