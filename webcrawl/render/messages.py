"""The requests, responses and errors that pass between the browser and the crawler."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from webcrawl.model.records import UrlId, UrlRecord


class Ask(NamedTuple):
    """A request that a rendered page makes, for the crawler to fetch."""

    url: str
    method: str
    headers: dict[str, str]  # names are lower-cased
    body: bytes
    is_code: bool  # a script or a style sheet, as against data
    page: UrlRecord | None = None  # that asks


class Answer(NamedTuple):
    """A response that the crawler hands to the browser."""

    status: int  # 0 if there is no response
    headers: list[tuple[str, str]]
    body: bytes  # less its content encoding
    seconds: float = 0.0  # on the wire, which the deadline counts
    archived_as: UrlId | None = None


class Rendered(NamedTuple):
    """A page as it stands after its scripts have run."""

    html: bytes  # UTF-8
    destinations: list[str]  # where its scripts tried to go, and the links shown in scrolling
    assets: list[str]  # what it asked for by GET, whether or not that was fetched
    scroll_limit: str | None  # what stopped the scrolling short of the page's end


class RenderFailed(Exception):
    """The browser could not render this page."""


class RenderStopped(Exception):
    """The crawl is stopping, so the render was abandoned through no fault of the page."""


# An exception from such a function ends the render, and is raised to the caller.
Fetch = Callable[[Ask], Awaitable[Answer]]
