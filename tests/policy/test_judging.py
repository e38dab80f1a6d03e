"""Each judgement, beside the real pages that look most like it."""

import pytest

from benchmarks.corpus import NO_DATA, pages_file
from benchmarks.judging import judgement_on, real_pages
from tests.support.walls import PASSWORD, page
from tests.support.web import prose
from webcrawl.extract.page import Needs, extract
from webcrawl.model.http import Exchange
from webcrawl.policy.judging import Reply, forward_of, judge, short_words, wall_at

SITE = "https://shop.example"
MENU = "<nav>" + "".join(f'<a href="/m/{n}">Menu item {n}</a> ' for n in range(20)) + "</nav>"
SCRIPT = "<script src=/app.js></script>"
BUTTONS = "<form method=post><button>Yes</button><button>No</button></form>"
CAPTCHA = '<div class="g-recaptcha" data-sitekey="k"></div>'
PASSIVE = "<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>"


def article(title, text, words=200, more=""):
    body = f"{MENU}<main><h1>{title}</h1><p>{text} {prose(title, words)}</p></main>{more}"
    return page(f"{title} | Notes", body, SCRIPT)


def reply_of(html, path="/a/b", status=200, headers=(), redirected=False, seed=None, text=True):
    url = path if "://" in path else SITE + path
    needs = Needs(text=text, signs=short_words(redirected))
    signs = extract(url, html.encode(), "text/html; charset=utf-8", "text/html", needs).signs
    return Reply(Exchange(url, status, list(headers)), signs, redirected, seed)


def case(name, html, **how):
    return pytest.param(html, how, id=name)


NOT_PAGES = {
    "challenged": [
        case("header", article("Shop", ""), headers=[("cf-mitigated", "challenge")]),
        case("header on 202", "", status=202, headers=[("x-amzn-waf-action", "challenge")]),
        case("edge's 403", "No", status=403, headers=[("server", "AkamaiGHost")]),
        case("mark", page("잠시만", "<script>window._cf_chl_opt={}</script>"), status=503),
        case(
            "mark on 404",
            page("", "<iframe src=//geo.captcha-delivery.com/c></iframe>"),
            status=404,
        ),
        case("wordy mark", page("Hei", f"<p>{prose(1, 190)}<script id=anubis_challenge></script>")),
        case("block page", page("Attention", "<div id=cf-error-details>Sorry</div>"), status=403),
        case("words", page("Wait", f"<h1>Verifying you are human.</h1>{SCRIPT}")),
        case("German", page("Moment", f"<p>Ihr Browser wird überprüft.</p>{SCRIPT}")),
        case("captcha alone", page("Tarkistus", f"<form>{CAPTCHA}<button>OK</button></form>")),
        case(
            "script's name", page("Odota", "<p>Hetki</p><script src=/js/challenge.js?t=1></script>")
        ),
        case("cookie by script", "<script>document.cookie='a=1';location.reload()</script>"),
        case("ban with 200", page("Sorry", "Your IP address has been temporarily blocked.")),
    ],
    "login_wall": [
        case("401", "", status=401),
        case("bare form", page("Kirjaudu", PASSWORD)),
        case("form among menus", page("Sign in | Shop", f"{MENU}<main>{PASSWORD}</main>")),
        case("403 form", page("Anmelden", f"{MENU}{PASSWORD}"), status=403),
        case(
            "notice", page("Login required - Wiki", f"{MENU}<p>Please log in to view other pages.")
        ),
        case(
            "e-mail first",
            page("Hei", "<form><input name=e></form>"),
            path="/signin?next=/a",
            redirected=True,
        ),
    ],
    "consent_wall": [
        case(
            "named",
            page("Hei", f"<p>{prose(1, 400)}{BUTTONS}"),
            path="https://consent.big.example/m",
            redirected=True,
        ),
        case(
            "way back", page("Ikä", f"<p>Oletko 18?{BUTTONS}"), path="/ika?to=%2Fa", redirected=True
        ),
        case(
            "in place",
            page("Cookies", "<form><input type=hidden value=/a/b><button>OK</button></form>"),
        ),
    ],
    "soft_404": [
        case("title", article("Page not found", "", 60)),
        case("heading", article("Oops! That page can’t be found.", "", 20)),
        case("number", article("Error 404", "", 20)),
        case("French", article("Page introuvable", "", 20)),
        case("Japanese", page("店", "<h1>お探しのページは見つかりませんでした</h1>")),
        case(
            "sentence",
            page("Shop", f"{MENU}<p>Sorry, the page you are looking for does not exist."),
        ),
        case("path", article("Shop", "We could not find /a/b here.", 60)),
        case("class", f"<body class='home error404'>{MENU}<p>Ei mitään"),
        case("redirect", article("404 Not Found", "", 20), path="/404.html", redirected=True),
    ],
    "parked_domain": [
        case("mark", page("shop.example", "<script src=//img.sedoparking.com/p.js></script>")),
        case("lander", '<script>window.onload=function(){window.location.href="/lander"}</script>'),
        case("words", page("Welcome", "<h1>shop.example is for sale!</h1>"), path="/"),
        case("German", page("Hallo", "<p>Diese Domain steht zum Verkauf.</p>"), path="/"),
        case(
            "market",
            article("Buy", "", 100),
            path="https://dan.com/buy/shop.example",
            seed=SITE + "/",
        ),
    ],
    "needs_rendering": [
        case("mount", page("App", "<div id=root></div>", SCRIPT)),
        case(
            "noscript",
            page("App", "<noscript>Ota JavaScript käyttöön.</noscript><x-a></x-a>", SCRIPT),
        ),
        case("loading", page("App", "<div id=app>Ladataan…</div>", SCRIPT)),
        case("passive script", page("App", f"<div id=root></div>{PASSIVE}", SCRIPT)),
    ],
}
PAGES = [
    case("passive script", article("Shoes", "", more=PASSIVE)),
    case("passive script, short", page("Hours", f"<p>Open from nine to five.</p>{PASSIVE}")),
    case("comment form", article("Post", "", 30, f"<form><textarea></textarea>{CAPTCHA}</form>")),
    case("contact form", page("Write", f"<form><input><textarea></textarea>{CAPTCHA}</form>")),
    case("on CAPTCHAs", article("Verify you are human", "Checking your browser, it says.")),
    case("on CAPTCHAs, short", article("Just a moment", "Checking your browser again?", 30)),
    case("on CAPTCHAs, no menus", page("Are you a robot?", f"<p>{prose(1, 130)}</p>", SCRIPT)),
    case("quoting a mark", page("Note", "<p>Look for <code>_cf_chl_opt</code> in it.</p>", SCRIPT)),
    case("on bans", article("Too many requests", "You have been blocked.", 30)),
    case(
        "firewall's header",
        article("Shop", ""),
        headers=[("server", "AkamaiGHost"), ("x-dd-b", "1")],
    ),
    case("plain 403", page("Forbidden", "<h1>Access denied</h1>"), status=403),
    case("origin down", page("502", "<div id=cf-error-details>Bad gateway</div>"), status=502),
    case("plain 404", article("Page not found", "", 20), status=404),
    case("login box", article("Hello", "", 30, f"<aside>{PASSWORD}</aside>")),
    case("hidden form", page("Forum", f"<p>Welcome.<div hidden>{PASSWORD}</div>")),
    case("on logins", article("Login", "", 30), path="/wiki/Login"),
    case("on logins, moved", article("Auth", "", 300, BUTTONS), path="/docs/auth", redirected=True),
    case(
        "banner", article("Shoes", "", 40, f"<div>We use cookies.{BUTTONS}</div>"), redirected=True
    ),
    case("recipe", article("Chocolate cookies", "", 40, BUTTONS)),
    case("on 404s", article("404 Not Found", "The page was not found.")),
    case("on 404s, short", article("How to fix a 404 error", "", 40)),
    case("reference", article("404 Not Found", "", 40), path="/status/404"),
    case(
        "reference by name", article("File not found", "", 40), path="/errors/file-not-found.html"
    ),
    case("a number", article("Room 404", "", 20)),
    case("news", article("Hiker not found", "", 20)),
    case("own path", article("Share", "Link to /a/b to share this.", 20)),
    case("on domains", article("This domain is for sale", "Buy this domain, it said."), path="/"),
    case("on domains, short", article("This domain is for sale", "", 30)),
    case("market's own page", article("Domains", "", 100), path="https://dan.com/dan"),
    case("tiny", page("Note", "<main>Gone fishing.</main>", SCRIPT)),
    case("picture", page("Photo", "<main><img src=a.jpg></main>", SCRIPT)),
    case(
        "text in noscript",
        page("Forum", f"<div id=app></div><noscript><p>{prose(1, 200)}</noscript>", SCRIPT),
    ),
    case("on JavaScript", article("JavaScript", "Enable JavaScript.", 10)),
]


@pytest.mark.parametrize("text", [True, False], ids=["text", "no text"])
@pytest.mark.parametrize(
    ("reason", "html", "how"),
    [
        pytest.param(r, *c.values, id=f"{r}: {c.id}")
        for r, cases in NOT_PAGES.items()
        for c in cases
    ],
)
def test_a_reply_that_is_not_the_page_gets_its_reason_and_evidence(reason, html, how, text):
    judgement = judge(reply_of(html, **how, text=text))

    assert judgement and judgement.reason == reason and judgement.evidence.isprintable()


@pytest.mark.parametrize("text", [True, False], ids=["text", "no text"])
@pytest.mark.parametrize(("html", "how"), PAGES)
def test_a_page_that_looks_like_one_is_a_page(html, how, text):
    assert judge(reply_of(html, **how, text=text)) is None


@pytest.mark.slow
def test_few_real_pages_are_judged_not_to_be_pages():
    if pages_file() is None:
        pytest.skip(NO_DATA)
    # For speed, only the smaller pages are read here. `benchmarks.judging` reads them all.
    judged = [
        bool(len(body) < 100_000 and judgement_on(url, body)) for _, url, body in real_pages()
    ]

    assert 0 < sum(judged) < 0.002 * len(judged)


@pytest.mark.parametrize(
    ("html", "target"),
    [
        ('<script>window.location.href = "/start/";</script>', "/start/"),
        ("<script>location='/a'</script>Redirecting...", "/a"),
        ("<script>// on\ntop.location.replace('/a' + location.hash);</script>", "/a"),
        ("<script>var to = '/a';\ndocument.location.assign(to);</script>", "/a"),
        ("<script>setTimeout(function () { location.href = '/a?b=1'; }, 500)</script>", "/a?b=1"),
        ("<script>setTimeout(\"location.href='/a'\", 500)</script>", "/a"),
        ("<body onload=\"window.location='/a'\">", "/a"),
        ("<meta http-equiv=refresh content='3; url=/a'><a href=/a>Go on</a>", "/a"),
        (
            "<frameset rows='100%,*'><frame src='https://b.example/'><frame></frameset>",
            "https://b.example/",
        ),
        ("<iframe src='https://b.example/' style='width:100%'></iframe>", "https://b.example/"),
        ("<meta http-equiv=refresh content='15; url=/slide/2'>The first slide", None),
        ("<frameset><frame src=/menu><frame src=/main></frameset>", None),
        (f"<p>{prose(1, 10)}<iframe src='https://video.example/embed'></iframe>", None),
        ("<script>if (screen.width < 600) location = '/m';</script>Hello", None),
        ("<script>function go() { location = '/a'; }</script>", None),
        ("<script>b.addEventListener('click', () => { location = '/a' })</script>", None),
        ("<script>// location = '/a';\n</script>", None),
        ("<script>location = '/a/' + language;</script>", None),
        ("<script>location = 'javascript:go()';</script>", None),
        (f"<script>location = '/a';</script><p>{prose(1)}", None),
    ],
)
def test_a_stub_forwards_only_where_no_program_decides(html, target):
    found = forward_of(reply_of(html, path="/", seed=SITE + "/"))

    assert found == (SITE + target if target and target[0] == "/" else target)


def test_a_frame_in_an_inner_page_embeds_and_does_not_forward():
    assert forward_of(reply_of("<iframe src='https://video.example/1'></iframe>")) is None


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("https://a.example/users/sign_in", "login_wall"),
        ("https://a.example/wp-login.php?redirect_to=/a", "login_wall"),
        ("https://a.example/index.php?title=Special:UserLogin&returnto=A", "login_wall"),
        ("https://login.a.example/x", "login_wall"),
        ("https://consent.a.example/m?continue=https://a.example/login", "consent_wall"),
        ("https://a.example/.well-known/sgcaptcha/?r=%2F", "challenged"),
        ("https://a.example/gate?next=/login", None),
        ("https://a.example/authors/", None),
        ("https://a.example/login-tips", None),
    ],
)
def test_a_redirects_target_can_name_a_wall(url, reason):
    assert wall_at(url) == reason


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("Wait. ID: 8f3a9c1e, 12:00", "Wait. ID: 77b0d2aa, 12:01", True),
        ("请稍候8f3a9c1e", "请稍候77b0d2aa", True),
        (
            "No /one here <a href='/in?to=/one'>in</a>",
            "No /two here <a href='/in?to=/two'>in</a>",
            True,
        ),
        ("Red shoes", "Blue shoes", False),
        ("Photo <img src=1.jpg>", "Photo <img src=2.jpg>", False),
        ("More <a href=/p/3>next</a>", "More <a href=/p/4>next</a>", False),
    ],
)
def test_a_gist_ignores_tokens_and_the_path_but_not_content(first, second, is_same):
    gists = reply_of(first, "/one").signs.gist, reply_of(second, "/two").signs.gist

    assert (gists[0] == gists[1]) is is_same
