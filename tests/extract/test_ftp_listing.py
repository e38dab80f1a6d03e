import random
from urllib.parse import unquote_to_bytes

import pytest
from ada_url import join_url

from webcrawl.extract.ftp_listing import listing_links

FILE = b"-rw-r--r--   1 ftp  ftp   1024 Jan  5 12:30 "
FOLDER = b"drwxr-xr-x+  2 1000 1000  4096 Dec 25  2023 "
LINK = b"lrwxrwxrwx   1 ftp  ftp      7 Jan 05 12:30 "


@pytest.mark.parametrize(
    ("line", "link"),
    [
        (FILE + b"a.txt", "a.txt"),
        (FOLDER + b"my docs", "my%20docs/"),
        (FILE + b"1 Jan 5 2020 notes", "1%20Jan%205%202020%20notes"),
        (FILE + b"http:a#b?c%d\\e;f", "http%3Aa%23b%3Fc%25d%5Ce%3Bf"),
        (FILE + b"caf\xe9", "caf%E9"),
        (LINK + b"latest -> v2", "latest"),
        (LINK + b"latest -> v2/", "latest/"),
        (b"-rw-r--r-- 1 ftp 9 Jan 5 2020 no-group", "no-group"),
        (b"-rw-r--r-- 1 ftp ftp 9 5. Okt 2020 day-first", "day-first"),
        (b"-rw-r--r-- 1 ftp ftp 9 2020-01-05 12:30 iso", "iso"),
        (b"01-05-24  12:30PM       <DIR>          My Docs", "My%20Docs/"),
        (b"01-05-2024  23:30            1,024 2 a.txt", "2%20a.txt"),
    ],
)
def test_an_entry_becomes_a_relative_reference(line, link):
    assert listing_links(b"total 8\r\n" + line + b"\r\n") == [link]


@pytest.mark.parametrize(
    "line", [FOLDER + b".", FOLDER + b"..", FILE + b"../a", FILE + b"//b.test", b"<html>", b""]
)
def test_what_is_not_in_the_directory_gives_no_link(line):
    assert listing_links(line) == []


def test_a_link_names_its_file_and_stays_in_the_directory():
    rng = random.Random(1)
    base = "ftp://a.test/pub/"
    for _ in range(500):
        name = bytes(rng.choices(b".%2e:\\?#@a\xff", k=rng.randint(3, 6)))
        [link] = listing_links(FILE + name)
        assert join_url(base, link) == base + link
        assert unquote_to_bytes(link) == name
