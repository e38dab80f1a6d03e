"""What a test site can answer, faults included."""

import random
from dataclasses import dataclass, field
from html import escape
from http.client import responses

_NOUNS = """river garden market letter window bridge teacher harbour engine village forest kitchen
journey doctor museum winter station farmer mountain painter library island council sailor orchard
valley castle printer meadow theatre baker lantern railway cottage student merchant"""
_ADJECTIVES = """quiet narrow famous golden early patient distant careful modern bright heavy gentle
ancient busy empty honest little northern proud simple sudden useful warm wooden young"""
_VERBS = """follows reaches watches describes remembers crosses finds serves protects visits changes
joins leaves needs praises replaces shelters supports surprises welcomes"""
_JOINTS = "near|behind|beside|before|after|because of|together with|far from|in front of|under"
_SENTENCE = [
    ["The", "Every", "That", "This"],
    _ADJECTIVES.split(),
    _NOUNS.split(),
    _VERBS.split(),
    ["the"],
    _NOUNS.split(),
    _JOINTS.split("|"),
    ["the", "our", "their"],
    _ADJECTIVES.split(),
    _NOUNS.split(),
]


def prose(seed, words=80):
    """English sentences, at least `words` words long, that depend only on `seed`."""
    chance = random.Random(str(seed))
    count = -(-words // len(_SENTENCE))
    return " ".join(" ".join(map(chance.choice, _SENTENCE)) + "." for _ in range(count))


@dataclass
class Nofollow:
    """A link for `html` that has `rel=nofollow`."""

    url: str


def canonical(url):
    return f'<link rel="canonical" href="{escape(url)}">'


def robots_meta(content):
    return f'<meta name="robots" content="{content}">'


def _anchor(link):
    url, rel = (link.url, ' rel="nofollow"') if isinstance(link, Nofollow) else (link, "")
    return f'<a href="{escape(url)}"{rel}>link</a>\n'


def html(*links, text="", head=""):
    """A page with `text` as its article. `text` and `head` are markup; links are escaped."""
    anchors = "".join(map(_anchor, links))
    title = "" if "<title" in head else "<title>A page</title>"
    return (
        f"<!doctype html>\n<html><head>{head}{title}</head>\n"
        f"<body><main><article><p>{text}</p></article></main>\n<nav>{anchors}</nav></body></html>\n"
    )


@dataclass
class Reply:
    body: bytes | str = b""  # a str is sent as UTF-8
    status: int = 200
    headers: dict | list = field(default_factory=dict)  # a list of pairs can repeat a name
    content_type: str | None = "text/html; charset=utf-8"
    delay: float = 0  # before the first byte
    raw: bytes | None = None  # sent in place of the whole reply; then the connection closes
    chunked: bool = False
    cut: int | None = None  # hang up after this many bytes of the body
    drip: float = 0  # seconds between bytes of the body
    hang: bool = False  # never answer; with `cut` or `raw`, fall silent instead of hanging up
    reset: bool = False  # answer with a TCP reset; with `cut` or `raw`, end with one
    close: bool = False  # hang up after the reply, without announcing it

    def render(self, method):
        """The bytes of the head and of the body."""
        if self.raw is not None:
            return self.raw, b""
        if (self.hang or self.reset) and self.cut is None:
            return b"", b""
        body = _bytes(self.body)
        headers = list(self.headers.items() if isinstance(self.headers, dict) else self.headers)
        given = {_bytes(name).lower() for name, _ in headers}
        if self.content_type and b"content-type" not in given:
            headers.append(("Content-Type", self.content_type))
        if self.chunked:
            headers.append(("Transfer-Encoding", "chunked"))
            pieces = [body[at : at + 4096] for at in range(0, len(body), 4096)]
            body = b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in [*pieces, b""])
        elif b"content-length" not in given:
            headers.append(("Content-Length", len(body)))
        head = f"HTTP/1.1 {self.status} {responses.get(self.status, 'Unknown')}\r\n".encode()
        head += b"".join(b"%b: %b\r\n" % (_bytes(name), _bytes(value)) for name, value in headers)
        bodiless = method == "HEAD" or self.status in (204, 304)
        return head + b"\r\n", b"" if bodiless else body[: self.cut]

    @property
    def ends_connection(self):
        return self.close or self.reset or self.raw is not None or self.cut is not None


def redirect(location, status=302, headers=None):
    return Reply(status=status, headers={"Location": location, **(headers or {})})


def _bytes(value):
    return value if isinstance(value, bytes) else str(value).encode()
