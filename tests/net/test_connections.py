import asyncio
import os
import resource
import socket
import time
import tracemalloc
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import uvloop

from tests.support.web import Reply, new_host
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net import spool
from webcrawl.net.fetcher import FetchAborted
from webcrawl.net.request import Fetch


@pytest.mark.parametrize("run", [uvloop.new_event_loop, asyncio.SelectorEventLoop], indirect=True)
def test_a_connection_is_kept_and_replaced_when_the_site_comes_back(client, site):
    url = site.page("/")
    client.get(url), client.get(url)
    assert site.log[0].connection == site.log[1].connection
    site.stop()
    failure = client.failure(url)
    assert (failure.reason, failure.detail) == (Reason.CONNECT_FAILED, "Connection refused")
    site.start()
    assert client.get(url).status == 200


@pytest.mark.parametrize("kept", [1, 2])
@pytest.mark.parametrize("hang_up", [Reply(raw=b""), Reply(reset=True)])
@pytest.mark.parametrize("tls", [False, True])
def test_a_request_that_the_server_hung_up_on_is_not_resent(client, web, ca, tls, hang_up, kept):
    site = web.site(tls=ca if tls else None)
    client.get_all([site.serve("/", Reply(delay=0.02))] * kept)
    assert client.failure(site.serve("/last", hang_up, Reply())).reason is Reason.CONNECTION_LOST
    assert site.paths().count("/last") == 1
    assert client.get(site.url("/last")).status == 200


@pytest.mark.parametrize("tls", [False, True])
def test_a_kept_connection_that_the_server_closed_costs_nothing(client, web, ca, tls):
    site = web.site(tls=ca if tls else None)

    async def close_idle():
        for connection in site.connections:
            connection.transport.close()

    for _ in range(3):
        assert client.get(site.page("/")).status == 200
        web.run(close_idle())
        time.sleep(0.02)
    assert len(site.log) == 3


@pytest.mark.parametrize("tls", [False, True])
def test_a_408_sent_on_an_idle_connection_is_not_taken_for_the_next_reply(client, web, ca, tls):
    site = web.site(tls=ca if tls else None)

    async def time_out():
        for connection in site.connections:
            connection.transport.write(b"HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n")

    client.get(site.page("/"))
    web.run(time_out())
    assert client.get(site.url()).status == 200


def test_a_time_out_before_connecting_is_a_failure_to_connect(client):
    with socket.create_server((new_host(), 0)) as mute:
        url = "https://{}:{}/".format(*mute.getsockname())
        assert client.failure(url, timeout=0.1).reason is Reason.CONNECT_FAILED


def test_names_are_resolved_by_our_resolver_and_each_address_is_tried(client, site, name_server):
    name_server.records["a.test"] = [site.host.rpartition(".")[0] + ".0", site.host]
    for name in ("a.test", "a.test."):
        exchange = client.get(f"http://{name}:{site.port}/")
        assert exchange.address == site.host
        assert site.log[-1].headers["host"] == f"{name}:{site.port}"
    assert client.failure(f"http://b.test:{site.port}/").reason is Reason.NO_SUCH_HOST
    name_server.silent = True
    assert client.failure(f"http://c.test:{site.port}/", timeout=0.1).reason is Reason.DNS_FAILED


def test_hosts_fetched_together_each_go_to_their_own_address(client, web, name_server):
    port = web.site().port
    sites = {f"h{number}.test": web.site(port=port) for number in range(8)}
    name_server.records.update({name: site.host for name, site in sites.items()})
    for _ in range(2):
        exchanges = client.get_all([f"http://{name}:{port}/" for name in sites])
        assert [each.address for each in exchanges] == [site.host for site in sites.values()]


def test_ipv6_works(new_client, web, name_server):
    try:
        site = web.site("::1")
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    name_server.records["six.test"] = "::1"
    client = new_client(allow=["::1"])
    assert client.get(site.url()).address == "::1"
    assert client.get(f"http://six.test:{site.port}/").address == "::1"


def test_waiting_for_a_free_connection_does_not_use_up_the_deadline(new_client, site):
    url = site.serve("/", Reply(delay=0.05))
    # The last fetches wait longer than the deadline, and each has seconds to spare for a stall.
    exchanges = new_client(max_connections=1).get_all([url] * 70, timeout=3)
    assert [exchange.status for exchange in exchanges] == [200] * 70


@pytest.mark.parametrize("closing", [False, True])
def test_aborting_ends_fetches_at_every_stage(new_client, site, name_server, closing):
    client = new_client(max_connections=2)
    name_server.silent = True
    urls = [site.serve("/", Reply(hang=True)), f"http://a.test:{site.port}/", site.url("/queued")]

    async def abort():
        fetches = [asyncio.create_task(client.fetcher.fetch(Fetch(url))) for url in urls]
        while not (site.log and name_server.log):
            await asyncio.sleep(0.01)
        await client.fetcher.close() if closing else client.fetcher.abort_all()
        return await asyncio.wait_for(asyncio.gather(*fetches, return_exceptions=True), 1)

    assert [type(outcome) for outcome in client.run(abort())] == [FetchAborted] * 3
    assert site.paths() == ["/"]
    [later] = client.get_all([site.page("/later")])
    assert isinstance(later, FetchAborted) if closing else later.status == 200


@contextmanager
def open_file_limit(limit):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_kept_connections_fit_the_limit_on_open_files(new_client, web):
    with open_file_limit(188):
        client = new_client(max_connections=256)
    urls = [web.site().page("/") for _ in range(150)]
    assert {exchange.status for exchange in client.get_all(urls)} == {200}
    time.sleep(0.1)
    assert 0 < sum(len(site.connections) for site in web.sites) <= 40


def test_running_out_of_descriptors_is_waited_out(client, site):
    url = site.page("/")

    async def fetch_with_none_left():
        with ExitStack() as hoard:
            with pytest.raises(OSError, match="Too many"):
                while True:
                    hoard.callback(os.close, os.open(os.devnull, os.O_RDONLY))
            patient = asyncio.create_task(client.fetcher.fetch(Fetch(url)))
            with pytest.raises(FetchFailed, match="ulimit -n"):
                await client.fetcher.fetch(Fetch(url, timeout=0.15))
        return await patient

    with open_file_limit(max(int(path.name) for path in Path("/dev/fd").iterdir()) + 20):
        assert client.run(fetch_with_none_left()).status == 200


def test_large_bodies_that_arrive_together_wait_on_disk(new_client, nginx, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BUDGET", 1_000_000)
    client, body = new_client(max_connections=20), os.urandom(2_000_000)
    (nginx.root / "large").write_bytes(body)

    async def is_whole():
        return (await client.fetcher.fetch(Fetch(nginx.url("/large")))).body == body

    async def together():
        return await asyncio.gather(*(is_whole() for _ in range(20)))

    tracemalloc.start()
    try:
        assert all(client.run(together()))
        assert tracemalloc.get_traced_memory()[1] < 6 * len(body)
    finally:
        tracemalloc.stop()


def test_a_body_stays_in_memory_if_there_is_no_room_on_disk(client, site, monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "MEMORY_BUDGET", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    body = os.urandom(1_000_000)
    assert client.get(site.serve("/", Reply(body))).body == body
