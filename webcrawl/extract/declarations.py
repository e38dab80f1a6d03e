"""What a page says about itself in its `title`, `meta` and `link` tags, and in JSON-LD."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from turbohtml import Document, Namespace

_MOST_DECLARATIONS = 5000
_DECODER = json.JSONDecoder(strict=False)  # many pages leave line breaks in their strings


class Declarations:
    """The first of each declaration, gathered in one pass over the tree."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.title: str | None = None
        self.meta: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self._linked_data: list[str] = []
        elements = document.iter_elements(("meta", "link", "script", "title", "base"))
        for element in islice(elements, _MOST_DECLARATIONS):
            tag = element.tag
            if tag == "script":
                if element.attr("type") == "application/ld+json":
                    self._linked_data.append(element.text)
            elif tag == "meta":
                name = element.attr("property") or element.attr("name") or element.attr("itemprop")
                if name and (content := element.attr("content")):
                    self.meta.setdefault(name.lower(), content)
            elif tag == "title":
                if self.title is None and element.namespace is Namespace.HTML:
                    self.title = element.text
            elif href := element.attr("href"):
                for relation in (element.attr("rel") or tag).lower().split():
                    self.links.setdefault(relation, href)

    def linked_data(self, key: str) -> Iterator[str]:
        """The key's strings. A search is cheaper than parsing, and survives frequent mistakes."""
        for source in self._linked_data:
            for found in islice(re.finditer(rf'"{key}"\s*:\s*(?="[^"])', source), 50):
                with suppress(ValueError):
                    yield _DECODER.raw_decode(source, found.end())[0]
