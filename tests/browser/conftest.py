"""One server and one Chromium for all browser tests. Mark each test `browser`."""

import pytest

from tests.browser.server_probe import ServerProbe


@pytest.fixture(scope="session")
def server_probe(tmp_path_factory):
    """What the server writes, logs and keeps."""
    return ServerProbe(tmp_path_factory.mktemp("server"))


@pytest.fixture(scope="session")
def server(server_probe):
    """The address of a dashboard on a free loopback port."""
    with server_probe.start_server() as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    # Imported here, as the other tests run without Playwright.
    from benchmarks.harness.chromium import launch_chromium

    with launch_chromium() as instance:
        yield instance


@pytest.fixture
def visit(browser, server):
    """`visit("norms", size=(375, 740), theme="dark")` opens a page as a new visitor, in a `Tab`.

    With None for the page, the tab is blank. The test fails if any of its tabs had an error in the
    browser, or asked for another address.
    """
    from benchmarks.harness.chromium import Tab

    tabs = []

    def open_tab(path="", **appearance):
        tabs.append(Tab(browser, server, **appearance))
        if path is not None:
            tabs[-1].open_page(path)
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert [problem for tab in tabs for problem in tab.errors + tab.external_requests] == []
