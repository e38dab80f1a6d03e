"""A real scrapyd on loopback, and a copy of the project to deploy to it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from tests.support.crawls import QUICK, wait_until
from tests.support.servers import free_port
from tests.support.web import new_host

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(sys.executable).parent
_FILES = ("README.md", "pyproject.toml", "requirements.txt", "scrapy.cfg", "setup.py")


def copy_project(folder):
    """Builds leave litter beside their source, so they run on a copy."""
    for name in ("webcrawl", "settings"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copy(ROOT / name, folder)
    return folder


def run_program(name, *words, folder, env=None):
    return subprocess.run(
        [PROGRAMS / name, *map(str, words)],
        cwd=folder,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=200,
    )


@pytest.fixture
def scrapy(tmp_path):
    """Runs `scrapy` in the test's folder, which looks like the project's."""
    for name in ("scrapy.cfg", "settings"):
        (tmp_path / name).symlink_to(ROOT / name)
    return lambda *words, env=None: run_program("scrapy", *words, folder=tmp_path, env=env)


class Scrapyd:
    def __init__(self, folder, url):
        self.folder = folder
        self.url = url

    def ask(self, service, **fields):
        """With fields, a POST."""
        data = urlencode(fields, doseq=True).encode() or None
        with urlopen(self.url + service, data, timeout=120) as reply:
            answer = json.load(reply)
        assert answer["status"] == "ok", answer
        return answer

    def deploy(self, project):
        with (project / "scrapy.cfg").open("a") as file:
            file.write(f"\n[deploy:{self.folder.name}]\nurl = {self.url}\n")
        result = run_program("scrapyd-deploy", self.folder.name, folder=project)
        assert result.returncode == 0, result.stdout + result.stderr
        assert json.loads(result.stdout)["spiders"] == 1, result.stdout

    def schedule(self, **options):
        fields = QUICK | options
        return self.ask("schedule.json", project="webcrawl", spider="web", **fields)["jobid"]

    def cancel(self, job):
        self.ask("cancel.json", project="webcrawl", job=job)

    def wait_for(self, job):
        """Returns its log."""
        wait_until(lambda: self.ask(f"status.json?job={job}")["currstate"] == "finished", 120)
        path = self.folder / "logs/webcrawl/web" / f"{job}.log"
        assert path.exists(), (self.folder / "scrapyd.log").read_text()
        return path.read_text()

    def is_up(self):
        with suppress(URLError):
            return self.ask("daemonstatus.json")


@contextmanager
def run_scrapyd(folder, env=None):
    folder.mkdir(exist_ok=True)
    host = new_host()
    port = free_port(host)
    (folder / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = {host}\nhttp_port = {port}\npoll_interval = 0.2\n"
    )
    with (folder / "scrapyd.log").open("wb") as log:
        process = subprocess.Popen(
            [PROGRAMS / "scrapyd"],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": ""} | (env or {}),  # that would come before the egg
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that its jobs end with it
        )
    try:
        server = Scrapyd(folder, f"http://{host}:{port}/")
        wait_until(server.is_up)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
