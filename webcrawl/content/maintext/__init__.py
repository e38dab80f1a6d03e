"""A page's main text, without its chrome."""

from dataclasses import dataclass

from turbohtml import Document


@dataclass(frozen=True, slots=True)
class TextStyle:
    alt_text: bool = False
    markdown: bool = False


@dataclass(frozen=True, slots=True)
class MainText:
    text: str
    link_density: float


def main_text(document: Document, style: TextStyle = TextStyle()) -> MainText:  # noqa: B008
    document.remove("head, script, style, nav, footer")
    return MainText(document.to_text().strip(), 0.0)
