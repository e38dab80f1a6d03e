"""Finding where a plain script sends the browser, without running it."""

import re

_MOST_CHARS = 1000  # a longer script is a program
_ASSIGNMENT = re.compile(
    r"""(?<![\w.$])(?:(?:window|document|self|top|parent)\.){0,2}location
    (?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*
    (?:(?P<quote>["'`])(?P<url>[^"'`\n]+)(?P=quote)|(?P<name>[a-z_$][\w$]*))
    (?:\s*\+\s*(?:window\.)?location\.(?:search|hash))*
    \s*(?=[;)}"'\n]|//|\Z)""",
    re.VERBOSE | re.IGNORECASE,
)
_STRING_OR_COMMENT = re.compile(r""""[^"\n]*"|'[^'\n]*'|//.*|/\*[\s\S]*?\*/""")
_DECIDES = re.compile(r"\b(?:if|switch|function\s+\w|onclick|click|submit)|\?|&&|\|\|")
_WAITS_FOR_USER = re.compile(r"""["'](?:click|submit|change|key\w+)["']""")


def script_forward(scripts: list[str]) -> str | None:
    """The reference that a short script, with no condition, assigns to `location`."""
    for script in (script for script in scripts if "location" in script):
        if len(script := script.strip()) > _MOST_CHARS:
            continue
        code = _STRING_OR_COMMENT.sub(lambda part: part[0] * (part[0][0] != "/"), script)
        if _DECIDES.search(_STRING_OR_COMMENT.sub("", code)) or _WAITS_FOR_USER.search(code):
            continue
        if (found := _ASSIGNMENT.search(code)) and found["name"]:
            name = re.escape(found["name"])
            found = re.search(rf"""\b{name}\s*=\s*(["'])(?P<url>[^"'\n]+)\1\s*[;\n]""", code)
        if found and "${" not in found["url"]:
            return found["url"].replace("\\/", "/")
    return None
