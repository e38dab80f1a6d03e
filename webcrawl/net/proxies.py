"""The proxies that the environment names: http_proxy, https_proxy, all_proxy and no_proxy."""

from base64 import b64encode
from urllib.parse import unquote_to_bytes
from urllib.request import getproxies, proxy_bypass

from webcrawl.net.request import Fetch
from webcrawl.policy.urls import host_of


class Proxies:
    """Reads the variables once. As in curl, a scheme's own variable wins over all_proxy."""

    def __init__(self) -> None:
        self._by_scheme = getproxies()

    def cover(self, host: str) -> bool:
        """Whether web requests to the host go through a proxy."""
        return not {"http", "https", "all"}.isdisjoint(self._by_scheme) and not proxy_bypass(host)

    def apply(self, fetch: Fetch) -> None:
        proxy = self._by_scheme.get(fetch.url.partition(":")[0]) or self._by_scheme.get("all")
        if proxy and not proxy_bypass(host_of(fetch.url)):
            scheme, _, rest = proxy.rpartition("://")
            login, _, address = rest.rpartition("@")
            fetch.proxy = f"{scheme or 'http'}://{address.partition('/')[0]}"
            if login:
                fetch.proxy_authorization = b"Basic " + b64encode(unquote_to_bytes(login))
