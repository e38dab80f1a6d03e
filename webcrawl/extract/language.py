"""The language of a text, by Compact Language Detector 2."""

import pycld2  # type: ignore[import-untyped]

UNDETERMINED = "und"
_WINDOW, _WINDOWS = 400, 3
_AMPLE_BYTES = 100
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "un": UNDETERMINED, "xx": UNDETERMINED}


def identify_language(text: str) -> tuple[str, float]:
    """An ISO 639-1 code and a confidence from 0 to 1, which is low for short or mixed text."""
    sample = _sample(text)
    try:
        found = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    except (pycld2.error, ValueError):  # CLD2 refuses controls, surrogates and noncharacters
        sample = "".join(character if character.isprintable() else " " for character in sample)
        found = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    is_reliable, letter_bytes, ((_, code, percent, _), *_) = found
    code = _ISO_CODES.get(code, code)
    if len(code) != 2:
        return UNDETERMINED, 0.0
    confidence = percent / 100 * min(letter_bytes / _AMPLE_BYTES, 1) ** 0.5
    return code, round(confidence if is_reliable else confidence / 2, 2)


def _sample(text: str) -> str:
    """Windows spread over the text, so that an abstract or a listing doesn't decide alone."""
    if len(text) <= _WINDOW * _WINDOWS:
        return text
    step = len(text) // _WINDOWS
    return " ".join(text[at : at + _WINDOW] for at in range(0, step * _WINDOWS, step))
