"""`ADDONS = {"webcrawl.Addon": 0}`: our frontier under another project's spiders."""

import logging
import sys
from itertools import pairwise
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

from webcrawl.components.addon.crawl import AddonCrawl
from webcrawl.components.configuration import REPLACEMENTS, is_checking, is_given
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.start_errors import shorten_start_errors

logger = logging.getLogger(__name__)

_OURS = "webcrawl.components"
_STOCK = "scrapy.downloadermiddlewares"
_MIDDLEWARES = {
    f"{_STOCK}.robotstxt.RobotsTxtMiddleware": None,
    f"{_OURS}.middlewares.robots.RobotsMiddleware": 100,
    f"{_OURS}.middlewares.politeness.PolitenessMiddleware": 950,
}
# Ours stands in for each of these, unless the project has moved, replaced or removed it.
_SUBCLASSES = {
    f"{_STOCK}.retry.RetryMiddleware": {f"{_OURS}.addon.retry.RetryMiddleware": 550},
    f"{_STOCK}.cookies.CookiesMiddleware": {f"{_OURS}.addon.cookies.CookiesMiddleware": 700},
}
_CONFLICTS = {
    "DEPTH_PRIORITY": "priorities are grouped into a few queues, each first in, first out",
    "SCHEDULER_DISK_QUEUE": "the queue is in the store",
    "SCHEDULER_MEMORY_QUEUE": "the queue is in the store",
    "SCHEDULER_PRIORITY_QUEUE": "the queue is in the store",
}
_COMMANDS_WITHOUT_A_CRAWL = ("parse", "shell", "fetch", "view", "bench")


class Addon:
    """Replaces a project's scheduler, dupefilter, robots and retry middleware with ours."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        if not self._is_a_crawl():
            return
        _warn_of_conflicts(settings)
        for name, ours in REPLACEMENTS.items():
            priority = max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"])
            settings.set(name, ours, priority=priority)
        settings.set("PROGRESS_ENABLED", False, priority="addon")
        if user_agent := settings.get("WEBCRAWL_USER_AGENT"):
            settings.set("USER_AGENT", user_agent, priority="cmdline")
        middlewares = dict(_MIDDLEWARES)
        projects_own = settings.getdict("DOWNLOADER_MIDDLEWARES")
        for stock, subclass in _SUBCLASSES.items():
            if stock not in projects_own and load_object(stock) not in projects_own:
                middlewares |= {stock: None, **subclass}
        settings["DOWNLOADER_MIDDLEWARES_BASE"].update(middlewares, priority="addon")
        pickler = "scrapy.extensions.spiderstate.SpiderState"
        settings["EXTENSIONS_BASE"].update({pickler: None}, priority="addon")
        shorten_start_errors()
        self._crawl = AddonCrawl(self._crawler, settings)  # signals hold it only weakly

    def _is_a_crawl(self) -> bool:
        """The tools that try one page keep the stock parts, and touch no state."""
        spider = self._crawler.spider
        if spider is None or is_checking() or Lifecycle.exists(self._crawler):
            return False
        # Scrapy has taken the command's name out of sys.argv by now.
        after_scrapy = (b for a, b in pairwise(sys.orig_argv) if Path(a).stem == "scrapy")
        return next(after_scrapy, "") not in _COMMANDS_WITHOUT_A_CRAWL


def _warn_of_conflicts(settings: BaseSettings) -> None:
    for name, ours in REPLACEMENTS.items():
        if is_given(settings, name) and settings[name] != ours:
            logger.warning("%s is ignored: webcrawl.Addon brings its own.", name)
    for name, advice in _CONFLICTS.items():
        if is_given(settings, name) and settings[name] not in (False, 0, "0", "False"):
            logger.warning("%s conflicts with webcrawl.Addon: %s.", name, advice)
    if is_given(settings, "ROBOTSTXT_OBEY") and not settings.getbool("ROBOTSTXT_OBEY"):
        logger.warning("ROBOTSTXT_OBEY is ignored: webcrawl.Addon always obeys robots.txt.")
