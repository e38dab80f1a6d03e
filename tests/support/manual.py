"""The README and the pages of the manual, as something to check and to run."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")])
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(text, language):
    return [body for label, body in _BLOCK.findall(text) if label == language]


def prose_of(text):
    return _BLOCK.sub("", text)


def commands(text):
    """The lines of the shell blocks, with continuations joined and comments removed."""
    lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    return [command for line in lines if (command := re.sub(r"(^|\s)#.*", "", line).strip())]


def section(page, heading):
    """From a second-level heading to the next heading or subheading."""
    after = (ROOT / page).read_text().split(f"\n## {heading}\n")[1]
    return after.partition("\n##")[0]


def anchors(text):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(text), re.MULTILINE)
    names = Counter(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}
