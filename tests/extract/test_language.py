import random

import pytest

from webcrawl.extract.language import identify_language

TEXTS = {
    "en": "The river rose overnight, so the ferry stayed at its mooring and nobody could cross.",
    "de": "Der Fluss stieg über Nacht, sodass die Fähre am Ufer blieb und niemand hinüberkam.",
    "es": "El río creció durante la noche, así que el barco se quedó en el muelle y nadie cruzó.",
    "ru": "За ночь река поднялась, поэтому паром остался у причала и никто не смог переправиться.",
    "he": "הנהר עלה במהלך הלילה ולכן המעבורת נשארה ברציף ואף אחד לא היה יכול לעבור.",
    "zh": "河水一夜之間上漲了，渡船只好停在碼頭，誰也沒有辦法過河。",
    "ja": "川の水位が一晩で上がったため、渡し船は岸につながれたままだった。",
    "th": "แม่น้ำสูงขึ้นในชั่วข้ามคืนและเรือข้ามฟากยังจอดอยู่ที่ท่า",
}


@pytest.mark.parametrize("code", TEXTS)
def test_languages_get_their_iso_code(code):
    language, confidence, _ = identify_language(TEXTS[code])
    assert language == code
    assert confidence > 0.7


@pytest.mark.parametrize("text", ["", " \n", "12 + 34 = 46", "🙂🙂"])
def test_text_without_letters_is_undetermined(text):
    assert identify_language(text) == ("und", 0.0, "Zyyy")


def test_a_single_word_gives_little_confidence():
    assert identify_language("hello")[1] < 0.4


def test_an_abstract_in_another_language_does_not_decide():
    language, confidence, _ = identify_language(f"{TEXTS['en']} " * 6 + f"{TEXTS['de']} " * 60)
    assert language == "de"
    assert confidence <= 0.9


def test_characters_that_the_detector_refuses_are_passed_over():
    assert identify_language(TEXTS["de"] + "\x00\x1b\x85\ud800\ufffe")[0] == "de"


def test_any_string_gets_an_answer():
    chance = random.Random(1)
    for _ in range(500):
        top = chance.choice([0x80, 0x800, 0x10000, 0x110000])
        text = "".join(chr(chance.randrange(top)) for _ in range(chance.randrange(80)))
        language, confidence, _ = identify_language(text)
        assert language == "und" or len(language) == 2
        assert 0 <= confidence <= 1


@pytest.mark.parametrize(
    ("text", "script"),
    [
        (TEXTS["en"], "Latn"),
        (TEXTS["es"] * 40, "Latn"),
        (TEXTS["ru"] + " See apt-get install.", "Cyrl"),
        (TEXTS["he"] * 40, "Hebr"),
        (TEXTS["zh"], "Hant"),
        ("河水一夜之间上涨了，渡船只好停在码头，谁也没有办法过河。", "Hans"),
        (TEXTS["ja"], "Jpan"),
        (TEXTS["th"], "Thai"),
        ("Река је преко ноћи порасла, па је скела остала на обали и нико није прешао.", "Cyrl"),
        ("Reka je preko noći porasla, pa je skela ostala na obali i niko nije prešao.", "Latn"),
    ],
    ids=lambda value: value[:4],
)
def test_the_script_tells_apart_the_ways_to_write_a_language(text, script):
    assert identify_language(text).script == script
