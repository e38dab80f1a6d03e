"""What firewalls, challenge tools and domain parkers put in their replies, in any language."""

import re

# A header, and the start of each value that declares a challenge.
CHALLENGE_HEADERS = {
    "cf-mitigated": ("challenge",),
    "x-amzn-waf-action": ("challenge", "captcha"),
    "x-vercel-mitigated": ("challenge", "deny"),
    "sg-captcha": ("challenge",),
    "cdn-challenge": ("true",),
}
# These are on a firewall's ordinary replies too, so they count only on a refusal.
REFUSAL_HEADERS = {
    "x-dd-b": ("",),
    "x-kpsdk-ct": ("",),
    "x-sucuri-block": ("",),
    "server": ("akamaighost",),
}
# In a page's markup. None is part of the passive scripts that these products add to real pages.
CHALLENGE_MARKUP = {
    "Cloudflare": (
        *(
            "_cf_chl_opt",
            "__cf_chl_",
            "/orchestrate/chl_",
            "/orchestrate/jsch/",
            "cf-browser-verification",
        ),
        *("id=challenge-form", "cf-captcha-container"),
    ),
    "AWS WAF": ("gokuprops", "awswafcookiedomainlist"),
    "Akamai": ("sec-if-cpt-container", "/_sec/cp_challenge/", "bm-verify="),
    "Anubis": ("anubis_challenge", "/.within.website/x/cmd/anubis/"),
    "DataDome": ("captcha-delivery.com",),
    "DDoS-Guard": ("ddos-guard/js-challenge", "id=ddg-captcha"),
    "F5": ('window["bobcmn"]', 'window["failureconfig"]'),
    "Fastly": ("/_fs-ch-",),
    "go-away": ("/go-away/cmd/go-away/challenge/",),
    "HUMAN": ("id=px-captcha", "captcha.px-cdn.net"),
    "Imperva": ("_incapsula_resource?cwudnsai", "_incapsula_resource?swudnsai"),
    "Imunify360": ("wsidchk",),
    "Radware": ("captcha.perfdrive.com",),
    "SiteGround": ("/.well-known/sgcaptcha",),
    "Sucuri": ("sucuri_cloudproxy_js",),
    "testcookie": ("slowaes.decrypt",),
}
# The same products use these pages for the origin's own errors, so they count only on a refusal.
REFUSAL_MARKUP = {"Cloudflare": ("id=cf-error-details",), "Wordfence": ("wf-btn", "wordfence")}
PASSIVE_MARKUP = re.compile(
    r"/cdn-cgi/challenge-platform/\S*|awswaf\.com\S*|recaptcha/\S{0,99}render="
)
CAPTCHA_MARKUP = re.compile(r"captcha|cf-turnstile|data-sitekey|altcha")
CHECK_MARKUP = re.compile(r"(?:src|action)=\S{0,200}(?:challenge|bot-?check|bot-?detect)")
RELOAD = re.compile(r"location(?:\.reload\(|\.replace\(|(?:\.href)?\s*=[^=])")

PARKING_MARKUP = {
    "Sedo": ("sedoparking.com",),
    "ParkingCrew": ("parkingcrew.net",),
    "Bodis": ("window.park ", "window.park=", "bodiscdn.com"),
    "GoDaddy": ("/parking-lander/", 'location.href="/lander"'),
    "a parking service": ("data-adblockkey=", "/adsense/domains/caf.js", "parklogic.com"),
}
DOMAIN_MARKETS = frozenset(
    {"afternic.com", "atom.com", "buydomains.com", "dan.com", "domainmarket.com", "godaddy.com"}
    | {"hugedomains.com", "sedo.com", "sav.com", "dynadot.com", "brandbucket.com"}
)
NOT_FOUND_MARKUP = re.compile(
    r"class=[^=]{0,300}\berror404\b|prerender-status-code content=4(?:04|10)"
)


def _segment(words: str) -> re.Pattern[str]:
    """A host's first label, a path segment or a parameter's value that is one of these words."""
    return re.compile(rf"(?:/|=|:|%3a|[-_])(?:{words})(?:\.\w+|/|&|\?|\Z)")


LOGIN_URL = _segment(
    r"(?:user|service|customer)?(?:log|sign)[-_]?(?:in|on)|sso|saml2?|oauth2?|authorize|auth"
    r"|authenticate|authwall|sessions?/new|anmeld(?:en|ung)|connexion|iniciar-sesion|accedi"
    r"|inloggen|entrar"
)
CONSENT_URL = _segment(
    r"(?:collect|cookie)?consents?|gdpr|cookie[-_]?wall|privacy[-_]?(?:gate|wall)|zustimmung"
    r"|einwilligung|consentement|consentimiento|age[-_]?(?:gate|check|verification)|over18"
)
CHALLENGE_URL = re.compile(
    r"/\.well-known/sgcaptcha|/\.within\.website/|validate\.perfdrive\.com|/sorry/index\?"
    r"|/(?:show|validate)?captcha(?:\.\w+|/)?\?"
)
