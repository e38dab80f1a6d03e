import re

import pytest

from tests.operate.conftest import operator  # noqa: F401
from tests.support.crawls import wait_until
from tests.support.servers import require


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=60_000)
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=require("chromium"), args=flags)


@pytest.fixture
def dashboard(crawl):
    """It starts before the crawl exists."""
    server = crawl.launch("dashboard", "--port", 0)
    server.url = wait_until(lambda: re.search(rb"http://\S+", server.stdout))[0].decode()
    return server


@pytest.fixture
def page(browser, dashboard):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(dashboard.url)
    yield page
    page.close()
    assert errors == []
