import gzip
import time

import pytest

from tests.support.web import Reply, redirect
from webcrawl.model.reasons import Reason
from webcrawl.net.response import MAX_HEAD

OK = b"HTTP/1.1 200 OK\r\n"
LENGTH = b"Content-Length: 5\r\n"


def test_the_exchange_holds_what_crossed_the_wire(client, site):
    url = site.serve("/", Reply("hello", headers=[("X-A", "1"), ("x-a", "2")], delay=0.05))
    exchange = client.get(url, headers=[(b"User-Agent", b"test"), (b"X-Empty", b"")])
    assert (exchange.url, exchange.status, exchange.body) == (url, 200, b"hello")
    assert (exchange.address, exchange.protocol, exchange.cut) == (site.host, "http/1.1", None)
    assert exchange.header_values("x-a") == ["1", "2"]
    assert exchange.request_head == site.log[0].head
    assert exchange.started <= site.log[0].started
    assert exchange.duration >= 0.05


@pytest.mark.parametrize(
    ("method", "body"),
    [("GET", b""), ("HEAD", b""), ("POST", b""), ("POST", b"a\0b"), ("PUT", b"x" * 2_000_000)],
    ids=lambda value: value[:4],
)
def test_any_method_is_sent_as_recorded(client, site, method, body):
    exchange = client.get(site.serve("/", Reply("hello")), method=method, body=body)
    [hit] = site.log
    assert (hit.method, hit.body, hit.head) == (method, body, exchange.request_head)
    assert exchange.body == (b"" if method == "HEAD" else b"hello")


@pytest.mark.parametrize(
    "path", ["/%25%23%26%2F%2f", "/?/wiki/Page", "/?a=1;b=2", "/a/../b/./c", "//x?", "/{a}|[b]%"]
)
def test_a_url_is_requested_as_written(client, site, path):
    client.get(site.url(path + "#fragment"))
    assert site.paths() == [path]


def test_line_breaks_cannot_add_headers(client, site):
    client.get(site.url("/a b\r\nX-Path: 1"), headers=[(b"Referer", b"a\r\nX-Value: 1")])
    assert site.paths() == ["/a%20b%0D%0AX-Path:%201"]
    assert set(site.log[0].headers) == {"host", "referer"}


def test_other_schemes_are_never_fetched(client, site, tmp_path):
    for url in (tmp_path.as_uri(), f"gopher://{site.host}:{site.port}/", "data:,x"):
        with pytest.raises(ValueError, match="only http, https and ftp"):
            client.get(url)


def test_redirects_cookies_and_encodings_are_left_to_the_caller(client, site):
    packed = gzip.compress(b"hello")
    site.serve("/", redirect("/next", headers={"Set-Cookie": "a=1"}))
    site.serve("/next", Reply(packed, headers={"Content-Encoding": "gzip"}))
    assert client.get(site.url("/")).header("location") == "/next"
    assert client.get(site.url("/next")).body == packed
    assert site.paths() == ["/", "/next"]
    assert "cookie" not in site.log[1].headers


@pytest.mark.parametrize(
    "options",
    [{"credentials": ("me", "pw")}, {"headers": [(b"authorization", b"Basic bWU6cHc=")]}],
)
def test_credentials_are_sent_once_and_never_recorded(client, site, options):
    exchange = client.get(site.url(), proxy_authorization=b"Basic bWU6cHc=", **options)
    client.get(site.url())
    assert site.log[0].headers["authorization"] == "Basic bWU6cHc="
    assert site.log[0].head.count(b"bWU6cHc") == 1
    assert b"bWU6cHc" not in exchange.request_head + site.log[1].head


ODD_HEADS = {
    "curly quotes in a name": OK + "“X-Name”: 1\r\n".encode() + LENGTH + b"\r\n",
    "a 20 KB header": OK + b"X-Long: " + b"x" * 20_000 + b"\r\n" + LENGTH + b"\r\n",
    "no reason phrase": b"HTTP/1.1 200\r\n" + LENGTH + b"\r\n",
    "content-length twice": OK + LENGTH + LENGTH + b"\r\n",
    "non-ascii bytes": OK + b"X-Name: caf\xe9 \xff\xa0\r\n" + LENGTH + b"\r\n",
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 5\n\n",
    "no length": b"HTTP/1.0 200 OK\r\n\r\n",
    "unknown content-encoding": OK + b"Content-Encoding: none\r\n" + LENGTH + b"\r\n",
}


@pytest.mark.parametrize("kind", ODD_HEADS)
def test_an_odd_head_is_read_and_kept_as_received(client, site, kind):
    exchange = client.get(site.serve("/", Reply(raw=ODD_HEADS[kind] + b"hello")))
    assert (exchange.status, exchange.body) == (200, b"hello")
    assert exchange.response_head == ODD_HEADS[kind]


def test_a_folded_header_is_one_value(client, site):
    raw = OK + b"X-A: one\r\n two\r\n" + LENGTH + b"\r\nhello"
    assert client.get(site.serve("/", Reply(raw=raw))).header("x-a") == "one two"


def test_early_hints_chunk_sizes_and_trailers_are_left_out(client, site):
    head = OK + b"Transfer-Encoding: chunked\r\n\r\n"
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
    raw = hints + head + b"2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nX-Trailer: 1\r\n\r\n"
    exchange = client.get(site.serve("/", Reply(raw=raw)))
    assert (exchange.response_head, exchange.body) == (head, b"hello")
    assert exchange.headers == [("transfer-encoding", "chunked")]


@pytest.mark.parametrize("fault", [{}, {"chunked": True}, {"reset": True}])
def test_a_body_that_ends_early_comes_with_what_arrived(client, site, fault):
    failure = client.failure(site.serve("/", Reply(b"x" * 9000, cut=100, **fault)))
    assert failure.reason is Reason.CONNECTION_LOST
    assert (failure.partial.status, failure.partial.cut) == (200, "disconnect")
    assert failure.partial.body.startswith(b"x" * 90)


@pytest.mark.parametrize(
    "reply", [Reply(raw=b""), Reply(reset=True), Reply(raw=OK + b"X-A: 1\r\n")]
)
def test_a_hang_up_before_the_head_ends_is_a_lost_connection(client, site, reply):
    failure = client.failure(site.serve("/", reply))
    assert (failure.reason, failure.partial) == (Reason.CONNECTION_LOST, None)


@pytest.mark.parametrize(
    "raw", [b"SSH-2.0-\x1b[31m\r\n", OK + b"Transfer-Encoding: chunked\r\n\r\nnot a size\r\n"]
)
def test_what_is_not_http_is_a_bad_response_every_time(client, site, raw):
    url = site.serve("/", Reply(raw=raw))
    assert [client.failure(url).reason for _ in range(2)] == [Reason.BAD_RESPONSE] * 2


@pytest.mark.parametrize("reply", [Reply(b"x" * 9000, drip=0.02), Reply(hang=True)])
def test_a_dripping_or_silent_server_is_cut_at_the_deadline(client, site, reply):
    assert client.failure(site.serve("/", reply), timeout=0.2).reason is Reason.TIMEOUT
    time.sleep(0.1)
    assert site.log[0].hung_up


def test_a_body_announced_as_too_large_is_refused_at_the_headers(client, site):
    url = site.serve("/", Reply(b"x" * 1001, cut=0, hang=True))
    assert client.failure(url, max_size=1000).reason is Reason.TOO_LARGE
    assert client.get(url, max_size=1000, method="HEAD").status == 200


@pytest.mark.parametrize("chunked", [False, True])
def test_the_size_limit_is_exact(client, site, chunked):
    url = site.serve("/", Reply(b"x" * 50_000, chunked=chunked))
    assert len(client.get(url, max_size=50_000).body) == 50_000
    assert client.failure(url, max_size=49_999).reason is Reason.TOO_LARGE


@pytest.mark.parametrize(("count", "size"), [(1, 2 * MAX_HEAD), (200, 1000), (6000, 1)])
def test_an_endless_head_is_too_large(client, site, count, size):
    url = site.serve("/", Reply(headers=[("X", "x" * size)] * count))
    assert client.failure(url).reason is Reason.TOO_LARGE


@pytest.mark.parametrize(("size", "calls"), [(1024, [None]), (90_000, [None, b"x" * 1024])])
def test_the_caller_is_asked_at_the_headers_and_the_first_bytes(client, site, size, calls):
    asked = []

    def wants(exchange, start):
        asked.append((exchange.header("content-type"), start))
        return True

    url = site.serve("/", Reply(b"x" * size, content_type="a/b"))
    assert len(client.get(url, wants=wants).body) == size
    assert asked == [("a/b", call) for call in calls]


@pytest.mark.parametrize("wants", [lambda *_: False, lambda _, start: start is None])
def test_an_unwanted_body_is_abandoned(client, site, wants):
    exchange = client.get(site.serve("/", Reply(b"x" * 9000, cut=2000, hang=True)), wants=wants)
    assert (exchange.status, exchange.cut) == (200, "unwanted")


def test_a_fault_in_the_callers_test_reaches_the_caller(client, site):
    with pytest.raises(ZeroDivisionError):
        client.get(site.page("/"), wants=lambda *_: 1 / 0)
