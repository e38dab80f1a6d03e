"""The renderer alone, with a table of answers in place of the crawler."""

import asyncio

from webcrawl.options import Options
from webcrawl.render.messages import Answer

PAGE = "http://site.test/page"
FILLER = f"<p>{'Enough words to count as a page. ' * 10}</p>"


def answer(body, content_type="text/html; charset=utf-8", status=200, **headers):
    pairs = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return Answer(status, [("content-type", content_type), *pairs], body.encode())


def script(body):
    return answer(body, "text/javascript")


class Bench:
    def __init__(self, runner):
        from webcrawl.render.renderer import Renderer

        async def new_renderer():
            return Renderer()

        self.run = runner.run
        self.renderer = self.run(new_renderer())
        self.asked = []

    def start(self, html, table=None, *, pause=0, url=PAGE, fetch=None, **options):
        async def from_table(ask):
            self.asked.append(ask)
            await asyncio.sleep(pause)
            return (table or {}).get(ask.url, answer("", status=404))

        self.asked.clear()
        page = answer(FILLER + html, set_cookie="visit=1")
        options = Options.parse({"render_timeout": "90"} | options)
        return self.renderer.render(url, page, fetch or from_table, options)

    def render(self, *arguments, **settings):
        return self.run(self.start(*arguments, **settings)).html.decode()
