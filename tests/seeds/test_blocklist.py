import gzip

import pytest

from webcrawl.model import CrawlError
from webcrawl.seeds.blocklist import read_blocklist

HOSTS = ["spam.example.com", "ads.net", "xn--bcher-kva.de"]
PLAIN = "\n".join(HOSTS)


def read(tmp_path, content):
    (path := tmp_path / "list").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return list(read_blocklist(path))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        gzip.compress(PLAIN.encode()),
        "# A list\r\n\r\nSpam.Example.com.\r\n*.ads.net # adverts\r\nbücher.de\r\n".encode(
            "utf-16"
        ),
        "127.0.0.1 localhost\n0.0.0.0 0.0.0.0\n"
        "0.0.0.0 spam.example.com ads.net\n::\txn--bcher-kva.de",
        "[Adblock Plus]\n! Title: A list\n" + "".join(f"||{host}^\n" for host in HOSTS),
        "Reported sites\n\ndomain;why\n" + "".join(f"{host};spam\n" for host in HOSTS),
        "".join(f"https://{host}/\n" for host in HOSTS),
    ],
    ids=range(7),
)
def test_each_form_of_a_list_gives_the_same_hosts(tmp_path, content):
    assert read(tmp_path, content) == HOSTS


@pytest.mark.parametrize(
    "line", ["blogs.example.org/one", "@@||good.org^", "||good.org/ads^", "com"]
)
def test_a_line_that_is_not_about_a_whole_host_blocks_none(tmp_path, line):
    *hosts, bad = read(tmp_path, f"{PLAIN}\n{line}")
    assert (hosts, bad.number) == (HOSTS, 4)


def test_a_file_that_is_no_list_is_refused(tmp_path):
    with pytest.raises(CrawlError, match=r"blocklist .* is a PDF"):
        read(tmp_path, "%PDF-1.4")
