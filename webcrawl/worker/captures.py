"""Writing an exchange to the archive, and noting on its URL's record where it is."""

from webcrawl.archive.warc import Earlier, iso_date
from webcrawl.archive.writer import Capture
from webcrawl.model.http import Exchange
from webcrawl.model.records import UrlRecord
from webcrawl.worker.ledger import Ledger


def archive_capture(
    ledger: Ledger,
    record: UrlRecord,
    exchange: Exchange,
    digest: str,
    media_type: str,
    earlier: Earlier | None = None,
    rendered: bytes | None = None,
) -> Capture:
    capture = ledger.archive.add_capture(exchange, digest, media_type, earlier, rendered)
    noted = {"date": iso_date(exchange.started), "status": exchange.status, **capture.location()}
    noted["digest"] = digest
    captures = record.facts.setdefault("captures", [])
    if earlier:
        noted["copy_of"] = earlier.url
        if [known["digest"] for known in captures[-2:]] == [digest] * 2 and "copy_of" in captures[
            -1
        ]:
            captures.pop()  # of a run of unchanged checks, only the newest is listed
    captures.append(noted)
    return capture
