"""The signals by which a site refuses the use of a page for training AI."""

import re
from collections.abc import Iterable, Sequence

from webcrawl.model.host_state import TdmRule
from webcrawl.policy.directives import robots_directives
from webcrawl.policy.path_patterns import matches, specificity
from webcrawl.policy.tdmrep import is_reserved

SIGNALS = ("content-signal", "content-usage", "tdmrep", "noai")
MAX_USAGE_LINES = 1000  # of a robots.txt; each is matched against every page

# The labels that cover training, narrowest first. The first that a statement has decides.
# Sites mix up the two fields' words, and still use the wider labels of earlier drafts.
_LABELS = {
    "content-signal": ("ai-train", "train-ai"),
    "content-usage": ("train-genai", "train-ai", "ai-train", "ai", "bots", "tdm", "all"),
}
_REFUSES = {"n": True, "no": True, "y": False, "yes": False}
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_PARAMETERS = re.compile(r";[^,]*+")
_MEMBER = re.compile(r"([^\s,;=]++)(?:\s*+=\s*+([^\s,;]*+))?")
_PATH_AND_STATEMENT = re.compile(r"(/[^ \t]*+)?(.*)", re.DOTALL)


def opt_out_signals(
    url: str,
    *,
    robots_lines: Sequence[tuple[str, str]],
    tdmrep: Iterable[TdmRule],
    headers: Sequence[tuple[str, str]],
    metas: Sequence[tuple[str, str]],
    agent: str,
) -> list[str]:
    """Those of SIGNALS that refuse training on the page. One's consent never cancels another."""
    signals = [
        field
        for field in _LABELS
        if _header_refuses(field, headers) or _robots_refuses(field, robots_lines, url)
    ]
    if is_reserved(url, tdmrep, headers, metas):
        signals.append("tdmrep")
    if "noai" in robots_directives(headers, metas, agent):
        signals.append("noai")
    return signals


def _header_refuses(field: str, headers: Sequence[tuple[str, str]]) -> bool:
    values = [value for name, value in headers if name == field]
    return bool(values) and _refuses(field, ",".join(values)) is True


def _robots_refuses(field: str, lines: Sequence[tuple[str, str]], url: str) -> bool:
    """The lines with the longest matching path decide, and among them a refusal wins."""
    ranked = []
    for name, value in lines[:MAX_USAGE_LINES]:
        if name == field and (rule := _PATH_AND_STATEMENT.match(value)):
            path, statement = rule.groups("")
            refuses = _refuses(field, statement)
            # Content-Usage picks the line first. Content Signals has no such rule, so there a
            # line that is silent on training leaves a wider refusal standing.
            counts = refuses is not None or field == "content-usage"
            if counts and (not path or matches(path, url)):
                ranked.append((specificity(path), refuses is True))
    return bool(ranked) and max(ranked)[1]


def _refuses(field: str, statement: str) -> bool | None:
    """None if the statement has no preference about training."""
    statement = _STRING.sub('""', statement.lower())
    if field == "content-usage":
        statement = _PARAMETERS.sub("", statement)
    members = dict(_MEMBER.findall(statement))  # the last value of a label counts
    answers = (_REFUSES.get(members.get(label, "")) for label in _LABELS[field])
    return next((answer for answer in answers if answer is not None), None)
