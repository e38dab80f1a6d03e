import gzip
import resource
import zlib
from functools import partial

import brotli
import pytest
from fastwarc.warc import ArchiveIterator, WarcRecordType

from tests.support import faults
from tests.support.graphs import tree
from tests.support.web import Reply, html, prose

try:
    from compression import zstd
except ImportError:
    from backports import zstd

PDF = b"%PDF-1.7\n" + bytes(range(256)) * 20
JPEG = b"\xff\xd8\xff\xe0" + bytes(range(256)) * 20
RUSSIAN = (
    "Съешь же ещё этих мягких французских булок, да выпей чаю. Это простой пример текста. " * 4
)


def raw(head, body):
    return Reply(
        raw=head + b"\r\nContent-Length: %d\r\nConnection: close\r\n\r\n" % len(body) + body
    )


def test_odd_http_is_read(web, crawl):
    ok = b"HTTP/1.1 200 OK\r\nContent-Type: text/html"
    heads = [
        ok + "\r\n“X-Quoted”: 1".encode(),
        ok + b"\r\nX-Long: " + b"a" * 20_000,
        ok + b"\r\nno colon here",
        b"HTTP/1.1 200\r\nContent-Type: text/html",
        ok + b"\r\nContent-Length: %d" % len(html(text=prose(4))),
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + ok,
    ]
    site = web.site()
    urls = [site.serve(f"/{n}", raw(h, html(text=prose(n)).encode())) for n, h in enumerate(heads)]

    crawl(*urls).output.assert_whole(urls)


def test_the_archive_has_the_header_bytes_as_received_and_its_digests_verify(web, crawl):
    site, body = web.site(), html(text=prose(1, 2000)).encode()
    site.serve("/", Reply(body, chunked=True, headers={"x-NaMe": b"caf\xe9  \xc3\xa9"}))

    output = crawl(site.url("/")).output

    [path] = output.files("warc/*.warc.gz")
    assert b"\r\nx-NaMe: caf\xe9  \xc3\xa9\r\n" in gzip.decompress(path.read_bytes())
    [record] = output.records("response")
    assert record.body == body
    assert "transfer-encoding" not in {name.lower() for name, _ in record.http_headers}
    with path.open("rb") as file:
        assert [r.verify_block_digest() for r in ArchiveIterator(file, parse_http=False)] == [
            True
        ] * 3
    with path.open("rb") as file:
        replies = ArchiveIterator(file, record_types=WarcRecordType.response)
        assert [reply.verify_payload_digest() for reply in replies] == [True]


def test_every_content_encoding_is_read_and_archived_as_sent(web, crawl):
    codings = [
        ("none", bytes),
        ("gzip", gzip.compress),
        ("gzip", bytes),
        ("br", brotli.compress),
        ("zstd", zstd.compress),
        ("deflate", zlib.compress),
        ("deflate", partial(zlib.compress, wbits=-15)),
    ]
    site, sent = web.site(), {}
    for number, (label, encode) in enumerate(codings):
        body = encode(html(text=prose(number, 900)).encode())
        sent[site.serve(f"/{number}", Reply(body, headers={"Content-Encoding": label}))] = body

    output = crawl(*sent).output

    assert {record.url: record.body for record in output.records("response")} == sent
    assert [d["text"] for d in output.documents()] == [prose(n, 900) for n in range(len(codings))]


def test_text_is_decoded_in_the_order_of_the_html_standard(web, crawl):
    def page(number, encoding, head=""):
        return html(text=f"{number} {RUSSIAN}", head=head).encode(encoding)

    replies = [
        Reply(page(0, "utf-8-sig"), content_type="text/html; charset=windows-1251"),
        Reply(page(1, "koi8-r", '<meta charset="koi8-r">'), content_type="text/html"),
        Reply(page(2, "cp1251"), content_type="text/html"),
        Reply(page(3, "utf-8"), content_type="text/html; charset=uft-8"),
    ]
    site = web.site()

    output = crawl(*(site.serve(f"/{n}", reply) for n, reply in enumerate(replies))).output

    assert [d["text"] for d in output.documents()] == [f"{n} {RUSSIAN}".strip() for n in range(4)]


def test_the_type_is_decided_from_the_first_bytes(web, crawl):
    site = web.site()
    site.page("/", "/pdf", "/json", "/bare")
    site.serve("/pdf", Reply(PDF))
    site.serve("/json", Reply(html(text=prose(1, 900)), content_type="application/json"))
    site.serve("/bare", Reply(html(text=prose(2)), content_type=None))

    output = crawl(site.url("/")).output

    assert output.paths() == ["/", "/bare", "/json"]
    assert output.standing(site.url("/pdf")) == ("refused", "unwanted_type", "application/pdf")


def test_an_unwanted_type_is_abandoned_at_its_headers(web, crawl):
    site = web.site()
    site.page("/", "/film", "/next")
    site.serve("/film", Reply(b"x" * 9000, content_type="video/mp4", cut=0, hang=True))
    site.page("/next")

    output = crawl(site.url("/"), timeout=600).output

    assert output.fate(site.url("/film")) == "refused unwanted_type"
    assert output.paths() == ["/", "/next"]


def test_a_crawl_for_images_and_pdf_files_reads_html_only_for_links(web, crawl):
    site = web.site()
    site.page("/", "/more", "/a.pdf", text='<img src="/a.jpg"><img src="/a.png">')
    site.page("/more", text='<img src="/b.jpg">')
    site.serve("/a.pdf", Reply(PDF, content_type="application/pdf"))
    site.serve("/a.jpg", Reply(JPEG, content_type="image/jpeg"))
    site.serve("/b.jpg", Reply(JPEG + b"2", content_type="application/octet-stream"))
    site.serve("/a.png", Reply(b"\x89PNG\r\n\x1a\n", content_type="image/png"))

    output = crawl(site.url("/"), accept="image/jpeg,application/pdf", max_pages=3).output

    assert output.paths() == ["/a.jpg", "/a.pdf", "/b.jpg"]
    assert output.documents() == []


def test_plain_text_gives_a_document_when_accepted(web, crawl):
    site = web.site()
    site.serve("/", Reply(RUSSIAN.encode("koi8-r"), content_type="text/plain; charset=koi8-r"))

    [document] = crawl(site.url("/"), accept="text/plain").output.documents()

    assert (document["text"], document["language"]) == (RUSSIAN.strip(), "ru")


def test_assets_come_from_any_site_and_do_not_count_as_pages(web, crawl):
    site, cdn = web.site(), web.site()
    head = f'<link rel="stylesheet" href="{cdn.url("/a.css")}"><script src="/a.js"></script>'
    site.page("/", "/second", "/third", head=head)
    site.page("/second", text=f'{prose(2)}<img src="/a.jpg">')
    site.serve("/a.js", Reply("let a;", content_type="text/javascript"))
    site.serve("/a.jpg", Reply(JPEG, content_type="image/jpeg"))
    cdn.serve("/a.css", Reply("@font-face{src:url(a.woff2)}", content_type="text/css"))
    cdn.serve("/a.woff2", Reply(b"wOF2 font", content_type="font/woff2"))

    result = crawl(site.url("/"), assets="on", max_pages=2, max_depth=1, allow_networks=cdn.host)

    assert result.output.paths() == ["/", "/a.css", "/a.jpg", "/a.js", "/a.woff2", "/second"]
    assert len(result.output.documents()) == 2


def test_a_page_that_was_first_named_as_an_image_is_still_a_page(web, crawl):
    site = web.site()
    site.page("/", text=f'{prose(1)}<img src="/page">')
    site.page("/page", "/child")
    site.page("/child")

    assert len(crawl(site.url("/"), assets="on").output.documents()) == 3


def test_text_off_only_archives(web, crawl):
    site = web.site()
    site.page("/", site.page("/a"))

    output = crawl(site.url("/"), text="off").output

    assert (output.paths(), output.files("text/*")) == (["/", "/a"], [])


def test_links_are_requested_as_written_and_a_bad_one_costs_only_itself(web, crawl):
    site = web.site()
    written = ["/%25", "/a%23b", "/a%26b", "/a%2Fb", "/a/b", "/?/wiki/Page", "/?a=1;b=2"]
    site.page("/", "http://[x", "http://a..test/", *written, " /pad\nded ", "\\back\\slash")

    crawl(site.url("/"))

    assert site.paths() == ["/", *written[:-2], "/padded", "/back/slash", *written[-2:]]


@pytest.fixture(scope="module")
def bomb():
    member = gzip.compress(b"<p>" + b" " * 10_000_000)
    return member * 100


def test_hostile_pages_cost_little_and_the_next_page_arrives(web, crawl, bomb):
    site = web.site()
    hostile = {
        "/bomb": Reply(bomb, headers={"Content-Encoding": "gzip"}),
        "/huge": Reply(b"<p>word " * 5_000_000, chunked=True),
        "/deep": Reply("<div>" * 100_000 + prose(1)),
        "/span": Reply(f'<table><tr><td colspan="999999999" rowspan="999999999">{prose(2)}'),
        "/drip": Reply("x" * 9000, drip=1),
        "/dense": Reply("<i>a</i>" * 1_200_000),
    }
    site.page("/", *hostile, "/next")
    site.page("/next")
    for path, reply in hostile.items():
        site.serve(path, reply)
    capped = partial(faults.limit, resource.RLIMIT_DATA, 1_000_000_000)

    run = crawl(site.url("/"), timeout=3, max_attempts=1, before=partial(faults.peak, capped))

    assert run.output.paths() == ["/", "/deep", "/dense", "/next", "/span"]
    fates = [run.output.fate(site.url(path)) for path in ("/bomb", "/huge", "/drip")]
    assert fates == ["refused too_large", "refused too_large", "dead timeout"]
    assert int(run.stdout) < 500_000_000


def test_a_page_that_is_read_only_in_part_says_so(web, crawl):
    site = web.site()
    whole = site.page("/")
    tags = site.serve("/tags", Reply(prose(1) + "<!---->" * 1_100_000))
    blocks = site.serve("/blocks", Reply(prose(2) + "<p>a" * 110_000))

    output = crawl(whole, tags, blocks).output

    marks = {document["url"]: document["truncated"] for document in output.documents()}
    assert marks == {whole: False, tags: True, blocks: True}
    for url, is_marked in marks.items():
        assert (b"a parsing limit" in crawl.command("explain", url).stdout) is is_marked


def test_a_large_page_is_not_lost_to_the_garbage_collector_while_it_is_parsed(web, crawl):
    large, busy = web.site(), web.site()
    large.serve("/", Reply("<i>a</i> " * 400_000))
    urls = [large.url("/"), *tree(busy, 15, branches=1)]

    run = crawl.start(*urls[:2], before=faults.collect_garbage_often)

    assert run.succeeds(60).output.urls() == sorted(urls)
