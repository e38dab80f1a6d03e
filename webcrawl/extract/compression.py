"""Undo a body's Content-Encoding, believing the bytes over the header."""

import re
from contextlib import suppress

from webcrawl.extract import codings
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason

MAX_CODINGS = 5

_CODINGS = frozenset({"gzip", "x-gzip", "deflate", "x-deflate", "br", "zstd"})
_WORD = re.compile(r"[\w-]+")
_TEXT = re.compile(rb"[^\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]*+")
_TEXT_SAMPLE_BYTES = 512
_PEEKED_LAYER_BYTES = 256 * 1024  # zstd gives nothing until it has a block, of up to 128 KiB


class BodyTooLarge(Exception):
    """The body is larger than the limit, at some stage of decoding."""


class BadEncoding(Exception):
    """The body is compressed, and none of it can be read."""


class TooManyEncodings(BadEncoding):
    """Unlike damage, this is no accident of one transfer."""


def decoded_body(response: Exchange, limit: int) -> bytes:
    """Raises FetchFailed, with the reason for the URL's outcome."""
    try:
        return decompress(response.body, response.content_encoding, limit)
    except BodyTooLarge:
        raise FetchFailed(Reason.TOO_LARGE, f"over {limit:,} bytes once decompressed") from None
    except BadEncoding as error:
        is_permanent = isinstance(error, TooManyEncodings)
        raise FetchFailed(Reason.BAD_RESPONSE, str(error), is_permanent=is_permanent) from None


def decompress(body: bytes, content_encoding: str | None, limit: int) -> bytes:
    """The decoded body; of a truncated or damaged stream, as much as can be read."""
    for coding in _codings_to_undo(content_encoding):
        if len(body) <= limit + limit // 100 + 64:  # compressing can add a little
            body = _undo(coding, body, limit + 1)
        if len(body) > limit:
            break
    if len(body) > limit:
        raise BodyTooLarge(f"the body is larger than {limit:,} bytes")
    return body


def peek(first_bytes: bytes, content_encoding: str | None, size: int = 1024) -> bytes:
    """Up to `size` decoded bytes from the start of a body. Empty if none can be read yet."""
    with suppress(BadEncoding):
        layers = _codings_to_undo(content_encoding)
        for layer, coding in enumerate(layers, 1):
            enough = size if layer == len(layers) else size + _PEEKED_LAYER_BYTES
            first_bytes = _undo(coding, first_bytes, enough)
        return first_bytes[:size]
    return b""


def _codings_to_undo(content_encoding: str | None) -> list[str]:
    """The last applied comes first. Words such as `none` and `utf-8` name no coding."""
    named = [w for w in _WORD.findall((content_encoding or "").lower()) if w in _CODINGS]
    if len(named) > MAX_CODINGS:
        raise TooManyEncodings(f"the body has more than {MAX_CODINGS} content encodings")
    return named[::-1]


def _undo(coding: str, data: bytes, enough: int) -> bytes:
    """Decode until the end, or until there are `enough` bytes."""
    decoder = _decoder(coding, data)
    if decoder is None:
        return data
    pieces, size = [], 0
    try:
        for piece in decoder(data):
            pieces.append(piece)
            size += len(piece)
            if size >= enough:
                break
    except codings.Damaged as damage:
        # Brotli and raw deflate have no signature, and text can pass for the start of either.
        if decoder in (codings.inflate, codings.unbrotli) and _is_text(data[:_TEXT_SAMPLE_BYTES]):
            return data
        if not size:
            raise BadEncoding(f"the {coding} body can't be read: {damage}") from None
    return b"".join(pieces)


def _is_text(sample: bytes) -> bool:
    """Compressed data has no long run without a control byte, and is not valid UTF-8."""
    is_long = len(sample) >= _TEXT_SAMPLE_BYTES // 4
    return bool(_TEXT.fullmatch(sample)) and (
        is_long or "\ufffd" not in sample.decode(errors="replace")
    )


def _decoder(coding: str, data: bytes) -> codings.Decoder | None:
    if data.startswith(codings.GZIP_MAGIC):
        return codings.ungzip
    if codings.ZSTD_MAGIC.match(data):
        return codings.unzstd
    if coding == "br":
        return codings.unbrotli
    if coding.endswith("deflate") or (data.startswith(b"x") and codings.has_zlib_header(data)):
        return codings.inflate
    return None
