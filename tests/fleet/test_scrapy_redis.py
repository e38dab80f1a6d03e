"""The `REDIS_*` settings, `web:start_urls` and `web:items`."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from scrapy.settings import Settings

from tests.support.crawls import Output, wait_until
from tests.support.faults import die_at
from tests.support.fleets import linked_hosts, workers_of
from tests.support.graphs import tree
from tests.support.redis import run_redis
from tests.support.scrapyd import copy_project, run_scrapyd
from tests.support.web import assert_polite
from webcrawl.components.crawl_options import given_options
from webcrawl.components.redis_lists.entries import seed_from
from webcrawl.model.hooks import Hook

KEY = "web:start_urls"
OURS = "webcrawl.components.items.ItemsPipeline"


@pytest.mark.parametrize(
    ("settings", "store"),
    [
        ({}, None),
        ({"REDIS_URL": "redis+cluster://a:1"}, "redis+cluster://a:1"),
        ({"REDIS_URL": "redis://a", "WEBCRAWL_STORE": "redis://b"}, "redis://b"),
        ({"REDIS_URL": "redis://a/2", "REDIS_HOST": "b", "REDIS_DB": 3}, "redis://a/2"),
        ({"REDIS_HOST": "::1", "REDIS_PORT": "7", "REDIS_DB": 3}, "redis://[::1]:7/3"),
        (
            {"REDIS_HOST": "a", "REDIS_PARAMS": {"password": "p@/", "ssl": True}},
            "rediss://:p%40%2F@a:6379",
        ),
        (
            {"REDIS_URL": "rediss://a", "REDIS_PARAMS": '{"ssl_ca_certs": "ca.pem"}'},
            "rediss://a?ssl_ca_certs=ca.pem",
        ),
    ],
)
def test_the_settings_select_the_store(settings, store):
    assert given_options(Settings(settings), {}).get("store") == store


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("", "."),
        ("file:///etc/hosts", "only http"),
        ("{", "JSON"),
        ('{"url": "a.org", "meta": {"x": NaN}}', "JSON"),
        ('{"url": "a.org", "meta": {"x": "\\ud800"}}', "JSON"),
        ('{"url": "a.org", "meta": {"x": ' + "[" * 300 + "]" * 300 + "}}", "nested"),
        ('{"link": "a.org"}', 'no "url"'),
        ('{"url": 7}', 'no "url"'),
        ('{"url": "a.org", "meta": []}', "meta"),
        ('{"url": "a.org", "method": "GET / HTTP/1.1\\r\\n"}', "method"),
        ("http://ann:secret@a.org/", "credentials"),
    ],
)
def test_a_bad_entry_is_refused_with_its_fault(entry, problem):
    with pytest.raises(ValueError, match=problem):
        seed_from(entry)


@pytest.mark.parametrize(
    "server",
    [
        "redis_server",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ("redis_cluster", "kvrocks")),
    ],
    indirect=True,
)
def test_seeds_are_read_while_the_crawl_runs_and_a_bad_one_costs_no_other(web, crawl, server):
    busy, site, client = web.site(), web.site(), server.client()
    client.rpush(KEY, tree(busy)[0])
    run = crawl.start(store=server.url, delay=0.1)
    wait_until(busy.paths)

    client.lpush(
        KEY,
        site.page("/plain", "/linked"),
        b"\xff\x1b[2J not a URL",
        json.dumps({"url": site.page("/json"), "meta": {"job": 7}}),
        json.dumps({"url": site.url("/get?old"), "q": "a b"}),
        json.dumps({"url": site.page("/post"), "method": "post", "q": "a b"}),
    )

    wait_until(lambda: len(site.paths()) == 5 and not client.exists(KEY))
    run.send(signal.SIGTERM).succeeds()
    assert sorted(site.paths()) == ["/get?q=a+b", "/json", "/linked", "/plain", "/post"]
    assert [(hit.path, hit.body) for hit in site.log if hit.method == "POST"] == [
        ("/post", b"q=a+b")
    ]
    assert site.url("/json") in [document["url"] for document in run.output.documents()]
    assert run.log.count(f"Skipped an entry of {KEY}") == 1
    assert "\x1b" not in run.log


def test_an_entry_stays_until_its_seed_is_committed(web, crawl, redis_server):
    urls, client = tree(web.site(), 5), redis_server.client()
    client.rpush(KEY, urls[0])
    crash = partial(die_at, Hook.SEED_ENQUEUED, 1)

    assert crawl.start(store=redis_server.url, before=crash).wait().status == -signal.SIGKILL
    assert client.llen(KEY) == 1

    client.delete(f"{KEY}:reader")  # it would expire
    crawl(store=redis_server.url).output.assert_whole(urls)
    assert client.llen(KEY) == 0


@pytest.mark.parametrize(
    ("pipeline", "kind"),
    [(OURS, "ZSET"), ("scrapy_redis.pipelines.RedisPipeline", "SET")],
)
def test_a_scrapy_redis_project_keeps_its_settings(web, scrapy, tmp_path, pipeline, kind):
    urls = tree(web.site(), 6)
    with run_redis(tmp_path / "redis", password="s3cr@t") as server:
        client = server.client()
        client.execute_command(
            *{"SET": ["SADD", "web:in"], "ZSET": ["ZADD", "web:in", 1]}[kind], urls[0]
        )
        settings = {
            "REDIS_HOST": server.host,
            "REDIS_PORT": server.port,
            "REDIS_PARAMS": json.dumps({"password": "s3cr@t"}),
            "REDIS_START_URLS_KEY": "%(name)s:in",
            f"REDIS_START_URLS_AS_{kind}": True,
            "ITEM_PIPELINES": json.dumps({pipeline: 900}),
            "DOWNLOAD_DELAY": 0,
        }

        result = scrapy("crawl", "web", *(f"--set={n}={v}" for n, v in settings.items()))

        items = list(map(json.loads, client.lrange("web:items", 0, -1)))
        assert not client.exists("web:in")
    assert result.returncode == 0, result.stderr
    assert "s3cr" not in result.stderr
    assert sorted(item["url"] for item in items) == sorted(urls)
    Output(tmp_path / "crawl").assert_whole(urls)
    assert not (tmp_path / "crawl/state/crawl.sqlite").exists()


@pytest.mark.slow
def test_no_document_misses_the_items_list_through_an_outage(web, scrapy, tmp_path, redis_server):
    site = web.site()
    urls, log = tree(site, 60), tmp_path / "log"
    words = ["-a", f"seeds={urls[0]}", "-a", "store=none", "-a", "delay=0.1", "--logfile", log]
    words += ["-s", f"REDIS_URL={redis_server.url}", "-s", f'ITEM_PIPELINES={{"{OURS}": 900}}']

    with ThreadPoolExecutor() as pool:
        running = pool.submit(scrapy, "crawl", "web", *words)
        wait_until(site.paths)
        redis_server.kill()
        try:
            wait_until(lambda: "Waiting to push" in log.read_text())
        finally:
            redis_server.start()

    assert running.result().returncode == 0
    items = map(json.loads, redis_server.client().lrange("web:items", 0, -1))
    assert {item["url"] for item in items} == set(urls)
    Output(tmp_path / "crawl").assert_whole(urls)


@pytest.mark.slow
def test_two_scrapyds_share_a_crawl_that_is_fed_through_redis(web, tmp_path, redis_server, s3):
    roots, urls = linked_hosts(web, 12, 20)
    project, bucket = copy_project(tmp_path / "project"), s3.new_url()
    env = {"SCRAPY_SETTINGS_MODULE": "webcrawl.settings.cluster", "REDIS_URL": redis_server.url}
    output = Output(tmp_path / "a/crawl", tmp_path / "b/crawl", store=redis_server.url)

    with (
        run_scrapyd(tmp_path / "a", env | s3.env) as a,
        run_scrapyd(tmp_path / "b", env | s3.env) as b,
    ):
        jobs = {}
        for node in (a, b):
            node.deploy(project)
            jobs[node] = node.schedule(upload=bucket, delay=0.25, file_size="50KB")
        wait_until(lambda: len(workers_of(output)) == 2)

        redis_server.client().lpush(KEY, *roots)

        store = output.open().store
        wait_until(lambda: store.counts().stats.get("pages") == len(urls))
        store.close()
        for node, job in jobs.items():
            node.cancel(job)
        logs = [node.wait_for(job) for node, job in jobs.items()]

    assert all("Uploaded" in log and "Traceback" not in log for log in logs), logs
    s3.download(bucket, tmp_path / "copy").assert_whole(urls)
    assert_polite(web.log, 0.25)
