"""The files of cookies, headers and keys, as people save them."""

import pytest

from webcrawl.credentials import Credentials
from webcrawl.credentials.signing import Signer
from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.policy.cookies import cookie_header

COOKIES = """# Netscape HTTP Cookie File

#HttpOnly_.a.org\tTRUE\t/\tTRUE\t0\tsession\ts3cr3t
www.a.org\tFALSE\t/\tFALSE\t4102444800\tname\tJosé Q
www.a.org\tFALSE\t/\tFALSE\t\tempty\t
www.a.org\tFALSE\t/\tFALSE\t1000\told\t1
b.org\tFALSE\t/\tFALSE\t0\tother\t2
"""
HEADERS = """# staging
a.org Authorization: Bearer s3cr3t
*.B.org\tx-key:k
https://c.org:8443/ X-Key: c
"""
SAVED = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "spaces": lambda text: text.replace("\t\t", "\t0\t").replace("\t", "    ").encode(),
    "no first line": lambda text: text.partition("\n")[2].strip().encode(),
    "lower case": lambda text: text.replace("TRUE", "true").replace("FALSE", "False").encode(),
}


def read(tmp_path, option, data):
    (file := tmp_path / "file").write_bytes(data)
    return Credentials(Options.parse({option: str(file)}))


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_cookie_file_is_read_however_it_was_saved(tmp_path, save):
    jar = read(tmp_path, "cookies", save(COOKIES)).given["a.org"]

    assert (
        cookie_header(jar, "https://www.a.org/", 2000).decode()
        == "session=s3cr3t; name=José Q; empty="
    )
    assert cookie_header(jar, "https://a.org/", 2000) == b"session=s3cr3t"
    assert cookie_header(jar, "http://a.org/", 2000) == b""


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_header_goes_to_the_hosts_that_its_line_names(tmp_path, save):
    headers_for = read(tmp_path, "host_headers", save(HEADERS)).headers_for

    assert headers_for("http://a.org:81/x") == {"Authorization": "Bearer s3cr3t"}
    assert headers_for("https://www.b.org/") == headers_for("https://b.org/") == {"X-Key": "k"}
    assert headers_for("https://c.org:8443/x") == {"X-Key": "c"}
    for url in ("https://www.a.org/", "https://aa.org/", "https://c.org/", "http://c.org:8443/"):
        assert headers_for(url) == {}


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("cookies", "session=s3cr3t; a=b", "line 1 is not a cookie"),
        ("cookies", COOKIES + "a.org\tTRUE\t/\ts3cr3t\n", "line 8 is not a cookie"),
        ("cookies", '[{"name": "a", "value": "s3cr3t"}]', "it is JSON"),
        ("cookies", "SQLite format 3\0s3cr3t", "a browser's database"),
        ("cookies", "# nothing\n", "it holds no cookie"),
        ("host_headers", "Authorization: Bearer s3cr3t", "line 1 is not a host and a header"),
        ("host_headers", "Authorization: Basic s3cr3t:x", "line 1 is not a host and a header"),
        ("host_headers", "a.org/private X-Key: s3cr3t", "line 1 is not a host and a header"),
        ("host_headers", "* X-Key: s3cr3t", "line 1 is not a host and a header"),
        ("host_headers", "a.org Host: s3cr3t", "Host can't be set"),
        ("signing_key", "-----BEGIN PRIVATE KEY-----\ns3cr3t", "not a key that `webcrawl keygen`"),
        ("signing_key", '{"d": "s3cr3t", "x": "", "signature_agent": "a.org"}', "not a key"),
        ("signing_key", "7", "not a key"),
        ("signing_key", Signer("a.org").directory(), "the directory to publish"),
    ],
    ids=lambda value: value[:8],
)
def test_a_wrong_file_names_the_cause_and_no_secret(tmp_path, option, text, cause):
    with pytest.raises(CrawlError, match=cause) as caught:
        read(tmp_path, option, text.encode())

    assert "s3cr3t" not in str(caught.value)


@pytest.mark.parametrize("option", ["cookies", "host-headers", "signing-key"])
@pytest.mark.parametrize("value", ["missing.txt", "junk.bin", ".", "session=s3cr3t"])
def test_a_wrong_file_gives_one_line_and_no_crawl(crawl, option, value):
    (crawl.folder / "junk.bin").write_bytes(bytes(range(256)))

    run = crawl.command("crawl", "http://127.0.0.1:9/", f"--{option}={value}")

    assert run.status == 1 and len(run.log.splitlines()) == 1
    assert "s3cr3t" not in run.log and not crawl.out.exists()
