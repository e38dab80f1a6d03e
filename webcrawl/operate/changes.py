"""The pages that are new, changed or gone since a date, and how their text differs."""

from collections.abc import Iterator
from difflib import unified_diff

from webcrawl.archive.warc import iso_date
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.operate.lookup import Archive


def list_changes(crawl: Crawl, since: float, *, with_diffs: bool) -> Iterator[dict[str, str]]:
    archive = Archive(crawl, loads_media=False)
    for record in crawl.store.urls():
        if change := _change_of(record, since):
            row = {"change": change[0], "at": iso_date(change[1]), "url": record.url}
            if with_diffs and row["change"] == "changed":
                row["diff"] = _diff(archive, record, iso_date(since))
            yield row


def _change_of(record: UrlRecord, since: float) -> tuple[str, float] | None:
    if record.kind is not Kind.PAGE or not (visits := record.meta.visits):
        return None
    events = {"new": visits.first, "changed": visits.changed}
    events = {"gone": visits.gone} if visits.gone else events
    return next(((name, at) for name, at in events.items() if at and at >= since), None)


def _diff(archive: Archive, record: UrlRecord, since: str) -> str:
    """From the version in force at `since` to the newest. Empty if neither has text."""
    versions = [c for c in record.meta.captures if c.status < 300 or c.copy_of]
    earlier = [capture for capture in versions[:-1] if capture.date < since]
    old, new = earlier[-1] if earlier else versions[0], versions[-1]
    before, after = (archive.page(record, c).read().text.splitlines() for c in (old, new))
    lines = unified_diff(before, after, record.url, record.url, old.date, new.date, 1, lineterm="")
    return "\n".join(lines)
