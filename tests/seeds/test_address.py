import random

import pytest
from ada_url import URL

from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.quoting import shown


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("example.org", "https://example.org/"),
        ("Example.ORG", "https://example.org/"),
        ("example.org.", "https://example.org./"),
        ("example.org/a.txt?b=1#c", "https://example.org/a.txt?b=1"),
        ("example.org:8080", "https://example.org:8080/"),
        ("example.sh", "https://example.sh/"),
        ("X.com", "https://x.com/"),
        ("163.com", "https://163.com/"),
        ("medium.com/@someone", "https://medium.com/@someone"),
        ("localhost", "https://localhost/"),
        ("localhost:8000", "https://localhost:8000/"),
        ("wiki:8080/start", "https://wiki:8080/start"),
        ("127.0.0.5:8000", "https://127.0.0.5:8000/"),
        ("[::1]:80", "https://[::1]:80/"),
        ("site1.test", "https://site1.test/"),
        ("bücher.de", "https://xn--bcher-kva.de/"),
        ("пример.рф", "https://xn--e1afmkfd.xn--p1ai/"),
        ("xn--e1afmkfd.xn--p1ai", "https://xn--e1afmkfd.xn--p1ai/"),
    ],
)
def test_a_bare_host_is_tried_by_https(written, url):
    assert parse_seed(written) == Seed(url, True, None)


@pytest.mark.parametrize(
    ("written", "url", "credentials"),
    [
        ("HTTP://Example.org:80/a/../b#c", "http://example.org/b", None),
        ("http://intranet", "http://intranet/", None),
        ("https://a.test/my file", "https://a.test/my%20file", None),
        ("ftp://ann@a.test/pub/", "ftp://a.test/pub/", "ann:"),
        ("https://ann:p%40ss:w@a.test/@x", "https://a.test/@x", "ann:p@ss:w"),
    ],
)
def test_a_url_loses_its_fragment_and_credentials(written, url, credentials):
    assert parse_seed(written) == Seed(url, False, credentials)


@pytest.mark.parametrize(
    "text",
    [
        *["", "1", "1.", "1.5", "1.234.567", "1.000.000.000", "0x7f.1", "12:30", "25.12.2026"],
        *["Acme", "Acme Inc.", "J.Smith", "A.Wang", "john.smith", "S.A.", "N/A", "total:12"],
        *["ann@example.org", "mailto:ann@example.org", "tel:+123", "javascript:void(0)"],
        *["domain", "seeds.txt", "*.example.org", "file:///a", "htp://example.org"],
        *["http://", "http://[x", "http://a..test/", "http://a.test:99999/", "https://a.org,b.org"],
        *["https://https://a.org", "http://a.org/\0", "http://a.org/ http://b.org/"],
    ],
)
def test_other_text_is_never_a_host(text):
    assert isinstance(parse_seed(text), str)


def test_every_seed_is_as_the_url_standard_writes_it():
    rng = random.Random(1)
    hosts = ["a", "b-", "-", "xn--", "xn--bcher-kva", "1", "0x1", "É", "_", "", "org", "test"]
    paths = ["/", ".", "..", "a", "B", "~", "%2e", "_", "?", " x", "é", "\\"]
    accepted = 0
    for _ in range(5000):
        scheme = rng.choice(["", "http://", "https://"])
        rest = ".".join(rng.choices(hosts, k=rng.randint(1, 3)))
        rest += "/" + "".join(rng.choices(paths, k=rng.randrange(5)))
        if isinstance(seed := parse_seed(scheme + rest), Seed):
            accepted += 1
            assert seed.url == URL((scheme or "https://") + rest).href
    assert accepted > 500


@pytest.mark.parametrize(
    "text",
    [
        "http://ann:hunter2@[x",
        "htp://ann:hunter2@a.test",
        "ann:hunter2@nowhere",
        "http://ann:a/b#hunter2@x@a.test",
        "http://ann:hunter2",
        "http://ann:hunter2" + "x" * 500 + "@a.test",
        "a..test/?password=hunter2",
    ],
)
def test_shown_text_has_no_password(text):
    assert "hunter2" not in shown(text)


def test_shown_text_is_one_short_harmless_line():
    assert shown("a\x1b[2J\nb") == r"a\x1b[2J\nb"
    assert len(shown("x" * 5000)) == 120
