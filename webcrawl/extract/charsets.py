"""Encoding labels as people write them, and what a page's bytes say of its encoding."""

import re
from encodings.aliases import aliases
from enum import Enum, auto
from functools import lru_cache

import turbohtml
from turbohtml.detect import detect

UTF_8, WINDOWS_1252 = "UTF-8", "windows-1252"

_CHARSET = re.compile(r"""charset\s*+[=:][\s"']*+([^;,"']{1,40})""", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[^a-z0-9]")
_RESPELLINGS = (
    (re.compile(r"u[tf]{2}8.*"), "utf-8"),
    (re.compile(r"utf(16[bl]e)"), r"utf-\1"),
    (re.compile(r"(?:x?cp|ms|ansi|win[a-z]*)?(125\d|874)"), r"windows-\1"),
    (re.compile(r"(?:iso)?8859(\d\d?)"), r"iso-8859-\1"),
    (re.compile(r"(?:cp|ms|win[a-z]*)932|x?s(?:hift)?jis"), "shift_jis"),
    (re.compile(r"(?:cp|ms|win[a-z]*)936"), "gbk"),
    (re.compile(r"(?:cp|ms|win[a-z]*)949"), "euc-kr"),
    (re.compile(r"(?:cp|ms|win[a-z]*)950"), "big5"),
    (re.compile(r"(euc|koi8)([a-z]+)"), r"\1-\2"),
    (re.compile(r"(.*)"), r"\1"),
)
_UNREADABLE = ("replacement", "x-user-defined")  # these give no text, even in a browser
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_MAY_BE_IN_A_CHARACTER = bytes(range(0x30, 0x100))
_DETECTED_BYTES = 256 * 1024
_CONVINCING_BYTES = 24  # fewer bytes of a legacy encoding can be valid UTF-8 by chance


class Evidence(Enum):
    """How a body reads as UTF-8."""

    ASCII = auto()
    SLIGHT = auto()  # valid, in a few characters
    STRONG = auto()  # valid, or so nearly that the faults are strays
    AGAINST = auto()


def utf8_evidence(body: bytes) -> Evidence:
    if body.isascii():
        return Evidence.ASCII
    text = body.decode("utf-8", "replace").removesuffix("\ufffd")  # it may be cut in a character
    faults = text.count("\ufffd") if "\ufffd" in text else 0  # searching is far quicker
    if faults:
        faults -= body.count("\ufffd".encode())
    if faults <= 0:
        is_convincing = (len(body) - len(text)) * 2 >= _CONVINCING_BYTES
        return Evidence.STRONG if is_convincing else Evidence.SLIGHT
    valid = len(text) - len(text.encode("ascii", "ignore")) - faults
    if valid < faults:
        return Evidence.AGAINST
    return Evidence.STRONG if valid > 4 * faults + _CONVINCING_BYTES else Evidence.SLIGHT


def charset_in(content_type: str | None) -> str | None:
    """The encoding that a Content-Type value names, if it can be made out."""
    label = _CHARSET.search(content_type or "")
    return encoding_named(label[1]) if label else None


@lru_cache(256)
def encoding_named(label: str) -> str | None:
    """The Encoding standard's name for a label, which may be misspelt."""
    label = label.strip().lower()
    squashed = _PUNCTUATION.sub("", label)
    respelt = (
        m.expand(name) for pattern, name in _RESPELLINGS if (m := pattern.fullmatch(squashed))
    )
    for candidate in (label, *respelt, aliases.get(squashed, "").replace("_", "-")):
        try:
            encoding = turbohtml.parse(b"", encoding=candidate).encoding
        except (LookupError, ValueError):
            continue
        return None if encoding in _UNREADABLE else encoding
    return None


def detected_encoding(body: bytes) -> str:
    """The likeliest legacy encoding, from the frequencies of the bytes."""
    first = _HIGH_BYTE.search(body)
    start = max(0, first.start() - 64) if first else 0
    # With no tags in it, the detector can't go by a declaration that was found false.
    sample = body[start : start + _DETECTED_BYTES].replace(b"<", b" ")
    # Half a character at the end, where the body or the sample was cut, rules its encoding out.
    whole = sample.rstrip(_MAY_BE_IN_A_CHARACTER)
    sample = sample if whole.isascii() else whole
    return detect(b" " + sample).encoding or WINDOWS_1252
