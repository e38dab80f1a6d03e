"""Queueing a sitemap's entries, a few thousand to a commit."""

import asyncio
from dataclasses import replace

from webcrawl.extract.sitemaps import Entry, SitemapTooLarge, read_sitemap
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.urls import resolve
from webcrawl.store.protocol import Revision
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.intake.admission import Admission, new_record
from webcrawl.worker.ledger import Ledger

MAX_NESTING = 4  # indexes within indexes
_STEP = 5000


class Sitemaps:
    def __init__(self, ledger: Ledger, admission: Admission) -> None:
        self._ledger = ledger
        self._admission = admission
        self._one_at_a_time = asyncio.Lock()

    async def read(self, host: HeldHost, sitemap: UrlRecord, body: bytes) -> None:
        """Its own outcome comes last, so after a crash it is read again and nothing is missed."""
        entries, dated = 0, []
        if "checked" not in sitemap.facts:
            host.notes["barren_sitemaps"] = host.notes.get("barren_sitemaps", 0) + 1
        async with self._one_at_a_time:
            try:
                for entry in read_sitemap(body):
                    if record := _record_for(entry, sitemap):
                        self._admission.offer(record)
                        entries += 1
                        if not entry.is_sitemap:
                            host.notes["barren_sitemaps"] = 0
                        if "lastmod" in record.facts and "checked" in sitemap.facts:
                            dated.append(record)
                        if entries % _STEP == 0:
                            self._bring_forward(dated)
                            self._ledger.commit_now()
                            await self._ledger.next_commit()
            except SitemapTooLarge as error:
                detail = f"{error}; its first {entries:,} entries were taken"
                self._ledger.settle(sitemap, State.REFUSED, Reason.TOO_LARGE, detail)
            else:
                self._ledger.settle(sitemap, State.DONE, Reason.SITEMAP, f"{entries:,} entries")
            self._bring_forward(dated)

    def _bring_forward(self, dated: list[UrlRecord]) -> None:
        """Pages that wait for their next visit, though the sitemap says that they have changed."""
        lastmods = {entry.id: entry.facts["lastmod"] for entry in dated}
        dated.clear()
        for known in self._ledger.store.find_urls(lastmods).values():
            lastmod, facts = lastmods[known.id], known.facts
            # A date with no time of day can be newer than the last one, yet older than our visit.
            if (
                known.state is State.DONE
                and known.due
                and lastmod > facts.get("lastmod", facts["checked"])
            ):
                again = replace(known, state=State.QUEUED, reason=Reason.REVISIT, due=None)
                again.facts = facts | {"lastmod": lastmod}
                self._ledger.batch.revisions.append(Revision(known.state, known.reason, again))


def _record_for(entry: Entry, sitemap: UrlRecord) -> UrlRecord | None:
    url = resolve(entry.location, sitemap.url)
    if url is None:
        return None
    record = new_record(url, Reason.IN_SITEMAP, 1, parent=sitemap.id)
    if entry.lastmod is not None:
        record.facts["lastmod"] = entry.lastmod
    if not entry.is_sitemap:
        record.facts["listed"] = True
        return record
    record.kind = Kind.SITEMAP
    record.facts["nesting"] = nesting = sitemap.facts.get("nesting", 0) + 1
    if record.host == sitemap.host:
        record.facts["invited"] = sitemap.url
    return record if nesting <= MAX_NESTING else None
