import gzip
import random
import tracemalloc
from xml.sax.saxutils import escape

import pytest

from webcrawl.extract import sitemaps
from webcrawl.extract.sitemap_text import text_pieces
from webcrawl.extract.sitemap_xml import xml_entries
from webcrawl.extract.sitemaps import Entry, SitemapTooLarge, looks_like_sitemap, read_sitemap

A, B = "http://a.test/é", "http://a.test/b"
NEW_YEAR = 1704067200  # 2024


def urlset(*locations):
    entries = "".join(f"<url><loc>{location}</loc></url>\n" for location in locations)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def locations(content):
    return [entry.location for entry in read_sitemap(encoded(content))]


XML = urlset(A, B)
FORMS = {
    "XML": XML,
    "prolog": f'\ufeff\n<?xml version="1.0"?><?xml-stylesheet href="a"?><!-- <html> -->{XML}',
    "PHP warning": f"<br />\n<b>Warning</b>: oops in <b>a.php</b><br />{XML}",
    "gzip": gzip.compress(XML.encode()),
    "gzip twice": gzip.compress(gzip.compress(XML.encode())),
    "gzip members": gzip.compress(XML[:80].encode()) + gzip.compress(XML[80:].encode()),
    "gzip, then junk": gzip.compress(XML.encode()) + b"<!-- cached -->",
    "UTF-16": XML.encode("utf-16"),
    "UTF-16 with no BOM": XML.encode("utf-16-be"),
    "declared encoding": f"<?xml version='1.0' encoding='macintosh'?>{XML}".encode("mac-roman"),
    "undeclared encoding": XML.encode("cp1252"),
    "false encoding": f'<?xml version="1.0" encoding="UTF-16"?>{XML}',
    "no text encoding": f'<?xml version="1.0" encoding="hex"?>{XML}',
    "prefixes": XML.replace("<", "<s:").replace("<s:/", "</s:"),
    "unclosed records": XML.replace("</url>", ""),
    "no records": XML.replace("</url>", "").replace("<url>", ""),
    "commented entry": XML.replace("\n", "<!-- <url><loc>/no</loc></url> -->"),
    "images": XML.replace("<url>", "<url><image:image><image:loc>/i</image:loc></image:image>"),
    "loose image": XML.replace("<url>", "<url><image:loc>/i.jpg</image:loc>"),
    "text": f"\ufeff# pages\r\n{A}\r\n\r\n  {B}",
    "gzipped text": gzip.compress(f"{A}\r{B}".encode()),
    "RSS": f"""<rss><channel><link>/home</link><image><url>/logo</url><link>/x</link></image>
        <item><description><![CDATA[<link>/no</link>]]></description>
          <atom:link href="/no"/><guid>http://a.test/?p=1</guid><link>{A}</link></item>
        <item><guid isPermaLink="false">http://a.test/no</guid></item>
        <item><guid>{B}</guid></item></channel></rss>""",
    "RSS 1": f"""<rdf:RDF xmlns="http://purl.org/rss/1.0/"><item><link>{A}</link></item>
        <item><link>{B}</link></item></rdf:RDF>""",
    "Atom": f"""<feed><link href="/home"/>
        <entry><link rel="edit" href="/no"/><link href='{A}'/></entry>
        <entry><source><link href="/no"/></source><link href="{B}" rel="alternate"/></entry>""",
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_the_form_is_decided_from_the_bytes(content):
    assert looks_like_sitemap(encoded(content))
    assert locations(content) == [A, B]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "<!DOCTYPE html><html><body><feed>\nhttp://a.test/\n",
        gzip.compress(b"<p>http://a.test/</p>"),
        "<svg><a/></svg>",
        "Read this first:\nhttp://a.test/\nThanks",
        "//comment\n//another",
        b"\x1f\x8bjunk",
        random.Random(1).randbytes(5000),
    ],
    ids=range(8),
)
def test_other_content_does_not_look_like_a_sitemap(content):
    assert not looks_like_sitemap(encoded(content))


@pytest.mark.parametrize(
    ("written", "location"),
    [
        ("/?a=1&b=2&amp;c=3", "/?a=1&b=2&c=3"),
        ("/caf&eacute;&#233;&#xE9;", "/cafééé"),
        ("/?a&copy=1&reg&notit;", "/?a&copy=1&reg&notit;"),
        ("/?a&amp;amp;b", "/?a&amp;b"),
        ("\n <![CDATA[ /?a&amp;b<!--c ]]>\n", "/?a&amp;b<!--c"),
        ("//b.test/x", "//b.test/x"),
    ],
)
def test_a_location_arrives_whole(written, location):
    assert locations(urlset(written)) == [location]


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1251"])
def test_the_encoding_holds_for_a_location_far_into_the_file(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>{urlset(*[B] * 10_000, "/я")}'
    assert locations(gzip.compress(text.encode(encoding)))[-1] == "/я"


def test_declared_entities_are_not_expanded():
    doctype = '<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'
    assert locations(doctype + urlset("/&b;")) == ["/&b;"]


def test_an_index_lists_sitemaps():
    index = b"<sitemapindex><sitemap><lastmod>2024</lastmod><loc>/s</loc></sitemap></sitemapindex>"
    assert list(read_sitemap(index)) == [Entry("/s", NEW_YEAR, True)]


@pytest.mark.parametrize(
    ("date", "lastmod"),
    [
        ("2024-01", NEW_YEAR),
        (" 2024-01-01\n", NEW_YEAR),
        ("2024-01-01T02:00+02:00", NEW_YEAR),
        ("2024-01-01T00:00:00.5Z", NEW_YEAR + 0.5),
        ("Mon, 01 Jan 2024 00:00:00 GMT", NEW_YEAR),
        ("0000-00-00", None),
        ("yesterday", None),
    ],
)
def test_lastmod_is_unix_time_and_belongs_to_one_entry(date, lastmod):
    body = XML.replace("</loc>", f"</loc><lastmod>{date}</lastmod>", 1).encode()
    assert list(read_sitemap(body)) == [Entry(A, lastmod, False), Entry(B, None, False)]


@pytest.mark.parametrize(
    "body", [XML.encode(), gzip.compress(XML.encode()), gzip.compress(f"{A}\n{B}\n".encode())]
)
def test_a_truncated_file_gives_whole_locations_only(body):
    found = {tuple(locations(body[:size])) for size in range(len(body))}
    assert found == {(), (A,), (A, B)}


def test_where_the_pieces_part_makes_no_difference():
    rng = random.Random(2)
    for _ in range(200):
        wanted = ["/" + "".join(rng.choices("a&<>;-!]é", k=6)) + "z" for _ in range(4)]
        written = [
            f"<![CDATA[{url}]]>" if rng.random() < 0.5 and "]]>" not in url else escape(url)
            for url in wanted
        ]
        text = urlset(*written).replace("\n", "<!-- <loc>/no</loc> -->")
        size = rng.randint(1, 40)
        pieces = (text[start : start + size] for start in range(0, len(text), size))
        assert [entry.location for entry in xml_entries(pieces)] == wanted


def test_a_gzip_bomb_stops_at_the_limit_in_flat_memory():
    bomb = gzip.compress(gzip.compress(XML.encode()) + gzip.compress(b" " * 2**20) * 1000)
    found = []
    tracemalloc.start()
    with pytest.raises(SitemapTooLarge):
        found.extend(entry.location for entry in read_sitemap(bomb))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [A, B]
    assert peak < 2_000_000
    assert looks_like_sitemap(bomb)


def test_empty_gzip_members_count_towards_the_limit():
    with pytest.raises(SitemapTooLarge):
        list(text_pieces(gzip.compress(b"") * 1000, max_bytes=100_000))


@pytest.mark.parametrize("limit", ["MAX_SITEMAP_ENTRIES", "MAX_SITEMAP_TOKENS"])
def test_entries_before_a_limit_arrive(limit, monkeypatch):
    monkeypatch.setattr(sitemaps, limit, 3000)
    entries = read_sitemap(urlset(*[B] * 3001).encode())
    assert next(entries).location == B
    with pytest.raises(SitemapTooLarge):
        list(entries)


@pytest.mark.parametrize("size", [10_000, 200_000])
def test_an_overlong_location_is_skipped(size):
    assert locations(urlset(A, B + "x" * size, B)) == [A, B]
    assert locations("\n".join([A, B + "x" * size, B])) == [A, B]
