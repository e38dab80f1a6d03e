"""A job as the downloader, the spider and the pipelines see it. Its steps come in this order.

A trip may outlive its worker, which was fenced meanwhile. Its steps then do nothing.
"""

import asyncio
import logging
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

from webcrawl.archive.warc import digest_of
from webcrawl.extract.media import declared_type
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.net.fetcher import Fetch, FetchAborted
from webcrawl.policy.cookies import cookie_header
from webcrawl.policy.retry import Blame, blame_for, status_failure
from webcrawl.policy.scope import PrefixSource, origin_prefix
from webcrawl.policy.urls import host_of, is_literal_host, origin_of
from webcrawl.store.protocol import Fenced, StoreUnavailable
from webcrawl.worker.captures import archive_capture
from webcrawl.worker.inbound.isolation import Unreadable
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Abandoned
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)


class Trip:
    def __init__(self, worker: Worker, job: Job) -> None:
        self.worker = worker
        self.job = job
        self.exchange: Exchange | None = None  # as it came off the wire
        self.failure: FetchFailed | None = None
        self.children = 0  # requests that its callback has made
        self._is_for_archive = False

    async def fetch(self, fetch: Fetch) -> Exchange:
        """Raises FetchFailed or Abandoned."""
        worker, job = self.worker, self.job
        if host_of(fetch.url) != job.host.name:
            raise FetchFailed(Reason.DROPPED, "its URL was changed to another host's")
        with self._guarded():
            fetch.trusted = self._is_trusted(fetch.url)
        if not worker.is_alive:
            raise Abandoned
        host = job.host
        worker.network.remember(host.name, host.addresses, host.addresses_expire - job.started)
        fetch.timeout, fetch.max_size = worker.crawl.options.timeout, job.max_size
        fetch.credentials = worker.seeding.logins.get(origin_of(fetch.url))
        fetch.wants = job.wants
        if cookies := job.cookies and cookie_header(job.cookies, fetch.url):
            fetch.headers.append((b"Cookie", cookies.encode("latin-1", errors="replace")))
        try:
            self.exchange = await worker.network.fetcher.fetch(fetch)
        except FetchAborted:
            raise Abandoned from None
        except ValueError as error:
            raise FetchFailed(Reason.DROPPED, str(error)) from error
        return self.exchange

    def landed(self, result: Exchange | FetchFailed | Abandoned) -> bool:
        """Whether there is something for the spider."""
        worker, job = self.worker, self.job
        if not worker.is_alive or not job.in_flight:
            return worker.is_alive and not job.settled
        with self._guarded():
            if isinstance(result, Abandoned):
                job.settled = True  # the store queues it again when its host is released
                worker.traffic.land(job, None)
            else:
                worker.traffic.land(job, result)
                if job.record:
                    worker.replies.sort(job, job.record, result)
        return worker.is_alive and not job.settled

    def arrived(self, result: Exchange | FetchFailed, *, is_for_archive: bool = False) -> None:
        """In place of `landed`, when another project's middleware decides what a reply means."""
        worker, job = self.worker, self.job
        if not worker.is_alive or not job.in_flight:
            return
        worker.traffic.land(job, result)
        if isinstance(result, FetchFailed):
            self.failure = result
            return
        self.exchange = job.exchange = result
        self._is_for_archive = is_for_archive
        reason = status_failure(result.status)
        self.failure = FetchFailed(reason, f"HTTP {result.status}") if reason else None
        if job.record and (not reason or blame_for(reason) is Blame.FINAL):
            health = job.host.health_of(origin_of(job.url))
            health.recover()
            health.served = True

    def retry(self, failure: FetchFailed, max_attempts: int | None) -> bool:
        """False if its attempts are used up; the spider is then told of the failure."""
        worker, job = self.worker, self.job
        max_attempts = max_attempts or worker.crawl.options.max_attempts
        if not worker.is_alive or job.record is None:
            return True
        if job.record.attempts + 1 >= max_attempts:
            return False
        job.settled = True
        worker.failures.url_failed(job.host, job.record, failure, max_attempts)
        return True

    async def read(self) -> dict[str, Any] | None:
        """The page's document, if it gives a new one."""
        worker, job = self.worker, self.job
        if not (worker.is_alive and job.record and job.exchange) or job.settled or job.findings:
            return None
        # Neither Scrapy nor asyncio holds on to a waiting task, and a collected one never ends.
        self._reading = asyncio.current_task()
        with self._guarded():
            if job.record.kind is not Kind.SITEMAP:
                return await worker.reader.read(job, job.record, job.exchange)
            await worker.sitemaps.read(job.host, job.record, job.body)
            job.settled = True
        return None

    def keep(self, document: MutableMapping[str, Any] | None) -> None:
        if self.worker.is_alive and self.job.findings and not self.job.settled:
            try:
                self.worker.keeper.keep(self.job, document)
            except Exception as error:  # the batch may hold half a page
                self.worker.runtime.trouble(self.worker, error)

    def finish(self) -> None:
        """Called once, however the request ended."""
        self.keep(None)
        worker, job = self.worker, self.job
        if not worker.is_alive:
            return
        if job.record and not job.settled:
            with self._guarded():
                self._settle_for_spider(job.record)
        worker.traffic.finish(job)

    def _settle_for_spider(self, record: UrlRecord) -> None:
        """Its callback or errback has run, and their items have left the pipelines."""
        ledger, exchange = self.worker.ledger, self.job.exchange
        if failure := self.job.refusal or self.failure:
            is_refusal = failure.reason in (Reason.ROBOTS, Reason.DROPPED)
            state = State.REFUSED if is_refusal else State.DEAD
            ledger.settle(record, state, failure.reason, failure.detail)
        elif exchange is None:
            ledger.settle(record, State.REFUSED, Reason.DROPPED)
        else:
            if self._is_for_archive:
                found_type = declared_type(exchange.content_type)
                archive_capture(ledger, record, exchange, digest_of(exchange.body), found_type)
            ledger.settle(
                record, State.DONE, Reason.HANDLED if exchange.status < 300 else Reason.REDIRECTED
            )
            if exchange.status < 300:
                self.worker.keeper.count_page(self.job)

    def _is_trusted(self, url: str) -> bool:
        """A seed written as an address or as localhost allows its own origin."""
        host, origin = self.job.host, origin_of(url)
        if origin not in host.trusted_origins and is_literal_host(host.name):
            prefix = origin_prefix(url)
            if self.worker.crawl.store.prefixes([prefix]).get(prefix) == PrefixSource.SEED:
                host.trusted_origins.add(origin)
        return origin in host.trusted_origins

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Trouble with the store or the disk ends the worker; trouble with a page, the page."""
        worker, job = self.worker, self.job
        try:
            yield
        except Abandoned:
            job.settled = True
        except (CrawlError, Fenced, StoreUnavailable) as error:
            worker.runtime.trouble(worker, error)
        except Exception as error:
            if not isinstance(error, Unreadable):
                logger.exception("Unexpected error with %s", job.url)
            job.settled = True
            if job.record and job.record.state is State.LEASED:
                worker.ledger.settle(job.record, State.DEAD, Reason.UNREADABLE, str(error))
