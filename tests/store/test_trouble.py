import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import count

import pytest

from tests.store.making import add, done, join, lease, link, take
from tests.support.crawls import wait_until
from tests.support.fleets import Pacer
from tests.support.redis import run_cluster, run_kvrocks, run_redis, run_replica
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import FileRecord
from webcrawl.store.address import RedisAddress
from webcrawl.store.protocol import Batch, StoreUnavailable
from webcrawl.store.redis import RedisStore


def opened(url):
    return closing(RedisStore.create(RedisAddress.parse(url)))


@pytest.mark.parametrize("run", [run_redis, run_kvrocks])
def test_a_killed_server_is_unavailable_and_comes_back_with_every_commit(run, tmp_path):
    with run(tmp_path) as server, opened(server.url) as store:
        pages = add(store, "a.org/")
        server.kill()
        for _ in range(2):
            with pytest.raises(StoreUnavailable, match=f"{server.host}:{server.port}"):
                store.counts()
        server.start()
        assert list(store.urls()) == pages


@pytest.mark.parametrize("kills", [2, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize("run", [run_redis, run_kvrocks])
def test_a_server_killed_in_a_commit_keeps_all_of_it_or_none(run, kills, tmp_path):
    chance, numbers, confirmed = random.Random(0), count(), 0
    with run(tmp_path) as server:
        for _ in range(kills):
            with opened(server.url + "?partitions=2") as store, suppress(StoreUnavailable):
                killer = threading.Timer(chance.uniform(0.01, 0.1), server.kill)
                killer.start()
                for number in numbers:
                    links = [link(f"h{n}.org/{number}") for n in range(50)]
                    inlinks = Counter(record.host for record in links)
                    store.commit(None, Batch(links=links, inlinks=inlinks, stats=Counter(n=1)))
                    confirmed += 1
            killer.join()
            server.start()

        with opened(server.url) as store:
            counts, hosts = store.counts(), [store.find_host(f"h{n}.org") for n in range(50)]
            commits = counts.stats.get("n", 0)
            assert confirmed <= commits <= confirmed + kills
            assert sum(counts.urls.values()) == len(list(store.urls())) == 50 * commits
            assert all(host.inlinks == host.queued == commits for host in hosts if commits)


def test_a_cluster_is_unavailable_while_a_node_is_away(tmp_path):
    def is_back():
        with suppress(StoreUnavailable):
            return store.counts()

    with run_cluster(tmp_path) as cluster, opened(cluster.url) as store:
        links = [link(f"h{n}.org/") for n in range(30)]
        for node in cluster.nodes[:2]:
            node.kill()
            with pytest.raises(StoreUnavailable):
                add(store, *links)
            node.start()  # it answers CLUSTERDOWN for its first seconds
            wait_until(is_back)
        add(store, *links)
        assert store.counts().urls == {(State.QUEUED, Reason.LINK): 30}


def test_a_crawl_goes_on_through_a_clusters_planned_failover(web, crawl, tmp_path):
    pacer = Pacer(web)
    with run_cluster(tmp_path / "cluster") as cluster:
        with cluster.client() as client:
            owner = client.get_node_from_key("webcrawl:{default:control}:state")
        [master] = [node for node in cluster.nodes if node.host == owner.host]
        with run_replica(tmp_path / "replica", cluster, master) as replica:
            run = crawl.start(pacer.seed, store=cluster.url, delay=0.05, max_depth="none")
            wait_until(lambda: len(web.log) > 5)
            with replica.client() as new, master.client() as old:
                new.execute_command("CLUSTER", "FAILOVER")
                wait_until(lambda: old.info("replication")["role"] == "slave")
            urls = pacer.end()

            run.succeeds().output.assert_whole(urls)


def test_a_frozen_server_is_unavailable_and_its_late_answer_is_not_mistaken(tmp_path):
    with run_redis(tmp_path) as server, opened(server.url + "?socket_timeout=1") as store:
        store.write_values({"a": "1"})
        os.kill(server.pid, signal.SIGSTOP)
        with pytest.raises(StoreUnavailable):
            store.workers()
        os.kill(server.pid, signal.SIGCONT)
        assert store.read_values() == {"a": "1"}


def test_a_server_that_takes_no_writes_is_unavailable(tmp_path):
    with run_redis(tmp_path / "a") as server, opened(server.url) as store, server.client() as admin:
        admin.config_set("min-replicas-to-write", 1)
        with pytest.raises(StoreUnavailable, match="replicas"):
            add(store, "a.org/")
        admin.config_set("min-replicas-to-write", 0)
        with run_redis(tmp_path / "b") as master:
            admin.replicaof(master.host, master.port)
            with pytest.raises(StoreUnavailable, match="read only"):
                add(store, "a.org/")


def test_a_slot_that_moves_is_unavailable_meanwhile_and_then_followed(new_url, shared_cluster):
    url = new_url("cluster", partitions=1)
    clients = [node.client() for node in shared_cluster.nodes]
    with opened(url) as store:
        pages = add(store, "a.org/")
        pattern = f"webcrawl:{{{RedisAddress.parse(url).crawl}:0.*"
        [source] = [client for client in clients if client.keys(pattern)]
        place = (clients.index(source) + 1) % len(clients)
        target, node = clients[place], shared_cluster.nodes[place]
        slot = source.cluster("keyslot", source.keys(pattern)[0])
        target.cluster("setslot", slot, "importing", source.cluster("myid"))
        source.cluster("setslot", slot, "migrating", target.cluster("myid"))
        try:
            with pytest.raises(StoreUnavailable):
                add(store, "a.org/2")
            store.workers()  # connects again, and learns the slots as they are before the move
        finally:
            keys = source.cluster("getkeysinslot", slot, 10_000)
            source.migrate(node.host, node.port, keys, 0, 30_000)
            for client in (target, *clients):
                client.cluster("setslot", slot, "node", target.cluster("myid"))

        assert store.find_urls([pages[0].id]) == {pages[0].id: pages[0]}
        add(store, "a.org/3")
        assert store.counts().urls == {(State.QUEUED, Reason.LINK): 3}
    for client in clients:
        client.close()


@pytest.mark.parametrize("flavour", ["redis", "kvrocks"])
def test_a_flushed_script_is_loaded_again(flavour, new_url, request):
    with opened(new_url(flavour)) as store:
        pages = add(store, "a.org/")
        with request.getfixturevalue(f"shared_{flavour}").client() as admin:
            admin.script_flush()
        assert list(store.urls()) == pages


def test_a_full_server_refuses_new_work_but_lets_a_worker_leave(tmp_path):
    with run_redis(tmp_path) as server, opened(server.url) as store, server.client() as admin:
        join(store, "w")
        page, _ = add(store, "a.org/", "a.org/2")
        lease(store, "w")
        take(store, "w", "a.org")
        admin.config_set("maxmemory", 1)

        for refused in (
            lambda: store.commit("w", Batch([done(page)], stats=Counter(pages=1))),
            lambda: take(store, "w", "a.org"),
            lambda: store.claim("w", [[1]]),
            lambda: join(store, "late"),
        ):
            with pytest.raises(CrawlError, match=r"out of memory.*raise maxmemory"):
                refused()
        store.retire("w")
        store.commit(None, Batch(files=[FileRecord("warc/a", "w", 1, 1, True)]))

        assert store.counts()[::3] == ({(State.QUEUED, Reason.LINK): 2}, {})
        assert (store.workers(), len(store.files()), len(list(store.urls()))) == ([], 1, 2)
        admin.config_set("maxmemory", 0)
        join(store, "next")
        assert (lease(store, "next"), store.claim("next", [[1]])) == (["a.org"], [[]])


def test_a_crawl_that_has_vanished_is_not_begun_again(web, crawl, tmp_path):
    site = web.site()
    site.page("/")
    with run_redis(tmp_path / "redis") as server, server.client() as admin:
        crawl(site.url("/"), store=server.url)
        with opened(server.url) as store:
            admin.flushall()
            with pytest.raises(CrawlError, match="the crawl is gone"):
                store.commit(None, Batch(links=[link("a.org/")]))
        again = crawl.start(site.url("/"), store=server.url).wait()

        assert again.status and "is gone from" in again.log
        assert admin.dbsize() == 0


@pytest.mark.parametrize("run", [run_redis, run_kvrocks])
def test_a_wrong_or_missing_password_is_named(run, tmp_path):
    with run(tmp_path, password="right") as server:
        with opened(server.url) as store:
            assert store.workers() == []
        with pytest.raises(CrawlError, match=r"refused the password$"):
            opened(server.url.replace("right", "wrong"))
        with pytest.raises(CrawlError, match="needs a password: set WEBCRAWL_STORE_PASSWORD"):
            opened(server.url.replace(":right@", ""))


@pytest.mark.parametrize("flavour", ["redis", "kvrocks"])
def test_a_password_for_a_server_without_one_is_named(flavour, new_url):
    with pytest.raises(CrawlError, match="has no password, but one was given"):
        opened(new_url(flavour).replace("//", "//:a@"))


def test_an_untrusted_certificate_is_named(tmp_path, ca):
    with run_redis(tmp_path, ca=ca) as server, pytest.raises(CrawlError, match="ssl_ca_certs"):
        opened(server.url.partition("?")[0])


def test_the_time_is_the_servers_whatever_this_machine_says(new_url, monkeypatch):
    true_time, url = time.time, new_url("redis")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: true_time() - 5000)
        with opened(url) as store:
            assert abs(store.now() - true_time()) < 60
