"""Running the spider in this process, with no Scrapy project around it."""

import logging
import os
from collections.abc import Callable, Mapping

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.tuning import tune_after_imports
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
    arguments: Mapping[str, str],
    control: Callable[[Crawler], None] | None = None,
) -> int:
    """Returns the exit status. Whoever takes `control` also takes over the stop signals."""
    settings.set("LOG_INSTALL_ROOT_HANDLER", False)
    settings.set("DOWNLOADER_STATS", False, "addon")  # this command shows none of Scrapy's stats
    for handler in logging.getLogger().handlers:
        handler.addFilter(_is_for_the_user)
    process = AsyncCrawlerProcess(settings)
    logging.getLogger("scrapy").setLevel(logging.WARNING)
    process.crawl(WebSpider, **arguments)
    if control:
        control(*process.crawlers)
    tune_after_imports()
    process.start(install_signal_handlers=control is None)
    return int(process.bootstrap_failed or Lifecycle.any_failed)


def _is_for_the_user(record: logging.LogRecord) -> bool:
    return record.name.startswith("webcrawl") or record.levelno >= logging.WARNING
