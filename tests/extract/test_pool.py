import os
import signal
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from tests.support.web import html, prose
from webcrawl.extract.page import Needs, extract
from webcrawl.extract.pool import ExtractorPool, Unreadable
from webcrawl.model import CrawlError


@pytest.fixture
def pool():
    with closing(ExtractorPool(2)) as pool:
        yield pool


def test_a_page_is_the_same_in_the_pool_as_inline(pool):
    body = html("/a", text=prose(1, 300), head='<meta name="robots" content="noai">').encode()
    task = partial(extract, "http://a.test/", body, None, "text/html", Needs())

    assert pool.submit(task).result() == task()
    assert task().text and task().links == ["http://a.test/a"]


def test_results_keep_their_order_and_a_failure_costs_only_its_task(pool):
    faults = {7: partial(os._exit, 3), 40: partial(int, "x"), 41: partial(print, "noise")}
    tasks = ((number, faults.get(number, partial(str, number))) for number in range(300))

    results = dict(pool.map(tasks))

    assert list(results) == list(range(300))
    assert "status 3, twice" in str(results.pop(7))
    assert isinstance(results.pop(40), Unreadable)
    assert results.pop(41) is None
    assert all(result == str(number) for number, result in results.items())


def test_a_process_that_was_killed_while_idle_costs_no_task():
    with closing(ExtractorPool(1)) as pool:
        first = pool.submit(os.getpid).result()
        os.kill(first, signal.SIGKILL)

        second = pool.submit(os.getpid).result()

    assert second != first
    assert not Path(f"/proc/{second}").exists()


def test_no_page_is_blamed_for_a_process_that_cannot_start(pool, monkeypatch):
    monkeypatch.setattr("sys.executable", "/bin/false")

    with pytest.raises(CrawlError, match="cannot start a process"):
        pool.submit(os.getpid).result()
