"""The webs that the speed benchmark crawls."""

import gzip
import random
import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import ClassVar
from urllib.parse import urljoin, urlsplit
from zlib import crc32

from benchmarks.corpus import NO_DATA, Page, labelled_pages, pages_file
from benchmarks.made_up_web import LINKS, address, article, reply

# Crawlers follow no other link, so those of real pages never lead outside.
INCLUDE = r"^https?://127\.77\.\d+\.\d+:\d+/"
_OWN_LINKS = 80
_ENDLESS = 100_000
_NEW_LINKS = 8  # one in this many of a real page's links to its own site
_ANCHOR = re.compile(r"""(<a\s[^>]*?\bhref=)(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_OWN_ADDRESS = re.compile(r"<base\s[^>]*>|<link\s[^>]*canonical[^>]*>", re.IGNORECASE)
_SMALL_WORDS = [b" the ", b" and ", b" of ", b" to ", b" a ", b" in ", b" for ", b" is ", b" with "]


@dataclass(frozen=True)
class Web:
    """Page n of a host is /page/n.html."""

    least_with_text: ClassVar = 0.9  # some real pages have none, or refuse AI training
    hosts: int
    pages_per_host: int
    pages: int  # to crawl
    is_distant: bool = False  # TLS, replies after 100 ms, and a second between requests

    @property
    def is_crawled_whole(self) -> bool:
        return self.pages == self.hosts * self.pages_per_host

    def url(self, host: int, page: int, port: int) -> str:
        return f"http{'s' * self.is_distant}://{address(host)}:{port}/page/{page}.html"

    def seeds(self, port: int) -> list[str]:
        return [self.url(host, 0, port) for host in range(self.hosts)]

    def answer(self, host: int, path: str, port: int) -> bytes | None:
        if match := re.fullmatch(r"/page/(\d+)\.html", path):
            return reply(self.page(host, int(match[1]), port))
        return None

    def page(self, host: int, page: int, port: int) -> bytes:
        chance, size = random.Random(f"{host}/{page}"), self.pages_per_host
        own = {(page + 1) % size, *chance.sample(range(size), min(size, _OWN_LINKS - 1))}
        links = {f"/page/{number}.html" for number in own}
        while len(links) < LINKS:
            links.add(self.url(chance.randrange(self.hosts), chance.randrange(size), port))
        return article(f"{host}/{page}", sorted(links))


@dataclass(frozen=True)
class RealWeb(Web):
    """Real pages, as they are. Their links lead elsewhere, so each page is a seed."""

    def seeds(self, port: int) -> list[str]:
        places = product(range(self.pages_per_host), range(self.hosts))
        return [self.url(host, page, port) for page, host in places]

    def page(self, host: int, page: int, port: int) -> bytes:
        return _real_pages()[host * self.pages_per_host + page].html.encode(errors="replace")


@dataclass(frozen=True)
class EndlessWeb(Web):
    """Each host has a few real pages, and gives one of them, gzipped, for any path.

    A page's links to its own site lead to that host, and some are new for each path. Its commonest
    words change places, so that it is no copy of the same page at another path.
    """

    least_with_text: ClassVar = 0.7  # a page without those words is a copy

    def answer(self, host: int, path: str, port: int) -> bytes | None:
        if path == "/robots.txt" or path.startswith(("/sitemap", "/.well-known/")):
            return None
        number = crc32(f"{host}{path}".encode())
        chance = random.Random(number)
        body = _linked(chance.choice(range(host, len(_real_pages()), self.hosts)))
        for word, other in zip(_SMALL_WORDS, chance.sample(_SMALL_WORDS, 9), strict=True):
            body = body.replace(word, b"\1" + other[1:])
        body = body.replace(b"\1", b" ").replace(b"\0", b"%x" % number)
        return reply(gzip.compress(body, 3), is_gzipped=True)


@dataclass(frozen=True)
class ReadyWeb(Web):
    """Its replies are made before the crawl, so they take next to nothing from the crawler."""

    def answer(self, host: int, path: str, port: int) -> bytes | None:
        return self._replies(port).get((host, path))

    @cache  # noqa: B019
    def _replies(self, port: int) -> dict[tuple[int, str], bytes]:
        return {
            (host, f"/page/{page}.html"): reply(self.page(host, page, port))
            for host, page in product(range(self.hosts), range(self.pages_per_host))
        }


@cache
def _real_pages() -> list[Page]:
    """Only the server loads them: a child's peak memory starts at its parent's."""
    return list(labelled_pages())


@cache
def _linked(index: int) -> bytes:
    """The page with its own site's links as paths. A NUL stands where a new link differs."""
    page = _real_pages()[index]

    def relink(anchor: re.Match) -> str:
        href = anchor[2] or anchor[3] or "#"
        try:
            target = urlsplit(urljoin(page.url, href))
        except ValueError:
            return anchor[0]
        if href.startswith("#") or target.netloc != urlsplit(page.url).netloc:
            return anchor[0]
        is_new = crc32(target.path.encode(errors="replace")) % _NEW_LINKS == 0
        path = "/\0" * is_new + "/" + target.path.lstrip("/")
        return f'{anchor[1]}"{path}{"?" * bool(target.query)}{target.query}"'

    html = _OWN_ADDRESS.sub("", page.html.replace("\0", ""))
    return _ANCHOR.sub(relink, html).encode(errors="replace")


def made_up(pages: int = 3000) -> Web:
    return Web(100, pages // 100, pages)


def open_ended(pages: int = 2000) -> Web:
    """Nearly every link is new."""
    return Web(100, _ENDLESS, pages)


def one_site(pages: int = 1000) -> Web:
    return Web(1, pages, pages)


def distant(pages: int = 2000) -> Web:
    return Web(pages, 1, pages, is_distant=True)


def real(pages: int = 450) -> Web:
    if pages_file() is None:
        raise SystemExit(NO_DATA)
    hosts = min(pages, 450) // 5
    return RealWeb(hosts, 5, 5 * hosts)


def endless(pages: int = 3000) -> Web:
    if pages_file() is None:
        raise SystemExit(NO_DATA)
    return EndlessWeb(100, _ENDLESS, pages)


def ready(pages: int = 12_000) -> Web:
    return ReadyWeb(100, pages // 100, pages)


WEBS = {
    web.__name__.replace("_", "-"): web
    for web in (endless, made_up, ready, open_ended, one_site, distant, real)
}
