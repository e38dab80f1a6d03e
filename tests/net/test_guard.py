import time
from ipaddress import IPv4Address

from webcrawl.model.reasons import Reason
from webcrawl.net.dns import Answer


def test_a_private_address_is_refused_in_every_spelling(new_client, site, name_server):
    client, number = new_client(allow=[]), int(IPv4Address(site.host))
    name_server.records["inner.test"] = site.host
    for host in (
        site.host,
        number,
        hex(number),
        f"0{number:o}",
        f"[::ffff:{site.host}]",
        "inner.test",
    ):
        failure = client.failure(f"http://{host}:{site.port}/")
        assert failure.reason is Reason.PRIVATE_ADDRESS
        assert site.host in failure.detail and "allow_networks" in failure.detail
    assert not site.log


def test_trust_in_one_fetch_is_not_lent_to_the_next(new_client, site):
    client = new_client(allow=[])
    assert client.get(site.page("/"), trusted=True).status == 200
    assert client.failure(site.url()).reason is Reason.PRIVATE_ADDRESS


def test_only_the_allowed_addresses_of_a_name_are_tried(new_client, web, name_server):
    inner = web.site()
    outer = web.site(port=inner.port)
    name_server.records["both.test"] = [inner.host, outer.host]
    client, url = new_client(allow=[outer.host]), f"http://both.test:{inner.port}/"
    assert client.get(url).address == outer.host
    outer.stop()
    assert client.failure(url).reason is Reason.CONNECT_FAILED
    assert not inner.log


def test_a_kept_connection_is_judged_by_where_it_leads(new_client, web):
    inner = web.site()
    outer = web.site(port=inner.port)
    client, url = new_client(allow=[outer.host]), f"http://moved.test:{inner.port}/"
    client.resolver.remember("moved.test", Answer((inner.host,), time.time() + 60))
    client.get(url, trusted=True)
    client.resolver.remember("moved.test", Answer((outer.host,), time.time() + 90))
    assert client.failure(url).reason is Reason.PRIVATE_ADDRESS
    assert len(inner.log) == 1
    assert client.get(url).address == outer.host


def test_literal_hosts_are_judged_behind_a_proxy(new_client, web):
    client, site, proxy = new_client(allow=[]), web.site(), web.site()
    for url in (site.url(), f"http://localhost:{site.port}/"):
        assert client.failure(url, proxy=proxy.origin).reason is Reason.PRIVATE_ADDRESS
    assert not web.log
