"""What the operator typed, read as a URL, a host, a pattern or a date."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time

from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.options import Options, values
from webcrawl.policy.scope import origin_prefix
from webcrawl.policy.url_identity import scrapy_key, start_key
from webcrawl.policy.urls import (
    host_of,
    origin_of,
    prerequisite_id,
    resolve,
    resolve_with_route,
    route_in,
)
from webcrawl.report.effective_status import find_url
from webcrawl.store.protocol import Store

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_ADDRESS = re.compile(
    r"(?:(?:https?|ftp)://)?(?:\*?\.)?(?P<host>\[[\da-f:.]+\]|\w[\w-]*(?:\.[\w-]+)*\.?)"
    r"(?P<port>:\d+)?(?P<rest>/[^*^$\\|]*)?",
    re.IGNORECASE,
)
_BARE_IPV6 = re.compile(r"[\da-f]*:[\da-f]*:[\da-f:.]*", re.IGNORECASE)
_LAST_TIME = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()


def spellings(text: str, options: Options | None = None) -> list[str]:
    """The URLs that the text may mean, likeliest first. It need have no scheme.

    A hash route is part of them if `options` has the crawl render.
    """
    to_url = resolve_with_route if options and options.render != "never" else resolve
    text = text.strip()
    written = [text] if _SCHEME.match(text) else [f"https://{text}", f"http://{text}"]
    if not text.startswith("/") and (urls := [url for url in map(to_url, written) if url]):
        return urls
    raise CrawlError(f"{text!r} is not an http, https or ftp URL")


def find_typed(crawl: Crawl, text: str) -> UrlRecord | None:
    urls = spellings(text, crawl.options)
    return next(filter(None, (find_reply(crawl.store, url) for url in urls)), None)


def find_reply(store: Store, url: str) -> UrlRecord | None:
    """The URL's record, or else that of the reply that was archived for it as a prerequisite."""
    record = find_url(store, url)
    if record is None or record.is_spider_request:
        record = _find_addons_request(store, url) or record
    if record and (record.meta.captures or record.reason is not Reason.ASSET):
        return record
    return next(iter(store.find_urls([prerequisite_id(url)]).values()), record)


def _find_addons_request(store: Store, url: str) -> UrlRecord | None:
    key = scrapy_key(url)
    ids = [(host_of(url), each) for each in (key, start_key(key))]
    found = store.find_urls(ids)
    return next((found[i] for i in ids if i in found and found[i].is_spider_request), None)


def require_url(store: Store, text: str) -> None:
    """The URL standard reads `123` and `mailto:a@b.org` as sites too, once it has a scheme."""
    from webcrawl.seeds.address import parse_seed  # slow to import

    text = text.strip()
    if _SCHEME.match(text) or not isinstance(problem := parse_seed(text), str):
        return
    host = as_host(text.partition("/")[0])
    if not (host and store.find_host(host)):
        raise CrawlError(f"{text!r} is {problem}")


def likeliest_spelling(store: Store, urls: list[str]) -> str:
    """Of the `spellings` of a URL never seen, the one by the scheme that its host is known by."""
    if len(urls) == 1:
        return urls[0]
    host = store.find_host(host_of(urls[0]))

    def acquaintance(url: str) -> tuple[bool, bool, bool]:
        health = (host and host.state.health.get(origin_of(url))) or Health()
        return health.served, health.answered, bool(store.prefixes([origin_prefix(url)]))

    return max(urls, key=acquaintance)


def as_host(text: str) -> str | None:
    """For a host name, or a URL with no path. Its scheme and port don't matter."""
    text = text.strip()
    address = _ADDRESS.fullmatch(f"[{text}]" if _BARE_IPV6.fullmatch(text) else text)
    if not address or address["rest"] not in (None, "/"):
        return None
    url = resolve(f"http://{address['host']}/")
    return host_of(url) if url else None


def require_host(text: str) -> str:
    if host := as_host(text):
        return host
    raise CrawlError(f"{text!r} is not a host name, such as example.org")


def as_pattern(text: str) -> str:
    """A URL stands for all that begin with it, by any scheme. Anything else is an expression."""
    address = _ADDRESS.fullmatch(text)
    is_url = address and address["rest"] and (_SCHEME.match(text) or "." in address["host"])
    if not is_url:
        return checked_pattern(text)
    return r"^\w+://" + re.escape(spellings(text)[0].partition("://")[2] + route_in(text))


def checked_pattern(text: str) -> str:
    try:
        matches_all = values.pattern(text).search("")
    except ValueError as error:
        raise CrawlError(f"{text!r} is {error}") from None
    if matches_all:
        raise CrawlError(f"{text!r} matches the empty string; to stop everything, use pause")
    return text


def as_time(given: str | date, *, day_means: time = time.min) -> float:
    """Unix time, from ISO 8601. With no zone it is UTC, and a bare day is taken at `day_means`."""
    moment = _parsed_date(given) if isinstance(given, str) else given
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, day_means)
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return min(max(seconds, 0.0), _LAST_TIME)  # dates are compared as text, so years need 4 digits


def _parsed_date(text: str) -> date:
    for kind in (date, datetime):
        with suppress(ValueError):
            return kind.fromisoformat(text.strip())
    raise CrawlError(f"{text!r} is not a date such as 2026-05-01 or 2026-05-01T12:00")
