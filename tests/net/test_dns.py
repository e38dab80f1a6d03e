import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest

from webcrawl.model import CrawlError
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net import dns as dns_module
from webcrawl.net import name_servers
from webcrawl.net.dns import Answer, Resolver


@pytest.fixture
def clock():
    return SimpleNamespace(now=1000.0)


@pytest.fixture
def resolver(name_server, clock, monkeypatch):
    monkeypatch.setattr(name_servers, "_CHANNEL_LIFE", 0)  # its cache doesn't follow our clock
    name_server.records["a.test"] = "127.0.0.7"
    resolver = Resolver([name_server.address], clock=lambda: clock.now)
    yield resolver
    resolver.close()


async def outcome(resolver, host):
    try:
        return (await resolver.resolve(host)).addresses
    except FetchFailed as failure:
        return failure.reason


async def outcomes(resolver, hosts):
    return await asyncio.gather(*(outcome(resolver, host) for host in hosts))


def test_both_families_are_found_with_ipv4_first(run, resolver, name_server):
    name_server.records.update({"both.test": ["::1", "127.0.0.7"], "six.test": "::1"})
    assert run(outcomes(resolver, ["both.test", "six.test"])) == [("127.0.0.7", "::1"), ("::1",)]


def test_an_answer_is_kept_for_its_ttl(run, resolver, name_server, clock):
    assert run(resolver.resolve("a.test")) == Answer(("127.0.0.7",), 1300)
    name_server.records["a.test"] = "127.0.0.8"
    clock.now = 1299
    assert run(outcome(resolver, "A.test")) == ("127.0.0.7",)
    clock.now = 1301
    assert run(outcome(resolver, "a.test")) == ("127.0.0.8",)


def test_literals_localhost_and_the_hosts_file_need_no_query(
    run, resolver, name_server, monkeypatch, tmp_path
):
    (tmp_path / "hosts").write_text("127.0.0.9 listed.test\n")
    monkeypatch.setenv("CARES_HOSTS", str(tmp_path / "hosts"))
    hosts = ["127.0.0.5", "[::1]", "localhost", "a.localhost.", "listed.test"]
    firsts = [addresses[0] for addresses in run(outcomes(resolver, hosts))]
    assert firsts == ["127.0.0.5", "::1", "127.0.0.1", "127.0.0.1", "127.0.0.9"]
    assert not name_server.log


def test_a_name_that_only_the_systems_hosts_file_has_is_found(
    run, resolver, name_server, monkeypatch
):
    monkeypatch.delenv("CARES_HOSTS", raising=False)
    lines = (line.partition("#")[0].split() for line in Path("/etc/hosts").read_text().splitlines())
    listed = [(name, words[0]) for words in lines for name in words[1:] if "localhost" not in name]
    if not listed:
        pytest.skip("/etc/hosts names nothing but localhost")
    name, address = listed[0]

    assert address in run(resolver.resolve(name)).addresses
    assert not name_server.log


def test_search_domains_are_not_tried(run, resolver, name_server, monkeypatch):
    monkeypatch.setenv("LOCALDOMAIN", "test")
    assert run(outcome(resolver, "a")) is Reason.NO_SUCH_HOST
    assert name_server.names() == ["a"]


@pytest.mark.parametrize("host", ["none.test", "bare.test", "a..test", "x" * 300, "a.test\0x", ""])
def test_a_name_with_no_address_does_not_exist(run, resolver, name_server, host):
    name_server.records["bare.test"] = []
    assert run(outcome(resolver, host)) is Reason.NO_SUCH_HOST


@pytest.mark.parametrize("failing", [{"A"}, {"A", "AAAA"}])
def test_a_server_failure_is_remembered_only_briefly(run, resolver, name_server, clock, failing):
    name_server.failing = failing
    assert run(outcome(resolver, "a.test")) is Reason.DNS_FAILED
    name_server.failing = set()
    assert run(outcome(resolver, "a.test")) is Reason.DNS_FAILED
    clock.now += 2
    assert run(outcome(resolver, "a.test")) == ("127.0.0.7",)


def test_a_name_is_looked_up_once_however_many_ask_or_give_up(run, resolver, name_server):
    async def ask():
        impatient = asyncio.create_task(resolver.resolve("a.test"))
        await asyncio.sleep(0)
        impatient.cancel()
        return await outcomes(resolver, ["a.test"] * 20)

    assert set(run(ask())) == {("127.0.0.7",)}
    assert name_server.names() == ["a.test"]


def test_lookups_at_once_are_bounded_and_closing_ends_them(run, resolver, name_server, monkeypatch):
    monkeypatch.setattr(dns_module, "_SENT_FOR", 60)  # else a slow machine frees the slots
    name_server.silent = True

    async def ask_and_close():
        asking = asyncio.create_task(outcomes(resolver, [f"h{n}.test" for n in range(200)]))
        while not name_server.names():
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.3)  # for any look-up beyond the bound to show
        resolver.close()
        return await asyncio.wait_for(asking, 3)

    assert set(run(ask_and_close())) == {Reason.DNS_FAILED}
    assert 0 < len(set(name_server.names())) <= dns_module.MAX_LOOKUPS


def test_the_cache_drops_the_least_used_name(run, name_server, monkeypatch, request):
    monkeypatch.setattr(dns_module, "CACHE_SIZE", 2)
    resolver = request.getfixturevalue("resolver")
    for host in ["a.test", "b.test", "a.test", "c.test", "a.test", "b.test"]:
        run(outcome(resolver, host))
    assert name_server.names() == ["a.test", "b.test", "c.test", "b.test"]


def test_a_remembered_answer_is_used_until_it_expires(run, resolver, clock):
    resolver.remember("a.test", Answer(("127.0.0.9",), 1010))
    resolver.remember("a.test", Answer(("127.0.0.8",), 1005))
    assert run(outcome(resolver, "a.test")) == ("127.0.0.9",)
    clock.now = 1011
    assert run(outcome(resolver, "a.test")) == ("127.0.0.7",)


def test_servers_are_asked_in_turn(run, dns):
    records = {f"h{number}.test": "127.0.0.7" for number in range(30)}
    servers, names = [dns(records) for _ in range(3)], list(records)
    resolver = Resolver([server.address for server in servers])
    assert set(run(outcomes(resolver, names))) == {("127.0.0.7",)}
    resolver.close()
    for turn, server in enumerate(servers):  # a slow answer may add a question to the next server
        assert set(server.names()) >= set(names[turn::3])


@pytest.mark.parametrize("death", ["stopped", "silent"])
def test_servers_share_the_work_and_one_may_die(run, dns, death):
    records = {f"h{number}.test": "127.0.0.7" for number in range(60)}
    first, second, names = dns(records), dns(records), list(records)
    resolver = Resolver([first.address, second.address])
    assert set(run(outcomes(resolver, names[:30]))) == {("127.0.0.7",)}
    assert first.log and second.log
    first.silent = True
    if death == "stopped":
        first.stop()
    assert {run(outcome(resolver, name)) for name in names[30:]} == {("127.0.0.7",)}
    second.stop(), first.stop()
    assert run(outcome(resolver, "late.test")) is Reason.DNS_FAILED
    resolver.close()


@pytest.mark.parametrize("server", ["dns.test", "127.0.0.1:port", "127.0.0.1:99999", "[::1", ""])
def test_a_bad_server_address_is_named(server):
    with pytest.raises(CrawlError, match="dns_servers"):
        Resolver([server])
