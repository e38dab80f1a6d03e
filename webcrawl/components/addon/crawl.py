"""The crawl behind another project's spider: resuming it, ending it, and running it again."""

import logging
import shutil
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings

from webcrawl.components import engine
from webcrawl.components.addon.feeds import WholeFeeds, check_feeds
from webcrawl.components.addon.folder import SpiderFolder
from webcrawl.components.addon.journal import ItemJournal
from webcrawl.components.addon.login import log_in_again
from webcrawl.components.addon.options import options_of
from webcrawl.components.addon.state import SpiderState
from webcrawl.components.crawl_options import open_crawl
from webcrawl.components.feeds import feeds_in
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.tracking import tracking_of
from webcrawl.crawl.crawl import ADDON_SPIDER
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.retries import note_failure
from webcrawl.model import CrawlError
from webcrawl.model.reasons import FAILURES, Reason, State
from webcrawl.options import Options
from webcrawl.report.progress import urls_by_state, urls_left
from webcrawl.report.remedy import command
from webcrawl.report.wording import counted
from webcrawl.store import find_store, state_folder
from webcrawl.store.protocol import Counts, StoreUnavailable

logger = logging.getLogger(__name__)

_FINISHED = "finished"  # a file in the state folder; it holds the number of requests then left
_BEGUN_BY = "begun_by"  # a shared value: the name that the first spider and its arguments give
_WORTH_A_RETRY = FAILURES | {Reason.CALLBACK_ERROR}
# How the reasons begin for which a spider is closed by others than itself.
_INTERRUPTIONS = ("shutdown", "closespider_", "memusage_", "max_", "error", "start_error")


class AddonCrawl:
    """Opens the spider's crawl: it resumes an unfinished one, and starts afresh after a finish."""

    def __init__(self, crawler: Crawler, settings: BaseSettings) -> None:
        assert crawler.spider
        self._crawler, folder = crawler, SpiderFolder(crawler)
        given = options_of(settings, crawler.spider)
        is_named = "out" in given or "store" in given or settings.get("JOBDIR")
        out = Path(given.setdefault("out", settings.get("JOBDIR") or str(folder.find())))
        self._finished = state_folder(out) / _FINISHED
        if not is_named and self._has_finished(given):
            shutil.rmtree(state_folder(out))  # any WARC files stay

        self._crawl = crawl = open_crawl(given, needs_seeds=False, is_addon=True)
        counts = crawl.store.counts()
        self._afresh = f"remove {out}"
        self._afresh += " and name another crawl in the store's URL" if "store" in given else ""
        try:
            self._open_journal(settings, counts)
        except CrawlError:
            crawl.store.close()
            raise
        self._finished.unlink(missing_ok=True)
        self._has_run = bool(counts.urls)
        self._say_what_happens(out, counts)
        if _BEGUN_BY not in crawl.values:
            crawl.set_values({_BEGUN_BY: folder.name, ADDON_SPIDER: crawler.spider.name})
        elif crawl.values[_BEGUN_BY] != folder.name:
            logger.warning("This run shares its crawl with another spider, or other arguments.")
        folder.claim(out)
        self._cut_short = 0  # requests that are queued again since they raised CloseSpider
        self._last_counts: Counts | None = None  # if the spider has come to its own end

        self._lifecycle = lifecycle = Lifecycle(crawler, crawl)
        lifecycle.runner.network.counts_addresses = "WEBCRAWL_IP_CONNECTIONS" in settings
        lifecycle.make_feeds = partial(WholeFeeds, journal=self._journal)
        self._state = SpiderState(lifecycle, settings.get("JOBDIR"))
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._item_failed, signals.item_error)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    def _has_finished(self, given: dict[str, str]) -> bool:
        """`webcrawl retry` may have queued requests since."""
        if not self._finished.exists():
            return False
        if (store := find_store(Options.parse(given))) is None:
            return True
        with closing(store):
            return _left(store.counts()) <= int(self._finished.read_text() or 0)

    def _open_journal(self, settings: BaseSettings, counts: Counts) -> None:
        """After a finish only new requests go, and as in Scrapy the feeds get only their items."""
        assert self._crawler.spider
        left = _left(counts)
        is_new_pass = self._finished.exists() and not left
        self._journal = ItemJournal(self._crawl, feeds_in(settings), keeps_earlier=not is_new_pass)
        if left or not self._journal.is_new:
            check_feeds(settings, self._crawler.spider, self._journal, self._afresh)

    def _say_what_happens(self, out: Path, counts: Counts) -> None:
        afresh = f"To start afresh, {self._afresh}."
        if not counts.urls:
            logger.info("The crawl's state is in %s.", out)
        elif left := _left(counts):
            logger.warning("Resuming, with %s left. %s", counted(left, "request"), afresh)
        else:
            logger.warning("This crawl has run before; only new requests go. %s", afresh)

    async def _opened(self) -> None:
        engine.trace_errors(self._crawler.engine, self._repeat_if_cut_short)
        if self._has_run:
            await log_in_again(self._lifecycle)

    def _item_failed(self, response: Any, failure: Any) -> None:
        if request := getattr(response, "request", None):
            self._lifecycle.note_error(request, failure.value)

    def _repeat_if_cut_short(self, request: Request, error: BaseException) -> None:
        """A resume runs a callback that raised CloseSpider again, but only once."""
        attempt = tracking_of(request).stored_source if isinstance(error, CloseSpider) else None
        worker = attempt and self._lifecycle.runner.worker_of(attempt)
        if not (attempt and worker and (record := attempt.record)) or attempt.has_outcome:
            return
        if all(failure.reason is not Reason.CALLBACK_ERROR for failure in record.meta.failures):
            note_failure(worker.transaction, record, Reason.CALLBACK_ERROR, "CloseSpider")
            worker.frontier.record_outcome(attempt, Outcome(State.QUEUED, Reason.REQUESTED))
            self._cut_short += 1

    def _closed(self, reason: str) -> None:
        if reason.startswith(_INTERRUPTIONS) or self._lifecycle.runner.failure:
            return
        with suppress(CrawlError, StoreUnavailable):
            self._last_counts = self._crawl.store.counts()

    def _stopped(self) -> None:
        """The feeds are stored by now."""
        if (counts := self._last_counts) is None:
            self._journal.close(remove=False)
            return
        left, stats = _left(counts), self._crawler.stats.get_stats()
        has_failed_feed = any(name.startswith("feedexport/failed_count") for name in stats)
        if left > self._cut_short:
            logger.warning("Kept for the next run: %s.", counted(left, "request"))
        elif not has_failed_feed:
            self._finished.write_text(str(left))
        dead = {why: n for (state, why), n in counts.urls.items() if state is State.DEAD and n}
        if failed := sorted(dead.keys() & _WORTH_A_RETRY):
            logger.warning(
                "%s failed. To try again, run `%s`, and then this command.",
                counted(sum(dead[why] for why in failed), "request"),
                command(self._crawl, f"retry --reason {','.join(failed)}"),
            )
        self._journal.close(remove=not (left or dead or has_failed_feed))


def _left(counts: Counts) -> int:
    return urls_left(counts) + urls_by_state(counts)[State.PARKED]
