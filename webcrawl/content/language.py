"""The language of a text."""


def identify_language(text: str) -> tuple[str, float]:
    return "und", 0.0
