import hashlib
import random
from itertools import combinations

import pytest

from webcrawl.extract.duplicates import ContentEntry, closest_match
from webcrawl.extract.page import Needs, extract
from webcrawl.extract.similarity import (
    difference,
    is_near_duplicate,
    sample_of,
    shingles_of,
    sketch,
)

VOCABULARIES = {
    "Latin": ([f"word{n}" for n in range(3000)], " "),
    "long words": ([f"electroencephalo{n}" for n in range(3000)], " "),
    "Cyrillic": ([f"слово{n}" for n in range(3000)], " "),
    "Chinese": ([chr(0x4E00 + n) + chr(0x5E00 + n % 97) for n in range(3000)], ""),
    "kana": ([chr(0x3042 + n % 70) + chr(0x3042 + n // 70) for n in range(3000)], ""),
}


def words(seed, count, script="Latin"):
    return random.Random(seed).choices(VOCABULARIES[script][0], k=count)


def alike(a, b):
    return is_near_duplicate(sketch(a).signature, sketch(b).signature)


@pytest.mark.parametrize("count", [300, 3000])
@pytest.mark.parametrize("script", VOCABULARIES)
def test_a_lightly_edited_copy_shares_a_band_and_matches(script, count):
    join = VOCABULARIES[script][1].join
    for seed in range(20):
        original = words(seed, count, script)
        copy = original.copy()
        for place in random.Random(seed).sample(range(count), count // 100):
            copy[place] = original[place - 7]
        assert set(sketch(join(original)).bands) & set(sketch(join(copy)).bands)
        assert alike(join(original), join(copy))
        assert not alike(join(original), join(words(seed + 100, count, script)))


def test_case_punctuation_and_layout_do_not_count():
    text = words(1, 300)
    assert sketch(" ".join(text)) == sketch("- " + ",\n\n- ".join(text).upper() + ".")


@pytest.mark.parametrize("size", [4, 6, 12, 50])
def test_texts_from_a_small_vocabulary_stay_apart(size):
    vocabulary = VOCABULARIES["Latin"][0][:size]
    texts = [" ".join(random.Random(seed).choices(vocabulary, k=10_000)) for seed in range(8)]
    assert not any(alike(a, b) for a, b in combinations(texts, 2))


def test_pages_that_share_a_long_notice_stay_apart():
    texts = [" ".join(words(0, 400) + words(seed, 120)) for seed in range(1, 25)]
    assert not any(alike(a, b) for a, b in combinations(texts, 2))


def test_an_excerpt_is_not_the_whole():
    assert not alike(" ".join(words(1, 600)), " ".join(words(1, 1200)))


@pytest.mark.parametrize(
    "text",
    ["", "\ud800", "...", " ".join(words(1, 80)), "again and " * 5000, "a" * 9999],
    ids=lambda text: ascii(text[:12]),
)
def test_short_or_repetitive_texts_are_not_judged(text):
    assert sketch(text) is None


def test_a_sketch_fits_the_store():
    found = sketch(" ".join(words(1, 300)))
    assert len(found.signature) <= 256
    assert len(set(found.bands)) == 8
    assert all(-(2**63) <= band < 2**63 for band in found.bands)
    assert not is_near_duplicate(found.signature, b"")


def test_stored_sketches_stay_valid():
    found = sketch(" ".join(f"Wörd{n * n}, 字{n}" for n in range(200)))
    assert hashlib.sha256(found.signature).hexdigest()[:16] == "aa01c704eb301c18"
    assert found.bands[0] == -914237074202075976


@pytest.mark.parametrize("count", [12, 300, 5000])
def test_samples_show_which_text_contains_which(count):
    def sample(text):
        return sample_of(shingles_of(" ".join(text)), "A title")

    for seed in range(20):
        whole = words(seed, count)
        cut = difference(sample(whole[: 3 * count // 4]), sample(whole))
        assert cut.added == 0 < cut.lost < 0.6 and cut.has_same_title
        assert difference(sample(words(seed + 100, count)), sample(whole))[:2] == (1, 1)


def test_an_index_entry_of_format_1_is_written_back_as_it_was_stored():
    stored = '["http://a.test/","sha1:A","0f","ab","2020-01-01T00:00:00Z","<urn:x>",[1,2]]'

    entry = ContentEntry.from_json(stored)

    assert entry.to_json() == stored and len(entry.fingerprints()) == 4


def short_match(*pages, keeps_variant=lambda url: False):
    first, second = (
        ContentEntry.of(url, "", extract(url, page.encode(), None, "text/html", Needs()))
        for url, page in zip(("http://a.test/", "http://b.test/"), pages, strict=True)
    )
    match = closest_match(second, [first], keeps_variant)
    assert not match or set(first.fingerprints()) & set(second.fingerprints())
    return match and match.reason


SHORT = f"<p>{' '.join(words(1, 30))}.<p>{' '.join(words(2, 20))}."


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (f"<p>The handbook<h1>Tails</h1>{SHORT}", f"<p>Das Handbuch<h1>Tails</h1>{SHORT}", True),
        (f"<p>A mirror of the handbook{SHORT}", SHORT, True),
        (f"<h1>Tails</h1>{SHORT}<p>Served by a", f"<h1>Tails</h1>{SHORT}<p>Served by b", True),
        (f"<h1>Oak table</h1>{SHORT}", f"<h1>Pine table</h1>{SHORT}", False),
        (f"<title>Oak</title><p>Oak{SHORT}", f"<title>Pine</title><p>Pine{SHORT}", False),
        (f"<p>Table<p>£90{SHORT}", f"<p>Table<p>£70{SHORT}", False),
        (f"{SHORT}<p>{' '.join(words(3, 30))}", f"{SHORT}<p>{' '.join(words(4, 30))}", False),
        ("<p>Ferry times<p>At nine", "<p>Ferry times<p>At ten", False),
    ],
    ids=range(8),
)
def test_short_texts_are_copies_only_if_a_banner_is_all_that_differs(first, second, reason):
    assert short_match(first, second) == ("near_duplicate" if reason else None)
    assert short_match(first, second, keeps_variant=lambda url: True) is None
