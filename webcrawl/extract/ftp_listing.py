"""The links in an FTP directory listing, in the form of Unix `ls -l` or of DOS."""

import re
from urllib.parse import quote

_MAX_LINE_BYTES = 2048
# Servers differ in the columns before the size, so the name is found from the date.
_UNIX_LINE = re.compile(
    rb"""
    (?P<kind>[-dl]) [-a-zA-Z]{9} \S*+ (?:\s++\S++){0,5}? \s++ \d++ \s++
    (?:
        (?: [^\s\d]\S*+ \s++ \d{1,2} | \d{1,2}\.? \s++ [^\s\d]\S*+ ) \s++ (?: \d{1,2}:\d\d | \d{4} )
        | \d{4}-\d\d-\d\d \s++ \d\d:\d\d (?: :[\d.]++ (?:\s[+-]\d{4})? )?
    )
    \s++ (?P<name>.+)
    """,
    re.VERBOSE,
)
_DOS_LINE = re.compile(
    rb"""
    \s*+ \d{2,4}[-/.]\d\d[-/.]\d{2,4} \s++ \d{1,2}:\d\d (?::\d\d)? (?:\s?[AP]M)? \s++
    (?: (?P<directory><DIR>|<JUNCTION>) | [\d,.]++ ) \s++ (?P<name>.+)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Left as a browser leaves them. A colon is escaped, so that no name reads as a scheme, and a
# semicolon, so that none reads as `;type=`.
_UNESCAPED = "!$&'()*+,=@"


def listing_links(body: bytes) -> list[str]:
    """A relative reference for each file and directory; a directory's ends in `/`."""
    links = (_link(line) for line in body.splitlines() if len(line) <= _MAX_LINE_BYTES)
    return list(dict.fromkeys(link for link in links if link))


def _link(line: bytes) -> str | None:
    if match := _UNIX_LINE.fullmatch(line):
        name, is_directory = match["name"], match["kind"] == b"d"
        if match["kind"] == b"l":
            name, _, target = name.partition(b" -> ")
            is_directory = target.endswith(b"/") or target in (b".", b"..")
    elif match := _DOS_LINE.fullmatch(line):
        name, is_directory = match["name"], bool(match["directory"])
    else:
        return None
    if is_directory:
        name = name.removesuffix(b"/")
    if name in (b"", b".", b"..") or b"/" in name or b"\0" in name:
        return None
    return quote(name, safe=_UNESCAPED) + ("/" if is_directory else "")
