import gzip

import pytest

from tests.support.web import Reply, html, prose


@pytest.fixture
def varied(web):
    """A site with a page for each way that a page can end."""
    site = web.site()
    long = prose("long", 400)
    rich = f'{prose("rich")} <img src=/i.png alt="A heron"> <b>Bold</b></p><h2>Part two</h2><p>'
    russian = "Съешь же ещё этих мягких французских булок, да выпей чаю. " * 5
    replies = {
        "/long": Reply(html(text=long)),
        "/same-body": Reply(html(text=long)),
        "/same-text": Reply(html("/", text=long)),
        "/near": Reply(html(text=long + " Indeed.")),
        "/rich": Reply(html(text=rich + prose("more"))),
        "/refusing": Reply(html(text=prose("refusing")), headers={"X-Robots-Tag": "noai"}),
        "/packed": Reply(
            gzip.compress(html(text=russian).encode("cp1251")),
            content_type="text/html; charset=windows-1251",
            headers={"Content-Encoding": "gzip"},
            chunked=True,
        ),
        "/mislabelled": Reply(html(text=prose("mislabelled")), content_type="application/json"),
        "/cut": Reply(html(text=prose("cut", 200)), cut=900),
        "/picture": Reply('<!doctype html><p><img src=/i.png alt="Only a picture of a heron">'),
        "/moved": Reply(status=301, headers={"Location": "/rich"}),
    }
    for path, reply in replies.items():
        site.serve(path, reply)
    site.page("/", *replies)
    return site
