"""A real worker is killed between two steps of the Redis commit."""

import signal
from functools import partial
from itertools import count

from xxhash import xxh3_64_intdigest

from tests.store.interrupting import kill_in_commit
from tests.support.crawls import Output


def _partition_of(site):
    return xxh3_64_intdigest(site.host.encode()) % 2


def test_another_worker_finishes_the_job_with_each_page_once(web, crawl, new_url, tmp_path):
    killed_before = []
    for place in count():
        site, other = web.site(), web.site()
        while _partition_of(other) == _partition_of(site):
            other = web.site()
        site.robots("User-agent: *\nDisallow: /sitemap.xml")  # so every run commits alike
        site.page("/", "/a", other.url("/b"))
        site.page("/a", "/")
        other.page("/b")
        note, first, second = (tmp_path / f"{name}{place}" for name in ("note", "first", "second"))
        options = {"store": new_url("redis", partitions=2), "scope": "web"}
        options |= {"allow_networks": "127.0.0.0/8"}

        dying = crawl.start(
            site.url("/"),
            out=first,
            lease=2,
            before=partial(kill_in_commit, place, note),
            **options,
        )
        assert dying.wait().status == -signal.SIGKILL, dying.log
        # On another machine the lease must run out. On the same, the free lock shows the death.
        is_elsewhere = place == 2
        if is_elsewhere:
            crawl(out=second, **options)
            assert "/a" in site.paths()
        crawl(out=first, lease=60, **options)

        Output(first, second).assert_whole([site.url("/"), site.url("/a"), other.url("/b")])
        if place:
            assert site.paths().count("/") == 1, "it was committed, so it is not fetched again"
        killed_before.append(note.read_text())
        if killed_before[-1] == "after":
            break

    assert killed_before[:3] == ["commit", "apply", "apply"]
    assert killed_before[-2:] == ["close_entry", "after"]
