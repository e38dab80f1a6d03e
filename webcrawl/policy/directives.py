"""What a page tells robots, in its X-Robots-Tag headers and robots meta tags."""

import re
from collections.abc import Iterable, Iterator

# Any other word before a colon names an agent.
_TAKE_A_VALUE = frozenset(
    {"max-image-preview", "max-snippet", "max-video-preview", "unavailable_after"}
)
_WORD = re.compile(r"([^\s,;:]++)(\s*+:)?")
_NONE = frozenset({"noindex", "nofollow"})


def robots_directives(
    headers: Iterable[tuple[str, str]], metas: Iterable[tuple[str, str]], agent: str
) -> frozenset[str]:
    """The lower-cased directives addressed to every robot or to `agent`, less any values."""
    agent = agent.lower()
    values = [value for name, value in headers if name == "x-robots-tag"]
    values += [content for name, content in metas if name in ("robots", agent)]
    found = frozenset(word for value in values for word in _addressed_to(agent, value.lower()))
    return found | _NONE if "none" in found else found


def links_to_follow(links: list[str], refresh: str | None, directives: frozenset[str]) -> list[str]:
    """A meta refresh is a redirect, so `nofollow` does not stop it."""
    return links if "nofollow" not in directives else [refresh] if refresh else []


def _addressed_to(agent: str, value: str) -> Iterator[str]:
    """`name:` addresses all that follows it in one value, up to the next name."""
    is_ours = True
    for item in value.replace(";", ",").split(","):
        if item.lstrip()[:1].isdigit() and " " in item.strip():
            continue  # the rest of a date, after its weekday's comma
        for word, colon in _WORD.findall(item):
            if colon and word not in _TAKE_A_VALUE:
                is_ours = word.partition("/")[0] in (agent, "*", "robots")
                continue
            if is_ours:
                yield word
            if colon:
                break
