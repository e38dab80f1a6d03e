"""A page as it stood after its scripts ran, which the archive keeps as a `conversion` record."""

from typing import Literal, NamedTuple

RENDERED_TYPE = "text/html; charset=utf-8"


class Conversion(NamedTuple):
    """Indexers take a conversion under a page's own URL for a capture of that page."""

    html: bytes
    # What a replay is to show: the page's scripts at work, or this HTML. None if it has no assets.
    replay: Literal["scripts", "html"] | None = None
