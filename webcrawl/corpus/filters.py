"""The flags of `export` that drop documents."""

import re
from dataclasses import dataclass
from functools import lru_cache

from webcrawl.corpus.formats import Row
from webcrawl.policy.urls import is_under

DROPS = {
    "superseded": "No longer the page's newest text, or now a plainer URL's",
    "blocked": "Blocked by the operator",
    "noindex": "Marked noindex",
    "opt_out": "Refuses AI training",
    "site": "Of another site",
    "language": "In another language",
    "min_confidence": "Language too uncertain",
    "script": "In another script",
    "since": "Fetched too early",
    "min_words": "Too short",
    "max_words": "Too long",
    "min_quality": "Quality score too low",
    "license": "Under another licence, or none",
}
LICENSES = ["any", "cc", "cc0", "cc-by", "cc-by-sa", "cc-by-nd"]
LICENSES += ["cc-by-nc", "cc-by-nc-sa", "cc-by-nc-nd"]

_PUBLIC_DOMAIN = re.compile(r"creativecommons.org/publicdomain/zero|\bcc[ -]?(?:0|zero)\b")
_ATTRIBUTION = re.compile(r"creativecommons.org/licenses/by|\bcc[ _-]by|creative commons attribut")
_TERMS = {
    "nc": re.compile(r"\bnc\b|non.?commercial"),
    "sa": re.compile(r"\bsa\b|share.?alike"),
    "nd": re.compile(r"\bnd\b|no.?deriv"),
}


@dataclass(frozen=True, slots=True)
class Filters:
    """Each one that is given must be passed."""

    opt_outs: str = "honour"
    site: tuple[str, ...] = ()  # each with its subdomains
    language: tuple[str, ...] = ()
    min_confidence: float | None = None
    script: tuple[str, ...] = ()
    since: str | None = None  # in the form of `fetched_at`
    min_words: int | None = None
    max_words: int | None = None
    min_quality: float | None = None
    license: tuple[str, ...] = ()  # of LICENSES

    def objections(self, row: Row, host: str) -> list[str]:
        """Those of DROPS that apply, in order."""
        words, confidence = row["words"] or 0, row["language_confidence"] or 0
        failed = {
            "opt_out": row["opt_outs"] and self.opt_outs == "honour",
            "site": self.site and not is_under(host, self.site),
            "language": self.language and row["language"] not in self.language,
            "min_confidence": self.min_confidence and confidence < self.min_confidence,
            "script": self.script and row["script"] not in self.script,
            "since": self.since and (row["fetched_at"] or "") < self.since,
            "min_words": self.min_words and words < self.min_words,
            "max_words": self.max_words is not None and words > self.max_words,
            "min_quality": self.min_quality and (row["quality"] or 0) < self.min_quality,
            "license": self.license and license_names(row["license"]).isdisjoint(self.license),
        }
        return [name for name, has_failed in failed.items() if has_failed]


@lru_cache(1000)
def license_names(declared: str | None) -> frozenset[str]:
    """Those of LICENSES that a URL or a name stands for, in any version and country."""
    written = (declared or "").lower().replace("_", "-")
    if _ATTRIBUTION.search(written):
        terms = [term for term, spelling in _TERMS.items() if spelling.search(written)]
        return frozenset(("any", "cc", "-".join(["cc-by", *terms])))
    if _PUBLIC_DOMAIN.search(written):
        return frozenset(("any", "cc", "cc0"))
    return frozenset(("any",) if written else ())
