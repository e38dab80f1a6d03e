import pytest
import turbohtml

from webcrawl.extract.declarations import Declarations
from webcrawl.extract.facts import Facts, declared_facts

BY = "https://creativecommons.org/licenses/by/4.0/"


def facts_of(html):
    return declared_facts(Declarations(turbohtml.parse(html)), "https://example.org/news/a")


def linked_data(source):
    return f"<script type=application/ld+json>{source}</script>"


def test_a_page_that_declares_nothing_has_no_facts():
    assert facts_of("<p>Written on 2020-01-02 <time datetime=2020-01-02>then</time>") == Facts()


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> A\n &amp; \x1bB </title><h1>C</h1>", "A & B"),
        ("<title> </title><meta property=og:title content=A><h1>B</h1>", "A"),
        ("<svg><title>icon</title></svg><h1>A <b>B</b></h1>", "A B"),
        (f"<title>{'a' * 5000}</title>", "a" * 2000),
    ],
)
def test_title(html, title):
    assert facts_of(html).title == title


@pytest.mark.parametrize(
    ("html", "url"),
    [
        ("<link rel=canonical href=' b?c '>", "https://example.org/news/b?c"),
        ("<link rel='x CANONICAL' href=b><base href=//other.org/>", "https://other.org/b"),
        ("<meta property=og:url content=/b>", "https://example.org/b"),
        ("<link rel=canonical href='javascript:alert(1)'>", None),
        ("<link rel=canonical href='http://[x'>", None),
        ("<link rel=canonical href>", None),
    ],
)
def test_canonical_url(html, url):
    assert facts_of(html).canonical_url == url


@pytest.mark.parametrize(
    ("html", "day"),
    [
        ("<meta property=article:published_time content=2020-01-02T23:00-08:00>", "2020-01-02"),
        ("<meta name=citation_date content=2020/1/2>", "2020-01-02"),
        ("<meta name=pubdate content=20200102>", "2020-01-02"),
        ("<meta name=DC.date content='Thu, 02 Jan 2020 10:00:00 GMT'>", "2020-01-02"),
        ("<meta name=date content='January 2nd, 2020'>", "2020-01-02"),
        ("<time itemprop=datePublished datetime=2020-01-02>then</time>", "2020-01-02"),
        (linked_data('{"@graph": [{"datePublished" : "2020-01-02",}]}'), "2020-01-02"),
        ("<meta name=pubdate content=soon><meta name=date content=2020-01-02>", "2020-01-02"),
        ("<meta property=article:modified_time content=2020-01-02>", None),
        ("<meta name=date content=2020-02-31>", None),
        ("<meta name=date content=0001-01-01T00:00:00Z>", None),
        (linked_data("[" * 50_000), None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_publication_date(html, day):
    assert facts_of(html).published == day


@pytest.mark.parametrize(
    ("html", "license"),
    [
        (f"<link rel=license href={BY}>", BY),
        (f"<footer><a rel='noopener license' href={BY}>CC</a></footer>", BY),
        ("<meta name=dcterms.license content='CC BY 4.0'>", "CC BY 4.0"),
        (linked_data('{"license": "' + BY.replace("/", "\\/") + '"}'), BY),
        (f"<div id=site-footer>© Us, <a href={BY}>some rights reserved</a></div>", BY),
        (f"<p>Text and images are licensed under <a href={BY}>CC BY</a>.", BY),
        (f"<aside><a href={BY}><img src=88x31.png></a></aside>", BY),
        (f"<p>Alle Inhalte stehen unter einer <a href={BY}>freien Lizenz</a>.", BY),
        (f"<a href={BY}>a page about a licence</a>", None),
        (f"<figure><figcaption>A heron, <a rel=license href={BY}>CC BY</a></figure>", None),
        (f"<footer><p>Photo by a reader, licensed under <a href={BY}>CC BY</a></footer>", None),
    ],
)
def test_licence(html, license):
    assert facts_of(html).license == license


def test_the_document_is_left_as_it_was_and_a_bad_url_is_borne():
    document = turbohtml.parse("<title>A</title><link rel=canonical href=b><p>c")
    before = document.html
    assert declared_facts(Declarations(document), "not a url \ud800") == Facts("A")
    assert document.html == before
