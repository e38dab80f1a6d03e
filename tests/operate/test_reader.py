import gzip
import io
import random

import pytest

from webcrawl.archive import warc
from webcrawl.archive.members import Damage, Members
from webcrawl.archive.reader import records
from webcrawl.model.http import Exchange

PARTS = [b"one", b"", b"three" * 50]
PACKED = b"".join(map(warc.gzip_member, PARTS))


def read(data, limit):
    return [b"".join(pieces) for pieces in Members(io.BytesIO(data), limit)]


def test_members_are_found_across_reads_and_only_up_to_the_limit():
    chance = random.Random(1)
    parts = [chance.randbytes(chance.choice([0, 30, 900, 70_000])) for _ in range(60)]
    packed = b"".join(map(warc.gzip_member, parts))

    members = Members(io.BytesIO(packed + b"not committed"), len(packed))
    found = [(b"".join(pieces), members.last) for pieces in members]

    assert [data for data, _ in found] == parts
    assert [gzip.decompress(packed[at:][:length]) for _, (at, length) in found] == parts


def test_every_cut_is_damage():
    for length in range(len(PACKED)):
        with pytest.raises(Damage):
            read(PACKED[:length], len(PACKED))


def test_no_flipped_bit_gives_wrong_data_or_another_error():
    for place in range(8 * len(PACKED)):
        flipped = (int.from_bytes(PACKED) ^ 1 << place).to_bytes(len(PACKED))
        try:
            found = read(flipped, len(PACKED))
        except Damage:
            continue
        assert found == PARTS


@pytest.mark.parametrize(
    "sent",
    [
        Exchange(
            "http://a/",
            200,
            [("a", "b c"), ("d", "\xe9")],
            b"\r\n\r\nbody",
            response_head=b"HTTP/1.1 200 OK\r\nA: b\r\n c\r\nno colon\r\nD:\xe9\r\n\r\n",
        ),
        Exchange(
            "http://a/",
            203,
            [],
            b"\n\n",
            response_head=b"HTTP/1.0 203\n\n",
            protocol="http/1.0",
            cut="disconnect",
        ),
        Exchange("ftp://a/b", 200, [("content-type", "text/plain")], b"text", protocol="ftp"),
    ],
)
def test_a_record_gives_back_its_exchange(sent):
    packed = warc.response_record(
        sent, warc.RecordIds("<a>", "<b>"), warc.digest_of(sent.body), "text/plain"
    )

    [(_, record)] = records(io.BytesIO(packed))

    record.check_digests()
    assert record.exchange() == sent
