import logging
import sqlite3
from contextlib import closing

import pytest

from tests.store.making import add
from tests.support.redis import run_kvrocks, run_redis
from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.store import create_store, find_store
from webcrawl.store.address import PASSWORD_VARIABLE, RedisAddress


def options(out, store=None):
    (out / "state").mkdir(parents=True, exist_ok=True)
    return Options(out=str(out), store=store)


def create(out, store=None):
    with closing(create_store(options(out, store))) as made:
        return made.crawl_id


def find(out, store=None):
    found = find_store(options(out, store))
    if found:
        found.close()
    return found and found.crawl_id


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        ("redis://h", "redis://h:6379", ""),
        ("rediss://me:p%40%2F@[::1]:7/2", "rediss://me@[::1]:7?db=2", "p@/"),
        ("redis+cluster://:a@b@h:1?crawl=news", "redis+cluster://h:1?crawl=news", "a@b"),
        ("redis://h?password=x&partitions=4", "redis://h:6379?partitions=4", "x"),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown, password):
    address = RedisAddress.parse(url)
    assert (str(address), address.password) == (shown, password)
    assert "password" not in repr(address)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://:hunter2@h", "must begin with redis://"),
        ("hunter2", "must begin with redis://"),
        ("redis://:hunter2/x@h", "%2F"),
        ("redis://:12#hunter2@h", "%23"),
        ("redis://:[hunter2@h", "%5B"),
        ("redis://hunter2@h", "no password"),
        ("redis://h:99999", "port"),
        ("redis://h/hunter2", "db must be a number"),
        ("redis://h?pasword=hunter2", "unknown parameter"),
        ("redis://h?crawl=a}b", "crawl must be"),
        ("redis://h?partitions=0", "partitions must be"),
        ("redis://h?partitions=257", "partitions must be"),
        ("redis://h?socket_timeout=0.0", "socket_timeout must be"),
        ("redis://h?ssl_ca_certs=ca.pem", "needs rediss://"),
        ("rediss://h?ssl_ca_certs=none.pem", "none.pem does not exist"),
        ("redis+cluster://h/1", "only database 0"),
    ],
)
def test_a_bad_url_gets_a_line_with_its_cause_and_no_password(url, cause):
    with pytest.raises(CrawlError, match=cause) as raised:
        RedisAddress.parse(url)
    assert "hunter2" not in str(raised.value)


def test_finding_creates_nothing(tmp_path, new_url, shared_redis):
    with shared_redis.client() as client:
        keys = client.dbsize()
        assert find(tmp_path) is find(tmp_path, new_url("redis")) is None
        assert (client.dbsize(), list((tmp_path / "state").iterdir())) == (keys, [])


def test_two_crawls_share_a_server(tmp_path, new_url):
    with (
        closing(create_store(options(tmp_path / "a", new_url("redis")))) as one,
        closing(create_store(options(tmp_path / "b", new_url("redis")))) as other,
    ):
        pages = add(one, "a.org/")
        assert (list(one.urls()), list(other.urls())) == (pages, [])


def test_the_partitions_spread_evenly_over_a_cluster(tmp_path, new_url, shared_cluster):
    url = new_url("cluster")
    create(tmp_path, url)

    for node in shared_cluster.nodes:
        with node.client() as client:
            pattern = f"webcrawl:{{{RedisAddress.parse(url).crawl}:[0-9]*:state"
            assert 4 <= len(client.keys(pattern)) <= 6


def test_a_folder_remembers_its_store_and_refuses_another(tmp_path, new_url, shared_cluster):
    url, other = new_url("cluster"), new_url("redis")
    crawl_id = create(tmp_path / "a", url)
    create(tmp_path / "b", other)
    create(tmp_path / "sqlite")

    assert find(tmp_path / "a") == create(tmp_path / "a") == crawl_id
    first, second = (f"{node.host}:{node.port}" for node in shared_cluster.nodes[:2])
    assert create(tmp_path / "a", url.replace(first, second)) == crawl_id
    for opening in (find, create):
        for wrong in (other, new_url("redis")):
            with pytest.raises(CrawlError, match=f"belongs to the crawl at .*{second}"):
                opening(tmp_path / "a", wrong)
        with pytest.raises(CrawlError, match="holds a crawl on SQLite"):
            opening(tmp_path / "sqlite", url)
    (tmp_path / "a/state/store.json").write_text("[")
    with pytest.raises(CrawlError, match=r"store\.json is damaged"):
        find(tmp_path / "a")


def test_a_store_of_a_newer_format_is_refused(tmp_path, new_url, shared_redis):
    url = new_url("redis")
    create(tmp_path / "redis", url)
    create(tmp_path / "sqlite")
    with shared_redis.client() as client:
        client.hset(f"webcrawl:{{{RedisAddress.parse(url).crawl}:control}}:state", "format", 99)
    with closing(sqlite3.connect(tmp_path / "sqlite/state/crawl.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")

    for out in ("redis", "sqlite"):
        with pytest.raises(CrawlError, match="format 99"):
            find(tmp_path / out)


def test_a_url_that_does_not_fit_the_server_is_explained(tmp_path, new_url):
    url = new_url("redis")
    create(tmp_path / "made", url)
    with pytest.raises(CrawlError, match="made with partitions=1"):
        find(tmp_path, url + "&partitions=2")
    for flavour in ("redis", "kvrocks"):
        with pytest.raises(CrawlError, match="is not a cluster"):
            create(tmp_path, new_url(flavour).replace("redis:", "redis+cluster:"))
    with pytest.raises(CrawlError, match=r"use redis\+cluster://"):
        create(tmp_path, new_url("cluster", 3).replace("+cluster", ""))


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        ({}, []),
        ({"maxmemory": "50mb", "maxmemory_policy": "volatile-lru"}, []),
        ({"maxmemory": "50mb", "maxmemory_policy": "allkeys-lru"}, ["noeviction"]),
        ({"appendfsync": "everysec"}, ["appendfsync everysec"]),
        ({"appendonly": "no"}, ["appendonly yes"]),
    ],
)
def test_settings_that_could_lose_a_crawl_are_warned_of(tmp_path, caplog, settings, warnings):
    with run_redis(tmp_path / "redis", **settings) as server, caplog.at_level(logging.WARNING):
        create(tmp_path, server.url)
        find(tmp_path)

    assert len(caplog.messages) == len(warnings)
    assert all(words in caplog.text for words in warnings)


@pytest.mark.parametrize(("flavour", "words"), [("cluster", "appendonly"), ("kvrocks", "sync yes")])
def test_a_cluster_and_kvrocks_are_warned_of_once(tmp_path, new_url, caplog, flavour, words):
    create(tmp_path, new_url(flavour))

    [warning] = caplog.messages
    assert words in warning


@pytest.mark.parametrize(
    ("denied", "warning"),
    [("-info", "appendfsync everysec"), ("-@dangerous", "hides its settings")],
)
def test_a_user_without_info_crawls_and_is_still_warned(web, crawl, tmp_path, denied, warning):
    page = web.site().page("/")
    with run_redis(tmp_path / "redis", appendfsync="everysec") as server, server.client() as admin:
        admin.execute_command("ACL", "SETUSER", "me", "on", ">word", "~webcrawl:*", "+@all", denied)

        run = crawl(page, store=server.url.replace("//", "//me:word@"))

    run.output.assert_whole([page])
    assert warning in run.log


def test_kvrocks_is_recognised_without_info(tmp_path, caplog):
    with run_kvrocks(tmp_path / "kvrocks", sync=False, hidden=["INFO"]) as server:
        create(tmp_path, server.url)

    [warning] = caplog.messages
    assert "rocksdb.write_options.sync yes" in warning


def test_a_crawl_over_tls_resumes_by_its_folder_and_writes_no_password(web, crawl, ca, tmp_path):
    site, password = web.site(), "hunter2/@"
    site.page("/", "/a")
    site.page("/a")
    with run_redis(tmp_path / "redis", password=password, ca=ca, appendfsync="no") as server:
        first = crawl(site.url("/"), store=server.url, max_pages=1)
        locked_out = crawl.start().wait()
        resumed = crawl(max_pages="none", env={PASSWORD_VARIABLE: password})

    assert first.log.count("appendfsync always") == 1
    assert locked_out.status and PASSWORD_VARIABLE in locked_out.log
    assert len(locked_out.log.splitlines()) == 1
    resumed.output.assert_whole([site.url("/"), site.url("/a")])
    for path in tmp_path.rglob("*"):
        assert path.is_dir() or b"hunter2" not in path.read_bytes(), path
