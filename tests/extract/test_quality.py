import random

import pytest

from webcrawl.extract.quality import Quality, quality_signals
from webcrawl.extract.similarity import shingles_of
from webcrawl.policy.priority import GOOD_QUALITY, POOR_QUALITY

# Each script's letters, what stands between its words, and its full stop.
SCRIPTS = {
    "Latin": ("aeioubdklmnrst", " ", ". "),
    "Cyrillic": ("аеиоубдклмнрст", " ", ". "),
    "Arabic": ("ابتجدرسعفقكلمن", " ", ". "),
    "Devanagari": ("कखगचजतदनपबमरलस", " ", "। "),
    "Han": ("河水一夜之间上涨了渡船只好停在码头", "", "。"),
    "Thai": ("กขคงจชดตทนบปพมยรลวสห", "", " "),
}


def sentences(count, script="Latin", words=12):
    chance, (letters, space, stop) = random.Random(1), SCRIPTS[script]
    size = 2 if script == "Han" else 5
    return [
        space.join("".join(chance.choices(letters, k=size)) for _ in range(words)) + stop
        for _ in range(count)
    ]


def prose(script="Latin"):
    found = sentences(30, script)
    return "\n\n".join("".join(found[at : at + 3]).strip() for at in range(0, 30, 3))


def signals(text, link_density=0):
    return quality_signals(text, link_density, shingles_of(text))


@pytest.mark.parametrize(
    ("text", "fewest", "most"),
    [
        ("one two\n\tthree ", 3, 3),
        ("река поднялась за ночь", 4, 4),
        ("강물이 밤새 불어났다", 3, 3),
        ("नदी रात भर बढ़ी", 4, 4),
        ("河水一夜之间上涨了，渡船只好停在码头。", 8, 13),
        ("川の水位が一晩で上がったため、渡し船は岸につながれたままだった。", 12, 22),
        ("แม่น้ำสูงขึ้นในชั่วข้ามคืนและเรือข้ามฟากยังจอดอยู่ที่ท่า", 10, 16),
        ("用Python写", 2, 3),
        ("字", 1, 1),
        ("a \ud800", 2, 2),
    ],
)
def test_words_are_counted_in_any_script(text, fewest, most):
    assert fewest <= signals(text).words <= most


def test_nothing_scores_zero():
    assert signals("") == Quality(0, 0, 0, 0)


def test_repeated_lines_are_a_share_of_characters():
    assert signals("abcdef\n\nab\n  ab").repeated_lines == 0.2


@pytest.mark.parametrize("script", SCRIPTS)
def test_prose_scores_well_in_any_script_and_its_faults_do_not(script):
    text = prose(script)
    assert signals(text).score > GOOD_QUALITY
    faults = {
        "a stub": sentences(1, script)[0],
        "a repeated paragraph": f"{text}\n\n{text.splitlines()[0]}",
        "a repeated phrase": "\n".join(
            s + sentences(1, script, 30)[0] for s in sentences(30, script)
        ),
        "a list of words": "\n".join(s[:-2] for s in sentences(90, script, 4)),
        "a table of numbers": text + "".join(f"\n{n}\t{n * 7}\t{n * 9}" for n in range(90)),
    }
    assert [name for name, faulty in faults.items() if signals(faulty).score >= 0.5] == []


def test_the_frontier_can_tell_a_rejected_manual_from_a_stub_or_a_menu():
    assert POOR_QUALITY < signals(prose() + "\nint main() { return 0; }").score < 0.5
    assert signals("Nothing here yet.").score < POOR_QUALITY
    assert signals(prose(), link_density=1).score < POOR_QUALITY
