"""Makes a server's own words safe to quote in an error message."""

MAX_DETAIL = 200


def printable(text: str) -> str:
    """One short line that is safe on a terminal."""
    return "".join(char if char.isprintable() else "?" for char in text.strip()[:MAX_DETAIL])
