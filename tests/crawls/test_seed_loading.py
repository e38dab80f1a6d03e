"""A large seed file is read once, by one worker, while the crawl goes on."""

import json
import re
from functools import partial

import pytest

from tests.support import faults
from tests.support.fleets import server
from tests.support.redis import redis_server
from tests.support.web import Reply, html, prose
from webcrawl.model.hooks import Hook

__all__ = ["redis_server", "server"]


def write_seeds(crawl, site, count):
    """Every thousandth line is bad, so the warnings show which parts were read."""
    lines = [site.url(f"/{n}") if n % 1000 else f"mailto:{n}@x.test" for n in range(1, count + 1)]
    (crawl.folder / "seeds.txt").write_text("\n".join(lines))


def skipped(*runs):
    return sorted(int(n) for run in runs for n in re.findall(r"seeds.txt, line (\d+)", run.log))


@pytest.mark.parametrize("server", ["sqlite", "redis_server"], indirect=True)
def test_of_three_workers_one_reads_the_file(web, crawl, server):
    site = web.site()
    site.robots("User-agent: *\nCrawl-delay: 9999")
    write_seeds(crawl, site, 20_000)

    runs = [crawl.start("seeds.txt", store=server and server.url) for _ in range(3)]

    assert skipped(*(run.succeeds() for run in runs)) == list(range(1000, 20_001, 1000))
    assert sum(runs[0].output.open().store.counts().urls.values()) == 19_980


def test_unread_seeds_are_counted_and_the_next_run_goes_on_from_there(web, crawl):
    site = web.site()
    site.robots("User-agent: *\nCrawl-delay: 9999")
    write_seeds(crawl, site, 8000)

    crawl.start("seeds.txt", before=partial(faults.die_at, Hook.SEED_ENQUEUED, 3500)).wait()
    assert json.loads(crawl.command("status", "--json").stdout)["unread_seeds"] == 5000
    assert b"5,000 seeds not read yet" in crawl.command("status").stdout
    rest = crawl()

    assert skipped(rest) == [4000, 5000, 6000, 7000, 8000]
    assert "unread" not in rest.log and "other seeds" not in rest.log
    assert sum(rest.output.open().store.counts().urls.values()) == 7992


def test_the_summary_of_a_run_that_stops_early_counts_the_unread_seeds(web, crawl):
    write_seeds(crawl, web.site(), 300_000)

    run = crawl("seeds.txt", max_time=1, delay=5)

    left, unread = re.search(r"([\d,]+) URLs left, and ([\d,]+) seeds unread", run.log).groups()
    assert 299_700 <= int(left.replace(",", "")) + int(unread.replace(",", "")) <= 300_000


def test_every_worker_learns_the_logins_in_a_file(web, crawl):
    sites = [web.site() for _ in range(8)]
    for site in sites:
        page = Reply(html(text=prose(site.host)), delay=0.5)
        site.fallback = lambda hit, page=page: (
            page if "authorization" in hit.headers else Reply(status=401)
        )
    lines = [site.url("/").replace("//", "//me:secret@") for site in sites]
    (crawl.folder / "seeds.txt").write_text("\n".join(lines))

    assert len(crawl("seeds.txt", workers=2).output.urls()) == 8
