"""The ready-made fetch function. Each call is one request, so the Crawler paces every hop."""

import time
from base64 import b64encode
from contextlib import closing
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.extract.html import decoded, parse_html
from webcrawl.extract.links import page_links, page_metas
from webcrawl.extract.media import HTML_TYPES, declared_type, label_is_reliable, media_type
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.fetcher import Fetch
from webcrawl.net.trust import Authorities
from webcrawl.options import REQUEST_HEADERS, Options, as_written
from webcrawl.policy.cookies import cookie_header, with_cookies
from webcrawl.policy.directives import robots_directives
from webcrawl.policy.politeness import retry_after
from webcrawl.policy.retry import Blame, blame_for, status_failure
from webcrawl.policy.robots import product_token, robots_text
from webcrawl.policy.urls import host_of, origin_of, resolve, resolve_header
from webcrawl.threaded.connections import Connections
from webcrawl.threaded.context import CrawlContext, current_crawl
from webcrawl.threaded.failures import FinalFailure, Redirect, RetryAfter

_OPTIONS = ("timeout", "max_size", "contact", "allow_networks", "dns_servers", "ca_file")
_MAX_ROBOTS_DOWNLOAD = 16_000_000  # only the start is parsed
_HEADERS = [(name.encode(), value.encode()) for name, value in REQUEST_HEADERS.items()]


class HttpFetch:
    """Takes the crawl options timeout, max_size, contact, allow_networks, dns_servers, ca_file."""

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
        connections = crawl.shared(self, lambda: Connections(self._options))
        jar = connections.take_cookies(url)
        if cookies := cookie_header(jar, url, time.time()):
            fetch.headers.append((b"Cookie", cookies.encode("latin-1", errors="replace")))
        reply = connections.fetch(fetch)
        _raise_for_status(reply)
        if reply.status < 300:
            return _read(reply, fetch.max_size, product_token(agent))
        location = reply.header("location")
        target = None if location is None else resolve_header(location, url)
        if target is None:
            raise FetchFailed(Reason.BAD_REDIRECT, f"HTTP {reply.status} to {location!r}")
        set_cookies = reply.header_values("set-cookie")
        connections.leave_cookies(target, with_cookies(jar, url, set_cookies, reply.started))
        raise Redirect(target)

    def _request(self, url: str, agent: str, *, trusted: bool) -> Fetch:
        options = self._options
        header = f"{agent} (+{options.contact})" if options.contact else agent
        headers = [(b"User-Agent", header.encode()), *_HEADERS]
        fetch = Fetch(url, headers=headers, timeout=options.timeout, trusted=trusted)
        if _is_robots(url):
            fetch.max_size = _MAX_ROBOTS_DOWNLOAD
        else:
            fetch.max_size, fetch.wants = options.max_size, _wants_body
        proxy = getproxies().get(url.partition(":")[0])
        if proxy and not proxy_bypass(host_of(url)):
            parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
            login, _, address = parts.netloc.rpartition("@")
            fetch.proxy = f"{parts.scheme}://{address}"
            if login:
                fetch.proxy_authorization = b"Basic " + b64encode(unquote(login).encode())
        return fetch


def _is_robots(url: str) -> bool:
    return url.partition("?")[0].endswith("/robots.txt")


def _is_text(found_type: str) -> bool:
    return found_type in HTML_TYPES or found_type.startswith("text/")


def _wants_body(head: Exchange, _first_bytes: bytes | None) -> bool:
    return not label_is_reliable(head.content_type) or _is_text(declared_type(head.content_type))


def _raise_for_status(reply: Exchange) -> None:
    if reason := status_failure(reply.status):
        failure = FetchFailed(reason, f"HTTP {reply.status}")
        wait = retry_after(reply.header("retry-after"), reply.header("date"), reply.started)
        if wait and blame_for(reason) is not Blame.FINAL:
            raise RetryAfter(wait, str(failure))
        raise failure


def _read(reply: Exchange, max_size: int, agent: str) -> tuple[str, list[str]]:
    if reply.cut:
        raise FetchFailed(Reason.UNWANTED_TYPE, declared_type(reply.content_type))
    try:
        body = decompress(reply.body, reply.content_encoding, max_size)
    except BodyTooLarge as error:
        raise FetchFailed(Reason.TOO_LARGE, str(error)) from None
    except BadEncoding as error:
        raise FetchFailed(Reason.BAD_RESPONSE, str(error)) from None
    if _is_robots(reply.url):
        return robots_text(body), []
    found_type = media_type(reply.content_type, body)
    if not _is_text(found_type):
        raise FetchFailed(Reason.UNWANTED_TYPE, found_type)
    document = parse_html(body, reply.content_type)
    text = decoded(body, document)
    if found_type not in HTML_TYPES:
        return text, []
    found = page_links(document, reply.url, images=False, assets=False)
    if "nofollow" in robots_directives(reply.headers, page_metas(document), agent):
        return text, [found.refresh] if found.refresh else []
    return text, found.links
