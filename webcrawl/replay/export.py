"""Writing the archive out for replay. The file appears whole or not at all."""

from contextlib import closing
from pathlib import Path
from typing import Any

from webcrawl.archive.export_file import export_file
from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.replay.catalogue import CONVERSION, Catalogue
from webcrawl.replay.selection import Limits, choose
from webcrawl.replay.wacz import WaczWriter

REPLAY_FORMATS = ("wacz", "cdxj")
_REPLAYED = "FROM captures WHERE chosen AND line IS NOT NULL"


def export_archive(crawl: Crawl, target: str, file_format: str, limits: Limits) -> dict[str, Any]:
    report: dict[str, Any] = {"file": target, "format": file_format}
    with export_file(crawl.out, target) as file, closing(Catalogue(crawl)) as catalogue:
        choose(catalogue, limits)
        count = f"SELECT count(*) {_REPLAYED} AND mime != ?"
        [report["captures"]] = catalogue.db.execute(count, [CONVERSION]).fetchone()
        if not report["captures"]:
            within = " within those sites and dates" if any(limits) else ""
            raise CrawlError(f"nothing to export: the archive holds no capture{within}")
        if file_format == "cdxj":
            lines = catalogue.db.execute(f"SELECT line {_REPLAYED} ORDER BY line")
            file.writelines(line for (line,) in lines)
        else:
            writer = WaczWriter(catalogue, limits.sites)
            writer.write(file, title=Path(target).stem)
            report["pages"] = writer.pages
    return report
