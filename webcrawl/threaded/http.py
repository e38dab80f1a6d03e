"""The ready-made fetch function. Each call is one request, so the Crawler paces every hop."""

import time
from contextlib import closing

from webcrawl.extract.compression import decoded_body
from webcrawl.extract.html import decoded, parse_html
from webcrawl.extract.links import page_links, page_metas
from webcrawl.extract.media import HTML_TYPES, declared_type, is_reliable, media_type
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.proxies import Proxies
from webcrawl.net.request import Fetch
from webcrawl.net.trust import Authorities
from webcrawl.options import REQUEST_HEADERS, Options, as_written
from webcrawl.policy.cookies import cookie_header, with_cookies
from webcrawl.policy.directives import links_to_follow, robots_directives
from webcrawl.policy.politeness import asked_pause
from webcrawl.policy.redirects import redirect_target
from webcrawl.policy.retry import failure_in, is_transient
from webcrawl.policy.robots import product_token
from webcrawl.policy.robots_file import MAX_ROBOTS_DOWNLOAD, robots_text
from webcrawl.policy.urls import origin_of, resolve
from webcrawl.threaded.connections import Connections
from webcrawl.threaded.context import CrawlContext, current_crawl
from webcrawl.threaded.failures import FinalFailure, Redirect, RetryAfter

_OPTIONS = ("timeout", "max_size", "contact", "allow_networks", "dns_servers", "ca_file")
_HEADERS = [(name.encode(), value.encode()) for name, value in REQUEST_HEADERS.items()]


class HttpFetch:
    """A fetch function for `Crawler` that speaks HTTP, as the main crawl does.

    Takes the crawl options timeout, max_size, contact, allow_networks, dns_servers and ca_file.
    """

    def __init__(self, **options: object) -> None:
        if unknown := options.keys() - set(_OPTIONS):
            raise ValueError(f"HttpFetch takes {', '.join(_OPTIONS)}; not {min(unknown)}")
        try:
            self._options = Options.parse({n: as_written(value) for n, value in options.items()})
            Authorities(self._options.ca_file).close()
        except CrawlError as error:
            raise ValueError(str(error)) from None
        self.user_agent = self._options.user_agent  # unless the Crawler has its own

    def __call__(self, url: str) -> tuple[str, list[str]]:
        if crawl := current_crawl.get():
            return self._get(url, crawl)
        with closing(CrawlContext(self.user_agent, frozenset())) as alone:
            return self._get(url, alone)

    def _get(self, written: str, crawl: CrawlContext) -> tuple[str, list[str]]:
        url = resolve(written)
        if url is None or not url.startswith("http"):
            raise FinalFailure(f"{written!r} is not an http:// or https:// URL")
        agent = self.user_agent if crawl.user_agent == "*" else crawl.user_agent
        fetch = self._request(url, agent, trusted=origin_of(url) in crawl.trusted_origins)
        connections = crawl.connections_of(self, lambda: Connections(self._options))
        jar = connections.take_cookies(url)
        if cookies := cookie_header(jar, url, time.time()):
            fetch.headers.append((b"Cookie", cookies))
        response = connections.fetch(fetch)
        if failure := failure_in(response):
            wait = asked_pause(response, response.started) if is_transient(failure.reason) else None
            raise RetryAfter(wait, str(failure)) if wait else failure
        if response.status < 300:
            return _read(response, fetch.max_size, product_token(agent))
        target = redirect_target(response)
        set_cookies = response.header_values("set-cookie")
        connections.leave_cookies(target, with_cookies(jar, url, set_cookies))
        raise Redirect(target)

    def _request(self, url: str, agent: str, *, trusted: bool) -> Fetch:
        options = self._options
        header = f"{agent} (+{options.contact})" if options.contact else agent
        headers = [(b"User-Agent", header.encode()), *_HEADERS]
        fetch = Fetch(url, headers=headers, timeout=options.timeout, trusted=trusted)
        if _is_robots(url):
            fetch.max_size = MAX_ROBOTS_DOWNLOAD
        else:
            fetch.max_size, fetch.wants = options.max_size, _wants_body
        Proxies().apply(fetch)
        return fetch


def _is_robots(url: str) -> bool:
    return url.partition("?")[0].endswith("/robots.txt")


def _is_text(found_type: str) -> bool:
    return found_type in HTML_TYPES or found_type.startswith("text/")


def _wants_body(head: Exchange, _first_bytes: bytes | None) -> bool:
    return not is_reliable(head.content_type) or _is_text(declared_type(head.content_type))


def _read(response: Exchange, max_size: int, agent: str) -> tuple[str, list[str]]:
    if response.cut:
        raise FetchFailed(Reason.UNWANTED_TYPE, declared_type(response.content_type))
    body = decoded_body(response, max_size)
    if _is_robots(response.url):
        return robots_text(body), []
    found_type = media_type(response.content_type, body)
    if not _is_text(found_type):
        raise FetchFailed(Reason.UNWANTED_TYPE, found_type)
    document = parse_html(body, response.content_type)
    text = decoded(body, document)
    if found_type not in HTML_TYPES:
        return text, []
    found = page_links(document, response.url, images=False, assets=False)
    directives = robots_directives(response.headers, page_metas(document), agent)
    return text, links_to_follow(found.links, found.refresh, directives)
