"""The host, origin, path and site of a resolved URL."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract

_CACHED_SITES = 16_384


def host_of(url: str) -> str:
    """The name with no port or trailing dot; an IPv6 address has no brackets."""
    authority = url.split("/", 3)[2]
    if authority[0] == "[":
        return authority[1 : authority.index("]")]
    return authority.partition(":")[0].removesuffix(".")


@lru_cache(1024)  # asked many times about each URL in flight
def origin_of(url: str) -> str:
    """`scheme://host[:port]`, with no trailing dot on the host."""
    scheme, _, authority = url.split("/", 3)[:3]
    return f"{scheme}//{authority.replace('.:', ':').removesuffix('.')}"


def path_of(url: str) -> str:
    return "/" + url.partition("?")[0].split("/", 3)[3]


@lru_cache(_CACHED_SITES)
def site_of(host: str) -> str:
    """The registered domain. An address, a single label and a public suffix are their own."""
    if "." not in host or _is_address(host):
        return host
    parts = _suffix_list().extract_str(host)
    if not parts.suffix:
        return ".".join(host.rsplit(".", 2)[-2:])
    return f"{parts.domain}.{parts.suffix}" if parts.domain else host


def is_under(host: str, domains: Iterable[str]) -> bool:
    """Whether the host is one of the domains, or a subdomain of one."""
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def is_literal_host(host: str) -> bool:
    """Whether the host says where it is without DNS: an IP address or `localhost`."""
    return host == "localhost" or _is_address(host)


def _is_address(host: str) -> bool:
    # Resolving rewrites or refuses every other host that ends in a number.
    return ":" in host or (host.count(".") == 3 and host.replace(".", "").isdecimal())


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract  # slow to import, and a crawl of addresses never needs it

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
