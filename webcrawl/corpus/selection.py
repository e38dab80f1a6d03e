"""Which documents an export takes, and why it drops the rest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from webcrawl.archive.reader import documents
from webcrawl.corpus.formats import as_row
from webcrawl.corpus.survey import text_shards
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import UrlRecord
from webcrawl.operate.reading import batches, locator_for
from webcrawl.policy.urls import is_under, url_id

Row = dict[str, Any]

DROPS = {
    "superseded": "No longer the page's newest text, or now a plainer URL's",
    "blocked": "Blocked by the operator",
    "noindex": "Marked noindex",
    "opt_out": "Refuses AI training",
    "site": "Of another site",
    "language": "In another language",
    "since": "Fetched too early",
    "min_words": "Too short",
    "max_words": "Too long",
    "min_quality": "Quality score too low",
}
_LOOKUP_SIZE = 200


@dataclass(frozen=True, slots=True)
class Filters:
    """The flags of `export` that drop documents."""

    opt_outs: str = "honour"
    site: tuple[str, ...] = ()  # each with its subdomains
    language: tuple[str, ...] = ()
    since: str | None = None  # in the form of `fetched_at`
    min_words: int | None = None
    max_words: int | None = None
    min_quality: float | None = None

    def objection(self, row: Row, host: str) -> str | None:
        """The first of DROPS that applies."""
        words = row["words"] or 0
        failed = {
            "opt_out": row["opt_outs"] and self.opt_outs == "honour",
            "site": self.site and not is_under(host, self.site),
            "language": self.language and row["language"] not in self.language,
            "since": self.since and (row["fetched_at"] or "") < self.since,
            "min_words": self.min_words and words < self.min_words,
            "max_words": self.max_words is not None and words > self.max_words,
            "min_quality": self.min_quality and (row["quality"] or 0) < self.min_quality,
        }
        return next((name for name, has_failed in failed.items() if has_failed), None)


def selected_rows(crawl: Crawl, filters: Filters, dropped: Counter[str]) -> Iterator[Row]:
    for rows in batches(_committed_rows(crawl), _LOOKUP_SIZE):
        ids = [url_id(row["url"]) for row in rows]
        records = crawl.store.find_urls(set(ids))
        for row, (host, key) in zip(rows, ids, strict=True):
            if not is_newest(row, records.get((host, key))):
                dropped["superseded"] += 1
            elif crawl.steering.blocks(row["url"], host):
                dropped["blocked"] += 1
            elif records[host, key].meta.is_noindex and crawl.options.noindex == "honour":
                dropped["noindex"] += 1
            elif objection := filters.objection(row, host):
                dropped[objection] += 1
            else:
                yield row


def is_newest(row: Row, record: UrlRecord | None) -> bool:
    """Whatever its state: a page keeps its text while it waits for a revisit."""
    return bool(record and record.meta.document and asdict(record.meta.document) == row["warc"])


def _committed_rows(crawl: Crawl) -> Iterator[Row]:
    locator = locator_for(crawl)
    for shard in text_shards(crawl.store.files()):
        with locator.open(shard) as stream:
            yield from map(as_row, documents(stream, shard.length))
