import random

import pytest

from webcrawl.store.redis.codec import from_wire, to_wire
from webcrawl.store.redis.packing import pack, unpack

HASH = "0123456789abcdef" * 2


@pytest.mark.parametrize(
    "text",
    ["", "é\n€ 😀", f'"{HASH}"', f'["{HASH}","{HASH}0","{HASH.upper()}"]', f'"{HASH * 16}"', HASH],
)
def test_a_text_comes_back_whole(text):
    assert unpack(from_wire(to_wire(pack(text)))) == text


def test_hashes_take_half_their_digits():
    chance = random.Random(0)
    for size in range(16, 256):
        text = f'["{chance.randbytes(size).hex()}","é"]'
        assert unpack(from_wire(to_wire(pack(text)))) == text
        assert len(pack(text).encode(errors="surrogateescape")) < size + 16


def test_what_was_stored_is_still_read():
    digits = "01abc61a1ca030d04f544232a736b61600100123456789abcdef0123456789abcdef"
    stored = bytes.fromhex(digits).decode(errors="surrogateescape")
    assert unpack(stored) == f'{{"captures":[{{"file":"warc/a","text":"{HASH}"}}]}}'
    assert unpack('["of format 1"]') == '["of format 1"]'
