"""Giving a request its cookies, the user's secrets for its host, and its signature."""

import logging
import time

from scrapy import Request
from scrapy.settings import BaseSettings

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.request import CrawlRequest
from webcrawl.net.request import Fetch
from webcrawl.policy.scope import PrefixSource, site_prefix
from webcrawl.policy.urls import host_of, origin_of, resolve, site_of
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_SECRET_NAMES = ("cookie", "authorization")


def add_credentials(fetch: Fetch, attempt: CrawlRequest, worker: Worker) -> None:
    url, credentials, cookies = fetch.url, worker.network.credentials, worker.frontier.cookies
    fetch.is_private = cookies.is_private(attempt.host, url)
    secrets: dict[str, str] = {}
    pairs = []
    if not (fetch.is_private and _is_from_another_sites_page(attempt)):
        fetch.credentials = worker.frontier.logins.get(origin_of(url))
        secrets = credentials.headers_for(url)
        pairs = [cookie.pair.encode("latin-1") for cookie in cookies.for_request(attempt)]
    if credentials.signer:
        secrets |= credentials.signer.headers(
            fetch.method, resolve(url) or attempt.url, time.time()
        )
    fetch.secret_headers = {name.encode(): value.encode() for name, value in secrets.items()}

    if not (pairs or any(name.lower() == b"cookie" for name, _ in fetch.headers)):
        return

    # A Cookie header that someone else has set may hold a login. The jar only adds to it.
    headers = (*fetch.headers, *fetch.secret_headers.items())
    own = [p.strip() for n, v in headers if n.lower() == b"cookie" for p in v.split(b";")]
    names = {pair.partition(b"=")[0] for pair in own}
    header = b"; ".join([*own, *(p for p in pairs if p.partition(b"=")[0] not in names)])
    if header and (own or fetch.is_private):
        fetch.secret_headers[b"Cookie"] = header
    elif header:
        fetch.headers.append((b"Cookie", header))


def _is_from_another_sites_page(attempt: CrawlRequest) -> bool:
    """A rendered page's scripts must not act in the user's name on any site but their own."""
    if attempt.record or not attempt.fields:
        return False
    headers = attempt.fields["headers"]
    page = resolve(headers.get("origin") or headers.get("referer") or "")
    return page is None or site_of(host_of(page)) != attempt.host.site


class DefaultSecrets:
    """A login in DEFAULT_REQUEST_HEADERS names no host, so it goes only to the seeds' sites."""

    def __init__(self, settings: BaseSettings) -> None:
        defaults = settings.getdict("DEFAULT_REQUEST_HEADERS").items()
        given = Request("data:,", headers={n: v for n, v in defaults if v is not None}).headers
        self._secrets = {name: given[name] for name in _SECRET_NAMES if name in given}
        if self._secrets:
            logger.warning(
                "The login in DEFAULT_REQUEST_HEADERS goes to every seed's site, and to no other. "
                "The options cookies and host_headers send one to its own host alone."
            )

    def confine(self, request: Request, crawl: Crawl) -> None:
        if names := [n for n, value in self._secrets.items() if request.headers.get(n) == value]:
            sources = crawl.prefixes([site_prefix(site_of(host_of(request.url)))])
            if PrefixSource.SEED not in sources.values():
                for name in names:
                    del request.headers[name]
