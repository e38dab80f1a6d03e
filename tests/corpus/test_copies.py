"""A text outlives its first copy."""

import gzip
import json

import pytest

from tests.support.crawls import Crawls
from tests.support.web import Reply, Web, html, prose

BY = "https://creativecommons.org/licenses/by/4.0/"
PATHS = ["/body", "/near", "/text"]


def exported(crawl, *flags):
    lines = crawl.command("export", "-", *flags).succeeds().stdout.splitlines()
    documents = {document["url"]: document for document in map(json.loads, lines)}
    assert len(documents) == len(lines)
    return documents


def publish(site, banner, head):
    site.serve("/body", Reply(html(text=prose("body"))))
    site.page("/text", text=prose("text"), head=head)
    site.page("/near", text=f"{banner} {prose('near', 400)}", head=head)
    return list(map(site.url, PATHS))


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    crawls = Crawls(tmp_path_factory.mktemp("copies"))
    with Web() as web:
        crawls.mirror, crawls.original, third = web.site(), web.site(), web.site()
        crawls(*publish(crawls.mirror, "Mirrored.", "<title>A mirror</title>"))
        own = f"<title>The original</title><link rel=license href={BY}>"
        crawls(*publish(crawls.original, "Ours.", own))
        crawls.output = crawls(*publish(third, "Third.", "<title>A third</title>")).output
    crawls.third = third
    yield crawls
    crawls.close()


def test_each_text_is_exported_once(mirrored):
    assert sorted(exported(mirrored)) == list(map(mirrored.mirror.url, PATHS))
    sites = f"{mirrored.original.host},{mirrored.third.host}"
    assert sorted(url.rpartition("/")[2] for url in exported(mirrored, "--site", sites)) == [
        path[1:] for path in PATHS
    ]


def test_a_copy_stands_in_with_what_its_own_page_says(mirrored):
    site = mirrored.original
    documents = exported(mirrored, "--site", site.host)

    body, near, text = (documents.pop(site.url(path)) for path in PATHS)
    assert not documents
    assert (body["text"], body["site"]) == (prose("body"), site.host)
    assert (text["title"], text["license"]) == ("The original", BY)
    assert near["text"] == f"Ours. {prose('near', 400)}"
    assert {body["id"], near["id"]}.isdisjoint(d["id"] for d in mirrored.output.documents())
    with (mirrored.out / "warc" / near["warc"]["file"]).open("rb") as file:
        file.seek(near["warc"]["offset"])
        assert near["url"].encode() in gzip.decompress(file.read(near["warc"]["length"]))


def test_the_copy_with_a_licence_passes_the_licence_filter(mirrored):
    assert sorted(exported(mirrored, "--license=cc")) == list(map(mirrored.original.url, PATHS[1:]))


def test_a_block_on_the_mirror_leaves_the_original(web, crawl):
    mirror, original = web.site(), web.site()
    crawl(*publish(mirror, "Mirrored.", ""))
    crawl(*(urls := publish(original, "Ours.", "")))
    crawl.command("block", mirror.host).succeeds()
    assert sorted(exported(crawl)) == urls
    crawl.command("block", original.url("/near")).succeeds()
    assert sorted(exported(crawl)) == [urls[0], urls[2]]


@pytest.mark.parametrize("refusal", ["noai", "noindex"])
def test_a_refusal_by_the_first_copy_leaves_the_text_to_the_next(web, crawl, refusal):
    mirror, original, body = web.site(), web.site(), html(text=prose("body"))
    mirror.serve("/", Reply(body, headers={"X-Robots-Tag": refusal}))
    original.serve("/", Reply(body))
    crawl(mirror.url())
    crawl(original.url())
    assert list(exported(crawl)) == [original.url()]


def test_a_short_page_is_kept_once_whatever_its_banner_unless_that_is_lifted(web, crawl):
    site = web.site()
    urls = [
        site.page(f"/{name}", text=f"In {name}<p>{prose(1, 50)}") for name in ("en", "de", "fr")
    ]
    output = crawl(*urls).output
    [kept] = output.kept()
    copy = next(url for url in urls if url != kept)
    explained = json.loads(crawl.command("explain", copy, "--json").stdout)
    assert kept in explained["rule"] and "allow_variants" in explained["remedy"]

    crawl.command("set", "allow_variants=/(en|de|fr)").succeeds()
    crawl.command("reextract", "--workers=1").succeeds()
    assert output.kept() == sorted(urls)
