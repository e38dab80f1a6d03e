"""The Referer that a browser would send, by its default policy or a page's stricter one."""

from collections.abc import Iterable

from webcrawl.policy.urls import origin_of, without_route

_MAX_CHARS = 4096
_ONLY_ORIGIN = ("origin", "strict-origin")
_STRICTER = ("no-referrer", "same-origin", *_ONLY_ORIGIN)
_POLICIES = (
    *_STRICTER,
    "no-referrer-when-downgrade",
    "origin-when-cross-origin",
    "strict-origin-when-cross-origin",
    "unsafe-url",
)


def stricter_policy(
    headers: Iterable[tuple[str, str]], metas: Iterable[tuple[str, str]]
) -> str | None:
    """The last policy that the page declares, unless that sends as much as the default or more."""
    values = [value for name, value in headers if name == "referrer-policy"]
    values += [content for name, content in metas if name == "referrer"]
    named = [word.strip() for word in ",".join(values).lower().split(",")]
    policy = next((word for word in reversed(named) if word in _POLICIES), None)
    return policy if policy in _STRICTER else None


def referer_for(page: str, target: str, policy: str | None = None) -> str | None:
    """Another origin is told only the page's origin, and plain HTTP nothing of an HTTPS page."""
    is_own = origin_of(page) == origin_of(target)
    is_hidden = policy == "no-referrer" or (policy == "same-origin" and not is_own)
    if is_hidden or not page.startswith(("http:", "https:" if target[4] == "s" else "http:")):
        return None
    is_whole = is_own and policy not in _ONLY_ORIGIN and len(page) <= _MAX_CHARS
    return without_route(page) if is_whole else f"{origin_of(page)}/"
