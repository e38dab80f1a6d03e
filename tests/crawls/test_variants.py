"""What a crawl learns about a site's variants, and the sites that only look as if they had some."""

import itertools
import json
from functools import partial
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support import faults
from tests.support.replies import Nofollow, canonical, robots_meta
from tests.support.twins import twin_hosts
from tests.support.web import Reply, html, prose
from webcrawl.model.hooks import Hook

SLUGS = ["".join(letters) for letters in itertools.product("abcdefghij", repeat=2)]


def article(site, slug):
    return prose(site.host + slug, 200)


def articles_with(site, count, variant, answer):
    """Articles that each link to `variant(slug)`, which `answer(site, slug)` serves."""
    for slug in SLUGS[:count]:
        site.page(f"/notes/{slug}", variant(slug), text=article(site, slug))
        site.serve(variant(slug), answer(site, slug))
    paths = [f"/notes/{slug}" for slug in SLUGS[:count]]
    return [site.page("/", *paths), *map(site.url, paths)]


def copy_of(site, slug):
    return Reply(html(text=article(site, slug)))


def hidden(site, slug):
    return Reply(html(text=prose(f"about {site.host} {slug}"), head=robots_meta("noindex")))


def rules_of(crawl):
    lines = crawl.command("variants", "--json").succeeds().stdout.splitlines()
    return [json.loads(line) for line in lines]


def test_each_kind_of_variant_is_learned_from_a_few_samples(web, crawl):
    kinds = {
        "?print": ("/notes/{}?print=1", copy_of),
        "/print/*": ("/print/notes/{}", copy_of),
        "*/amp": ("/notes/{}/amp", copy_of),
        "/history/*": ("/history/{}", hidden),
        "/show.php": ("/show.php?name={}", hidden),
        "?format": ("/notes/{}?format=txt", lambda _, s: Reply(s * 200, content_type="text/plain")),
    }
    sites = {rule: web.site() for rule in kinds}
    pages = [
        articles_with(sites[r], 40, path.format, answer) for r, (path, answer) in kinds.items()
    ]

    output = crawl(*(urls[0] for urls in pages)).output

    assert output.kept() == sorted(itertools.chain(*pages))
    samples = {rule: len(site.paths()) - 41 for rule, site in sites.items()}
    assert max(samples.values()) <= 16, samples
    skipping = {(row["host"], row["rule"]) for row in rules_of(crawl) if row["skipped"]}
    assert skipping == {(site.host, rule) for rule, site in sites.items()}


def test_a_rule_is_explained_stored_and_liftable(web, crawl):
    site = web.site()
    urls = articles_with(site, 30, "/notes/{}?print=1".format, copy_of)
    skipped = [site.url(f"/notes/{slug}?print=1") for slug in SLUGS[26:30]]
    crawl(urls[0], max_pages=36)
    output = crawl(max_pages="none").output

    assert len(site.paths()) <= 31 + 14
    for url in (skipped[0], site.url("/notes/unseen?print=1")):
        found = json.loads(crawl.command("explain", url, "--json").stdout)
        assert found["reason"] == "variant" and found["rule"].startswith("?print gave copies")
        assert "allow_variants" in found["remedy"]

    crawl.command("retry", skipped[0]).succeeds()
    crawl(allow_variants=f"/{SLUGS[27]}")
    assert [output.fate(url) for url in skipped[:3]] == ["done same_text"] * 2 + ["refused variant"]

    crawl(variants="keep")
    assert sorted(site.paths()) == sorted(set(site.paths())) and len(site.paths()) == 61


@pytest.mark.parametrize("crashes", [False, True])
def test_a_rule_that_proves_wrong_is_dropped_and_what_it_skipped_is_fetched(web, crawl, crashes):
    site = web.site()

    def answer(site, slug):
        return copy_of(site, slug) if slug < "c" else Reply(html(text=prose(f"notes on {slug}")))

    articles_with(site, 60, "/notes/{}?with=notes".format, answer)
    if crashes:
        assert (
            crawl.start(site.url("/"), before=partial(faults.die_at, Hook.RULE_DROPPED, 1))
            .wait()
            .status
        )

    output = crawl(site.url("/")).output

    assert {site.url(f"/notes/{slug}?with=notes") for slug in SLUGS[20:60]} < set(output.kept())
    assert rules_of(crawl) == []


def test_a_page_that_is_linked_only_as_a_variant_is_fetched_under_some_url(web, crawl):
    site, slugs = web.site(), SLUGS[:40]
    for slug in slugs:
        site.page(f"/{slug}?from=menu", text=article(site, slug), head=canonical(f"/{slug}"))
    plain = [site.page(f"/{slug}", text=article(site, slug)) for slug in slugs if slug != "dg"]
    site.page("/", *(f"/{slug}?from=menu" for slug in slugs[:6]))
    crawl(site.url("/"))

    output = crawl(site.page("/more", *(f"/{slug}?from=menu" for slug in slugs))).output

    assert set(output.kept()) == {*plain, *map(site.url, ["/", "/more", "/dg?from=menu"])}
    assert len(site.paths()) <= 2 + 40 + 16


def test_filters_leave_the_budget_to_the_products(web, crawl):
    site = web.site()
    filters = {"colour": "red green blue black", "size": "s m l xl", "brand": "a b c d e"}
    filters["order"] = "price name newest"

    def answer(hit):
        path, _, query = hit.path.partition("?")
        if path != "/shop":
            return Reply(html("/shop", text=prose(path)))
        chosen = dict(parse_qsl(query))
        page = int(chosen.pop("page", 1))
        first = hash(query) % 280 if chosen else 20 * (page - 1)
        links = [f"/product/{number}" for number in range(first, first + 20)]
        links += [f"/shop?{urlencode(chosen | {'page': page + 1})}"] * (page < 15)
        for name, values in filters.items():
            choices = (sorted((chosen | {name: value}).items()) for value in values.split())
            links += [Nofollow(f"/shop?{urlencode(choice)}") for choice in choices]
        return Reply(html(*links, text=prose(query), head=canonical("/shop")))

    site.fallback = answer

    run = crawl(site.url("/shop"), max_pages=500)

    kept = run.output.kept()
    assert sum("/product/" in url for url in kept) == 300
    assert not [url for url in kept if any(name in url for name in filters)]
    assert len(site.paths()) <= 315 + 60 and "Finished" in run.log


def test_old_revisions_stay_out_unless_the_archivist_wants_them(web, crawl):
    site, paths = web.site(), [f"/wiki/{slug}" for slug in SLUGS[:10]]
    for number, path in enumerate(paths):
        revisions = [f"{path}?oldid={11 * number + n}" for n in range(11)]
        site.page(path, *revisions, head=canonical(path))
        for revision in revisions:
            site.page(revision, path, head=canonical(path) + robots_meta("noindex"))

    output = crawl(site.page("/", *paths)).output

    assert output.kept() == [site.url(path) for path in ["/", *paths]]
    assert len(site.paths()) <= 11 + 20

    crawl(variants="keep")
    assert len(output.urls()) == 121


@pytest.mark.parametrize(("is_declared", "branches"), [(True, 600), (False, 4)])
def test_a_twin_host_costs_few_requests(web, crawl, dns, is_declared, branches):
    shape = {"is_declared": is_declared, "branches": branches}
    site, seed, bare_urls, network = twin_hosts(web, dns, 600, **shape)

    output = crawl(seed, max_pages=750, **network).output

    kept = output.kept()
    assert sorted(url.replace("//www.", "//") for url in kept) == sorted(bare_urls)
    assert len(site.paths()) < 750
    assert not is_declared or kept == sorted(bare_urls)


def test_a_backup_takes_each_page_of_twin_hosts_under_one_name_or_both(web, crawl, dns):
    site, seed, bare_urls, network = twin_hosts(web, dns, 200, is_declared=False)

    output = crawl(seed, bare_urls[0], text="off", **network).output

    assert set(bare_urls) <= set(output.urls()) and len(site.paths()) < 300


def test_sites_whose_pages_are_all_in_parameters_lose_none(web, crawl):
    forms = ["/?id={}", "/index.php?page={}", "/w?action=view&name=n{}", "/?p={}&lang=en"]
    urls, seeds = [], []
    for form, link in [*((form, str) for form in forms), ("/item?id={}", Nofollow)]:
        site, paths = web.site(), [form.format(number) for number in range(40)]
        seeds.append(site.page("/", *map(link, paths[:8])))
        site.page(form.partition("?")[0] or "/", *map(link, paths[:8]))
        for number, path in enumerate(paths):
            urls.append(site.page(path, *map(link, paths[number : number + 8])))

    assert set(crawl(*seeds).output.kept()) == {*urls, *seeds}


def test_a_value_that_matters_is_not_lost_with_those_that_do_not(web, crawl):
    site, wanted = web.site(), []
    queries = ["lang=en", "lang=fr", "lang=de", "tab=info", "tab=more", "blatt=1", "blatt=2"]
    for number, slug in enumerate(SLUGS[:16]):
        path = f"/notes/{slug}"
        # Its real variants begin only once the others have taught their rules.
        own = [q for q in queries if number >= 8 or q not in ("tab=more", "blatt=2")]
        wanted.append(
            site.page(path, *(f"{path}?{query}" for query in own), text=article(site, slug))
        )
        for query in own:
            if query in ("tab=more", "blatt=2") or (query == "lang=de" and number % 6 == 5):
                wanted.append(site.page(f"{path}?{query}"))
            else:
                site.serve(f"{path}?{query}", copy_of(site, slug))
    wanted.append(site.page("/", *(f"/notes/{slug}" for slug in SLUGS[:16])))

    assert crawl(site.url("/")).output.kept() == sorted(wanted)


def test_variants_that_lead_to_new_pages_or_images_are_all_fetched(web, crawl):
    index, gallery = web.site(), web.site()

    def listing(_, slug):
        index.page(f"/comment/{slug}")
        return Reply(html(f"/comment/{slug}", text="Comments", head=robots_meta("noindex")))

    def photo(site, slug):
        gallery.serve(f"/{slug}.png", Reply(slug, content_type="image/png"))
        return Reply(html(text=f'{article(site, slug)} <img src="/{slug}.png">'))

    articles_with(index, 20, "/notes/{}?show=comments".format, listing)
    articles_with(gallery, 20, "/notes/{}?show=photo".format, photo)

    crawl(index.url("/"), gallery.url("/"), assets="on")

    assert len(index.paths()) == len(gallery.paths()) == 61


def test_a_rule_about_raw_text_spares_the_pages_in_the_same_folder(web, crawl):
    site, raw = web.site(), Reply("Plain words. " * 40, content_type="text/plain")
    first = [site.page(f"/{slug}") for slug in SLUGS[:6]]
    sources = [site.serve(f"/files/{slug}.txt", raw) for slug in SLUGS[:40]]
    pages = [site.page(f"/files/{slug}.html") for slug in SLUGS[:5]]

    output = crawl(site.page("/", *first, *sources, *pages)).output

    assert output.kept() == sorted([site.url("/"), *first, *pages])
    assert [row["rule"] for row in rules_of(crawl)] == ["/files/*.txt"]


def test_a_freshly_edited_wiki_whose_pages_are_all_noindex_is_archived_whole(web, crawl):
    site, head = web.site(), robots_meta("noindex,nofollow")
    paths = [f"/doku.php?id={slug}" for slug in SLUGS[:40]]
    urls = [site.page(path, *paths[n : n + 3], head=head) for n, path in enumerate(paths)]
    urls.append(site.page("/", *paths[:20], head=head))

    assert crawl(urls[-1], nofollow="ignore").output.urls() == sorted(urls)
