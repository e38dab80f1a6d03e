"""A process's way to the web: its resolver, its fetcher, its credentials and its browser."""

import asyncio
import time
from pathlib import Path
from typing import TYPE_CHECKING

from webcrawl.credentials import Credentials
from webcrawl.model.host_state import HostState
from webcrawl.model.http import NoQuickReply
from webcrawl.model.reasons import Reason
from webcrawl.net.dns import Answer, Resolver
from webcrawl.net.fetcher import Fetcher
from webcrawl.net.proxies import Proxies
from webcrawl.options import Options
from webcrawl.policy.addresses import AddressGuard
from webcrawl.policy.cookies import Jar
from webcrawl.policy.urls import is_literal_host
from webcrawl.render import check_available
from webcrawl.render.messages import RenderStopped
from webcrawl.store import state_folder

if TYPE_CHECKING:
    from webcrawl.render.renderer import Renderer


class Network:
    """Outlives a fenced worker, so that its successor keeps the connections and the browser."""

    def __init__(self, options: Options) -> None:
        self.resolver = Resolver(options.dns_servers)
        self.fetcher = Fetcher(
            self.resolver,
            AddressGuard(options.allow_networks),
            max_connections=options.concurrency,
            ca_file=options.ca_file,
            spool_folder=state_folder(Path(options.out).absolute()),
        )
        self.proxies = Proxies()
        self.credentials = Credentials(options)
        self.private_jars: dict[str, Jar] = {}  # by site, for those that the user has secrets for
        self._renderer: Renderer | None = None
        self._may_render = True
        self.counts_addresses = True  # False when another handler does its own look-ups

    def renderer(self, options: Options) -> "Renderer":
        """Raises RenderStopped, or CrawlError if `render` was turned on without a browser."""
        if not self._may_render:
            raise RenderStopped
        if self._renderer is None:
            check_available(options)
            from webcrawl.render.renderer import Renderer  # it needs the optional Playwright

            self._renderer = Renderer()
        return self._renderer

    def stop_rendering(self) -> None:
        self._may_render = False
        if self._renderer:
            self._renderer.stop()

    async def addresses_of(self, host: str, first_contact: float | None) -> tuple[list[str], float]:
        """The host's addresses, and the seconds that they last. Raises FetchFailed.

        Empty if a proxy resolves the name.
        """
        if (self.proxies.cover(host) and not is_literal_host(host)) or not self.counts_addresses:
            return [], 3600
        try:
            async with asyncio.timeout(first_contact):
                answer = await self.resolver.resolve(host)
        except TimeoutError:
            raise NoQuickReply(Reason.DNS_FAILED, f"no answer within {first_contact:g} s") from None
        return list(answer.addresses), max(0, answer.expires - time.monotonic())

    def remember(self, host: str, state: HostState, now: float) -> None:
        """An answer that came with the host from the store, so that the fleet asks once."""
        expires = time.monotonic() + state.addresses_expire - now  # `now` is by the store's clock
        self.resolver.remember(host, Answer(tuple(state.addresses), expires))

    async def close(self) -> None:
        self.stop_rendering()
        await self.fetcher.close()
        self.resolver.close()
        if self._renderer:
            await self._renderer.close()
