import pytest

from tests.support.web import Reply
from webcrawl.model.reasons import Reason

OK = b"HTTP/1.1 200 OK\r\n"
NO_COLON = OK + b"no colon here\r\n"
LENGTH = b"Content-Length: 5\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
REFUSED_BY_LIBCURL = {
    "a line with no colon": NO_COLON + LENGTH + b"\r\nhello, and more",
    "no colon and no length": NO_COLON + b"\r\nhello",
    "no colon and chunks": NO_COLON + CHUNKED + b"\r\n2\r\nhe\r\n3;a\r\nllo\r\n0\r\n\r\n",
    "no colon after a 103": b"HTTP/1.1 103 Hints\r\n\r\n" + NO_COLON + LENGTH + b"\r\nhello",
    "a second length too short": OK + LENGTH + b"Content-Length: 2\r\n\r\nhello",
    "a second length too long": OK + LENGTH + b"Content-Length: 50\r\n\r\nhello",
    "a length that is no number": OK + b"Content-Length: five\r\n\r\nhello",
    "a blank line first": b"\r\n" + OK + LENGTH + b"\r\nhello",
    "a nul byte": OK + b"X-A: \0\r\n" + LENGTH + b"\r\nhello",
    "an unknown transfer coding": OK + b"Transfer-Encoding: utf-8\r\n" + LENGTH + b"\r\nhello",
}


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("kind", REFUSED_BY_LIBCURL)
def test_a_head_that_libcurl_refuses_is_read_on_the_next_attempt(client, web, ca, kind, tls):
    site = web.site(tls=ca if tls else None)
    url = site.serve("/", Reply(raw=REFUSED_BY_LIBCURL[kind]))
    assert client.failure(url).reason is Reason.BAD_RESPONSE
    assert len(site.log) == 1
    exchange = client.get(url)
    assert (exchange.status, exchange.body, exchange.address) == (200, b"hello", site.host)
    assert exchange.response_head in REFUSED_BY_LIBCURL[kind]
    assert exchange.request_head == site.log[1].head


@pytest.fixture
def odd_site(client, site):
    client.failure(site.serve("/odd", Reply(raw=NO_COLON + b"\r\n")))
    return site


@pytest.mark.parametrize("chunked", [False, True])
def test_other_pages_of_the_origin_need_one_request(client, odd_site, chunked):
    body = bytes(range(256)) * 8000
    url = odd_site.serve("/", lambda hit: Reply(hit.body, chunked=chunked))
    assert client.get(url, method="POST", body=body).body == body


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(b"x" * 99, cut=10), Reason.CONNECTION_LOST),
        (Reply(b"x" * 99, cut=10, chunked=True), Reason.CONNECTION_LOST),
        (Reply(reset=True), Reason.CONNECTION_LOST),
        (Reply(b"x" * 99, drip=0.05), Reason.TIMEOUT),
        (Reply(b"x" * 9999, chunked=True), Reason.TOO_LARGE),
        (Reply(raw=OK + b"x" * 300_000), Reason.TOO_LARGE),
        (Reply(raw=OK + b"x\r\n" * 50_000), Reason.TOO_LARGE),
    ],
)
def test_the_same_limits_hold(client, odd_site, reply, reason):
    url = odd_site.serve("/", reply)
    timeout = 0.5 if reason is Reason.TIMEOUT else 10
    assert client.failure(url, timeout=timeout, max_size=1000).reason is reason
    assert client.get(odd_site.page("/next")).status == 200


def test_it_works_through_a_proxy(client, web, ca, proxy):
    for site in (web.site(), web.site(tls=ca)):
        client.failure(site.serve("/odd", Reply(raw=NO_COLON + b"\r\n")))
        exchange = client.get(site.page("/"), proxy=proxy.origin, credentials=("me", "pw"))
        assert (exchange.status, exchange.address) == (200, "")
        assert any(f"{site.host}:{site.port}" in line for line in proxy.log)
        assert site.log[-1].headers["authorization"] == "Basic bWU6cHc="
        assert b"bWU6cHc" not in exchange.request_head
