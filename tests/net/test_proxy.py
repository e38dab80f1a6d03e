import socket

import pytest

from tests.support.servers import run_tinyproxy
from tests.support.web import new_host
from webcrawl.model.reasons import Reason


@pytest.fixture(params=["http", "https"])
def site(request, web, ca):
    return web.site(tls=ca if request.param == "https" else None)


def test_a_page_comes_through_the_proxy(client, site, proxy):
    exchange = client.get(site.page("/a?b"), proxy=proxy.origin)
    assert (exchange.status, exchange.address) == (200, "")
    assert exchange.header("content-type").startswith("text/html")
    assert exchange.response_head.count(b"HTTP/1.") == 1
    assert exchange.request_head.startswith(b"GET /a?b HTTP/1.1\r\n")
    assert any(f"{site.host}:{site.port}" in line for line in proxy.log)


def test_the_proxys_credentials_go_to_it_alone(client, site, tmp_path):
    with run_tinyproxy(tmp_path, login=("me", "pw")) as proxy:
        url = site.page("/")
        assert client.failure(url, proxy=proxy.origin).reason is Reason.PROXY_FAILED
        exchange = client.get(url, proxy=proxy.origin, proxy_authorization=b"Basic bWU6cHc=")
        assert exchange.status == 200
        assert b"bWU6cHc" not in exchange.request_head + site.log[0].head


def test_a_dead_proxy_is_blamed(client, site, web):
    dead = web.site()
    dead.stop()
    assert client.failure(site.url(), proxy=dead.origin).reason is Reason.PROXY_FAILED


def test_a_bad_proxy_url_is_not_quoted(client, site):
    for proxy in (f"http://me:secret@{site.host}:port", f"socks5://me:secret@{site.host}"):
        failure = client.failure(site.url(), proxy=proxy)
        assert failure.reason is Reason.PROXY_FAILED
        assert "secret" not in str(failure)


def test_a_dead_or_mute_host_behind_a_working_proxy_is_blamed(client, proxy):
    with socket.create_server((new_host(), 0)) as mute:
        url = "https://{}:{}/".format(*mute.getsockname())
        assert client.failure(url, proxy=proxy.origin, timeout=0.3).reason is Reason.CONNECT_FAILED
    assert client.failure(url, proxy=proxy.origin).reason is Reason.CONNECT_FAILED


def test_the_proxy_resolves_names_and_needs_no_allowance(new_client, web, name_server):
    proxy = web.site()
    proxy.page("http://a.test/")
    assert new_client(allow=[]).get("http://a.test/", proxy=proxy.origin).status == 200
    assert not name_server.log


def test_proxies_in_the_environment_are_left_to_the_caller(client, web, monkeypatch):
    site, proxy = web.site(), web.site()
    monkeypatch.setenv("http_proxy", proxy.origin)
    client.get(site.url())
    monkeypatch.setenv("no_proxy", "*")
    client.get(site.url(), proxy=proxy.origin)
    assert (len(site.log), len(proxy.log)) == (1, 1)


def test_ftp_is_tunnelled(client, ftp, proxy):
    (ftp.root / "a").write_text("hello")
    assert client.get(ftp.url("/a"), proxy=proxy.origin).body == b"hello"
    assert any(f"CONNECT {ftp.host}:{ftp.port}" in line for line in proxy.log)
