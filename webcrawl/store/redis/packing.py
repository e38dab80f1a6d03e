"""Compresses the two long records of a kept page: its URL's history, and its content entry.

Each is too short to compress alone, so deflate starts from a dictionary of their fixed parts, and
long hexadecimal hashes go beside it as bytes. The dictionary is part of the stored format.
"""

import re
import zlib

PACKED = "\x01"  # starts a packed text
_HEX = re.compile(rb'(?<=")((?:[0-9a-f]{2}){16,255})(?=")')
_DICTIONARY = (
    b'"duplicate_of":"https://www.","original_text":"","copy_of":"listed":true,"lastmod":'
    b'"changed":"rate":"evidence":["validators":{"etag":"W/\\"","last-modified":" GMT"},'
    b'.html","index.php?id=.com/.org/","\x00","\x00","2027-01-01T00:00:00Z","<urn:uuid:'
    b'{"checked":17,"captures":[{"file":"2027-00001.warc.gz","offset":,"length":,"date":"'
    b'Z","status":200,"digest":"sha1:"}],"document":{"file":"},"visits":{"first":17,"at":'
    b',"checks":1,"reason":"saved","body":["sha1:","https://www.Z","<urn:uuid:>"],"text":"\x00",'
    b'"quality":0.,"was_kept":true}}\n'
)
_RAW_DEFLATE = -11  # a window of 2 KB


def pack(text: str) -> str:
    """`text` has no NUL, as JSON and URLs have none. Bytes that aren't UTF-8 stand as escapes."""
    parts = _HEX.split(text.encode())
    packer = zlib.compressobj(9, wbits=_RAW_DEFLATE, memLevel=4, zdict=_DICTIONARY)
    data = packer.compress(b"\0".join(parts[::2])) + packer.flush()
    for digits in parts[1::2]:
        data += (len(digits) // 2).to_bytes() + bytes.fromhex(digits.decode())
    return PACKED + data.decode(errors="surrogateescape")


def unpack(stored: str) -> str:
    """A text that was never packed comes back as it is."""
    if not stored.startswith(PACKED):
        return stored
    unpacker = zlib.decompressobj(_RAW_DEFLATE, _DICTIONARY)
    text = unpacker.decompress(stored[1:].encode(errors="surrogateescape")).decode()
    hashes = unpacker.unused_data
    while hashes:
        end = 1 + hashes[0]
        text, hashes = text.replace("\0", hashes[1:end].hex(), 1), hashes[end:]
    return text
