import pytest

from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    with Served() as served:
        yield served


@pytest.fixture
def new_visitor(browser, server):
    """Makes visitors. A console error, an outside request or a traceback on the server fails the test."""
    visitors, logged = [], len(server.log)

    def make(url=server.url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
    assert "Traceback" not in server.log[logged:], server.log[logged:]


@pytest.fixture
def visitor(new_visitor):
    """A visitor who has yet to ``open`` a page."""
    return new_visitor()
