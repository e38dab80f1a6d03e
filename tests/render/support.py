from contextlib import suppress
from pathlib import Path

import pytest

from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.render import check_available


def _missing():
    try:
        check_available(Options.parse({"render": "auto"}))
    except CrawlError as error:
        return str(error)
    return ""


needs_chromium = pytest.mark.skipif(bool(_missing()), reason=_missing())


def living_parents():
    """Each living process's parent."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(path.parent.name)] = int(parent)
    return parents


def descendants(pid):
    parents, found = living_parents(), [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]
