"""The webs that the speed benchmark crawls. Page n of a host is /page/n.html."""

import random
from dataclasses import dataclass
from functools import cache
from itertools import product

from benchmarks.corpus import NO_DATA, labelled_pages, pages_file
from benchmarks.made_up_web import LINKS, address, article

# Crawlers follow no other link, so those of real pages never lead outside.
INCLUDE = r"^https?://127\.77\.\d+\.\d+:\d+/page/\d+\.html$"
_OWN_LINKS = 80
_ENDLESS = 100_000


@dataclass(frozen=True)
class Web:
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
        return _real_pages()[host * self.pages_per_host + page].encode(errors="replace")


@cache
def _real_pages() -> list[str]:
    """Only the server loads them: a child's peak memory starts at its parent's."""
    return [page.html for page in labelled_pages()]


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


WEBS = {
    web.__name__.replace("_", "-"): web for web in (made_up, open_ended, one_site, distant, real)
}
