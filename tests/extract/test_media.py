import gzip

import pytest

from webcrawl.extract.media import declared_type, is_reliable, media_type

PAGE = b"\n <!DOCTYPE html><title>x</title>"
BINARY = "application/octet-stream"


@pytest.mark.parametrize(
    ("header", "declared"),
    [
        (" Text/HTML ; charset=x", "text/html"),
        ("text/html charset=utf-8", "text/html"),
        ("text/plain, text/html, */*", "text/html"),
        ('text/html; a="b, c/d"', "text/html"),
        *[(None, ""), ("", ""), ("html", ""), ("charset=utf-8", "")],
    ],
)
def test_the_declared_type_is_bare_and_lower_case(header, declared):
    assert declared_type(header) == declared


@pytest.mark.parametrize("label", [None, "application/json", "text/plain", BINARY, "text/xml"])
@pytest.mark.parametrize(
    "body",
    [PAGE, b"\xef\xbb\xbf<HTML>", b"<?xml v?><!-- a\n--><html>", PAGE.decode().encode("utf-16")],
)
def test_html_is_html_whatever_its_label(label, body):
    assert media_type(label, body) == "text/html"


@pytest.mark.parametrize("label", [None, "text/html", "image/x-wrong"])
@pytest.mark.parametrize(
    ("body", "real"),
    [
        (b"%PDF-1.7 <html>", "application/pdf"),
        (b"\xff\xd8\xff\xe0", "image/jpeg"),
        (b"\x89PNG\r\n\x1a\n", "image/png"),
        (b"RIFF\n\0\0\0WEBPVP8", "image/webp"),
        (b"\0\0\0\x1cftypavif", "image/avif"),
        (b"wOF2\0\1", "font/woff2"),
    ],
)
def test_a_signature_outweighs_the_label(label, body, real):
    assert media_type(label, body) == real


@pytest.mark.parametrize(
    ("label", "body"),
    [
        ("application/json", b'{"a": "<html><body>"}'),
        ("application/json", b'"<p>"'),
        ("text/javascript", b'document.write("<html>")'),
        ("text/javascript", b"<!--\nf()\n//-->"),
        ("text/markdown", b"<p align=center>x</p>"),
        ("text/plain", b"Start with <html>."),
        ("application/xml", b"<table><row/></table>"),
        ("image/svg+xml", b"<svg><a/></svg>"),
        ("application/xhtml+xml", b"<?xml v?><html>"),
        ("application/epub+zip", b"PK\3\4"),
        ("text/html", b"BMW makes cars.\0"),
        ("text/html", b"Warning: x on line 3<br><html>"),
        ("text/html", b""),
    ],
)
def test_a_label_that_fits_is_kept(label, body):
    assert media_type(label, body) == label


@pytest.mark.parametrize(
    ("label", "body", "real"),
    [
        (None, b"<p>A fragment", "text/html"),
        ("application/json", b"<div>A fragment", "text/html"),
        (None, b"<!--" + b"licence " * 200, "text/html"),
        (None, b"Only words", "text/plain"),
        (None, b"\1\2\3", BINARY),
        (None, b"<?xml v?><svg>", "image/svg+xml"),
        ("text/html", gzip.compress(PAGE, mtime=0), "application/gzip"),
        ("text/html", bytes(range(256)), BINARY),
        ("text/html", b'[{"a": "<p>"}]', "application/json"),
        ("text/html", b"<?xml v?><rss version='2.0'>", "application/rss+xml"),
    ],
    ids=range(10),
)
def test_the_first_bytes_decide_when_the_label_says_little(label, body, real):
    assert media_type(label, body) == real


def test_only_labels_that_pages_never_get_are_reliable():
    reliable = ["image/png", "Video/MP4; x=1", "font/woff", "application/pdf", "application/zip"]
    doubtful = [None, "text/html", "text/plain", "application/json", BINARY, "application/x-php"]
    assert all(map(is_reliable, reliable))
    assert not any(map(is_reliable, doubtful))


def test_a_start_that_ends_inside_a_meta_tag_is_still_a_page():
    page = b'<html><meta name="a" content=\'b\' charset = "utf-8"><p>'
    for cut in range(6, len(page)):
        assert media_type(None, page[:cut].rjust(1024)) == "text/html"
