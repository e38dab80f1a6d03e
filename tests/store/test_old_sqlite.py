"""Commands on real old builds of SQLite, which the loader puts before Python's own."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.formats.frozen import thaw
from tests.support.crawls import QUICK, Output, flags
from tests.support.graphs import tree
from tests.support.web import Reply


@pytest.fixture
def webcrawl(request, tmp_path):
    """Runs a command on the SQLite whose version is given through `indirect`."""
    program = shutil.which(f"sqlite-{request.param}")
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"needs sqlite-{request.param}, as .ci/run installs it")
    old = Path(program).resolve().parents[1] / "lib/libsqlite3.so.0"
    # Python also links to a few newer functions, which we never call. Its own library has those.
    import_module("sqlite3")
    own = re.search(r"/\S*/libsqlite3\.so\S*", Path("/proc/self/maps").read_text())
    if own is None:
        pytest.skip("this Python has SQLite built in")

    def python(*words):
        environment = os.environ | {"LD_PRELOAD": f"{old} {own[0]}"}
        command = [sys.executable, *words]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    loaded = python("-c", "import sqlite3; print(sqlite3.sqlite_version)").stdout
    assert loaded.startswith(request.param)
    return lambda *words: python("-m", "webcrawl", *words)


@pytest.mark.parametrize("webcrawl", ["3.34"], indirect=True)
def test_a_crawl_and_its_commands_work(web, tmp_path, webcrawl):
    site, parked = web.site(), web.site()
    urls = tree(site, 10)
    parked.serve("/", Reply(status=429, headers={"Retry-After": "86400"}))

    for words in (
        ["crawl", urls[0], parked.url("/"), *flags(**QUICK)],
        ["crawl", "--recrawl=once"],
        ["verify"],
        ["export", "corpus.jsonl"],
        ["status"],
    ):
        run = webcrawl(*words)
        assert run.returncode == 0 and "Traceback" not in run.stderr, run.stderr

    output = Output(tmp_path / "crawl")
    assert sorted(document["url"] for document in output.documents()) == sorted(urls)
    assert output.fate(parked.url("/")) == "parked retry_after"


@pytest.mark.parametrize("webcrawl", ["3.34"], indirect=True)
def test_a_store_that_release_1_made_on_a_newer_sqlite_gets_one_line(tmp_path, webcrawl):
    thaw("1/killed", tmp_path / "crawl")

    run = webcrawl("crawl")

    [line] = run.stderr.splitlines()
    assert run.returncode == 1
    assert "needs SQLite 3.35" in line and "3.34" in line


@pytest.mark.parametrize("webcrawl", ["3.23"], indirect=True)
def test_an_sqlite_that_is_too_old_gets_one_line(web, webcrawl):
    run = webcrawl("crawl", web.site().page("/"))

    [line] = run.stderr.splitlines()
    assert run.returncode == 1
    assert "needs SQLite 3.24" in line and "3.23" in line
