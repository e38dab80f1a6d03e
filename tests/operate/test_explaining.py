import pytest

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason, State
from webcrawl.model.url_meta import UrlMeta
from webcrawl.operate.explaining import explain
from webcrawl.operate.reason_texts import TEXTS
from webcrawl.operate.steer import impose
from webcrawl.policy.urls import new_record
from webcrawl.store.protocol import Batch

# What each explanation must say, by the state that goes with the reason.
SAYS = {
    State.QUEUED: {
        "seed": "is a seed",
        "link": "waits for its turn",
        "redirect_target": "A redirect",
        "in_sitemap": "sitemap lists",
        "in_robots": "robots.txt names",
        "guessed": "usual place",
        "embedded": "for replay",
        "revisit": "another look",
        "requested": "spider requested",
    },
    State.DONE: {
        "saved": "text is in the corpus",
        "prerequisite": "a rendered page asked for it",
        "scroll_limit": "max_scrolls",
        "no_text": "no main text",
        "scanned_pdf": "OCR",
        "encrypted_pdf": "password",
        "damaged_pdf": "damaged",
        "large_pdf": "reextract",
        "same_body": "a copy of https://example.org/first",
        "same_text": "the same text as https://example.org/first",
        "near_duplicate": "nearly the same text as https://example.org/first",
        "view": "a view of https://example.org/first",
        "noindex": "noindex=ignore",
        "no_sitemap": "is none",
        "text_off": "reextract",
        "opted_out": "the signal tdmrep",
        "asset": "for replay",
        "redirected": "DETAIL to https://example.org/next",
        "sitemap": "read as a sitemap",
        "links_only": "accept=text/html",
        "handled": "callback",
    },
    State.REFUSED: {
        "out_of_scope": "scope=web",
        "excluded": "exclude=/cart",
        "not_included": "include=example",
        "too_deep": "max_depth=20",
        "trap": "allow_traps",
        "action": "allow_actions",
        "variant": "variants=keep",
        "nofollow": "nofollow=ignore",
        "robots": "DETAIL in https://example.org/robots.txt",
        "private_address": "allow_networks",
        "unwanted_type": "it is DETAIL",
        "too_large": "max_size=10MB",
        "no_https": "https://example.org/next is tried",
        "no_bare_name": "with www answers, so https://example.org/next is tried",
        "login_wall": "cookies.txt",
        "consent_wall": "submits no form",
        "parked_domain": "allow_pages='^https://example\\.org/parked_domain",
        "needs_rendering": "--render auto",
        "blocked": "--pattern /blocked",
        "dropped": "middleware",
    },
    State.DEAD: {
        "timeout": "timeout=30",
        "connection_lost": "connection broke",
        "bad_response": "could not be read",
        "not_found": "no such page",
        "soft_404": "URLs that don't exist",
        "client_error": "declined",
        "server_error": "dead letter",
        "bad_redirect": "no usable web address",
        "too_many_redirects": "did not end",
        "unreadable": "parser",
        "callback_error": "raised an error",
    },
    State.WAITING: {"rate_limited": "slow down. It will be tried again"},
    State.PARKED: {
        "no_such_host": "does not exist",
        "dns_failed": "No name server",
        "connect_failed": "No connection",
        "proxy_failed": "proxy",
        "bad_certificate": "ca_file",
        "tls_failed": "handshake",
        "robots_unreachable": "robots.txt could not be read",
        "challenged": "bot check",
        "crawl_delay": "host_overrides=example.org:delay",
        "retry_after": "Retry-After: DETAIL",
        "site_budget": "max_pages_per_site=100000",
        "low_trust": "webcrawl add",
        "page_budget": "max_pages=none",
        "paused": "paused its host",
        "needs_login": "credentials",
    },
}
CASES = {name: (state, words) for state, says in SAYS.items() for name, words in says.items()}


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    given = {"scope": "web", "exclude": "/cart", "include": "example", "stay_up": "on"}
    crawl = Crawl.open(given | {"out": str(tmp_path_factory.mktemp("explaining"))})
    impose(crawl, ["blocked_pattern /blocked"])
    yield crawl
    crawl.store.close()


@pytest.mark.parametrize("reason", Reason)
def test_each_reason_has_a_sentence_of_its_own(crawl, reason):
    state, words = CASES[reason]
    meta = UrlMeta(detail="DETAIL", opt_outs=("tdmrep",), target="https://example.org/next")
    meta.duplicate_of = "https://example.org/first"
    record = new_record(f"https://example.org/{reason}?{{x}}", reason, state=state, meta=meta)
    crawl.store.commit(None, Batch(links=[record]))

    found = explain(crawl, record.url)

    told = f"{found.sentence} {found.rule} {found.remedy}"
    assert (found.state, found.reason) == (state, reason)
    assert words in told and "not recorded" not in told
    assert [v.sentence for v in TEXTS.values()].count(TEXTS[reason].sentence) == 1


def test_a_remedy_names_the_folder_and_keeps_a_servers_text_from_the_shell(crawl):
    meta, url = UrlMeta(detail="a/`b`$c"), "https://example.org/odd"
    record = new_record(url, Reason.UNWANTED_TYPE, state=State.REFUSED, meta=meta)
    crawl.store.commit(None, Batch(links=[record]))

    remedy = explain(crawl, url).remedy

    assert remedy.startswith(f"webcrawl set --out {crawl.out} accept='")
    assert remedy.endswith(",a/`b`$c'")


def test_a_chain_that_is_very_long_or_a_loop_ends(crawl):
    records = [new_record(f"https://example.org/{n}", Reason.LINK) for n in range(300)]
    for parent, record in zip([records[1], *records], records, strict=False):
        record.parent = parent.id
    crawl.store.commit(None, Batch(links=records))

    assert explain(crawl, records[-1].url).chain[0]["how"] == "after more links"
    assert len(explain(crawl, records[2].url).chain) == 3
