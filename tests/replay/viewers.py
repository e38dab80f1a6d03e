"""Other people's replay tools. They are installed on first use, apart from the product."""

import shutil
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode

from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests.support.servers import free_port, require, running
from tests.support.tools import installing, python_tool, run

HOST = "127.0.0.1"  # a service worker needs a secure origin, and browsers trust this one
BROWSER_FLAGS = [f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}", "--no-proxy-server"]
_NPM = ["vue@3", "vue-router@4", "vite@5"]


def node_modules():
    with installing("npm") as (folder, is_new):
        if is_new:
            run(
                require("npm"),
                "install",
                "--no-audit",
                "--ignore-scripts",
                "--prefix",
                folder,
                *_NPM,
            )
    return folder / "node_modules"


def replay_web_page_files():
    """Its package holds the built application, so its dependencies are not needed."""
    with installing("replaywebpage") as (folder, is_new):
        if is_new:
            packed = run(require("npm"), "pack", "replaywebpage@2", cwd=folder).split()[-1]
            run("tar", "xzf", packed, cwd=folder)
    return [folder / "package" / name for name in ("index.html", "ui.js", "sw.js")]


@contextmanager
def static_server(root, folder, host=HOST, config=""):
    """nginx, which has ETags and answers for ranges. Gives its origin."""
    port, kinds = free_port(host), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr crit; events {{}}
        http {{
            {" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)}
            include /etc/nginx/mime.types; access_log {folder}/access.log;
            server {{ listen {host}:{port}; root {root}; {config} }}
        }}""")
    with running([require("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"], host, port):
        yield f"http://{host}:{port}"


class Viewer:
    """A replay tool in a browser. `missed` lists the requests that it could not answer."""

    def __init__(self, browser, origin):
        self.origin, self.missed = origin, []
        self.context = browser.new_context()
        self.page = self.context.new_page()
        self.page.on("response", self._answered)
        self.page.on("requestfailed", self._failed)

    def open(self, url, words):
        """Show the newest capture, and wait until it has these words. Returns its frame."""
        self.page.goto("about:blank")
        frame = self.load(url)
        frame.get_by_text(words).first.wait_for(timeout=30_000)
        # Now and then the event never comes. The caller checks what has loaded.
        with suppress(PlaywrightTimeout):
            self.page.wait_for_load_state("networkidle")
        return frame

    def _answered(self, response):
        if response.status >= 400 and "_/" in response.url:  # the modifier of a replayed URL
            self.missed.append(response.url)

    def _failed(self, request):
        if "ERR_ABORTED" not in request.failure:
            self.missed.append(request.url)


class Pywb(Viewer):
    def load(self, url):
        self.page.goto(f"{self.origin}/site/{url}")
        frame = self.page.frame_locator("#replay_iframe")
        if "#" in url and self.page.evaluate("typeof WabacReplay") != "undefined":
            frame.locator(f'a[href$="#{url.partition("#")[2]}"]').first.click()  # it drops a hash
        return frame


class ReplayWebPage(Viewer):
    def load(self, url):
        place = urlencode({"view": "pages", "url": url})
        self.page.goto(f"{self.origin}/?source={self.origin}/site.wacz#{place}")
        return self.page.frame_locator("iframe[name=___wb_replay_top_frame]")


@contextmanager
def pywb(browser, folder, warcs, indexes=None, *, runs_modules=True):
    """By the recipe's two routes: with `indexes` copied in, or else by `wb-manager add`."""
    manager, collection = python_tool("pywb", "wb-manager"), folder / "collections/site"
    folder.mkdir(parents=True)
    if runs_modules:
        (folder / "config.yaml").write_text("client_side_replay: true\n")
    run(manager, "init", "site", cwd=folder)
    if indexes is None:
        run(manager, "add", "site", *warcs, cwd=folder)
    else:
        for paths, place in ((warcs, "archive"), (indexes, "indexes")):
            for path in paths:
                shutil.copy(path, collection / place)
    port = free_port(HOST)
    command = [manager.with_name("wayback"), "-d", folder, "--bind", HOST, "--port", str(port)]
    with running(command, HOST, port), ExitStack() as stack:
        viewer = Pywb(browser, f"http://{HOST}:{port}")
        stack.callback(viewer.context.close)
        yield viewer


@contextmanager
def replay_web_page(browser, folder, wacz):
    (root := folder / "www").mkdir(parents=True)
    for path in replay_web_page_files():
        shutil.copy(path, root)
    shutil.copy(wacz, root / "site.wacz")
    with static_server(root, folder) as origin, ExitStack() as stack:
        viewer = ReplayWebPage(browser, origin)
        stack.callback(viewer.context.close)
        yield viewer
