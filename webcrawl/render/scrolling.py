"""Getting the rest of a page that has loaded: scroll to its end, press "load more", and repeat."""

import json
from typing import NamedTuple

from webcrawl.render.tab import CALM_TICKS, CALM_TICKS_IF_DUE, Tab

_CALM_TICKS_AT_END = 10
_NEW_CHARS = 40  # more than a "Loading" or a clock would add
_MOSTLY = 0.9


class Extent(NamedTuple):
    """How much a page shows."""

    url: str
    chars: int
    images: int
    links: int
    links_so_far: int

    def exceeds(self, other: "Extent") -> bool:
        has_more_text = self.chars > other.chars + _NEW_CHARS
        return has_more_text or self.images > other.images or self.links_so_far > other.links_so_far

    def includes(self, other: "Extent") -> bool:
        """Rows that replace the earlier ones are followed, but are not this page's text."""
        return self.chars >= _MOSTLY * other.chars and self.links >= _MOSTLY * self.links_so_far


class Scrolling:
    """Whenever `run` is interrupted, the attributes hold what it has found."""

    def __init__(self, tab: Tab, html: bytes) -> None:
        self.html = html
        self.links: list[str] = []  # all that were shown at any step
        self.is_cut = False  # by the limit of steps
        self._tab = tab

    async def run(self, max_steps: int) -> None:
        tab, has_grown = self._tab, True
        first = kept = before = await self._extent()
        for _ in range(max_steps):
            if not (deed := await tab.evaluate(f"step({json.dumps(has_grown)})")):
                return
            now = await self._after(deed, before)
            if not is_same_page(first.url, now.url):  # as where one article runs on into the next
                self.links.append(now.url)
                return
            if now.links_so_far > len(self.links):
                self.links += await tab.evaluate(f"[...shownLinks].slice({len(self.links)})")
            if now.includes(kept):
                self.html, kept = await tab.copy(), now
            if has_grown := now.exceeds(before):
                tab.requests.allow_more()
            before = now
        self.is_cut = await tab.evaluate("hasMore()")

    async def _after(self, deed: str, before: Extent) -> Extent:
        patience = CALM_TICKS_IF_DUE if deed == "pressed" else _CALM_TICKS_AT_END

        async def calm_needed(chars: int) -> int:
            return CALM_TICKS if (await self._extent()).exceeds(before) else patience

        await self._tab.settle(calm_needed)
        return await self._extent()

    async def _extent(self) -> Extent:
        return Extent(*await self._tab.evaluate("extent()"))


def is_same_page(first: str, now: str) -> bool:
    """A list may note its place in the address: in the query, or as `/news/page/2`."""
    return _place(now).startswith(_place(first))


def _place(url: str) -> str:
    address, _, fragment = url.partition("#")
    route = fragment.partition("?")[0].strip("!/") if fragment.startswith(("/", "!")) else ""
    return f"{address.partition('?')[0].rstrip('/')}/{route}".rstrip("/") + "/"
