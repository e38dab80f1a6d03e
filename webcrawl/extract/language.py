"""The language of a text, by Compact Language Detector 2, and its script."""

import unicodedata
from collections import Counter
from string import ascii_letters
from typing import NamedTuple

import pycld2  # type: ignore[import-untyped]

UNDETERMINED, _NO_SCRIPT = "und", "Zyyy"
_WINDOW, _WINDOWS = 150, 12
_AMPLE_BYTES = 100
_SCRIPT_STEP = 7  # every so-manyth character is enough to tell the script
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "un": UNDETERMINED, "xx": UNDETERMINED}
_SCRIPT_OF_LANGUAGE = {"zh": "Hans", "zh-Hant": "Hant", "ja": "Jpan", "ko": "Kore"}
# By the first word of a letter's name in Unicode.
_SCRIPT_NAMES = (
    "LATIN:Latn CYRILLIC:Cyrl GREEK:Grek ARABIC:Arab HEBREW:Hebr CJK:Hani HIRAGANA:Jpan "
    "KATAKANA:Jpan HANGUL:Kore THAI:Thai LAO:Laoo KHMER:Khmr MYANMAR:Mymr TIBETAN:Tibt "
    "DEVANAGARI:Deva BENGALI:Beng GURMUKHI:Guru GUJARATI:Gujr ORIYA:Orya TAMIL:Taml TELUGU:Telu "
    "KANNADA:Knda MALAYALAM:Mlym SINHALA:Sinh THAANA:Thaa ARMENIAN:Armn GEORGIAN:Geor "
    "ETHIOPIC:Ethi SYRIAC:Syrc MONGOLIAN:Mong CHEROKEE:Cher CANADIAN:Cans TIFINAGH:Tfng NKO:Nkoo"
)
_SCRIPT_OF_NAME = dict(pair.split(":") for pair in _SCRIPT_NAMES.split())
SCRIPTS = frozenset([*_SCRIPT_OF_NAME.values(), *_SCRIPT_OF_LANGUAGE.values(), _NO_SCRIPT])


class Language(NamedTuple):
    """What a text is written in."""

    code: str  # ISO 639-1
    confidence: float  # from 0 to 1; low for short or mixed text
    script: str  # ISO 15924


def identify_language(text: str) -> Language:
    sample = _sample(text)
    try:
        found = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    except (pycld2.error, ValueError):  # CLD2 refuses controls, surrogates and noncharacters
        sample = "".join(character if character.isprintable() else " " for character in sample)
        found = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    is_reliable, letter_bytes, ((_, code, percent, _), *_) = found
    script = _SCRIPT_OF_LANGUAGE.get(code) or _main_script(sample)
    code = _ISO_CODES.get(code, code)
    if len(code) != 2:
        return Language(UNDETERMINED, 0.0, script)
    confidence = percent / 100 * min(letter_bytes / _AMPLE_BYTES, 1) ** 0.5
    return Language(code, round(confidence if is_reliable else confidence / 2, 2), script)


def _main_script(sample: str) -> str:
    """Letters count by their bytes, as they do for the language."""
    if sample.isascii():
        return "Latn" if sample.lower() != sample.upper() else _NO_SCRIPT
    data = sample.encode(errors="replace")
    if 2 * len(data.translate(None, ascii_letters.encode())) < len(data):
        return "Latn"
    sizes: Counter[str] = Counter()
    for letter, count in Counter(sample[:: _SCRIPT_STEP if len(sample) > 300 else 1]).items():
        if letter.isalpha():
            script = _SCRIPT_OF_NAME.get(unicodedata.name(letter, "").partition(" ")[0], _NO_SCRIPT)
            sizes[script] += count * len(letter.encode())
    return max(sizes, key=sizes.__getitem__, default=_NO_SCRIPT)


def _sample(text: str) -> str:
    """Windows spread over the text, so that an abstract or a listing doesn't decide alone."""
    if len(text) <= _WINDOW * _WINDOWS:
        return text
    step = len(text) // _WINDOWS
    return " ".join(text[at : at + _WINDOW] for at in range(0, step * _WINDOWS, step))
