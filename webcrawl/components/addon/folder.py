"""The folder for a spider's state when the project names none: one for each set of arguments."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.project import data_path

from webcrawl.archive.files import explained
from webcrawl.components.engine import spider_arguments
from webcrawl.components.stored_values import Codec, Unstorable
from webcrawl.store import state_folder

_OWNER = "spider"  # a file in the state folder: the name that the spider's arguments give


class SpiderFolder:
    """Format 1 named a folder by the spider's string attributes, which are mostly its arguments.

    Where the two differ, the first run to find such a folder with no owner resumes it.
    """

    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider
        args, kwargs = spider_arguments(crawler)
        arguments = {str(place): value for place, value in enumerate(args)} | kwargs
        self.name = _name(crawler.spider.name, {k: _text(v) for k, v in arguments.items()})
        self._format_1_name = _name(crawler.spider.name, vars(crawler.spider))

    def find(self) -> Path:
        own, old, spare = (
            Path(data_path(f"webcrawl/{name}"))
            for name in (self.name, self._format_1_name, f"{self.name}-2")
        )
        for owner in (self.name, ""):
            for folder in (own, old, spare):
                if state_folder(folder).is_dir() and _owner_of(folder) == owner:
                    return folder
        return spare if _owner_of(own) else own

    def claim(self, folder: Path) -> None:
        if not _owner_of(folder):
            with explained(folder):
                (state_folder(folder) / _OWNER).write_text(self.name, "utf-8")


def _owner_of(folder: Path) -> str:
    path = state_folder(folder) / _OWNER
    with explained(path):
        return path.read_text("utf-8") if path.exists() else ""


def _name(spider: str, values: Mapping[str, Any]) -> str:
    """Names with an underscore are Scrapy's own, such as scrapyd's `_job`."""
    given = sorted((k, v) for k, v in values.items() if isinstance(v, str) and k[:1] != "_")
    suffix = "-" + blake2b(repr(given).encode(), digest_size=4).hexdigest() if given else ""
    return re.sub(r"[^\w.-]", "_", spider) + suffix


def _text(argument: Any) -> str:
    """A script may pass any value. Its text must be the same in the next process."""
    if isinstance(argument, str):
        return argument
    if isinstance(argument, set | frozenset):
        return repr(sorted(map(_text, argument)))
    try:
        return repr(Codec().encode(argument))
    except (Unstorable, RecursionError):
        return re.sub(r"\b0x[0-9a-f]+", "", repr(argument))
