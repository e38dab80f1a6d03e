"""What extraction tells the rules that judge a reply, and what those rules answer."""

from dataclasses import dataclass
from typing import NamedTuple

from webcrawl.model.reasons import Reason


@dataclass(frozen=True, slots=True)
class Signs:
    """What a short HTML page shows and holds. Text is in lower case, with single spaces."""

    title: str
    heading: str  # the first
    text: str  # its main text, or a rough one if that was not extracted
    words: int  # of `text`
    shown_words: int  # menus and footers too, but not `noscript`
    notice: str  # in `noscript`
    markup: str  # its scripts, and the attributes that name things; never its text
    own_links: int  # different ones, within its site
    media: int  # images, frames and players
    has_script: bool
    has_empty_mount: bool  # where an application would draw itself
    has_form: bool
    has_password: bool
    links_to_login: bool
    fields: int  # that a visitor types in
    holds_way_back: bool  # a form names the URL to go on to
    repeats_path: bool  # its text names the path that was asked for
    gist: int  # equal for replies that differ only in numbers, tokens and their own URL
    digest: int  # of `markup`, which a token changes
    forward: str | None  # where its markup or a plain script sends a browser at once
    frame: str | None  # its only frame


class Judgement(NamedTuple):
    """Why a reply is not the page that was asked for."""

    reason: Reason
    evidence: str
