"""The browser alone, fetching from a table."""

import asyncio
import os
import select
import shutil
import signal
import socket
from pathlib import Path

import pytest

from tests.render.bench import Bench, answer, script
from tests.render.support import descendants, needs_chromium
from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.render import check_available
from webcrawl.render.messages import RenderFailed, RenderStopped


class SteppedClock:
    """It moves only when a test moves it."""

    def __init__(self):
        self.now = 0.0
        self._readings = 0

    def monotonic(self):
        self._readings += 1
        return self.now

    async def is_read_again(self):
        """Twice, so that a whole tick of its reader has begun."""
        wanted = self._readings + 2
        while self._readings < wanted:
            await asyncio.sleep(0.01)


@needs_chromium
def test_each_hop_of_a_redirect_is_asked_for_and_imports_resolve_against_the_last(bench):
    table = {
        "http://site.test/app.js": answer("", status=302, location="/v2/app.js"),
        "http://site.test/v2/app.js": script("import {w} from './w.js'; document.body.append(w)"),
        "http://site.test/v2/w.js": script("export const w = 'grüße' + 42"),
    }
    html = bench.render("<script type=module src=/app.js></script>", table)
    assert [ask.url for ask in bench.asked] == list(table)
    assert "grüße42" in html


@needs_chromium
def test_an_api_call_keeps_its_method_headers_cookies_and_body(bench):
    call = """fetch('/api', {method: 'POST', headers: {'X-Key': 'k'},
        body: Uint8Array.of(0, 255)})
        .then(r => r.text()).then(t => document.body.append(t));
        fetch('/api', {method: 'DELETE'})"""
    html = bench.render(f"<script>{call}</script>", {"http://site.test/api": answer("the reply")})
    [ask] = bench.asked
    assert (ask.method, ask.body) == ("POST", b"\x00\xff")
    assert (ask.headers["x-key"], ask.headers["cookie"]) == ("k", "visit=1")
    assert "the reply" in html


@needs_chromium
def test_a_worker_fetches_through_us(bench):
    table = {
        "http://site.test/w.js": script("fetch('/api').then(r => r.text()).then(postMessage)"),
        "http://site.test/api": answer("from the worker"),
    }
    start = "<script>new Worker('/w.js').onmessage = e => document.body.append(e.data)</script>"
    assert "from the worker" in bench.render(start, table)


@needs_chromium
def test_the_copy_shows_shadow_trees_and_leaves_out_noscript(bench):
    html = bench.render("""<noscript>Turn it on</noscript><div id=host>slotted</div>
        <form><input name=childNodes><input name=appendChild></form><script>
        host.attachShadow({mode: 'open'}).innerHTML = '<h2>Shadow <slot></slot></h2>';
        Object.defineProperty(Element.prototype, 'outerHTML', {get: () => 'forged'})</script>""")
    assert '<div id="host"><h2>Shadow <slot>slotted</slot></h2></div>' in html
    assert "Turn it on" not in html


@needs_chromium
def test_a_script_that_leaves_the_page_gives_a_destination(bench):
    rendered = bench.run(bench.start("<script>location.replace('/next')</script>"))
    assert rendered.destinations == ["http://site.test/next"]
    assert bench.asked == []


@needs_chromium
def test_the_browser_has_no_way_out_but_the_callback(bench):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        port = tcp.getsockname()[1]
        udp.bind(("127.0.0.1", 0))
        there, by_udp = f"127.0.0.1:{port}", f"127.0.0.1:{udp.getsockname()[1]}"
        hints = ("preconnect", "dns-prefetch", "prefetch", "prerender", "icon", "manifest")
        attempts = [
            f"new WebSocket('ws://{there}/')",
            f"new WebSocket('ws://localhost:{port}/')",
            f"new WebTransport('https://{by_udp}/')",
            f"new EventSource('http://{there}/events')",
            f"navigator.sendBeacon('http://{there}/beacon')",
            "navigator.serviceWorker.register('/service.js')",
            f"window.open('http://{there}/popup')",
            f"new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://{there}/')`])))",
            f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{by_udp}'}},
                {{urls: 'turn:{there}?transport=tcp', username: 'u', credential: 'c'}}]}});
                peer.createDataChannel('c'); peer.setLocalDescription()""",
            """const frame = document.body.appendChild(document.createElement('iframe'));
                document.body.append('WebRTC is ' + frame.contentWindow.RTCPeerConnection)""",
            "download.click()",
            "fetch('/hop')",
        ]
        html = "".join(f"<link rel={hint} href=http://{there}/{hint}>" for hint in hints)
        html += f"""<img src=http://{there}/i><video src=http://{there}/v></video>
            <iframe src=http://{there}/frame></iframe><a id=download download href=/file>d</a>
            <style>@font-face {{font-family: f; src: url(http://{there}/f)}} p {{font-family: f}}
            </style><script type=speculationrules>{{"prefetch": [{{"urls": ["/guess"]}}]}}</script>
            <script>let tried = 0</script>"""
        html += "".join(f"<script>tried++; {attempt}</script>" for attempt in attempts)
        html += "<script>document.body.append('tried ' + tried)</script>"
        table = {f"http://{there}/hop": answer("", status=307, location="/landing")}

        shown = bench.render(html, table, pause=0.5, url=f"http://{there}/")

        assert f"tried {len(attempts)}" in shown
        assert "WebRTC is undefined" in shown
        assert select.select([tcp, udp], [], [], 0)[0] == []
        assert [ask.url for ask in bench.asked] == [
            f"http://{there}/{p}" for p in ("hop", "landing")
        ]


@needs_chromium
def test_the_deadline_leaves_out_waiting_for_a_turn(bench, monkeypatch):
    clock = SteppedClock()
    monkeypatch.setattr("webcrawl.render.visit.time", clock)

    async def wait_for_an_hour(ask):
        await clock.is_read_again()
        clock.now += 3600
        await clock.is_read_again()
        return script("document.body.append('came' + 'late')")

    assert "camelate" in bench.render("<script src=/a.js></script>", fetch=wait_for_an_hour)


@needs_chromium
def test_a_page_gets_a_bounded_number_of_requests(bench):
    from webcrawl.render.requests import MAX_REQUESTS

    bench.render(f"<script>for (let n = 0; n < {MAX_REQUESTS + 20}; n++) fetch('/' + n)</script>")
    assert len(bench.asked) == MAX_REQUESTS


@needs_chromium
def test_a_page_that_grows_past_the_size_limit_fails(bench):
    with pytest.raises(RenderFailed, match="over 5,000 bytes"):
        bench.render("<script>document.body.append('x'.repeat(9000))</script>", max_size="5000")


@needs_chromium
@pytest.mark.parametrize("victim", [b"--remote-debugging-pipe", b"run-driver"])
def test_a_page_is_rendered_again_when_the_browser_or_its_driver_dies(bench, victim):
    killed = []

    async def kill_once(ask):
        if not killed:
            for pid in descendants(os.getpid()):
                words = Path(f"/proc/{pid}/cmdline").read_bytes()
                if victim in words and b"--type=" not in words:
                    killed.append(pid)
                    os.kill(pid, signal.SIGKILL)
        return script("document.body.append('sur' + 'vived')")

    assert "survived" in bench.render("<script src=/a.js></script>", fetch=kill_once)
    assert killed


@needs_chromium
def test_a_stop_ends_a_render_that_waits():
    with asyncio.Runner() as runner:
        bench = Bench(runner)

        async def stop_and_hang(ask):
            bench.renderer.stop()
            await asyncio.Event().wait()

        with pytest.raises(RenderStopped):
            bench.render("<script src=/a.js></script>", fetch=stop_and_hang)
        runner.run(bench.renderer.close())


@needs_chromium
def test_a_program_that_is_no_browser_is_named(bench):
    with asyncio.Runner() as runner, pytest.raises(CrawlError, match="false does not start"):
        Bench(runner).render("", chromium=shutil.which("false"))


def test_without_chromium_one_line_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CrawlError, match=r"^render=auto needs Chromium \(apt install chromium.*$"):
        check_available(Options.parse({"render": "auto"}))
