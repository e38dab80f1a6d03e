import pytest

from webcrawl.extract import html
from webcrawl.extract.html import MAX_NESTING, parse_html, tree_of

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
FRENCH = "Le cœur déçu mais l’âme plutôt naïve, Louÿs rêva de crapaüter."
JAPANESE = "今日は天気がとても良いので、公園まで散歩に行きました。"
CHINESE = "今天天气很好，我们一起去公园散步，然后在湖边吃了午饭。"
KOREAN = "오늘은 날씨가 좋아서 우리는 공원에 산책을 하러 갔습니다."


def text_of(text, encoding, charset=None, head=""):
    body = f"{head}<p>{text}</p>".encode(encoding)
    document = parse_html(body, f"text/html; charset={charset}" if charset else "text/html")
    return document.select_one("p").text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "utf-16-be"])
def test_a_byte_order_mark_outweighs_the_header(encoding):
    assert text_of("я", encoding, "cp1251") == "я"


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
        *[(label, "cp1251", "я") for label in ("cp-1251", "win1251", "Windows_1251")],
        *[("iso8859_5", "iso8859-5", "я"), ("koi8r", "koi8-r", "я"), ("utf_8", "utf-8", "я")],
        *[("cp932", "cp932", "①"), ("euc_jp", "euc-jp", "日"), ("latin-1", "cp1252", "€")],
        ("widows-1521", "cp1251", RUSSIAN),
    ],
)
def test_a_misspelt_charset_is_made_out_or_detected(label, encoding, text):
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


def test_deep_nesting_is_flattened_and_loses_no_text():
    document = parse_html(b"<div>" * 100_000 + b"<a>end</a>", None)
    assert document.text == "end"
    assert len(list(document.select_one("a").ancestors)) <= MAX_NESTING


def test_a_page_of_many_tags_is_read_like_a_small_one():
    part = "<div><template shadowrootmode=open><a>я</a></template></div>".encode("cp1251")
    document = parse_html(part * 5000, "text/html; charset=cp1251")
    assert document.encoding == "windows-1251"
    assert [a.text for a in document.iter_elements("a")] == ["я"] * 5000


@pytest.mark.parametrize(("limit", "value"), [("MAX_TAGS", 25_000), ("MAX_PARSE_SECONDS", -1)])
def test_a_page_is_read_up_to_where_it_passes_a_limit(limit, value, monkeypatch):
    body = b"<p>x" * 50_000
    assert not tree_of(body, None).is_partial
    monkeypatch.setattr(html, limit, value)

    document, is_partial = tree_of(body, None)

    assert is_partial
    assert 0 < len(document.text) < 50_000


@pytest.mark.parametrize("padding", [0, 30_000])
def test_a_shadow_root_at_the_nesting_limit_does_not_crash_the_parser(padding):
    head = "<head><noscript></noscript><meta http-equiv=refresh content=5></head>"
    deep = "<div>" * 512 + f"<TEMPLATE id={'x' * 300}/ SHADOWROOTMODE = open>x"

    assert parse_html((head + "<br>" * padding + deep).encode(), None).find("template") is not None


@pytest.mark.parametrize(
    ("piece", "times", "is_heavy"),
    [(b"x", 0, False), (b"x", 3_000_000, False), (b"x", 4_000_001, True), (b"<p>", 100_000, True)],
)
def test_a_page_is_heavy_for_its_size_or_its_tags(piece, times, is_heavy):
    assert html.is_heavy(piece * times) is is_heavy
