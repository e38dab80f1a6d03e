import gzip
import io
import random
import tracemalloc
import zlib

import brotli
import pytest

from webcrawl.extract.codings import MAX_MEMBERS, zstd
from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress, peek

LIMIT = 1_000_000
PAGE = b"<html>" + random.Random(1).randbytes(200_000).hex(" ", 3).encode()
CODINGS = {
    "gzip": ("gzip", lambda data: gzip.compress(data, 1)),
    "zlib": ("deflate", lambda data: zlib.compress(data, 1)),
    "raw deflate": ("deflate", lambda data: zlib.compress(data, 1, wbits=-15)),
    "brotli": ("br", lambda data: brotli.compress(data, quality=2)),
    "zstd": ("zstd", zstd.compress),
    "stacked": (
        "BR, identity,x-gzip",
        lambda data: gzip.compress(brotli.compress(data, quality=2)),
    ),
}
each_coding = pytest.mark.parametrize(("label", "compress"), CODINGS.values(), ids=CODINGS)


@each_coding
@pytest.mark.parametrize("size", [0, 1, 7, 100, 128 * 1024, len(PAGE)])
def test_a_compressed_page_is_read(label, compress, size):
    for page in (PAGE[:size], b"a" * size):
        assert decompress(compress(page), label, LIMIT) == page


@pytest.mark.parametrize(
    "label", [None, "none", "utf-8", "gzip", "deflate", "br", "zstd", "gzip, br"]
)
def test_a_plain_body_is_read_whatever_its_label(label):
    for start in (b"", b"\n", b"\xef\xbb\xbf", b"x ", b";", b"{}", "é".encode()):
        assert decompress(start + PAGE[:3000], label, LIMIT) == start + PAGE[:3000]
    assert decompress(b"", label, LIMIT) == b""


def test_a_signature_outweighs_the_label():
    assert decompress(gzip.compress(b"page"), "deflate", LIMIT) == b"page"
    assert decompress(zlib.compress(b"page"), "gzip", LIMIT) == b"page"
    assert decompress(zstd.compress(b"page"), "br", LIMIT) == b"page"


def test_a_gzip_file_with_no_content_encoding_stays_zipped():
    body = gzip.compress(b"page")
    assert decompress(body, None, LIMIT) == body


def test_members_join_and_what_follows_them_is_ignored():
    named = io.BytesIO()
    with gzip.GzipFile("page.html", "wb", fileobj=named) as file:
        file.write(PAGE)
    for tail in (b"", b"\0" * 20, b"<!-- cached -->"):
        assert decompress(named.getvalue() * 2 + tail, "gzip", LIMIT) == PAGE * 2
        assert decompress(zstd.compress(PAGE) * 2 + tail, "zstd", LIMIT) == PAGE * 2
        assert decompress(gzip.compress(b"a") * 50 + tail, "gzip", LIMIT) == b"a" * 50


def test_a_wrong_checksum_is_ignored():
    assert decompress(gzip.compress(b"page")[:-8] + bytes(8), "gzip", LIMIT) == b"page"


@each_coding
def test_a_truncated_stream_gives_what_there_is(label, compress):
    body = compress(PAGE)
    start = decompress(body[: len(body) * 3 // 4], label, LIMIT)
    assert len(start) > len(PAGE) // 2
    assert PAGE.startswith(start)


@pytest.mark.parametrize(
    ("label", "body"),
    [
        ("gzip", b"\x1f\x8b\x08\0\0\0\0\0\0\0" + b"\xff" * 20),
        ("gzip", b"\x1f\x8b"),
        ("deflate", b"\x07\0\1\2"),
        ("br", b"\x11\0\1\2"),
        ("zstd", b"\x28\xb5\x2f\xfd" + b"\xff" * 20),
        ("gzip", gzip.compress(b"") * (MAX_MEMBERS + 1)),
        ("gzip," * 100, b"page"),
    ],
    ids=range(7),
)
def test_a_body_with_nothing_usable_is_a_bad_encoding(label, body):
    with pytest.raises(BadEncoding):
        decompress(body, label, LIMIT)
    assert peek(body, label) == b""


@each_coding
def test_the_limit_is_exact(label, compress):
    assert decompress(compress(PAGE), label, len(PAGE)) == PAGE
    for body, coding in ((compress(PAGE), label), (PAGE, None), (PAGE, label)):
        with pytest.raises(BodyTooLarge):
            decompress(body, coding, len(PAGE) - 1)


@each_coding
def test_a_bomb_is_refused_in_bounded_memory(label, compress):
    bomb = compress(bytes(30 * LIMIT))
    tracemalloc.start()
    try:
        with pytest.raises(BodyTooLarge):
            decompress(bomb, label, LIMIT)
        assert peek(bomb, label) == bytes(1024)
        assert tracemalloc.get_traced_memory()[1] < 4 * LIMIT
    finally:
        tracemalloc.stop()


@each_coding
def test_peeking_gives_the_start_of_the_page_or_nothing_yet(label, compress):
    body = compress(PAGE)
    assert peek(body[:100_000], label, 10) == PAGE[:10]
    assert all(PAGE.startswith(peek(body[:size], label)) for size in range(32, 3000, 97))
