"""One Chromium, with no way to the network.

Chromium and Playwright's driver each end when the pipe to their parent closes, so neither outlives
the crawl.
"""

import asyncio
import logging
import os
from contextlib import suppress
from typing import Self

from playwright import async_api

from webcrawl.model import CrawlError

logger = logging.getLogger(__name__)

_START_SECONDS = 90
_CLOSE_SECONDS = 10
_FLAGS = [
    # Whatever is not intercepted goes to a proxy that doesn't exist, and no name or address
    # resolves. Loopback would skip the proxy unless told otherwise.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # UDP passes no proxy. The first has two spellings, for the full browser and the headless shell.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--no-pings",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
]


class Browser:
    """A running Chromium, with the Playwright driver that controls it."""

    def __init__(self, driver: async_api.Playwright, chromium: async_api.Browser) -> None:
        self._driver = driver
        self.chromium = chromium
        self.is_broken = False

    @classmethod
    async def start(cls, program: str) -> Self:
        """Raises CrawlError."""
        problem = ""
        # Chromium has no sandbox for root, nor in many containers.
        for sandbox in (os.geteuid() != 0, False):
            driver = await async_api.async_playwright().start()
            try:
                chromium = await driver.chromium.launch(
                    executable_path=program,
                    args=_FLAGS,
                    chromium_sandbox=sandbox,
                    ignore_default_args=["--disable-popup-blocking"],
                    timeout=_START_SECONDS * 1000,
                    handle_sigint=False,  # the crawl decides when to stop
                    handle_sigterm=False,
                )
            except BaseException as error:
                await driver.stop()
                if not isinstance(error, Exception):
                    raise
                problem = str(error).partition("\n")[0]
            else:
                if not sandbox:
                    logger.warning(
                        "Chromium runs without its sandbox here: see docs/hard-sites.md."
                    )
                return cls(driver, chromium)
        raise CrawlError(f"{program} does not start as a browser: {problem}")

    @property
    def is_usable(self) -> bool:
        return self.chromium.is_connected() and not self.is_broken

    async def close(self) -> None:
        """The driver kills a browser that will not close."""
        self.is_broken = True
        for step in (self.chromium.close, self._driver.stop):
            with suppress(Exception):
                await asyncio.wait_for(step(), _CLOSE_SECONDS)
