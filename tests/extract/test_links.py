import pytest

from webcrawl.extract import links as links_module
from webcrawl.extract.html import parse_html
from webcrawl.extract.links import css_links, page_links, page_metas
from webcrawl.model.url_meta import Mark

FOLDER = "http://a.test/dir/"


def found(markup, url=FOLDER, *, images=False, assets=False):
    return page_links(parse_html(markup.encode(), None), url, images=images, assets=assets)


def names(urls):
    return [url.removeprefix(FOLDER) for url in urls]


def test_links_are_unique_and_in_document_order():
    page = found(
        "<iframe src=1></iframe><a href=2#x rel=nofollow></a><map><area href=3></map>"
        "<a href=./2></a><a name=x></a><img src=i><link rel=icon href=i><form action=f>"
    )
    assert (names(page.links), page.assets, page.refresh) == (["1", "2", "3"], [], None)


def test_frames_and_shadow_roots_hold_links():
    assert names(found("<frameset><frame src=1></frameset>").links) == ["1"]
    assert names(found("<div><template shadowrootmode=open><a href=1>").links) == ["1"]


@pytest.mark.parametrize("bad", ["http://[x", "http://a..test/", "mailto:a@b.test", "javascript:0"])
def test_only_the_bad_link_is_skipped(bad):
    assert names(found(f'<a href="{bad}"></a><a href=good>').links) == ["good"]


def test_padding_line_breaks_and_backslashes_resolve_as_in_a_browser():
    assert names(found('<a href="  a\nb\\c?d&amp;e&copy=1 ">').links) == ["ab/c?d&e&copy=1"]


@pytest.mark.parametrize(
    ("bases", "url"),
    [
        ("<base target=x><base href=../b/><base href=/c/>", "http://a.test/b/x"),
        ("<base href=//b.test>", "http://b.test/x"),
        ("<base href=''><base href=/c/>", f"{FOLDER}x"),
        ("<base href='http://[x'>", f"{FOLDER}x"),
    ],
)
def test_the_first_base_applies_to_every_link(bases, url):
    assert found(f"<a href=x></a>{bases}").links == [url]


def test_links_resolve_against_the_url_as_it_is():
    assert found("<a href=x>", "http://a.test/dir").links == ["http://a.test/x"]
    assert found("<a href=x>", "http://a.test/dir/").links == ["http://a.test/dir/x"]


def test_a_query_is_sent_in_the_pages_encoding():
    document = parse_html("<a href=я?я>".encode("cp1251"), "text/html; charset=cp1251")
    assert names(page_links(document, FOLDER, images=False, assets=False).links) == ["%D1%8F?%FF"]


def test_only_an_ftp_page_leads_to_ftp():
    markup = "<a href=ftp://f.test/x>"
    assert found(markup).links == found("<base href=ftp://f.test/><a href=x>").links == []
    assert found(markup, "ftp://f.test/").links == ["ftp://f.test/x"]


@pytest.mark.parametrize(
    "content",
    ["0;url=x", " 5 ; URL = 'x'y", "0,x", "0.5 url=x", "0; url='x", "0;url=&quot;x&quot;"],
)
def test_a_meta_refresh_is_followed_with_attributes_in_any_order(content):
    for meta in (
        f'http-equiv=Refresh content="{content}"',
        f'content="{content}" http-equiv=refresh',
    ):
        page = found(f"<meta {meta}><meta http-equiv=refresh content='0;url=later'>")
        assert (page.refresh, page.links) == (f"{FOLDER}x", [f"{FOLDER}x"])


@pytest.mark.parametrize("before", ["<head>", "<body>", "<head><noscript><img src=i></noscript>"])
@pytest.mark.parametrize("inside", ["", "<img src=pixel>", "<p>Turn scripts on</p>"])
def test_a_meta_refresh_inside_noscript_is_not_followed(before, inside):
    page = found(
        f"{before}<noscript>{inside}<meta http-equiv=refresh content='0;url=x'></noscript>"
    )
    assert (page.refresh, page.links) == (None, [])


@pytest.mark.parametrize("content", ["30", "url=x", "5x;url=x", "0;url=#top", "0;url=javascript:0"])
def test_a_refresh_that_leads_nowhere_else_is_none(content):
    assert found(f"<meta http-equiv=refresh content='{content}'>").refresh is None


def test_images_join_the_links_when_asked_for():
    markup = (
        "<a href=1><picture><source srcset='2 1x,3,a 2x'><img src=4 srcset='5, 6 (a, b), 7'>"
        "</picture></a><img src='data:,x'><video><source src=film></video>"
    )
    assert names(found(markup, images=True).links) == ["1", "2", "3,a", "4", "5", "6", "7"]


def test_assets_are_what_a_replay_needs():
    markup = (
        "<link rel='Alternate StyleSheet' href=1><link rel='shortcut icon' href=2>"
        "<link rel=preload as=font href=3><link rel=canonical href=no><script src=4></script>"
        "<style>@import '5'; p{b:url(6)}</style><body background=7><img src=8 srcset='9 2x'>"
        "<video poster=10></video><a href=page style='b:url(11)'></a>"
        "<svg><use href='#own'/><image xlink:href=12 /></svg>"
    )
    document = parse_html(markup.encode(), None)
    before = document.html
    page = page_links(document, FOLDER, images=False, assets=True)
    assert (names(page.links), names(page.assets)) == (["page"], [str(n) for n in range(1, 13)])
    assert document.html == before


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<img src='data:,' data-src=a.png data-srcset='b.png 1x, c.png 2x'>", "b.png c.png a.png"),
        ("<img data-lazy-src=a.png><img data-original='a?w=3'>", "a.png a?w=3"),
        ("<picture><source data-srcset=a.webp></picture>", "a.webp"),
        ("<video src=a poster=b><source src=c><track src=d></video>", "a b c d"),
        ("<video data-src=a.mp4 data-poster=b.jpg></video><audio src=c></audio>", "a.mp4 b.jpg c"),
        ("<object data=a.pdf></object><embed src=b.svg>", "a.pdf b.svg"),
        ("<div data-bg='url(a.jpg)'></div><li data-src=b.jpg>", "a.jpg b.jpg"),
        (rf"<script>s = {{'u': '{FOLDER}a.js?v=1'}}</script>".replace("r/", r"r\/"), "a.js?v=1"),
        ("<div data-src=next.html></div><a data-src='#box' data-original='A title.'></a>", ""),
        ("<img data-src='{{ image.url }}' data-lazy=true><script>x = 'a.js' + y</script>", ""),
    ],
)
def test_lazy_and_media_attributes_name_assets(markup, expected):
    page = page_links(parse_html(markup.encode(), None), FOLDER, images=False, assets=True)
    assert sorted(names(page.assets)) == sorted(expected.split())


def test_a_hash_route_is_part_of_a_link_only_if_asked_for():
    markup = "<a href='#/a b'></a><a href='x#!/c#top'></a><a href='#top'></a><a href='y#/'></a>"
    document = parse_html(markup.encode(), None)

    def links(**wanted):
        return names(page_links(document, FOLDER, images=False, assets=False, **wanted).links)

    assert links(routes=True) == ["#/a%20b", "x#!/c", "", "y"]
    assert links() == ["", "x", "y"]


def test_links_are_capped_above_what_real_pages_need(monkeypatch):
    markup = "".join(f"<a href={n}></a>" for n in range(20_000))
    assert len(found(markup).links) == 20_000
    monkeypatch.setattr(links_module, "MAX_LINKS", 3)
    assert names(found(markup).links) == ["0", "1", "2"]


def test_a_long_base_cannot_multiply_a_pages_size():
    markup = f"<base href=/{'x' * 30_000}/>" + "".join(f"<a href={n}></a>" for n in range(2000))
    assert 0 < sum(map(len, found(markup).links)) < 40_000_000


@pytest.mark.parametrize(
    ("css", "references"),
    [
        (
            "@import 'a'; @IMPORT url(\"b\") print; p{x:URL( c ),url('d e')}",
            ["a", "b", "c", "d%20e"],
        ),
        ("/* url(no) */ p{content:'url(no)'; x:my-url(no); y:url(a)}", ["a"]),
        (r"p{x:url(a\)b); y:url('\41 b')}", ["a)b", "Ab"]),
        ("p{x:image-set('a' 1x, url(b) type('image/png')); content:'no'}", ["a", "b"]),
        ("@namespace s url(http://n.test/); p{x:url(data:,x) url(#f) url() url(open", []),
    ],
)
def test_a_style_sheet_links_by_url_and_import(css, references):
    assert names(css_links(css.encode(), f"{FOLDER}s.css")) == references


def test_a_style_sheet_is_read_in_its_own_encoding():
    for body in ('@charset "koi8-r";p{x:url(я)}'.encode("koi8-r"), "p{x:url(я)}".encode("utf-16")):
        assert names(css_links(body, FOLDER)) == ["%D1%8F"]


def test_metas_have_lower_case_names():
    document = parse_html(b"<meta name=' ROBOTS' content=NoAI><meta charset=x><meta name=a>", None)
    assert page_metas(document) == [("robots", "NoAI"), ("a", "")]


@pytest.mark.parametrize(
    ("markup", "marks"),
    [
        ("<a href=1 rel='ugc NoFollow'></a><a href=2></a>", {"1": Mark.NOFOLLOW}),
        ("<a href=1 rel=nofollow></a><a href=1></a><a href=2></a>", {}),
        ("<a href=1 rel=nofollow></a><a href=2 rel=nofollow></a>", {}),
        ("<link rel=next href=./1><a class=btn href=1>", {"1": Mark.NEXT_PAGE | Mark.BUTTON}),
        ("<link rel=next href=1><a rel=prev href=2>", {"1": Mark.NEXT_PAGE, "2": Mark.NEXT_PAGE}),
        (
            "<link rel=alternate hreflang=de href=1><link rel=alternate href=2>",
            {"1": Mark.TRANSLATION},
        ),
        ("<a href=1 data-method=DELETE></a><a href=2 data-method=get></a>", {"1": Mark.SUBMITS}),
        ("<a href=1 class='btn btn-sm'></a><a href=2 class=title></a>", {"1": Mark.BUTTON}),
        ("<link rel=next href='javascript:more()'><link rel=next href=ftp://a.test/>", {}),
    ],
)
def test_what_a_page_says_about_its_links(markup, marks):
    assert found(markup).marks == {FOLDER + name: mark for name, mark in marks.items()}
