"""What a page declares about itself."""

from dataclasses import dataclass

from turbohtml import Document


@dataclass(frozen=True, slots=True)
class Facts:
    title: str = ""
    canonical_url: str | None = None
    published: str | None = None
    license: str | None = None


def declared_facts(document: Document, url: str) -> Facts:
    title = document.find("title")
    return Facts(" ".join(title.text.split()) if title is not None else "")
