import zlib
from functools import partial

import pytest

from tests.corpus.test_reextract import assert_store_agrees, by_path, reextract
from tests.support.faults import poison_parser
from tests.support.pdfs import LOCK, PICTURE, lines, pdf
from tests.support.web import Reply, html
from webcrawl.model.http import LARGE_BODY

ACCEPT = "text/html,application/pdf"
FATES = {"/scan": "scanned_pdf", "/locked": "encrypted_pdf", "/broken": "damaged_pdf"}


def serve(site, path, body):
    site.serve(path, Reply(body, content_type="application/pdf"))


@pytest.fixture
def library(web):
    site = web.site()
    serve(site, "/report", pdf(lines("The river rose."), title="Floods", link="/cited"))
    serve(site, "/shown.pdf", pdf(lines("The ferry stayed.")))
    serve(site, "/scan", pdf(PICTURE))
    serve(site, "/locked", pdf(lines("A secret."), trailer=LOCK))
    serve(site, "/broken", pdf(lines("Cut short."))[:300])
    site.page("/cited")
    site.serve("/", Reply(html("/report", *FATES, text="Papers <embed src=shown.pdf>")))
    return site


def assert_read(output, site):
    documents = by_path(output)
    assert set(documents) == {"/", "/report", "/cited", "/shown.pdf"}
    assert [documents["/report"][name] for name in ("text", "title", "media_type")] == [
        "The river rose.",
        "Floods",
        "application/pdf",
    ]
    assert documents["/"]["media_type"] == "text/html"
    assert {path: output.standing(site.url(path))[1] for path in FATES} == FATES
    assert set(FATES) < set(output.paths())


@pytest.mark.parametrize("assets", ["off", "on"])
def test_accepted_pdfs_give_text_and_links_or_a_reason(library, crawl, assets):
    assert_read(crawl(library.url(), accept=ACCEPT, assets=assets).output, library)


def test_reextract_reads_the_pdfs_of_the_archive(library, crawl):
    output = crawl(library.url(), accept=ACCEPT, text="off").output
    assert reextract(crawl)["added"] == 4
    assert_read(output, library)
    assert_store_agrees(output)


def test_a_pdf_that_crashes_its_reader_is_archived(web, crawl):
    site = web.site()
    serve(site, "/", pdf(lines("Fatal."), title="POISON"))
    output = (
        crawl.start(site.url(), accept=ACCEPT, before=partial(poison_parser, "crash"))
        .succeeds()
        .output
    )
    assert (output.paths(), output.standing(site.url())[1]) == (["/"], "damaged_pdf")


@pytest.mark.slow
def test_a_pdf_that_unpacks_to_gigabytes_costs_only_itself(web, crawl):
    packer, site = zlib.compressobj(1), web.site()
    bomb = b"".join(packer.compress(b"0 0 m 1 1 l S " * 5_000_000) for _ in range(14))
    serve(site, "/bomb", pdf(bomb + packer.flush()))
    site.page("/", "/bomb")
    output = crawl(site.url(), accept=ACCEPT).output
    assert output.standing(site.url("/bomb"))[1] == "damaged_pdf"


@pytest.mark.slow
def test_a_very_large_pdf_is_left_to_reextract(web, crawl):
    site = web.site()
    serve(site, "/", pdf(lines("The river rose."), padding=LARGE_BODY))
    output = crawl(site.url(), accept=ACCEPT, max_size="100MB").output
    assert output.standing(site.url())[1] == "large_pdf"
    reextract(crawl)
    assert by_path(output)["/"]["text"] == "The river rose."
