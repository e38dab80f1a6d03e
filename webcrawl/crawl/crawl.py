"""A crawl as one process sees it: its folder, its store and its options."""

import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Self

from webcrawl.archive.files import FOLDERS, explained
from webcrawl.crawl import blocklists
from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS, FILE_OPTIONS, Options, with_preset
from webcrawl.policy.priority import load_prioritiser
from webcrawl.policy.scope import PrefixSource
from webcrawl.policy.steering import Steering
from webcrawl.render import check_available
from webcrawl.store import create_store, find_store, state_folder
from webcrawl.store.protocol import Store

# Shared values are a few named strings in the store, which every worker reads. Their names:
_OPTION = "option "
RUN_STARTED = "run_started"  # an origin that was given up before this gets another try
ADDON_SPIDER = "spider"  # the name of the spider whose requests these are, if not ours
PASS_STARTED = "pass_started"  # of `recrawl=once`; a robots.txt read before this is stale

_CACHED_PREFIXES = 50_000


class NoCrawl(CrawlError):
    """The folder or the store holds no crawl, or not yet."""


class Crawl:
    """Holds the options and the operator's pauses and blocks, as of the last `reload`."""

    def __init__(self, store: Store, given: Mapping[str, str]) -> None:
        self.store = store
        self.now = store.now  # Unix time, by the clock that all workers share
        self._local = {name: text for name, text in given.items() if not _is_remembered(name)}
        self._blocklists: dict[str, bytes] = {}
        self._seeded: set[str] = set()  # scope prefixes
        self.is_addon = False  # the spider is another project's, and expects Scrapy's behaviour
        self.slot_delay: Callable[[str], float] = lambda host: 0.0  # as AutoThrottle has set it
        self.reload()
        self.out = Path(self.options.out).absolute()

    @classmethod
    def find(cls, given: Mapping[str, str]) -> Self:
        """An existing crawl, for a command that reads or steers it."""
        options = Options.parse(given)
        store = find_store(options)
        if store is None:
            raise NoCrawl(f"there is no crawl in {options.out}")
        return cls(store, given)

    @classmethod
    def open(
        cls,
        given: Mapping[str, str],
        *,
        needs_seeds: bool = True,
        is_checked: bool = False,
        is_addon: bool = False,
    ) -> Self:
        """Start or resume. The options given replace the remembered ones."""
        if is_checked:
            options = Options.parse(given)
        else:
            options = check(given, needs_seeds=needs_seeds, is_addon=is_addon)
        make_folders(Path(options.out))
        crawl = cls(create_store(options), given)
        crawl.is_addon = is_addon
        crawl.set_options(given)
        return crawl

    def reload(self) -> None:
        self.values = self.store.read_values()
        self.remembered = _remembered(self.values)
        self.options = Options.parse(self.remembered | self._local)
        self.steering = Steering(self.values, self._blocklist)
        keys = {each.key for each in self.steering.blocked_lists.values()}
        self._blocklists = {key: self._blocklists[key] for key in keys & self._blocklists.keys()}
        self.run_started = float(self.values.get(RUN_STARTED, 0))
        self.pass_started = float(self.values.get(PASS_STARTED, 0))

    def set_values(self, values: Mapping[str, str]) -> None:
        self.store.write_values(values)
        self.reload()

    def set_options(self, given: Mapping[str, str], also: Mapping[str, str] | None = None) -> None:
        given, options = with_preset(given), Options.parse(given)
        for name in FILE_OPTIONS:
            if path := getattr(options, name):  # the next run may start in another folder
                given[name] = str(Path(path).absolute())
        values = {_OPTION + name: text for name, text in given.items() if _is_remembered(name)}
        self.set_values(values | dict(also or {}))

    def prefixes(self, names: Collection[str]) -> dict[str, int]:
        """Those in scope, with their sources. A seed's are cached, since they never change."""
        found: dict[str, int] = dict.fromkeys(self._seeded.intersection(names), PrefixSource.SEED)
        if unknown := [name for name in names if name not in found]:
            found |= self.store.prefixes(unknown)
            if len(self._seeded) > _CACHED_PREFIXES:
                self._seeded.clear()
            self._seeded.update(name for name in unknown if found.get(name) == PrefixSource.SEED)
        return found

    def _blocklist(self, key: str) -> bytes:
        if key not in self._blocklists:
            self._blocklists[key] = blocklists.load(self.store, key)
        return self._blocklists[key]


def check(given: Mapping[str, str], *, needs_seeds: bool = True, is_addon: bool = False) -> Options:
    """Raise CrawlError for whatever would keep the crawl from starting, and change nothing."""
    from webcrawl.seeds.reader import read_seeds  # slow to import, and only a start needs it

    options = Options.parse(given)
    if options.seeds.strip():
        read_seeds(options.seeds)
    _check_writable(Path(options.out))
    if store := find_store(options):
        try:
            values = store.read_values()
        finally:
            store.close()
        if not is_addon and (spider := values.get(ADDON_SPIDER)):
            raise CrawlError(f"this crawl belongs to the spider {spider}; run that to go on")
        options = Options.parse(_remembered(values) | with_preset(given))
    elif needs_seeds and not (options.seeds.strip() or options.stay_up or options.store):
        raise CrawlError(
            f"no seeds, and no crawl to resume in {options.out}: give URLs, domains or a seed file"
        )
    if options.render != "never":
        check_available(options)
    load_prioritiser(options.prioritiser)
    check_files(options)
    return options


def check_files(options: Options) -> None:
    from webcrawl.credentials import Credentials  # slow to import

    if options.ca_file and not Path(options.ca_file).is_file():
        raise CrawlError(f"ca_file {options.ca_file} does not exist")
    Credentials(options)


def make_folders(out: Path) -> None:
    with explained(out):
        for folder in (state_folder(out), *(out / name for name in FOLDERS)):
            folder.mkdir(parents=True, exist_ok=True)


def _check_writable(out: Path) -> None:
    with explained(out):
        nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise CrawlError(f"cannot write to {out}: {nearest} is not a folder")
    with explained(out):
        tempfile.TemporaryFile(dir=nearest).close()  # permissions alone don't tell


def _is_remembered(name: str) -> bool:
    return name not in DEFINITIONS or DEFINITIONS[name].remembered


def _remembered(values: Mapping[str, str]) -> dict[str, str]:
    return {n.removeprefix(_OPTION): text for n, text in values.items() if n.startswith(_OPTION)}
