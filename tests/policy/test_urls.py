import random
import subprocess
import sys
from urllib.parse import unquote_to_bytes

import pytest

from webcrawl.policy.url_identity import respelt
from webcrawl.policy.url_resolution import MAX_URL_CHARS, resolve_by_standard
from webcrawl.policy.urls import (
    canonical,
    document_id,
    host_of,
    is_literal_host,
    origin_of,
    resolve,
    resolve_header,
    site_of,
    url_key,
)

SITE = "http://a.test"
PAGE = f"{SITE}/b/c?d"
HEX = "0f3a9c1d5e7b4a60821c3d4e5f6a7b8c"


@pytest.mark.parametrize(
    ("reference", "url"),
    [
        ("x", f"{SITE}/b/x"),
        ("../../x/./y/..", f"{SITE}/x/"),
        ("#top", PAGE),
        ("?e", f"{SITE}/b/c?e"),
        (" \t/x\ny \r\n", f"{SITE}/xy"),
        ("\\x\\y", f"{SITE}/x/y"),
        ("///host/x", "http://host/x"),
        ("http://host\\", "http://host/"),
        ("http://host?q=1", "http://host/?q=1"),
        ("HTTPS://user:pass@Bücher.test:443/é ?é", "https://xn--bcher-kva.test/%C3%A9%20?%C3%A9"),
        ("//0x7f.1:81/", "http://127.0.0.1:81/"),
        ("//[0::1]/", "http://[::1]/"),
        ("ftp://_f.test./", "ftp://_f.test./"),
        ("\udc80", f"{SITE}/b/%EF%BF%BD"),
    ],
)
def test_a_reference_resolves_as_in_a_browser(reference, url):
    assert resolve(reference, PAGE) == url


@pytest.mark.parametrize(
    "written",
    ["/%25", "/%23", "/%26", "/%2F", "/%7e", "/?/wiki/Page", "/?a=1;b=2", "/?b=1&a", "/?"],
)
def test_escapes_and_queries_are_requested_as_written(written):
    assert resolve(written, PAGE) == SITE + written


@pytest.mark.parametrize(
    "reference",
    [
        *[
            "http://[x",
            "http://a..test/",
            "//.test/",
            "//a,b/",
            "//a:0/",
            "//a:65536/",
            "//1.2.3.256/",
        ],
        *["mailto:a@b.test", "javascript:f()", "data:,x", "file:///etc/hosts", "ws://a.test/"],
        *[f"//{'a' * 64}.test/", f"//{'a.' * 127}test/", f"//{'中' * 1000}/", "x" * MAX_URL_CHARS],
    ],
    ids=lambda reference: ascii(reference[:20]),
)
def test_what_cannot_be_fetched_resolves_to_nothing(reference):
    assert resolve(reference, PAGE) is None


@pytest.mark.parametrize("reference", ["", "x", "/x", "//a.test/"])
def test_a_relative_reference_needs_a_base(reference):
    assert resolve(reference) is None


@pytest.mark.parametrize(
    ("encoding", "query", "sent"),
    [
        ("windows-1251", "я 中#я", "%FF%20%26%2320013%3B"),
        ("ISO-8859-1", "€", "%80"),
        ("Shift_JIS", "日\n本 ", "%93%FA%96{"),
        ("x-mac-cyrillic", "я", "%DF"),
        ("UTF-16LE", "я", "%D1%8F"),
        ("unknown", "я", "%D1%8F"),
    ],
)
def test_only_the_query_takes_the_pages_encoding(encoding, query, sent):
    assert resolve(f"/я?{query}", PAGE, encoding) == f"{SITE}/%D1%8F?{sent}"


def test_raw_bytes_in_a_location_header_are_kept():
    assert resolve_header("//ü.test/é".encode().decode("latin-1"), PAGE) == (
        "http://xn--tda.test/%C3%A9"
    )
    assert resolve_header("/\xe9", PAGE) == f"{SITE}/%E9"


def random_reference(rng):
    starts = [
        "",
        "",
        "/",
        "../",
        "../../",
        "//",
        "http://",
        "https://a.test",
        "//b.test:80",
        "http:",
    ]
    parts = [*"//..??##ab1A:;@=&%'[|^~ \\é", "../", "%2e", "%41", "%2f", "a=1", "&b=", "xn--"]
    parts += [";jsessionid=1", "utm_source=x", f"sid={HEX}", "%3", "(S(abcdefghijklmnopqrstuvwx))"]
    return rng.choice(starts) + "".join(rng.choices(parts, k=rng.randrange(9)))


def test_the_short_cuts_give_what_the_standard_gives():
    rng = random.Random(1)
    bases = [PAGE, SITE, "https://u:p@a.test:8/b//c/#d", "ftp://a.test/b/?c/d", "x:y", "", None]
    for _ in range(20_000):
        reference, base = random_reference(rng), rng.choice(bases)
        assert resolve(reference, base) == resolve_by_standard(reference, base), (reference, base)


@pytest.mark.parametrize(
    ("url", "host", "origin"),
    [
        ("https://a.test/x:y/", "a.test", "https://a.test"),
        ("http://a.test.:81/", "a.test", "http://a.test:81"),
        ("http://a.test./", "a.test", "http://a.test"),
        ("ftp://[::1]:2121/", "::1", "ftp://[::1]:2121"),
    ],
)
def test_a_url_has_a_host_and_an_origin(url, host, origin):
    assert (host_of(url), origin_of(url)) == (host, origin)


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("www.example.org", "example.org"),
        ("a.b.example.co.uk", "example.co.uk"),
        ("x.a.github.io", "a.github.io"),
        ("github.io", "github.io"),
        ("www.xn--e1afmkfd.xn--p1ai", "xn--e1afmkfd.xn--p1ai"),
        ("a.b.c.test", "c.test"),
        *[(host, host) for host in ("localhost", "wiki", "127.0.0.2", "::1")],
    ],
)
def test_a_site_is_the_registered_domain(host, site):
    assert site_of(host) == site


def test_the_suffix_list_is_loaded_late_and_needs_no_network_or_cache(tmp_path):
    script = (
        "import sys; from webcrawl.policy.urls import site_of; site_of('127.0.0.1');"
        "assert 'tldextract' not in sys.modules; import tldextract, os;"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and os._exit(1));"
        "assert site_of('a.b.co.uk') == 'b.co.uk'"
    )
    environment = {"HOME": str(tmp_path), "PYTHONPATH": ":".join(sys.path)}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
    assert not list(tmp_path.iterdir())


def test_only_addresses_and_localhost_are_literal():
    assert all(map(is_literal_host, ["10.0.0.1", "::1", "localhost"]))
    assert not any(map(is_literal_host, ["1.2.3.test", "localhost.test", "wiki"]))


@pytest.mark.parametrize(
    ("path", "identity"),
    [
        ("/a;jsessionid=A1.n2?b=1", "/a?b=1"),
        ("/a;v=1;JSESSIONID=A1/b", "/a;v=1/b"),
        ("/(X(1)S(abcdefghijklmnopqrstuvwx))/a", "/a"),
        ("/a?osCsid=1&b=1", "/a?b=1"),
        ("/a?utm_source=x&fbclid=y", "/a"),
        ("/a?PHPSESSID=1;topic=2", "/a?topic=2"),
        (f"/a?s={HEX}&sid={HEX}&sessionid={HEX[:16]}", "/a"),
        ("/a?sid=k3j4h5g6f7d8s9a0q1w2e3r4t5", "/a"),
    ],
)
def test_session_and_tracking_parameters_make_no_new_page(path, identity):
    assert canonical(SITE + path) == SITE + identity


@pytest.mark.parametrize(
    ("url", "identity"),
    [
        ("http://a.test./%7e%41%c3%a9%2f", f"{SITE}/~A%C3%A9%2F"),
        ("http://a.test.:81/?", f"{SITE}:81/"),
        (f"{SITE}/?b=2&a=9&b=1", f"{SITE}/?a=9&b=2&b=1"),
        (f"{SITE}/?a[]=|", f"{SITE}/?a%5B%5D=%7C"),
    ],
)
def test_spellings_of_one_url_share_an_identity(url, identity):
    assert canonical(url) == identity


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[
            ("/dir", "/dir/"),
            ("/a", "/A"),
            ("/a/b", "/a%2Fb"),
            ("/a/b", "/a//b"),
            ("/", "/index.html"),
        ],
        *[("/?a=+", "/?a=%2B"), ("/?a", "/?a="), ("/?a=1&b=2", "/?a=1%26b=2"), ("/%2541", "/A")],
        *[("/?a=1&a=2", "/?a=2&a=1"), ("/?a=1&A=2", "/?A=2&a=1"), ("/?b&a", "/?a&b")],
        *[("/?b[]=1&b[0]=2", "/?b[0]=2&b[]=1"), ("/%%34%31", "/A"), ("/?utm_zone=32", "/")],
        *[("/?sid=1234", "/"), ("/?session_id=42", "/"), (f"/?sid={HEX[:24]}", "/")],
        *[("/?s=windows10installationguide2024", "/"), (f"/?id={HEX}", "/"), ("/?ref=main", "/")],
    ],
)
def test_urls_that_may_differ_in_meaning_stay_apart(one, other):
    assert url_key(SITE + one) != url_key(SITE + other)


def test_the_identity_is_idempotent_and_its_short_cut_changes_nothing():
    rng = random.Random(2)
    for _ in range(10_000):
        if url := resolve(random_reference(rng), PAGE):
            assert canonical(url) == respelt(url) == canonical(canonical(url)), url


def meaning(url):
    """What a server sees: the decoded segments, and each name's decoded values in order."""
    path, _, query = url.partition("?")
    values = {}
    for parameter in query.split("&") if query else []:
        name, *value = (unquote_to_bytes(p.replace("+", " ")) for p in parameter.split("=", 1))
        values.setdefault(name, []).append(value)
    return [unquote_to_bytes(segment) for segment in path.split("/")], values


def test_the_identity_keeps_a_urls_meaning():
    rng = random.Random(3)
    parts = [
        *"/?&&==ab14+%;|",
        "%2F",
        "%3f",
        "%26",
        "%3D",
        "%2B",
        "%25",
        "%61",
        "%34",
        "&a=",
        "?b=",
    ]
    for _ in range(10_000):
        url = resolve(f"{SITE}/" + "".join(rng.choices(parts, k=rng.randrange(12))))
        assert meaning(canonical(url)) == meaning(url), url


def test_stored_keys_and_ids_never_change():
    assert url_key(f"{SITE}/?b=1&a=2&utm_term=x") == -3154363756500384814
    assert url_key(f"{SITE}/") == 7679816403455776750
    assert document_id("http://a.test./") == "31a2a3783e38fe9fe4519b7a7e7f98ab"
