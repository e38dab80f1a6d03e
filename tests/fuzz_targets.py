"""What the fuzzer feeds to each parser, and what it then expects."""

import asyncio
import gzip
import json
import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import brotli

from webcrawl.archive.keys import sort_key
from webcrawl.extract.codings import zstd
from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress, peek
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.ftp_listing import listing_links
from webcrawl.extract.html import parse_html
from webcrawl.extract.links import css_links, page_links, page_metas
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.media import declared_type, is_reliable, media_type
from webcrawl.extract.page import Needs, extract
from webcrawl.extract.references import srcset_references
from webcrawl.extract.sitemaps import SitemapTooLarge, looks_like_sitemap, read_sitemap
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.url_meta import Mark
from webcrawl.net.lenient import LenientTransfer
from webcrawl.net.request import Fetch
from webcrawl.net.response import Response
from webcrawl.net.spool import Body, Spool
from webcrawl.policy import urls
from webcrawl.policy.actions import action_in, changes_something
from webcrawl.policy.cookies import cookie_header, with_cookies
from webcrawl.policy.judging import Reply, forward_of, judge
from webcrawl.policy.optouts import SIGNALS, opt_out_signals
from webcrawl.policy.politeness import retry_after
from webcrawl.policy.redirects import refresh_reference
from webcrawl.policy.robots import Robots
from webcrawl.policy.robots_file import robots_text
from webcrawl.policy.scope import admitting_prefixes, seed_prefixes
from webcrawl.policy.tdmrep import parse_tdmrep
from webcrawl.policy.traits import substituted, substitutions, suspects, traits_of
from webcrawl.policy.traps import pattern_of, trap_shape
from webcrawl.policy.twins import outranks
from webcrawl.policy.url_identity import respelt
from webcrawl.policy.url_parts import UrlParts, is_numbered_page_of
from webcrawl.policy.url_resolution import resolve_by_standard
from webcrawl.seeds.reader import Seed, read_seeds

PAGE = "https://a.test/b/c.html?d=1"
TARGETS = {}


class Target(NamedTuple):
    check: Callable[[bytes], None]
    samples: list[bytes]


def target(*samples):
    def register(check):
        encoded = [sample.encode() if isinstance(sample, str) else sample for sample in samples]
        TARGETS[check.__name__.removeprefix("check_")] = Target(check, encoded)
        return check

    return register


def first_line_and_rest(data):
    line, _, rest = data.partition(b"\n")
    return line.decode("latin-1"), rest


def assert_fetchable(url):
    assert url.isascii() and url.isprintable() and " " not in url and "#" not in url
    assert urls.host_of(url) and "@" not in urls.origin_of(url)


ROBOTS = (
    "User-agent: other\nDisallow: /\n\nUser-agent: *\nCrawl-delay: 1.5 # slow\n"
    "Disallow: /b/*.html$\nAllow: /b/c*?d=\nDisallow: /é%2F\nContent-Usage: /b train-ai=n\n"
    "Sitemap: /s.xml\n"
)


@target(ROBOTS, ROBOTS.encode("utf-16"), f"<html><pre><b>x</b>&amp;<br>{ROBOTS}</pre>")
def check_robots(data):
    text = robots_text(data)
    assert b"\0" not in text.encode()
    robots = Robots(text, "webcrawl/1")
    assert robots.crawl_delay is None or 0 <= robots.crawl_delay <= 1e9
    for url in (PAGE, "https://a.test/%C3%A9%2F", "https://a.test/b/" + "c" * 2000):
        assert robots.deciding_rule(url) or robots.allows(url)


URLSET = (
    '<?xml version="1.0" encoding="utf-8"?><!-- c --><urlset xmlns="x"><url><loc>http://a.test/?a&amp;'
    "b&#233;&eacute;</loc><lastmod>2024-05-01T10:00:00+02:00</lastmod><image:image><image:loc>i"
    "</image:loc></image:image></url><url><loc><![CDATA[//a.test/é]]></loc></url></urlset>"
)


@target(
    URLSET,
    URLSET.encode("utf-16"),
    gzip.compress(gzip.compress(URLSET.encode(), mtime=0), mtime=0),
    "<sitemapindex><sitemap><loc>/s</loc><lastmod>2024-05</lastmod></sitemap></sitemapindex>",
    '<rss><item><guid isPermaLink="true">http://a.test/</guid><pubDate>Wed, 01 May 2024 10:00:00 '
    '+0100</pubDate></item><entry><link rel="alternate" href="/x"/></entry></rss>',
    "http://a.test/1\r\n# c\nhttp://a.test/2\n",
)
def check_sitemaps(data):
    looks_like_sitemap(data)
    with suppress(SitemapTooLarge):
        for entry in read_sitemap(data):
            assert entry.location.encode()


TABLE = 'Sites\nrank;name;url\n1;"A; b\nc";a.com\n2;B;https://u:p@b.org:8/x,y?z=1 # c\n'


@target(
    TABLE,
    TABLE.replace(";", "\t").encode("utf-16"),
    gzip.compress(TABLE.replace(";", ",").encode(), mtime=0),
    "# c\r\na.com\r\n<http://[::1]:80/>\r\n127.0.0.1:81\r\nbücher.de\r\nme@c.net\r\n",
    "1 A a.com\n2 B c b.org\n",
)
def check_seeds(data):
    with tempfile.NamedTemporaryFile() as file, suppress(CrawlError):
        Path(file.name).write_bytes(data)
        for seed in read_seeds(file.name):
            assert urls.resolve(seed.url) == seed.url if isinstance(seed, Seed) else seed.problem
    if b"/" not in data and b"~" not in data:  # as the option's words, naming no file elsewhere
        with suppress(CrawlError):
            assert list(read_seeds(data[:2000].decode(errors="surrogateescape")))


@target(
    "total 2\r\ndrwxr-xr-x 2 u g 4096 Jan  5 10:00 a dir\r\n-rw-r--r-- 1 u 9 5 Jan 2020 é.txt\r\n",
    "lrwxrwxrwx 1 u g 4 2024-01-05 10:00:00.0 +0100 link -> to/\n",
    "01-05-24  10:00AM  <DIR>  dir\r\n2024-01-05  10:00  1,024 file\r\n",
)
def check_ftp(data):
    for link in listing_links(data):
        url = urls.resolve(link, "ftp://a.test/d/")
        assert url.startswith("ftp://a.test/d/") and url != "ftp://a.test/d/"


@target(
    "../../x/./y.html;jsessionid=1?b=2&a=%7e%2f&utm_source=x#top",
    "https://u:p@Bücher.a.co.uk.:443/é/%2e%2E/(S(abcdefghijklmnopqrstuvwx))/?q=é&sid=0a1b2c3d4e5f6g7h8i9j",
    "http://127.0.0.1:8080/p/1?a[]=1;PHPSESSID=2",
    "//[::ffff:1.2.3.4]:1/a",
    "ftp://0x7f.1/",
    "/a/b/",
    "c.html",
    "?x=1",
)
def check_urls(data):
    reference = data.decode(errors="surrogateescape")
    for base, encoding in [(PAGE, "utf-8"), ("ftp://a.test//", "Shift_JIS"), (None, "cp1251")]:
        url = urls.resolve(reference, base, encoding)
        assert url == resolve_by_standard(reference, base, encoding)
        if url:
            assert_fetchable(url)
            assert urls.resolve(url) == url
            assert urls.host_of(url).endswith(urls.site_of(urls.host_of(url)))
            assert urls.canonical(url) == respelt(url) == respelt(respelt(url))


CSS = '@charset "koi8-r";@import "a";/* c */p{b:url( b\\29 c ) URL("d");c:image-set("e" 1x)}'
HTML = (
    '<!doctype html><meta charset="cp-1251"><base href="/x/"><meta name=robots content=none>'
    "<meta http-equiv=refresh content=\"0; url='r'\"><link rel=icon href=i><noscript><p><b><a "
    'href="../é?q=я#f">Привет</a></noscript><img src=i srcset="a 1x, b,c (d,e)">'
    f"<style>{CSS}</style>"
    '<table background=t><td style="b:url(s)"><svg><use href=u /></svg><template><iframe src=f>'
)


@target(
    f"text/html; charset=utf-8\n{HTML}",
    b"text/html\n" + HTML.encode("cp1251", "replace"),
    b"\n" + HTML.encode("utf-16"),
    b'x; charset="sjis"\n<?xml version="1.0" encoding="euc-jp"?><a href="?\x93\xfa">\x1b$B',
)
def check_links(data):
    content_type, body = first_line_and_rest(data)
    document = parse_html(body, content_type)
    found = page_links(document, PAGE, images=True, assets=True)
    assert found.refresh is None or found.refresh in found.links
    assert all(name == name.lower() for name, _ in page_metas(document))
    for url in [*found.links, *found.assets, *found.marks, *css_links(body, PAGE)]:
        assert_fetchable(url)
    text = body.decode(errors="replace")
    assert all(url in text for url in srcset_references(text)[:10])
    assert (refresh_reference("0" + text) or "") in text


TEXT = b"<html>" + b"some words, " * 40


@target(
    b"gzip\n" + gzip.compress(TEXT, mtime=0) * 2,
    b"x-gzip\n\x1f\x8b\x08\x1e\0\0\0\0\0\0\x01\0xname\0note\0cc" + zlib.compress(TEXT, wbits=-15),
    b"deflate\n" + zlib.compress(TEXT),
    b"deflate\n" + zlib.compress(bytes(200_000), wbits=-15),
    b"br\n" + brotli.compress(TEXT),
    b"br\n" + brotli.compress(bytes(200_000)),
    b"zstd\n" + zstd.compress(TEXT) * 2,
    b"br, zstd\n" + zstd.compress(brotli.compress(TEXT)),
    b"br\n" + TEXT,
)
def check_compression(data):
    coding, body = first_line_and_rest(data)
    assert len(peek(body, coding, 100)) <= 100
    with suppress(BadEncoding, BodyTooLarge):
        assert len(decompress(body, coding, 150_000)) <= 150_000


@target(
    'text/html; a="b,c", application/json\n<?xml v?> <!-- c --><!DOCTYPE html><p>',
    'Text/Plain\n[{"a": "<p>"}]',
    b"image/png\n\0\0\0\x18ftypavif",
    b"\n" + "<svg >".encode("utf-16"),
    "application/octet-stream\n %PDF-1.7",
)
def check_media(data):
    content_type, body = first_line_and_rest(data)
    assert declared_type(content_type) or not is_reliable(content_type)
    found = media_type(content_type, body)
    assert declared_type(found) == found != ""


@target(
    'train-ai=y;a="b,\\"c", ai-train=no\n[{"location": "/b/*.html$", "tdm-reservation": 1}]',
    '/b/*c bots=n\n{"location": "b", "tdm-reservation": "0", "x": [1.5, null]}',
    "other: none, webcrawl: noai, unavailable_after: Fri, 25 Jun 2010 15:00:00 PST\n[]",
)
def check_optouts(data):
    value, body = first_line_and_rest(data)
    rules = parse_tdmrep(body)
    assert json.loads(json.dumps(rules, ensure_ascii=False).encode()) == rules
    names = ["content-signal", "content-usage", "tdm-reservation", "x-robots-tag", "robots"]
    fields = [(name, value) for name in names]
    for headers in (fields, []):
        signals = opt_out_signals(
            PAGE,
            robots_lines=fields,
            tdmrep=rules,
            headers=headers,
            metas=headers,
            agent="webcrawl",
        )
        assert set(signals) <= set(SIGNALS)


class RecordedReply(LenientTransfer):
    """Our own reader of HTTP, on bytes in place of a connection."""

    def __init__(self, data):
        self.response = Response(Fetch(PAGE, max_size=100_000), Body(Spool()))
        self._pieces = (data[at : at + 700] for at in range(0, len(data), 700))

    async def _receive(self):
        if piece := next(self._pieces, b""):
            return piece
        raise EOFError

    async def read(self):
        await self._read_head()
        await self._read_body()
        return await self.response.finish()


@target(
    b"HTTP/1.1 103\r\n\r\nHTTP/1.1 200\r\nnone\r\nA: b\r\n c\r\nContent-Length: 2, 2\r\n\r\nhi",
    b"HTTP/1.0 200 OK\nTransfer-Encoding: gzip, chunked\n\n2;x=y\r\nhi\r\n0\r\n\r\n",
    b"HTTP/1.1 302 \xe9\r\nContent-Length: 9\r\nContent-Length: 1\r\nLocation: /\r\n\r\nx",
)
def check_replies(data):
    with suppress(FetchFailed, EOFError):
        exchange = asyncio.run(RecordedReply(data).read())
        assert 100 <= exchange.status <= 999
        assert exchange.body in data or b"chunked" in data.lower()


@target(
    "<title>404 | a</title><h1>Log in</h1><form><input type=password><a href=/b/c.html>c</a>",
    "<body onload=\"var u='/a'; location.href=u\"><div id=app>…</div><script src=/a.js></script>",
    "<meta http-equiv=refresh content='0;url=/'><frameset><frame src=//b.test/></frameset>",
)
def check_judging(data):
    for text in (True, False):
        signs = extract(PAGE, data, None, "text/html", Needs(text=text, signs=600)).signs
        reply = Reply(Exchange(PAGE, 200), signs, was_redirected=text, seed=PAGE)
        assert not (found := judge(reply)) or found.evidence
        if url := forward_of(reply):
            assert_fetchable(url)


@target(
    "<h1>a<sup>2<sub>b</sub></sup></h1><p class='flex hidden md:block'><del>c</del><q>$d_1$</q>",
    "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math><a data-cfemail=0061>",
    "<table><tr><td rowspan=2>a<td><pre class=lang-c>b</pre><tr><td><ol type=i start=4><li>c",
    '<script type=application/ld+json>{"articleBody": "\\ud800"}</script><p style=white-space:pre>',
)
def check_text(data):
    page = extract(PAGE, data, None, "text/html", Needs(style=TextStyle(True, True)))
    assert not re.search(b"[\0-\x08\x0b-\x1f]", (page.text + page.markdown).encode())
    assert 0 <= page.about.get("quality", 0) <= 1


@target(
    "/w/Special:UserLogin/x/?title=A:b&action=edit;page=2&rev=1\n/w/x/index.php?title=A:b",
    "//www.a.test/print/2030/a/amp/?sort=x&lang=de\n/a",
)
def check_variants(data):
    first, _, second = data.decode("latin-1").partition("\n")
    if not ((url := urls.resolve(first, PAGE)) and (other := urls.resolve(second, PAGE))):
        return
    assert action_in(url, Mark.NOFOLLOW | Mark.ABOUT_PAGE) != ""
    assert not changes_something(url) or action_in(url, Mark.NONE)
    assert not is_numbered_page_of(url, other) or any(map(str.isdigit, urls.canonical(url)))
    a, b = ContentEntry(url), ContentEntry(other)
    assert not (outranks(a, b) and outranks(b, a))
    ours, theirs = UrlParts.of(url), UrlParts.of(other)
    assert set(suspects(ours, theirs)) <= set(traits_of(ours))
    for trait, instead in substitutions(ours, theirs).items():
        assert substituted(ours, trait, instead).path.startswith("/")


@target(
    "a=b; Path=/b; Domain=.a.test; Secure; Max-Age=5; expires=Mon, 02-Dec-2030 10:00:00 GMT",
    "Tue, 01 Jan 2030 12:01:00 +0100",
    "120",
    "//www.a.test:81/cal/2030-01-02/x/x/?day=1&b=%41",
)
def check_headers(data):
    value = data.decode("latin-1")
    sent = cookie_header(with_cookies((), PAGE, [value]), PAGE, now=1000)
    assert b"\r" not in sent and b"\n" not in sent
    assert 0 < (retry_after(value, value, now=1000) or 1) <= 86_400
    if url := urls.resolve_header(value, PAGE):
        assert " " not in sort_key(url)
        assert trap_shape(url) or pattern_of(url).startswith("/")
        assert set(seed_prefixes(url)) & set(admitting_prefixes(url, urls.host_of(url), "origin"))
