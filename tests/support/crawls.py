"""Whole crawls, each in a process of its own, and what they leave behind.

result = crawl(site.url("/"), max_pages=3)
assert result.output.paths() == [...]

The processes are forked from one that has already imported the product, which saves a second each.
"""

import gzip
import itertools
import json
import multiprocessing
import os
import signal
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from warcio.archiveiterator import ArchiveIterator

from webcrawl.corpus.filters import Filters
from webcrawl.corpus.selection import Selection
from webcrawl.crawl.crawl import Crawl
from webcrawl.report.effective_status import EffectiveStatuses, find_url

QUICK = {"delay": 0, "delay_factor": 0, "backoff": 0.05, "backoff_max": 0.4}

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preload"])


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def flags(**options):
    given = [(name, value) for name, value in options.items() if value is not None]
    return [f"--{name.replace('_', '-')}={value}" for name, value in given]


class Record(NamedTuple):
    kind: str
    url: str
    status: int | None
    fields: dict
    http_headers: list
    body: bytes  # as stored


class Output:
    """Read with other people's code, where there is some."""

    def __init__(self, *folders, store=None):
        self.folders = [Path(folder) for folder in folders]
        self.folder = self.folders[0]
        self._store = store

    def files(self, pattern):
        return sorted(path for folder in self.folders for path in folder.glob(pattern))

    def records(self, *kinds):
        found = []
        for path in self.files("warc/*.warc.gz"):
            with path.open("rb") as file:
                for record in ArchiveIterator(file, check_digests="raise"):
                    body, http = record.raw_stream.read(), record.http_headers
                    is_reply = http and record.rec_type != "request"
                    fields = dict(record.rec_headers.headers)
                    status = int(http.get_statuscode()) if is_reply else None
                    url, headers = fields.get("WARC-Target-URI"), http.headers if http else []
                    found.append(Record(record.rec_type, url, status, fields, headers, body))
        return [record for record in found if not kinds or record.kind in kinds]

    def urls(self):
        """Of the pages and assets in the archive, sorted, with any repeats."""
        kept = self.records("response", "revisit", "resource")
        return sorted(record.url for record in kept if (record.status or 200) < 300)

    def paths(self):
        return sorted(_path_of(url) for url in self.urls())

    def documents(self):
        shards = (gzip.decompress(path.read_bytes()) for path in self.files("text/*.jsonl.gz"))
        return [json.loads(line) for shard in shards for line in shard.decode().splitlines()]

    def kept(self):
        """The URLs whose documents an export would take."""
        with closing((crawl := self.open()).store), closing(Selection(crawl, Filters())) as taken:
            return sorted(row["url"] for row in taken.rows())

    def open(self):
        return Crawl.find(
            {"out": str(self.folder)} | ({"store": self._store} if self._store else {})
        )

    def standing(self, url):
        """(state, reason, detail) by the store, or None for a URL never seen."""
        crawl = self.open()
        try:
            record = find_url(crawl.store, url)
            return record and tuple(EffectiveStatuses(crawl.store, crawl.steering).of(record))
        finally:
            crawl.store.close()

    def fate(self, url):
        """Such as `dead not_found`."""
        found = self.standing(url)
        return found and f"{found[0]} {found[1]}"

    def assert_whole(self, urls):
        """Each of these is once in the archive and once in the text, and nothing else is."""
        assert self.urls() == sorted(urls)
        documents = self.documents()
        assert sorted(document["url"] for document in documents) == sorted(urls)
        assert self.files("*/*.open") == []
        indexed = sum(len(path.read_bytes().splitlines()) for path in self.files("warc/*.cdxj"))
        assert indexed == len(self.records("response", "revisit", "resource"))


def _path_of(url):
    parts = urlsplit(url)
    return parts.path + (f"?{parts.query}" if parts.query else "")


class Run:
    """A `webcrawl` command under way. `before` is a module-level function to call in it first."""

    def __init__(self, words, folder, name, before=None, env=None):
        self._stdout, self._stderr = folder / f"{name}.out", folder / f"{name}.err"
        self._stdout.touch()
        self._stderr.touch()
        environment = dict(os.environ) | (env or {})
        arguments = (list(map(str, words)), folder, self._stdout, self._stderr, environment, before)
        self._process = _forks.Process(target=_be_webcrawl, args=arguments)
        self._process.start()
        self.pid = self._process.pid
        self.output = None

    @property
    def status(self):
        return self._process.exitcode

    @property
    def stdout(self):
        return self._stdout.read_bytes()

    @property
    def log(self):
        return self._stderr.read_text()

    def wait(self, seconds=120):
        self._process.join(seconds)
        assert self.status is not None, f"still running after {seconds} s:\n{self.log}"
        return self

    def succeeds(self, seconds=120):
        assert self.wait(seconds).status == 0, self.log
        assert "Traceback" not in self.log, self.log
        return self

    def send(self, number):
        if self.status is None:
            os.kill(self.pid, number)
        return self

    def kill(self):
        return self.send(signal.SIGKILL).wait()


def _be_webcrawl(words, folder, stdout, stderr, environment, before):
    from webcrawl.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    sys.argv = ["webcrawl", *words]
    if before:
        before()
    main()


class Crawls:
    """Options default to QUICK ones; None leaves one at the product's default."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "crawl"
        self._runs = []
        self._numbers = itertools.count()

    def __call__(self, *seeds, **options):
        return self.start(*seeds, **options).succeeds()

    def start(self, *seeds, before=None, env=None, **options):
        # One process, or a test's course would hang on whether a core happens to be free.
        options = QUICK | {"out": self.out, "workers": 1} | options
        run = self.launch("crawl", *seeds, *flags(**options), before=before, env=env)
        run.output = Output(self.folder / options["out"], store=options.get("store"))
        return run

    def command(self, *words, **settings):
        """Any other command, run to its end in the folder that holds `crawl`."""
        return self.launch(*words, **settings).wait()

    def launch(self, *words, before=None, env=None):
        self._runs.append(Run(words, self.folder, f"run{next(self._numbers)}", before, env))
        return self._runs[-1]

    def close(self):
        for run in self._runs:
            run.kill()


@pytest.fixture
def crawl(tmp_path):
    crawls = Crawls(tmp_path)
    yield crawls
    crawls.close()
