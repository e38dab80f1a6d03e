"""A process's way to the web: its resolver and its fetcher."""

import time
from urllib.request import getproxies, proxy_bypass

from webcrawl.model.http import FetchFailed
from webcrawl.net.dns import Answer, Resolver
from webcrawl.net.fetcher import Fetcher
from webcrawl.options import Options
from webcrawl.policy.addresses import AddressGuard
from webcrawl.policy.urls import is_literal_host


class Network:
    def __init__(self, options: Options) -> None:
        self.resolver = Resolver(options.dns_servers)
        self.fetcher = Fetcher(
            self.resolver,
            AddressGuard(options.allow_networks),
            max_connections=options.concurrency,
            ca_file=options.ca_file,
        )
        self._has_proxy = not getproxies().keys().isdisjoint(("http", "https"))

    async def addresses_of(self, host: str) -> Answer:
        """Empty if a proxy resolves the name, or if nobody can: the fetch will then say why."""
        if self._has_proxy and not is_literal_host(host) and not proxy_bypass(host):
            return Answer((), time.time() + 3600)
        try:
            return await self.resolver.resolve(host)
        except FetchFailed:
            return Answer((), time.time())

    async def close(self) -> None:
        await self.fetcher.close()
        self.resolver.close()
