"""Running the spider in this process, with no Scrapy project around it."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Mapping
from contextlib import suppress

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from webcrawl.cli.autoscaler import Autoscaler
from webcrawl.cli.child import Channel
from webcrawl.components.crawl_options import for_restart
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.start_errors import shorten_start_errors
from webcrawl.components.tuning import tune_after_imports
from webcrawl.components.upload import Upload
from webcrawl.model import CrawlError
from webcrawl.spiders.web import WebSpider

_SETTINGS = "webcrawl.settings"


def project_settings() -> Settings:
    """SCRAPY_SETTINGS_MODULE may choose among ours. Another project's settings don't apply."""
    chosen = os.environ.get("SCRAPY_SETTINGS_MODULE", "")
    settings = Settings()
    try:
        settings.setmodule(chosen if chosen.startswith(_SETTINGS) else _SETTINGS, "project")
    except ImportError as error:
        raise CrawlError(f"cannot load the settings: {error}") from error
    return settings


def run_spider(
    settings: Settings,
    given: Mapping[str, str],
    *,
    channel: Channel | None = None,
    may_add_workers: bool = False,
) -> int:
    """Returns the exit status. A parent on `channel` takes over the stop signals."""
    settings.set("LOG_INSTALL_ROOT_HANDLER", False)
    settings.set("DOWNLOADER_STATS", False, "addon")  # this command shows none of Scrapy's stats
    for handler in logging.getLogger().handlers:
        handler.addFilter(_is_for_the_user)
    shorten_start_errors()
    process = AsyncCrawlerProcess(settings)
    logging.getLogger("scrapy").setLevel(logging.WARNING)
    process.crawl(WebSpider, **given)
    crawler = next(iter(process.crawlers))
    # Kept in variables, since Scrapy's signals hold their receivers only weakly.
    control = channel and _Control(crawler, channel)
    autoscaler = Autoscaler(crawler, for_restart(given)) if may_add_workers else None
    tune_after_imports()
    process.start(install_signal_handlers=control is None)
    if autoscaler:
        autoscaler.close()
    return int(process.bootstrap_failed or Lifecycle.any_failed)


def _is_for_the_user(record: logging.LogRecord) -> bool:
    return record.name.startswith("webcrawl") or record.levelno >= logging.WARNING


class _Control:
    """Lets the parent stop the crawler, and tells the parent how the crawler fares."""

    def __init__(self, crawler: Crawler, channel: Channel) -> None:
        self._crawler = crawler
        self._channel = channel
        crawler.signals.connect(self._begin, signals.engine_started)

    def _begin(self) -> None:
        self._crawler.signals.connect(self._end, signals.engine_stopped)
        self._runner = Lifecycle.of(self._crawler).runner
        loop = asyncio.get_running_loop()

        def obey() -> None:
            while True:
                reason = self._channel.listen()["stop"]
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(self._stop, reason)

        threading.Thread(target=obey, daemon=True).start()
        # A service manager signals the whole group; stopping twice does no harm.
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(self._stop, "shutdown"))
        self._channel.tell(begun=True)

    def _stop(self, reason: str) -> None:
        was_ending = self._runner.stop_reason is not None
        self._runner.stop(reason)
        if was_ending and reason == "shutdown" and (upload := self._crawler.get_extension(Upload)):
            upload.hurry()

    def _end(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        failure = self._runner.failure
        self._channel.tell(ending="error" if failure else self._runner.stop_reason, failure=failure)
