"""Completing a certificate chain that lacks an intermediate, as browsers do (AIA fetching).

A downloaded certificate is never trusted for itself: it counts only as a link in a chain that
OpenSSL has verified up to a trusted root.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cachetools import TTLCache
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL import crypto

from webcrawl.model.http import Exchange
from webcrawl.net.request import Fetch
from webcrawl.policy.redirects import redirect_target
from webcrawl.policy.urls import resolve

_MAX_MISSING = 3
_MAX_HOPS = 3
_MAX_BYTES = 64_000
_SECONDS = 10.0  # for one download
_CACHED_URLS = 1000
_KEPT_SECONDS = 3600.0
_UNPARSED = (
    ValueError,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.ExtensionNotFound,
    x509.UnsupportedGeneralNameType,
    UnsupportedAlgorithm,
)
_LOADERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
)


class Chains:
    """Downloads the issuers that certificates name. Servers with one issuer share its download."""

    def __init__(self, ca_file: str, fetch: Callable[[Fetch], Awaitable[Exchange]]) -> None:
        self._fetch = fetch
        self._roots = crypto.X509Store()
        self._roots.load_locations(ca_file)
        self._downloads: TTLCache[str, asyncio.Task[list[x509.Certificate]]] = TTLCache(
            _CACHED_URLS, _KEPT_SECONDS
        )

    async def complete(self, served: bytes, like: Fetch) -> bytes | None:
        """The issuers of the served certificate, up to its root, in PEM. `like` gives the proxy."""
        with suppress(*_UNPARSED):
            leaf, *others = x509.load_pem_x509_certificates(served)
            for _ in range(_MAX_MISSING):
                if not (url := _issuer_url(_top_of(leaf, others))):
                    break
                others += await self._issuers_at(url, like)
                if chain := self._verified(leaf, others):
                    return chain
        return None

    def _verified(self, leaf: x509.Certificate, others: list[x509.Certificate]) -> bytes | None:
        first, *untrusted = map(crypto.X509.from_cryptography, [leaf, *others])
        try:
            chain = crypto.X509StoreContext(self._roots, first, untrusted).get_verified_chain()
        except crypto.X509StoreContextError:
            return None
        return b"".join(each.to_cryptography().public_bytes(Encoding.PEM) for each in chain[1:])

    async def _issuers_at(self, url: str, like: Fetch) -> list[x509.Certificate]:
        if (task := self._downloads.get(url)) is None:
            task = self._downloads[url] = asyncio.create_task(self._download(url, like))
            task.add_done_callback(lambda task: task.cancelled() or task.exception())
        try:
            return await asyncio.shield(task)
        except Exception:  # the next server to name this issuer tries again
            self._downloads.pop(url, None)
            raise

    async def _download(self, url: str, like: Fetch) -> list[x509.Certificate]:
        agent = [header for header in like.headers if header[0].lower() == b"user-agent"]
        for _ in range(_MAX_HOPS):
            fetch = Fetch(url, headers=agent, timeout=_SECONDS, max_size=_MAX_BYTES)
            fetch.proxy, fetch.proxy_authorization = like.proxy, like.proxy_authorization
            response = await self._fetch(fetch)
            if not 300 <= response.status < 400:
                break
            if not (url := redirect_target(response)).startswith("http"):
                break
        for load in _LOADERS:
            with suppress(*_UNPARSED):
                return load(response.body)
        return []


def _top_of(leaf: x509.Certificate, others: list[x509.Certificate]) -> x509.Certificate:
    """The last certificate of the leaf's chain. Servers also send stray ones, in any order."""
    by_subject = {other.subject: other for other in others}
    while leaf.issuer in by_subject:
        leaf = by_subject.pop(leaf.issuer)
    return leaf


def _issuer_url(certificate: x509.Certificate) -> str | None:
    extension = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess)
    for access in extension.value:
        is_issuer = access.access_method == AuthorityInformationAccessOID.CA_ISSUERS
        url = resolve(str(access.access_location.value)) if is_issuer else None
        if url and url.startswith("http"):
            return url
    return None
