"""The one table of options. Arguments, flags, settings and the manual all come from it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cached_property
from ipaddress import IPv4Network, IPv6Network
from typing import Any, NamedTuple, Self

from webcrawl import __version__
from webcrawl.model import CrawlError
from webcrawl.options import values as v
from webcrawl.options.values import HostOverride, T, or_none, positive

# ruff: noqa: RUF009  (`_option` returns a dataclass field)

SCOPES: tuple[str, ...] = ("prefix", "origin", "site", "web")
FILE_OPTIONS = ("ca_file", "cookies", "host_headers", "signing_key")  # remembered as paths
REQUEST_HEADERS: dict[str, str] = {  # beside `user_agent_header`
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd",
}
PRESETS: dict[str, dict[str, str]] = {
    "none": {},
    "backup": {
        "assets": "on",
        "all_replies": "on",
        "accept": "*/*",
        "text": "on",
        "max_size": "500MB",
        "timeout": "10m",
    },
}
_NO_OVERRIDE = HostOverride()


class Definition(NamedTuple):
    """An option's parser, default and help text."""

    parse: Callable[[str], Any]
    default: str
    meaning: str
    remembered: bool  # by the crawl, for later runs and other workers


def _option(parse: Callable[[str], T], default: str, meaning: str, remembered: bool = True) -> T:
    definition = Definition(parse, default, meaning, remembered)
    return field(default_factory=lambda: parse(default), metadata={"definition": definition})


@dataclass(frozen=True)
class Options:
    """The parsed value of every option. Each field is also that option's definition."""

    seeds: str = _option(
        str, "", "A seed file, or URLs and bare domains separated by spaces", remembered=False
    )
    out: str = _option(
        v.path, "crawl", "This machine's folder for state and output", remembered=False
    )
    preset: str = _option(
        v.one_of(*PRESETS), "none", "backup stands for the options that a site's backup needs"
    )
    scope: str = _option(
        v.one_of(*SCOPES), "site", "How far from the seeds to go: prefix, origin, site or web"
    )
    include: re.Pattern[str] | None = _option(
        or_none(v.pattern), "none", "Fetch only URLs that match this regular expression"
    )
    exclude: re.Pattern[str] | None = _option(
        or_none(v.pattern), "none", "Fetch no URL that matches this regular expression"
    )
    allow_traps: re.Pattern[str] | None = _option(
        or_none(v.pattern), "none", "URLs that match this are never taken for a trap or a link farm"
    )
    allow_actions: re.Pattern[str] | None = _option(
        or_none(v.pattern),
        "none",
        "URLs that match this are never taken for an action, such as edit or log out",
    )
    variants: str = _option(
        v.one_of("skip", "keep"),
        "skip",
        "skip learns which URLs give only copies, views and old versions; keep fetches them all",
    )
    allow_variants: re.Pattern[str] | None = _option(
        or_none(v.pattern), "none", "URLs that match this are never taken for a variant"
    )
    nofollow: str = _option(
        v.one_of("honour", "ignore"),
        "honour",
        "honour refuses the links of a page that is marked nofollow; ignore queues them",
    )
    noindex: str = _option(
        v.one_of("honour", "ignore"),
        "honour",
        "honour keeps pages that are marked noindex out of the text; ignore takes them",
    )
    allow_pages: re.Pattern[str] | None = _option(
        or_none(v.pattern),
        "none",
        "Replies from URLs that match this are never taken for a challenge, a wall or the like",
    )
    accept: frozenset[str] = _option(
        v.media_types,
        "text/html,application/xhtml+xml",
        "Media types to keep, such as application/pdf,image/*",
    )
    assets: bool = _option(
        v.switch,
        "off",
        "Also archive the styles, scripts, images and media that pages need",
    )
    all_replies: bool = _option(v.switch, "off", "Also archive errors, robots.txt and sitemaps")
    text: bool = _option(v.switch, "on", "Extract text; off only downloads and archives")
    markdown: bool = _option(v.switch, "off", "Write the text as Markdown")
    opt_outs: str = _option(
        v.one_of("honour", "record"),
        "honour",
        "honour keeps pages that refuse AI training out of the text; record marks them",
    )
    render: str = _option(
        v.one_of("never", "auto", "always"),
        "never",
        "Run JavaScript in Chromium: never, auto or always",
    )
    render_timeout: float = _option(
        positive(v.duration), "20", "Deadline for rendering a page, less polite waits"
    )
    max_scrolls: int = _option(
        v.count, "50", 'Times to scroll a rendered page to its end and press "load more"'
    )
    scroll_timeout: float = _option(
        positive(v.duration), "2m", "Deadline for all of a page's scrolling, less polite waits"
    )
    chromium: str | None = _option(
        or_none(v.path), "none", "The browser's program, if it is not on PATH", remembered=False
    )
    recrawl: str = _option(
        v.one_of("off", "once", "continuous"),
        "off",
        "once checks every known page again; continuous revisits each when due",
    )
    revisit: float = _option(
        positive(v.duration),
        "1h",
        "The pace: a good page that changes this often is seen this often",
    )
    revisit_min: float = _option(positive(v.duration), "5m", "Shortest time between visits")
    revisit_max: float = _option(positive(v.duration), "30d", "Longest time between visits")
    prioritiser: str | None = _option(
        or_none(str),
        "none",
        "Your own function for a URL's priority, as module.name",
        remembered=False,
    )
    max_pages: int | None = _option(
        or_none(v.count), "none", "Pages to keep over the crawl's life, exactly"
    )
    max_pages_per_site: int | None = _option(
        or_none(v.count), "100000", "The same, for each registered domain"
    )
    max_depth: int | None = _option(or_none(v.count), "20", "Links to follow from a seed")
    max_time: float | None = _option(
        or_none(positive(v.duration)), "none", "Stop each run cleanly after this long"
    )
    delay: float = _option(
        v.duration, "1", "Least pause between a response and the next request to that host"
    )
    delay_factor: float = _option(
        v.number, "2", "The pause is also at least this many times the last fetch, up to 30 s"
    )
    host_connections: int = _option(positive(v.count), "1", "Requests in flight per host")
    ip_connections: int | None = _option(
        v.or_auto(positive(v.count)),
        "auto",
        "Requests in flight per address; auto starts at 4 and adapts, up to 64",
    )
    host_overrides: dict[str, HostOverride] = _option(
        v.host_overrides,
        "none",
        "For a host and its subdomains: example.org:delay=5,connections=2,priority=1,revisit=5m",
    )
    rate: float | None = _option(
        or_none(positive(v.number)), "none", "Requests a second for the whole crawl"
    )
    concurrency: int = _option(positive(v.count), "256", "Requests in flight per worker")
    timeout: float = _option(positive(v.duration), "30", "Deadline for a whole fetch")
    max_size: int = _option(
        positive(v.size), "10MB", "Cap on a body, before and after decompression"
    )
    max_attempts: int = _option(positive(v.count), "5", "Then the URL is a dead letter")
    backoff: float = _option(v.duration, "10", "First wait before a retry; it doubles, ±25%")
    backoff_max: float = _option(v.duration, "900", "Longest wait before a retry")
    user_agent: str = _option(
        v.header_text, f"webcrawl/{__version__}", "Its first word is matched in robots.txt"
    )
    contact: str | None = _option(
        or_none(v.header_text), "none", "A URL or address for site owners, added to the header"
    )
    cookies: str | None = _option(
        or_none(v.path), "none", "A browser's cookies.txt, to crawl as its logged-in user"
    )
    host_headers: str | None = _option(
        or_none(v.path), "none", "A file of headers for named hosts: example.org X-Key: secret"
    )
    signing_key: str | None = _option(
        or_none(v.path), "none", "A key from webcrawl keygen, which signs every request"
    )
    allow_networks: tuple[IPv4Network | IPv6Network, ...] = _option(
        v.networks, "none", "Non-public networks that may be contacted"
    )
    dns_servers: tuple[str, ...] = _option(
        v.servers, "none", "address[:port] list, used in turn instead of the system's"
    )
    ca_file: str | None = _option(
        or_none(v.path), "none", "Certificates to trust instead of the system's"
    )
    file_size: int = _option(positive(v.size), "1GB", "An output file is sealed at this size")
    store: str | None = _option(
        or_none(str),
        "none",
        "A redis://, rediss:// or redis+cluster:// URL, instead of SQLite in out",
        remembered=False,
    )
    upload: str | None = _option(or_none(v.bucket), "none", "s3://bucket/prefix for sealed files")
    keep_uploaded: bool = _option(v.switch, "on", "off removes a file here once it is uploaded")
    stay_up: bool = _option(
        v.switch, "off", "Wait for more seeds instead of ending", remembered=False
    )
    lease: float = _option(positive(v.duration), "60", "How long a silent worker keeps its hosts")

    @classmethod
    def parse(cls, written: Mapping[str, str]) -> Self:
        values = {}
        for name, text in with_preset(written).items():
            if name not in DEFINITIONS:
                raise CrawlError(f"unknown option {name!r}{suggestion(name)}")
            try:
                values[name] = DEFINITIONS[name].parse(text)
            except ValueError as error:
                raise CrawlError(f"bad value {text!r} for {name}: {error}") from None
        return cls(**values)

    @cached_property
    def user_agent_header(self) -> str:
        return f"{self.user_agent} (+{self.contact})" if self.contact else self.user_agent

    def accepts(self, media_type: str) -> bool:
        family = media_type.partition("/")[0]
        return not self.accept.isdisjoint((media_type, f"{family}/*", "*/*"))

    def keeps_variant(self, url: str) -> bool:
        allowed = self.allow_variants
        return self.variants == "keep" or (allowed is not None and bool(allowed.search(url)))

    def override_for(self, host: str) -> HostOverride:
        """The override of the host, or else of its nearest parent domain."""
        while host and self.host_overrides:
            if host in self.host_overrides:
                return self.host_overrides[host]
            host = host.partition(".")[2]
        return _NO_OVERRIDE


DEFINITIONS: dict[str, Definition] = {f.name: f.metadata["definition"] for f in fields(Options)}


def with_preset(given: Mapping[str, str]) -> dict[str, str]:
    """The options, and beneath them those that their preset stands for."""
    return PRESETS.get(given.get("preset", "").strip().lower(), {}) | dict(given)


def suggestion(name: str, likeness: float = 0.55) -> str:
    nearest = get_close_matches(name.lower().replace("-", "_"), DEFINITIONS, 1, likeness)
    return f"; did you mean {nearest[0]}?" if nearest else ""


def as_written(value: object) -> str:
    """A setting's Python value in the form that a user would type."""
    if isinstance(value, Mapping):
        return json.dumps(dict(value), default=dict)
    if isinstance(value, list | tuple | set | frozenset):
        return " ".join(map(str, value))
    if isinstance(value, re.Pattern):
        return str(value.pattern)
    return "none" if value is None else str(value)
