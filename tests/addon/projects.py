"""A Scrapy project that knows nothing of webcrawl but the manual's one line, and its shop."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.crawls import wait_until
from tests.support.web import Reply, redirect

ROOT = Path(__file__).parents[2]
QUICK = {"DOWNLOAD_DELAY": 0, "WEBCRAWL_BACKOFF": 0.05, "LOG_LEVEL": "INFO"}
QUICK |= {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("SCRAPY")}
        self.environment["PYTHONPATH"] = str(ROOT)
        self.processes = []
        self.expects_errors = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def start(self, *words, **settings):
        given = [f"--set={name}={value}" for name, value in (QUICK | settings).items()]
        return self.python("-m", "scrapy", *words, *given)

    def python(self, *words):
        with (self.folder / "log").open("w") as log:
            command = [sys.executable, *map(str, words)]
            streams = {"stdout": log, "stderr": log, "stdin": subprocess.DEVNULL}
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, **streams)
        self.processes.append(process)
        return process

    def run(self, *words, **settings):
        return self.finish(self.start(*words, **settings))

    def finish(self, process, status=0):
        assert process.wait(120) == status, self.log
        # A logged error may pass through our code if the test expects one, but never begin there.
        frame = r"/webcrawl/.*\n +(?!raise)\S.*\n(?: +[~^]+\n)?\w"
        ours = frame if self.expects_errors else r'File ".*/webcrawl/'
        assert not re.search(ours, self.log), self.log
        return self.log

    def kill(self, process, when):
        wait_until(lambda: when() or process.poll() is not None)
        assert process.poll() is None, self.log
        process.kill()
        process.wait()

    def items(self, spider, site, *words, **settings):
        self.run(
            "crawl", spider, "-a", f"origin={site.origin}", "-O", "items.jsonl", *words, **settings
        )
        return self.written()

    def written(self, name="items.jsonl"):
        return sorted((self.folder / name).read_text().splitlines())

    def remove_state(self):
        shutil.rmtree(self.folder / ".scrapy" / "webcrawl")

    @property
    def log(self):
        return (self.folder / "log").read_text()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Made by `scrapy startproject`, with the line from the manual added."""
    folder = tmp_path_factory.mktemp("addon")
    subprocess.run([sys.executable, "-m", "scrapy", "startproject", "shop"], cwd=folder, check=True)
    package = folder / "shop" / "shop"
    for spiders in Path(__file__).parent.glob("*_spiders.py"):
        shutil.copy(spiders, package / "spiders")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    with (package / "settings.py").open("a") as settings:
        settings.write(example[1])
    return folder / "shop"


@pytest.fixture
def project(template, tmp_path):
    with Project(shutil.copytree(template, tmp_path / "shop")) as project:
        yield project


WITHOUT = {"ADDONS": json.dumps({"webcrawl.Addon": None})}


def shop(web, pages):
    site = web.site()
    site.robots("User-agent: *\nDisallow: /item/0-0")

    def answer(hit):
        if hit.path == "/login" and hit.method == "GET":
            # After a kill this may be asked again, beside the POST, whose session it must not end.
            session = {} if "cookie" in hit.headers else {"Set-Cookie": "user=nobody"}
            return Reply('<input value="t0k3n">', headers=session)
        if hit.path == "/login":
            assert b"t0k3n" in hit.body
            return redirect("/list/0", headers={"Set-Cookie": "user=reader"})
        if hit.headers.get("cookie") != "user=reader":
            return Reply(status=403)
        if hit.path == "/search":
            return Reply(hit.body)
        if hit.path.startswith("/list/"):
            page = int(hit.path[6:])
            assert hit.headers.get("x-page", "0") == str(page)
            links = "".join(f'<a class="item" href="/item/{page}-{n}"></a>' for n in range(5))
            return Reply(
                links + f'<a class="next" href="/list/{page + 1}"></a>' * (page + 1 < pages)
            )
        is_first = site.paths().count(hit.path) == 1
        broken = {"/item/0-1": 404, "/item/0-2": 500, "/item/0-3": 503 * is_first}
        return Reply(hit.path, status=broken.get(hit.path) or 200)

    site.fallback = answer
    return site


def catalogue(web, lists=4):
    """Each list links to five products, and to the next list."""
    site = web.site()
    site.robots("User-agent: *\nDisallow: /private")
    entries = "".join(f"<url><loc>{site.url(f'/go/item/{n}')}</loc></url>" for n in range(10))
    site.serve("/map.xml", Reply(f"<urlset>{entries}</urlset>", content_type="text/xml"))
    site.serve("/api", lambda hit: Reply(hit.body, content_type="application/json"))
    site.serve("/hang-up", Reply(raw=b""))

    def answer(hit):
        kind, _, rest = hit.path[1:].partition("/")
        if kind == "list":
            number = int(rest)
            products = range(5 * number, 5 * number + 5)
            links = "".join(f'<a class="item" href="/item/{n}">No. {n}</a>' for n in products)
            following = f'<a class="next" href="/list/{number + 1}"></a>'
            return Reply(links + following * (number + 1 < lists))
        if kind == "go":
            return redirect(f"/{rest}")
        return Reply(f"<h1>{hit.path}</h1>", status=int(rest[:3]) if kind == "status" else 200)

    site.fallback = answer
    return site
