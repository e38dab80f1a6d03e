"""For each reason: what it means, the rule behind it, and what would change it."""

from typing import NamedTuple

from webcrawl.model.reasons import Reason, State


class ReasonText(NamedTuple):
    """Templates. Their fields are filled by `explaining`."""

    sentence: str
    rule: str = ""
    remedy: str = ""


WAITS = "waits for its turn."
_RETRY = "webcrawl retry {url}"
_OVERRULE = "if the reply is the real page, webcrawl set allow_pages={only_it}"

TEXTS = {
    Reason.SEED: ReasonText(f"It is a seed, and {WAITS}"),
    Reason.LINK: ReasonText(f"It was found in the crawl, and {WAITS}"),
    Reason.REDIRECT_TARGET: ReasonText(f"A redirect leads to it, and it {WAITS}"),
    Reason.IN_SITEMAP: ReasonText(f"A sitemap lists it, and it {WAITS}"),
    Reason.IN_ROBOTS: ReasonText(f"robots.txt names it as a sitemap, and it {WAITS}"),
    Reason.GUESSED: ReasonText(f"It is the usual place for a sitemap, and it {WAITS}"),
    Reason.EMBEDDED: ReasonText(f"A kept page needs it for replay, and it {WAITS}"),
    Reason.REQUESTED: ReasonText(f"The spider requested it, and it {WAITS}"),
    Reason.REVISIT: ReasonText(f"It is due for another look, and {WAITS}"),
    Reason.SAVED: ReasonText("It is in the archive, and its text is in the corpus."),
    Reason.NO_TEXT: ReasonText(
        "It is in the archive. It gave no main text, or a pipeline dropped its document."
    ),
    Reason.SCANNED_PDF: ReasonText(
        "It is in the archive. Its pages are scans, or in fonts that name no characters, "
        "so only OCR could read them."
    ),
    Reason.ENCRYPTED_PDF: ReasonText("It is in the archive. The PDF opens only with a password."),
    Reason.DAMAGED_PDF: ReasonText(
        "It is in the archive. The PDF is damaged or blank, or took too much time or memory."
    ),
    Reason.LARGE_PDF: ReasonText(
        "It is in the archive. A crawl keeps so large a file out of memory, but "
        "`webcrawl reextract` reads it."
    ),
    Reason.SAME_BODY: ReasonText(
        "Its body is byte for byte that of another URL, so it is archived as a revisit record.",
        "a copy of {duplicate_of}",
    ),
    Reason.SAME_TEXT: ReasonText(
        "It is in the archive. Its text is already in the corpus, from another page.",
        "the same text as {duplicate_of}",
    ),
    Reason.NEAR_DUPLICATE: ReasonText(
        "It is in the archive. Nearly the same text is already in the corpus, from another page.",
        "nearly the same text as {duplicate_of}",
        "if the text is short and its one other line matters, set allow_variants and reextract",
    ),
    Reason.VIEW: ReasonText(
        "It is in the archive. It is a view or an old version of another page, so it gave no text.",
        "a view of {duplicate_of}",
        "webcrawl set allow_variants={only_it}, or variants=keep; then webcrawl reextract",
    ),
    Reason.NOINDEX: ReasonText(
        "It is in the archive. It is marked noindex, so its text is not in the corpus.",
        "noindex=honour",
        "webcrawl set noindex=ignore, then webcrawl reextract",
    ),
    Reason.TEXT_OFF: ReasonText(
        "It is in the archive. No text was made when it was fetched.",
        "text=off",
        "webcrawl reextract",
    ),
    Reason.OPTED_OUT: ReasonText(
        "It is in the archive. Its site refuses AI training, so its text is not in the corpus.",
        "opt_outs=honour, and the signal {opt_outs}",
        "webcrawl set opt_outs=record, then webcrawl reextract",
    ),
    Reason.ASSET: ReasonText("It is in the archive for replay, and does not count as a page."),
    Reason.PREREQUISITE: ReasonText(
        "It was archived as a site's rules, or when a rendered page asked for it.", "{detail}"
    ),
    Reason.SCROLL_LIMIT: ReasonText(
        "It had more to show when its scrolling stopped.",
        "{detail}",
        "crawl with a higher max_scrolls or scroll_timeout, and --recrawl once",
    ),
    Reason.REDIRECTED: ReasonText("The server redirected it.", "{detail} to {target}"),
    Reason.SITEMAP: ReasonText(
        "It was read as a sitemap. Only all_replies archives sitemaps.", "{detail}"
    ),
    Reason.NO_SITEMAP: ReasonText("It was tried in case it is a sitemap, and is none.", "{detail}"),
    Reason.LINKS_ONLY: ReasonText(
        "It was read for its links, and not kept.",
        "accept={accept}",
        "webcrawl set accept=... with its type, unless it is an FTP folder",
    ),
    Reason.HANDLED: ReasonText("It was fetched and given to the spider's own callback."),
    Reason.OUT_OF_SCOPE: ReasonText(
        "It is outside the scope of every seed.",
        "scope={scope}, and {scope_test}",
        "webcrawl add {url}, or a wider scope",
    ),
    Reason.EXCLUDED: ReasonText(
        "It matches exclude.", "exclude={exclude}", "webcrawl set exclude=..., or add it as a seed"
    ),
    Reason.NOT_INCLUDED: ReasonText(
        "It does not match include.",
        "include={include}",
        "webcrawl set include=..., or add it as a seed",
    ),
    Reason.TOO_DEEP: ReasonText(
        "It is too many links from a seed.",
        "max_depth={max_depth}, and its depth is {depth}",
        "webcrawl set max_depth={depth}",
    ),
    Reason.TRAP: ReasonText(
        "It looks like part of a crawler trap.", "{detail}", "webcrawl set allow_traps=PATTERN"
    ),
    Reason.ACTION: ReasonText(
        "Its link seems to do something, such as edit, log out or vote, so it is never requested.",
        "{detail}",
        "if it is a page, webcrawl set allow_actions={only_it}, or a wider pattern",
    ),
    Reason.VARIANT: ReasonText(
        "On its host, URLs like it gave nothing new. webcrawl variants lists such rules.",
        "{detail}",
        "webcrawl set allow_variants=PATTERN, or variants=keep for all; or " + _RETRY,
    ),
    Reason.NOFOLLOW: ReasonText(
        "Only pages that are marked nofollow link to it.",
        "nofollow={nofollow}",
        "if the site is yours to back up, webcrawl set nofollow=ignore",
    ),
    Reason.ROBOTS: ReasonText(
        "The site's robots.txt disallows it for {agent}.",
        "{detail} in {origin}/robots.txt",
        "only the site's owner can allow it; once they have, " + _RETRY,
    ),
    Reason.PRIVATE_ADDRESS: ReasonText(
        "Its host is on a non-public address, so no request was sent.",
        "{detail}; allow_networks={allow_networks}",
        "webcrawl set allow_networks=NETWORK",
    ),
    Reason.UNWANTED_TYPE: ReasonText(
        "Its media type is not one to keep.",
        "accept={accept}, and it is {detail}",
        "webcrawl set accept={wider_accept}",
    ),
    Reason.TOO_LARGE: ReasonText(
        "Its reply is over a size limit.",
        "{detail}; max_size={max_size}",
        "webcrawl set max_size=..., if it is the body that is too large",
    ),
    Reason.NO_HTTPS: ReasonText(
        "It was given with no scheme and HTTPS failed, so {target} is tried instead.", "{detail}"
    ),
    Reason.NO_BARE_NAME: ReasonText(
        "Its host failed and the same name with www answers, so {target} is tried instead.",
        "{detail}",
    ),
    Reason.CHALLENGED: ReasonText(
        "Its site answered with a bot check or a ban, which the crawler never tries to get past.",
        "{detail}",
        "crawl again later, with a longer delay, or ask the site to admit your signing_key; "
        + _OVERRULE,
    ),
    Reason.LOGIN_WALL: ReasonText(
        "Its site asks for a login in its place.",
        "{detail}",
        "log in with a browser, and crawl again with its fresh cookies.txt as cookies; "
        + _OVERRULE,
    ),
    Reason.CONSENT_WALL: ReasonText(
        "Its site shows a consent form in its place, and the crawler submits no form.",
        "{detail}",
        "answer it in a browser, and crawl again with its cookies.txt as cookies; " + _OVERRULE,
    ),
    Reason.SOFT_404: ReasonText(
        "The server answered with a success, but its reply is a page for URLs that don't exist.",
        "{detail}",
        _OVERRULE,
    ),
    Reason.PARKED_DOMAIN: ReasonText(
        "Its domain shows a parking page or an offer for sale, and no site.", "{detail}", _OVERRULE
    ),
    Reason.NEEDS_RENDERING: ReasonText(
        "Its reply shows nothing until its scripts run.",
        "{detail}; render={render}",
        "crawl again with --render auto, or always; " + _OVERRULE,
    ),
    Reason.BLOCKED: ReasonText("The operator has blocked it.", "{steering}", "{lift}"),
    Reason.DROPPED: ReasonText(
        "A Scrapy middleware or the spider dropped its request or reply.",
        "{detail}",
        "change that component, then " + _RETRY,
    ),
    Reason.NO_SUCH_HOST: ReasonText("DNS says that its host does not exist.", "{detail}", _RETRY),
    Reason.DNS_FAILED: ReasonText("No name server answered for its host.", "{detail}", _RETRY),
    Reason.CONNECT_FAILED: ReasonText("No connection to its server was made.", "{detail}", _RETRY),
    Reason.PROXY_FAILED: ReasonText("The proxy did not pass the request on.", "{detail}", _RETRY),
    Reason.BAD_CERTIFICATE: ReasonText(
        "Its server's certificate was not accepted.",
        "{detail}",
        "for a private authority, crawl again with ca_file; else " + _RETRY,
    ),
    Reason.TLS_FAILED: ReasonText("The TLS handshake with its server failed.", "{detail}", _RETRY),
    Reason.TIMEOUT: ReasonText(
        "No whole reply came in time.",
        "timeout={timeout}",
        "webcrawl set timeout=..., then " + _RETRY,
    ),
    Reason.CONNECTION_LOST: ReasonText(
        "The connection broke before the reply was whole.", "{detail}", _RETRY
    ),
    Reason.BAD_RESPONSE: ReasonText("The server's reply could not be read.", "{detail}", _RETRY),
    Reason.NOT_FOUND: ReasonText("The server says that there is no such page.", "{detail}", _RETRY),
    Reason.CLIENT_ERROR: ReasonText("The server declined the request.", "{detail}", _RETRY),
    Reason.RATE_LIMITED: ReasonText(
        "The server asked us to slow down.", "{detail}", "a longer delay, then " + _RETRY
    ),
    Reason.SERVER_ERROR: ReasonText("The server reported a fault of its own.", "{detail}", _RETRY),
    Reason.BAD_REDIRECT: ReasonText("It redirects to no usable web address.", "{detail}", _RETRY),
    Reason.TOO_MANY_REDIRECTS: ReasonText(
        "The chain of redirects that it is part of did not end.", "the limit is {detail}", _RETRY
    ),
    Reason.UNREADABLE: ReasonText("Its page crashed or hung the parser.", "{detail}", _RETRY),
    Reason.CALLBACK_ERROR: ReasonText(
        "The spider's callback, its errback or an item pipeline raised an error.",
        "{detail}",
        f"mend the code, then {_RETRY}, and run the spider again",
    ),
    Reason.ROBOTS_UNREACHABLE: ReasonText(
        "Its robots.txt could not be read, and until it is, nothing there is fetched.",
        "{detail} for {origin}/robots.txt",
        _RETRY,
    ),
    Reason.CRAWL_DELAY: ReasonText(
        "Its host asks for a longer pause between requests than the crawl waits for.",
        "{detail} in robots.txt",
        "webcrawl set host_overrides={host}:delay=..., at least that long",
    ),
    Reason.RETRY_AFTER: ReasonText(
        "Its server asked for a long pause, and is not asked again before that is over.",
        "Retry-After: {detail}",
    ),
    Reason.SITE_BUDGET: ReasonText(
        "Its site has reached its limit of pages.",
        "{detail}; max_pages_per_site={max_pages_per_site}",
        "webcrawl set max_pages_per_site=..., or if a seed only redirects there, add the site",
    ),
    Reason.PAGE_BUDGET: ReasonText(
        "It is new, and the crawl has reached its limit of pages. Known pages are still revisited.",
        "max_pages={max_pages}",
        "webcrawl set max_pages=..., or none",
    ),
    Reason.LOW_TRUST: ReasonText(
        "Its site is beyond the seeds, and has used the requests that links to it have earned.",
        "{detail}",
        "webcrawl add {url}, or webcrawl set allow_traps=... with a pattern that matches it",
    ),
    Reason.PAUSED: ReasonText("The operator has paused its host.", "{steering}", "{lift}"),
    Reason.NEEDS_LOGIN: ReasonText(
        "Its seed had credentials, which are never stored, and this run was not given them.",
        remedy="crawl again, with the credentials in the seed",
    ),
}

# What comes next, for a failure.
OUTLOOKS = {
    State.WAITING: "It will be tried again.",
    State.PARKED: "It is kept, and tried again in the next run.",
    State.DEAD: "It is a dead letter, and is not tried again by itself.",
}
