"""Nothing keeps a crawl waiting for longer, or shorter, than it must."""

import gzip
import resource
from functools import partial

import pytest

from tests.support import faults
from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.web import Reply, assert_polite, html, prose

SIX_TIMES = Reply(b"x", headers={"Content-Encoding": ", ".join(["gzip"] * 6)})
DAMAGED = Reply(gzip.compress(b"x")[:10] + b"\xff" * 40, headers={"Content-Encoding": "gzip"})


@pytest.mark.parametrize("path", ["/", "/robots.txt", "/.well-known/tdmrep.json"])
@pytest.mark.parametrize(("reply", "most"), [(SIX_TIMES, 1), (Reply(status=501), 1), (DAMAGED, 2)])
def test_a_permanent_error_is_not_retried(web, crawl, path, reply, most):
    site = web.site()
    site.page("/")
    site.serve(path, reply)

    output = crawl(site.url("/")).output

    assert sum(hit.path == path for hit in site.log) == most
    assert bool(output.urls()) == ("tdmrep" in path)


def test_a_body_that_was_damaged_once_is_fetched_again(web, crawl):
    seed = web.site().serve("/", DAMAGED, Reply(html(text=prose(1))))
    assert crawl(seed).output.urls() == [seed]


def test_a_port_that_does_not_speak_tls_is_given_up_at_once(crawl, ftp):
    seed = f"https://{ftp.host}:{ftp.port}/"

    output = crawl(seed, backoff=600, backoff_max=600).output

    assert output.fate(seed) == "parked tls_failed"


@pytest.mark.parametrize("seconds", [-3600, 3600])
@pytest.mark.parametrize("restart", [False, True])
def test_setting_the_clock_neither_stalls_a_host_nor_cuts_its_pause(web, crawl, seconds, restart):
    site, switch = web.site(), crawl.folder / "clock is wrong"
    urls = tree(site, 3)
    site.serve("/p/0", Reply(status=429, headers={"Retry-After": "3"}), site.fallback)
    start = partial(crawl.start, delay=0.3, before=partial(faults.set_wall_clock, seconds, switch))

    run = start(urls[0])
    wait_until(lambda: site.paths() and run.output.fate(urls[0]).endswith("rate_limited"))
    if restart:
        run.kill()
    switch.touch()
    output = (start() if restart else run).succeeds(40).output

    assert output.urls() == urls
    assert_polite(site, 0.3)
    assert site.log[3].started - site.log[2].ended >= 3


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("has_run", [True, False])
def test_a_start_on_a_full_disk_gives_one_line(web, crawl, workers, has_run):
    seed = tree(web.site(), 30)[0]
    if has_run:
        crawl(seed, max_pages=3)

    # The limit also holds for the file that takes the messages.
    full = partial(faults.limit, resource.RLIMIT_FSIZE, 4000)
    run = crawl.start(seed, max_pages=30, workers=workers, before=full).wait()

    assert run.status == 1
    assert len(run.log.splitlines()) == 1 and str(crawl.out) in run.log, run.log
