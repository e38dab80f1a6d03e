import pytest

from webcrawl.extract.quality import Quality, quality_signals

PROSE = "\n\n".join(f"Paragraph {n} says something that no other one does." for n in range(40))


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
    assert fewest <= quality_signals(text, 0).words <= most


def test_plain_prose_scores_one_and_nothing_scores_zero():
    assert quality_signals(PROSE, 0) == Quality(360, 0, 0, 1)
    assert quality_signals("", 0) == Quality(0, 0, 0, 0)


def test_repeated_lines_are_a_share_of_characters():
    assert quality_signals("abcdef\n\nab\n  ab", 0).repeated_lines == 0.2


@pytest.mark.parametrize(
    ("text", "link_density"), [(PROSE[:250], 0), (PROSE, 0.5), (f"{PROSE}\n{PROSE}", 0)]
)
def test_shortness_links_and_repeats_each_lower_the_score(text, link_density):
    assert 0.4 < quality_signals(text, link_density).score < 0.6
