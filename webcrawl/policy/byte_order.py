"""Recognise the Unicode encodings that a file's first bytes give away."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16's, which is its first half
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAMPLE_BYTES = 512


def evident_encoding(head: bytes) -> str | None:
    """The encoding shown by a byte order mark, or by UTF-16's zero in every other byte.

    The codec leaves the mark in the text, as U+FEFF.
    """
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:_SAMPLE_BYTES]
    if 0 not in sample:
        return None
    even_zeros, odd_zeros = sample[::2].count(0), sample[1::2].count(0)
    if abs(even_zeros - odd_zeros) * 4 > len(sample) >= 4:
        return "utf-16-be" if even_zeros > odd_zeros else "utf-16-le"
    return None
