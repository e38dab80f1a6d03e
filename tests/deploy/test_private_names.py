"""components/engine.py leans on these parts of Scrapy. If one changes, mend that module."""

import ast
import asyncio
import inspect

from scrapy import Request
from scrapy.core import engine
from scrapy.core.downloader import Downloader
from scrapy.core.scraper import Scraper
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.reactor import CallLaterOnce

from tests.support.scrapyd import ROOT
from webcrawl.components.engine import cookies_for


def test_the_engines_slot_has_what_we_use():
    async def new_slot():
        return engine._Slot(True, CallLaterOnce(print), scheduler=None)

    slot = asyncio.run(new_slot())

    assert slot.closing is None
    inspect.signature(slot.nextcall.schedule).bind()
    assert list(inspect.signature(slot.remove_request).parameters) == ["request"]
    assert inspect.iscoroutinefunction(slot.close)
    assert list(inspect.signature(slot.close).parameters) == []
    assert hasattr(slot, "__dict__")  # its methods are replaced


def test_the_engine_still_calls_what_we_wrap():
    source = inspect.getsource(engine.ExecutionEngine)

    assert "self._slot = _Slot(" in source
    assert "CallLaterOnce(self._start_scheduled_requests)" in source
    assert "slot.remove_request(request)" in source
    assert "await self._slot.close()" in source
    assert "self._start = None" in source


def test_the_scraper_and_the_downloader_still_call_what_we_wrap():
    assert "self._process_spidermw_output_async, response" in inspect.getsource(Scraper)
    assert "aiter_errback(result, self.handle_spider_error" in inspect.getsource(Scraper)
    assert "download_async(self._enqueue_request, request)" in inspect.getsource(Downloader)


def test_a_jar_still_keeps_its_cookies_by_domain_and_path():
    jar, url = CookieJar(), "http://a.example.org/"
    jar.extract_cookies(Response(url, headers={"Set-Cookie": "name=value"}), Request(url))

    assert [cookie.name for cookie in cookies_for(jar, "a.example.org")] == ["name"]
    assert cookies_for(jar, "b.example.org") == []


def test_no_other_adapter_uses_another_objects_private_names():
    def is_foreign(node):
        return (
            isinstance(node, ast.Attribute)
            and node.attr.startswith("_")
            and not node.attr.startswith("__")
            and node.attr not in ("_replace", "_asdict", "_fields")
            and ast.unparse(node.value) not in ("self", "cls", "os")
        )

    used = {
        (path.name, node.attr)
        for path in (ROOT / "webcrawl").rglob("*.py")
        if "from scrapy" in (source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if is_foreign(node)
    }

    names = "_slot", "_cookies", "_start", "_process_spidermw_output_async", "_enqueue_request"
    assert used == {("engine.py", name) for name in names}
