"""The crawl behind another project's spider: its options, its folder, and running it again."""

import logging
import re
import shutil
from hashlib import blake2b
from pathlib import Path

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.project import data_path

from webcrawl.components.crawl_options import given_options, open_crawl
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.model.reasons import State
from webcrawl.report.progress import urls_by_state
from webcrawl.store import state_folder

logger = logging.getLogger(__name__)

_FINISHED = "finished"  # a file in the state folder
_MANY = 10_000


class AddonCrawl:
    """Opens the spider's crawl: it resumes an unfinished one, and starts afresh after a finish."""

    def __init__(self, crawler: Crawler, settings: BaseSettings) -> None:
        spider = crawler.spider
        assert spider is not None
        given = _scrapys_meaning(settings, spider) | given_options(settings, {})
        spiders_own = getattr(spider, "user_agent", None)
        if user_agent := settings.get("ROBOTSTXT_USER_AGENT") or spiders_own:
            given["user_agent"] = user_agent
        if given["concurrency"] == "0":
            given["concurrency"] = str(_MANY)
        is_named = "out" in given or "store" in given or settings.get("JOBDIR")
        self._out = Path(given.setdefault("out", settings.get("JOBDIR") or _own_folder(spider)))
        self._finished = state_folder(self._out) / _FINISHED
        if self._finished.exists() and not is_named:
            shutil.rmtree(state_folder(self._out))  # any WARC files stay

        self._crawl = open_crawl(given, needs_seeds=False)
        self._finished.unlink(missing_ok=True)
        self._say_what_happens("store" in given)
        lifecycle = Lifecycle(crawler, self._crawl, is_addon=True)
        lifecycle.runner.network.counts_addresses = "WEBCRAWL_IP_CONNECTIONS" in settings
        crawler.signals.connect(self._closed, signals.spider_closed)

    def _say_what_happens(self, is_on_redis: bool) -> None:
        states = urls_by_state(self._crawl.store.counts())
        afresh = f"remove {self._out}"
        afresh += " and name another crawl in the store's URL" if is_on_redis else ""
        if not states:
            logger.info("The crawl's state is in %s.", self._out)
        elif left := states[State.QUEUED] + states[State.WAITING] + states[State.PARKED]:
            logger.warning("Resuming, with %d requests left. To start afresh, %s.", left, afresh)
        else:
            logger.warning(
                "This crawl has run before; only new requests go. To start afresh, %s.", afresh
            )

    def _closed(self, reason: str) -> None:
        if reason != "finished" or self._crawl.options.store:
            return
        states = urls_by_state(self._crawl.store.counts())
        if left := states[State.WAITING] + states[State.PARKED]:
            logger.warning("%d requests are kept for the next run; see webcrawl list.", left)
        else:
            self._finished.touch()


def _scrapys_meaning(settings: BaseSettings, spider: Spider) -> dict[str, str]:
    """The project decides what to fetch, so our own limits on that are off."""
    retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
    concurrency = settings.getint("CONCURRENT_REQUESTS")
    return {
        "scope": "web",
        "max_depth": "none",
        "max_pages_per_site": "none",
        "allow_traps": ".",
        "delay": str(getattr(spider, "download_delay", settings.getfloat("DOWNLOAD_DELAY"))),
        "delay_factor": "0",
        "backoff": "2",
        "max_attempts": str(retries + 1),
        "concurrency": str(concurrency),
        "host_connections": str(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or _MANY),
        "user_agent": settings.get("USER_AGENT") or "Scrapy",
    }


def _own_folder(spider: Spider) -> str:
    """Runs with other arguments are other crawls."""
    given = sorted((k, v) for k, v in vars(spider).items() if isinstance(v, str) and k[0] != "_")
    suffix = "-" + blake2b(repr(given).encode(), digest_size=4).hexdigest() if given else ""
    return data_path("webcrawl/" + re.sub(r"[^\w.-]", "_", spider.name) + suffix)
