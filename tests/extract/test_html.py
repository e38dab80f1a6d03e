import pytest

from webcrawl.extract import html
from webcrawl.extract.html import MAX_NESTING, parse_html, plain_text, tree_of

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
FRENCH = "Le cœur déçu mais l’âme plutôt naïve, Louÿs rêva de crapaüter."
JAPANESE = "今日は天気がとても良いので、公園まで散歩に行きました。"
CHINESE = "今天天气很好，我们一起去公园散步，然后在湖边吃了午饭。"
KOREAN = "오늘은 날씨가 좋아서 우리는 공원에 산책을 하러 갔습니다."


def text_of(text, encoding, charset=None, head=""):
    body = f"{head}<p>{text}</p>".encode(encoding)
    document = parse_html(body, f"text/html; charset={charset}" if charset else "text/html")
    return document.select_one("p").text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outweighs_the_header(encoding):
    assert text_of("я", encoding, "cp1251") == "я"


@pytest.mark.parametrize(("encoding", "read_as"), [("utf-32", "UTF-16LE"), ("utf-16-be", "KOI8-R")])
def test_utf32_and_unmarked_utf16_are_misread_as_in_a_browser(encoding, read_as):
    assert parse_html("<p>я".encode(encoding), "text/html; charset=koi8-r").encoding == read_as


def test_utf16_with_no_byte_order_mark_is_read_if_the_header_names_it():
    assert text_of("я", "utf-16-be", "utf-16be") == "я"


def test_a_large_page_in_utf16_is_read_and_says_so():
    document = parse_html(("<p>я" * 30_000).encode("utf-16"), None)
    assert (document.encoding, document.text) == ("UTF-16LE", "я" * 30_000)


def test_the_header_outweighs_the_meta_tag():
    assert text_of("я", "koi8-r", '"KOI8-R"', "<meta charset=cp1251>") == "я"


@pytest.mark.parametrize(
    "head",
    [
        "<meta charset=koi8-r>",
        "<meta content='text/html; charset=koi8-r' http-equiv=Content-Type>",
        f"<!-- <meta charset=cp1251> {' ' * 5000}--><meta charset=koi8-r>",
        "<meta charset=nonsense><meta charset=koi8-r>",
        "<?xml version='1.0' encoding='koi8-r'?>",
    ],
    ids=range(5),
)
def test_a_charset_only_in_the_page_is_used(head):
    assert text_of("я", "koi8-r", head=head) == "я"


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        *[(label, "cp1251", RUSSIAN) for label in ("cp-1251", "win1251", "Windows_1251")],
        *[("iso8859_5", "iso8859-5", RUSSIAN), ("koi8r", "koi8-r", RUSSIAN.lower())],
        *[("cp932", "cp932", f"①{JAPANESE}"), ("euc_jp", "euc-jp", JAPANESE)],
        *[("utf_8", "utf-8", "я"), ("latin-1", "cp1252", "€")],
        ("widows-1521", "cp1251", RUSSIAN),
    ],
)
def test_a_misspelt_charset_is_passed_over_and_the_encoding_detected(label, encoding, text):
    assert text_of(text, encoding, label) == text
    assert text_of(text, encoding, head=f"<meta charset='{label}'>") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[("é", "utf-8"), (FRENCH, "cp1252"), (RUSSIAN, "cp1251"), (RUSSIAN.lower(), "koi8-r")],
        *[(JAPANESE, "shift_jis"), (JAPANESE, "euc-jp"), (JAPANESE, "iso-2022-jp")],
        *[(CHINESE, "gbk"), (KOREAN, "euc-kr")],
    ],
)
def test_with_no_charset_the_encoding_is_detected(text, encoding):
    assert text_of(text, encoding, head=f"<script>{'f();' * 100_000}</script>") == text


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("café", "utf-8", "iso-8859-1"),
        (RUSSIAN, "utf-8", "cp1251"),
        (RUSSIAN, "cp1251", "utf-8"),
        (FRENCH, "cp1252", "utf-8"),
        (CHINESE, "gbk", "utf-8"),
        ("plain", "ascii", "utf-16"),
        ("plain", "ascii", "iso-2022-kr"),
    ],
)
def test_a_charset_that_the_bytes_disprove_garbles_nothing(text, encoding, label):
    assert text_of(text, encoding, label) == text
    assert text_of(text, encoding, head=f"<meta charset={label}>") == text


def test_legacy_text_that_happens_to_be_valid_utf8_keeps_its_charset():
    assert text_of("学习", "gbk", "gb2312") == "学习"


@pytest.mark.parametrize("content_type", [None, "text/html; charset=utf-8"])
def test_a_stray_byte_or_a_cut_character_costs_only_itself(content_type):
    assert parse_html(RUSSIAN.encode() + b"\xe9.", content_type).text == f"{RUSSIAN}\ufffd."
    assert parse_html("éé".encode()[:-1], content_type).text == "é\ufffd"


def test_a_legacy_page_cut_in_a_character_is_still_detected():
    body = f"<p>{CHINESE}<p>{CHINESE}".encode("gbk")[:-1]
    assert parse_html(body, None).text.startswith(CHINESE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1251"])
def test_plain_text_is_decoded_whatever_markup_it_quotes(encoding):
    text = f"<meta charset=koi8-r>{' ' * 70_000}{RUSSIAN}"
    content_type = "text/plain; charset=utf-16be" if encoding == "utf-16-be" else "text/plain"
    assert plain_text(text.encode(encoding), content_type) == text


def test_deep_nesting_is_flattened_and_loses_no_text():
    document = parse_html(b"<div>" * 100_000 + b"<a>end</a>", None)
    assert document.text == "end"
    assert len(list(document.select_one("a").ancestors)) <= MAX_NESTING


def test_a_page_of_many_tags_is_read_like_a_small_one():
    part = "<div><template shadowrootmode=open><a>я</a></template></div>".encode("cp1251")
    document = parse_html(part * 5000, "text/html; charset=cp1251")
    assert document.encoding == "windows-1251"
    assert [a.text for a in document.iter_elements("a")] == ["я"] * 5000


def test_a_page_is_read_up_to_where_it_passes_the_limit_on_tags(monkeypatch):
    body = b"<p>x" * 250_000
    assert not tree_of(body, None).is_partial
    monkeypatch.setattr(html, "MAX_TAGS", 25_000)

    document, is_partial = tree_of(body, None)

    assert is_partial
    assert len(document.text) == 25_000


@pytest.mark.parametrize("ordinary_tags", [0, 100_000])
def test_a_page_stuck_at_the_nesting_limit_is_read_a_little_further(ordinary_tags):
    body = b"<p>" * ordinary_tags + b"<span>" * 19_900 + b"<br>x" * 500_000

    document, is_partial = tree_of(body, None)

    assert (len(document.text), is_partial) == (20_100, True)


def test_a_page_whose_elements_the_parser_copies_is_read_up_to_a_checkpoint():
    document, is_partial = tree_of(b"<p><b><i><u><s>" + b"<p>x" * 500_000, None)
    assert (len(document.text), is_partial) == (199_995, True)


def test_a_large_page_that_only_seems_deep_is_read_whole():
    document, is_partial = tree_of(b"<svg>" + b"<g/>" * 600 + b"</svg>" + b"<br>x" * 100_000, None)
    assert (len(document.text), is_partial) == (100_000, False)


@pytest.mark.parametrize("row", [b"<tr><td><font>x<td><b><a name=a>", b"<li><p>x", b"<div><br>x"])
def test_a_large_page_that_leaves_elements_unclosed_is_read_whole(row):
    document, is_partial = tree_of(b"<table>" + row * 110_000, None)
    assert (len(document.text), is_partial) == (110_000, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("padding", [0, 30_000, 250_000])
def test_a_shadow_root_at_the_nesting_limit_does_not_crash_the_parser(padding, encoding):
    head = "<head><noscript></noscript><meta http-equiv=refresh content=5></head>"
    deep = "<div>" * 512 + f"<TEMPLATE id={'x' * 300}/ SHADOWROOTMODE = open>x"
    body = (head + "<br>" * padding + deep).encode(encoding)

    assert parse_html(body, None).find("template") is not None


@pytest.mark.parametrize(
    ("piece", "times", "is_heavy"),
    [(b"x", 0, False), (b"x", 3_000_000, False), (b"x", 4_000_001, True), (b"<p>", 100_000, True)],
)
def test_a_page_is_heavy_for_its_size_or_its_tags(piece, times, is_heavy):
    assert html.is_heavy(piece * times) is is_heavy
