import csv
import io

import pytest

from tests.operate.test_explaining import CASES
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.operate.listing import COLUMNS
from webcrawl.operate.tables import write_csv
from webcrawl.report.hosts import HostRow
from webcrawl.report.status import read_status, time_left
from webcrawl.report.verdicts import RULES, Verdict
from webcrawl.store.sqlite import SqliteStore

SLOW_HOST = HostRow("a.org", 101, "Crawl-delay", None, None, 5, 30, seconds_left=3005)


@pytest.mark.parametrize(
    ("urls", "pages_left", "rate", "hosts", "seconds"),
    [
        (0, 50, 10, [SLOW_HOST], 3005),
        (1000, None, 10, [], 100),
        (1000, None, 0, [], None),
        (1000, 50, 10, [], 5),
        (1000, None, 10, [SLOW_HOST], 3005),
        (101, None, 0, [SLOW_HOST], 3005),
    ],
)
def test_time_left_follows_the_rate_the_slowest_host_and_the_budget(
    urls, pages_left, rate, hosts, seconds
):
    assert time_left(urls, pages_left, {"requests": rate, "pages": rate}, hosts) == seconds


def test_every_way_to_end_without_a_page_has_a_verdict_or_is_meant_to_have_none():
    on_purpose = {"out_of_scope", "action", "variant", "no_https", "no_bare_name"}
    unfetched = {name for name, (state, _) in CASES.items() if state not in ("queued", "done")}

    assert unfetched - RULES.keys() == on_purpose
    assert {rule.verdict for rule in RULES.values()} == set(Verdict) - {"complete", "moved"}


def test_a_worker_that_falls_silent_no_longer_counts(tmp_path):
    now = 1000.0
    store = SqliteStore(tmp_path / "crawl.sqlite", lambda: now)
    store.join(WorkerRecord("one", now + 60, WorkerReport(at=now, rates={"pages": 7.0})))

    lively = read_status(Crawl(store, {}))
    now += 11
    silent = read_status(Crawl(store, {}))
    store.close()

    assert (lively.phase, lively.rates["pages"]) == ("running", 7)
    assert (silent.phase, silent.rates["pages"], silent.workers[0].silent_for) == ("stopped", 0, 11)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "＝1", 'a",=1'])
def test_a_cell_from_the_web_is_no_formula(cell):
    stream = io.StringIO()

    write_csv([dict.fromkeys(COLUMNS) | {"detail": cell, "depth": 1}], COLUMNS, stream)

    [row] = csv.DictReader(io.StringIO(stream.getvalue()))
    assert list(row) == list(COLUMNS)
    written, depth = row["detail"], row["depth"]
    assert written[0] in "'\\a" and written.endswith(cell[-2:]) and depth == "1"
