"""`Crawler`, the public class: checks its arguments, and runs a schedule on fetcher threads."""

import inspect
import os
import time
from collections.abc import Callable
from pathlib import Path

from webcrawl.model.records import UrlRecord
from webcrawl.policy.urls import is_literal_host, origin_of
from webcrawl.threaded.attempts import FetchFunction
from webcrawl.threaded.context import CrawlContext
from webcrawl.threaded.fetcher_threads import Change, FetcherThreads
from webcrawl.threaded.pages import Outcome
from webcrawl.threaded.rules import Rules, require, require_count
from webcrawl.threaded.schedule import Schedule
from webcrawl.threaded.targets import Target, target_of


class Crawler:
    """A polite concurrent crawl with your own fetch function.

    `fetch_fn(url)` returns `(html, links)` or raises, and is called from many threads at once.
    After a crawl, even an interrupted one, `outcomes` tells what became of each URL it met.
    """

    def __init__(
        self,
        fetch_fn: FetchFunction,
        max_workers: int,
        rate_per_sec: float,
        max_attempts: int = 4,
        default_crawl_delay: float = 0.0,
        user_agent: str = "*",
        *,
        scope: str | None = None,
        max_depth: int | None = None,
        host_connections: int | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> None:
        require(_takes_a_url(fetch_fn), "fetch_fn", "a function of one URL, not async", fetch_fn)
        self._fetch_fn = fetch_fn
        # A fetch function that gives its name to servers obeys the rules for that name.
        if user_agent == "*" and isinstance(name := getattr(fetch_fn, "user_agent", None), str):
            user_agent = name
        self._rules = Rules(
            max_workers,
            rate_per_sec,
            max_attempts,
            default_crawl_delay,
            user_agent,
            scope,
            max_depth,
            host_connections,
        )
        self._folder = None if folder is None else _checked_folder(folder)
        self.outcomes: dict[str, Outcome] = {}

    def crawl(self, seed_url: str, max_pages: int) -> list[str]:
        """The URLs fetched with success, in the order they finished; with a folder, in all runs."""
        seed = target_of(seed_url) if isinstance(seed_url, str) and seed_url.strip() else None
        if seed is None:
            raise ValueError(f"seed_url must be a valid URL or a plain name, not {seed_url!r}")
        require_count("max_pages", max_pages, 0)
        self.outcomes = {}
        schedule = Schedule(self._rules, max_pages)
        if self._folder is None:
            schedule.start(seed, time.monotonic())
            self._run(schedule, [seed], None)
        else:
            self._resume(schedule, seed, self._folder)
        return schedule.pages.fetched[:max_pages]

    def _resume(self, schedule: Schedule, seed: Target, path: Path) -> None:
        from webcrawl.threaded.folder import open_folder  # slow to import

        with open_folder(path) as folder:
            earlier = folder.urls()
            snoozed = list(folder.snoozed(earlier, self._rules.default_crawl_delay))
            schedule.start(seed, time.monotonic(), earlier, snoozed)
            self._run(schedule, [seed, *(r for r in earlier if r.seed)], folder.save)

    def _run(
        self,
        schedule: Schedule,
        seeds: list[Target | UrlRecord],
        save: Callable[[list[Change]], None] | None,
    ) -> None:
        trusted = frozenset(origin_of(seed.url) for seed in seeds if is_literal_host(seed.host))
        threads = FetcherThreads(schedule, self._fetch_fn, self._rules, save)
        try:
            threads.run(CrawlContext(self._rules.user_agent, trusted))
        finally:
            self.outcomes = schedule.pages.outcomes()


def _takes_a_url(fetch_fn: object) -> bool:
    if not callable(fetch_fn) or inspect.iscoroutinefunction(fetch_fn):
        return False
    try:
        inspect.signature(fetch_fn, follow_wrapped=False).bind("url")
    except TypeError:
        return False
    except ValueError:  # a built-in that doesn't tell
        pass
    return True


def _checked_folder(folder: str | os.PathLike[str]) -> Path:
    name = os.fspath(folder) if isinstance(folder, str | os.PathLike) else None
    require(isinstance(name, str) and name and "\0" not in name, "folder", "a path", folder)
    path = Path(folder).absolute()
    require(not path.is_file(), "folder", "a folder and not a file", folder)
    return path
