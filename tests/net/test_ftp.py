import time

import pytest

from tests.support.servers import run_ftp
from tests.support.web import new_host
from webcrawl.model.reasons import Reason


@pytest.mark.parametrize("body", [b"", b"a\r\nb\n\0" * 50_000], ids=["empty", "binary"])
def test_a_file_arrives_unchanged(client, ftp, body):
    (ftp.root / "a é").write_bytes(body)
    exchange = client.get(ftp.url("/a%20%C3%A9"))
    assert (exchange.status, exchange.body, exchange.protocol) == (200, body, "ftp")
    assert (exchange.address, exchange.headers, exchange.response_head) == (ftp.host, [], b"")


def test_a_directory_is_listed_under_its_url_with_a_slash(client, ftp):
    (ftp.root / "pub").mkdir()
    (ftp.root / "pub" / "a.txt").touch()
    moved = client.get(ftp.url("/pub"))
    assert (moved.status, moved.header("location")) == (301, ftp.url("/pub/"))
    listing = client.get(ftp.url("/pub/"))
    assert listing.header("content-type") == "text/x-ftp-listing"
    assert listing.body.startswith(b"-rw") and b"a.txt" in listing.body
    assert ftp.log.count("LIST") == ftp.log.count("USER anonymous") == 1


@pytest.mark.parametrize("path", ["/none", "/none/", "/none/a", "/a%0D%0ADELE%20b"])
def test_what_is_missing_is_404(client, ftp, path):
    assert client.get(ftp.url(path)).status == 404
    assert "DELE b" not in ftp.log


def test_what_is_forbidden_is_403(client, tmp_path):
    with run_ftp(tmp_path, permissions="e") as ftp:
        (ftp.root / "a").touch()
        assert [client.get(ftp.url(path)).status for path in ("/a", "/")] == [403, 403]


def test_a_login_serves_only_the_fetch_that_has_it(client, tmp_path):
    with run_ftp(tmp_path, login=("me", "p:w")) as ftp:
        logins = [("me", "p:w"), None, ("me", "wrong")]
        statuses = [client.get(ftp.url(), credentials=login).status for login in logins]
        assert statuses == [200, 403, 403]


@pytest.mark.parametrize("answer", ["421 Too many users.", "450 Busy."])
def test_a_passing_refusal_is_503(client, tmp_path, answer):
    with run_ftp(tmp_path, ftp_RETR=lambda self, path: self.respond(answer)) as ftp:
        (ftp.root / "a").write_text("hello")
        assert client.get(ftp.url("/a")).status == 503


def test_limits_and_the_callers_wishes_hold(client, ftp):
    (ftp.root / "a").write_bytes(b"x" * 500_000)
    assert client.failure(ftp.url("/a"), max_size=1000).reason is Reason.TOO_LARGE
    assert client.get(ftp.url("/a"), wants=lambda _, start: start is None).cut == "unwanted"
    assert len(client.get(ftp.url("/a")).body) == 500_000


def test_a_server_that_falls_silent_times_out(client, tmp_path):
    with run_ftp(tmp_path, ftp_LIST=lambda self, path: None) as ftp:
        assert client.failure(ftp.url(), timeout=0.3).reason is Reason.TIMEOUT


def test_data_never_comes_from_another_address_that_the_server_names(new_client, tmp_path):
    def refuse(self, line):
        self.respond("500 Not understood.")

    with run_ftp(tmp_path, ftp_EPSV=refuse, masquerade_address=new_host()) as ftp:
        (ftp.root / "a").write_text("hello")
        assert new_client(allow=[ftp.host]).get(ftp.url("/a")).body == b"hello"
        assert "PASV" in ftp.log
        assert new_client(allow=[]).failure(ftp.url("/a")).reason is Reason.PRIVATE_ADDRESS


def test_a_session_that_the_server_ended_for_idleness_costs_nothing(client, tmp_path):
    with run_ftp(tmp_path, timeout=0.6) as ftp:
        client.get(ftp.url())
        time.sleep(0.9)
        assert client.get(ftp.url()).status == 200
        assert ftp.log.count("USER anonymous") == 2
