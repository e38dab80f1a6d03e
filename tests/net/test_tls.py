import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme

from tests.support.servers import run_nginx
from tests.support.web import Reply, new_host
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason

CA_VARIABLES = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR"]


@pytest.fixture(autouse=True)
def no_ca_variables(monkeypatch):
    for name in CA_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def test_a_certificate_is_checked_against_the_name_in_the_url(client, web, ca, name_server):
    site = web.site(tls=ca.issue_cert("right.test"))
    name_server.records.update({"right.test": site.host, "wrong.test": site.host})
    assert client.get(f"https://right.test:{site.port}/").status == 404
    failure = client.failure(f"https://wrong.test:{site.port}/")
    assert failure.reason is Reason.BAD_CERTIFICATE
    assert "wrong.test" in failure.detail


def test_an_expired_certificate_is_refused(client, web, ca):
    host = new_host()
    site = web.site(host, tls=ca.issue_cert(host, not_after=datetime(2020, 1, 1, tzinfo=UTC)))
    failure = client.failure(site.url())
    assert (failure.reason, site.log) == (Reason.BAD_CERTIFICATE, [])
    assert "expired" in failure.detail


def test_an_unknown_authority_is_refused(new_client, web, ca):
    url = web.site(tls=ca).url()
    assert new_client(ca_file=None).failure(url).reason is Reason.BAD_CERTIFICATE


def test_a_port_that_does_not_speak_tls_fails_the_handshake(client, site):
    assert client.failure(site.url().replace("http:", "https:")).reason is Reason.TLS_FAILED


@pytest.mark.parametrize("variable", CA_VARIABLES)
def test_the_environment_names_the_authorities(
    new_client, web, ca, monkeypatch, tmp_path, variable
):
    shutil.copy(ca.file, tmp_path / "0123abcd.0")
    trustme.CA().cert_pem.write_to_path(tmp_path / "00000000.0")
    monkeypatch.setenv(variable, str(tmp_path) if variable == "SSL_CERT_DIR" else ca.file)
    assert new_client(ca_file=None).get(web.site(tls=ca).page("/")).status == 200


def test_an_unusable_ca_file_is_named(new_client, tmp_path):
    with pytest.raises(CrawlError, match=r"cannot read .*missing"):
        new_client(ca_file=str(tmp_path / "missing"))
    with pytest.raises(CrawlError, match="no PEM certificates"):
        new_client(ca_file=__file__)


def test_the_authorities_are_read_once(new_client, web, ca, tmp_path):
    copy = shutil.copy(ca.file, tmp_path)
    client = new_client(ca_file=copy)
    client.get(web.site(tls=ca).url())
    Path(copy).unlink()
    assert client.get(web.site(tls=ca).page("/")).status == 200


def test_a_body_of_no_stated_length_may_end_without_closing_tls(client, web, ca):
    site = web.site(tls=ca)

    def answer_and_drop(hit):
        [connection] = [each for each in site.connections if each.hit is hit]
        connection.transport.write(b"HTTP/1.0 200 OK\r\n\r\nhello")
        connection.transport.abort()
        return Reply(hang=True)

    assert client.get(site.serve("/", answer_and_drop)).body == b"hello"
    client.failure(site.serve("/odd", Reply(raw=b"HTTP/1.1 200 OK\r\nno colon\r\n\r\n")))
    assert client.get(site.url()).body == b"hello"


def test_http2_is_recorded_in_http1_form(client, nginx):
    (nginx.root / "a.html").write_text("hello")
    exchanges = [client.get(nginx.url("/x/../a.html?%2f")) for _ in range(2)]
    for exchange in exchanges:
        assert (exchange.protocol, exchange.body) == ("h2", b"hello")
        assert exchange.request_head.startswith(b"GET /x/../a.html?%2f HTTP/1.1\r\nHost: ")
        assert exchange.response_head.startswith(b"HTTP/1.1 200 OK\r\n")
        assert exchange.response_head.endswith(b"\r\n\r\n")
        assert exchange.header("content-type") == "text/html"
    client.get(nginx.url("/after"))  # nginx logs a request after answering it
    assert nginx.log[0] == nginx.log[1]
    assert nginx.log[0].endswith("GET /x/../a.html?%2f HTTP/2.0 200")


def test_an_http2_server_may_retire_its_connections(client, tmp_path, ca):
    with run_nginx(tmp_path, ca, config="keepalive_requests 2;") as nginx:
        assert [client.get(nginx.url("/none")).status for _ in range(7)] == [404] * 7


def test_http2_goes_on_after_an_abandoned_or_dropped_request(client, tmp_path, ca):
    with run_nginx(tmp_path, ca, config="location /drop { return 444; }") as nginx:
        (nginx.root / "large").write_bytes(b"x" * 3_000_000)
        assert client.get(nginx.url("/large"), wants=lambda *_: False).cut == "unwanted"
        assert client.failure(nginx.url("/large"), max_size=9).reason is Reason.TOO_LARGE
        assert client.failure(nginx.url("/drop")).reason is Reason.CONNECTION_LOST
        assert client.get(nginx.url("/large")).protocol == "h2"
        assert sum("/drop" in line for line in nginx.log) == 1


def test_an_idle_http2_connection_that_the_server_closed_costs_nothing(client, tmp_path, ca):
    with run_nginx(tmp_path, ca, config="keepalive_timeout 20ms;") as nginx:
        for _ in range(3):
            assert client.get(nginx.url("/none")).status == 404
            time.sleep(0.1)
        assert len({line.split()[0] for line in nginx.log}) == 3


def test_a_server_that_breaks_http2_is_next_asked_in_http1(client, tmp_path, ca):
    with run_nginx(tmp_path, ca, config="add_header Upgrade h2c always;") as nginx:
        assert client.failure(nginx.url("/none")).reason is Reason.BAD_RESPONSE
        assert client.get(nginx.url("/none")).protocol == "http/1.1"


def test_an_http2_connection_is_not_used_again_after_a_time_out(client, tmp_path, ca):
    with run_nginx(tmp_path, ca, config="location /slow { limit_rate 10k; }") as nginx:
        (nginx.root / "slow").write_bytes(b"x" * 1_000_000)
        assert client.failure(nginx.url("/slow"), timeout=0.5).reason is Reason.TIMEOUT
        client.get(nginx.url("/next")), client.get(nginx.url("/next"))
        assert len({line.split()[0] for line in nginx.log}) == 2


def test_a_reset_right_after_the_handshake_is_noticed_at_once(client, web, ca):
    urls = [web.site(tls=ca).serve("/", Reply(reset=True)) for _ in range(24)]
    failures = client.get_all(urls, timeout=5)
    assert {failure.reason for failure in failures} == {Reason.CONNECTION_LOST}
